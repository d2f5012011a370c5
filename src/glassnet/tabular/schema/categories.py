"""Read a column as labels, and infer whether it is a category, text or neither."""

import re
import unicodedata
from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from glassnet.tabular.io import Table
from glassnet.tabular.io.cells import Factorized, is_nested, is_polars_text
from glassnet.tabular.io.missing import MISSING_TOKENS
from glassnet.tabular.schema.columns import CONSTANT, CategoricalColumn, IgnoredColumn, TextColumn
from glassnet.tabular.schema.labels import (
    BOOLEAN_LITERALS,
    INFREQUENT_CODE,
    MAX_NORMALIZED_LENGTH,
    MAX_NORMALIZED_LEVEL_COUNT,
    MISSING_LABEL,
    canonicalize_label,
    normalize_whitespace,
)

MAX_LEVEL_COUNT = 100_000
MIN_TEXT_DISTINCT_COUNT = 50
SAMPLE_SIZE = 1000

_CASELESS_WORDS = {*BOOLEAN_LITERALS, "yes", "no", "male", "female"}
_REGIONS = {"EU", "EMEA", "APAC", "LATAM"}
_WORD = re.compile(r"[^\W\d_]{2,}")


class LabelCounts(NamedTuple):
    counts: dict[str, int]
    """Rows for each label, most frequent first."""
    variants: dict[str, str]
    """The label that each rare spelling was merged into."""


def read_codes(column: CategoricalColumn, table: Table, index: int) -> np.ndarray:
    texts, indices = table.factorize(index)
    codes = [column.encode(text) for text in texts]
    # A level fitted as float64 has other digits when it arrives as float32.
    if INFREQUENT_CODE in codes and table.get_dtype_kind(index) == "f":
        lookup = column.label_encoder.float32_codes
        pairs = zip(codes, np.array(texts, float).astype(np.float32).tolist(), strict=True)
        codes = [code or lookup.get(number, code) for code, number in pairs]
    return np.array(codes, np.int32).take(indices)


def read_texts(table: Table, index: int) -> np.ndarray:
    texts, indices = table.factorize(index)
    strings = ["" if text is None or text.strip() in MISSING_TOKENS else text for text in texts]
    return np.array(strings, object).take(indices)


def infer_label_column(
    table: Table, index: int, kind: str = ""
) -> CategoricalColumn | IgnoredColumn:
    """Decide what a column of neither numbers nor dates is. `kind` is the user's choice, if any."""
    name, cells = table.names[index], table.columns[index]
    # Counting the labels of a million keys would take longer than reading the file.
    if not kind and is_polars_text(cells, min_length=10 * SAMPLE_SIZE):
        sample = [text or "" for text in table.sample_cells(index, SAMPLE_SIZE)]
        is_key = len(sample) == SAMPLE_SIZE and not _is_prose(sample)
        if is_key and cells.n_unique() == table.row_count:
            return IgnoredColumn(name, index, "identifier")
    counts = count_labels(table.factorize(index)).counts
    labels = {label: count for label, count in counts.items() if label != MISSING_LABEL}
    levels = _select_levels(counts, table.factorize(index))
    filled_count = sum(labels.values())
    frequent_count = sum(count for count in labels.values() if count >= 5)
    is_scattered = 2 * len(labels) > filled_count >= 20 and 4 * frequent_count < filled_count
    is_diverse = is_scattered or len(labels) > MIN_TEXT_DISTINCT_COUNT
    if kind == "text" or (not kind and is_diverse and _is_prose([*labels])):
        return TextColumn(name, index, levels)
    if kind:
        return CategoricalColumn(name, index, levels)
    if not labels:
        return IgnoredColumn(name, index, "nested" if is_nested(cells) else "empty")
    if len(counts) == 1:
        return IgnoredColumn(name, index, CONSTANT)
    if filled_count < 5 and table.row_count > 10 * filled_count:
        return IgnoredColumn(name, index, "nearly empty")
    if is_scattered or not levels:
        return IgnoredColumn(name, index, "identifier")
    return CategoricalColumn(name, index, levels)


