"""Hashes by which a model recognizes its training rows, without storing them."""

import hashlib

import numpy as np

from glassnet.nn import Features
from glassnet.tabular.preprocessing.encoder import Encoded, get_dense_part

HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
HASH_CHUNK_SIZE = 4096  # rows; a column of a chunk is read from the CPU cache


def compute_fingerprint(X: Encoded, y: np.ndarray) -> str:
    digest = hashlib.sha256(get_dense_part(X).reshape(-1).data)
    digest.update(np.ascontiguousarray(y, np.float64).data)
    if isinstance(X, Features):
        digest.update(_hash_sparse_rows(X).data)
    return digest.hexdigest()


def compute_unordered_fingerprint(X: Encoded, y: np.ndarray) -> str:
    """Return a hash that is the same for every order of the rows."""
    hashes = _mix_bits(y.astype(np.float64).view(np.uint64))
    if isinstance(X, Features):
        hashes += _hash_sparse_rows(X)
    dense = get_dense_part(X)
    for start in range(0, len(y), HASH_CHUNK_SIZE):
        rows = slice(start, start + HASH_CHUNK_SIZE)
        for column in dense[rows].view(np.uint32).T:
            hashes[rows] = _mix_bits(hashes[rows] ^ column)
    return hashlib.sha256(np.sort(hashes).data).hexdigest()


def _hash_sparse_rows(X: Features) -> np.ndarray:
    entries = _mix_bits(
        _mix_bits(X.indices.astype(np.uint64)) ^ np.float32(X.values).view(np.uint32)
    )
    return np.diff(np.concatenate([np.zeros(1, np.uint64), entries.cumsum()])[X.offsets])


def _mix_bits(hashes: np.ndarray) -> np.ndarray:
    products = (hashes + np.uint64(1)) * HASH_MULTIPLIER
    mixed: np.ndarray = products ^ (products >> np.uint64(29))
    return mixed
