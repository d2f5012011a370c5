"""ONNX nodes for the encoders' `transform`.

Numbers stay float64 until they are scaled, as in Python: float32 can't distinguish two timestamps
or two large amounts of money.
"""

from functools import reduce

import numpy as np

from glassnet.tabular.preprocessing.basis import MAX_TERM_VALUE, BasisEncoder
from glassnet.tabular.preprocessing.encoder import Encoder
from glassnet.tabular.preprocessing.numeric import (
    CALENDAR_FEATURES,
    CALENDAR_TOLERANCE,
    HARD_LIMIT,
    SOFT_LIMIT,
)
from glassnet.tabular.preprocessing.target_statistics import KeySource, TargetStatistics
from glassnet.tabular.serialization.onnx.graph import Tensor, concat_columns
from glassnet.tabular.serialization.onnx.inputs import RawTensors
from glassnet.tabular.serialization.onnx.tokens import build_token_inputs


def build_transform(encoder: Encoder | BasisEncoder, raw: RawTensors, dtype: np.dtype) -> Tensor:
    """Return the network's X as one dense matrix, with the columns of any sparse part last."""
    if isinstance(encoder, BasisEncoder):
        parts = _build_basis_terms(encoder, raw)
    else:
        parts = [
            *_build_numeric_features(encoder, raw),
            *(_build_target_statistics(table, raw) for table in encoder.statistics),
            *(codes.as_column() for codes in raw.codes),
            *_build_sparse_columns(encoder, raw),
        ]
    return concat_columns([part.cast(dtype) for part in parts])


def _build_numeric_features(encoder: Encoder, raw: RawTensors) -> list[Tensor]:
    if raw.numbers is None:
        return []
    features = encoder.numeric_features
    calendar_features = [
        _build_calendar_feature(raw.numbers.gather_columns([f.column_index]), f.calendar_feature)
        for f in features
        if f.calendar_feature
    ]
    values = concat_columns([raw.numbers, *calendar_features])
    parts = [
        _build_soft_clip((values - [f.center for f in features]) / [f.scale for f in features])
    ]
    if encoder.missing_indicators:
        parts.append(raw.numbers.gather_columns(encoder.missing_indicators).is_nan())
    return parts


def _build_soft_clip(z: Tensor) -> Tensor:
    z = z.replace_where(z.is_nan(), 0).clip(-HARD_LIMIT, HARD_LIMIT)
    return z / (z * z / SOFT_LIMIT**2 + 1).apply("Sqrt")


def _build_calendar_feature(days: Tensor, name: str) -> Tensor:
    shift, period, steps_per_day = CALENDAR_FEATURES[name]
    remainder = (days + shift).apply("Mod", period, fmod=1)
    remainder = remainder.replace_where(remainder < 0, remainder + period)
    return (remainder * steps_per_day + CALENDAR_TOLERANCE).apply("Floor")


def _build_target_statistics(table: TargetStatistics, raw: RawTensors) -> Tensor:
    first, *others = table.sources
    keys = _build_key_codes(first, raw)
    for source in others:
        keys = keys * source.code_count + _build_key_codes(source, raw)
    values = np.insert(table.values, 0, 0, axis=0)  # row 0 is for absent keys
    return keys.graph.as_tensor(values, values.dtype).gather_rows(_find_codes(table.keys, keys))


def _build_key_codes(source: KeySource, raw: RawTensors) -> Tensor:
    if source.integers is None:
        return raw.codes[source.feature_index - raw.number_count]
    assert raw.numbers is not None
    return _find_codes(source.integers, raw.numbers.gather_columns(source.feature_index))


def _find_codes(keys: np.ndarray, values: Tensor) -> Tensor:
    """Return 1 + the index of each of `values` in `keys`, or 0 where it is absent."""
    if values.dtype == np.int64:
        return values.look_up(keys.tolist(), list(range(1, len(keys) + 1)), 0)
    # LabelEncoder has no float64 keys, so this is a binary search in the sorted, padded keys.
    bit_count = len(keys).bit_length()
    padded = np.full(1 << bit_count, np.nan)
    padded[1 : len(keys) + 1] = keys
    table, codes = values.graph.as_tensor(padded, np.float64), values.graph.as_tensor(0, np.int64)
    for bit in reversed(range(bit_count)):
        candidate = table.gather_rows(codes + (1 << bit))
        is_not_above = candidate.apply("LessOrEqual", values, output_dtype=bool)
        codes += is_not_above.cast(np.int64) * (1 << bit)
    return codes * table.gather_rows(codes).equals(values).cast(np.int64)


def _build_sparse_columns(encoder: Encoder, raw: RawTensors) -> list[Tensor]:
    if encoder.sparse and raw.sparse:
        selected = raw.sparse.gather_columns(encoder.sparse.indices)
        return [_build_soft_clip(selected / encoder.sparse.scales.tolist())]
    return [
        build_token_inputs(text, vocabulary)
        for text, vocabulary in zip(raw.texts, encoder.vocabularies, strict=True)
        if vocabulary
    ]


def _build_basis_terms(encoder: BasisEncoder, raw: RawTensors) -> list[Tensor]:
    parts = []
    if raw.numbers is not None:
        z = (raw.numbers - encoder.centers) / encoder.scales
        z = z.replace_where(z.is_nan(), 0).clip(-MAX_TERM_VALUE, MAX_TERM_VALUE)
        for term in encoder.terms:
            product = reduce(Tensor.__mul__, (z.gather_columns([i]) for i in term.factors))
            product = (product * term.coefficient).clip(-MAX_TERM_VALUE, MAX_TERM_VALUE)
            parts.append(product.apply("Sin") if term.function == "sin" else product)
    return parts + [raw.codes[index].equals(code).as_column() for index, code in encoder.one_hot]
