"""Machine steps to a numba loop.

The loop's body is an intrinsic that emits each step as one vector instruction. That compiles many times
faster than the same steps as Python source, and does not depend on an optimiser's mood. No instruction
carries a fast-math flag, so LLVM may neither reorder nor fuse them.
"""

import hashlib
import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from llvmlite import binding, ir
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from precision.graph.compiling import LANES
from precision.graph.compiling.cache import loaded
from precision.numbers.primitives import EXPONENT_BITS
from precision.numbers.wire import COMPARISONS, MachineStep

INDEX, LANE, BYTE = ir.IntType(64), ir.IntType(32), ir.IntType(8)
SCALARS = {"float64": ir.DoubleType(), "float32": ir.FloatType(), "bool": ir.IntType(1)}
INSTRUCTIONS = {
    "add": "fadd",
    "subtract": "fsub",
    "multiply": "fmul",
    "divide": "fdiv",
    "negative": "fneg",
    "bitwise_and": "and_",
    "bitwise_or": "or_",
    "invert": "not_",
    "where": "select",
}
FUNCTIONS = {"absolute": "fabs", "fmin": "minnum", "fmax": "maxnum"}  # the rest have NumPy's names

# numba caches by source file, so each loop gets a small one of its own.
SOURCE = """\
from numba import njit
from precision.graph.compiling.compiler import LANES, emitter

turn = emitter({steps})

@njit("void(uint64[::1], int64, int64)", nogil=True, cache=CACHED)
def loop(addresses, start, stop):
    for i in range(start, stop, LANES):
        turn(addresses, min(i, stop - LANES))  # the last turn overlaps the one before
"""
ONE_FMA = """
declare double @llvm.fma.f64(double, double, double)
define double @probe(double %a, double %b, double %c) {
  %result = call double @llvm.fma.f64(double %a, double %b, double %c)
  ret double %result
}
"""
_EMITTERS = b"".join(Path(__file__).with_name(name).read_bytes() for name in ("compiler.py", "threaded.py"))
VERSION = hashlib.sha256(_EMITTERS + f"{LANES} {numba.__version__}".encode()).hexdigest()


def compiled(key: str, steps: Sequence[MachineStep]) -> Callable[..., None]:
    """The loop for these steps, from memory, from disk or newly compiled."""
    name = f"precision_loop_{VERSION[:12]}_{key[:32]}"
    return loaded(name, lambda: SOURCE.format(steps=[tuple(step) for step in steps])).loop


@cache
def has_fma(target: tuple[str, str, str] | None = None) -> bool:
    """Whether a fused multiply-add is an instruction on the target: by default, the one numba compiles for.

    Where it is not, as on x86 before FMA3, LLVM calls the C library's `fma`, which some get wrong.
    """
    triple, cpu, features = target or cpu_target.target_context.codegen().magic_tuple()
    machine = binding.Target.from_triple(triple).create_target_machine(cpu, features)
    return not re.search(r"\b_?fma\b", machine.emit_assembly(binding.parse_assembly(ONE_FMA)))


