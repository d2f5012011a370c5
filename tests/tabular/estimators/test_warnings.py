"""Python callers get the warnings that the command line prints."""

import warnings

import numpy as np
import pytest

from glassnet import GlassClassifier, GlassRegressor
from glassnet.cli.main import main
from glassnet.errors import InputWarning
from tests.tabular.estimators.helpers import (
    SMALL,
    read_penguins,
)


def record_warnings(function, *arguments):
    with warnings.catch_warnings(record=True) as records:
        warnings.simplefilter("always")
        function(*arguments)
    assert {(record.category, record.filename) for record in records} <= {(InputWarning, __file__)}
    return [record.message.message for record in records]


def test_fit_warns_of_a_leak_as_train_does(tmp_path, capsys):
    X, y = read_penguins()
    X = X.assign(code=y.str[0])
    (message,) = record_warnings(GlassClassifier(**SMALL).fit, X, y)
    assert "'code' leaks 'species'" in message
    X.assign(species=y).to_csv(tmp_path / "table.csv", index=False)
    assert main(["train", str(tmp_path / "table.csv"), "--out", str(tmp_path / "m"), "--json"]) == 0
    assert message in capsys.readouterr().err


def test_predict_warns_as_the_command_does(tmp_path, capsys):
    X, y = read_penguins()
    model = GlassRegressor(**SMALL).fit(X, y == "Adelie")
    assert record_warnings(model.predict, X) == []
    new = X[:50].assign(
        island="Atlantis", bill_depth_mm=np.nan, body_mass_g=X["body_mass_g"] / 1000
    )
    messages = record_warnings(model.predict, new)
    assert [message.split("'")[1] for message in messages] == [
        "island",
        "bill_depth_mm",
        "body_mass_g",
    ]
    assert record_warnings(model.explain, new) == messages
    assert record_warnings(model.predict_interval, new) == messages
    assert record_warnings(model.score, new, np.arange(50)) == messages

    model.save(tmp_path / "model")
    new.to_csv(tmp_path / "new.csv", index=False)
    assert main(["predict", str(tmp_path / "model"), str(tmp_path / "new.csv")]) == 0
    notes = capsys.readouterr().err.splitlines()
    assert [note.removeprefix("note: ").split(";")[0] for note in notes] == messages


def test_fit_warns_of_a_column_that_inference_ignored():
    X, y = read_penguins()
    X = X.assign(step=range(344), constant=1)
    with pytest.warns(InputWarning, match=r"ignored 'step' \(row number\); pass number="):
        GlassClassifier(**SMALL).fit(X, y)
    assert GlassClassifier(number="step", **SMALL).fit(X, y).columns_["step"] == "number"


def test_requested_group_column_is_ignored_without_a_warning():
    X, y = read_penguins()
    model = GlassClassifier(group="nest", **SMALL)
    assert record_warnings(model.fit, X.assign(nest=np.arange(344) // 2), y) == []
    assert model.columns_["nest"] == "ignored"
