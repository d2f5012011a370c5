"""All the arithmetic of one update."""

from copy import copy
from dataclasses import dataclass

import numpy as np

from glassnet.errors import Diverged
from glassnet.nn import Network, Optimizer, Trace, Trainer, Update
from glassnet.nn.validation import Array


@dataclass(frozen=True, eq=False)
class StepRecord:
    number: int  # from 1
    row_indices: Array
    net: Network  # a copy from before the update
    optimizer: Optimizer
    trace: Trace
    update: Update


def record_next_step(trainer: Trainer) -> StepRecord:
    """Compute the next update without applying it. If it diverges, its results are NaN."""
    trace, net = trainer.trace(), trainer.net.copy()
    try:
        update = trainer.preview()
    except Diverged:
        unknown = np.full_like(net.parameters, np.nan)
        update = Update(
            count=1,
            rate_factor=1.0,
            gradients=trace.gradients,
            before=net.parameters,
            after=unknown,
            averages_before=unknown,
            averages_after=unknown,
            squares_before=unknown,
            squares_after=unknown,
            is_orthogonalized=np.zeros(len(unknown), bool),
        )
    optimizer = copy(trainer.optimizer)
    return StepRecord(trainer.updates + 1, trainer.next_rows(), net, optimizer, trace, update)
