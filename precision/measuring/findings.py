"""What a summary can say beyond its figures, as plain data. The report puts it into words."""

from dataclasses import dataclass


@dataclass(frozen=True)
class OtherRoundings:
    """The range of the worst slide that reaches the floor, over the same picture rounded in other ways."""

    least_px: float  # the picture as it was drawn is one of them
    most_px: float
    tries: int


@dataclass(frozen=True)
class Coarse:
    """A number so large that its type's step accounts for an error."""

    what: str  # "value" at the pixel, "vertex value", "position" or "clip position"
    size: float
    type: str
    step: float
    name: str = ""  # of the varying, where the error is in a shader's result


@dataclass(frozen=True)
class Culprit:
    """The operation of a shader that first gives no finite number, or else has the largest share."""

    variable: str
    file: str
    line: int
    operation: str
    type: str
    value: float


@dataclass(frozen=True)
class Cause:
    """The largest of the budget's causes, at a pixel where the error shows."""

    stage: str  # or "vertex", where the case itself holds a NaN or an infinity
    rounding: bool  # if not, exact arithmetic would do the same
    coarse: Coarse | None
    culprit: Culprit | None = None  # where the stage is "shader"


@dataclass(frozen=True)
class Lost:
    triangle: int
    cause: str  # "position", "distance", "cut w", "given w", "window", "edges" or "dropped"


@dataclass(frozen=True)
class Suspect:
    """Something in the case itself that looks like a mistake."""

    kind: str  # "area", "lone w" or "z"
    triangles: list[int]
    pixels: int = 0  # "area": how many they cover once they are rounded to `type`
    type: str = ""
    w: tuple[float, ...] = ()  # "lone w": those of the first triangle
    cut_share: float = 0.0  # "z": of their pixels, those that the depth planes cut away
