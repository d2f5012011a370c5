"""90% prediction intervals on a test quarter, beside default CatBoost with MAPIE.

    python -m benchmarks.intervals [--splits N] [NAME | PATH:TARGET]...

MAPIE's split conformal regressor calibrates on a fifth of the training rows.
"""

import numpy as np
import polars as pl

from benchmarks.labelled_tables import load_table, parse_arguments

COVERAGE = 0.9


def predict_glassnet(training, test, target):
    from glassnet.tabular.inspection import compute_prediction_intervals, train_model
    from glassnet.tabular.schema import infer_schema

    model = train_model(infer_schema(training, target, task="regression"), importances=False).model
    return compute_prediction_intervals(model, model.schema.read(test), COVERAGE)


def predict_catboost(training, test, target):
    from catboost import CatBoostRegressor
    from mapie.regression import SplitConformalRegressor

    class Regressor(CatBoostRegressor):
        def predict(self, X):  # MAPIE probes it with floats, which CatBoost refuses as categories
            return super().predict(X.astype(int) if isinstance(X, np.ndarray) else X)

    def convert_frame(frame):
        features = frame.drop(target).with_columns(pl.col(pl.String).fill_null("(missing)"))
        return features.to_pandas(), frame[target].to_numpy()

    labels = training.select(pl.col(pl.String)).columns
    regressor = Regressor(cat_features=labels, verbose=0, allow_writing_files=False)
    calibration_count = len(training) // 5
    regressor.fit(*convert_frame(training[calibration_count:]))
    conformal = SplitConformalRegressor(regressor, confidence_level=COVERAGE, prefit=True)
    conformal.conformalize(*convert_frame(training[:calibration_count]))
    predictions, bounds = conformal.predict_interval(convert_frame(test)[0])
    return predictions, bounds[:, 0, 0], bounds[:, 1, 0]


def measure_intervals(predict, table, split_index):
    """Return the coverage, its minimum over the fifths of the predictions, and the mean width."""
    training, test = table.split_rows(split_index)
    predictions, lower, upper = predict(training, test, table.target)
    y = test[table.target].to_numpy()
    is_covered = (lower <= y) & (y <= upper)
    fifths = np.array_split(is_covered[predictions.argsort(kind="stable")], 5)
    return is_covered.mean(), min(map(np.mean, fifths)), np.mean(upper - lower)


def main():
    args = parse_arguments(__doc__, ["concrete", "CPS1988"])
    print("Coverage, coverage of the worst fifth, and mean width.")
    print(f"{'':20}{'glassnet':>27}{'CatBoost with MAPIE':>27}{'width ratio':>13}")
    for table in map(load_table, args.tables):
        results = [
            np.mean(
                [
                    measure_intervals(predict, table, split_index)
                    for split_index in range(args.splits)
                ],
                0,
            )
            for predict in (predict_glassnet, predict_catboost)
        ]
        cells = "".join(f"{cover:9.1%}{worst:7.1%}{width:11.5g}" for cover, worst, width in results)
        print(f"{table.name:20}{cells}{results[0][2] / results[1][2]:13.2f}", flush=True)


if __name__ == "__main__":
    main()
