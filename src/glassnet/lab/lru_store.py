"""A bounded, thread-safe store for what the pages have opened or uploaded."""

from collections import OrderedDict
from threading import Lock


class LruStore[Value]:
    """Holds up to `capacity` values by key, and evicts the least recently used."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._values: OrderedDict[str, Value] = OrderedDict()
        self._lock = Lock()

    def put(self, key: str, value: Value) -> None:
        with self._lock:
            self._values[key] = value
            self._values.move_to_end(key)
            if len(self._values) > self._capacity:
                self._values.popitem(last=False)

    def get(self, key: str) -> Value | None:
        with self._lock:
            if key in self._values:
                self._values.move_to_end(key)
            return self._values.get(key)

    def get_values(self) -> list[Value]:
        """Return the values, most recently used first."""
        with self._lock:
            return list(reversed(self._values.values()))
