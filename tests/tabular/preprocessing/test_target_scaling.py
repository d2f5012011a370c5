import numpy as np
import pytest

from glassnet.errors import InputError
from glassnet.tabular.preprocessing.target_scaling import fit_target_scaling, winsorize


@pytest.mark.parametrize(("y", "expected"), [([0, 1, 8], 0), ([-1, 3, 7], -7)])
def test_predictions_are_non_negative_only_if_the_targets_were(y, expected):
    scaling = fit_target_scaling(np.array(y, float), None)
    assert scaling.inverse_transform(scaling.transform(np.array(-7.0))) == pytest.approx(expected)


def test_scaling_uses_the_weighted_mean_and_standard_deviation():
    scaling = fit_target_scaling(np.array([1.0, 5, 9]), np.array([3.0, 1, 0]))
    assert (scaling.center, scaling.scale) == pytest.approx((2, np.std([1, 1, 1, 5])))


def test_winsorize_clips_a_gross_outlier_and_keeps_a_skewed_target():
    rng = np.random.default_rng(0)
    skewed = rng.lognormal(0, 1, 5000) * (rng.random(5000) < 0.2)
    np.testing.assert_array_equal(winsorize(skewed), skewed)
    clipped = winsorize(np.append(skewed, 1e9))
    np.testing.assert_array_equal(clipped[:-1], skewed)
    assert clipped[-1] < 200


def test_a_target_near_overflow_is_refused():
    with pytest.raises(InputError, match="larger unit"):
        fit_target_scaling(np.array([0, 1e300]), None)
