"""Each column's contribution to each prediction: Shapley values, estimated by backpropagation.

The method is DeepSHAP (Lundberg and Lee 2017) with two-step paths. A backward pass in which each
unit's derivative is replaced by its secant slope between two rows divides the difference of their
outputs exactly among the columns in which they differ. Between a reference row r and the row x it
is run along all four edges of a square:

    r ──── S ────► a        a has x's values in a random half S of the columns, and r's in the rest
    │ not S        │ not S  b has the opposite
    ▼              ▼
    b ──── S ────► x

So each column changes once before the other half and once after it, which is how Shapley values
share an interaction. The squares of several references are averaged, each through one member.
"""

from itertools import groupby
from typing import NamedTuple

import numpy as np

from glassnet.errors import InputError
from glassnet.nn import Features
from glassnet.nn.attribution import ForwardPass
from glassnet.nn.threads import parallel_for_chunks
from glassnet.nn.validation import check_thread_count
from glassnet.tabular.ensemble.evaluation import ContributionReferences
from glassnet.tabular.ensemble.model import Model
from glassnet.tabular.io import SparseMatrix
from glassnet.tabular.preprocessing.encoder import Encoder
from glassnet.tabular.schema import RawFeatures

MIN_SQUARE_COUNT = 12
MAX_SQUARE_COUNT = 20
SQUARES_PER_MEMBER = 1.75  # a square costs two forward and four backward passes
MAX_ROW_CHUNK_SIZE = 600
CELL_CHUNK_SIZE = 1 << 20
MAX_CELL_COUNT = 1 << 29  # 4 GiB of results
LARGE_BLOCK_BYTES = 30 << 20
MIN_SECANT_WIDTH = 1e-4
TINY = 1e-12  # smaller probabilities would make subnormal deltas, which are slow


class Contributions(NamedTuple):
    """`base_values + values.sum(axis=1)` equals `predictions`. A regression has no class axis."""

    base_values: np.ndarray
    """(rows, classes): the mean prediction in training."""
    values: np.ndarray
    """(rows, columns, classes), for `Schema.feature_columns` or a sparse matrix's columns."""
    predictions: np.ndarray
    """(rows, classes)."""


def compute_contributions(
    model: Model, features: RawFeatures, threads: int | None = None
) -> Contributions:
    """Explain the prediction for each row of `features`. A row's result depends on no other row."""
    evaluation = model.training.evaluation if model.training else None
    references = evaluation.contribution_references if evaluation else None
    references = references or _create_typical_reference(model)
    explainer = Explainer(model, references.numbers, references.codes)
    shape = (len(features), explainer.column_count, model.class_count or 1)
    if (cell_count := shape[0] * shape[1] * shape[2]) > MAX_CELL_COUNT:
        raise InputError(
            f"{cell_count:,} contributions are over the limit of {MAX_CELL_COUNT:,}",
            advice="explain fewer rows at a time",
        )
    predictions = model.predict_raw_features(features, threads).reshape(shape[0], shape[2])
    base_values, values = np.tile(references.mean_prediction, (shape[0], 1)), np.empty(shape)

    def explain_chunk(rows: slice) -> None:
        chunk = explainer.explain(features.take(rows)) - references.mean_contributions
        # What rounding and the clipping of predictions leave is shared in proportion to size.
        residuals = predictions[rows] - base_values[rows] - chunk.sum(axis=1)
        values[rows] = chunk + residuals[:, None] * _compute_fractions(abs(chunk))

    # Freeing one large block raises glibc's dynamic mmap threshold (see mallopt(3)). Otherwise each
    # pass's buffers go back to the system and fault in again, which doubles the time.
    np.empty(LARGE_BLOCK_BYTES, np.uint8)
    parallel_for_chunks(explain_chunk, shape[0], explainer.chunk_size, check_thread_count(threads))
    if model.class_count:
        return Contributions(base_values, values, predictions)
    return Contributions(base_values[:, 0], values[..., 0], predictions[:, 0])


def create_reference_features(model: Model, numbers: np.ndarray, codes: np.ndarray) -> RawFeatures:
    """Return rows with these values, empty texts, and no entry in a sparse matrix."""
    schema, row_count = model.schema, len(numbers)
    texts = np.full((row_count, len(schema.text_columns)), "", object)
    no_entries = np.zeros(row_count + 1, np.int64), np.empty(0, np.int32), np.empty(0)
    return RawFeatures(
        numbers,
        codes,
        texts if schema.text_columns else None,
        SparseMatrix(*no_entries, schema.sparse_count) if schema.sparse_count else None,
    )


