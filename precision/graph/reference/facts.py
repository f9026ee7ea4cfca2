"""What holds of a node wherever it has a value: its range, and a step that it is a multiple of."""

import math
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

from mpmath.libmp import finf, fnone, fone, fzero, libmpi, mpf_ge, mpf_lt

from precision.numbers.irrational import WHOLE_LINE, Ends, interval
from precision.numbers.operations import OPERATIONS

BITS = 64
FINEST_STEP, LONGEST_STEP = Fraction(1, 2**40), 128  # a finer one is no help to a float64; and one in bits
NOT_NEGATIVE = fzero, finf
RANGES = {
    **dict.fromkeys(("sqrt", "root", "pow", "power", "exp", "exp2", "acos"), NOT_NEGATIVE),
    **dict.fromkeys(("sin", "cos"), (fnone, fone)),
}


class Facts(NamedTuple):
    ends: Ends = WHOLE_LINE
    step: Fraction | None = None  # 0 for the number 0, which is a multiple of anything

    @classmethod
    def of_number(cls, x: Fraction) -> "Facts":
        return cls(interval(x, BITS), _useful(abs(x)))

    @property
    def is_not_negative(self) -> bool:
        return mpf_ge(self.ends[0], fzero)

    def is_below(self, other: "Facts") -> bool | None:
        """None if that differs from sample to sample, or is not known."""
        if mpf_lt(self.ends[1], other.ends[0]):
            return True
        return False if mpf_ge(self.ends[0], other.ends[1]) else None


def facts_of(operation: str, *operands: Facts) -> Facts:
    """Of a result, from those of the numbers that it is made from."""
    ends, steps = [x.ends for x in operands], [x.step for x in operands]
    match operation:
        case "add" | "subtract" | "negate" | "absolute":
            return Facts(OPERATIONS[operation].outward(*ends, BITS), common_step(*steps))
        case "multiply":
            a, b = steps
            return Facts(libmpi.mpi_mul(*ends, BITS), None if a is None or b is None else _useful(a * b))
        case "divide":
            return Facts(libmpi.mpi_div(*ends, BITS))
        case "floor":
            return Facts(OPERATIONS[operation].outward(*ends, BITS), Fraction(1))
        case "minimum":
            low, high = (libmpi.mpf_min_max(side)[0] for side in zip(*ends, strict=True))
            return Facts((low, high), common_step(*steps))
        case "where":
            return Facts(libmpi.mpf_min_max([*ends[0], *ends[1]]), common_step(*steps))
        case "provided":
            return operands[0]
    if operation.endswith("int32") or operation.startswith("bits_of"):
        return Facts(step=Fraction(1))
    return Facts(RANGES.get(operation, WHOLE_LINE))


def of_square(x: Facts) -> Facts:
    return facts_of("multiply", size := facts_of("absolute", x), size)


def of_quotient(x: Facts, divisor: Fraction) -> Facts:
    return facts_of("multiply", x, Facts.of_number(1 / divisor))


def common_step(*steps: Fraction | None) -> Fraction | None:
    """The largest number that all are multiples of."""
    known = [step for step in steps if step is not None]
    return _useful(reduce(_gcd, known)) if len(known) == len(steps) else None


def _gcd(a: Fraction, b: Fraction) -> Fraction:
    return Fraction(math.gcd(a.numerator, b.numerator), math.lcm(a.denominator, b.denominator))


def _useful(step: Fraction) -> Fraction | None:
    return None if 0 < step < FINEST_STEP or step.numerator.bit_length() > LONGEST_STEP else step
