"""A neural network that you can see through."""

__version__ = "0.2.0"

TYPE_CHECKING = False  # as in `typing`, whose import `glassnet run` can't afford
if TYPE_CHECKING:
    from glassnet.errors import Diverged as Diverged
    from glassnet.errors import InputError as InputError
    from glassnet.nn import SGD as SGD
    from glassnet.nn import Adam as Adam
    from glassnet.nn import History as History
    from glassnet.nn import Muon as Muon
    from glassnet.nn import Network as Network
    from glassnet.nn import Trace as Trace
    from glassnet.nn import Trainer as Trainer
    from glassnet.nn import train as train
    from glassnet.tabular.estimators import GlassClassifier as GlassClassifier
    from glassnet.tabular.estimators import GlassRegressor as GlassRegressor
    from glassnet.tabular.estimators import load as load

# Names load on first use, so that the command line starts without NumPy or scikit-learn.
_MODULE_BY_NAME = {
    "Adam": "glassnet.nn",
    "Diverged": "glassnet.errors",
    "GlassClassifier": "glassnet.tabular.estimators",
    "GlassRegressor": "glassnet.tabular.estimators",
    "History": "glassnet.nn",
    "InputError": "glassnet.errors",
    "Muon": "glassnet.nn",
    "Network": "glassnet.nn",
    "SGD": "glassnet.nn",
    "Trace": "glassnet.nn",
    "Trainer": "glassnet.nn",
    "load": "glassnet.tabular.estimators",
    "train": "glassnet.nn",
}
__all__ = list(_MODULE_BY_NAME)


def __getattr__(name: str) -> object:
    if name not in _MODULE_BY_NAME:
        raise AttributeError(f"module 'glassnet' has no attribute {name!r}")
    from importlib import import_module

    globals()[name] = value = getattr(import_module(_MODULE_BY_NAME[name]), name)
    return value


def __dir__() -> list[str]:
    return __all__
