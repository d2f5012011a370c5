"""A dozen updates for every activation, loss and optimizer. It runs natively and under Pyodide."""

import itertools
import json
import sys

import numpy as np

from glassnet.nn import SGD, Adam, Encoding, Muon, Network, Trainer

ACTIVATIONS = ["linear", "relu", "tanh", "sigmoid"]
LOSSES = ["squared-error", "binary-cross-entropy", "cross-entropy"]
OPTIMIZERS = {
    "sgd": SGD(0.1),
    "momentum": SGD(0.05, momentum=0.9),
    "adam": Adam(0.01, weight_decay=0.1),
    "muon": Muon(0.02),
}
# No size is a multiple of the vector width, and the last batch of an epoch is short.
ROW_COUNT, BATCH_SIZE, OUTPUT_COUNT = 45, 13, 3
UPDATE_COUNT = 12


def train_network(hidden_sizes, activation, loss, optimizer, **options):
    """Return the parameters, predictions and loss after the updates, as one list."""
    random = np.random.default_rng(1)
    X = random.normal(size=(ROW_COUNT, 5))
    classes = random.integers(OUTPUT_COUNT, size=ROW_COUNT)
    y = classes if loss == "cross-entropy" else np.eye(OUTPUT_COUNT)[classes]
    input_count = options["encoding"].input_count if "encoding" in options else X.shape[1]
    sizes = [input_count, *hidden_sizes, OUTPUT_COUNT]
    network = Network(sizes, activation, loss, "float64", engine="compiled", **options)
    Trainer(network, X, y, batch_size=BATCH_SIZE, optimizer=optimizer).advance(UPDATE_COUNT)
    return [*network.parameters, *network.predict(X).ravel(), network.mean_loss(X, y)]


def train_all_networks():
    results = {
        f"{activation} {loss} {name}": train_network([9, 7], activation, loss, OPTIMIZERS[name])
        for activation, loss, name in itertools.product(ACTIVATIONS, LOSSES, OPTIMIZERS)
    }
    common = ("relu", "cross-entropy", OPTIMIZERS["adam"])
    encoding = Encoding(5, passthrough=[0, 1, 2], bins=[(3, [-2, 0, 1, 2]), (4, [-1, 0, 3])])
    results["wide"] = train_network([131, 67], *common)
    results["dropout"] = train_network([9, 7], *common, dropout=0.2)
    results["lookup"] = train_network([9, 7], *common, encoding=encoding, input_scales=True)
    return results


if __name__ == "__main__":
    results = train_all_networks()
    print(json.dumps({"results": results, "modules": list(sys.modules)}))
