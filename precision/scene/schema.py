"""Every key that describes a case, with its type, default and meaning. See keys.py for how to read a type.

A case file, `case_from_arrays`, a capture and the command line all fill a `CaseDescription`, and `case_of`
builds the case from it. An array is `Any` here: its shape depends on others, and is checked where it is used.
"""

import sys
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from precision.errors import InputError
from precision.scene.keys import changed, choice, exact_number, finite_number, key, numbers, whole_number
from precision.scene.objects import DepthBuffer, Object

MAX_VIEWPORT = 32768
MAX_TEXTURE_SIZE = 2**31
MAX_SUBDIVISIONS = 256
MAX_LINE = 2**31
KINDS = ("texture", "color", "direction", "value", "integer", "depth")
QUALIFIERS = ("smooth", "noperspective", "flat")  # those that a user's attribute can have
SAMPLINGS = ("centroid", "sample")  # the qualifiers that move a value away from the pixel's centre
APIS = {
    "gl": {"depth_range": "minus-one-to-one", "y_axis": "up", "provoking": "last"},
    "d3d": {"depth_range": "zero-to-one", "y_axis": "up", "provoking": "first"},
    "vulkan": {"depth_range": "zero-to-one", "y_axis": "down", "provoking": "first"},
}


def _viewport(given: Any) -> tuple[int, ...]:
    side = partial(whole_number, most=MAX_VIEWPORT)
    return numbers(given, 2, "a width and a height, such as [1920, 1080]", side)


def _positive(given: Any) -> Fraction:
    if (number := finite_number(given)) <= 0:
        raise InputError(f"must be greater than 0, not {given}")
    return number


def _tolerance(given: Any) -> Fraction:
    if not sys.float_info.min <= (tolerance := finite_number(given)) <= sys.float_info.max:
        raise InputError(f"a tolerance must be above 0 and within float64's range, not {given}")
    return tolerance


def _texture_size(given: Any) -> Any:
    """One size, or a list with one for each component."""
    size = partial(whole_number, most=MAX_TEXTURE_SIZE)
    return list(map(size, given)) if isinstance(given, list | tuple) else size(given)


def _qualifier(given: Any) -> str:
    """Such as `flat`, `centroid` or `noperspective centroid`."""
    words = [choice("qualifier", word, QUALIFIERS + SAMPLINGS) for word in str(given).split() or [""]]
    for kind in QUALIFIERS, SAMPLINGS:
        if len(clash := [word for word in words if word in kind]) > 1:
            raise InputError(f"cannot be both {clash[0]} and {clash[1]}")
    return " ".join(words)


def _kind(given: Any) -> str:
    return choice("kind", str(given).lower().replace("colour", "color"), KINDS)


def _number_name(given: Any) -> str:
    from precision.numbers.names import number

    return number(given).name


def _per_axis(given: Any) -> tuple[Fraction, ...]:
    pair = given if isinstance(given, list) else [given, given]
    return numbers(pair, 2, "a number, or one for each of the ground's two axes")


Api = Literal["gl", "d3d", "vulkan"]
DepthRange = Literal["minus-one-to-one", "zero-to-one"]
YAxis = Literal["up", "down"]
Provoking = Literal["first", "last"]
Topology = Literal["list", "strip", "fan"]
Viewport = Annotated[tuple[int, int], _viewport]
Samples = Annotated[int, partial(choice, "number of samples", known=(1, 2, 4, 8, 16))]
Positive = Annotated[Fraction, _positive]
Vector = Annotated[tuple[Fraction, ...], partial(numbers, count=3, expected="3 numbers")]
PerAxis = Annotated[tuple[Fraction, ...], _per_axis]
Subdivisions = Annotated[int, partial(whole_number, most=MAX_SUBDIVISIONS)]
Line = Annotated[int, partial(whole_number, most=MAX_LINE)]
Qualifiers = dict[str, Annotated[str, _qualifier] | None]
Sizes = dict[str, Annotated[Any, _texture_size] | None]
Kinds = dict[str, Annotated[str, _kind] | None]
Tolerances = dict[str, Annotated[Fraction, _tolerance] | None]
NumberNames = dict[str, Annotated[str, _number_name] | None]


