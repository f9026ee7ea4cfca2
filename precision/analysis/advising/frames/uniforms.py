"""Cures on the CPU, in what the shaders are given: a time, the world's origin, and the near plane."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np

from precision.analysis.advising.cure import SHADER, VIEW, Cure
from precision.analysis.advising.frames.fault import Fault
from precision.analysis.advising.shader_cures import STEADY, wrapping
from precision.analysis.advising.shifts import common_period, periods_of
from precision.analysis.frame_shaders import TIME, sharing
from precision.graph.derived import fed
from precision.graph.nodes import Graph, Node
from precision.numbers.literal import exact_array, floats, fractions
from precision.scene.frames.frame import Frame, array_of, depth_target, has_shaders
from precision.scene.frames.schema import Draw
from precision.verdict import Runs, figure, outputs_of

Change = Callable[[str, np.ndarray], np.ndarray | None]  # of a uniform, by its name and exact numbers

FAR = 1000  # units from the origin, where float32's step is a tenth of a millimetre if they are metres
NEARBY = 1 / 16  # of the distance from the origin: a point that is so near to another is in the same scene
NEAR_PLANES = (10, 100, 1000, 10_000)  # times as far
PARALLEL = 1e-4  # relative, for two rows of a matrix that was rounded to float32


def _changed(frame: Frame, indices: list[int], change: Change) -> tuple[Frame, list[str]]:
    """With the names of the uniforms that changed."""
    names: dict[str, None] = {}
    for index in indices:
        old = frame.draw[index].uniforms
        new = {
            name: x for name, given in _numbers(frame.draw[index]) if (x := change(name, given)) is not None
        }
        frame, names = (
            frame.with_draw(index, uniforms=old | new) if new else frame,
            names | dict.fromkeys(new),
        )
    return frame, list(names)


def _numbers(draw: Draw) -> Iterator[tuple[str, np.ndarray]]:
    arrays = ((name, exact_array(array_of(x))) for name, x in draw.uniforms.items() if has_shaders(draw))
    return ((name, x) for name, x in arrays if x.size <= 16 and np.isfinite(floats(x)).all())


def wrap_time(fault: Fault) -> Iterator[Cure]:
    """Take a uniform modulo a period that both shaders have in it.

    In `sin(time * speed)` each has a period while the other stands still, so only the likeliest is wrapped.
    """
    if (index := fault.shader_of) is None:
        return
    numbers = [
        (bool(TIME.search(name)), abs(Fraction(x.item(*at))), name, at)
        for name, x in _numbers(fault.frame.draw[index])
        for at in np.ndindex(x.shape if x.ndim < 2 else 0)
    ]
    for _, size, name, at in sorted(numbers, reverse=True):
        found = [_periods(runs, name, at) for runs in fault.runs.values()] if size > 1 else []
        periods = [] if None in found else [period for each in found for period in each or ()]
        if periods and (period := common_period(periods)) and period <= size:
            draws = list(sharing(fault.renderer, fault.renderer.shader(index, fault.kind)))
            cured, unlucky = (
                _changed(fault.frame, draws, partial(_wrapped, name, at, period, late))[0]
                for late in (False, True)
            )
            own = name + "".join(f".{'xyzw'[i]}" if i < 4 else f"[{i}]" for i in at)
            yield replace(wrapping(own, period, STEADY), frame=cured, unlucky=unlucky)
            return


def _periods(runs: Runs, name: str, at: tuple[int, ...]) -> list[Fraction] | None:
    """A block's member goes by two names, which end alike."""

    def source(node: Node, given: np.ndarray) -> Node:
        if np.ndim(given):
            return node
        if (node.words["input"].rpartition(".")[2], node.index) == (name.rpartition(".")[2], at):
            return Node("input", node.type, words={"input": ""})
        return Node("constant", node.type, constant=given)

    sources = list(map(source, runs.graph.inputs, runs.inputs))
    written = Graph.of(runs.graph.inputs, [*outputs_of(runs.graph).values()])
    return periods_of(fed(written, sources, [x for x in sources if x.operation == "input"]), [""])


def _wrapped(
    wanted: str, at: tuple[int, ...], period: Fraction, is_late: bool, name: str, x: np.ndarray
) -> np.ndarray | None:
    """One that `is_late` is as large as in the second half of a period."""
    if name != wanted:
        return None
    x = np.array(fractions(x), object)
    x[at] %= period
    x[at] -= period * (is_late and x[at] < period / 2)
    return floats(x)


