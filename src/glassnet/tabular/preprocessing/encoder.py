"""Encode a table's columns as a network's inputs, in two steps.

`Encoder.transform` makes a float32 matrix that is about as wide as the table:

    numeric features | missing indicators | target statistics | category codes

with a sparse part for tokens or for the columns of a sparse matrix. The network's lookup layer then
applies `Encoder.batch_encoding` to each batch. The first three groups pass through, numeric
features also get a piecewise-linear encoding, and category codes become one-hot.
"""

from functools import cached_property
from itertools import count

import msgspec
import numpy as np

from glassnet.nn import Encoding, Features
from glassnet.tabular.preprocessing.descriptions import (
    InputDescription,
    describe_bins,
    describe_input,
    describe_one_hot,
)
from glassnet.tabular.preprocessing.numeric import (
    CALENDAR_FEATURES,
    SOFT_LIMIT,
    NumericFeature,
    compute_bin_means,
    extract_values,
    find_calendar_features,
    fit_numeric_feature,
    soft_clip,
)
from glassnet.tabular.preprocessing.sparse import (
    CompressedRows,
    SparseColumns,
    encode_tokens,
    fit_sparse_columns,
    fit_vocabularies,
)
from glassnet.tabular.preprocessing.target_statistics import TargetStatistics
from glassnet.tabular.schema import DateColumn, RawFeatures, Schema

MAX_CALENDAR_BINS = 12  # more only help a network to memorize single rows
MAX_TIME_BINS = 6
TIME_SCALE_MULTIPLIER = 8
MAX_ONE_HOT_CODES = 256
MAX_SAMPLE_ROWS = 50_000  # for quantiles and means
CELL_CHUNK_SIZE = 1 << 15  # keeps temporary arrays in the CPU cache

type Encoded = np.ndarray | Features


