"""The exported graph, in ONNX Runtime, against `predict`."""

import json
import sys
from pathlib import Path

import numpy as np
import onnx
import pandas as pd
import pytest
import scipy.sparse
from onnx import helper

from glassnet import GlassClassifier, GlassRegressor, Network, load
from glassnet.cli.main import main
from glassnet.datasets import penguins
from glassnet.tabular.ensemble.model import Model
from glassnet.tabular.preprocessing.basis import BasisEncoder, Term
from glassnet.tabular.preprocessing.sparse import TOKEN_SEPARATORS, tokenize
from glassnet.tabular.preprocessing.target_scaling import TargetScaling
from glassnet.tabular.schema import CategoricalColumn, NumericColumn, Schema, Target
from glassnet.tabular.serialization import onnx as onnx_export
from glassnet.tabular.serialization.onnx.graph import OPSETS, ROW_DIMENSION, STRING, Graph
from glassnet.tabular.serialization.onnx.model import convert_to_onnx
from glassnet.tabular.serialization.onnx.tokens import build_token_inputs
from tests.tabular.serialization.onnx.runtime import create_session

pytestmark = pytest.mark.filterwarnings("ignore::glassnet.errors.InputWarning")


def run_session(session, frame):
    feed = {
        value.name: frame[value.name].to_numpy(float if value.type == "tensor(double)" else object)
        for value in session.get_inputs()
    }
    return session.run(None, feed)


def assert_onnx_matches(model, *frames):
    """A regression's tolerance is relative to the target's scale."""
    session = create_session(convert_to_onnx(model))
    tolerance = 2e-5 * (1 if model.class_count else model.target_scaling.scale)
    for frame in frames:
        actual = run_session(session, frame)[-1]
        np.testing.assert_allclose(actual, model.predict(frame), rtol=0, atol=tolerance)


