"""Mistakes in the deltas and in the gradients."""

from collections.abc import Iterator
from math import tanh

from glassnet.core.neuron import sigmoid
from glassnet.course.checker.mistakes.base import (
    BACKPROPAGATION_STAGES,
    GRADIENT_STAGES,
    MistakeVariant,
    Overrides,
    compute_xor,
    define_loop_variants,
    define_variants,
    get_last_term,
    transpose_square,
)
from glassnet.course.checker.ops import (
    Derivative,
    UndefinedBehavior,
    compute_sigmoid_derivative,
    compute_tanh_derivative,
    identity,
)

OUTPUT_SIGMOID, HIDDEN_SIGMOID = "output_sigmoid_derivative", "hidden_sigmoid_derivative"
OUTPUT_TANH, HIDDEN_TANH = "output_tanh_derivative", "hidden_tanh_derivative"
OUTPUT_RELU, HIDDEN_RELU = "output_relu_derivative", "hidden_relu_derivative"


def generate_variants() -> Iterator[MistakeVariant]:
    yield from generate_omitted_derivative_variants()
    yield from generate_wrong_derivative_variants()
    yield from generate_propagation_variants()
    yield from generate_gradient_variants()


def generate_omitted_derivative_variants() -> Iterator[MistakeVariant]:
    def omit_derivatives(*fields: str) -> Overrides:
        return dict.fromkeys(fields, lambda z, a: 1.0)

    id = "missing-output-derivative"
    message = "With squared error your δ is only ŷ − y. Multiply it by f′(z): ŷ(1 − ŷ) for sigmoid."
    yield MistakeVariant(id, GRADIENT_STAGES, message, {"applies_output_derivative": False})
    yield from define_variants(
        id,
        BACKPROPAGATION_STAGES,
        message,
        omit_derivatives(OUTPUT_SIGMOID),
        omit_derivatives(OUTPUT_SIGMOID, HIDDEN_SIGMOID),
    )
    yield from define_variants(
        "extra-output-derivative",
        BACKPROPAGATION_STAGES,
        "With cross-entropy you multiply δ by ŷ(1 − ŷ). That derivative cancels: δ is ŷ − y.",
        {"has_extra_derivative": lambda loss: True},
        {"has_extra_derivative": lambda loss: loss == "cross-entropy"},
        {"has_extra_derivative": lambda loss: loss == "binary-cross-entropy"},
        {"has_extra_derivative": has_derivative_without_softmax},
    )
    yield from define_variants(
        "hidden-derivative-missing",
        BACKPROPAGATION_STAGES,
        "You propagate δ through a hidden layer without multiplying by its derivative f′(z).",
        {"applies_hidden_derivatives": False},
    )
    yield from define_variants(
        "hidden-derivative-missing",
        BACKPROPAGATION_STAGES,
        "Your ReLU's derivative is always 1: it is skipped, or tests a ≥ 0, which is always true.",
        omit_derivatives(OUTPUT_RELU, HIDDEN_RELU),
        omit_derivatives(HIDDEN_RELU),
    )


