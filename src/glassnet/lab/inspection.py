"""The arithmetic behind one weight, bias or unit, split into the factors of its formulas."""

from collections.abc import Callable
from typing import Any

import numpy as np

from glassnet.core.activations import ACTIVATIONS, activation_backward
from glassnet.errors import InputError
from glassnet.lab.messages import (
    ChainFactor,
    ChainRule,
    FactorKind,
    Focus,
    GradientCheck,
    Inspection,
    LossCurve,
    ParameterUpdate,
    SumTerm,
    UnitSum,
)
from glassnet.lab.optimizer_formulas import format_optimizer_steps, get_learning_rate
from glassnet.lab.step_record import StepRecord
from glassnet.nn import Network, Trace
from glassnet.nn.validation import Array

MAX_LISTED_ROWS = 64  # of a batch
MAX_SUM_TERMS = 32
FINITE_DIFFERENCE_EPSILON = 1e-6
LOSS_CURVE_POINT_COUNT = 25
MAX_LOSS_CURVE_WORK = 2_000_000  # parameters × rows, for each point


def check_focus(focus: Focus, net: Network) -> Focus:
    min_layer = -1 if focus.kind == "unit" else 0
    if not (
        min_layer <= focus.layer < len(net.sizes) - 1
        and 0 <= focus.unit < net.sizes[focus.layer + 1]
        and 0 <= focus.source < (net.sizes[focus.layer] if focus.kind == "weight" else 1)
    ):
        raise InputError(f"this network has no {focus}")
    return focus


def get_parameter_index(focus: Focus, net: Network) -> int:
    """Return the index of a weight or a bias in `net.parameters`."""
    indices = net.unflatten(np.arange(net.parameters.size))
    if focus.kind == "bias":
        return int(indices.biases[focus.layer][focus.unit])
    return int(indices.weights[focus.layer][focus.unit, focus.source])


def get_row_deltas(step: StepRecord, layer: int) -> Array:
    """Return the listed rows' deltas of their own loss. The trace's include the mean's 1/rows."""
    deltas: Array = step.trace.deltas[layer][:MAX_LISTED_ROWS] * len(step.row_indices)
    return deltas


def get_unit_targets(y: Array, net: Network) -> Array:
    """Return one target for each output unit, as (rows, outputs)."""
    if net.loss == "cross-entropy":
        return np.equal(y.reshape(-1, 1), np.arange(net.sizes[-1])).astype(float)
    return y.reshape(len(y), -1)


def inspect_step(
    step: StepRecord,
    focus: Focus,
    row: int,
    X: Any,
    y: Array,
    sample_weights: Array | None = None,
    max_terms: int = MAX_SUM_TERMS,
) -> Inspection | None:
    """Inspect `focus` for the batch's `row`th row. An input has no arithmetic, and gets None."""
    if focus.layer < 0:
        return None
    X, y = X[step.row_indices], y[step.row_indices]
    weights = None if sample_weights is None else sample_weights[step.row_indices]
    return Inspection(
        compute_unit_sum(step.net, step.trace, focus, row, max_terms),
        _compute_chain_rule(step, focus, y, weights),
        None if focus.kind == "unit" else _inspect_parameter(step, focus, X, y, weights),
    )


def compute_unit_sum(
    net: Network, trace: Trace, focus: Focus, row: int, max_terms: int = MAX_SUM_TERMS
) -> UnitSum:
    """List the `max_terms` largest terms of a unit's score, and the inspected weight's."""
    layer, unit, masks = focus.layer, focus.unit, trace.dropout_masks
    weights, inputs = net.weights[layer][unit], _get_layer_inputs(trace, layer)[row]
    products = weights * inputs
    is_listed = np.zeros(len(products), bool)
    is_listed[np.argsort(-np.abs(products))[:max_terms]] = True
    is_listed[focus.source] |= focus.kind == "weight"
    return UnitSum(
        terms=[
            SumTerm(int(i), float(weights[i]), float(inputs[i]), float(products[i]))
            for i in np.flatnonzero(is_listed)
        ],
        omitted_sum=float(products[~is_listed].sum()),
        omitted_count=int(np.count_nonzero(~is_listed)),
        bias=float(net.biases[layer][unit]),
        score=float(trace.scores[layer][row, unit]),
        activation=float(trace.activations[layer][row, unit]),
        dropout_factor=float(masks[layer][row, unit]) if layer < len(masks) else None,
    )


def _get_layer_inputs(trace: Trace, layer: int) -> Array:
    """Return what the layer's weights multiply for the listed rows, which is after dropout."""
    if layer == 0:
        return trace.inputs[:MAX_LISTED_ROWS]
    inputs = trace.activations[layer - 1][:MAX_LISTED_ROWS]
    return (
        inputs * trace.dropout_masks[layer - 1][:MAX_LISTED_ROWS] if trace.dropout_masks else inputs
    )


