"""scikit-learn estimators for the models that `glassnet train` trains."""

from glassnet.tabular.estimators.classifier import GlassClassifier
from glassnet.tabular.estimators.explanation import Explanation
from glassnet.tabular.estimators.loading import load
from glassnet.tabular.estimators.regressor import GlassRegressor

__all__ = ["Explanation", "GlassClassifier", "GlassRegressor", "load"]
