"""Summarize the training rows as a few synthetic reference rows, for `contributions`.

Each column's reference values lie at evenly spaced quantiles. They are matched across columns by
rank, following clusters of the training rows, so the references keep the main correlations.
"""

import numpy as np

from glassnet.tabular.ensemble.evaluation import ContributionReferences
from glassnet.tabular.ensemble.model import Model
from glassnet.tabular.inspection.contributions import Explainer, count_squares
from glassnet.tabular.inspection.sampling import estimate_row_cost, sample_row_indices
from glassnet.tabular.preprocessing.encoder import Encoder
from glassnet.tabular.schema import Dataset

MIN_ROWS_PER_VALUE = 5  # a stored number stands for at least this many rows
MAX_SMALL_INTEGER = 31
MIN_DOMINANT_FRACTION = 0.25
MAX_SAMPLE_ROWS = 2400
MIN_EXPLAINED_ROWS = 48
MAX_EXPLAINED_ROWS = 240
MAX_COST = 4e7  # multiply-adds in predicting the rows that are explained
POWER_ITERATION_COUNT = 5


def fit_contribution_references(model: Model, dataset: Dataset) -> ContributionReferences | None:
    """Return None for a sparse matrix, whose reference is the row of zeros."""
    if model.schema.sparse_count:
        return None
    row_indices = np.arange(len(dataset.y))
    if dataset.sample_weight is not None:
        row_indices = row_indices[dataset.sample_weight > 0]
    sample = dataset.features.take(sample_row_indices(row_indices, MAX_SAMPLE_ROWS))
    X = model.encoder.transform(sample)
    embeddings = model.networks[0].create_predictor().forward(X).pre_activations[0]
    count = int(np.clip(len(sample) // MIN_ROWS_PER_VALUE, 1, count_squares(model.member_weights)))
    clusters = _cluster_rows(embeddings, np.arange(len(sample)), count)
    numbers = np.empty((count, sample.numbers.shape[1]))
    codes = np.empty((count, sample.codes.shape[1]), np.int32)
    statistics = model.encoder.statistics if isinstance(model.encoder, Encoder) else []
    key_indices = {source.feature_index for table in statistics for source in table.sources}
    for index, values in enumerate(sample.numbers.T):
        chosen = _choose_quantiles(values, clusters)
        numbers[:, index] = _conceal_values(chosen, values, is_key=index in key_indices)
    for index, values in enumerate(sample.codes.T):
        codes[:, index] = _choose_quantiles(values, clusters)

    # Rows at evenly spaced predictions have nearly the same means as the whole sample.
    predictions = model.predict_encoded(X).reshape(len(sample), -1)
    order = np.lexsort([predictions.max(axis=1), predictions.argmax(axis=1)])
    budget = np.clip(MAX_COST // estimate_row_cost(model), MIN_EXPLAINED_ROWS, MAX_EXPLAINED_ROWS)
    rows = order[_get_quantile_indices(len(order), min(int(budget), len(order)))]
    explainer = Explainer(model, numbers, codes)
    chunks = np.split(rows, range(explainer.chunk_size, len(rows), explainer.chunk_size))
    totals = np.sum([explainer.explain(sample.take(chunk)).sum(axis=0) for chunk in chunks], axis=0)
    mean_prediction = predictions.mean(axis=0).tolist()
    return ContributionReferences(numbers, codes, mean_prediction, totals / len(rows))


def _cluster_rows(embeddings: np.ndarray, rows: np.ndarray, count: int) -> list[np.ndarray]:
    """Divide `rows` into `count` equal clusters, by repeated cuts across the principal axis."""
    if count == 1:
        return [rows]
    centered = embeddings[rows] - embeddings[rows].mean(axis=0)
    scores = centered[:, np.argmax(centered.var(axis=0))]
    for _ in range(POWER_ITERATION_COUNT):
        scores = np.einsum("ru,u->r", centered, np.einsum("ru,r->u", centered, scores))
        scores /= abs(scores).max() or 1
    low, high = np.split(
        rows[np.argsort(scores, kind="stable")], [len(rows) * (count // 2) // count]
    )
    return _cluster_rows(embeddings, low, count // 2) + _cluster_rows(
        embeddings, high, count - count // 2
    )


def _choose_quantiles(values: np.ndarray, clusters: list[np.ndarray]) -> np.ndarray:
    """Return one quantile of `values` for each cluster, ordered as the clusters' mean ranks."""
    ordered = np.sort(values)
    ranks = ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")
    quantiles = ordered[_get_quantile_indices(len(values), len(clusters))]
    chosen: np.ndarray = quantiles[np.argsort(np.argsort([ranks[c].mean() for c in clusters]))]
    return chosen


def _conceal_values(chosen: np.ndarray, values: np.ndarray, is_key: bool) -> np.ndarray:
    """Replace each of `chosen` by a point halfway to the next distinct one of `values`.

    A value stays if several rows share it and a point beside it would mean something else to the
    model: a flag or small count, a dominant value, or a key of the target statistics.
    """
    distinct = np.unique(values[~np.isnan(values)])
    midpoints = distinct[:-1] / 2 + distinct[1:] / 2 if len(distinct) > 1 else np.array([np.nan])
    replacements = midpoints.take(distinct.searchsorted(chosen), mode="clip")
    counts = (values == chosen[:, None]).sum(axis=1)
    is_discrete = is_key | (chosen % 1 == 0) & (abs(chosen) <= MAX_SMALL_INTEGER)
    is_dominant = counts >= MIN_DOMINANT_FRACTION * len(values)
    is_kept = (counts >= MIN_ROWS_PER_VALUE) & (is_discrete | is_dominant) | np.isnan(chosen)
    return np.where(is_kept, chosen, replacements)


def _get_quantile_indices(length: int, count: int) -> np.ndarray:
    """Return the middle index of each of `count` equal parts of a sequence."""
    return (2 * np.arange(count) + 1) * length // (2 * count)