def _compute_chain_rule(
    step: StepRecord, focus: Focus, y: Array, sample_weights: Array | None
) -> ChainRule:
    net, layer, unit = step.net, focus.layer, focus.unit
    output_layer = len(net.sizes) - 2
    activations = step.trace.activations[layer][:MAX_LISTED_ROWS, unit]
    factors: dict[FactorKind, Array] = {}
    if layer == output_layer:
        factors["error"] = activations - get_unit_targets(y, net)[:MAX_LISTED_ROWS, unit]
        if sample_weights is not None:
            factors["sample-weight"] = sample_weights[:MAX_LISTED_ROWS]
    elif net.sizes[layer + 2] == 1:
        is_error = (
            layer + 1 == output_layer
            and sample_weights is None
            and (net.loss != "squared-error" or net.activations[output_layer] == "linear")
        )
        factors["error" if is_error else "delta"] = get_row_deltas(step, layer + 1)[:, 0]
        factors["weight"] = np.full(len(activations), net.weights[layer + 1][0, unit])
    else:
        outgoing_weights = net.weights[layer + 1][:, unit]
        factors["upstream-gradient"] = (get_row_deltas(step, layer + 1) * outgoing_weights).sum(1)
    if layer < len(step.trace.dropout_masks):
        factors["dropout"] = step.trace.dropout_masks[layer][:MAX_LISTED_ROWS, unit]
    # Under either cross-entropy, the output layer's slope cancels.
    if layer < output_layer or net.loss == "squared-error":
        slopes = np.ones((len(activations), 1))
        kind = ACTIVATIONS.index(net.activations[layer])
        activation_backward(kind, activations.reshape(-1, 1).copy(), slopes)
        factors["slope"] = slopes[:, 0]
    products = get_row_deltas(step, layer)[:, unit]
    if focus.kind != "unit":
        inputs = _get_layer_inputs(step.trace, layer)[:, focus.source]
        factors["input"] = inputs if focus.kind == "weight" else np.ones(len(products))
        products = products * factors["input"]
    return ChainRule(
        [ChainFactor(kind, values.tolist()) for kind, values in factors.items()], products.tolist()
    )


def _inspect_parameter(
    step: StepRecord, focus: Focus, X: Any, y: Array, sample_weights: Array | None
) -> ParameterUpdate:
    index, epsilon = get_parameter_index(focus, step.net), FINITE_DIFFERENCE_EPSILON
    gradient = float(step.trace.gradients[index])
    before, after = float(step.update.before[index]), float(step.update.after[index])
    compute_loss = _create_loss_function(step, index, X, y, sample_weights)
    slope = (compute_loss(before + epsilon) - compute_loss(before - epsilon)) / (2 * epsilon)
    has_curve = np.isfinite(after) and step.net.parameters.size * len(X) <= MAX_LOSS_CURVE_WORK
    return ParameterUpdate(
        gradient=gradient,
        gradient_check=GradientCheck(
            epsilon, slope, agrees=abs(slope - gradient) <= 1e-6 + 1e-3 * abs(gradient)
        ),
        learning_rate=get_learning_rate(step),
        before=before,
        step=after - before,
        after=after,
        optimizer_formulas=format_optimizer_steps(step, index, focus.layer),
        loss_curve=_compute_loss_curve(compute_loss, before, after) if has_curve else None,
    )


def _compute_loss_curve(
    compute_loss: Callable[[float], float], before: float, after: float
) -> LossCurve:
    """Sample the loss on an interval around `before` that includes `after`."""
    radius = max(1, 1.4 * abs(after - before))
    values = (before + radius * np.linspace(-1, 1, LOSS_CURVE_POINT_COUNT)).tolist()
    return LossCurve(values, list(map(compute_loss, values)), compute_loss(after))


def _create_loss_function(
    step: StepRecord, index: int, X: Any, y: Array, sample_weights: Array | None
) -> Callable[[float], float]:
    """Return the batch's loss as a function of one parameter, in float64, with its dropout."""
    net, dropout_key = step.net, step.trace.dropout_key
    probe = Network(
        net.sizes,
        net.activations[:-1],
        net.loss,
        "float64",
        output=net.activations[-1],
        dropout=net.dropout,
        engine=net.engine,
        input_scales=len(net.scales) > 0,
        encoding=net.encoding,
    )
    probe.parameters[:] = net.parameters

    def compute_loss(value: float) -> float:
        probe.parameters[index] = value
        if sample_weights is None and not net.dropout:
            return probe.mean_loss(X, y)
        row_losses = probe.trace(X, y, dropout_key=dropout_key).row_losses
        return float(np.mean(row_losses if sample_weights is None else row_losses * sample_weights))

    return compute_loss
