"""The options that every command on a case shares."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import Field, dataclass, fields, is_dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from precision.cli.own_method import load_method, names_a_file
from precision.errors import InputError

if TYPE_CHECKING:
    from precision.measuring import Config
    from precision.scene.case import Case
    from precision.scene.frames.frame import Frame
    from precision.verdict import Effort


def _option(metavar: str, help: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=help, show_default=False)


def _slide_limit(limit: float | None) -> float | None:
    if limit is not None and not 0 <= limit < math.inf:
        raise InputError(f"--fail-above takes a number of pixels from 0 up, not {limit}")
    return limit


Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Pixels = Annotated[
    list[str] | None, _option("X,Y", "Only this pixel; row 0 is the top. May be repeated.", "--pixel")
]
Everything = Annotated[bool, Option("--all", help="Print everything, however long that is.")]
Accuracy = Annotated[str | None, _option("API", "On any vulkan, wgsl, gles or d3d11 device.")]
Edge = Annotated[str | None, _option("API", "Built-ins as wrong as vulkan, wgsl, gles or d3d11 allows.")]
TimeLimit = Annotated[float, Option(metavar="SECONDS", help="For each proof.")]
Out = Annotated[Path | None, _option("F.parquet", "Write the error table.")]
Html = Annotated[Path | None, _option("F.html", "Write a page with pictures.")]
FailAbove = Annotated[
    float | None,
    Option(
        metavar="PX",
        help="Exit with 1 if the error shows, with PX as the slide threshold; with 2 if nothing is measured.",
        callback=_slide_limit,
    ),
]


Subject = Annotated[
    Path,
    Argument(
        metavar="CASE", help="A TOML case file or a RenderDoc CSV export. Some commands take formulas too."
    ),
]


class CaseOptions(SimpleNamespace):
    """Which case, as `path`, and what its file does not say: each key of the schema that has an option."""

    path: Path
    DEFAULT_PATH: Any = Parameter.empty

    @classmethod
    def parameters(cls) -> Iterator[Parameter]:
        yield Parameter("path", Parameter.KEYWORD_ONLY, annotation=Subject, default=cls.DEFAULT_PATH)
        for name, key in _keys_by_option().items():
            flag, _, metavar = key.metadata["option"].partition(" ")
            kind: Any = bool if not metavar else list[str] | None if "=" in metavar else str | None
            typed = Annotated[kind, _option(metavar, key.metadata["help"], flag)]
            yield Parameter(
                name, Parameter.KEYWORD_ONLY, annotation=typed, default=None if metavar else False
            )

    def read(self, accuracy: str | None = None) -> "Case":
        from precision.scene.read import not_a_frame
        from precision.scene.shaders import reshaded

        case = not_a_frame(self.read_any())
        if accuracy and not case.shading:
            raise InputError(f"--accuracy is for a shader's built-ins, and {self.path} has no [shader]")
        return reshaded(case, accuracy=accuracy) if accuracy else case

    def read_any(self) -> "Case | Frame":
        from precision.scene.read import case_or_frame_in

        given = {}
        for name, key in _keys_by_option().items():
            x = getattr(self, name)
            given[key.name] = assignments(f"--{name.replace('_', '-')}", x) if isinstance(x, list) else x
        if self.viewport is not None:
            given["viewport"] = parse_pair("--viewport", "WxH, such as 1920x1080", self.viewport)
        return case_or_frame_in(self.path, given)


class OptionalCase(CaseOptions):
    """For a command that can do without a case."""

    DEFAULT_PATH = None


def _keys_by_option() -> dict[str, Field[Any]]:
    from precision.scene.schema import Capture  # too slow for `precision --help`

    options = {key.metadata["option"]: key for key in fields(Capture) if key.metadata["option"]}
    return {option.split()[0][2:].replace("-", "_"): key for option, key in options.items()}


@dataclass
class PipelineOptions:
    """How it is drawn."""

    number: Annotated[str | None, _option("N", "The number type. Default: float32.")] = None
    method: Annotated[
        str | None,
        _option(
            "M",
            "barycentric (default), difference, plane, incremental, homogeneous, unsplit, spans<N>, affine, "
            "or your own as FILE.py:FUNCTION.",
        ),
    ] = None
    transform: Annotated[
        str | None, _option("WAY", "chain (default), premultiplied, premultiplied64 or camera-relative.")
    ] = None
    subpixel_bits: Annotated[int | None, _option("B", "Snap vertices to 1/2^B pixel. Default: off.")] = None
    storage: Annotated[
        list[str] | None,
        _option("[NAME=]N", "The type of the vertex data, or of one attribute. Default: --number."),
    ] = None
    varying: Annotated[
        list[str] | None,
        _option("[NAME=]N", "The type of the results, or of one attribute. Default: --number."),
    ] = None
    profile: Annotated[
        str | None, _option("NAME|FILE", "The settings of a real rasterizer. measure also takes all.")
    ] = None
    setting: Annotated[
        list[str] | None,
        _option("NAME=VALUE", "Any other setting, such as anchor=1 or guard_band=8.", "--set"),
    ] = None

    def keywords(self) -> dict[str, Any]:
        """The options that were given, as keywords for `pr.measure`."""
        given = {name: value for name, value in vars(self).items() if name != "setting" and value is not None}
        given |= {name: ",".join(given[name]) for name in ("storage", "varying") if name in given}
        if self.method and names_a_file(self.method):
            given["method"] = load_method(self.method)
        settings = assignments("--set", self.setting).items()
        return given | {name.replace("-", "_"): _typed(name, text) for name, text in settings}

    def config(self) -> "Config":
        from precision.measuring import Config

        return Config.of(**self.keywords())


@dataclass
class ReportOptions:
    """What `measure` and `gpu` judge and print."""

    pixel: Pixels = None
    html: Html = None
    everything: Everything = False
    as_json: Json = False
    fail_above: FailAbove = None

    @property
    def effort(self) -> "Effort":
        from precision.verdict import Effort

        return Effort.FULL if self.everything or self.as_json or self.html else Effort.BRIEF


def with_options(command: Callable[..., None]) -> Callable[..., None]:
    """Let a command take `CaseOptions` and dataclasses of options whole, while typer sees their members."""
    parameters = signature(command).parameters
    groups: dict[str, list[Parameter]] = {}
    for name, p in parameters.items():
        if p.annotation in (CaseOptions, OptionalCase):
            groups[name] = list(p.annotation.parameters())
        elif is_dataclass(p.annotation):
            groups[name] = list(signature(p.annotation).parameters.values())  # type: ignore[arg-type]
    spread = [
        each.replace(kind=p.KEYWORD_ONLY) for name, p in parameters.items() for each in groups.get(name, [p])
    ]

    @wraps(command)
    def flat(**given: Any) -> None:
        for name, members in groups.items():
            given[name] = parameters[name].annotation(**{p.name: given.pop(p.name) for p in members})
        command(**given)

    flat.__signature__ = Signature(spread)  # type: ignore[attr-defined]
    flat.__annotations__ = {p.name: p.annotation for p in spread}
    return flat


def parse_pixels(texts: list[str] | None) -> list[tuple[int, int]] | None:
    return [parse_pair("--pixel", "X,Y, such as 640,360", text) for text in texts] if texts else None


def assignments(option: str, texts: list[str] | None) -> dict[str, str]:
    pairs = [text.rpartition("=") for text in texts or []]
    for name, equals, value in pairs:
        if not name:
            raise InputError(f"{option} takes NAME=VALUE, not {equals + value!r}")
    return {name.strip(): value.strip() for name, _, value in pairs}


def parse_pair(option: str, form: str, text: str) -> tuple[int, int]:
    if match := re.fullmatch(r"\s*(-?\d{1,18})\s*[,xX×]\s*(-?\d{1,18})\s*", text):
        return int(match[1]), int(match[2])
    raise InputError(f"{option} takes {form}, not {text!r}")


def _typed(name: str, text: str) -> Any:
    """A setting's value, from the form in which `precision measure` prints it."""
    if name == "planes":
        return tuple(plane.strip() for plane in text.lower().split(",") if plane not in ("", "none"))
    if re.fullmatch(r"\d{1,18}", text):
        return int(text)
    return {"true": True, "false": False}.get(text.lower(), text)
