"""`pr.tune`: which variables of a shader can be mediump, and the shader written so."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from precision.analysis.tuning.frames import over_frames
from precision.analysis.tuning.subjects import OverCase, OverRanges
from precision.analysis.tuning.tuner import Tuner, Tuning
from precision.bounds import TIME_LIMIT, check_options
from precision.errors import InputError
from precision.graph.ranges import Ranges
from precision.languages import SHADERS
from precision.languages.shader import Shader, read_shader
from precision.languages.variables import variables_of
from precision.measuring import Config, Measurement, as_case_or_frame
from precision.numbers import names
from precision.numbers.literal import exact_scalar, nearest_float
from precision.progress import progress
from precision.scene.frames.frame import Frame
from precision.scene.uses import with_uses
from precision.verdict import Uses


def tune(
    subject: Any,
    number: Any = None,
    /,
    *,
    tolerance: Any = None,
    kinds: Mapping[str, str] | None = None,
    texture_size: Mapping[str, Any] | None = None,
    given: Callable[..., Any] | None = None,
    prove: bool = False,
    accuracy: str | None = None,
    time_limit: float = TIME_LIMIT,
    **inputs: Any,
) -> Tuning:
    """Find the fewest variables of a shader that must be highp, and say why each must.

    Parameters
    ----------
    subject : a shader with the ranges of its `inputs`, as for `pr.bound`; or a case that has a shader, with
        the options of `pr.measure`; or a frame or a list of frames, with those options and `draw`, the name
        of the draw in the first whose fragment shader is tuned.
    tolerance : the largest error allowed, for all outputs or by name. By default each has its kind's.
    kinds, texture_size : by the name of a result, as in a case file.
    given : a condition on the inputs that it names.
    prove : keep in highp what it takes for `pr.bound` to prove the tolerance, under its `accuracy` and with
        `time_limit` seconds for each proof.

    Example
    -------
    ``pr.tune("examples/shaders/scroll.frag", tolerance=1 / 510, v_u=(0, 1), u_seconds=(0, 3600)).mediump``
    """
    if accuracy and not prove:
        raise InputError("an accuracy is for a proof; add prove=True")
    by_name, overall = (tolerance, None) if isinstance(tolerance, Mapping) else (None, tolerance)
    uses = {"kinds": kinds, "texture_size": texture_size, "tolerance": by_name}
    return tune_with(subject, number, inputs, overall, uses, (accuracy, time_limit) if prove else None, given)


def tune_with(
    subject: Any,
    number: Any,
    inputs: Mapping[str, Any],
    tolerance: Any,
    uses: Uses,
    proof: tuple[str | None, float] | None,
    given: Callable[..., Any] | None = None,
) -> Tuning:
    """`tune`, for inputs of any name. `proof` is the accuracy and the time limit."""
    if tolerance is not None and not 0 < (tolerance := nearest_float(exact_scalar(tolerance))) < np.inf:
        raise InputError(f"a tolerance must be above 0, not {tolerance:g}")
    if proof:
        check_options(*proof)
    if isinstance(subject, str | os.PathLike) and os.fspath(subject).lower().endswith(SHADERS):
        subject = read_shader(subject)
    if isinstance(subject, Shader):
        type, (shader, inputs) = names.number(number or "float32"), subject.fixing(inputs, ranges=True)
        return _tuned(
            Tuner(OverRanges(shader, type, Ranges.of(shader, type, inputs, given), tolerance, uses)), proof
        )
    if callable(subject):
        raise InputError("tune changes a shader's qualifiers; give it pr.read_shader(...) or a case")
    first, *others = map(
        as_case_or_frame, subject if isinstance(subject, list | tuple) and subject else [subject]
    )
    if isinstance(first, Frame) or others:
        if proof or given or any(uses.values()):
            raise InputError("a frame is tuned by its picture, with no proof, condition, kinds or sizes")
        frames = over_frames([first, *others], {"number": number, **inputs}, tolerance)
        return _tuned(Tuner(frames, variables_of(frames.shader)), None)  # a frame's macros are settled
    case = with_uses(first, **uses)
    if not case.shading:
        raise InputError("tune needs a shader: give its file with --input, or add a [shader] to the case")
    if proof or given:
        raise InputError("a proof or a condition is over ranges; give the shader's own file with --input")
    config = Config.of(**{"number": number, **inputs})
    return _tuned(Tuner(OverCase(Measurement(config.fitting(case), config), tolerance)), None)


def _tuned(tuner: Tuner, proof: tuple[str | None, float] | None) -> Tuning:
    with progress(tuner.task):
        return tuner.proven(*proof) if proof else tuner.tuning(tuner.checked())
