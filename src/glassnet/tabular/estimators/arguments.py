"""scikit-learn's conventions for `y`, `random_state` and `n_jobs`."""

import os
import warnings
from numbers import Integral
from typing import Any

from joblib import cpu_count
from joblib.parallel import get_active_backend
from sklearn.exceptions import DataConversionWarning
from sklearn.utils import check_random_state

from glassnet.errors import InputError
from glassnet.nn.validation import check_integer

# Warnings skip the frames in this directory, so that they point at the caller's line.
PACKAGE_PREFIXES = (os.path.dirname(__file__),)


def warn_caller(warning: Warning) -> None:
    warnings.warn(warning, skip_file_prefixes=PACKAGE_PREFIXES, stacklevel=2)


def check_target(y: Any) -> Any:
    """Return `y` as one column of values. scikit-learn's checks match both messages."""
    if y is None or isinstance(y, str):
        raise InputError(
            f"this requires y to be passed, but the target y is {y!r}",
            advice="give a value for each row",
        )
    if getattr(y, "shape", ())[1:] == (1,):
        warn_caller(
            DataConversionWarning(
                "A column-vector y was passed when a 1d array was expected; it is read as one"
            )
        )
        if hasattr(y, "columns"):  # a data frame's column keeps its name and dtype
            return y[y.columns[0]]
    return y


def resolve_seed(random_state: Any) -> int:
    if isinstance(random_state, Integral):
        return check_integer("random_state", random_state, 0)
    return int(check_random_state(random_state).randint(2**31 - 1))


def resolve_thread_count(n_jobs: int | None) -> int | None:
    """Return a thread count, or None to defer to `joblib.parallel_config` and the CPU count.

    As in joblib, -1 means all CPUs and -2 all but one.
    """
    # On a cluster, the active backend's own -1 means all of its workers.
    if n_jobs is None or (n_jobs == -1 and get_active_backend()[1] in (None, -1)):
        return None
    if isinstance(n_jobs, Integral) and int(n_jobs) < 0:
        return max(int(cpu_count() + 1 + n_jobs), 1)
    return check_integer("n_jobs", n_jobs)
