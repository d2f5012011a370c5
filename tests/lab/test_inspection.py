"""The inspector's factors multiply out to the gradients that JAX computes."""

import re

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

from glassnet import SGD, Adam, Muon, Network, Trainer
from glassnet.lab.inspection import inspect_step
from glassnet.lab.messages import Focus
from glassnet.lab.step_record import record_next_step

jax.config.update("jax_enable_x64", True)

RANDOM = np.random.default_rng(1)
X = RANDOM.normal(size=(5, 3))
ACTIVATIONS = {"relu": jax.nn.relu, "tanh": jnp.tanh, "sigmoid": jax.nn.sigmoid}


def compute_row_losses(weights, biases, net, y, masks=()):
    a, masks = X, [1, *masks, *[1] * len(weights)]
    for w, b, name, mask in zip(weights, biases, net.activations, masks, strict=False):
        z = (a * mask) @ w.T + b
        a = ACTIVATIONS.get(name, jnp.asarray)(z)
    if net.loss == "cross-entropy":
        return optax.softmax_cross_entropy_with_integer_labels(z, y)
    if net.loss == "squared-error":
        return optax.l2_loss(a, y).sum(1)
    return optax.sigmoid_binary_cross_entropy(z, y).sum(1)


@pytest.mark.parametrize(
    ("sizes", "activation", "loss", "output", "dropout"),
    [
        ([3, 2, 1], "relu", "binary-cross-entropy", None, 0),
        ([3, 2, 1, 3], "tanh", "cross-entropy", None, 0),
        ([3, 2, 1], "sigmoid", "squared-error", "sigmoid", 0),
        ([3, 3, 3, 1], "tanh", "squared-error", None, 0.3),
        ([3, 2, 1], "linear", "squared-error", None, 0),
        ([3, 2], "relu", "binary-cross-entropy", None, 0),
    ],
)
def test_the_factors_multiply_to_each_rows_gradient(sizes, activation, loss, output, dropout):
    net = Network(
        sizes, activation, loss, "float64", output=output, dropout=dropout, engine="plain"
    )
    net.parameters[:] = np.random.default_rng(2).normal(size=net.parameters.size)
    y = (
        np.arange(5) % 3
        if loss == "cross-entropy"
        else np.arange(5.0 * sizes[-1]).reshape(5, -1) % 2
    )
    step = record_next_step(Trainer(net, X, y, optimizer=SGD(0.1), shuffle=False))
    masks = step.trace.dropout_masks
    assert any((mask == 0).any() for mask in masks) == (dropout > 0)
    jacobian = jax.jacfwd(lambda w, b: compute_row_losses(w, b, net, y, masks), (0, 1))
    row_gradients = jax.jit(jacobian)(list(net.weights), list(net.biases))
    for kind, layers in zip(("weight", "bias"), row_gradients, strict=True):
        for layer, rows in enumerate(map(np.asarray, layers)):
            for index in np.ndindex(rows.shape[1:]):
                result = inspect_step(step, Focus(kind, layer, *index), 0, X, y)
                factors = [factor.values for factor in result.chain_rule.factors]
                expected = rows[:, *index]
                assert np.prod(factors, axis=0) == pytest.approx(expected)
                assert result.chain_rule.products == pytest.approx(expected)
                unit_sum = result.unit_sum
                total = sum(term.product for term in unit_sum.terms) + unit_sum.bias
                assert total == pytest.approx(unit_sum.score)
                parameter = result.parameter
                assert parameter.gradient_check.slope == pytest.approx(expected.mean(), abs=1e-7)
                assert parameter.step == pytest.approx(-0.1 * expected.mean())


