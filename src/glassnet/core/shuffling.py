"""The order of the rows in each epoch: the same for the same seed, on any machine.

The random numbers are Park and Miller's, state ← state × 48271 mod (2³¹ − 1). One modular power
skips ahead to any epoch, so a run can be resumed anywhere.
"""

from glassnet.core.linalg import IndexVector

MULTIPLIER, MODULUS = 48271, 2**31 - 1


def shuffle(row_indices: IndexVector, state: int, order: IndexVector) -> None:
    """Fill `order` with one permutation of `row_indices` after another (Fisher and Yates)."""
    for start in range(0, len(order), len(row_indices)):
        epoch = order[start:]
        for i in range(len(row_indices)):
            state = state * MULTIPLIER % MODULUS
            j = state * (i + 1) >> 31  # from 0 to i
            epoch[i] = epoch[j]
            epoch[j] = row_indices[i]