class Explainer:
    """Contributions relative to the reference rows `numbers` and `codes`, before centering."""

    def __init__(self, model: Model, numbers: np.ndarray, codes: np.ndarray) -> None:
        schema, square_count = model.schema, count_squares(model.member_weights)
        self._model, self._numbers, self._codes = model, numbers, codes
        self.column_count = schema.sparse_count or len(schema.feature_columns)
        row_size = self.column_count * (model.class_count or 1)
        self.chunk_size = int(np.clip(CELL_CHUNK_SIZE // row_size, 1, MAX_ROW_CHUNK_SIZE))
        self._squares = _allocate_squares(model.member_weights, square_count)
        self._predictors = {m: model.networks[m].create_predictor() for m in self._squares}
        self._halves = _create_halves(square_count, self.column_count)

        # The leading columns of X are the table's own. The others come in runs of equal sources.
        sources = model.encoder.get_source_columns()
        self._leading_count = next((i for i, s in enumerate(sources) if s != (i,)), len(sources))
        runs = groupby(sources[self._leading_count :])
        self._source_runs = [(columns, len(list(run))) for columns, run in runs]
        self._joint_sources = sorted({columns for columns in sources if len(columns) > 1})
        self._slot_count = self.column_count + len(self._joint_sources)
        self._text_indices = [
            index for index, column in enumerate(schema.feature_columns) if column.kind == "text"
        ]
        self._sparse_sources = np.empty(0, np.intp)
        if isinstance(encoder := model.encoder, Encoder):
            token_counts = [len(vocabulary) for vocabulary in encoder.vocabularies]
            self._sparse_sources = np.repeat(self._text_indices, token_counts)
            if encoder.sparse:
                self._sparse_sources = encoder.sparse.indices

    def explain(self, features: RawFeatures) -> np.ndarray:
        """Return (rows, columns, outputs), for about `chunk_size` rows at most."""
        output_count = self._model.networks[0].sizes[-1]
        totals = np.zeros((len(features), self._slot_count, output_count), np.float32)
        for member in self._squares:
            self._add_member(member, features, totals)
        values = totals[:, : self.column_count].astype(np.float64)
        # An input of two columns that changed together is divided as their other contributions are.
        magnitudes = abs(values)
        for slot, sources in enumerate(self._joint_sources, self.column_count):
            values[:, sources] += totals[:, slot, None] * _compute_fractions(magnitudes[:, sources])
        values *= self._model.target_scaling.scale / (2 * len(self._halves))
        has_indicator_output = output_count < self._model.class_count
        return np.concatenate([-values, values], axis=2) if has_indicator_output else values

    def _add_member(self, member: int, features: RawFeatures, totals: np.ndarray) -> None:
        squares, row_count = self._squares[member], len(features)
        X = self._model.encoder.transform(self._create_corners(features, squares))
        start_rows, end_rows = _get_edge_rows(len(squares), row_count)
        forward_pass = self._predictors[member].forward(X)
        directions, deltas = _compute_output_deltas(
            forward_pass, start_rows, end_rows, self._model.networks[member].loss
        )
        dense, sparse, _ = forward_pass.attribute_differences(start_rows, end_rows, deltas)
        if trend := self._model.trend:
            trend_values = trend.compute_values(X)
            dense[:, trend.column] += trend_values[end_rows] - trend_values[start_rows]

        # An output gets each column's part of an edge in proportion to `directions`.
        masks = _get_edge_masks(self._halves[squares])
        directions = directions.reshape(len(masks), row_count, -1)
        if dense.size:
            parts = self._sum_by_source(dense.reshape(len(masks), row_count, -1), masks)
            totals += parts.transpose(1, 2, 0) @ directions.transpose(1, 0, 2)
        if isinstance(X, Features):  # references have no entries, so an edge only adds entries
            ends = X[end_rows]
            pairs = np.repeat(np.arange(len(end_rows)), np.diff(ends.offsets))
            (edges, rows), columns = np.divmod(pairs, row_count), self._sparse_sources[ends.indices]
            added = sparse * masks[edges, columns]
            for output_totals, factors in zip(totals.T, directions.T, strict=True):
                np.add.at(output_totals, (columns, rows), added * factors[rows, edges])

    def _sum_by_source(self, dense: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """Map the last axis from the columns of X to slots.

        The slots are the table's columns, and then `_joint_sources`, for the edges on which
        several sources of an input change.
        """
        sums = np.zeros((*dense.shape[:2], self._slot_count), np.float32)
        start = self._leading_count
        sums[..., :start] = dense[..., :start]
        for sources, length in self._source_runs:
            part, start = np.einsum("erc->er", dense[..., start : start + length]), start + length
            if len(sources) == 1:
                sums[..., sources[0]] += part
                continue
            is_changed = masks[:, sources]
            joint_slot = self.column_count + self._joint_sources.index(sources)
            is_alone = is_changed.sum(axis=1) == 1
            slots = np.where(is_alone, np.take(sources, is_changed.argmax(axis=1)), joint_slot)
            sums[np.arange(len(sums)), :, slots] += part
        return sums

    def _create_corners(self, features: RawFeatures, squares: np.ndarray) -> RawFeatures:
        """Stack the rows a of every square, then the rows b, the rows x, and each square's r."""
        halves, row_count = self._halves[squares], len(features)
        masks = np.concatenate([halves, ~halves, np.ones_like(halves[:1]), np.zeros_like(halves)])
        counts = np.repeat([row_count, 1], [2 * len(squares) + 1, len(squares)])
        references = np.concatenate([squares, squares, squares[:1], squares]) % len(self._numbers)
        references, corners = references.repeat(counts), np.arange(len(masks)).repeat(counts)
        rows = features.take(np.arange(len(corners)) % row_count)
        if (matrix := rows.sparse) is not None:
            is_kept = masks[corners.repeat(np.diff(matrix.offsets)), matrix.indices]
            offsets = np.concatenate([[0], is_kept.cumsum()])[matrix.offsets]
            entries = offsets, matrix.indices[is_kept], matrix.values[is_kept]
            return RawFeatures(
                rows.numbers, rows.codes, None, SparseMatrix(*entries, self.column_count)
            )
        is_own, number_count = masks[corners], rows.numbers.shape[1]
        return RawFeatures(
            np.where(is_own[:, :number_count], rows.numbers, self._numbers[references]),
            np.where(is_own[:, number_count:], rows.codes, self._codes[references]),
            None if rows.texts is None else np.where(is_own[:, self._text_indices], rows.texts, ""),
        )


def count_squares(member_weights: list[float]) -> int:
    return int(
        np.clip(
            SQUARES_PER_MEMBER * np.count_nonzero(member_weights),
            MIN_SQUARE_COUNT,
            MAX_SQUARE_COUNT,
        )
    )


def _allocate_squares(member_weights: list[float], square_count: int) -> dict[int, np.ndarray]:
    """Deal the square indices to the members, in proportion to their weights (Sainte-Laguë)."""
    counts, members = np.zeros(len(member_weights)), []
    for _ in range(square_count):
        members.append(int(np.argmax(member_weights / (counts + 0.5))))
        counts[members[-1]] += 1
    return {member: np.flatnonzero(np.equal(members, member)) for member in sorted(set(members))}


def _create_halves(square_count: int, column_count: int) -> np.ndarray:
    """Return each square's S, as a mask."""
    halves = np.tile(np.arange(column_count) % 2 == 0, (square_count, 1))
    return np.random.default_rng(0).permuted(halves, axis=1)


def _get_edge_rows(square_count: int, row_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the start and end rows of r→a, a→x, r→b and b→x, in `_create_corners`' layout."""
    size = square_count * row_count
    a, b = np.arange(size), size + np.arange(size)
    x, r = 2 * size + a % row_count, 2 * size + row_count + a // row_count
    return np.concatenate([r, a, r, b]), np.concatenate([a, x, b, x])


def _get_edge_masks(halves: np.ndarray) -> np.ndarray:
    """Return the columns that change along the same edges."""
    return np.concatenate([halves, ~halves, ~halves, halves])


def _compute_output_deltas(
    forward_pass: ForwardPass, start_rows: np.ndarray, end_rows: np.ndarray, loss: str
) -> tuple[np.ndarray, np.ndarray]:
    """Return the unit vector u along which the outputs move, and the secant of u·outputs.

    Explaining u·outputs takes one backward pass for any number of classes, and loses nothing
    with one output or two classes, which can move along one line only.
    """

    def subtract_rows(values: np.ndarray) -> np.ndarray:
        steps: np.ndarray = values.take(end_rows, axis=1) - values.take(start_rows, axis=1)
        return steps

    # These are (outputs, rows), because NumPy is slow along a short last axis.
    outputs, is_softmax = forward_pass.activations[-1].T.copy(), loss == "cross-entropy"
    # For softmax, L = Δp / Δ log p gives Δp = L × (Δz − Δ log Σ e^z) exactly, and Σ Δp is 0.
    if is_softmax:
        outputs += TINY
    arguments = np.log(outputs) if is_softmax else forward_pass.pre_activations[-1].T
    steps, widths = subtract_rows(outputs), subtract_rows(arguments)
    tangents = outputs.take(end_rows, axis=1) if is_softmax else np.ones_like(steps)
    slopes = np.divide(steps, widths, out=tangents, where=abs(widths) > MIN_SECANT_WIDTH)
    if len(outputs) == 1:
        return np.ones_like(steps).T, slopes.T
    directions = steps / np.sqrt(np.square(steps).sum(axis=0) + TINY**2)
    shifts = (slopes * directions).sum(axis=0) / slopes.sum(axis=0) if is_softmax else 0
    return directions.T.copy(), (slopes * (directions - shifts)).T


def _compute_fractions(magnitudes: np.ndarray) -> np.ndarray:
    """Return fractions that sum to 1 along axis 1; equal ones where all `magnitudes` are 0."""
    totals = magnitudes.sum(axis=1, keepdims=True)
    equal = np.full_like(magnitudes, 1 / magnitudes.shape[1])
    fractions: np.ndarray = np.divide(magnitudes, totals, out=equal, where=totals > 0)
    return fractions


def _create_typical_reference(model: Model) -> ContributionReferences:
    """For a model that stores no references: each number's center and each commonest category."""
    schema = model.schema
    numbers = np.array([model.encoder.get_centers()], np.float64)
    codes = np.array([[bool(column.levels) for column in schema.categorical_columns]], np.int32)
    prediction = model.predict_raw_features(create_reference_features(model, numbers, codes))
    return ContributionReferences(numbers, codes, prediction.reshape(-1).tolist(), np.zeros((1, 1)))
