"""Networks with rows to train them on."""

import numpy as np

from glassnet import Network
from glassnet.nn import Encoding, Features


def make_problem(sizes, loss="cross-entropy", row_count=23, dtype="float64", **options):
    """Return a network with uneven biases and scales, X and y."""
    random = np.random.default_rng(1)
    net = Network(sizes, loss=loss, dtype=dtype, **options)
    for biases in net.biases:
        biases[:] = random.normal(0, 0.3, len(biases))
    net.scales[:] = random.uniform(0.5, 1.5, len(net.scales))
    y = {
        "cross-entropy": random.integers(0, sizes[-1], row_count),
        "binary-cross-entropy": random.integers(0, 2, (row_count, sizes[-1])),
        "squared-error": random.normal(size=(row_count, sizes[-1])),
    }[loss]
    return net, random.normal(size=(row_count, sizes[0])), y


def make_lookup_problem(later_sizes, row_count=23, **options):
    """Return a network whose first layer looks up, X, y, and the inputs written out in full."""
    random = np.random.default_rng(2)
    dense = random.normal(size=(row_count, 5))
    dense[:, 3:] = random.integers(0, 6, (row_count, 2))
    dense[:3, 0] = -1, 0.25, 2  # on the first, an inner and the last edge
    bins = [(0, [-1, -0.5, 0.25, 0.5, 2]), (2, [0, 1]), (1, np.linspace(-2, 2, 12))]
    one_hot = [(4, [0, 2, 5]), (3, []), (3, [1])]
    sparse = random.normal(size=(row_count, 7)) * (random.random((row_count, 7)) < 0.3)

    inputs = [dense[:, [2, 0]]]
    inputs += [((dense[:, [c]] - e[:-1]) / np.diff(e)).clip(0, 1) for c, e in bins]
    inputs += [dense[:, [column]] == np.array(codes) for column, codes in one_hot]
    inputs = np.hstack([*inputs, sparse])
    means = random.random(inputs.shape[1])

    encoding = Encoding(5, [2, 0], bins, one_hot, 7, means)
    sizes = [encoding.input_count, *later_sizes]
    net, _, y = make_problem(sizes, row_count=row_count, encoding=encoding, **options)
    offsets = np.r_[0, np.count_nonzero(sparse, axis=1).cumsum()]
    return (
        net,
        Features(dense, offsets, sparse.nonzero()[1], sparse[sparse != 0]),
        y,
        inputs - means,
    )