@dataclass(frozen=True, eq=False, kw_only=True)
class Conventions:
    """What a case is drawn into, and by whose rules. A `Case` has each of these as a field."""

    viewport: Viewport = key("The width and height in pixels.", option="--viewport WxH")
    api: Api = key("gl, d3d or vulkan. A capture needs it.", "gl", "--api A")
    depth_range: DepthRange = key("The range of clip z/w, if it is not the API's.", None)
    y_axis: YAxis = key("Where clip y points in the picture, if not as in the API.", None)
    provoking: Provoking = key("The vertex that gives a flat value, if it is not the API's.", None)
    samples: Samples = key("Samples in a pixel: 1, 2, 4, 8 or 16.", 1, "--samples N")
    depth_buffer: DepthBuffer | None = key("unorm16, unorm24 or float32.", None, "--depth-buffer F")

    def __post_init__(self) -> None:
        for name, usual in APIS[self.api].items():
            object.__setattr__(self, name, getattr(self, name) or usual)

    @property
    def front_face(self) -> Literal["clockwise", "counterclockwise"]:
        """How the vertices of a front face run in the picture, by the API's default."""
        return "clockwise" if self.api == "d3d" else "counterclockwise"


@dataclass(frozen=True, eq=False, kw_only=True)
class UsesTable:
    """What is said of outputs by name: of a whole vector, as `uv`, or of one component, as `uv.x`."""

    qualifiers: Qualifiers = key("smooth, noperspective, flat, centroid or sample.", {}, "--qualifier NAME=Q")
    texture_size: Sizes = key("Texels per unit of an attribute.", {}, "--texture-size NAME=N")
    kinds: Kinds = key("texture, color, direction, value or integer. Default: guessed.", {}, "--kind NAME=K")
    tolerance: Tolerances = key("The least error that matters.", {}, "--tolerance NAME=E")
    storage: NumberNames = key("The type that holds it at the vertices.", {})
    varying: NumberNames = key("The type that it is rounded to at a pixel.", {})


@dataclass(frozen=True)
class LookAtTable:
    """A look-at camera. `Camera.look_at` has the defaults."""

    eye: Vector = key("Where it stands.", None)
    target: Vector = key("A point that it faces.", None)
    up: Vector = key("The direction that it shows upward.", None)
    fov_y_degrees: Positive = key("The angle from the bottom of the picture to the top.", None)
    near: Positive = key("The distance to the near plane.", None)
    far: Annotated[Fraction | float, exact_number] = key("The distance to the far plane, or inf.", None)
    handedness: Literal["right", "left"] = key("Of the world.", None)
    reversed_depth: bool = key("Whether depth falls with distance.", None)


@dataclass(frozen=True)
class CameraTable(LookAtTable):
    """`[camera]`: a look-at camera, or one matrix, or two."""

    matrix: Any = key("From world space to clip space. From Python, a whole `Camera` will do.", None)
    view: Any = key("From world space to the eye's.", None)
    projection: Any = key("From the eye's space to clip space.", None)


@dataclass(frozen=True, eq=False, kw_only=True)
class ShaderKeys:
    """How a draw's shaders are compiled, and what they are given: in `[shader]` and in `[[draw]]`."""

    defines: dict[str, Any] = key("Macros by name.", {})
    includes: list[Path] = key("Folders to search for #include.", [])
    highp: list[str] = key("Variables of the fragment shader to raise to highp.", [])
    clamp_pow: list[Line] = key("Lines of the fragment shader on which pow takes max(x, 0.0).", [])
    uniforms: dict[str, Any] = key("Numbers by name. A struct or a block is a table.", {})


