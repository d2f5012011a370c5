"""The numpydoc sections that the classifier and the regressor share."""

from collections.abc import Callable

PARAMETERS = """
Parameters
----------
hidden : sequence of int, default=None
    The sizes of the hidden layers, such as (64, 64). None, here and in the next five
    parameters, chooses a value from the table's size.
activation : {"relu", "tanh", "sigmoid", "linear"}, default=None
    The activation function of the hidden layers.
epochs : int, default=None
    The number of passes over the rows. Each member keeps its best epoch.
batch_size : int, default=None
    The number of rows in each update.
learning_rate : float, default=None
    The learning rate at the peak of the schedule.
members : int, default=None
    The number of networks in the ensemble.
category, number, date, text : str, int or a sequence of them, default=None
    Columns to read as that kind, by name or by index from 0. The kinds of the others are
    inferred. A date may be given as "name=format".
ignore : str, int or a sequence of them, default=None
    Columns to leave out.
group : str or int, default=None
    A column whose equal values stay in one fold, such as a customer's identifier.
time : str or int, default=None
    A column of dates or numbers. Validation rows are later than training rows.
split : {"random"}, default=None
    "random" treats the rows as independent. If `group`, `time` and `split` are all None, the
    table's structure decides.
n_jobs : int, default=None
    The number of threads; -1 is all CPUs. None is the `n_jobs` of `joblib.parallel_config`, or
    else all CPUs. The model doesn't depend on it.
random_state : int, RandomState or None, default=0
    The seed. None draws one."""

ATTRIBUTES = """
Attributes
----------
columns_ : dict
    Each column's kind: "number", "category", "date", "text" or "ignored".
split_ : Split
    How validation rows were chosen: `kind`, `column` and a one-line `description`.
oof_predictions_ : ndarray of shape (n_samples,) or (n_samples, n_classes)
    Out-of-fold predictions or class probabilities. NaN for a row that no member held out.
oof_metrics_ : dict
    The metrics of those predictions, as `glassnet train` reports them.
feature_importances_ : ndarray of shape (n_features,)
    Permutation importances on the validation rows, computed on first access.
train_loss_, validation_loss_ : list of list of float
    For each member, the loss in each epoch.
kept_epochs_ : list of int
    For each member, the epoch whose parameters it kept, from 1.
n_features_in_ : int
    The number of columns of X.
feature_names_in_ : ndarray of shape (n_features,)
    The column names, if X had any.
model_ : Model
    The ensemble. `model_.networks` holds a `glassnet.Network` for each member."""


def document_estimator[T](
    parameters: str = "", attributes: str = ""
) -> Callable[[type[T]], type[T]]:
    """Return a class decorator that appends the shared sections and these further entries."""

    def decorate(estimator_class: type[T]) -> type[T]:
        sections = estimator_class.__doc__, PARAMETERS + parameters, ATTRIBUTES + attributes
        estimator_class.__doc__ = "\n".join(filter(None, sections)) + "\n"
        return estimator_class

    return decorate
