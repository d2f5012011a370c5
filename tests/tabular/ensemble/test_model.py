from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest

from glassnet.errors import InputError
from glassnet.nn import Network
from glassnet.tabular.ensemble.fitting import fit
from glassnet.tabular.ensemble.model import PREDICTION_CHUNK_SIZE, Model
from glassnet.tabular.preprocessing.basis import BasisEncoder, Term
from glassnet.tabular.schema import ColumnOverrides, infer_schema
from tests.tabular.examples import QUICK, make_houses, train_quick_model


def make_one_input_model(network):
    schema = infer_schema(pl.DataFrame({"x": [0.5, 1.5, 4], "y": [*"aba"]})).schema
    return Model(schema, BasisEncoder([0.0], [1.0], [Term([0])]), [network])


@pytest.mark.parametrize("target", ["band", "price"])
def test_predict_is_batch_invariant(target):
    model, frame = train_quick_model(target), make_houses(2 * PREDICTION_CHUNK_SIZE + 7, seed=1)
    expected = model.predict(frame)
    np.testing.assert_array_equal(model.predict(frame.reverse())[::-1], expected)
    for start, count in [(0, 1), (5, 3), (PREDICTION_CHUNK_SIZE - 20, 131), (len(frame) - 1, 1)]:
        actual = model.predict(frame.slice(start, count))
        np.testing.assert_array_equal(actual, expected[start : start + count])


def test_the_prediction_is_the_weighted_mean_of_the_members():
    model = replace(train_quick_model("band"), member_weights=[0.25, 0.75])
    frame = make_houses(50, seed=1)
    X = model.encoder.transform(model.schema.read(frame))
    first, second = (network.predict(X) for network in model.networks)
    assert not np.allclose(first, second)
    np.testing.assert_allclose(model.predict(frame), 0.25 * first + 0.75 * second, atol=1e-6)
    np.testing.assert_allclose(model.predict(frame).sum(axis=1), 1, rtol=1e-12)
    np.testing.assert_allclose(model.predict_encoded(X, [1]), second, atol=1e-6)


def test_categories_are_matched_by_label_and_not_by_code():
    model = train_quick_model("price")
    frame = pd.DataFrame(make_houses(50, seed=1).to_dict(as_series=False))
    recoded = frame.assign(town=pd.Categorical(frame.town, ["Cork", "Derry", "Bath", "Ayr"]))
    np.testing.assert_array_equal(model.predict(recoded), model.predict(frame))


def test_missing_values_outliers_and_new_categories_get_plausible_predictions():
    frame = make_houses(3).with_columns(area=pl.Series([None, 1e9, -1e300]), town=pl.lit("Derry"))
    predictions = train_quick_model("price").predict(frame)
    assert (abs(predictions) < 3 * make_houses()["price"].max()).all()


def test_compare_rows_recognizes_the_training_rows_in_any_order():
    frame = make_houses(60).with_columns(note=pl.format("{} {} house", "band", "town"))
    dataset = infer_schema(frame, "price", ["band"], ColumnOverrides(text=["note"]))
    model = fit(dataset, QUICK).model

    def compare_table(other):
        return model.compare_rows(model.schema.read_dataset(other))

    assert compare_table(frame) == "same"
    assert compare_table(frame.sort("area")) == "reordered"
    assert compare_table(frame[1:]) == "different"
    for name in ("price", "area", "note"):
        assert compare_table(frame.with_columns(pl.col(name).reverse())) == "different"


def test_one_sigmoid_gives_the_probabilities_of_both_classes():
    network = Network([1, 1], loss="binary-cross-entropy")
    network.parameters = [1, 0]
    predictions = make_one_input_model(network).predict(pl.DataFrame({"x": [np.log(3)]}))
    np.testing.assert_allclose(predictions, [[0.25, 0.75]], rtol=1e-6)


@pytest.mark.parametrize("sizes", [[2, 2], [1, 3], [1, 1]])
def test_network_sizes_must_match_the_encoder_and_the_classes(sizes):
    with pytest.raises(ValueError, match=r"expected \(1, 2, 'cross-entropy'\)"):
        make_one_input_model(Network(sizes))


@pytest.mark.parametrize("weights", [[1.0], [0.5, 0.6], [1.5, -0.5], [np.nan, 1]])
def test_member_weights_must_be_fractions(weights):
    with pytest.raises(ValueError, match="member_weights"):
        replace(train_quick_model("band"), member_weights=weights)


def test_an_overflow_raises():
    network = Network([1, 2])
    network.parameters[:] = 1e38
    with pytest.raises(InputError, match="overflow"):
        make_one_input_model(network).predict(pl.DataFrame({"x": [100.0]}))