def generate_wrong_derivative_variants() -> Iterator[MistakeVariant]:
    def replace_sigmoid(derivative: Derivative) -> dict[str, Derivative]:
        return dict.fromkeys(
            (OUTPUT_SIGMOID, HIDDEN_SIGMOID, "extra_sigmoid_derivative"), derivative
        )

    def replace_tanh(derivative: Derivative) -> dict[str, Derivative]:
        return dict.fromkeys((OUTPUT_TANH, HIDDEN_TANH), derivative)

    def replace_relu(derivative: Derivative) -> dict[str, Derivative]:
        return dict.fromkeys((OUTPUT_RELU, HIDDEN_RELU), derivative)

    stages = BACKPROPAGATION_STAGES
    sigmoids = replace_sigmoid(lambda z, a: compute_sigmoid_derivative(a, sigmoid(a)))
    tanhs = replace_tanh(lambda z, a: compute_tanh_derivative(a, tanh(a)))
    both = sigmoids | tanhs
    message = "You take σ′ of the activation, so the sigmoid is applied twice. σ′(z) is a(1 − a)."
    yield MistakeVariant("double-sigmoid", GRADIENT_STAGES, message, sigmoids)
    for fields in (
        [OUTPUT_SIGMOID],
        [HIDDEN_SIGMOID],
        [OUTPUT_SIGMOID, OUTPUT_TANH],
        [HIDDEN_SIGMOID, HIDDEN_TANH],
        list(both),
    ):
        yield MistakeVariant("double-sigmoid", stages, message, {key: both[key] for key in fields})
    message = "You take tanh′ of the activation, so tanh is applied twice. tanh′(z) is 1 − a²."
    yield MistakeVariant("double-tanh", stages, message, tanhs)

    id = "derivative-from-pre-activation"
    sigmoids = replace_sigmoid(lambda z, a: compute_sigmoid_derivative(z, z))
    tanhs = replace_tanh(lambda z, a: compute_tanh_derivative(z, z))
    message = "Your sigmoid's derivative is z(1 − z). It is a(1 − a), where a = σ(z)."
    yield MistakeVariant(id, GRADIENT_STAGES, message, sigmoids)
    message = "Your tanh's derivative is 1 − z². It is 1 − a², where a = tanh z."
    yield from define_variants(id, stages, message, tanhs, {HIDDEN_TANH: tanhs[HIDDEN_TANH]})
    message = "You put z into a(1 − a) and 1 − a², which are formulas for the activation a."
    yield MistakeVariant(id, stages, message, sigmoids | tanhs)

    yield from define_variants(
        "wrong-derivative",
        GRADIENT_STAGES,
        "Your sigmoid's derivative lacks a factor or the parentheses of a(1 − a).",
        replace_sigmoid(lambda z, a: a),
        replace_sigmoid(lambda z, a: 1 - a),
    )
    yield from define_variants(
        "wrong-derivative",
        stages,
        "Your tanh's derivative is not 1 − a², but 1 − a, (1 − a)² or the sigmoid's a(1 − a).",
        replace_tanh(lambda z, a: 1 - a),
        replace_tanh(lambda z, a: (1 - a) ** 2),
        replace_tanh(compute_sigmoid_derivative),
    )
    yield from define_variants(
        "wrong-derivative",
        stages,
        "Your ReLU's derivative is ReLU itself. It is 1 where z > 0, and 0 elsewhere.",
        replace_relu(lambda z, a: a),
    )
    yield from define_variants(
        "xor-for-power",
        stages,
        "Your tanh's derivative uses `^`, which is exclusive or, not a power. Write 1 − a * a.",
        replace_tanh(lambda z, a: compute_xor(1 - a, 2)),  # parsed as (1 − a) ^ 2
        replace_tanh(lambda z, a: 1 - compute_xor(a, 2)),
    )
    yield from define_variants(
        "relu-derivative-at-zero",
        stages,
        "Your ReLU's derivative is 1 at z = 0. It is 0 there: test z > 0, not z ≥ 0.",
        replace_relu(lambda z, a: float(z >= 0)),
    )


def generate_propagation_variants() -> Iterator[MistakeVariant]:
    stages, formula = BACKPROPAGATION_STAGES, "Unit j receives Σₖ weights[k][j]·δ[k]."
    yield from define_variants(
        "weights-transposed",
        stages,
        f"You propagate δ through W, not Wᵀ. {formula}",
        {"get_backward_weights": transpose_square},
    )
    yield from define_variants(
        "input-factor-missing",
        stages,
        f"You propagate δ without multiplying by the weight. {formula}",
        {"multiply_delta": lambda delta, weight: delta},
    )
    yield from define_variants(
        "sum-overwritten",
        stages,
        f"You propagate only the last unit's δ, as with `=` in place of `+=`. {formula}",
        {"sum_backward": get_last_term},
    )
    yield from define_loop_variants(stages, "the next layer's deltas", "backward_range")
    yield from define_variants(
        "update-before-propagating",
        (9,),
        "You propagate δ through weights that are already updated. Compute all gradients first.",
        {"propagates_after_update": True},
    )


def generate_gradient_variants() -> Iterator[MistakeVariant]:
    yield from define_variants(
        "gradient-negated",
        (8,),
        "Your gradients have the wrong sign, as from y − ŷ. δ starts from ŷ − y.",
        {"compute_error": lambda a, y: y - a},
    )
    for wrong_term, get_factors in (
        ("δ", lambda x, weights: [1.0] * len(x)),
        ("δ·wⱼ", lambda x, weights: weights),
    ):
        yield from define_variants(
            "input-factor-missing",
            GRADIENT_STAGES,
            f"Your gradient of weight j is {wrong_term}. It is δ·xⱼ: δ times that weight's input.",
            {"get_gradient_factors": get_factors},
        )
    yield from define_variants(
        "pre-activation-in-gradient",
        BACKPROPAGATION_STAGES,
        "Your weight gradient multiplies δ by the previous layer's z. Use its activation a.",
        {"get_gradient_input": lambda x, z, a: z},
    )
    yield from define_loop_variants(
        GRADIENT_STAGES, "the weights' gradients", "gradient_input_range"
    )
    yield from define_variants(
        "bias-added-per-input",
        GRADIENT_STAGES,
        "You add δ to the bias gradient inside the loop over the inputs. Add it once per row.",
        {"get_bias_gradient_count": identity},
    )
    yield from define_variants(
        "gradients-reversed",
        (8,),
        "You list the gradients from the last layer to the first. Use the order of `layers`.",
        {"gradient_layer_range": slice(None, None, -1)},
    )


def has_derivative_without_softmax(loss: str) -> bool:
    """Look up the last layer's derivative in a program that has none for softmax."""
    if loss == "cross-entropy":
        raise UndefinedBehavior
    return True