def move_origin(fault: Fault) -> Iterator[Cure]:
    """To the place of the draw. What is a position, and what takes one, is told by the numbers alone."""
    if fault.kind not in ("vertex", "fragment", "raster"):
        return
    numbers = _numbers(fault.frame.draw[fault.frame.index(fault.name)])
    matrices = [floats(x) for _, x in numbers if x.shape == (4, 4)]
    places = [np.rint(m[:3, 3]) for m in matrices if _is_affine(m) and abs(m[:3, 3]).max() >= FAR]
    origins = [o for o in places if any(_takes_to_nearby(m, o) for m in matrices)]
    for origin in origins[:1]:
        frame, names = _changed(fault.frame, list(range(len(fault.frame.draw))), partial(_relative, origin))
        point = ", ".join(f"{x:.0f}" for x in origin)
        code = (
            f"// CPU, in double: take vec3({point}) from every position, and let that point follow the camera"
        )
        code += f"\n// That changes {', '.join(names)}"
        yield Cure("move the world's origin to a point near the camera", SHADER, code, frame)


def _is_affine(matrix: np.ndarray) -> bool:
    return bool((matrix[3] == (0, 0, 0, 1)).all())


def _takes_to_nearby(matrix: np.ndarray, point: np.ndarray) -> bool:
    """As a view matrix does with a point of the scene, however far out that is."""
    return bool(abs(matrix @ [*point, 1]).max() < NEARBY * abs(matrix[:, 3]).max())


def _relative(origin: np.ndarray, _: str, given: np.ndarray) -> np.ndarray | None:
    x, exact, shift = floats(given), np.array(fractions(given), object), fractions(origin)
    reach = NEARBY * abs(origin).max()
    if x.shape == (4, 4) and _takes_to_nearby(x, origin):
        exact[:, 3] += exact[:, :3] @ shift
    elif x.shape == (4, 4) and _is_affine(x) and abs(x[:3, 3] - origin).max() < reach:
        exact[:3, 3] -= shift
    elif x.shape in ((3,), (4,)) and abs(x[:3] - origin).max() < reach:
        exact[:3] -= shift
    else:
        return None
    return floats(exact)


def near_plane(fault: Fault) -> Iterator[Cure]:
    frame = fault.frame
    if fault.symptom.reason != "depth" or fault.kind in ("color", "texture"):
        return
    target = fault.name if fault.kind == "depth" else depth_target(frame.draw[frame.index(fault.name)])
    draws = [i for i, draw in enumerate(frame.draw) if depth_target(draw) == target]
    at_near = 0 if frame.depth_range == "zero-to-one" else -1
    planes = (_planes(floats(x), at_near) for i in draws for _, x in _numbers(frame.draw[i]))
    near, far = next(filter(None, planes), (0, 0))
    for times in (times for times in NEAR_PLANES if near * times < far / 2):
        cured, names = _changed(frame, draws, partial(_with_near, near * times, at_near))
        code = f"near = {near * times:.3g};  // in {', '.join(names)}"
        action = f"move the near plane from {figure(near)} to {figure(near * times)}"
        yield Cure(action, VIEW, code, cured, caveat="Nothing in this frame is that near.")


def _planes(matrix: np.ndarray, at_near: int) -> tuple[float, float] | None:
    """The w of the near and far planes, if it has a perspective in it: then z = a·w + b."""
    if matrix.shape != (4, 4) or not (w := matrix[3, :3]).any():
        return None
    a = matrix[2, :3] @ w / (w @ w)
    b = matrix[2, 3] - a * matrix[3, 3]
    if b >= 0 or a <= at_near or abs(matrix[2, :3] - a * w).max() > PARALLEL * abs(w).max():
        return None
    return b / (at_near - a), b / (1 - a) if a > 1 else np.inf


def _with_near(near: float, at_near: int, _: str, given: np.ndarray) -> np.ndarray | None:
    if not (planes := _planes(matrix := floats(given).copy(), at_near)):
        return None
    b = (at_near - 1) / (1 / near - 1 / planes[1])
    matrix[2] = (at_near - b / near) * matrix[3] + (0, 0, 0, b)
    return matrix
