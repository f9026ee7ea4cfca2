"""What a case says of its outputs by name: how each is interpolated, what it is for, and what holds it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from precision.errors import InputError, unknown
from precision.scene.case import Case
from precision.scene.keys import changed, checked, place
from precision.scene.outputs import Output
from precision.scene.schema import SAMPLINGS, UsesTable

AnOutput = TypeVar("AnOutput", bound=Output)

FIELDS = {"qualifiers": "qualifier", "kinds": "kind"}  # of an output, where they are not named as the key


def with_uses(case: Case, **tables: Mapping[str, Any] | None) -> Case:
    """`case` with some keys of `UsesTable` applied to the outputs that they name."""
    uses = checked(UsesTable, {key: table for key, table in tables.items() if table is not None})
    for key, table in changed(uses).items():
        field = FIELDS.get(key, key)
        takers = [each for each in case.outputs if hasattr(each, field)]
        if key == "qualifiers":  # window depth keeps its own
            takers = [each for each in case.components if each.qualifier != "depth"]
        with place(key):
            new = {each: _with(each, field, x, takers) for each, x in matched(takers, table) if x is not None}
        case = case.with_outputs(new.get(each, each) for each in case.outputs)
    return case


def with_qualifiers(case: Case, qualifiers: Mapping[str, Any]) -> Case:
    return with_uses(case, qualifiers=qualifiers) if qualifiers else case


def _with(output: Output, field: str, given: Any, outputs: Sequence[Output]) -> Output:
    changes = {field: given}
    if field == "qualifier":
        named = {"sampling" if word in SAMPLINGS else "qualifier": word for word in given.split()}
        changes = {"sampling": "centre"} | named
    elif isinstance(given, list):  # a texture's size along each axis
        axes = list(dict.fromkeys(each.name for each in outputs if each.attribute == output.attribute))
        if len(given) != len(axes):
            raise InputError(f"{output.name!r}: expected one size for each of {axes}, but got {len(given)}")
        changes = {field: given[axes.index(output.name)]}
    return replace(output, **changes)


def matched(outputs: Sequence[AnOutput], settings: Mapping[str, Any]) -> list[tuple[AnOutput, Any]]:
    """Each output with its setting: its own, else its attribute's, else None."""
    known = dict.fromkeys(name for c in outputs for name in (c.attribute, c.name))
    for name in settings:
        if name not in known:
            raise unknown("attribute", name, known) if known else InputError(f"no attribute {name!r}")
    return [(c, settings.get(c.name, settings.get(c.attribute))) for c in outputs]
