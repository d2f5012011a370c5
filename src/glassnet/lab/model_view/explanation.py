"""One row, from its cells through their encoding and each layer to its prediction."""

from contextlib import suppress
from dataclasses import replace

import msgspec
import numpy as np

from glassnet.errors import InputError
from glassnet.lab.inspection import check_focus, compute_unit_sum
from glassnet.lab.messages import Focus
from glassnet.lab.model_view import messages
from glassnet.lab.model_view.cells import apply_edits, create_typical_row, read_table_row
from glassnet.lab.model_view.context import ModelContext
from glassnet.lab.model_view.messages import ExplainRow, Explanation, MemberTrace, Prediction
from glassnet.lab.model_view.performance import get_actual_value
from glassnet.lab.model_view.unit_names import get_unit_names
from glassnet.tabular.ensemble.model import Model
from glassnet.tabular.ensemble.out_of_fold import ValidationFold
from glassnet.tabular.ensemble.records import TrainingRecord
from glassnet.tabular.inspection import compute_contributions, compute_prediction_intervals
from glassnet.tabular.schema import UNSEEN_CLASS, RawFeatures

MAX_SUM_TERMS = 7  # so that a whole sum is visible at once
INTERVAL_COVERAGE = 0.9


def explain_row(context: ModelContext, request: ExplainRow) -> Explanation:
    dataset_row = None
    if request.row_number is None:
        features, cells = create_typical_row(context)
    else:
        table_row = context.find_row(request.row_number)
        if context.dataset and context.dataset.row_mask[table_row]:
            dataset_row = int(context.dataset_rows.searchsorted(table_row))
            features = context.dataset.features.take(np.array([dataset_row]))
        else:
            features = context.table_features.take(np.array([table_row]))
        cells = read_table_row(context, table_row, features)
    edited = apply_edits(context.schema, features, cells, request.edits)

    fold = None if dataset_row is None else _find_fold(context, dataset_row)
    model, members = context.model, list(range(len(context.model.networks)))
    if fold and request.held_out:
        model, members = _get_fold_model(context.model, fold), fold.member_indices
    prediction = None
    if not any(cell.error for cell in cells):
        prediction = _explain_prediction(model, members, edited, features, request)
    return Explanation(
        cells=cells,
        actual=None if dataset_row is None else get_actual_value(context, dataset_row),
        is_unknown_class=bool(
            context.class_names
            and dataset_row is not None
            and context.get_dataset().y[dataset_row] == UNSEEN_CLASS
        ),
        is_training_row=dataset_row is not None and context.row_match != "different",
        held_out_by=list(fold.member_indices) if fold else [],
        is_held_out=model is not context.model,
        prediction=prediction,
    )


def _find_fold(context: ModelContext, dataset_row: int) -> ValidationFold | None:
    out_of_fold = context.get_out_of_fold()
    folds = out_of_fold.folds if out_of_fold else []
    return next((fold for fold in folds if dataset_row in fold.row_indices), None)


def _get_fold_model(model: Model, fold: ValidationFold) -> Model:
    """Return `fold.model` with the saved model's base value, and without its intervals."""
    training = model.training
    if training is None or training.evaluation is None:
        return fold.model
    histories = [training.members[member] for member in fold.member_indices]
    evaluation = msgspec.structs.replace(training.evaluation, interval_calibration=None)
    return replace(fold.model, training=TrainingRecord(training.run, histories, evaluation))


def _explain_prediction(
    model: Model,
    members: list[int],
    features: RawFeatures,
    unedited_features: RawFeatures,
    request: ExplainRow,
) -> Prediction:
    """`members` holds the index in the saved model of each of `model.networks`."""
    heaviest = members[int(np.argmax(model.member_weights))]
    member = heaviest if request.member is None else request.member
    if member not in members:
        raise InputError(f"this prediction has no member {member + 1}")
    is_regression = not model.schema.target.values
    outputs = model.predict_raw_features(features).reshape(-1)
    output = int(outputs.argmax())
    contributions = compute_contributions(model, features)
    X = model.encoder.transform(features)
    interval = None
    if is_regression:
        with suppress(InputError):  # the model has no calibration
            _, lower, upper = compute_prediction_intervals(model, features, INTERVAL_COVERAGE)
            interval = messages.PredictionInterval(INTERVAL_COVERAGE, lower.item(), upper.item())
    unedited = model.predict_raw_features(unedited_features) if request.edits else None
    return Prediction(
        value=outputs[output].item(),
        class_index=None if is_regression else output,
        probabilities=[] if is_regression else outputs.tolist(),
        unedited_value=None if unedited is None else unedited.reshape(-1)[output].item(),
        interval=interval,
        contributions=messages.Contributions(
            contributions.base_values.reshape(-1)[output].item(),
            contributions.values.reshape(-1, len(outputs))[:, output].tolist(),
        ),
        member_values=[
            (saved_index, model.predict_encoded(X, [index]).reshape(-1)[output].item())
            for index, saved_index in enumerate(members)
        ],
        trace=_trace_member(model, members, member, features, request.unit, output),
    )


def _trace_member(
    model: Model,
    members: list[int],
    member: int,
    features: RawFeatures,
    unit: tuple[int, int] | None,
    output: int,
) -> MemberTrace:
    network, X = model.networks[members.index(member)], model.encoder.transform(features)
    output_unit = (len(network.sizes) - 2, min(output, network.sizes[-1] - 1))
    focus = check_focus(Focus("unit", *(unit or output_unit)), network)
    trace, unscaled = network.trace(X), network.copy()
    unscaled.scales[:] = 1
    return MemberTrace(
        member=member,
        unit_names=get_unit_names(model, members.index(member)),
        encoded_inputs=unscaled.trace(X).inputs[0].tolist(),
        input_scales=network.scales.tolist(),
        activations=[layer[0].tolist() for layer in (trace.inputs, *trace.activations)],
        scores=[layer[0].tolist() for layer in trace.scores],
        focus=focus,
        unit_sum=compute_unit_sum(network, trace, focus, 0, MAX_SUM_TERMS),
    )
