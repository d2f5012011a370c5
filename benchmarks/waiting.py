"""What a user waits for: the first compiling, Ctrl-C, and threads when the cores are busy."""

import os
import signal
import subprocess
import sys
import tempfile
import time

from benchmarks.peers import create_glassnet_run
from benchmarks.timing import measure_best_seconds
from benchmarks.training import generate_standard_jobs

LONG_RUN = """
import numpy as np, glassnet
x, net = np.ones((100_000, 54)), glassnet.Network([54, 256, 256, 7])
glassnet.train(net, x, np.zeros(len(x)), 10**6, 256, callback=lambda _: print(flush=True))
"""


def measure_compiling():
    with tempfile.TemporaryDirectory() as cache:
        for name in "float32", "float64", "neuron":
            seconds = []
            for _ in "first", "later":
                code = f"from glassnet.backends import load_compiled_backend as f; f({name!r})"
                start = time.perf_counter()
                variables = os.environ | {"NUMBA_CACHE_DIR": cache}
                subprocess.run([sys.executable, "-c", code], env=variables, check=True)
                seconds.append(time.perf_counter() - start)
            print(
                f"{name} kernels, whole process: first {seconds[0]:.1f} s, then {seconds[1]:.2f} s"
            )


def measure_interrupt():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", LONG_RUN], **pipes) as child:
        child.stdout.readline()
        time.sleep(0.01)
        start = time.perf_counter()
        child.send_signal(signal.SIGINT)
        child.wait()
    print(f"from Ctrl-C to exit: {time.perf_counter() - start:.2f} s")


def measure_busy_cores():
    for busy in 0, os.cpu_count():
        busy_processes = [
            subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(busy)
        ]
        try:
            ratios = []
            for job in generate_standard_jobs():
                job.epochs = -(-job.epochs // 3)
                seconds = measure_best_seconds(
                    {n: create_glassnet_run(job, n) for n in (1, None)}, rounds=2
                )
                ratios.append(f"{job.name} {seconds[1] / seconds[None]:.2f}")
        finally:
            for process in busy_processes:
                process.kill()
                process.wait()
        print(f"speed of all threads over one, {busy} cores busy:", ", ".join(ratios))


if __name__ == "__main__":
    measure_compiling()
    measure_interrupt()
    measure_busy_cores()
