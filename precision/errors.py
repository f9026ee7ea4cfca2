"""The one exception that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message is one line naming the cause and the place; commands exit with 2."""


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest one suggested."""
    choices = list(known)
    nearest = get_close_matches(str(name).lower(), choices, n=1) or [
        c for c in choices if name and c.startswith(str(name))
    ]
    hint = f" (did you mean {nearest[0]!r}?)" if nearest else ""
    return InputError(f"unknown {kind} {name!r}{hint}; choose from {', '.join(choices)}")
