"""`advise` on a frame, and writing what cures it."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from precision.cli.gate import gate
from precision.cli.next_commands import Options, typed
from precision.cli.tune import SHADER
from precision.files import FOUND_CASE, check_output, write_text
from precision.languages import SHADER_STAGES

if TYPE_CHECKING:
    from precision.analysis.advising.remedy import Remedy
    from precision.languages.shader import Shader
    from precision.scene.frames.frame import Frame
    from precision.verdict import FrameInquiry

NOT_WRITTEN = "Nothing was written: no cure that helps can be held in such a file."


def advise_frame(
    options: Options,
    inquiry: "FrameInquiry",
    kinds: list[str] | None,
    out: Path | None,
    json: bool,
    fail_above: float | None,
) -> None:
    from precision.analysis.advising.advise import advise_on_frame
    from precision.report.terminal.advice import advice_lines
    from precision.report.terminal.frames import frame_data, frame_heading
    from precision.report.terminal.summary import as_json, plain
    from precision.report.terminal.text import closing, printable

    frame = inquiry.renderer.frame
    sources = [options["path"], *(getattr(draw, stage) for draw in frame.draw for stage in SHADER_STAGES)]
    is_shader = bool(out and out.suffix.lower() in SHADER.suffixes)
    check_output(out, SHADER if is_shader else FOUND_CASE, *sources)
    advice = advise_on_frame(inquiry, kinds)
    lines, files = list(advice_lines(advice)), list[Path]()
    best = next((r for r in advice.remedies if r.useful and _can_be_written(r, frame, is_shader)), None)
    if out and best and best.frame:
        if is_shader:
            write_text(out, SHADER, _new_shaders(best.frame)[0].text or "")
            files, check = [out], []
        else:
            check = [printable(typed("measure", options, path=out, mediump=None))]
            title = printable(f"{options['path'].name}, cured: {'; then '.join(best.actions)}")
            files = list(_written(best.frame, out, f"{title}.\n\n    {check[0]}", sources))
        lines += [
            "",
            *closing(check, [f"cure {advice.remedies.index(best) + 1} to {each}" for each in files]),
        ]
    elif out:
        lines += ["", NOT_WRITTEN]
    run = options["path"], frame, inquiry.renderer.config.describe()
    if json:
        print(as_json(frame_data(*run) | plain(advice), files=files))
    else:
        end = lines.index("")
        print(*lines[:end], *frame_heading(*run, everything=False), *lines[end:], sep="\n")
    gate(fail_above, advice.summary.verdict)


def _new_shaders(frame: "Frame") -> "list[Shader]":
    shaders = (getattr(draw, stage) for draw in frame.draw for stage in SHADER_STAGES)
    return list(dict.fromkeys(each for each in shaders if each and not isinstance(each, Path)))


def _can_be_written(remedy: "Remedy", given: "Frame", as_shader: bool) -> bool:
    """A shader's file holds a cure that changes one text, and nothing else."""
    assert remedy.frame
    shaders = _new_shaders(remedy.frame)
    pairs = zip(given.draw, remedy.frame.draw, strict=True)
    is_text = {*remedy.kinds} <= {"highp", "widen", "rewrite"} and all(
        a.uniforms.keys() == b.uniforms.keys() for a, b in pairs
    )
    return all(each.text for each in shaders) and (not as_shader or (len(shaders) == 1 and is_text))


def _written(frame: "Frame", out: Path, comment: str, sources: list[Path]) -> Iterator[Path]:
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