def emitter(steps: Sequence[tuple[str, str, tuple[Any, ...]]]) -> Any:
    """An intrinsic that runs the steps on the LANES samples from index i."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        addresses = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        turn = LoopTurn(builder, addresses, arguments[1])
        for step in steps:
            turn.results.append(turn.emit(*step))

    return intrinsic(lambda typing_context, addresses, i: (numba.void(addresses, i), generate))


def _vector(scalar: Any) -> Any:
    return ir.VectorType(scalar, LANES)


def _integers(n: int) -> Any:
    return _vector(INDEX)([n] * LANES)


class LoopTurn:
    """Emits one turn of the loop."""

    def __init__(self, builder: Any, addresses: Any, i: Any) -> None:
        self.builder, self.addresses, self.i = builder, addresses, i
        self.results: list[Any] = []

    def emit(self, operation: str, dtype: str, operands: tuple[Any, ...]) -> Any:
        builder, vector = self.builder, _vector(SCALARS[dtype])
        if operation == "constant":
            x = float.fromhex(operands[0])
            return vector([int(x) if dtype == "bool" else x] * LANES)
        if operation in ("load", "gather", "broadcast", "store"):
            return self.memory(operation, dtype, *operands)
        values = [self.results[position] for position in operands]
        if operation in INSTRUCTIONS:
            return getattr(builder, INSTRUCTIONS[operation])(*values)
        if operation in COMPARISONS:
            return builder.fcmp_ordered(COMPARISONS[operation], *values)
        if operation == "cast":
            return (builder.fpext if dtype == "float64" else builder.fptrunc)(*values, vector)
        if operation.startswith("read_"):
            return self._read_at(np.dtype(operation.removeprefix("read_")), *values)
        if operation == "common_bits":
            return builder.sitofp(builder.and_(*(builder.fptosi(x, _vector(INDEX)) for x in values)), vector)
        if operation == "sure":
            return values[0]
        if operation == "power_of_two":
            biased = builder.add(builder.fptosi(*values, _vector(INDEX)), _integers(1023))
            return builder.bitcast(builder.shl(biased, _integers(52)), vector)
        if operation in ("binade", "exponent"):
            bits = builder.and_(builder.bitcast(*values, _vector(INDEX)), _integers(EXPONENT_BITS))
            if operation == "binade":
                return builder.bitcast(bits, vector)
            return builder.sitofp(builder.sub(builder.lshr(bits, _integers(52)), _integers(1023)), vector)
        return self._call(f"llvm.{FUNCTIONS.get(operation, operation)}.v{LANES}f{dtype[-2:]}", vector, values)

    def _call(self, name: str, result: Any, values: list[Any]) -> Any:
        signature = ir.FunctionType(result, [value.type for value in values])
        return self.builder.call(cgutils.get_or_insert_function(self.builder.module, signature, name), values)

    def _read_at(self, dtype: np.dtype, addresses: Any) -> Any:
        """The numbers at some addresses. Both are float64s, which hold any address exactly."""
        builder, doubles = self.builder, _vector(SCALARS["float64"])
        scalar = SCALARS[dtype.name] if dtype.kind == "f" else ir.IntType(8 * dtype.itemsize)
        addresses, found = builder.fptosi(addresses, _vector(INDEX)), _vector(scalar)(ir.Undefined)
        for lane in map(LANE, range(LANES)):
            pointer = builder.inttoptr(builder.extract_element(addresses, lane), scalar.as_pointer())
            found = builder.insert_element(found, builder.load(pointer, align=1), lane)
        widened = {"f": builder.fpext, "i": builder.sitofp, "u": builder.uitofp}[dtype.kind]
        return found if dtype == np.float64 else widened(found, doubles)

    def _element(self, slot: int, scalar: Any, index: Any) -> Any:
        address = self.builder.load(self.builder.gep(self.addresses, [INDEX(slot)]))
        return self.builder.gep(self.builder.inttoptr(address, scalar.as_pointer()), [index])

    def memory(self, operation: str, dtype: str, slot: int, position: int = 0) -> Any:
        builder, scalar = self.builder, BYTE if dtype == "bool" else SCALARS[dtype]
        vector = _vector(scalar)
        here = builder.bitcast(self._element(slot, scalar, self.i), vector.as_pointer())
        if operation == "store":
            result = self.results[position]
            return builder.store(builder.zext(result, vector) if dtype == "bool" else result, here, align=1)
        if operation == "read":  # from a block that is in cache already
            result = builder.load(here, align=1)
        elif operation == "load":
            result = builder.load(here, align=1)
            # A turn is too long for the processor to see the next one's loads coming.
            ahead = builder.gep(builder.bitcast(here, BYTE.as_pointer()), [INDEX(512)])
            self._call("llvm.prefetch.p0", ir.VoidType(), [ahead, LANE(0), LANE(2), LANE(1)])  # data, into L2
        else:
            result = vector(ir.Undefined)
            for lane in range(LANES):
                group = INDEX(0)
                if operation == "gather":
                    group = builder.load(self._element(0, INDEX, builder.add(self.i, INDEX(lane))))
                result = builder.insert_element(
                    result, builder.load(self._element(slot, scalar, group)), LANE(lane)
                )
        return builder.trunc(result, _vector(SCALARS[dtype])) if dtype == "bool" else result
