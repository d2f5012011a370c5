"""Timing that survives a noisy machine: contenders take turns, and each keeps its best round."""

import time

import numpy as np


def measure_best_seconds(jobs, rounds=5, calls=1):
    """The least time that one call of each job took, after a round to warm up."""
    best = dict.fromkeys(jobs, np.inf)
    for round_ in range(rounds + 1):
        for name, job in jobs.items():
            time.sleep(0.02)  # the last contender's threads may still be spinning
            start = time.perf_counter()
            for _ in range(calls):
                job()
            if round_:
                best[name] = min(best[name], (time.perf_counter() - start) / calls)
    return best


def measure_sgemm_rate():
    """Floating-point operations a second in NumPy's float32 product of 2048 × 2048 matrices."""
    a = np.random.default_rng(0).random((2048, 2048), np.float32)
    rate = 2 * 2048**3 / measure_best_seconds({"sgemm": lambda: a @ a}, rounds=8)["sgemm"]
    time.sleep(0.2)
    return rate
