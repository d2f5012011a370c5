"""Networks on arrays. This package validates input and allocates memory, and `core` trusts it.

network.py       `Network`
layers.py        the layer specs
architecture.py  a list of specs, and the layout of its parameters
encoding.py      `Encoding`, which describes a lookup layer's inputs
features.py      `Features`, rows with a dense and a sparse part
workspace.py     the buffers that `core` works in, and memory.py their allocation
predictor.py     inference, and attribution.py the backward pass that explains it
training.py      `train`, on top of trainer.py's `Trainer`
optimizers.py    the optimizers' hyperparameters
batches.py       the rows of each update
sharding.py      the parameters of each optimizer and each thread
autotuner.py     whether threads help
trace.py         the values of one step, to look at
network_file.py  `Network.save` and `Network.load`
"""

from glassnet.nn.attribution import ForwardPass
from glassnet.nn.encoding import Encoding
from glassnet.nn.features import Features
from glassnet.nn.layers import Dense, Dropout, LayerSpec, Lookup
from glassnet.nn.network import Network
from glassnet.nn.optimizers import SGD, Adam, Muon, Optimizer
from glassnet.nn.predictor import Predictor
from glassnet.nn.trace import Trace, Update
from glassnet.nn.trainer import Snapshot, Trainer
from glassnet.nn.training import History, train

__all__ = [
    "SGD",
    "Adam",
    "Dense",
    "Dropout",
    "Encoding",
    "Features",
    "ForwardPass",
    "History",
    "LayerSpec",
    "Lookup",
    "Muon",
    "Network",
    "Optimizer",
    "Predictor",
    "Snapshot",
    "Trace",
    "Trainer",
    "Update",
    "train",
]
