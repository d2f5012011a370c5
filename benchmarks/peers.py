"""The same training in glassnet and in its peers: float32, softmax, Adam, shuffled.

Each function takes a `Job`, and returns a function that trains from the job's starting weights and
gives the last epoch's mean batch loss.
"""

import warnings
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

import glassnet

LEARNING_RATE = 1e-3


@dataclass
class Job:
    sizes: list
    row_count: int
    batch_size: int
    epochs: int = 1
    activation: str = "relu"

    def __post_init__(self):
        random = np.random.default_rng(0)
        self.x = random.standard_normal((self.row_count, self.sizes[0]), np.float32)
        self.y = (self.x @ random.normal(size=(self.sizes[0], self.sizes[-1]))).argmax(1)
        self.initial_network = glassnet.Network(self.sizes, self.activation)
        self.name = "-".join(map(str, self.sizes))

    @property
    def flops_per_row(self):
        """In a row's matrix products: three for each layer, but no deltas for the inputs."""
        weights = [inputs * units for inputs, units in pairwise(self.sizes)]
        return 2 * (3 * sum(weights) - weights[0])


def create_glassnet_run(job, threads=None, bfloat16=False):
    start = glassnet.Network(job.sizes, job.activation, bfloat16=bfloat16)

    def run_training():
        net, adam = start.copy(), glassnet.Adam(LEARNING_RATE)
        history = glassnet.train(
            net, job.x, job.y, job.epochs, job.batch_size, adam, threads=threads
        )
        return history.train_loss[-1]

    return run_training


def create_jax_run(job):
    """A whole epoch under `jit` and `scan`. NumPy shuffles, which is quicker than JAX doing so."""
    import jax
    import jax.numpy as jnp

    activation = {"relu": jax.nn.relu, "tanh": jnp.tanh, "sigmoid": jax.nn.sigmoid}[job.activation]

    def compute_loss(layers, x, y):
        for w, b in layers[:-1]:
            x = activation(x @ w + b)
        logits = jax.nn.log_softmax(x @ layers[-1][0] + layers[-1][1])
        return -jnp.take_along_axis(logits, y[:, None], 1).mean()

    @jax.jit(donate_argnums=0)
    def run_epoch(state, x, y, batches):
        def run_step(state, rows):
            p, m, v, t = state
            value, g = jax.value_and_grad(compute_loss)(p, x[rows], y[rows])
            m = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, m, g)
            v = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, v, g)
            rate, correction = LEARNING_RATE / (1 - 0.9**t), (1 - 0.999**t) ** -0.5
            p = jax.tree.map(
                lambda p, m, v: p - rate * m / (jnp.sqrt(v) * correction + 1e-8), p, m, v
            )
            return (p, m, v, t + 1), value

        state, losses = jax.lax.scan(run_step, state, batches)
        return state, losses.mean()

    x, y = jnp.asarray(job.x), jnp.asarray(job.y)
    layers = [
        (w.T, b)
        for w, b in zip(job.initial_network.weights, job.initial_network.biases, strict=True)
    ]
    zeros = jax.tree.map(np.zeros_like, layers)

    def run_training():
        random = np.random.default_rng(0)
        state = jax.tree.map(jnp.array, (layers, zeros, zeros, np.float32(1)))
        for _ in range(job.epochs):
            # A scan's batches are all of one size, so it is spared the short one.
            order = random.permutation(job.row_count)[
                : job.row_count // job.batch_size * job.batch_size
            ]
            state, mean = run_epoch(state, x, y, order.astype(np.int32).reshape(-1, job.batch_size))
        return float(mean)

    return run_training


def create_pytorch_run(job):
    import torch
    from torch.nn import functional

    x, y, activation = torch.tensor(job.x), torch.tensor(job.y), getattr(torch, job.activation)

    def run_training():
        weights, biases = (
            [torch.tensor(array.copy(), requires_grad=True) for array in arrays]
            for arrays in (job.initial_network.weights, job.initial_network.biases)
        )
        adam = torch.optim.Adam(weights + biases, LEARNING_RATE, fused=True)
        for _ in range(job.epochs):
            losses = []
            for rows in torch.randperm(job.row_count).split(job.batch_size):
                a = x[rows]
                for w, b in zip(weights[:-1], biases[:-1], strict=True):
                    a = activation(functional.linear(a, w, b))
                logits = functional.linear(a, weights[-1], biases[-1])
                loss = functional.cross_entropy(logits, y[rows])
                adam.zero_grad()
                loss.backward()
                adam.step()
                losses.append(loss.detach())
        return torch.stack(losses).mean().item()

    return run_training


def create_scikit_learn_run(job):
    """It draws its own starting weights, and has one output unit for two classes."""
    from sklearn.neural_network import MLPClassifier

    def run_training():
        model = MLPClassifier(
            job.sizes[1:-1],
            job.activation.replace("sigmoid", "logistic"),
            alpha=0,
            batch_size=job.batch_size,
            learning_rate_init=LEARNING_RATE,
            max_iter=job.epochs,
            n_iter_no_change=job.epochs,
            random_state=0,
        )
        with warnings.catch_warnings(action="ignore"):
            return model.fit(job.x, job.y).loss_

    return run_training
