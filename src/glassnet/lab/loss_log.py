"""The losses of a run of any length, in memory that grows with the logarithm of that length."""

from glassnet.lab.messages import Losses


class LossLog:
    """Losses by update count, at fixed updates that don't depend on how the run was played.

    Every update below `resolution`, a power of two, is measured. After that there are
    `resolution / 2` equally spaced measurements in each doubling of the update count.
    """

    def __init__(self, resolution: int) -> None:
        self.resolution = resolution
        self.losses: dict[int, Losses] = {}

    def should_record(self, update: int) -> bool:
        return update % self._get_spacing(update) == 0

    def get_next_update(self, update: int) -> int:
        """Return the first measured update after `update`."""
        spacing = self._get_spacing(update)
        return (update // spacing + 1) * spacing

    def truncate(self, last_update: int) -> None:
        self.losses = {u: losses for u, losses in self.losses.items() if u <= last_update}

    def get_uniform_sample(self) -> dict[int, Losses]:
        """Return fewer than `resolution` equally spaced measurements, from update 1 on."""
        spacing = self._get_spacing(max(self.losses, default=0))
        return {u: losses for u, losses in self.losses.items() if u and u % spacing == 0}

    def _get_spacing(self, update: int) -> int:
        return 1 << (update // self.resolution).bit_length()
