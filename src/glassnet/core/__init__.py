"""The arithmetic, in plain Python loops. All of glassnet's training runs this code.

Small jobs run it as it stands, so you can step through it in a debugger. For real work,
`glassnet.backends` compiles these same functions. Read them in this order:

    neuron.py          one neuron, from a weighted sum to a trained classifier
    linalg.py          array types, and the matrix product
    activations.py     activation functions and their derivatives
    losses.py          loss functions and their derivatives
    layers/dense.py    a layer's forward pass beside its backward pass
    network.py         backpropagation: all the layers on one batch
    optimizers.py      from gradients to an update
    training.py        the training loop

The rest builds on those, and can be read in any order:

    layers/dropout.py  dropout
    layers/lookup.py   a first layer for binned numbers, categories and tokens
    sparse.py          sparse matrices, and their products
    muon.py            an optimizer for whole weight matrices
    shuffling.py       the order of the rows
    attribution.py     the backward pass that explains a prediction

Nothing here validates its input or allocates memory: callers do both, once.
"""
