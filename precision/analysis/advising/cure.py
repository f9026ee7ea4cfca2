"""What a cure is. A *kind* of cure is a function that looks at what is wrong, and yields `Cure`s.

It yields nothing where it does not apply, and otherwise its strengths, the mildest first. A kind for a case
takes a `Situation`, and is named in `kinds.KINDS`. One for a frame takes a `Fault`, and is named in
`frames.search.KINDS`. One that changes a shader's text is written once for all, in `shader_cures`.
"""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from precision.errors import unknown
from precision.measuring import Config
from precision.scene.case import Case
from precision.scene.edits import Edit, edited
from precision.scene.frames.frame import Frame
from precision.scene.outputs import Component
from precision.verdict import AttributeSummary, Summary

# What a cure can cost, the cheapest first.
COSTS = CONSTANT, SHADER, OWN_CHOICE, BANDWIDTH, TRIANGLES, VIEW, REBUILD, RASTERIZER = (
    "a constant or a keyword",
    "a line of code",
    "a change to your own rasterizer or settings",
    "more bits per value",
    "more triangles",
    "the view of anything nearer",
    "new geometry and a divide in the shader",
    "a rasterizer of your own",
)
GEOMETRY = "triangles"  # the target of every cure that replaces them


@dataclass(frozen=True)
class Cure:
    """One change, at one strength."""

    action: str  # what to do, in words
    cost: str
    code: str  # the few lines of shader or CPU code that do it
    frame: Frame | None = None  # a frame as it is cured; a case takes `edit`, `change` and `options`
    unlucky: Frame | None = None  # that frame at another moment, which may suit this cure less well
    edit: Edit = field(default_factory=dict)  # of the vertices, as a case file's `[[edit]]` table
    change: Callable[[Case], Case] | None = None  # of anything else in the case, such as its camera
    options: Mapping[str, Any] = field(default_factory=dict)  # keywords of `pr.measure`
    caveat: str = ""
    alters: str = ""  # how it changes the picture in a way that this frame's errors do not tell, if it does
    changes_values: bool = False  # so it is also judged against the values that were asked for
    target: str = ""  # what it replaces; cures of one target are alternatives, and are never combined
    kind: str = ""  # filled in from `KINDS`

    def applied(self, case: Case) -> Case:
        """Raises `InputError` if this cure does not fit the case."""
        return edited(self.change(case) if self.change else case, [self.edit])


class Situation(NamedTuple):
    """A case as it now stands, and what was measured on it."""

    case: Case  # of a large scene, only some triangles
    config: Config
    given: Mapping[str, Any]  # the keywords of `pr.measure` that the user gave
    summary: Summary
    typical: Mapping[str, float]  # each component's median true value
    scene: Case  # all of it, as it was given

    @property
    def rasterizer_cost(self) -> str:
        """Whoever names a method, and no device profile, has a rasterizer's code to change."""
        return OWN_CHOICE if "method" in self.given and "profile" not in self.given else RASTERIZER

    def showing(self, *reasons: str) -> list[tuple[Component, AttributeSummary]]:
        """The interpolated components, window depth apart, that show for any of these reasons, or at all."""
        pairs = zip(self.case.components, self.summary.attributes, strict=False)
        mixed = ((c, found) for c, found in pairs if c.qualifier in ("smooth", "noperspective"))
        return [(c, found) for c, found in mixed if set(found.shows) & set(reasons or found.shows)]


def check_kinds(asked: Collection[str] | None, known: Collection[str]) -> None:
    for kind in set(asked or ()).difference(known):
        raise unknown("cure", kind, known)


def depth_is_read(case: Case) -> str:
    """What a cure that changes every depth alters."""
    is_read = case.shading and "depth" in case.shading.reads
    return "The shader reads gl_FragCoord.z, and must be changed to match." if is_read else ""


def variable(name: str) -> str:
    """A component's name as a shader would spell it."""
    return re.sub(r"[^A-Za-z0-9_.]+|^(?=[0-9])", "_", name)


def declarations(qualifiers: str, case: Case, names: Collection[str]) -> str:
    """A GLSL declaration of each attribute that has one of these names, or a component that does."""
    lines, named = [], (c.attribute for c in case.components if c.name in names or c.attribute in names)
    for attribute in dict.fromkeys(named):
        size = len({c.name for c in case.components if c.attribute == attribute})
        lines.append(f"{qualifiers} {f'vec{size}' if size > 1 else 'float'} {variable(attribute)};")
    return "\n".join(lines)
