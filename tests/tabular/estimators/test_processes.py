"""Thread limits, and use in a child process after fork."""

import os
import subprocess
import sys
import threading

import joblib
import numpy as np
import pytest

from glassnet import GlassRegressor
from tests.tabular.estimators.helpers import (
    SMALL,
    make_linear_problem,
)


def test_parallel_config_limits_threads_unless_n_jobs_is_set(monkeypatch):
    started, start = [], threading.Thread.start
    monkeypatch.setattr(threading.Thread, "start", lambda self: started.append(self) or start(self))
    X, y = make_linear_problem()
    many_rows = np.tile(X, (200, 1))
    with joblib.parallel_config(n_jobs=1):
        model = GlassRegressor(**SMALL).fit(X, y)
        model.predict(many_rows)
        assert not started
        model.set_params(n_jobs=2).predict(many_rows)
        assert len(started) == 1
    with joblib.parallel_config(n_jobs=3):
        model.set_params(n_jobs=None).predict(many_rows)
        assert len(started) == 3


FORK_SCRIPT = """
import os, signal, numpy as np, pandas as pd, polars as pl
from glassnet import GlassClassifier
from glassnet.datasets import penguins

pl.read_csv(penguins.PATH)  # starts Polars' thread pool, whose threads a child doesn't inherit
frame = pd.read_csv(penguins.PATH)
frame["seen"] = pd.date_range("2020", periods=len(frame)).strftime("%d/%m/%Y")
frame["cost"] = [f"${1000 + row % 50:,}.50" for row in range(len(frame))]
X, y = frame.drop(columns="species"), frame["species"]
many_rows = pd.concat([X] * 70)
model = GlassClassifier(members=2, epochs=3, split="random").fit(X, y)
expected = model.predict_proba(many_rows)
if not os.fork():
    signal.alarm(200)
    assert np.array_equal(model.predict_proba(many_rows), expected)
    assert np.array_equal(model.fit(X, y).predict_proba(many_rows), expected)
    os._exit(0)
raise SystemExit(os.waitstatus_to_exitcode(os.wait()[1]))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_predict_and_fit_work_after_fork():
    result = subprocess.run([sys.executable, "-c", FORK_SCRIPT], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
