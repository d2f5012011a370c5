"""Sparse inputs: the tokens of text columns, and the columns of a sparse matrix."""

import re
import string
from collections import Counter
from itertools import chain
from typing import NamedTuple

import msgspec
import numpy as np

from glassnet.errors import InputError
from glassnet.tabular.io import SparseMatrix
from glassnet.tabular.preprocessing.numeric import find_codes, round_scale, soft_clip

# An explicit list, unlike \W, can be exported to ONNX and keeps vowel marks inside words.
TOKEN_SEPARATORS = (
    " \t\n\r\xa0\u3000" + string.punctuation + "‘’“”„«»–—…•·★☆°€£™®¿¡、。，！？：；（）「」"
)
TOKEN_PATTERN = re.compile(f"[^{re.escape(TOKEN_SEPARATORS)}]+")
TOKEN_VALUE = 1.0
MIN_TOKEN_ROWS = 3
MIN_SPARSE_COLUMN_ROWS = 2
# Each update makes a pass over every input's weights, so this bounds the cost of a batch.
MAX_SPARSE_INPUTS = 8192


class CompressedRows(NamedTuple):
    """The sparse part of `Features`, in CSR form."""

    offsets: np.ndarray
    indices: np.ndarray
    values: np.ndarray


class SparseColumns(msgspec.Struct, frozen=True):
    """The columns of a sparse matrix that are inputs, each as `soft_clip(value, 0, scale)`."""

    indices: np.ndarray
    scales: np.ndarray

    def transform(self, matrix: SparseMatrix) -> CompressedRows:
        codes = find_codes(self.indices, matrix.indices)
        is_selected = codes > 0
        indices = codes[is_selected] - 1
        values = soft_clip(matrix.values[is_selected], 0, self.scales[indices])
        offsets = np.concatenate([[0], is_selected.cumsum()])[matrix.offsets]
        return CompressedRows(offsets, indices.astype(np.int32), values.astype(np.float32))

    def is_compatible_with(self, column_count: int) -> bool:
        return (
            self.indices.shape == self.scales.shape == (len(self.indices),)
            and len(self.indices) > 0
            and bool(((self.indices >= 0) & (self.indices < column_count)).all())
            and bool((self.scales > 0).all())
        )


def fit_sparse_columns(matrix: SparseMatrix) -> SparseColumns:
    """Select the columns with the most non-zero values."""
    is_nonzero = abs(matrix.values) > 0  # false for NaN too
    if not is_nonzero.any():
        raise InputError("the sparse matrix has no non-zero value to learn from")
    columns, magnitudes = matrix.indices[is_nonzero], abs(matrix.values[is_nonzero])
    indices, inverse, counts = np.unique(columns, return_inverse=True, return_counts=True)
    selected = np.sort(np.argsort(-counts, kind="stable")[:MAX_SPARSE_INPUTS])
    selected = selected[counts[selected] >= min(MIN_SPARSE_COLUMN_ROWS, int(counts.max()))]
    scales = (np.bincount(inverse, magnitudes) / counts)[selected]
    return SparseColumns(indices[selected].astype(np.int64), round_scale(scales))


def tokenize(text: str) -> set[str]:
    """Return the distinct words of `text`, in lower case."""
    return set(TOKEN_PATTERN.findall(text.lower()))


def fit_vocabularies(texts: np.ndarray) -> list[list[str]]:
    """Return the most frequent tokens of each column of `texts`, most frequent first."""
    vocabularies = []
    for column in texts.T:
        row_counts: Counter[str] = Counter()
        for text, count in Counter(column.tolist()).items():
            for token in tokenize(text):
                row_counts[token] += count
        tokens = [token for token, count in row_counts.items() if count >= MIN_TOKEN_ROWS]
        tokens.sort(key=lambda token: (-row_counts[token], token))
        vocabularies.append(tokens[: MAX_SPARSE_INPUTS // texts.shape[1]])
    return vocabularies


def encode_tokens(texts: np.ndarray, token_indices: list[dict[str, int]]) -> CompressedRows:
    """Return each row's bag of tokens. `token_indices` maps each column's tokens to inputs."""
    columns = []
    for column, lookup in zip(texts.T.tolist(), token_indices, strict=True):
        # Sorted, because the order of a set varies between processes, and so would the sums.
        bags = {
            text: sorted([lookup[token] for token in tokenize(text) if token in lookup])
            for text in set(column)
        }
        columns.append([bags[text] for text in column])
    cells = list(chain.from_iterable(zip(*columns, strict=True)))
    offsets = np.cumsum([0, *map(len, cells)])[:: len(columns)].copy()
    indices = np.fromiter(chain.from_iterable(cells), np.int32, offsets[-1])
    return CompressedRows(offsets, indices, np.full(len(indices), TOKEN_VALUE, np.float32))
