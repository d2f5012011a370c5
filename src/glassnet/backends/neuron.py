"""Stage 6's training as machine code. It rounds exactly as the interpreted loop does."""

import numpy as np

from glassnet.backends import load_compiled_backend
from glassnet.backends.registry import Kernel
from glassnet.core.neuron import Numbers

# Enough for a tenth of a second. Ctrl-C is handled between calls.
PRODUCTS_PER_CALL = 50_000_000


def train(
    weights: Numbers,
    bias: float,
    xs: list[Numbers],
    ys: Numbers,
    learning_rate: float,
    epochs: int,
    predictions: Numbers,
    grad_w: Numbers,
) -> float:
    """`core.neuron.train`, with the same arguments and the same result."""
    backend = load_compiled_backend("neuron")
    w, x, y, p, g = (np.array(v, np.float64) for v in (weights, xs, ys, predictions, grad_w))
    epochs_per_call = max(1, PRODUCTS_PER_CALL // (len(y) * (len(w) + 20)))
    for first_epoch in range(0, epochs, epochs_per_call):
        epoch_count = min(epochs_per_call, epochs - first_epoch)
        arguments = w, float(bias), x, y, float(learning_rate), epoch_count, p, g
        bias = backend.call_kernel(Kernel.TRAIN_NEURON, *arguments)
    weights[:], predictions[:], grad_w[:] = w.tolist(), p.tolist(), g.tolist()
    return bias
