"""Time `glassnet train` and `predict` as whole commands, on the penguins and on a million rows.

python -m benchmarks.commands                    everything, beside CatBoost
python -m benchmarks.commands --rows 100000      a shorter run
"""

import argparse
import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

from benchmarks.timing import measure_best_seconds

GLASSNET = sys.executable, "-m", "glassnet"

# These run in subprocesses, because a child's peak memory starts at its parent's.
WRITE_TABLES_SCRIPT = """
import sys, polars as pl
from sklearn.datasets import make_classification
n = int(sys.argv[1])
X, y = make_classification(n + 100_000, n_informative=12, n_clusters_per_class=8, random_state=0)
table = pl.DataFrame(X.round(4)).with_columns(target=y)
table[:n].write_csv("train.csv")
table[n:].write_csv("test.csv")
table[:1].write_csv("one.csv")
"""
CATBOOST_FIT_SCRIPT = """
import time, polars as pl
from catboost import CatBoostClassifier
from sklearn.metrics import log_loss
rows, test = pl.read_csv("train.csv").to_numpy(), pl.read_csv("test.csv").to_numpy()
start = time.perf_counter()
model = CatBoostClassifier(verbose=0, allow_writing_files=False).fit(rows[:, :-1], rows[:, -1])
print(time.perf_counter() - start, log_loss(test[:, -1], model.predict_proba(test[:, :-1])))
model.save_model("catboost.cbm")
"""
CATBOOST_PREDICT_SCRIPT = """
import sys, polars as pl
from catboost import CatBoostClassifier
model = CatBoostClassifier().load_model("catboost.cbm")
probabilities = model.predict_proba(pl.read_csv(sys.argv[1]).drop("target").to_numpy())
pl.DataFrame(probabilities).write_csv("catboost.csv")
"""


class Measurement(NamedTuple):
    output: str
    seconds: float
    peak_megabytes: float


def measure_command(*command):
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    return Measurement(output, time.perf_counter() - start, usage.ru_maxrss / 1000)


def measure_script(script, *arguments):
    return measure_command(sys.executable, "-c", script, *arguments)


def benchmark_penguins():
    jobs = {
        "train": lambda: measure_command(*GLASSNET, "train", "--out", "penguins.safetensors"),
        "import": lambda: measure_script("import sklearn.neural_network"),
    }
    train_seconds, import_seconds = measure_best_seconds(jobs, 5).values()
    ratio = train_seconds / import_seconds
    print(f"penguins: {train_seconds:.2f} s = {ratio:.2f} × import sklearn.neural_network")


def benchmark_training():
    train = measure_command(*GLASSNET, "train", "train.csv")
    evaluate = measure_command(*GLASSNET, "evaluate", "train.safetensors", "test.csv", "--json")
    print(
        f"train, whole command: {train.seconds:.1f} s, {train.peak_megabytes:.0f} MB, "
        f"log loss {json.loads(evaluate.output)['log_loss']:.4f}"
    )
    peer_seconds, peer_loss = map(float, measure_script(CATBOOST_FIT_SCRIPT).output.split())
    print(f"CatBoost, fit alone:  {peer_seconds:.1f} s, log loss {peer_loss:.4f}")


def benchmark_prediction():
    for table in "one.csv", "train.csv":
        own = measure_command(*GLASSNET, "predict", "train.safetensors", table, "--out", "out.csv")
        peer = measure_script(CATBOOST_PREDICT_SCRIPT, table)
        print(
            f"predict {table} ({os.path.getsize(table) / 1e6:.0f} MB): "
            f"{own.seconds:.2f} s, {own.peak_megabytes:.0f} MB; "
            f"a script with Polars and CatBoost: {peer.seconds:.2f} s, {peer.peak_megabytes:.0f} MB"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=1_000_000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
        benchmark_penguins()
        measure_script(WRITE_TABLES_SCRIPT, str(args.rows))
        benchmark_training()
        benchmark_prediction()


if __name__ == "__main__":
    main()