class Encoder(msgspec.Struct, frozen=True, dict=True, tag="piecewise-linear"):
    numeric_features: list[NumericFeature]
    """One for each of `Schema.numeric_columns`, then the calendar features."""
    missing_indicators: list[int]
    """The indices in `Schema.numeric_columns` of the columns that had a missing value."""
    statistics: list[TargetStatistics]
    one_hot_codes: list[list[int]]
    """For each of `Schema.categorical_columns`, the codes that have an input."""
    vocabularies: list[list[str]]
    """For each of `Schema.text_columns`, the tokens that have an input."""
    sparse: SparseColumns | None
    input_means: list[float]
    """The lookup layer subtracts these."""

    def transform(self, features: RawFeatures) -> Encoded:
        """Return the X of a network that has `batch_encoding`."""
        numeric_count = len(self.numeric_features)
        start, stop = self.statistic_columns.start, self.statistic_columns.stop
        dense = np.empty((len(features), stop + len(self.one_hot_codes)), np.float32)
        chunk_size = CELL_CHUNK_SIZE // (numeric_count + 1) + 1
        for first in range(0, len(features), chunk_size):
            rows = slice(first, first + chunk_size)
            numbers = features.numbers[rows]
            if self._calendar_sources:
                calendar = [extract_values(numbers, *source) for source in self._calendar_sources]
                numbers = np.column_stack([numbers, *calendar])
            dense[rows, :numeric_count] = soft_clip(numbers, *self._centers_and_scales)
            if self.missing_indicators:
                dense[rows, numeric_count:start] = np.isnan(numbers[:, self.missing_indicators])
        for table in self.statistics:
            dense[:, start : start + table.values.shape[1]] = table.transform(features)
            start += table.values.shape[1]
        dense[:, stop:] = features.codes
        return Features(dense, *self._transform_sparse(features)) if self.sparse_count else dense

    @cached_property
    def batch_encoding(self) -> Encoding:
        passthrough_count = self.statistic_columns.stop
        return Encoding(
            passthrough_count + len(self.one_hot_codes),
            passthrough=np.arange(passthrough_count),
            bins=[(i, f.bin_edges) for i, f in enumerate(self.numeric_features) if f.bin_edges],
            one_hot=[
                (column, codes)
                for column, codes in enumerate(self.one_hot_codes, passthrough_count)
                if codes
            ],
            sparse_count=self.sparse_count,
            means=self.input_means,
        )

    @property
    def input_count(self) -> int:
        return self.batch_encoding.input_count

    @cached_property
    def statistic_columns(self) -> slice:
        """The columns of `transform`'s dense matrix that hold target statistics."""
        start = len(self.numeric_features) + len(self.missing_indicators)
        return slice(start, start + sum(table.values.shape[1] for table in self.statistics))

    @cached_property
    def sparse_count(self) -> int:
        return len(self.sparse.indices) if self.sparse else sum(map(len, self.vocabularies))

    def get_centers(self) -> list[float]:
        """Return a typical value of each of `Schema.numeric_columns`."""
        return [f.center for f in self.numeric_features if not f.calendar_feature]

    def get_source_columns(self) -> list[tuple[int, ...]]:
        """Return, for each dense column of X, its indices in `Schema.feature_columns`."""
        sources: list[tuple[int, ...]] = [(f.column_index,) for f in self.numeric_features]
        sources += [(index,) for index in self.missing_indicators]
        for table in self.statistics:
            sources += [tuple(s.feature_index for s in table.sources)] * table.values.shape[1]
        number_count = len(self.numeric_features) - len(self._calendar_sources)
        return sources + [(number_count + index,) for index in range(len(self.one_hot_codes))]

    def describe_inputs(self, schema: Schema) -> list[InputDescription]:
        labels = [feature.calendar_feature or "value" for feature in self.numeric_features]
        labels += ["is missing"] * len(self.missing_indicators)
        for table in self.statistics:
            mean_count = table.values.shape[1] - 1
            suffixes = [f" {n + 1}" for n in range(mean_count)] if mean_count > 1 else [""]
            labels += [*(f"mean target{suffix}" for suffix in suffixes), "log count"]
        inputs = [
            describe_input(schema, columns, label)
            for columns, label in zip(self.get_source_columns(), labels, strict=False)
        ]
        for feature in self.numeric_features:
            inputs += describe_bins(schema, feature)
        for index, codes in enumerate(self.one_hot_codes):
            inputs += [describe_one_hot(schema, index, code) for code in codes]
        for column, vocabulary in zip(schema.text_columns, self.vocabularies, strict=True):
            columns = (schema.feature_columns.index(column),)
            inputs += [describe_input(schema, columns, f"has '{token}'") for token in vocabulary]
        if self.sparse:
            inputs += [InputDescription((), f"x{i}", "value") for i in self.sparse.indices]
        return inputs

    def validate(self, schema: Schema) -> None:
        """Raise ValueError unless it encodes exactly the columns of `schema`."""
        numbers, categories = range(len(schema.numeric_columns)), schema.categorical_columns
        sources = [(f.column_index, f.calendar_feature) for f in self.numeric_features]
        is_valid = {
            "numeric_features": sources[: len(numbers)] == [(index, None) for index in numbers]
            and all(i in numbers and c in CALENDAR_FEATURES for i, c in sources[len(numbers) :])
            and all(f.scale > 0 for f in self.numeric_features)
            and all(abs(e) <= SOFT_LIMIT for f in self.numeric_features for e in f.bin_edges),
            "missing_indicators": all(index in numbers for index in self.missing_indicators),
            "statistics": all(table.is_compatible_with(schema) for table in self.statistics),
            "one_hot_codes": len(self.one_hot_codes) == len(categories)
            and all(
                0 <= code <= len(column.levels)
                for column, codes in zip(categories, self.one_hot_codes, strict=True)
                for code in codes
            ),
            "vocabularies": len(self.vocabularies) == len(schema.text_columns),
            "sparse": not self.sparse or self.sparse.is_compatible_with(schema.sparse_count),
            "input_means": all(abs(mean) <= SOFT_LIMIT for mean in self.input_means),
        }
        if fields := [field for field, valid in is_valid.items() if not valid]:
            raise ValueError(f"encoder.{fields[0]} is incompatible with the schema")

    def _transform_sparse(self, features: RawFeatures) -> CompressedRows:
        if self.sparse and features.sparse is not None:
            return self.sparse.transform(features.sparse)
        assert features.texts is not None
        return encode_tokens(features.texts, self._token_indices)

    @cached_property
    def _token_indices(self) -> list[dict[str, int]]:
        indices = count()
        return [dict(zip(vocabulary, indices, strict=False)) for vocabulary in self.vocabularies]

    @cached_property
    def _calendar_sources(self) -> list[tuple[int, str]]:
        return [
            (feature.column_index, feature.calendar_feature)
            for feature in self.numeric_features
            if feature.calendar_feature
        ]

    @cached_property
    def _centers_and_scales(self) -> tuple[np.ndarray, np.ndarray]:
        features = self.numeric_features
        return np.array([f.center for f in features]), np.array([f.scale for f in features])


