"""How much each column matters, and how the prediction changes with it."""

from glassnet.errors import InputError
from glassnet.lab.model_view.context import ModelContext
from glassnet.lab.model_view.messages import Importances, PartialDependence
from glassnet.tabular.inspection import compute_permutation_importances
from glassnet.tabular.inspection.partial_dependence import compute_partial_dependence
from glassnet.tabular.schema import CategoricalColumn

MAX_DEPENDENCE_ROWS = 200


def get_importances(context: ModelContext) -> Importances:
    """Return the recorded permutation importances, or else those on the table."""
    record = context.recorded_evaluation
    if record and record.importances is not None:
        importances, source = record.importances, "rows held out in training"
    else:
        dataset, out_of_fold = context.get_dataset(), context.get_out_of_fold()
        importances = compute_permutation_importances(context.model, dataset, out_of_fold)
        rows = context.describe_rows(len(dataset.y))
        source = "rows held out in training" if out_of_fold else f"the {rows}"
    increases = [
        (index, importances.get(column.name, 0.0))
        for index, column in enumerate(context.schema.feature_columns)
    ]
    return Importances(source, sorted(increases, key=lambda item: -item[1]))


def get_partial_dependence(context: ModelContext, feature_index: int) -> PartialDependence:
    columns = context.schema.feature_columns
    if feature_index >= len(columns):
        raise InputError(f"feature_index must be below {len(columns)}, not {feature_index}")
    column, rows = columns[feature_index], context.sample_rows(MAX_DEPENDENCE_ROWS)
    result = compute_partial_dependence(context.model, context.get_features(), feature_index, rows)
    values, labels = result.values.tolist(), []
    if isinstance(column, CategoricalColumn):
        values, labels = [], [column.levels[code - 1] for code in values]
    source = context.describe_rows(len(rows))
    return PartialDependence(
        source, feature_index, values, labels, result.mean_predictions.T.tolist()
    )
