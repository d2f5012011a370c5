"""The model view in headless Chromium, and `glassnet report`, as a user meets them.

python -m benchmarks.model_view [TABLE [--target COLUMN]]

With no TABLE it generates one of the size of the Adult census table: 32,561 rows, 6 numbers and
8 categories.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.lab import TIME_STEPS
from glassnet.tabular.inspection import train_model
from glassnet.tabular.io import read_table
from glassnet.tabular.schema import infer_schema
from glassnet.tabular.serialization import model_file
from tests.lab.browser import launch_chromium, run_lab

# Seconds from selecting a member and typing an update until the status line shows that update.
TIME_SEEK = """async ([member, update]) => {
  const start = performance.now();
  const select = document.querySelector("#replay select");
  const field = document.querySelector("#replay input");
  select.value = member;
  select.dispatchEvent(new Event("change"));
  field.value = update;
  field.dispatchEvent(new Event("change"));
  const status = document.querySelector(".status");
  while (!(status.checkVisibility() && status.textContent.includes(`Updates ${update} `))) {
    await new Promise((resolve) => setTimeout(resolve, 5));
  }
  return (performance.now() - start) / 1000;
}"""

# Milliseconds from each edit of a cell until the prediction and its waterfall are laid out.
TIME_EDITS = """async (count) => {
  const [times, field] = [[], document.querySelector(".cells input")];
  const original = field.value;
  while (times.length < count) {
    const start = performance.now();
    await new Promise((resolve) => {
      const observer = new MutationObserver(() => (observer.disconnect(), resolve()));
      observer.observe(document.querySelector(".headline"), { childList: true });
      field.value = times.length % 2 ? original : "";
      field.dispatchEvent(new Event("input"));
    });
    document.body.offsetHeight;
    times.push(performance.now() - start);
    await new Promise((resolve) => setTimeout(resolve, 150));
  }
  return times;
}"""


def write_census_table(path, row_count=32_561):
    random = np.random.default_rng(0)
    numbers = random.lognormal(3, 0.5, (6, row_count)).round()
    codes = [random.integers(0, size, row_count) for size in (9, 16, 7, 15, 6, 5, 2, 42)]
    logits = np.log(numbers[:3]).sum(0) - 9.8 + np.sin(codes[1]) + random.logistic(size=row_count)
    columns = [*numbers, *(np.char.add("level ", c.astype(str)) for c in codes), logits > 0]
    pl.DataFrame({f"column {i}": column for i, column in enumerate(columns)}).write_csv(path)
    return path


def print_latency(label, milliseconds):
    print(f"{label}: median {statistics.median(milliseconds):.0f} ms, max {max(milliseconds):.0f}")


def measure_page(browser, arguments):
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.set_default_timeout(600_000)
    start = time.perf_counter()
    with run_lab(*arguments) as origin:
        page.goto(f"{origin}/model")
        page.locator(".metrics").wait_for()
        print(f"command to metrics and curves: {time.perf_counter() - start:.2f} s")
        page.locator("#how[aria-busy=false] ~ #why[aria-busy=false]").wait_for()
        print(f"command to all of the first two sections: {time.perf_counter() - start:.2f} s")
        page.locator("#replay[aria-busy=false]").wait_for()
        print_latency("an edited cell", page.evaluate(TIME_EDITS, 20))
        print(f"replay of another member: {page.evaluate(TIME_SEEK, [1, 50]):.2f} s")
        print(f"then another update: {1000 * page.evaluate(TIME_SEEK, [1, 21]):.0f} ms")
        print_latency("a step", page.evaluate(TIME_STEPS, 40))


def measure_report(arguments, output_path):
    command = [sys.executable, "-m", "glassnet", "report", *arguments, "--out", output_path]
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    print(f"report: {time.perf_counter() - start:.2f} s, {output_path.stat().st_size // 1000} kB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", nargs="?")
    parser.add_argument("--target")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        table_path = args.table or write_census_table(Path(directory, "rows.csv"))
        model_path = Path(directory, "model.safetensors")
        dataset = infer_schema(read_table(table_path), args.target)
        model_file.save(train_model(dataset).model, model_path)
        arguments = [model_path, "--data", table_path]
        measure_report(arguments, Path(directory, "report.html"))
        with launch_chromium() as browser:
            measure_page(browser, arguments)


if __name__ == "__main__":
    main()
