"""Which rows each update of a run trains on."""

import numpy as np

from glassnet.backends.protocol import Backend
from glassnet.backends.registry import Kernel
from glassnet.core.shuffling import MODULUS, MULTIPLIER
from glassnet.nn.validation import Array, check_integer


class BatchSampler:
    """Epoch after epoch of `row_indices`, cut into batches. An epoch's last batch may be short."""

    def __init__(
        self, backend: Backend, row_indices: Array, batch_size: int, shuffle_state: int | None
    ) -> None:
        self.batch_size = min(check_integer("batch_size", batch_size), len(row_indices))
        self.batches_per_epoch = -(-len(row_indices) // self.batch_size)
        self._backend, self._row_indices, self._shuffle_state = backend, row_indices, shuffle_state
        self._epochs, self._order = range(0), row_indices[:0]

    def get_batch_indices(self, first_step: int, step_count: int) -> tuple[Array, Array]:
        """Return `order` and `offsets`, as in `core.training.Steps`."""
        per_epoch, row_count = self.batches_per_epoch, len(self._row_indices)
        epochs = range(first_step // per_epoch, (first_step + step_count - 1) // per_epoch + 1)
        if epochs.start not in self._epochs or epochs[-1] not in self._epochs:
            order = np.tile(self._row_indices, len(epochs))
            if self._shuffle_state is not None:
                state = self._shuffle_state * pow(MULTIPLIER, epochs.start * row_count, MODULUS)
                self._backend.call_kernel(Kernel.SHUFFLE, self._row_indices, state % MODULUS, order)
            self._epochs, self._order = epochs, order
        start = first_step - self._epochs.start * per_epoch
        steps = np.arange(start, start + step_count + 1, dtype=np.int64)
        shortfall = per_epoch * self.batch_size - row_count  # of each epoch's last batch
        return self._order, steps * self.batch_size - steps // per_epoch * shortfall
