"""Training speed: five networks beside three peers, or random shapes beside JAX."""

import argparse
import json
from pathlib import Path
from statistics import geometric_mean

import numpy as np

from benchmarks import peers
from benchmarks.peers import Job
from benchmarks.timing import measure_best_seconds, measure_sgemm_rate
from glassnet.backends.target import has_bfloat16

CONTENDERS = {
    "glassnet": peers.create_glassnet_run,
    "JAX": peers.create_jax_run,
    "PyTorch": peers.create_pytorch_run,
    "scikit-learn": peers.create_scikit_learn_run,
    "with bfloat16": lambda job: peers.create_glassnet_run(job, bfloat16=True),
}


def generate_standard_jobs():
    yield Job([2, 8, 8, 2], 500, 10, epochs=200)
    yield Job([16, 32, 32, 2], 20_000, 32, epochs=10)
    yield Job([20, 64, 64, 2], 100_000, 32, epochs=3)
    yield Job([54, 256, 256, 7], 100_000, 256, epochs=3)
    yield Job([784, 128, 10], 60_000, 128, epochs=3)


def generate_random_jobs(seed):
    """Odd widths from 3 to 600 and batches from 1 to 1,024, each drawn on a logarithmic scale."""
    random = np.random.default_rng(seed)
    for _ in range(20):
        widths = np.exp(random.uniform(np.log(3), np.log(599), random.integers(2, 6)))
        sizes, batch = [int(w) | 1 for w in widths], round(2 ** random.uniform(0, 10))
        work = (np.dot(sizes[1:], sizes[:-1]) + 1000) * (batch + 8)
        rows = batch * int(np.clip(2e8 / work, 8, 40_000 / batch))
        activation = str(random.choice(["relu", "tanh", "sigmoid"]))
        yield Job(sizes, rows, batch, epochs=4, activation=activation)


def measure_rates(job, names, rounds):
    """Each contender's rows a second, and its final loss."""
    losses = {}

    def record_loss(name, run):
        return lambda: losses.update({name: run()})

    runs = {name: record_loss(name, CONTENDERS[name](job)) for name in names}
    seconds = measure_best_seconds(runs, rounds)
    return {name: job.row_count * job.epochs / seconds[name] for name in names}, losses


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", type=int, metavar="SEED", help="twenty random shapes")
    parser.add_argument("--jax-only", action="store_true", help="leave out the slower peers")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--save", type=Path, help="write the rates as JSON, for the chart")
    args = parser.parse_args()
    is_standard = args.shapes is None
    names = list(CONTENDERS)[: 4 if is_standard and not args.jax_only else 2]
    if has_bfloat16():
        names.append("with bfloat16")

    sgemm, results = measure_sgemm_rate(), {}
    print(f"sgemm: {sgemm / 1e9:.0f} GFLOP/s. Million rows a second (final loss):")
    print(f"{'network':30}{'batch':>6}", *(f"{name:>17}" for name in names), "  × JAX  of sgemm")
    for job in generate_standard_jobs() if is_standard else generate_random_jobs(args.shapes):
        rates, losses = measure_rates(job, names, args.rounds)
        results[job.name if is_standard else len(results)] = rates
        print(
            f"{job.name + ' ' + job.activation:30}{job.batch_size:6}",
            *(f"{rates[name] / 1e6:9.3f} ({losses[name]:.3f})" for name in names),
            f"{rates['glassnet'] / rates['JAX']:7.2f}",
            f"{rates['glassnet'] * job.flops_per_row / sgemm:9.0%}",
            flush=True,
        )
    for name in sorted({"glassnet", "with bfloat16"} & set(names)):
        ratios = [rates[name] / rates["JAX"] for rates in results.values()]
        print(
            f"{name} over JAX: geometric mean {geometric_mean(ratios):.2f}, least {min(ratios):.2f}"
        )
    if args.save:
        args.save.write_text(json.dumps(results))


if __name__ == "__main__":
    main()
