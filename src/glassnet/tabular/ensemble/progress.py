"""Progress reports from the members' threads, and their cancellation."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class TrainingCancelled(Exception):
    """Ends a member whose result is no longer needed."""


class ProgressMonitor:
    """Calls `callback` with the completed fraction. A copy in another process reports nothing."""

    def __init__(self, callback: Callable[[float], object] | None = None) -> None:
        self._callback = callback
        self._condition = threading.Condition()
        self._is_cancelled = False
        self._running_count = 0
        self._fraction = self._stage_end = self._fraction_per_epoch = 0.0

    def start_stage(self, epoch_count: int, end_fraction: float) -> None:
        """Let the next `epoch_count` epochs raise the completed fraction to `end_fraction`."""
        self._fraction, self._stage_end = self._stage_end, end_fraction
        self._fraction_per_epoch = (end_fraction - self._fraction) / max(epoch_count, 1)

    def add_epochs(self, epochs: float) -> None:
        """Report completed work. Raises TrainingCancelled after `cancel`."""
        if self._is_cancelled:
            raise TrainingCancelled
        if self._callback:
            with self._condition:
                fraction = self._fraction + epochs * self._fraction_per_epoch
                self._fraction = min(fraction, self._stage_end)
                self._callback(self._fraction)

    @contextmanager
    def track_member(self) -> Iterator[None]:
        with self._condition:
            self._running_count += 1
        try:
            self.add_epochs(0)
            yield
        finally:
            with self._condition:
                self._running_count -= 1
                self._condition.notify_all()

    def cancel(self) -> None:
        """Return once no member is running: joblib leaves its threads running after Ctrl-C."""
        self._is_cancelled = True
        with self._condition:
            self._condition.wait_for(lambda: not self._running_count)

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return ProgressMonitor, ()
