"""One pixel of a frame, followed back to the stage and the operations that make it wrong."""

from dataclasses import dataclass, replace

import numpy as np

from precision.analysis.explaining.operations import KernelExplanation, explain_output
from precision.errors import InputError
from precision.verdict import Cause, Effort, FrameInquiry, Spot, stage_text

LISTED = 6  # stages


@dataclass(frozen=True)
class PixelExplanation:
    x: int
    y: int
    value: list[float]  # red, green and blue, as displayed
    truth: list[float]
    shows: bool
    draw: str  # the last that wrote it, if any did
    true_draw: str
    cause: Cause | None
    stages: dict[str, float]  # its largest error with only the guilty rounding, each alone; and only the rest
    with_noise: (
        list[float] | None
    )  # its colour, where that hangs on a hash. The others then share one's values
    where: str = ""  # where the cause is in a shader: the fragment or vertex that is explained
    shader: KernelExplanation | None = None


def explain_pixel(inquiry: FrameInquiry, pixel: tuple[int, int] | None = None) -> PixelExplanation:
    """By default, the worst."""
    (x, y), (width, height) = pixel or _worst_pixel(inquiry), inquiry.renderer.frame.viewport
    if not (0 <= x < width and 0 <= y < height):
        raise InputError(f"pixel {x},{y} is outside the {width} × {height} viewport")
    screen = inquiry.screen
    symptoms = inquiry.summary(Effort.VERDICT).symptoms if inquiry.is_noisy[y, x] else []
    collapse = next((each.cause for each in symptoms if each.reason == "collapsed"), None)
    own = np.zeros((height, width), bool)
    own[y, x] = True
    redraws = inquiry.explainer.redraws(Spot(1.0, int(screen.draw[y, x]), x, y), own)
    found = (
        inquiry.explainer.finding(redraws)
        if (screen.size[y, x] or screen.status[y, x]) and not collapse
        else None
    )

    def error_with(rounding: list[tuple[str, str]]) -> float:
        rendered = redraws.render(rounding)
        return (
            np.nan if rendered.nan()[y, x] else float(abs(rendered.picture[y, x] - screen.true[y, x]).max())
        )

    guilty = found.guilty[:LISTED] if found else []
    stages = {stage_text(stage): error_with([stage]) for stage in guilty}
    if guilty:
        stages["all the other stages"] = error_with([each for each in inquiry.suspects if each not in guilty])
    writers = (-1 if each is None else each[y, x] for each in (screen.writer, screen.true_writer))
    draw, true_draw = (screen.names[index] if index >= 0 else "" for index in writers)
    colors = screen.drawn[y, x].tolist(), screen.true[y, x].tolist()
    shows, cause = (
        bool(screen.wrong[y, x] or screen.status[y, x] or collapse),
        found.cause if found else collapse,
    )
    noisy = inquiry.drawn[y, x].tolist() if inquiry.is_noisy[y, x] else None
    plain = PixelExplanation(x, y, *colors, shows, draw, true_draw, cause, stages, noisy)
    if not (found and (run := found.run)):
        return plain
    return replace(plain, where=run.title, shader=explain_output(run.name, run.output, run.given))


def _worst_pixel(inquiry: FrameInquiry) -> tuple[int, int]:
    """That of the worst symptom; or if nothing shows, that with the largest error."""
    if spot := next((s.spot for s in inquiry.summary(Effort.VERDICT).symptoms if s.spot), None):
        return spot.x, spot.y
    y, x = divmod(int(inquiry.screen.size.argmax()), inquiry.renderer.frame.viewport[0])
    return x, y
