"""A frame as the recorder hands it over. It comes from a page, so it is checked.

Fixed state and sampling come in a case's own keys, whose values are checked as any case's are.
"""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from precision.errors import InputError
from precision.limits import MAX_DRAWS, MAX_TARGETS
from precision.scene.schema import MAX_VIEWPORT

MAX_BYTES = 2**31  # of all buffers and textures together
MAX_TEXT = 2**28  # characters, of the shaders and the draws' state
MAX_VERTICES = 2**26  # of one draw, and its instances

Index = Annotated[int, Field(ge=0, le=MAX_BYTES)]
Count = Annotated[int, Field(ge=0, le=MAX_VERTICES)]
Side = Annotated[int, Field(ge=1, le=MAX_VIEWPORT)]
UpToFour = Annotated[int, Field(ge=1, le=4)]
Word = Annotated[str, Field(pattern=r"^\w{1,64}$")]  # one of WebGL's constants, in lower case
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9_.\[\]]{1,1024}$")]
Color = tuple[float, float, float, float]
Number = Literal["float", "int", "unsigned_int", "bool"]
# The keys of a `[[draw]]` that a page may give. None of them names a file.
StateKey = Literal[
    "viewport", "scissor", "depth_range", "cull", "front_face", "bias", "alpha_to_coverage", "depth_test",
    "depth_write", "stencil", "stencil_back", "blend", "blend_equation", "blend_color", "color_mask",
]  # fmt: skip


class Image(BaseModel):
    """Four numbers a texel, with the row at v = 0 first."""

    type: Literal["uint8", "uint32", "int32", "float32"]
    size: tuple[Side, Side, Side]
    blob: Index


class RecordedSurface(BaseModel):
    """What is drawn into: the canvas's colour or depth, a renderbuffer, or one image of a texture."""

    format: Word
    size: tuple[Side, Side]
    samples: Annotated[int, Field(ge=0, le=16)]
    before: Image | None


class Attachments(BaseModel):
    colors: Annotated[list[Index | None], Field(max_length=16)]
    depth: Index | None
    stencil: Index | None

    @property
    def tested(self) -> int | None:
        """The surface of the depth and the stencil, which WebGL keeps together."""
        return self.stencil if self.depth is None else self.depth

    @property
    def surfaces(self) -> list[int]:
        return [each for each in (*self.colors, self.tested) if each is not None]


class SamplerUniform(BaseModel):
    """With the `surfaces` that this frame drew its texture in, or else its `levels`; or unbound."""

    name: Name
    kind: Literal["2d", "cube", "3d", "array"]
    format: Word = "rgba8"
    sampling: dict[str, Any] | None = None
    surfaces: list[Index] = []
    levels: Annotated[list[Image], Field(max_length=16)] = []
    drawn_in: list[Index] = []


class Uniform(BaseModel):
    name: Name
    is_array: bool
    columns: UpToFour
    rows: UpToFour
    number: Number
    values: list[float]


class ConstantColumn(BaseModel):
    constant: Color


class Stream(BaseModel):
    """Where values lie in a buffer."""

    blob: Index
    offset: Index
    type: Word
    size: UpToFour = 1
    stride: Annotated[int, Field(ge=0, le=255)] = 0
    normalized: bool = False
    divisor: Index = 0


class Attribute(BaseModel):
    name: Name
    rows: UpToFour
    columns: Annotated[list[Stream | ConstantColumn], Field(min_length=1, max_length=4)]


class Pictures(BaseModel):
    colors: list[Image | None]
    depth: Image | None


class RecordedStep(BaseModel):
    """The last of a run of steps into one framebuffer has the browser's pictures `after` it."""

    framebuffer: Attachments
    keys: dict[StateKey, Any]
    after: Pictures | None = None


class DrawCall(RecordedStep):
    step: Literal["draw"]
    vertex: Index
    fragment: Index
    mode: Word
    first: Index
    count: Count
    instances: Count
    indices: Stream | None = None
    attributes: list[Attribute]
    uniforms: list[Uniform]
    samplers: list[SamplerUniform]
    clip_from_zero: bool
    changed: Index | None  # a blob with a bit for each pixel


class ClearCall(RecordedStep):
    step: Literal["clear"]
    color: Color | None = None
    depth: float | None = None
    stencil: int | None = None


class BlitCall(RecordedStep):
    step: Literal["blit"]
    source: Attachments
    rectangle: tuple[int, int, int, int]
    color: bool
    depth: bool
    stencil: bool
    filter: Word


Call = DrawCall | ClearCall | BlitCall


class Recording(BaseModel):
    version: Literal[1, 2]
    renderer: Annotated[str, Field(max_length=500)]
    seconds: Annotated[float, Field(allow_inf_nan=False)]
    screen: Index
    picture: Image
    surfaces: Annotated[list[RecordedSurface], Field(max_length=2 * MAX_TARGETS)]
    sources: list[str]
    steps: Annotated[list[Annotated[Call, Field(discriminator="step")]], Field(max_length=MAX_DRAWS)]
    blob_sizes: list[Index]
    blobs: list[bytes] = []

    def texels(self, image: Image) -> np.ndarray:
        """As (layers, height, width, 4)."""
        return np.frombuffer(self.blobs[image.blob], image.type).reshape(*image.size[::-1], 4)


def unusable(what: str) -> InputError:
    return InputError(f"the page handed over a frame that cannot be used: {what}")


def parse_recording(text: str) -> Recording:
    """All but the blobs."""
    try:
        recording = Recording.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        raise unusable(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    if sum(recording.blob_sizes) > MAX_BYTES:
        raise unusable(f"its textures and buffers are past the limit of {MAX_BYTES >> 20:,} MiB")
    return recording
