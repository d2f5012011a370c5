"""Mistakes in the loss, and in a mean over rows, which the gradient has too."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from math import log

from glassnet.core.losses import LOSSES
from glassnet.course.checker.mistakes.base import (
    BACKPROPAGATION_STAGES,
    GRADIENT_STAGES,
    LOSS_STAGES,
    MistakeVariant,
    compute_xor,
    define_loop_variants,
    define_variants,
    get_integer_reciprocal_divisor,
    get_last_term,
)
from glassnet.course.checker.ops import BatchShape, Vector

BOTH_STAGES = (5, 8, 9)  # those that print a loss and use a gradient

# outer × ((inner × error) ^ operand), for 0.5 * (e ^ 2), 0.5 * e ^ 2 and e ^ 2 / 2.
XOR_FORMS = ((0.5, 1, 2), (1, 0.5, 2), (1, 1, 1))


def generate_variants() -> Iterator[MistakeVariant]:
    yield from generate_squared_error_variants()
    yield from generate_cross_entropy_variants()
    yield from generate_row_sum_variants()
    yield from generate_divisor_variants()
    yield from generate_timing_variants()


def generate_squared_error_variants() -> Iterator[MistakeVariant]:
    loss, delta = {"squared_error_factor": 2}, {"squared_error_delta_factor": 2}
    message = "Your squared error leaves out the ½ of ½(ŷ − y)²"
    yield MistakeVariant("missing-half", LOSS_STAGES, f"{message}.", loss)
    message += ", and your gradient is doubled to match."
    yield MistakeVariant("missing-half", BOTH_STAGES, message, loss | delta)
    # Only beside another loss does this differ from a doubled learning rate.
    message = "Your δ is doubled, as for (ŷ − y)². The ½ of the loss cancels that 2."
    yield MistakeVariant("missing-half", BACKPROPAGATION_STAGES, message, delta)
    message = "Your squared error is always 0, as when 1/2 is an integer division. Write 0.5."
    yield MistakeVariant("integer-division", LOSS_STAGES, message, {"squared_error_factor": 0})
    yield from define_variants(
        "xor-for-power",
        LOSS_STAGES,
        "Your squared error uses `^`, which is exclusive or, not a power. Write error * error.",
        *(
            {"squared_error": partial(compute_xor_loss, form, sign, is_unsigned)}
            for form, sign, is_unsigned in product(XOR_FORMS, (1, -1), (False, True))
        ),
    )
    yield from define_variants(
        "error-not-squared",
        LOSS_STAGES,
        "Your loss does not square the difference ŷ − y: a row's loss is ½(ŷ − y)².",
        {"squared_error": lambda a, y: 0.5 * (a - y)},
        {"squared_error": lambda a, y: 0.5 * (y - a)},
        {"squared_error": lambda a, y: 0.5 * abs(a - y)},
        {"squared_error": lambda a, y: 0.5 * (a - y**2)},
    )


def generate_cross_entropy_variants() -> Iterator[MistakeVariant]:
    stages = BACKPROPAGATION_STAGES
    message = "Your cross-entropy has the wrong sign: it is −ln p, which is never negative."
    yield MistakeVariant("loss-negated", stages, message, {"cross_entropy_factor": -1})
    yield from define_variants(
        "wrong-log-base",
        stages,
        "Your cross-entropy uses a logarithm to base 2 or 10. Use the natural logarithm.",
        *({"cross_entropy_factor": 1 / log(base)} for base in (2, 10)),
    )
    yield from define_variants(
        "loss-term-missing",
        stages,
        "Your binary cross-entropy has only −y·ln a, so an output whose y is 0 costs nothing.",
        {"binary_cross_entropy": sum_positive_terms},
    )
    message = "You average a row's loss over the outputs. Sum over outputs, and average over rows."
    for names in (LOSSES[:1], LOSSES[1:2], LOSSES[:2], LOSSES):
        loss, delta = (
            {"losses_averaged_over_outputs": names},
            {"deltas_averaged_over_outputs": names},
        )
        yield from define_variants(
            "loss-averaged-over-outputs", stages, message, loss, loss | delta
        )


def generate_row_sum_variants() -> Iterator[MistakeVariant]:
    yield from define_loop_variants(LOSS_STAGES, "the rows of the loss", "loss_row_range")
    yield from define_loop_variants(
        GRADIENT_STAGES, "the rows of the gradient", "gradient_row_range"
    )
    yield from define_loop_variants(BOTH_STAGES, "the rows", "loss_row_range", "gradient_row_range")
    for stages, quantity, fields in (
        (LOSS_STAGES, "loss keeps", ["sum_losses"]),
        (GRADIENT_STAGES, "weights' gradient keeps", ["sum_weight_gradients"]),
        (GRADIENT_STAGES, "bias gradient keeps", ["sum_bias_gradients"]),
        (GRADIENT_STAGES, "gradients keep", ["sum_weight_gradients", "sum_bias_gradients"]),
    ):
        message = f"Your {quantity} only the last row's term, as with `=` in place of `+=`."
        yield MistakeVariant(
            "sum-overwritten", stages, message, dict.fromkeys(fields, get_last_term)
        )


def generate_divisor_variants() -> Iterator[MistakeVariant]:
    def define_mean_variants(
        id: str, cause: str, get_divisor: Callable[[BatchShape], float], uses_inputs: bool = False
    ) -> Iterator[MistakeVariant]:
        loss, gradient = {"get_loss_divisor": get_divisor}, {"get_gradient_divisor": get_divisor}
        loss_stages = BOTH_STAGES if uses_inputs else LOSS_STAGES
        yield MistakeVariant(id, loss_stages, f"Your loss is {cause}", loss)
        yield MistakeVariant(id, GRADIENT_STAGES, f"Your gradient is {cause}", gradient)
        message = f"Your gradient and your loss are {cause}"
        yield MistakeVariant(id, BOTH_STAGES, message, loss | gradient)

    cause = "summed over the rows but never divided by their number."
    yield from define_mean_variants("sum-not-mean", cause, lambda shape: 1)
    cause = "multiplied by 0, as when 1/n is an integer division. Divide the sum by n."
    yield from define_mean_variants("integer-division", cause, get_integer_reciprocal_divisor)
    cause = "divided by the number of inputs. Divide by the number of rows."
    yield from define_mean_variants(
        "wrong-divisor", cause, lambda shape: shape.network_input_count, uses_inputs=True
    )
    cause = "divided by the number of rows twice."
    yield from define_mean_variants("wrong-divisor", cause, lambda shape: shape.row_count**2)
    yield from define_variants(
        "wrong-divisor",
        BACKPROPAGATION_STAGES,
        "Each layer's gradient is divided by its number of inputs. Divide by the number of rows.",
        {"get_gradient_divisor": lambda shape: shape.layer_input_count},
    )
    yield from define_variants(
        "wrong-divisor",
        (9,),
        "A batch's gradient is divided by the number of all samples. Divide by the batch's rows.",
        {"get_gradient_divisor": lambda shape: shape.sample_count},
    )
    message = "You divide the weights' gradients by the number of rows, but not the bias's."
    yield MistakeVariant(
        "bias-not-averaged", GRADIENT_STAGES, message, {"averages_bias_gradients": False}
    )
    message = "Your weights' gradients are never divided by the number of rows."
    yield MistakeVariant(
        "sum-not-mean", GRADIENT_STAGES, message, {"averages_weight_gradients": False}
    )


def generate_timing_variants() -> Iterator[MistakeVariant]:
    message = "Your loss is computed after the update. This stage asks for the loss before it."
    yield MistakeVariant("loss-after-update", (5,), message, {"loss_timing": "after"})
    yield from define_variants(
        "loss-before-update",
        (9,),
        "Your loss is from before the last update. Compute it over all rows when training ends.",
        *({"loss_timing": timing} for timing in ("before", "during", "last batch")),
    )


def compute_xor_loss(
    form: tuple[float, float, int], sign: int, is_unsigned: bool, a: float, y: float
) -> float:
    outer_factor, inner_factor, operand = form
    return outer_factor * compute_xor(inner_factor * sign * (a - y), operand, is_unsigned)


def sum_positive_terms(z: Vector, a: Vector, y: Vector) -> float:
    return -sum(log(probability) for probability, label in zip(a, y, strict=True) if label)
