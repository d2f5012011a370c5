"""Time an estimator's `predict` on a data frame beside default CatBoost's.

python -m benchmarks.estimators                              one row and a million, five tables
python -m benchmarks.estimators concrete --rows 200000       a shorter run
"""

import argparse
import warnings
from functools import partial

import numpy as np
import polars as pl

from benchmarks.accuracy import create_catboost, create_glassnet, load_packaged, prepare_for_peers
from benchmarks.timing import measure_best_seconds
from glassnet.errors import InputWarning

TABLES = ["concrete", "credit_data", "mlc_churn", "ames", "diamonds"]
LIBRARIES = ["pandas", "Polars"]


def compare_prediction_times(problem, max_row_count):
    """Yield (row count, glassnet's seconds for each of LIBRARIES, CatBoost's best seconds)."""
    X, peer_X = problem.X, prepare_for_peers(problem.X)
    model = create_glassnet(problem).fit(X, problem.y)
    peer = create_catboost(problem).fit(peer_X, problem.y)
    # CatBoost reads pandas categoricals much faster than strings, but only in long frames.
    categorical_X = peer_X.astype(dict.fromkeys(problem.get_label_columns(), "category"))
    for row_count, round_count, call_count in (1, 5, 200), (max_row_count, 1, 1):
        row_indices = np.random.default_rng(0).integers(len(X), size=row_count)
        frame = X.iloc[row_indices]
        peer_frame = (peer_X if row_count == 1 else categorical_X).iloc[row_indices]
        jobs = {
            "pandas": partial(model.predict, frame),
            "Polars": partial(model.predict, pl.from_pandas(frame)),
            "CatBoost": partial(peer.predict, peer_frame),
        }
        if row_count == 1:
            jobs["CatBoost, one thread"] = partial(peer.predict, peer_frame, thread_count=1)
        seconds = measure_best_seconds(jobs, round_count, call_count)
        yield row_count, [seconds.pop(library) for library in LIBRARIES], min(seconds.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", nargs="*", default=TABLES)
    parser.add_argument("--rows", type=int, default=1_000_000)
    args = parser.parse_args()
    warnings.simplefilter("ignore", InputWarning)
    print(f"{'table':13}{'frame':8}{'rows':>10}{'glassnet':>14}{'CatBoost':>14}{'ratio':>8}")
    for name in args.tables:
        for row_count, own, peer in compare_prediction_times(load_packaged(name), args.rows):
            for library, seconds in zip(LIBRARIES, own, strict=True):
                print(
                    f"{name:13}{library:8}{row_count:10,}{seconds * 1e3:11.3f} ms"
                    f"{peer * 1e3:11.3f} ms{seconds / peer:8.2f}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