def count_labels(cells: Factorized, is_target: bool = False) -> LabelCounts:
    counts: Counter[str] = Counter()
    for text, count in zip(cells.texts, cells.count_rows().tolist(), strict=True):
        counts[_clean_label(text)] += count
    for token in _find_missing_tokens(counts, is_target):
        counts[MISSING_LABEL] += counts.pop(token)
    groups = defaultdict(list)
    for label in _sort_by_count(counts):
        groups[canonicalize_label(label)].append(label)
    variants: dict[str, str] = {}
    for common, *others in (group for group in groups.values() if len(group) > 1):
        rare = [label for label in others if _is_rare_variant(counts[label], counts[common])]
        # Where case tells two frequent labels apart, as in the genotypes AA and Aa, it has meaning.
        variants |= dict.fromkeys(rare if rare == others else [], common)
        for label in others:
            is_same_number = re.sub(r"[.,]0+$", "", label) == re.sub(r"[.,]0+$", "", common)
            if is_same_number or (not is_target and label.casefold() in _CASELESS_WORDS):
                variants[label] = common
    for label, common in variants.items():
        counts[common] += counts.pop(label)
    return LabelCounts(_sort_by_count(counts), variants)


def _clean_label(text: str | None) -> str:
    return unicodedata.normalize("NFC", normalize_whitespace(text or MISSING_LABEL))


def _find_missing_tokens(counts: Counter[str], is_target: bool) -> set[str]:
    """Return the column's MISSING_TOKENS, less those that its other labels show to be labels."""
    tokens = (counts.keys() & MISSING_TOKENS) - {MISSING_LABEL}
    words = counts.keys() - MISSING_TOKENS if tokens else set()
    code_count = sum(len(word) == 2 and word.isalpha() and word.isupper() for word in words)
    if 2 * code_count > len(words) or _REGIONS & words:
        tokens.discard("NA")  # Namibia, or North America
    is_sign = len(words) == 1 or any(word.endswith("+") for word in words)
    if is_sign or (is_target and counts["-"] >= max(3, counts.total() / 20)):
        tokens.discard("-")
    return tokens


def _is_rare_variant(count: int, common_count: int) -> bool:
    return common_count >= (4 if count == 1 else 20 * count if count <= 5 else 100 * count)


def _sort_by_count(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted((+counts).items(), key=lambda item: (-item[1], item[0])))


def _select_levels(counts: dict[str, int], cells: Factorized) -> list[str]:
    """Return the labels of two or more rows. A label of one row would disclose that row."""
    levels = [label for label, count in counts.items() if count >= 2][:MAX_LEVEL_COUNT]
    # A level that matches only as it is spelled takes its most frequent spelling.
    exact = [
        i
        for i, level in enumerate(levels)
        if i >= MAX_NORMALIZED_LEVEL_COUNT or level[MAX_NORMALIZED_LENGTH:]
    ]
    if exact:
        texts = (cells.texts[i] for i in np.argsort(cells.count_rows(), kind="stable"))
        spellings = {_clean_label(text): text.strip(" ") for text in texts if text and text.strip()}
        for i in exact:
            levels[i] = spellings.get(levels[i], levels[i])
    return levels


def _is_prose(labels: list[str]) -> bool:
    """Return whether labels are made of several words, some of which they share."""
    sample = labels[:: 1 + len(labels) // SAMPLE_SIZE]
    phrases = [set(_WORD.findall(label.lower())) for label in sample if " " in label]
    word_counts = Counter(word for words in phrases for word in words)
    informative = {word for word, count in word_counts.items() if 2 <= count < len(sample)}
    return 2 * sum(bool(words & informative) for words in phrases) > len(sample)
