"""Results that are kept for the next drawing of a frame, within a limit on their memory."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

T = TypeVar("T")

MOST_BYTES = 2**28


class Memo:
    """What was used longest ago goes first."""

    def __init__(self) -> None:
        self._kept: dict[Hashable, tuple[Any, int]] = {}
        self._bytes = 0

    def get(self, key: Hashable) -> Any:
        if key not in self._kept:
            return None
        self._kept[key] = self._kept.pop(key)
        return self._kept[key][0]

    def made(self, key: Hashable, make: Callable[[], T], size: Callable[[T], int]) -> T:
        """What is kept under a key, or else is made now. `size` gives its bytes."""
        if key in self._kept:
            return self.get(key)
        result = make()
        self._kept[key] = result, size(result)
        self._bytes += self._kept[key][1]
        while self._bytes > MOST_BYTES:
            self._bytes -= self._kept.pop(next(iter(self._kept)))[1]
        return result
