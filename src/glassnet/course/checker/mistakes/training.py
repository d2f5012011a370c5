"""Mistakes in the update and in the training loop."""

import operator
from collections.abc import Iterator
from itertools import product

from glassnet.course.checker.mistakes.base import (
    STAGE_6_BIAS_MESSAGE,
    STAGE_6_SIGN_MESSAGE,
    UPDATE_STAGES,
    MistakeVariant,
    define_loop_variants,
    define_variants,
)
from glassnet.course.checker.ops import identity

WEIGHT_RATE, BIAS_RATE = "get_weight_learning_rate", "get_bias_learning_rate"


def generate_variants() -> Iterator[MistakeVariant]:
    yield from generate_update_variants()
    yield from generate_accumulation_variants()
    yield from generate_schedule_variants()


def generate_update_variants() -> Iterator[MistakeVariant]:
    ascent = {"apply_step": operator.add}
    message = "Your update adds the gradient, which increases the loss. Subtract it."
    yield MistakeVariant("sign-flipped", (4,), message, ascent)
    message = "Your update increases the loss: it adds the gradient, or δ has y − ŷ for ŷ − y."
    yield MistakeVariant("sign-flipped", (5, 9), message, ascent)
    yield MistakeVariant("sign-flipped", (6,), STAGE_6_SIGN_MESSAGE, ascent)
    for parameters, field in (("weights", WEIGHT_RATE), ("bias", BIAS_RATE)):
        message = f"Your update of the {parameters} adds the gradient. Subtract it."
        yield MistakeVariant("sign-flipped", UPDATE_STAGES, message, {field: operator.neg})

    frozen_bias = {"get_bias_update_count": lambda input_count: 0}
    message = "Your update never changes the bias."
    yield MistakeVariant("bias-not-updated", (4, 5, 9), message, frozen_bias)
    yield MistakeVariant("bias-not-updated", (6,), STAGE_6_BIAS_MESSAGE, frozen_bias)
    message = "Your update never changes the weights, as when it assigns to a copy of them."
    yield MistakeVariant("weights-not-updated", UPDATE_STAGES, message, {"update_range": slice(0)})

    for parameters, fields in (
        ("", [WEIGHT_RATE, BIAS_RATE]),
        (" of the weights", [WEIGHT_RATE]),
        (" of the bias", [BIAS_RATE]),
    ):
        yield from define_variants(
            "learning-rate-omitted",
            UPDATE_STAGES,
            f"Your update{parameters} does not multiply the gradient by learning_rate.",
            dict.fromkeys(fields, lambda learning_rate: 1.0),
        )
    yield from define_variants(
        "learning-rate-applied-twice",
        UPDATE_STAGES,
        "You multiply the gradient by learning_rate twice.",
        dict.fromkeys([WEIGHT_RATE, BIAS_RATE], lambda learning_rate: learning_rate**2),
    )
    yield from define_variants(
        "parameter-overwritten",
        UPDATE_STAGES,
        "Your update replaces each parameter by its step, as with `=` or `=-` in place of `-=`.",
        {"apply_step": lambda parameter, step: -step},
        {"apply_step": lambda parameter, step: step},
    )
    yield from define_variants(
        "bias-added-per-input",
        UPDATE_STAGES,
        "You update the bias inside the loop over the weights. Update it once, after the loop.",
        {"get_bias_update_count": identity},
    )
    yield from define_loop_variants(UPDATE_STAGES, "the weights in the update", "update_range")


def generate_accumulation_variants() -> Iterator[MistakeVariant]:
    message = "You update after every row. Sum the gradients of all rows first, then update once."
    # An update that is only indented too far keeps using the growing sums.
    for carry, divisor in product(
        ("nothing", "sums", "means"), ({}, {"get_gradient_divisor": lambda shape: 1})
    ):
        if divisor and carry == "means":
            continue  # the same as "sums"
        overrides = {"row_carry": carry, **divisor}
        yield MistakeVariant("update-inside-loop", (5, 6, 9), message, overrides)
        yield MistakeVariant(
            "update-inside-loop", (5,), message, overrides | {"loss_timing": "during"}
        )

    for carry in ("sums", "means"):  # "means" where the division is in place
        both = {"weight_carry": carry, "bias_carry": carry}
        message = "Your gradient sums continue from the previous update. Start each from 0."
        yield MistakeVariant("gradients-not-reset", (6, 9), message, both)
        message = "You reset the gradient sums once per epoch. Reset them for every batch."
        yield MistakeVariant(
            "gradients-not-reset", (9,), message, both | {"carries_across_epochs": False}
        )
        for parameters, field in (("weights'", "weight_carry"), ("bias's", "bias_carry")):
            message = (
                f"Your {parameters} gradient continues from the previous update. Reset it to 0."
            )
            yield MistakeVariant("gradients-not-reset", (6, 9), message, {field: carry})


def generate_schedule_variants() -> Iterator[MistakeVariant]:
    for extra_epochs, word in ((-1, "few"), (1, "many")):
        message = f"You run one epoch too {word}."
        yield MistakeVariant("epochs-off-by-one", (6, 9), message, {"extra_epochs": extra_epochs})
    message = "You skip the short batch at the end of an epoch. Its rows count too."
    yield MistakeVariant("short-batch-dropped", (9,), message, {"uses_short_batch": False})
    yield from define_variants(
        "short-batch-misweighted",
        (9,),
        "You divide a short last batch by batch_size. Divide it by its own number of rows.",
        {"get_gradient_divisor": lambda shape: shape.batch_size},
    )
    message = "You ignore batch_size, and make one update per epoch from all samples."
    yield MistakeVariant("batch-size-ignored", (9,), message, {"uses_batch_size": False})
