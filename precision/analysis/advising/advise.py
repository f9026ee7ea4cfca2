"""`pr.advise`: try the known cures on a case, measure each, and rank them.

docs/reference/advice.md gives the rules.
"""

import os
from collections.abc import Iterable
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from precision.analysis.advising import lone_shader
from precision.analysis.advising.cure import check_kinds
from precision.analysis.advising.formulas import FormulaAlone
from precision.analysis.advising.frames.search import advise_on_frame
from precision.analysis.advising.kinds import KINDS
from precision.analysis.advising.remedy import PictureAdvice, SourceAdvice
from precision.analysis.advising.search import CureSearch
from precision.analysis.advising.trial import Trial, TrialScene
from precision.errors import InputError
from precision.graph.ranges import Ranges
from precision.languages import SHADERS
from precision.languages.fpcore import read_fpcore
from precision.languages.guesses import guessing
from precision.languages.shader import Shader, read_shader
from precision.measuring import Config, Measurement, Pixels, as_case_or_frame, checked
from precision.numbers import names
from precision.numbers.value import NumberType
from precision.scene.frames.frame import Frame
from precision.scene.values import is_finite
from precision.verdict import VISIBLE_SLIDE_PX, FrameInquiry, Uses, assess


def advise(
    case: Any,
    number: Any = None,
    method: Any = None,
    *,
    pixels: Pixels | None = None,
    cures: Iterable[str] | None = None,
    threshold_px: float = VISIBLE_SLIDE_PX,
    **options: Any,
) -> Any:
    """Try the known cures on a case, and rank them by the visible error left and by their cost.

    Parameters
    ----------
    case, number, method, pixels, options : as for `pr.measure`. In place of a case it takes a shader, a
        Python kernel or an FPCore formula. The options are then its inputs and `given`, as for `pr.bound`,
        and `tolerance`, `kinds` and `texture_size`; and the result is a `SourceAdvice`.
    cures : the kinds to try, such as "subdivide". By default, all that an application can apply; and those
        that change the rasterizer if you name a method and no profile.
    threshold_px : the slide from which an error shows.

    Example
    -------
    ``pr.advise("examples/floor.toml").best.actions``
    """
    kinds = None if cures is None else [cures] if isinstance(cures, str) else list(cures)
    if isinstance(case, str | os.PathLike) and os.fspath(case).lower().endswith((*SHADERS, ".fpcore")):
        case = (read_fpcore if os.fspath(case).lower().endswith(".fpcore") else read_shader)(Path(case))
    if callable(case):
        if method is not None or pixels is not None:
            raise InputError("`method` and `pixels` are for a case, not for a shader or a formula")
        uses = {name: options.pop(name, None) for name in ("tolerance", "kinds", "texture_size")}
        condition = options.pop("given", None)
        kernel, inputs = guessing(case, options) if isinstance(case, Shader) else (case, options)
        type = names.number(number or getattr(case, "number", "float32"))
        ranges = Ranges.of(kernel, type, inputs, condition)
        return advise_over(kernel, type, ranges, uses, kinds, threshold_px)
    if isinstance(case := as_case_or_frame(case), Frame):
        if pixels is not None:
            raise InputError("a frame is judged by its whole picture, and takes no pixels")
        options |= {"number": number, "method": method}
        return advise_on_frame(FrameInquiry.under(case, options, threshold_px), kinds)
    check_kinds(kinds, KINDS)
    case = Config.of(number=number, method=method, **options).fitting(case)
    chosen = None if pixels is None else np.stack(checked(pixels, case), axis=1)
    given = {name: x for name, x in {"number": number, "method": method, **options}.items() if x is not None}
    whole = Trial(TrialScene(case, given, chosen, threshold_px, case))
    summary = whole.summary
    if not all(is_finite(c.values).all() for c in case.components):
        summary = assess(Measurement(case, whole.config), chosen, threshold_px)
    pairs = zip(summary.attributes, whole.summary.attributes, strict=True)
    incurable = [a.name for a, rest in pairs if a.statuses["nonfinite"] > rest.statuses["nonfinite"]]
    before, holes = whole.remaining_error, summary.picture.holes
    if not before.shows:
        return PictureAdvice(summary, before, [], holes, incurable)

    search = CureSearch(whole, kinds)
    sample = search.screen.subject
    sample_pixels = len(sample.pixels) if sample.is_sample and sample.pixels is not None else None
    return PictureAdvice(summary, before, search.remedies(), holes, incurable, sample_pixels)


def advise_over(
    kernel: Any, number: NumberType, ranges: Ranges, uses: Uses, kinds: list[str] | None, threshold_px: float
) -> SourceAdvice:
    """`advise` for a shader or a formula, over ranges of its inputs."""
    check_kinds(kinds, lone_shader.KINDS if isinstance(kernel, Shader) else ("rewrite",))
    if isinstance(kernel, Shader):
        return lone_shader.ShaderAlone(
            kernel, number, ranges, uses, threshold_px, kinds or lone_shader.KINDS
        ).advice()
    tolerance = uses.get("tolerance")
    if tolerance not in (None, {}) and not (isinstance(tolerance, Real) and float(tolerance) > 0):
        raise InputError(f"a formula's tolerance is a number above 0, not {tolerance!r}")
    return FormulaAlone(kernel, number, ranges, float(tolerance) if tolerance else None).advice()
