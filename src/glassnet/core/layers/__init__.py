"""The kinds of layer. Each is a record of arrays with the same four methods:

precompute_tables()       derive from the parameters whatever all rows share
forward(rows, step)       compute the layer's outputs from its inputs, in update number `step`
backward(rows)            compute the previous layer's deltas from this layer's
compute_gradients(rows)   compute the gradients of the layer's parameters from its deltas

A batch is a matrix with one row for each example. No row depends on another until the gradients
add them up, so `rows` may be any slice of the batch.
"""

from glassnet.core.layers.dense import Dense
from glassnet.core.layers.dropout import Dropout
from glassnet.core.layers.lookup import Lookup

__all__ = ["Dense", "Dropout", "Layer", "Lookup"]

type Layer = Dense | Dropout | Lookup