def get_dense_part(X: Encoded) -> np.ndarray:
    return X.dense if isinstance(X, Features) else X


def fit_encoder(
    schema: Schema,
    features: RawFeatures,
    max_bin_count: int,
    statistics: list[TargetStatistics],
    time_columns: list[int],
) -> Encoder:
    """Fit an encoder to `features`, with at most `max_bin_count` bins for each numeric feature.

    Later rows lie beyond the range of the `time_columns`. So those get too few bins to memorize
    dates, and a scale so large that their value has little effect and stays linear for a `Trend`.
    """
    sample = features
    if len(features) > MAX_SAMPLE_ROWS:
        rows = np.random.default_rng(0).choice(len(features), MAX_SAMPLE_ROWS, replace=False)
        sample = features.take(np.sort(rows))
    numeric_features = [
        fit_numeric_feature(sample.numbers, i, None, MAX_TIME_BINS, TIME_SCALE_MULTIPLIER)
        if i in time_columns
        else fit_numeric_feature(sample.numbers, i, None, max_bin_count)
        for i in range(len(schema.numeric_columns))
    ]
    numeric_features += [
        fit_numeric_feature(sample.numbers, index, name, min(max_bin_count, MAX_CALENDAR_BINS))
        for index, column in enumerate(schema.numeric_columns)
        if isinstance(column, DateColumn)
        for name in find_calendar_features(sample.numbers[:, index])
    ]
    vocabularies = [] if sample.texts is None else fit_vocabularies(sample.texts)
    tokenized = [c for c, tokens in zip(schema.text_columns, vocabularies, strict=True) if tokens]
    encoder = Encoder(
        numeric_features,
        [index for index, column in enumerate(features.numbers.T) if np.isnan(column).any()],
        statistics,
        [
            [] if column in tokenized else _select_one_hot_codes(codes)
            for column, codes in zip(schema.categorical_columns, features.codes.T, strict=True)
        ],
        vocabularies,
        None if features.sparse is None else fit_sparse_columns(features.sparse),
        input_means=[],
    )
    return msgspec.structs.replace(encoder, input_means=_compute_input_means(encoder, sample))


def _select_one_hot_codes(codes: np.ndarray) -> list[int]:
    """Return the codes that are frequent enough to learn a weight vector for."""
    counts = np.bincount(codes)[:MAX_ONE_HOT_CODES]
    min_count = 1 if len(codes) < 20 else min(max(2, len(codes) // 100), 5)
    selected: list[int] = np.flatnonzero(counts >= min_count).tolist()
    return selected


def _compute_input_means(encoder: Encoder, sample: RawFeatures) -> list[float]:
    X = encoder.transform(sample)
    dense, passthrough_count = get_dense_part(X), encoder.statistic_columns.stop
    means = [dense[:, :passthrough_count].mean(axis=0, dtype=np.float64)]
    for feature, column in zip(encoder.numeric_features, dense.T, strict=False):
        means.append(compute_bin_means(column, feature.bin_edges))
    for codes, column in zip(encoder.one_hot_codes, sample.codes.T, strict=True):
        means.append(np.bincount(column, minlength=MAX_ONE_HOT_CODES)[codes] / len(sample))
    if isinstance(X, Features):
        means.append(np.bincount(X.indices, X.values, encoder.sparse_count) / len(sample))
    rounded: list[float] = np.concatenate(means).clip(-SOFT_LIMIT, SOFT_LIMIT).round(4).tolist()
    return rounded
