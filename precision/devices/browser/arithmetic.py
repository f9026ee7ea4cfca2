"""What a device's shader arithmetic really is: how wide mediump is, and how wrong its functions are.

One triangle spreads two operands over the frame, and the shader returns them beside its result. So the truth
is taken of the very bits that the device worked on.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from precision.devices.browser.jobs import Job, ShaderJob
from precision.devices.browser.result import Recorded
from precision.devices.drawing import DevicePixels
from precision.errors import InputError
from precision.graph.reference.certified import Reference
from precision.graph.tracing import trace
from precision.numbers import names
from precision.numbers.functions import exp2, log2, sin
from precision.numbers.value import sqrt
from precision.scene.arrays import case_from_arrays

SIDE = 64  # pixels, and so its square is the count of samples
NARROW = 2.0**-16  # a relative error between float32's and float16's
PRECISIONS = ("highp", "mediump")


class ProbedOperation(NamedTuple):
    glsl: str
    truth: Callable[[Any, Any], Any]
    low: float  # the range of both operands
    high: float


FUNCTIONS = {
    "divide": ProbedOperation("a / b", lambda a, b: a / b, 0.5, 4),
    "sqrt": ProbedOperation("sqrt(a)", lambda a, b: sqrt(a), 0.25, 4),
    "sin": ProbedOperation("sin(a)", lambda a, b: sin(a), -3.14, 3.14),
    "exp2": ProbedOperation("exp2(a)", lambda a, b: exp2(a), -8, 8),
    "log2": ProbedOperation("log2(a)", lambda a, b: log2(a), 0.125, 8),
}
MULTIPLY_ADD = ProbedOperation("a * b + a", lambda a, b: a * b + a, 1, 2)


@dataclass(frozen=True)
class Accuracy:
    """The worst of one function's samples. An ulp is that of the width which the device really uses."""

    function: str
    precision: str
    low: float
    high: float
    samples: int
    nonfinite: int
    worst_ulps: float
    worst_error: float


@dataclass(frozen=True)
class Arithmetic:
    mediump_varying_bits: int
    mediump_arithmetic_bits: int
    functions: list[Accuracy]


def _job(operation: ProbedOperation, shader: ShaderJob) -> Job:
    # The frame is the corner of this triangle from 0 to ½ of each edge. Mixing both directions into each
    # operand gives every pixel a pair of its own.
    low, span = operation.low, operation.high - operation.low
    a, b = (np.float32(low + 2 * span * np.array([0, share, 1 - share])) for share in (0.9851, 0.0173))
    positions = [[-1, -1, 0, 1], [3, -1, 0, 1], [-1, 3, 0, 1]]
    return Job(case_from_arrays(positions, {"a": a, "b": b, "result": a}, (SIDE, SIDE)), shader)


def _computing(operation: ProbedOperation, precision: str) -> Job:
    # Operands are cut to what float16 holds, so that taking them to mediump rounds nothing. A compiler may
    # leave a lone operation in float32, and cannot if it is one of several.
    cut = "value.xy = uintBitsToFloat(floatBitsToUint(value.xy) & 0xFFFFE000u);"
    mediump = f"{cut} mediump float x = value.x, y = value.y, a = x * one, b = y * one, result ="
    highp = "highp float a = value.x, b = value.y, result ="
    statement = f"{highp} {operation.glsl}" if precision == "highp" else f"{mediump} ({operation.glsl}) * one"
    return _job(operation, ShaderJob(statements=f"{statement}; value.z = result;"))


def _passing(precision: str) -> Job:
    return _job(MULTIPLY_ADD, ShaderJob(varyings=precision))


def arithmetic_jobs() -> list[Job]:
    functions = [
        _computing(operation, precision) for operation in FUNCTIONS.values() for precision in PRECISIONS
    ]
    return [*map(_passing, PRECISIONS), _computing(MULTIPLY_ADD, "mediump"), *functions]


def _compared(drawing: DevicePixels, operation: ProbedOperation, bits: int) -> Any:
    number, (a, b, result) = names.number(f"float{bits}"), drawing.values.T.astype(np.float64)
    truth = Reference(trace(operation.truth, 2, number))
    return truth.comparisons([names.number("float32").of(result)], a, b, numbers=[number])[0]


def measure_arithmetic(device: Recorded) -> Arithmetic:
    """From the device's drawings of `arithmetic_jobs`."""

    def drawn(job: Job) -> DevicePixels:
        if len((drawing := device.drawn(job)).key) != SIDE**2:
            raise InputError(f"{device.source}: a triangle that covers the whole frame did not fill it")
        return drawing

    def bits(error: np.ndarray) -> int:
        return 32 if (abs(error) < NARROW).all() else 16  # the values are near 1

    wide, narrow = (drawn(_passing(precision)).values for precision in PRECISIONS)
    sums = _compared(drawn(_computing(MULTIPLY_ADD, "mediump")), MULTIPLY_ADD, 32)
    widths, functions = {"highp": 32, "mediump": bits(sums.error)}, []
    for name, operation in FUNCTIONS.items():
        for precision, width in widths.items():
            found = _compared(drawn(_computing(operation, precision)), operation, width)
            finite = np.isfinite(found.error)
            worst = (float(abs(column[finite]).max(initial=0)) for column in (found.ulps, found.error))
            counts = len(finite), int((~finite).sum())
            functions.append(Accuracy(name, precision, operation.low, operation.high, *counts, *worst))
    return Arithmetic(bits(wide - narrow), widths["mediump"], functions)
