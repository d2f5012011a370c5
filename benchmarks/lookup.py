"""A table model's member with a lookup layer, beside the same network on written-out inputs."""

import numpy as np

from benchmarks.timing import measure_best_seconds
from glassnet import Network, train
from glassnet.nn import Encoding

NUMBER_COUNT, ROW_COUNT = 20, 20_000


def main():
    x = np.random.default_rng(0).standard_normal((ROW_COUNT, NUMBER_COUNT), np.float32)
    y = (x[:, 0] * x[:, 1] > 0).astype(int)
    print("bins  units  batch   training  prediction   (times as fast as dense, on one thread)")
    for bin_count, unit_count, batch_size in (51, 64, 64), (32, 128, 128), (32, 128, 256):
        bins = [(column, np.linspace(-2.5, 2.5, bin_count + 1)) for column in range(NUMBER_COUNT)]
        encoding = Encoding(NUMBER_COUNT, range(NUMBER_COUNT), bins)
        sizes = [encoding.input_count, unit_count, unit_count, 2]
        lookup = Network(sizes, encoding=encoding)
        contenders = {"lookup": (lookup, x), "dense": (Network(sizes), lookup.trace(x).inputs)}
        jobs = {}
        for name, (net, inputs) in contenders.items():
            arguments = net, inputs, y, 1, batch_size
            jobs[name, "train"] = lambda arguments=arguments: train(*arguments, threads=1)
            jobs[name, "predict"] = lambda net=net, inputs=inputs: net.predict(inputs, threads=1)
        seconds = measure_best_seconds(jobs, rounds=3)
        ratios = [seconds["dense", job] / seconds["lookup", job] for job in ("train", "predict")]
        print(f"{bin_count:4}{unit_count:7}{batch_size:7}{ratios[0]:11.1f}{ratios[1]:12.1f}")


if __name__ == "__main__":
    main()
