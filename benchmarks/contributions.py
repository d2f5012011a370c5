"""Contributions beside exact Shapley values, and their cost beside predicting and SHAP.

    python -m benchmarks.contributions [NAME | PATH:TARGET]...

A wider table is cut to its eight most important columns. The exact values and SHAP's default
model-agnostic explainer use the same 100 training rows as background. Times are CPU times.
"""

import time

import numpy as np
import polars as pl

from benchmarks.labelled_tables import load_table, parse_arguments
from glassnet.tabular.inspection import compute_contributions, train_model
from glassnet.tabular.schema import RawFeatures, infer_schema
from tests.tabular.inspection.shapley import compute_exact_shapley_values

COLUMN_COUNT = 8
BACKGROUND_ROW_COUNT = 100
EXACT_ROW_COUNT = 40
SHAP_ROW_COUNT = 5


def measure_cpu_seconds(job, round_count=3):
    job()
    durations = []
    for _ in range(round_count):
        start = time.process_time()
        job()
        durations.append(time.process_time() - start)
    return min(durations)


def train_on_top_columns(table):
    training, test = table.split_rows(0)
    model = train_model(infer_schema(training, table.target, task=table.task)).model
    if len(model.schema.feature_columns) > COLUMN_COUNT:
        names = list(model.training.evaluation.importances)[:COLUMN_COUNT]
        dataset = infer_schema(training.select(*names, table.target), task=table.task)
        model = train_model(dataset).model
    names = [column.name for column in model.schema.feature_columns]
    return model, training.select(names), test.select(names)


def measure_shap_seconds(model, background, rows):
    """Return the time for one row. SHAP gets a numeric matrix, so that it pays for no parsing."""
    import shap

    def convert_frame(frame):
        features = model.schema.read(frame)
        return np.column_stack([features.numbers, features.codes])

    def predict_matrix(matrix):
        numbers, codes = np.split(matrix, [len(model.schema.numeric_columns)], axis=1)
        texts = np.full((len(matrix), len(model.schema.text_columns)), "", object)
        features = RawFeatures(numbers, codes.astype(np.int32), texts if texts.size else None)
        return model.predict_raw_features(features, threads=1)

    explainer, matrix = (
        shap.Explainer(predict_matrix, convert_frame(background)),
        convert_frame(rows),
    )
    return measure_cpu_seconds(lambda: explainer(matrix, silent=True), 1) / len(rows)


def measure_table(table):
    model, training, test = train_on_top_columns(table)
    background, rows = training[:BACKGROUND_ROW_COUNT], test[:EXACT_ROW_COUNT]
    exact = compute_exact_shapley_values(model.predict, rows, background)
    values = compute_contributions(model, model.schema.read(rows)).values
    features = model.schema.read(test.sample(2000, with_replacement=True, seed=0))
    explain_seconds = measure_cpu_seconds(lambda: compute_contributions(model, features, 1))
    predict_seconds = measure_cpu_seconds(lambda: model.predict_raw_features(features, 1), 10)
    shap_seconds = measure_shap_seconds(model, background, rows[:SHAP_ROW_COUNT])
    return {
        "table": table.name,
        "correlation": round(np.corrcoef(values.ravel(), exact.ravel())[0, 1], 3),
        "µs a row": round(1e6 * explain_seconds / len(features)),
        "× predict": round(explain_seconds / predict_seconds, 1),
        "SHAP's time ÷ ours": round(shap_seconds * len(features) / explain_seconds),
    }


def main():
    args = parse_arguments(__doc__, ["concrete", "mlc_churn", "diamonds"])
    with pl.Config(tbl_rows=-1, tbl_hide_column_data_types=True, tbl_hide_dataframe_shape=True):
        print(pl.DataFrame([measure_table(load_table(argument)) for argument in args.tables]))


if __name__ == "__main__":
    main()
