"""A study's parameters: the keyword defaults of its functions, and `--set name=value`."""

import inspect
import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from pydantic import PydanticUserError, TypeAdapter, ValidationError

from precision.errors import InputError

LARGEST_EXPONENT = 5000


@dataclass(frozen=True)
class Parameter:
    """One keyword default. `kind` is its annotation or, failing that, the type of the default."""

    name: str
    default: Any
    kind: Any

    def parse(self, text: str) -> Any:
        """The value that `--set name=text` means."""
        try:
            return _parse(text, self.kind)
        except (ValueError, ArithmeticError, PydanticUserError) as error:
            reason = error.errors()[0]["msg"].lower() if isinstance(error, ValidationError) else error
            example = f"the default is {self.name}={show(self.default)}"
            raise InputError(f"--set {self.name}={text}: {reason}; {example}") from None


def declared_by(function: Callable[..., Any]) -> dict[str, Parameter]:
    """The parameters that a function's keyword defaults declare."""
    return {
        name: Parameter(name, p.default, _kind_of(p.default) if p.annotation is p.empty else p.annotation)
        for name, p in inspect.signature(function, eval_str=True).parameters.items()
        if p.default is not p.empty
    }


def split_docstring(docstring: str) -> tuple[str, dict[str, str]]:
    """The text without its Parameters section, and what that section says each parameter means."""
    text, *section = re.split(r"^Parameters\n-{3,}\n", docstring, maxsplit=1, flags=re.MULTILINE)
    entry = re.compile(r"\n*(\w+(?:, *\w+)*)(?: *:.*)?\n((?: +.*\n?)+)")  # names, then indented lines
    rest = "".join(section)
    meanings: dict[str, str] = {}
    while found := entry.match(rest):
        meanings |= {name.strip(): " ".join(found[2].split()) for name in found[1].split(",")}
        rest = rest[found.end() :]
    return (text + rest.lstrip("\n")).strip(), meanings


def split_settings(settings: Sequence[str]) -> dict[str, str]:
    """Each `name=value` of the command line, with the value still as text."""
    for setting in settings:
        if "=" not in setting:
            raise InputError(f"--set {setting}: write it as name=value")
    return {name.strip().replace("-", "_"): text for name, text in (s.split("=", 1) for s in settings)}


def show(value: Any) -> str:
    """A value as `--set` takes it."""
    value = value.tolist() if hasattr(value, "tolist") else value
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


def plain(value: Any) -> Any:
    """A value as JSON can hold it."""
    if isinstance(value, list | tuple | range):
        return [plain(item) for item in value]
    if isinstance(value, int | str | None) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return plain(value.tolist()) if hasattr(value, "tolist") else str(value)


def _kind_of(default: Any) -> Any:
    default = default.tolist() if hasattr(default, "tolist") else default
    if isinstance(default, list | tuple | range):
        return Sequence[_kind_of(default[0]) if default else str]  # type: ignore[misc]
    if default is None:
        return int | float | str | None
    return int | float if type(default) is int else type(default)


def _parse(text: str, kind: Any) -> Any:
    text, origin, arguments = text.strip().strip("'\""), get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        if NoneType in arguments and text.lower() == "none":
            return None
        *others, last = (option for option in arguments if option is not NoneType)
        for option in others:
            with suppress(ValueError):
                return _parse(text, option)
        return _parse(text, last)
    if (origin or kind) in (Sequence, list, tuple):
        items = [item for item in text.strip("[]()").split(",") if item.strip()]
        kinds = arguments if origin is tuple and ... not in arguments else None
        if not items or (kinds and len(kinds) != len(items)):
            raise ValueError(f"expected {len(kinds) if kinds else 'one or more'} values, with commas between")
        values = map(_parse, items, kinds or [arguments[0] if arguments else str] * len(items))
        return list(values) if (origin or kind) is list else tuple(values)
    if kind is float and text.lower().lstrip("+-") in ("inf", "infinity"):
        return float(text)
    if kind in (int, float, Fraction):
        value = _rational(text)
        if kind is int and value.denominator != 1:
            raise ValueError(f"{text!r} is not a whole number")
        return kind(value)
    if origin is Literal:
        return TypeAdapter(kind).validate_python(next((a for a in arguments if str(a) == text), text))
    return TypeAdapter(kind).validate_python(text)


def _rational(text: str) -> Fraction:
    """`0.1`, `1e6`, `1_000` or `1/3`, exactly."""
    try:
        # Fraction would work out 1e999999999 digit by digit.
        if "/" in text or abs(Decimal(text).adjusted()) <= LARGEST_EXPONENT:
            return Fraction(text)
    except (ValueError, ArithmeticError):
        raise ValueError(f"{text!r} is not a number") from None
    raise ValueError(f"the exponent of {text!r} is beyond ±{LARGEST_EXPONENT}")