@dataclass(frozen=True, eq=False, kw_only=True)
class DeviceKeys:
    """What the device that runs the shaders is like."""

    mediump: Any = key("The number type of mediump and lowp.", "float16")
    accuracy: str | None = key("vulkan, wgsl, gles or d3d11: built-ins are as wrong as that allows.", None)


@dataclass(frozen=True, eq=False, kw_only=True)
class ShaderTable(DeviceKeys, ShaderKeys):
    """`[shader]`: a fragment shader, and what it is given."""

    fragment: Path = key('The shader\'s file, such as "water.frag".')
    entry: str | None = key("Which entry point, if the file has several fragment shaders.", None)
    textures: dict[str, Any] = key("By name: a file, a number, a colour or an array.", {})
    text: str | None = key("A source that stands for the file's, as `advise` writes one.", None)

    HINTS: ClassVar = {
        "vertex": "a case runs only a fragment shader; measure a vertex shader alone, with --input"
    }


@dataclass(frozen=True, eq=False, kw_only=True)
class CaseDescription(UsesTable, Conventions):
    """All of a case but its triangles."""

    depth: bool = key("Measure window depth too.", False, "--depth")
    reversed_depth: bool = key("Nearer is greater depth.", False, "--reversed-depth")
    camera: CameraTable | None = key("With one, positions are in world space.", None)
    shader: ShaderTable | None = key("What runs on the interpolated values.", None)
    edit: list[dict[str, Any]] = key("Exact changes to the vertices, in order; see edits.py.", [])


@dataclass(frozen=True, eq=False, kw_only=True)
class Capture(CaseDescription):
    """What a RenderDoc export does not record."""

    topology: Topology = key("list, strip or fan. A capture needs it.", option="--topology T")


@dataclass(frozen=True, eq=False, kw_only=True)
class VertexTable:
    """Vertices as arrays, in the shapes that `case_from_arrays` takes."""

    positions: Any = key("For each vertex, clip x, y, z, w; or with a camera, world x, y, z.")
    weights: Any = key("For each vertex, 1 for a point and 0 for a direction.", None)
    attributes: dict[str, Any] = key("By name: a number or a vector for each vertex.", {})
    qualifiers: Qualifiers = key("How those are interpolated.", {})


@dataclass(frozen=True, eq=False)
class GroundTable:
    """`[ground]`: a level rectangle."""

    size: PerAxis = key("The length of a side.")
    repeats: PerAxis = key("How often the texture repeats along a side.")
    height: Fraction = key("Its place along the normal.", Fraction(0))
    centre: PerAxis = key("Its middle.", (0, 0))
    subdivisions: Subdivisions = key("Quads along each side.", 1)
    normal: Literal["y", "z"] | None = key("The axis that it faces: y, unless the camera's up is z.", None)


@dataclass(frozen=True, eq=False, kw_only=True)
class GeometryKeys:
    """The triangles of a file or of one object, in the order of drawing."""

    triangle: list[VertexTable] = key("Triangles, one at a time.", [])
    ground: GroundTable | None = key("A textured plane.", None)
    mesh: Path | None = key("A glTF, OBJ or PLY file.", None)


@dataclass(frozen=True, eq=False, kw_only=True)
class ObjectTable(GeometryKeys, VertexTable, Object):
    """`[[object]]`."""

    name: str = key("What reports call it. By default it is numbered.", None)
    positions: Any = key("Its own vertices, which are drawn before its other geometry.", None)
    faces: Any = key("Three indices of those for each triangle.", None)

    def __post_init__(self) -> None:
        if self.positions is None and (stray := changed(self).keys() & {"faces", "weights", "attributes"}):
            raise InputError(f"{min(stray)}: goes with positions, which this object lacks")


@dataclass(frozen=True, eq=False, kw_only=True)
class CaseFile(GeometryKeys, CaseDescription):
    """The top of a TOML case file."""

    object: list[ObjectTable] = key("Triangles with a state of their own, drawn after all others.", [])