@pytest.mark.parametrize("focus", [Focus("weight", 0, 1, 2), Focus("weight", 1, 0, 1)])
def test_the_loss_curve_and_the_chain_are_of_the_weighted_loss(focus):
    net = Network([3, 2, 1], "tanh", "binary-cross-entropy", "float64", engine="plain")
    y, sample_weights = np.arange(5.0).reshape(5, 1) % 2, np.linspace(0.5, 1.5, 5)
    trainer = Trainer(net, X, y, optimizer=SGD(30), shuffle=False, row_weights=sample_weights)
    result = inspect_step(record_next_step(trainer), focus, 0, X, y, sample_weights)
    parameter, curve = result.parameter, result.parameter.loss_curve
    weights, biases = [w.copy() for w in net.weights], net.biases
    expected = []
    for value in [*curve.parameter_values, parameter.after]:
        weights[focus.layer][focus.unit, focus.source] = value
        expected.append(
            np.mean(np.array(compute_row_losses(weights, biases, net, y)) * sample_weights)
        )
    assert [*curve.losses, curve.loss_after_step] == pytest.approx(expected)
    assert curve.parameter_values[0] < parameter.after < curve.parameter_values[-1]
    factors = [factor.values for factor in result.chain_rule.factors]
    assert np.prod(factors, axis=0).mean() == pytest.approx(parameter.gradient_check.slope)


def test_a_wide_sum_lists_its_largest_terms_and_the_inspected_one():
    wide, y = RANDOM.normal(size=(2, 100)), np.zeros(2)
    wide[:, 7] = 0
    net = Network([100, 1], loss="squared-error", dtype="float64", engine="plain")
    step = record_next_step(Trainer(net, wide, y))
    result = inspect_step(step, Focus("weight", 0, 0, 7), 1, wide, y).unit_sum
    assert len(result.terms) == 33
    total = sum(term.product for term in result.terms) + result.omitted_sum + result.bias
    assert total == pytest.approx(result.score)


def test_the_check_disagrees_on_a_corner():
    net = Network([3, 1, 1], "relu", "squared-error", "float64", engine="plain")
    net.weights[0][:], y = 0, np.ones(5)
    result = inspect_step(record_next_step(Trainer(net, X, y)), Focus("bias", 0, 0), 0, X, y)
    assert not result.parameter.gradient_check.agrees


@pytest.mark.parametrize(
    "optimizer",
    [
        SGD(0.1, 0.9),
        SGD(0.1, weight_decay=0.2, l1=0.1),
        Adam(0.1),
        Muon(0.1, weight_decay=0.3),
        Adam(0.1, weight_decay=0.3, l1=0.1),
    ],
)
@pytest.mark.parametrize("layer", [0, 1])
def test_the_optimizer_formulas_are_true_as_written(optimizer, layer):
    net, y = Network([3, 4, 2, 1], "tanh", "squared-error", "float64", engine="plain"), X[:, 0]
    trainer = Trainer(net, X, y, optimizer=optimizer, schedule=lambda update: 1 / (1 + update))
    trainer.advance(3)
    step = record_next_step(trainer)
    result = inspect_step(step, Focus("weight", layer, 0, 1), 0, X, y).parameter
    trainer.advance(1)
    assert result.after == net.weights[layer][0, 1]
    variables = {"gradient": result.gradient, "sign": np.sign(result.before), "sqrt": np.sqrt}
    if isinstance(optimizer, Muon) and layer == 1:
        lookahead = 0.95 * step.update.averages_after + 0.05 * step.update.gradients
        matrix = net.unflatten(lookahead).weights[1]
        # Newton–Schulz iteration acts on each singular value alone.
        left, values, right = np.linalg.svd(
            matrix / (np.linalg.norm(matrix) + 1e-7), full_matrices=False
        )
        for _ in range(5):
            values = 3.4445 * values - 4.7750 * values**3 + 2.0315 * values**5
        variables["entry"] = (left * values @ right)[0, 1]
    replacements = {
        "this weight's ": "",
        "×": "*",
        "−": "-",
        "²": "**2",
        "^": "**",
        "\u0302": "_hat",
        "√v": "root",
        "√": "sqrt",
    }
    for item in result.optimizer_formulas:
        line, value = item.formula, item.value
        python = re.sub("|".join(map(re.escape, replacements)), lambda m: replacements[m[0]], line)
        name, formula = python.split(" = ")
        assert eval(formula, variables) == pytest.approx(value, abs=1e-5), line
        variables[name] = value
    assert variables["step"] == result.step
