import numpy as np
import polars as pl
import pytest

from glassnet.tabular.preprocessing.basis import BasisEncoder, Term
from glassnet.tabular.schema import infer_schema

FRAME = pl.DataFrame({"x": [3.0, None, 0.5], "y": [4.0, 2.5, 1], "c": [*"aab"], "t": [0.5, 1, 2]})
TERMS = [Term([0]), Term([0, 0]), Term([0, 1]), Term([1], "sin", 3.0)]
ENCODER = BasisEncoder([1.0, 0.0], [2.0, 2.0], TERMS, [(0, 1)])


def test_each_input_equals_its_formula():
    dataset = infer_schema(FRAME, "t")
    expected = [[1, 1, 2, np.sin(6), 1], [0, 0, 0, np.sin(3.75), 1]]
    np.testing.assert_allclose(ENCODER.transform(dataset.features)[:2], expected)
    inputs = ENCODER.describe_inputs(dataset.schema)
    assert [i.label for i in inputs] == ["value", "x × x", "x × y", "sin(3 × y)", "is a"]
    assert [i.columns for i in inputs] == [(0,), (0,), (0, 1), (1,), (2,)]


def test_huge_numbers_give_finite_float32_inputs():
    features = infer_schema(FRAME, "t").schema.read(FRAME.with_columns(x=1e308, y=0.0))
    assert np.isfinite(ENCODER.transform(features).astype(np.float32)).all()


@pytest.mark.parametrize(("dropped", "field"), [("y", "centers"), ("c", "one_hot")])
def test_validate_names_the_incompatible_field(dropped, field):
    ENCODER.validate(infer_schema(FRAME, "t").schema)
    with pytest.raises(ValueError, match=field):
        ENCODER.validate(infer_schema(FRAME.drop(dropped), "t").schema)
