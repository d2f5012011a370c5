"""Load a model file as a fitted estimator."""

from dataclasses import asdict
from typing import Any

from glassnet.files import FilePath
from glassnet.tabular.ensemble.model import Model
from glassnet.tabular.estimators.classifier import GlassClassifier
from glassnet.tabular.estimators.columns import get_column_keys, infer_column_parameters
from glassnet.tabular.estimators.regressor import GlassRegressor
from glassnet.tabular.serialization import model_file


def load(path: FilePath) -> GlassClassifier | GlassRegressor:
    """Load a model file. No code in the file is run.

    Parameters
    ----------
    path : str or path-like
        A file written by an estimator's `save`, by `glassnet train` or by the lab.

    Returns
    -------
    GlassClassifier or GlassRegressor
        A fitted estimator, whose parameters are those that trained the model.
    """
    model = model_file.load(path)
    estimator_class = GlassClassifier if model.schema.target.values else GlassRegressor
    estimator = estimator_class(**_infer_parameters(model))
    estimator._set_fitted_model(model)
    return estimator


def _infer_parameters(model: Model) -> dict[str, Any]:
    parameters: dict[str, Any] = infer_column_parameters(model.schema)
    if model.training is None:
        return parameters
    run, keys = model.training.run, get_column_keys(model.schema)
    parameters |= asdict(run.hyperparameters) | {"random_state": run.seed}
    for parameter, name in ("group", run.split.group), ("time", run.split.time):
        parameters[parameter] = None if name is None else keys[name]
    if run.split.is_requested and run.split.kind == "random":
        parameters["split"] = "random"
    if run.class_weights:
        classes = model.schema.target.values
        parameters["class_weight"] = dict(zip(classes, run.class_weights, strict=True))
    return parameters
