"""Small tables with a known rule behind them, and quick models of them."""

from functools import cache

import numpy as np
import polars as pl

from glassnet.tabular.ensemble.hyperparameters import Hyperparameters
from glassnet.tabular.inspection import train_model
from glassnet.tabular.schema import infer_schema

QUICK = Hyperparameters(hidden=[16], epochs=8, members=2)


def make_houses(rows=400, seed=0):
    """`price` follows from `area` and `town`, and `band` from `price`. The rest tell nothing."""
    random = np.random.default_rng(seed)
    area, town = random.uniform(30, 200, rows).round(1), random.integers(0, 3, rows)
    price = 2 * area + 60 * town + random.normal(0, 15, rows)
    return pl.DataFrame(
        {
            "area": area,
            "town": np.array(["Ayr", "Bath", "Cork"])[town],
            "noise": pl.Series(random.normal(size=rows).round(3)).scatter(range(0, rows, 9), None),
            "sold": np.datetime64("2019-01-01") + random.integers(0, 900, rows),
            "price": price.round(1),
            "band": np.array(["low", "middle", "high"])[np.digitize(price, [230, 350])],
        }
    )


def make_dataset(target, rows=400, seed=0):
    return infer_schema(make_houses(rows, seed), target, ["band" if target == "price" else "price"])


@cache
def train_quick_model(target):
    return train_model(make_dataset(target), QUICK).model
