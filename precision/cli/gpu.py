"""Commands."""

from collections.abc import Callable

commands: list[Callable[..., None]] = []
