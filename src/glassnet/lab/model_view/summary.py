"""The description of a model and its table."""

from glassnet.lab.errors import format_problem
from glassnet.lab.model_view.context import ModelContext
from glassnet.lab.model_view.messages import (
    ColumnEncoding,
    ColumnSummary,
    EncodingList,
    IgnoredColumnSummary,
    MemberSummary,
    Summary,
    TableSummary,
    TrainingCurves,
)
from glassnet.lab.model_view.replay import get_replay_unavailable_reason
from glassnet.lab.naming import get_column_title
from glassnet.tabular.schema import CategoricalColumn, IgnoredColumn

MAX_LISTED_LEVELS = 256


def get_summary(context: ModelContext) -> Summary:
    model, schema, training = context.model, context.schema, context.model.training
    in_table_order = sorted(enumerate(schema.feature_columns), key=lambda item: item[1].position)
    curves = [
        TrainingCurves(history.train_loss, history.validation_loss, history.best_epoch)
        for history in (training.members if training else [])
    ]
    return Summary(
        file_name=context.file_name,
        target_name=get_column_title(schema, schema.target.name),
        class_names=schema.target.classes,
        target_center=model.target_scaling.center,
        target_scale=model.target_scaling.scale,
        has_trend=model.trend is not None,
        columns=[
            ColumnSummary(index, get_column_title(schema, column.name), column.kind)
            for index, column in in_table_order
        ],
        ignored_columns=[
            IgnoredColumnSummary(get_column_title(schema, column.name), column.reason)
            for column in schema.columns
            if isinstance(column, IgnoredColumn)
        ],
        members=[
            MemberSummary(
                list(net.sizes),
                list(net.activations),
                model.member_weights[i],
                curves[i] if curves else None,
            )
            for i, net in enumerate(model.networks)
        ],
        training_row_count=training.run.row_count if training else None,
        table=TableSummary(context.table_name, int(context.row_numbers[0]))
        if context.table
        else None,
        notes=[format_problem(note) for note in context.get_notes()],
        replay_unavailable_reason=get_replay_unavailable_reason(context),
    )


def get_encodings(context: ModelContext) -> EncodingList:
    encodings = []
    for column in context.schema.feature_columns:
        levels = column.levels if isinstance(column, CategoricalColumn) else []
        encodings.append(
            ColumnEncoding(levels[:MAX_LISTED_LEVELS], len(levels) > MAX_LISTED_LEVELS, [])
        )
    for index, item in enumerate(context.model.encoder.describe_inputs(context.schema)):
        label = item.label if len(item.columns) < 2 else f"{item.column}: {item.label}"
        for feature_index in item.columns:
            encodings[feature_index].inputs.append((index, label))
    return EncodingList(encodings)
