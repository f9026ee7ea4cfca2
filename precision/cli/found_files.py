"""Writing what `advise` and `worst` have found.

Each `…_saver` checks `out` before the search starts, and gives the function that writes a remedy there.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from precision.cli.formula_file import FormulaFile
from precision.cli.next_commands import Options, typed
from precision.cli.options import CaseOptions, PipelineOptions, assignments
from precision.cli.tune import SHADER
from precision.errors import InputError
from precision.files import FOUND_CASE, OutputKind, check_output, write_text
from precision.languages import SHADER_STAGES
from precision.printing import printable

if TYPE_CHECKING:
    from precision.analysis.advising.remedy import PictureRemedy, SourceRemedy
    from precision.languages.shader import Shader
    from precision.scene.case import Case
    from precision.scene.frames.frame import Frame

FORMULA = OutputKind("a formula", (".fpcore",), comment=";")
IN_TEXT = {"precise", "rewrite", "widen", "highp"}  # the kinds of cure that a shader's file can hold


class Saved(NamedTuple):
    files: list[Path]
    commands: list[str]  # that measure them


Saver = Callable[[Any], Saved | None]  # of a remedy; None if such a file cannot hold it


def source_saver(file: FormulaFile, out: Path) -> Saver:
    if file.path.suffix.lower() in (".wgsl", ".spv"):
        raise InputError(
            "advise writes only GLSL and HLSL; without --out it prints each change and its place"
        )
    check_output(out, kind := SHADER if file.is_shader else FORMULA, file.path)
    if file.kernels[1:]:
        raise InputError(f"--out holds one formula, and {file.path} has several; choose with --name")

    def save(remedy: "SourceRemedy") -> Saved | None:
        if not remedy.text:
            return None
        write_text(out, kind, remedy.text)
        inputs = [x for x in file.options.input or () if x.partition("=")[0].strip() not in remedy.uniforms]
        uses = {"kind": "kinds", "tolerance": "tolerance", "texture_size": "texture_size"}
        given = {flag: [f"{name}={x}" for name, x in file.uses[key].items()] for flag, key in uses.items()}
        return Saved([out], [file.command("measure", path=out, input=inputs, **given)])

    return save


def case_saver(
    given: CaseOptions, scene: "Case", pipeline: PipelineOptions, pixel: list[str] | None, out: Path
) -> Saver:
    shader = scene.shading.shader.path if scene.shading and _names_a_shader(out) else None
    check_output(out, SHADER if shader else FOUND_CASE, shader)

    def save_shader(remedy: "PictureRemedy") -> Saved | None:
        """Beside the text, it may change only uniforms."""
        if not (
            remedy.case and remedy.case.shading and remedy.diff and {*remedy.kinds} <= {*IN_TEXT, "wrap-time"}
        ):
            return None
        write_text(out, SHADER, remedy.case.shading.shader.text or "")
        return Saved([out], [])

    def save_case(remedy: "PictureRemedy") -> Saved | None:
        if not (case := remedy.case) or remedy.options or (case.shading and case.shading.shader.hook):
            return None
        command = measure_command(out, pipeline, pixel)
        case_writer(given, scene, out, _title(given.path, remedy), command)(case, edits=remedy.edits)
        return Saved([out], [command])

    return save_shader if shader else save_case


def frame_saver(options: Options, given: "Frame", out: Path) -> Saver:
    sources = [options["path"], *(getattr(draw, stage) for draw in given.draw for stage in SHADER_STAGES)]
    check_case_or_shader(out, *sources)

    def save(remedy: "PictureRemedy") -> Saved | None:
        assert remedy.frame
        shaders = _new_shaders(remedy.frame)
        if not all(each.text for each in shaders):
            return None
        if not _names_a_shader(out):
            command = printable(typed("measure", options, path=out, mediump=None))
            comment = f"{printable(_title(options['path'], remedy))}.\n\n    {command}"
            return Saved(list(_frame_files(remedy.frame, out, comment, sources)), [command])
        # A shader's file holds a cure that changes one text, and nothing else.
        pairs = zip(given.draw, remedy.frame.draw, strict=True)
        if (
            len(shaders) != 1
            or {*remedy.kinds} - IN_TEXT
            or any(a.uniforms.keys() != b.uniforms.keys() for a, b in pairs)
        ):
            return None
        write_text(out, SHADER, shaders[0].text or "")
        return Saved([out], [])

    return save


def check_case_or_shader(out: Path | None, *sources: Any) -> None:
    check_output(out, SHADER if out and _names_a_shader(out) else FOUND_CASE, *sources)


def _names_a_shader(out: Path) -> bool:
    return out.suffix.lower() in SHADER.suffixes


def _title(path: Path, remedy: "PictureRemedy") -> str:
    return f"{path.name}, cured: {'; then '.join(remedy.actions)}"


def _new_shaders(frame: "Frame") -> "list[Shader]":
    shaders = (getattr(draw, stage) for draw in frame.draw for stage in SHADER_STAGES)
    return list(dict.fromkeys(each for each in shaders if each and not isinstance(each, Path)))


def _frame_files(frame: "Frame", out: Path, comment: str, sources: list[Path]) -> Iterator[Path]:
    """Each changed shader goes beside the case, under the case's name and its own."""
    from precision.scene.write import case_text

    paths: dict[Shader, Path] = {}
    for n, shader in enumerate(_new_shaders(frame)):
        paths[shader] = out.with_name(f"{out.stem}{f'-{n + 1}' * bool(n)}-{shader.name}").absolute()
        check_output(paths[shader], SHADER, *sources)
    for index, draw in enumerate(frame.draw):
        for stage in (stage for stage in SHADER_STAGES if getattr(draw, stage) in paths):
            shader, draw = getattr(draw, stage), frame.draw[index]
            includes = [*draw.includes, *[shader.path.parent] * ("#include" in shader.text)]
            highp = [] if stage == "fragment" else draw.highp  # the text has them now
            frame = frame.with_draw(index, includes=includes, highp=highp, **{stage: paths[shader]})
    text = case_text(replace(frame, browser=None), comment, out.parent)
    for shader, path in paths.items():
        write_text(path, SHADER, shader.text or "")
        yield out.with_name(path.name)
    write_text(out, FOUND_CASE, text)
    yield out


def measure_command(path: Path, pipeline: PipelineOptions, pixel: list[str] | None) -> str:
    """That which gives a written case's figures again."""
    return printable(typed("measure", {"path": path} | vars(pipeline), pixel=pixel))


def case_writer(
    given: CaseOptions, scene: "Case", out: Path, title: str, command: str
) -> Callable[..., None]:
    """What writes a case that was found from `scene`, in the shape of the `given` file."""
    from precision.scene.read import CAPTURE_SUFFIXES
    from precision.scene.rewrite import rewrite_case

    source = scene if given.path.suffix.lower() in CAPTURE_SUFFIXES else given.path
    qualifiers = [{"qualifiers": assignments("--qualifier", given.qualifier)}] if given.qualifier else []

    def write(found: "Case", edits: Sequence[Any] = (), then: Sequence[Any] = ()) -> None:
        rewrite_case(found, source, [*qualifiers, *edits], out, f"{printable(title)}.\n\n    {command}", then)

    return write
