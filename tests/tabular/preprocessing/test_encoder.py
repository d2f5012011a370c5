import numpy as np
import polars as pl
import pytest
import scipy.sparse

from glassnet.nn import Network
from glassnet.tabular.preprocessing.encoder import fit_encoder
from glassnet.tabular.schema import ColumnOverrides, infer_schema
from tests.tabular.examples import make_dataset, make_houses


def make_encoder(dataset, max_bin_count=4, time_columns=()):
    return fit_encoder(dataset.schema, dataset.features, max_bin_count, [], list(time_columns))


def make_column_dataset(values):
    return infer_schema(np.asarray(values, float)[:, None], np.arange(len(values)) / 2)


def compute_inputs(encoder, features):
    """Return the inputs that the lookup layer derives, by giving it identity weights."""
    count = encoder.input_count
    network = Network([count, count], loss="squared-error", encoding=encoder.batch_encoding)
    network.weights[0][:] = np.eye(count)
    return network.predict(encoder.transform(features)) + encoder.input_means


def compute_named_inputs(encoder, schema, table):
    names = [f"{i.column} {i.label}" for i in encoder.describe_inputs(schema)]
    inputs = compute_inputs(encoder, schema.read(table)).T.round(4).tolist()
    return dict(zip(names, inputs, strict=True))


def test_inputs_match_their_descriptions():
    frame = pl.DataFrame({"x": [0, 10, 20, 30, 40, None] * 4, "c": ["a", "b"] * 12, "y": range(24)})
    dataset = infer_schema(frame, "y")
    encoder = make_encoder(dataset, 16)
    new = pl.DataFrame({"x": [40, None, 0], "c": ["b", "a", "never seen"]})
    inputs = compute_named_inputs(encoder, dataset.schema, new)
    feature = encoder.numeric_features[0]
    z = (np.array([40, feature.center, 0]) - feature.center) / feature.scale
    assert inputs.pop("x value") == pytest.approx(z / np.sqrt(1 + z**2 / 9), abs=1e-4)
    assert inputs.pop("x is missing") == [0, 1, 0]
    assert (inputs.pop("c is a"), inputs.pop("c is b")) == ([0, 1, 0], [1, 0, 0])
    assert len(inputs) == 3
    for index, name in enumerate(inputs):
        low, high = map(float, name.removeprefix("x from ").split(" to "))
        assert 10 * index < low < 10 * (index + 1) < high < 10 * (index + 2)
        probe = pl.DataFrame({"x": [low, high], "c": "a"})
        ends = compute_named_inputs(encoder, dataset.schema, probe)[name]
        assert ends == pytest.approx([0, 1], abs=1e-3)


def test_input_means_are_the_training_means():
    dataset = make_dataset("price")
    encoder = make_encoder(dataset)
    means = compute_inputs(encoder, dataset.features).mean(axis=0)
    np.testing.assert_allclose(means, encoder.input_means, atol=2e-4)


@pytest.mark.parametrize(
    "values",
    [[1e308, -1e308, 0, 1], [0] * 50 + [1e9], [1e-200, 0, 0, 2e-200], [1e12, 1e12 + 1], [7, 7]],
)
def test_any_finite_numbers_give_bounded_monotonic_inputs(values):
    dataset = make_column_dataset(np.sort(np.tile(np.array(values, float), 10)))
    inputs = compute_inputs(make_encoder(dataset), dataset.features)
    assert abs(inputs).max() <= 3.0001
    assert (np.diff(inputs[:, 0]) >= 0).all()
    assert (np.ptp(inputs[:, 0]) > 0) == (len(set(values)) > 1)


def test_an_outlier_changes_no_other_row():
    clean, dirty = (make_column_dataset([*np.linspace(0, 1, 200), last]) for last in (1.01, 1e9))
    np.testing.assert_array_equal(
        make_encoder(clean).transform(clean.features)[:-1],
        make_encoder(dirty).transform(dirty.features)[:-1],
    )


