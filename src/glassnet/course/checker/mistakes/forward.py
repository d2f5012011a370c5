"""Mistakes in the forward pass and in inference."""

import operator
from collections.abc import Iterator
from functools import reduce
from itertools import accumulate
from math import exp

from glassnet.core.neuron import sigmoid
from glassnet.course.checker.mistakes.base import (
    FORWARD_STAGES,
    STAGE_6_BIAS_MESSAGE,
    STAGE_6_SIGN_MESSAGE,
    MistakeVariant,
    compute_xor,
    define_loop_variants,
    define_variants,
    get_last_term,
    transpose_square,
)
from glassnet.course.checker.ops import Vector, identity

LINEAR_STAGES = (1, *FORWARD_STAGES)
SIGMOID_STAGES = (2, *FORWARD_STAGES)
LAYER_STAGES = (7, 8, 9)


def generate_variants() -> Iterator[MistakeVariant]:
    yield from generate_linear_variants()
    yield from generate_sigmoid_variants()
    yield from generate_layer_variants()
    yield from generate_inference_variants()


def generate_linear_variants() -> Iterator[MistakeVariant]:
    without_bias = {"get_bias_term": lambda bias, input_count: 0.0}
    message = "Your z leaves out the bias: z is the weighted sum plus b."
    yield MistakeVariant("bias-omitted", (1, 5, 7, 8, 9), message, without_bias)
    yield MistakeVariant("bias-not-updated", (6,), STAGE_6_BIAS_MESSAGE, without_bias)
    yield from define_variants(
        "bias-added-per-input",
        LINEAR_STAGES,
        "You add the bias inside the loop over the inputs. Add it once, after the loop.",
        {"get_bias_term": operator.mul},
    )
    yield from define_variants(
        "bias-subtracted",
        LINEAR_STAGES,
        "Your z subtracts the bias: z is the weighted sum plus b.",
        {"get_bias_term": lambda bias, input_count: -bias},
    )
    yield from define_variants(
        "sum-overwritten",
        LINEAR_STAGES,
        "Your weighted sum keeps only its last term, as with `=` in place of `+=`.",
        {"sum_inputs": get_last_term},
    )
    yield from define_loop_variants(LINEAR_STAGES, "the inputs of the weighted sum", "input_range")
    yield from define_variants(
        "product-missing",
        LINEAR_STAGES,
        "Your weighted sum adds each weight to its input. Multiply them: wⱼ·xⱼ.",
        {"multiply_input": operator.add},
    )
    yield from define_variants(
        "integer-accumulator",
        LINEAR_STAGES,
        "Your weighted sum is stored in an integer, which drops the fraction after each term.",
        {"sum_inputs": lambda terms: reduce(lambda total, term: int(total + term), terms, 0)},
    )


def generate_sigmoid_variants() -> Iterator[MistakeVariant]:
    mirrored = [{"sigmoid": lambda z: sigmoid(-z)}, {"sigmoid": lambda z: 1 / (1 + exp(z))}]
    message = "Your sigmoid has e^z in place of e^−z, so it falls as z rises."
    yield from define_variants("sigmoid-sign", (2, 5, 7, 8, 9), message, *mirrored)
    yield from define_variants("sign-flipped", (6,), STAGE_6_SIGN_MESSAGE, *mirrored)
    yield from define_variants(
        "sigmoid-sign",
        SIGMOID_STAGES,
        "One branch of your sigmoid confuses e^z with e^−z, so σ(z) equals σ(−z).",
        {"sigmoid": lambda z: sigmoid(abs(z))},
        {"sigmoid": lambda z: sigmoid(-abs(z))},
    )
    yield from define_variants(
        "missing-parentheses",
        SIGMOID_STAGES,
        "Your sigmoid computes 1/1 + e^−z. Parenthesize the denominator: 1 / (1 + e^−z).",
        {"sigmoid": lambda z: 1 + exp(-z)},
    )
    yield from define_variants(
        "xor-for-power",
        SIGMOID_STAGES,
        "Your sigmoid uses `^`, which is exclusive or, not a power. Call `exp(-z)`.",
        {"sigmoid": lambda z: 1 / compute_xor(3, -z)},  # parsed as (1 + e) ^ −z
        {"sigmoid": lambda z: 1 / compute_xor(3, -z, is_unsigned=True)},
        {"sigmoid": lambda z: 1 / (1 + compute_xor(2, -z))},
        {"sigmoid": lambda z: 1 / (1 + compute_xor(2, -z, is_unsigned=True))},
    )
    yield from define_variants(
        "sigmoid-omitted",
        SIGMOID_STAGES,
        "You use z itself as the activation. Apply the sigmoid to it.",
        {"sigmoid": identity},
    )
    yield from define_variants(
        "rounded-too-early",
        (5, 7, 8, 9),
        "You round an intermediate value to four decimals. Round only when you print.",
        {"sigmoid": lambda z: round(sigmoid(z), 4)},
        {"add_biases": add_and_round},
        {"sigmoid": lambda z: round(sigmoid(z), 4), "add_biases": add_and_round},
    )


def generate_layer_variants() -> Iterator[MistakeVariant]:
    yield from define_variants(
        "rounded-too-early",
        LAYER_STAGES,
        "You round a layer's activations before the next layer uses them. Round only to print.",
        {"get_next_input": lambda z, a: [round(value, 4) for value in a]},
    )
    yield from define_variants(
        "pre-activation-forwarded",
        LAYER_STAGES,
        "You pass a layer's z to the next layer. Pass its activations, a = f(z).",
        {"get_next_input": lambda z, a: z},
        {"get_next_input": lambda z, a: z, "get_gradient_input": lambda x, z, a: a},
    )
    yield from define_variants(
        "sum-not-reset",
        LAYER_STAGES,
        "Each unit's weighted sum continues from the previous unit's. Start each from 0.",
        {
            "add_biases": lambda sums, biases: list(
                map(operator.add, accumulate(sums), biases, strict=True)
            )
        },
        {
            "add_biases": lambda sums, biases: list(
                accumulate(map(operator.add, sums, biases, strict=True))
            )
        },
    )
    yield from define_variants(
        "weights-transposed",
        LAYER_STAGES,
        "Your forward pass reads weights[j][k]. Unit k's weight on input j is weights[k][j].",
        {"get_forward_weights": transpose_square},
    )
    yield from define_variants(
        "softmax-not-normalized",
        LAYER_STAGES,
        "Your softmax does not divide the exponentials by their sum.",
        {"softmax": lambda z: [exp(value - max(z)) for value in z]},
        {"softmax": lambda z: [exp(value) for value in z]},
    )


def generate_inference_variants() -> Iterator[MistakeVariant]:
    message = "Your inference leaves the bias out of z, although training uses it."
    yield MistakeVariant("bias-omitted", (6,), message, {"uses_bias_in_inference": False})
    message = "A probability of exactly 0.5 gives you class 0. The test is p ≥ 0.5, not p > 0.5."
    yield MistakeVariant("strict-threshold", (6,), message, {"is_positive_class": operator.gt})
    yield from define_variants(
        "classes-swapped",
        (6,),
        "Your classes are swapped: class 1 is for p ≥ 0.5.",
        {"is_positive_class": operator.lt},
        {"is_positive_class": operator.le},
    )
    yield from define_variants(
        "threshold-on-pre-activation",
        (6,),
        "You compare z with 0.5. Compare the probability, σ(z).",
        {"get_decision_value": lambda z, probability: z},
    )


def add_and_round(sums: Vector, biases: Vector) -> Vector:
    return [round(z, 4) for z in map(operator.add, sums, biases, strict=True)]
