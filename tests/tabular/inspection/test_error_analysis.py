import numpy as np
import polars as pl
import pytest

from glassnet.tabular.inspection.error_analysis import (
    bin_predictions,
    find_error_segments,
    rank_by_error,
)
from glassnet.tabular.schema import infer_schema


@pytest.fixture(scope="module")
def dataset():
    random = np.random.default_rng(0)
    frame = pl.DataFrame(random.normal(size=(2000, 21)))
    return infer_schema(frame.insert_column(0, pl.Series("shop", random.choice([*"abcde"], 2000))))


@pytest.mark.parametrize("seed", range(5))
def test_errors_that_are_independent_of_the_columns_have_no_segment(dataset, seed):
    random = np.random.default_rng(seed)
    for errors in (random.lognormal(0, 2, 2000), 1.0 * (random.random(2000) < 0.02)):
        assert find_error_segments(dataset.schema, dataset.features, errors) == []


def test_range_with_larger_errors_is_found(dataset):
    numbers = dataset.features.numbers[:, 3]
    is_high = numbers > np.quantile(numbers, 0.8)
    (segment,) = find_error_segments(dataset.schema, dataset.features, 1.0 + is_high)
    assert (segment.feature_index, segment.row_count, segment.mean_error) == (3, 400, 2)
    assert segment.bounds == (numbers[is_high].min(), numbers.max())


def test_misclassified_row_ranks_before_a_correct_one_with_a_higher_loss():
    probabilities = np.array([[0.4, 0.3, 0.3], [0.45, 0.55, 0.0], [0.1, 0.9, 0.0]])
    assert rank_by_error(probabilities, np.zeros(3, int)).tolist() == [2, 1, 0]


def test_bins_are_ordered_and_never_hold_a_single_row():
    predictions = np.random.default_rng(0).permutation(60).astype(float)
    bins = bin_predictions(predictions, 2 * predictions)
    assert [(item.row_count, item.mean_actual) for item in bins] == [(20, 19), (20, 59), (20, 99)]
    assert bin_predictions(predictions[:19], predictions[:19]) == []