def make_sales(row_count, seed):
    """Return numeric, categorical and date columns, and a target that depends on each."""
    random = np.random.default_rng(seed)
    minutes = random.integers(-3e6, 3e6, row_count)
    frame = pd.DataFrame(
        {
            "size": random.normal(size=row_count),
            "serial": 1.7e12 + random.normal(size=row_count),  # all equal in float32
            "town": random.choice(["Zürich", "New York", "Oslo", "None", ""], row_count),
            "constant": 1,
            "sold": np.datetime_as_string(minutes.astype("M8[m]")),
            "t0": random.choice(["yes", "no"], row_count),  # the name of the graph's first tensor
        }
    )
    y = frame["size"] + (frame["serial"] - 1.7e12) + 2 * (frame["town"] == "Oslo")
    y += (minutes // 1440 % 7 > 4) + (minutes % 1440 > 700) + (frame["t0"] == "yes")
    frame.loc[::7, "size"] = np.nan
    frame.loc[::11, "sold"] = None
    return frame, y.to_numpy()


def make_jobs(row_count, seed):
    """Return high-cardinality, integer-coded and text columns, and a non-negative target."""
    random, effects = np.random.default_rng(seed), np.random.default_rng(0).normal(size=(2, 60))
    employer, postcode = random.integers(0, 60, (2, row_count))
    words = ["Senior", "junior", "DATA", "café", "nurse", "iOS", "a", "chief", "ΟΔΟΣ", "2nd"]
    titles = [random.choice([" ", "/", ", "]).join(random.choice(words, 3)) for _ in employer]
    frame = pd.DataFrame(
        {
            "employer": [f"e{code}" for code in employer],
            "postcode": 2.0**30 + 7 * postcode,  # not distinct in float32
            "contract": random.choice(["fixed", "open"], row_count),
            "title": titles,
        }
    )
    y = effects[0, employer] + effects[1, postcode] + 2 * frame["title"].str.contains("chief")
    return frame, np.maximum(y.to_numpy(), 0)


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_matches_on_extreme_and_misspelled_values(task):
    frame, y = make_sales(600, 0)
    if task == "classification":
        estimator = GlassClassifier(members=3, epochs=8).fit(frame, np.digitize(y, [1, 2.5]))
    else:
        estimator = GlassRegressor(members=2, epochs=8, activation="tanh").fit(frame, y + 1e9)
    assert estimator.columns_["sold"] == "date"
    new, _ = make_sales(3000, 1)
    new.loc[:7, "town"] = ["Lima", "OSLO", " oslo.", "new  york", "ZÜRICH", "NA", None, "none"]
    new.loc[8:12, "size"] = [1e9, -1e9, 1e300, -1.7e308, 5e-324]
    new.loc[13:14, "serial"] = [np.nan, 0]
    new.loc[15:17, "sold"] = ["1800-02-28", "2400-02-29 23:59:59.5", "2024-03-01T01:00:00+05:30"]
    new.loc[18:19, "t0"] = ["", "maybe"]
    assert_onnx_matches(estimator.model_, new, new[:1], new[100:103], new[:0])


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_matches_with_target_statistics_pairs_and_tokens(task):
    frame, y = make_jobs(900, 0)
    options = {"members": 2, "epochs": 8, "text": "title", "split": "random"}
    if task == "classification":
        model = GlassClassifier(**options).fit(frame, np.digitize(y, [0.5, 2])).model_
    else:
        model = GlassRegressor(**options).fit(frame, y).model_
    sources = [table.sources for table in model.encoder.statistics]
    assert {len(pair) for pair in sources} == {1, 2}
    assert any(source.integers is not None for source, *_ in sources)
    assert "chief" in model.encoder.vocabularies[0]
    new, _ = make_jobs(500, 1)
    new.loc[:2, "employer"] = ["unknown employer", "", "E7"]
    new.loc[3:7, "postcode"] = [np.nan, 0, 2.0**30 + 7.5, 2.0**31, -1e300]
    new.loc[8:11, "title"] = ["", "CHIEF chief cHiEf", "(Café)—nurse!", "N/A"]
    if task == "regression":
        assert model.predict(new).min() == 0  # the lower bound is in use
    assert_onnx_matches(model, new, new[:1], new[8:9], new[:0])


def test_matches_with_a_trend_in_time():
    days = np.arange(400)
    frame = pd.DataFrame({"day": np.datetime_as_string(np.datetime64("2024-01-01") + days)})
    y = days + np.random.default_rng(0).normal(0, 5, 400)
    model = GlassRegressor(members=1, epochs=3, time="day").fit(frame[:300], y[:300]).model_
    assert model.trend is not None
    assert_onnx_matches(model, frame)


def test_matches_for_a_format_1_model():
    directory = Path(__file__).parents[1] / "format_1"
    model = load(directory / "numbers.safetensors").model_
    assert_onnx_matches(model, pd.read_csv(directory / "houses.csv"))


def test_tokens_match_the_tokenizer_for_every_separator_and_case():
    words = ["ab", "b", "é", "οδος", "σα", "i\u0307z", "straße", "東京", "नमस्ते", "x" * 50, "7up"]
    vocabulary = [*words, *(f"w{index}x" for index in range(2100))]
    cases = [str, str.upper, str.title, lambda word: word.title().swapcase(), "{}s".format]
    texts = [case(word) for word in [*words[:-2], "7up", "w2099x"] for case in cases]
    texts += ["", "X" * 50, "İz", "ab😀", *(f"aB{c}{c}b{c}" for c in TOKEN_SEPARATORS)]
    graph = Graph({"text", "inputs"})
    inputs = build_token_inputs(graph.add_input("text", STRING, [ROW_DIMENSION], ""), vocabulary)
    graph.add_output("inputs", inputs, [ROW_DIMENSION, len(vocabulary)])
    proto = helper.make_model_gen_version(graph.to_proto("tokens"), opset_imports=OPSETS)
    (matrix,) = create_session(proto).run(None, {"text": np.array(texts, object)})
    for text, row in zip(texts, matrix, strict=True):
        actual = {vocabulary[index] for index in np.flatnonzero(row)}
        assert actual == tokenize(text) & set(vocabulary), text


def test_sparse_model_takes_a_dense_matrix():
    X = scipy.sparse.random_array((200, 400), density=0.02, rng=0, format="csr")
    estimator = GlassRegressor(members=1, epochs=3).fit(X, X[:, :200].sum(axis=1))
    session = create_session(convert_to_onnx(estimator.model_))
    (actual,) = session.run(None, {"X": X.toarray()})
    np.testing.assert_allclose(actual, estimator.predict(X), atol=1e-4)


def test_nanoseconds_do_not_change_the_minute():
    frame, y = make_sales(300, 0)
    frame = frame[["sold"]].dropna() + ":00.000000123"
    assert_onnx_matches(
        GlassRegressor(members=1, epochs=9).fit(frame, y[frame.index]).model_, frame
    )


@pytest.mark.parametrize("columns", [["size"], ["town"], ["sold"], ["t0", "serial"]])
def test_matches_with_few_column_kinds(columns):
    frame, y = make_sales(100, 0)
    assert_onnx_matches(GlassRegressor(members=1, epochs=3).fit(frame[columns], y).model_, frame)


@pytest.mark.parametrize("classes", [["b", "a"], [7, -3], [True, False], [2.0, 1.0], ["a", 1]])
def test_array_is_one_input_and_labels_keep_their_dtype(classes):
    X = np.random.default_rng(0).normal(size=(200, 3))
    y = pd.Series(classes).take((X[:, 2] > 0).astype(int))
    estimator = GlassClassifier(members=1, epochs=5, ignore=1).fit(X, y)
    labels, probabilities = create_session(convert_to_onnx(estimator.model_)).run(None, {"X": X})
    expected = estimator.predict(X).tolist()
    assert labels.tolist() == (list(map(str, expected)) if "a" in classes else expected)
    np.testing.assert_allclose(probabilities, estimator.predict_proba(X), atol=1e-5)


def test_column_named_like_an_output_is_renamed():
    frame, y = make_sales(100, 0)
    frame = frame[["size", "town"]].set_axis(["prediction", "prediction_input"], axis=1)
    estimator = GlassRegressor(members=1, epochs=3).fit(frame, y)
    renamed = frame.rename(columns={"prediction": "prediction_input_input"})
    (actual,) = run_session(create_session(convert_to_onnx(estimator.model_)), renamed)
    np.testing.assert_allclose(actual, estimator.predict(frame), atol=1e-4)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    "class_count, output_count, loss, output, scaling",
    [
        (2, 1, "binary-cross-entropy", "sigmoid", (0, 1)),
        (2, 1, "squared-error", "tanh", (0.5, 0.5)),
        (3, 3, "squared-error", "linear", (0, 1)),
        (3, 3, "cross-entropy", "softmax", (0, 1)),
        (0, 1, "squared-error", "relu", (40, 7)),
    ],
)
def test_matches_for_playground_models(dtype, class_count, output_count, loss, output, scaling):
    target = Target("t", 3, NumericColumn("t", 3), list(range(class_count)), "int64")
    columns = [NumericColumn("x", 0), CategoricalColumn("c", 1, ["a", "b"]), NumericColumn("y", 2)]
    terms = [Term([0]), Term([1, 1]), Term([0, 1]), Term([1], "sin", 3.0)]
    encoder = BasisEncoder([1.0, -1.0], [2.0, 3.0], terms, [(0, 2), (0, 0)])
    sizes, hidden = [6, 5, 5, 4, 4, output_count], ["relu", "sigmoid", "tanh", "linear"]
    network = Network(sizes, hidden, loss, dtype, output=output)
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(0, 3, (50, 2)), columns=["x", "y"])
    frame["c"] = random.choice(["a", "b", "B", "new", ""], 50)
    frame.loc[:2, "x"] = [np.nan, 1e9, -1e300]
    frame.loc[3:4, "y"] = [np.nan, 1e9]
    model = Model(Schema(columns, target), encoder, [network], TargetScaling(*scaling))
    assert_onnx_matches(model, frame)


