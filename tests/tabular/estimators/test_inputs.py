"""The containers, dtypes and labels that X and y may have."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.exceptions import DataConversionWarning
from sklearn.feature_selection import SelectFromModel

from glassnet import GlassClassifier, GlassRegressor, InputError
from tests.tabular.estimators.helpers import (
    SMALL,
    get_parameter_bytes,
    make_linear_problem,
    read_penguins,
)


def test_every_container_gives_the_same_predictions():
    X, y = read_penguins()
    model = GlassClassifier(**SMALL).fit(X, y)
    recoded = X.astype({"island": pd.CategoricalDtype(["Torgersen", "new", "Dream", "Biscoe"])})
    tables = [pl.from_pandas(X), X.to_numpy(), X.to_dict("records"), X.convert_dtypes(), recoded]
    for table in (*tables, X.iloc[:, ::-1].assign(extra=1)):
        np.testing.assert_array_equal(model.predict_proba(table), model.predict_proba(X))
    assert model.feature_names_in_.tolist() == X.columns.tolist()
    with pytest.raises(InputError, match="no column 'sex'"):
        model.predict(X.drop(columns="sex"))


def test_predict_is_batch_invariant():
    X, y = read_penguins()
    X = X.assign(seen=pd.date_range("2020", periods=len(X), freq="37min").astype(str))
    model = GlassClassifier(split="random", **SMALL).fit(X, y)
    row_by_row = [model.predict_proba(X[row : row + 1])[0] for row in range(len(X))]
    batched = model.predict_proba(pd.concat([X] * 70))
    np.testing.assert_array_equal(batched, np.tile(row_by_row, (70, 1)))


@pytest.mark.parametrize(
    "labels",
    [
        ["no", "yes"],
        [False, True],
        [-5, 10**12],
        [0.0, 2.0],
        ["NA", "None"],
        ["01", "1"],
        ["A", "a"],
    ],
)
@pytest.mark.parametrize("container", [list, np.array, pd.Series, pd.Categorical, pl.Series])
def test_labels_keep_their_values_and_dtype(labels, container):
    X, scores = make_linear_problem(100)
    y = [labels[int(score > 0)] for score in scores]
    model = GlassClassifier(members=1, epochs=20).fit(X, container(y))
    assert repr(model.classes_.tolist()) == repr(labels)
    assert model.score(X, y) == np.mean(model.predict(X) == np.array(y)) > 0.8


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_nullable_boolean_labels(library):
    X, scores = make_linear_problem(200)
    labels = [None if row % 10 == 0 else bool(score > 0) for row, score in enumerate(scores)]
    y = pd.Series(labels, dtype="boolean") if library == "pandas" else pl.Series(labels)
    with pytest.warns(UserWarning, match="20 rows"):
        model = GlassClassifier(**SMALL).fit(X, y)
    with pytest.warns(UserWarning, match="20 rows"):
        accuracy = model.score(X, y)
    assert model.classes_.dtype == bool
    has_label = np.arange(200) % 10 > 0
    assert accuracy == np.mean((model.predict(X) == (scores > 0))[has_label]) > 0.85


def test_class_with_one_row_and_a_constant_column():
    X, y = read_penguins()
    model = GlassClassifier(**SMALL).fit(X.assign(constant=1), y.where(y.index != 5, "Emperor"))
    assert model.classes_.tolist() == ["Adelie", "Chinstrap", "Emperor", "Gentoo"]
    assert model.columns_["constant"] == "ignored"
    assert model.feature_importances_[-1] == 0
    assert model.score(X, y) > 0.95


def test_target_near_1e12_and_an_outlier_of_1e9():
    X, y = make_linear_problem()
    X[7, 0] = 1e9
    X_new, y_new = make_linear_problem(seed=1)
    assert GlassRegressor(members=2).fit(X, y + 1e12).score(X_new, y_new + 1e12) > 0.95


@pytest.mark.parametrize("as_column", [lambda y: y[:, None], pd.DataFrame, pl.DataFrame])
def test_column_vector_y(as_column):
    X, y = make_linear_problem(60)
    with pytest.warns(DataConversionWarning):
        model = GlassRegressor(**SMALL).fit(X, as_column(y))
    assert get_parameter_bytes(model) == get_parameter_bytes(GlassRegressor(**SMALL).fit(X, y))
    assert model.predict(X).shape == (60,)


def test_regressor_reads_boolean_targets_as_0_and_1():
    X, y = make_linear_problem(60)
    booleans, floats = (GlassRegressor(**SMALL).fit(X, t) for t in (y > 0, 1.0 * (y > 0)))
    assert get_parameter_bytes(booleans) == get_parameter_bytes(floats)


def test_columns_are_selected_by_name_or_index():
    model = GlassClassifier(category="year", ignore=[0, "sex"], members=1, epochs=1)
    kinds = model.fit(*read_penguins()).columns_
    assert [kinds[name] for name in ("year", "island", "sex")] == ["category", *["ignored"] * 2]


def test_integer_column_labels_are_never_silently_reordered():
    X, y = make_linear_problem()
    for labels in [2019, 2020, 2021, 2022], [3, 2, 1, 0]:
        frame = pd.DataFrame(X, columns=labels)
        model = GlassRegressor(**SMALL).fit(frame, y)
        np.testing.assert_array_equal(model.predict(frame.iloc[:, ::-1]), model.predict(X))
    model = GlassRegressor(**SMALL).fit(pd.DataFrame(X), y)
    assert list(model.columns_) == [0, 1, 2, 3]
    with pytest.raises(InputError, match="out of order"):
        model.predict(pd.DataFrame(X).iloc[:, ::-1])


def test_column_names_keep_their_whitespace():
    X, y = make_linear_problem()
    frame = pd.DataFrame(X, columns=["a ", " b", "c", "d"])
    selector = SelectFromModel(GlassRegressor(**SMALL), threshold=0.2).fit(frame, y)
    assert selector.estimator_.feature_names_in_.tolist() == frame.columns.tolist()
    assert selector.get_feature_names_out().tolist() == ["a ", " b"]
    np.testing.assert_array_equal(selector.transform(frame), X[:, :2])


def test_categorical_dtype_of_numbers_is_a_category():
    _, y = make_linear_problem(100)
    shops = np.arange(100) % 7 * 100
    strings = pl.Series(shops).cast(pl.String).cast(pl.Categorical)
    for frame in pd.DataFrame({"shop": pd.Categorical(shops)}), pl.DataFrame({"shop": strings}):
        assert GlassRegressor(**SMALL).fit(frame, y).columns_ == {"shop": "category"}
        assert GlassRegressor(number=0, **SMALL).fit(frame, y).columns_ == {"shop": "number"}


def test_durations_are_read_alike_in_few_and_many_rows():
    seconds = np.random.default_rng(0).integers(1, 5000, 200)
    X = seconds.astype("m8[s]").astype("m8[ns]")[:, None]
    model = GlassRegressor(**SMALL).fit(X, seconds)
    expected = model.predict(X)
    assert np.corrcoef(expected, seconds)[0, 1] > 0.95
    for row_count in 1, 16, 17:
        np.testing.assert_array_equal(model.predict(X[:row_count]), expected[:row_count])


@pytest.mark.parametrize("row_count", [3, 200])
def test_float_categories_survive_a_cast_to_float32(row_count):
    levels = np.random.default_rng(0).integers(1, 8, 200)
    frame = pd.DataFrame({"dose": levels / 10})
    model = GlassRegressor(category="dose", **SMALL).fit(frame, levels % 3)
    rows = frame[:row_count]
    np.testing.assert_array_equal(model.predict(rows.astype(np.float32)), model.predict(rows))


@pytest.mark.parametrize("row_count", [3, 200])
@pytest.mark.parametrize("fit_dtype, predict_dtype", [(int, bool), (bool, int)])
def test_booleans_and_0_1_are_interchangeable(fit_dtype, predict_dtype, row_count):
    X, y = make_linear_problem(200)
    frame = pd.DataFrame({"flag": X[:, 0] > 0, "value": X[:, 1]}).astype({"flag": fit_dtype})
    model, rows = GlassRegressor(**SMALL).fit(frame, y), frame[:row_count]
    actual = model.predict(rows.astype({"flag": predict_dtype}))
    np.testing.assert_array_equal(actual, model.predict(rows))


@pytest.mark.parametrize("frequency", ["D", "W", "M", "Q"])
def test_pandas_periods_are_dates(frequency):
    X, y = make_linear_problem(60)
    periods = pd.period_range("2001-01-01", periods=60, freq=frequency)
    frame = pd.DataFrame({"period": periods, "value": X[:, 0]})
    model = GlassRegressor(**SMALL).fit(frame, y)
    assert model.columns_["period"] == "date"
    np.testing.assert_array_equal(model.predict(frame[:2]), model.predict(frame)[:2])


def test_error_names_a_parameter_that_fixes_it():
    X, y = make_linear_problem(60)
    frame = pd.DataFrame({"size": ["twelve", *map(str, X[1:, 0])]})
    with pytest.raises(InputError, match=r"number=\['size'\] to read") as error:
        GlassRegressor().fit(frame, y)
    assert "--" not in str(error.value)
    assert GlassRegressor(number=["size"], **SMALL).fit(frame, y).columns_ == {"size": "number"}


def test_invalid_fit_arguments_are_named():
    X, y = read_penguins()
    with pytest.raises(InputError, match="give both or neither"):
        GlassClassifier().fit(X, y, X_val=X)
    with pytest.raises(InputError, match="use GlassRegressor"):
        GlassClassifier().fit(*make_linear_problem(3000))
    with pytest.raises(InputError, match=r"^y, row 1, [^=]*$"):
        GlassRegressor().fit(X, [np.inf, *range(343)])
    with pytest.raises(InputError, match="X_val, row 1, column 'year'"):
        GlassClassifier().fit(X, y, X_val=X.assign(year="soon"), y_val=y)
    with pytest.raises(InputError, match="a value for each row"):
        GlassClassifier().fit(X, "island")
