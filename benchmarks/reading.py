"""Reading a table, beside Polars' own `read_csv`: time, growth with the rows, and memory."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.timing import measure_best_seconds
from glassnet.tabular.io import read_table
from glassnet.tabular.schema import infer_schema

# Run in its own process, so that the peak is this job's. VmHWM is Linux's.
PEAK_MEMORY_PROGRAM = """
import re, sys
from glassnet.tabular.schema import infer_schema
from glassnet.tabular.io import read_table
infer_schema(read_table(sys.argv[1]))
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def make_table(row_count):
    """Twenty columns: 14 of numbers, one of them with missing values, 5 of labels, and a target."""
    random = np.random.default_rng(0)
    labels = pl.Series(["north", "south", "east by south-east", "west"])
    columns = {f"number {i}": random.normal(size=row_count).round(4) for i in range(13)}
    columns["incomplete"] = pl.Series(random.integers(0, 1000, row_count)).replace(0, None)
    columns |= {f"label {i}": labels.gather(random.integers(0, 4, row_count)) for i in range(5)}
    return pl.DataFrame(columns | {"target": random.integers(0, 2, row_count)})


def measure_peak_megabytes(path):
    return int(subprocess.check_output([sys.executable, "-c", PEAK_MEMORY_PROGRAM, path])) / 1000


def main():
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "table.csv")
        make_table(100).write_csv(path)
        baseline = measure_peak_megabytes(path)
        print("rows       file MB  Polars s  glassnet s  ratio  peak MB above 100 rows")
        for row_count in (100_000, 1_000_000):
            make_table(row_count).write_csv(path)
            jobs = {
                "polars": lambda: pl.read_csv(path),
                "glassnet": lambda: infer_schema(read_table(path)),
            }
            polars, ours = measure_best_seconds(jobs, rounds=4).values()
            size, peak = path.stat().st_size / 1e6, measure_peak_megabytes(path) - baseline
            print(f"{row_count:<9,}{size:9.0f}", end="")
            print(f"{polars:10.3f}{ours:12.3f}{ours / polars:7.2f}{peak:9.0f}")

    frame = make_table(1_000_000).to_pandas()
    schema, row = infer_schema(frame).schema, frame[:1]
    one = measure_best_seconds({"row": lambda: schema.read(row)}, calls=200)["row"]
    million = measure_best_seconds({"all": lambda: schema.read(frame)}, rounds=3)["all"]
    print(f"a pandas frame at prediction: one row {one * 1e6:.0f} µs, a million {million:.2f} s")


if __name__ == "__main__":
    main()
