"""Keys and their checks. A table is a dataclass, each key is a field of it, and a key's type is its check.

Beside those in `SCALARS`, a type is a `Literal` of choices, another table, `list[T]`, `dict[str, T]` for
values by name, `T | None`, or `Annotated[T, check]`. For the sake of `--help`, it loads no NumPy.
"""

import os
import re
import reprlib
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import MISSING, Field, field, fields, is_dataclass
from decimal import Decimal
from fractions import Fraction
from numbers import Real
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from precision.errors import InputError, unknown

Check = Callable[[Any], Any]  # gives the value that is meant, or raises `InputError`


def key(help: str, default: Any = MISSING, option: str | None = None) -> Any:
    """A key, required if it has no default. With an `option`, as `--api A`, the command line has it too."""
    words = {"help": help, "option": option}
    if isinstance(default, list | dict):
        return field(default_factory=type(default), metadata=words)
    return field(default=default, metadata=words)


def keys_of(table: Any) -> dict[str, Field[Any]]:
    return {each.name: each for each in fields(table) if each.metadata}


def among(table: type, given: Mapping[str, Any]) -> dict[str, Any]:
    """The entries of `given` that are keys of a table."""
    return {name: given[name] for name in keys_of(table) if name in given}


def changed(table: Any) -> dict[str, Any]:
    """The keys of a filled table that are not at their defaults, with their values."""
    values = ((name, getattr(table, name), _default(each)) for name, each in keys_of(table).items())
    return {name: x for name, x, default in values if x is not None and (default is None or x != default)}


def checked(kind: Any, given: Any, name: str = "", hints: Mapping[str, str] = {}) -> Any:
    """`given` as a value of the type `kind`, or an error that starts with its `name`.

    `hints` has what to say of some keys, in place of "unknown", wherever they do not belong.
    """
    form, parts = get_origin(kind), get_args(kind)
    if form in (Union, UnionType):
        return None if given is None else checked(parts[0], given, name, hints)
    if form is Literal:
        return choice(name, given, parts)
    if form is list:
        if isinstance(given, Mapping) and (is_dataclass(parts[0]) or get_origin(parts[0]) is dict):
            raise InputError(f"{name}: start each {name} with [[{name}]], in double brackets")
        if not isinstance(given, list | tuple):
            raise InputError(f"{name}: expected a list in [brackets]")
        return [checked(parts[0], each, f"{name}[{i}]", hints) for i, each in enumerate(given)]
    with place(name):
        if form is dict:
            if not isinstance(given, Mapping):
                raise InputError("expected a table of name = value")
            if not all(isinstance(each, str) and each for each in given):
                raise InputError("each name must be text, and none can be empty")
            return {each: checked(parts[1], x, repr(each), hints) for each, x in given.items()}
        if is_dataclass(kind):
            return _filled(kind, given, hints)
        return (parts[1] if form is Annotated else SCALARS[kind])(given)


def _filled(table: Any, given: Any, hints: Mapping[str, str]) -> Any:
    if isinstance(given, table):
        return given
    keys = keys_of(table)
    if not isinstance(given, Mapping):
        raise InputError(f"expected a table of {', '.join(keys)}")
    for name in given:
        if name not in keys:
            hint = getattr(table, "HINTS", {}).get(name) or hints.get(name)
            raise InputError(hint) if hint else unknown("key", name, keys)
    for name, each in keys.items():
        if name not in given and _default(each) is MISSING:
            raise InputError(f"{name}: this key is required. {each.metadata['help']}")
    return table(**{name: checked(keys[name].type, x, name, hints) for name, x in given.items()})


def _default(key: Field[Any]) -> Any:
    return key.default if key.default_factory is MISSING else key.default_factory()


@contextmanager
def place(name: object) -> Iterator[None]:
    """Put `name` in front of any input error raised inside, so that nested places read as a path."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}" if name else str(error)) from None


def choice(kind: str, given: object, known: Collection[Any]) -> Any:
    """The one of `known` that `given` names, in any letter case and with `_` for `-` or the other way."""
    for each in known:
        if str(each).replace("_", "-") == str(given).strip().lower().replace("_", "-"):
            return each
    raise unknown(kind, given, map(str, known))


def exact_number(given: Any) -> Fraction | float:
    """What `given` means: text as typed, a float as its own binary value. Only NaN and ±∞ are floats."""
    from precision.numbers.literal import exact_scalar

    if isinstance(given, str | Decimal) and re.fullmatch(r"[+-]?(nan|inf|infinity)", str(given).lower()):
        return float(given)
    if isinstance(given, bool) or not isinstance(given, str | Decimal | Real):
        raise InputError(f"expected a number, not {reprlib.repr(given)}")
    return exact_scalar(given)


def finite_number(given: Any) -> Fraction:
    if not isinstance(number := exact_number(given), Fraction):
        raise InputError(f"must be finite, not {number}")
    return number


def whole_number(given: Any, most: int) -> int:
    """A whole number from 1 to `most`."""
    number = finite_number(given)
    if number.denominator != 1 or not 1 <= number <= most:
        shown = reprlib.repr(given) if isinstance(given, int) else given
        raise InputError(f"must be a whole number from 1 to {most}, not {shown}")
    return int(number)


def numbers(given: Any, count: int, expected: str, check: Check = finite_number) -> tuple[Any, ...]:
    """A list or an array of so many numbers."""
    items = given.tolist() if hasattr(given, "tolist") else given
    if isinstance(items, str | Mapping) or not isinstance(items, Collection) or len(items) != count:
        raise InputError(f"expected {expected}")
    return tuple(map(check, items))


def _flag(given: Any) -> bool:
    if str(given).lower() not in ("true", "false"):  # as text, so that NumPy's are taken too
        raise InputError("expected true or false")
    return str(given).lower() == "true"


def _text(given: Any) -> str:
    if not isinstance(given, str | os.PathLike):
        raise InputError("expected text in quotes")
    return os.fspath(given)


SCALARS: dict[Any, Check] = {
    Any: lambda given: given,
    bool: _flag,
    str: _text,
    Path: lambda given: Path(_text(given).replace("\\", "/")),
    Fraction: finite_number,
}
