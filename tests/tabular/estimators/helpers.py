"""Small problems for the estimators' tests."""

import numpy as np
import pandas as pd

from glassnet.datasets import penguins

SMALL = {"members": 2, "epochs": 20, "hidden": (16,)}


def read_penguins():
    frame = pd.read_csv(penguins.PATH)
    return frame.drop(columns="species"), frame["species"]


def make_linear_problem(row_count=300, seed=0):
    """The target depends on the first two of four columns."""
    X = np.random.default_rng(seed).normal(size=(row_count, 4))
    return X, 3 * X[:, 0] + X[:, 1]


def get_parameter_bytes(estimator):
    return [network.parameters.tobytes() for network in estimator.model_.networks]
