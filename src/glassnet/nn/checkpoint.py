"""Where a network's training stands, so that a further call of `train` continues it exactly."""

from typing import NamedTuple

from glassnet.nn.validation import Array


class Checkpoint(NamedTuple):
    """Its arrays are laid out like the parameters, and are never written to."""

    epoch_count: int  # begun so far, with any optimizer; it fixes the next shuffle
    optimizer_identity: str  # whose count and moments follow; empty for the default optimizer
    update_count: int
    first_moment: Array
    second_moment: Array
