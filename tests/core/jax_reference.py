"""The same networks in JAX, trained by Optax, in float64."""

from functools import cache

import jax
import jax.numpy as jnp
import numpy as np
import optax

from glassnet import SGD, Adam

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_disable_most_optimizations", True)  # compiling is nearly all of the time

FUNCTIONS = {
    "linear": lambda z: z,
    "relu": jax.nn.relu,
    "tanh": jnp.tanh,
    "sigmoid": jax.nn.sigmoid,
    "softmax": jax.nn.softmax,
}


def copy_parameters(net):
    """Weights are (inputs, units), as in Optax."""
    arrays = {"weights": [w.T for w in net.weights], "biases": [*net.biases], "scales": net.scales}
    return jax.tree.map(lambda array: np.array(array, np.float64), arrays)


def compute_loss(parameters, x, y, row_weights, masks, activations, loss):
    """Return the mean loss, and the last activations."""
    a = x * parameters["scales"] if len(parameters["scales"]) else x
    for index, name in enumerate(activations):
        a = a * masks[index - 1] if index and masks else a
        z = a @ parameters["weights"][index] + parameters["biases"][index]
        a = FUNCTIONS[name](z)
    if loss == "cross-entropy":
        losses = optax.softmax_cross_entropy_with_integer_labels(z, y)
    elif loss == "binary-cross-entropy":
        losses = optax.sigmoid_binary_cross_entropy(z, y).sum(1)
    else:
        losses = optax.l2_loss(a, y).sum(1)
    return (losses * row_weights).mean(), a


_differentiate = jax.jit(jax.value_and_grad(compute_loss, has_aux=True), static_argnums=(5, 6))


@cache
def _create_optax_steps(kind, **settings):
    rate, decay = settings["learning_rate"], settings["weight_decay"]
    if kind is SGD:
        sgd = optax.sgd(rate, settings["momentum"])
        transform = optax.chain(optax.add_decayed_weights(decay), sgd)
    else:
        transform = optax.adamw(rate, *settings["betas"], settings["eps"], weight_decay=decay)
    if kind not in (SGD, Adam):
        momentum = settings["momentum"]
        muon = optax.chain(
            optax.trace(momentum, nesterov=True),
            optax.scale(1 - momentum),
            optax.contrib.scale_by_muon(
                ns_steps=settings["iterations"],
                beta=0,
                eps=1e-7,
                nesterov=False,
                weight_dimension_numbers=lambda tree: jax.tree.map(
                    lambda _: optax.contrib.MuonDimensionNumbers(), tree
                ),
            ),
            optax.stateless_with_tree_map(
                lambda u, _: u * settings["update_scale"] * max(u.shape) ** 0.5
            ),
            optax.add_decayed_weights(decay),
            optax.scale(-rate),
        )
        transform = optax.partition({"adam": transform, "muon": muon}, _label_hidden_matrices)

    def apply_step(parameters, gradients, state):
        gradients = jax.tree.map(
            lambda g, p: g + settings["l1"] * jnp.sign(p), gradients, parameters
        )
        updates, state = transform.update(gradients, state, parameters)
        return optax.apply_updates(parameters, updates), state

    return jax.jit(transform.init), jax.jit(apply_step)


def _label_hidden_matrices(parameters):
    labels = jax.tree.map(lambda _: "adam", parameters)
    labels["weights"][1:-1] = ["muon"] * len(labels["weights"][1:-1])
    return labels


class JaxReference:
    def __init__(self, net, optimizer=None):
        self.net, self.parameters = net, copy_parameters(net)
        if optimizer:
            settings = {key: value for key, value in vars(optimizer).items() if key != "identity"}
            initialize, self._apply_step = _create_optax_steps(type(optimizer), **settings)
            self._state = initialize(self.parameters)

    def differentiate_loss(self, x, y, row_weights=1.0, masks=()):
        """Return the loss, the last activations and the gradients."""
        arguments = x, y, row_weights, masks, self.net.activations, self.net.loss
        (loss, outputs), gradients = _differentiate(self.parameters, *arguments)
        return float(loss), outputs, gradients

    def train_step(self, x, y, masks=()):
        loss, _, gradients = self.differentiate_loss(x, y, masks=masks)
        self.parameters, self._state = self._apply_step(self.parameters, gradients, self._state)
        return loss

    def assert_same_parameters(self, tolerance):
        pairs = map(jax.tree.leaves, (copy_parameters(self.net), self.parameters))
        for actual, expected in zip(*pairs, strict=True):
            np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance)