def test_a_zero_inflated_column_spends_its_bins_on_the_other_values():
    values = np.append(np.zeros(9500), np.random.default_rng(0).lognormal(8, 1, 500))
    (feature,) = make_encoder(make_column_dataset(values), 32).numeric_features
    assert len(feature.bin_edges) >= 28


@pytest.mark.parametrize("repeats", [1, 5])
@pytest.mark.parametrize("unit", [1, 5000])
def test_no_stored_number_is_a_training_value(repeats, unit):
    salaries = (np.random.default_rng(0).integers(30_000, 200_000, 13) // unit * unit).astype(float)
    (feature,) = make_encoder(make_column_dataset(salaries.repeat(repeats)), 16).numeric_features
    stored = np.array([feature.center, *feature.get_raw_edges()])
    assert len(stored) > 8
    assert abs(stored[:, None] - salaries).min() > 20


def test_a_date_gets_the_calendar_features_that_recur():
    def get_calendar_features(frame):
        encoder = make_encoder(infer_schema(frame, "price"))
        return [feature.calendar_feature for feature in encoder.numeric_features[1:]]

    frame, sold = make_houses().select("sold", "price"), pl.col("sold").dt
    assert get_calendar_features(frame) == ["day of the year", "weekday"]
    assert get_calendar_features(frame.filter(sold.year() == 2019)) == ["weekday"]
    assert get_calendar_features(frame.filter(sold.weekday() == 1)) == ["day of the year"]


def test_a_time_column_has_few_bins_and_stays_linear_beyond_its_range():
    dataset = make_column_dataset(np.arange(1000))
    encoder = make_encoder(dataset, 48, time_columns=[0])
    assert len(encoder.numeric_features[0].bin_edges) == 7
    values = encoder.transform(dataset.schema.read(np.array([[0.0], [1000], [2000]])))[:, 0]
    assert values[2] - values[1] == pytest.approx(values[1] - values[0], rel=0.02)


def test_each_dense_column_has_its_source():
    dataset = make_dataset("price")
    sources = make_encoder(dataset).get_source_columns()
    names = [dataset.schema.feature_columns[index].name for (index,) in sources]
    assert names == ["area", "noise", "sold", "sold", "sold", "noise", "town"]


def test_text_gives_each_frequent_token_once():
    titles = ["Senior Nurse", "nurse, night", "NURSE (senior)", "Senior clerk", "Zebedee"]
    frame = pl.DataFrame(
        {"title": titles, "note": ["a b", "a", "a", "", "c"], "y": np.arange(5) / 2}
    )
    dataset = infer_schema(frame, "y", overrides=ColumnOverrides(text=["title", "note"]))
    encoder = make_encoder(dataset)
    assert encoder.vocabularies == [["nurse", "senior"], ["a"]]
    new = pl.DataFrame({"title": ["nurse/nurse a", None, "senior"], "note": ["nurse", "A!", "a"]})
    inputs = compute_named_inputs(encoder, dataset.schema, new)
    assert inputs["title has 'nurse'"] == [1, 0, 0]
    assert inputs["title has 'senior'"] == [0, 0, 1]
    assert inputs["note has 'a'"] == [0, 1, 1]


def test_a_sparse_matrix_gives_its_recurring_columns_on_one_scale():
    matrix = np.zeros((6, 1000))
    matrix[:3, 7], matrix[2:, 900], matrix[0, 500] = 1e-3, 1e6, 1
    dataset = infer_schema(scipy.sparse.csr_array(matrix), np.arange(6) / 2)
    encoder = make_encoder(dataset)
    assert encoder.sparse.indices.tolist() == [7, 900]
    inputs = compute_inputs(encoder, dataset.features)
    np.testing.assert_allclose(inputs, 0.95 * (matrix[:, [7, 900]] > 0), atol=0.1)