@pytest.fixture
def model_path(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["train", "--members", "2", "--epochs", "5"]) == 0
    capsys.readouterr()
    return "penguins.safetensors"


def test_command_writes_the_same_graph_as_the_estimator(model_path, capsys):
    assert main(["export", model_path, "--onnx", "command.onnx"]) == 0
    assert "bill_length_mm     float64; NaN if missing" in capsys.readouterr().out
    estimator, frame = load(model_path), pd.read_csv(penguins.PATH)
    session = create_session(onnx.load("command.onnx"))
    labels, probabilities = run_session(session, frame)
    assert labels.tolist() == estimator.predict(frame).tolist()
    np.testing.assert_allclose(probabilities, estimator.predict_proba(frame), atol=1e-5)
    classes = session.get_modelmeta().custom_metadata_map["classes"]
    assert json.loads(classes) == ["Adelie", "Chinstrap", "Gentoo"]
    estimator.export_onnx("estimator.onnx")
    assert onnx.load("estimator.onnx") == onnx.load("command.onnx")


def test_command_overwrites_no_model_or_table(model_path, tmp_path, capsys):
    (tmp_path / "table.csv").write_text("a,b\n")
    for name in model_path, "table.csv":
        before = (tmp_path / name).read_bytes()
        assert main(["export", model_path, "--onnx", name]) == 1
        assert "write to another file" in capsys.readouterr().err
        assert (tmp_path / name).read_bytes() == before


@pytest.mark.parametrize(
    "missing, command",
    [(["onnx"], "{} -m pip install onnx"), (["onnx", "pip"], "uv pip install --python {} onnx")],
)
def test_missing_onnx_error_gives_the_command(model_path, missing, command, monkeypatch, capsys):
    monkeypatch.setattr(onnx_export, "find_spec", lambda name: None if name in missing else name)
    monkeypatch.setattr(sys, "executable", "/my tools/python")
    assert main(["export", model_path, "--onnx", "model.onnx"]) == 1
    assert command.format("'/my tools/python'") in capsys.readouterr().err.replace('"', "'")
