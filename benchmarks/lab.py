"""The lab as a user meets it, in headless Chromium: start-up, a step, play, and memory.

python -m benchmarks.lab [start] [step] [play] [spiral] [memory] [--minutes N]
"""

import argparse
import os
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from glassnet import backends
from tests.lab.browser import Tab, launch_chromium, run_lab

NETWORKS = {
    "2-4-2-1 (the default)": "",
    "2-8×6-1 (TensorFlow Playground's largest)": "hidden=8,8,8,8,8,8",
    "2-32×6-1 (ours)": "hidden=32,32,32,32,32,32&optimizer=adam&rate=0.001",
}

# From the click until the page has changed and been laid out, in milliseconds.
TIME_STEPS = """async (count) => {
  const times = [];
  while (times.length < count) {
    const start = performance.now();
    await new Promise((done) => {
      const observer = new MutationObserver(() => (observer.disconnect(), done()));
      observer.observe(document.querySelector(".status"), { childList: true });
      document.querySelector("button.step").click();
    });
    document.body.offsetHeight;
    times.push(performance.now() - start);
    await new Promise((done) => setTimeout(done, 40));
  }
  return times;
}"""

# Painted frames that showed a new update, and epochs, each a second.
COUNT_FRAMES = """async (seconds) => {
  const status = () => document.querySelector(".status").textContent;
  const epoch = () => Number(status().match(/Epoch (\\d+)/)[1]);
  const [start, first] = [performance.now(), epoch()];
  let [frames, last] = [0, status()];
  while (performance.now() < start + 1000 * seconds) {
    await new Promise(requestAnimationFrame);
    frames += last !== (last = status());
  }
  return [frames / seconds, (epoch() - first) / seconds];
}"""


def open_tab(browser, origin):
    return Tab(browser.new_page(viewport={"width": 1280, "height": 800}), origin)


def measure_start(browser, _):
    page = browser.new_page()
    with tempfile.TemporaryDirectory() as cache:
        start_time = time.perf_counter()
        with run_lab(env=os.environ | {"NUMBA_CACHE_DIR": cache}) as origin:
            Tab(page, origin).open_path("/").step_phases()
            print(
                f"command to first step, nothing compiled: {time.perf_counter() - start_time:.2f} s"
            )
            Tab(page, origin).open_path("/playground")
            print(
                f"command to playground, nothing compiled: {time.perf_counter() - start_time:.2f} s"
            )
    page.close()


def measure_step(browser, _):
    with run_lab() as origin:
        tab = open_tab(browser, origin).open_path("/playground")
        for path in ("/", "/?update=1900", "/playground"):
            times = sorted(tab.open_path(path).page.evaluate(TIME_STEPS, 60))
            print(
                f"a step at {path}: median {statistics.median(times):.0f} ms, max {times[-1]:.0f}"
            )
        tab.page.close()


def measure_play(browser, _):
    with run_lab() as origin:
        tab = open_tab(browser, origin)
        for name, query in NETWORKS.items():
            tab.open_path(f"/playground?{query}").get_button("Play").click()
            for speed in ("normal", "fast"):
                tab.page.get_by_label("Speed").select_option(speed)
                frames, epochs = tab.page.evaluate(COUNT_FRAMES, 2.5)
                print(f"{name}, {speed}: {frames:.0f} frames/s, {epochs:.0f} epochs/s")
        tab.page.close()


def measure_spiral(browser, _):
    with run_lab() as origin:
        tab = open_tab(browser, origin).open_path("/playground")
        start_time = time.perf_counter()
        tab.get_button("Spiral").click()
        while float(tab.losses[1]) >= 0.05:
            time.sleep(0.02)
        print(f"spiral below 0.05 validation loss: {time.perf_counter() - start_time:.2f} s")
        tab.page.close()


def measure_memory(browser, minutes):
    with run_lab() as origin:
        children = ["pgrep", "-P", str(os.getpid()), "-f", "glassnet lab"]
        server = Path("/proc", subprocess.check_output(children, text=True).strip(), "status")
        tab = open_tab(browser, origin).open_path("/playground")
        devtools = tab.page.context.new_cdp_session(tab.page)
        tab.page.get_by_label("Speed").select_option("fast")
        tab.get_button("Play").click()
        for _ in range(5):
            tab.page.wait_for_timeout(minutes * 12_000)
            devtools.send("HeapProfiler.collectGarbage")
            heap = devtools.send("Runtime.getHeapUsage")["usedSize"] / 1e6
            nodes = devtools.send("Memory.getDOMCounters")["nodes"]
            resident = int(re.search(r"VmRSS:\s+(\d+)", server.read_text())[1]) / 1e3
            updates = tab.status.split(" · ")[2]
            print(f"{updates}: server {resident:.0f} MB, page {heap:.1f} MB and {nodes} nodes")
        tab.page.close()


def main():
    functions = (measure_start, measure_step, measure_play, measure_spiral, measure_memory)
    benchmarks = {function.__name__.removeprefix("measure_"): function for function in functions}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=", ".join(benchmarks))
    parser.add_argument("--minutes", type=float, default=1, help="of play, for memory")
    args = parser.parse_args()
    backends.load_compiled_backend("float64")
    with launch_chromium() as browser:
        for name in args.names or benchmarks:
            benchmarks[name](browser, args.minutes)


if __name__ == "__main__":
    main()
