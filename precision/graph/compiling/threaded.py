"""A long list of steps, run without compiling it: each step over a block of samples that stays in cache.

Compiling takes longer than the work once a loop has thousands of steps. Here only each *kind* of step is
compiled, and a table says which to run on which blocks.
"""

import hashlib
from collections.abc import Sequence
from itertools import count
from typing import Any

import numba
import numpy as np
from numba.core import cgutils
from numba.extending import intrinsic

from precision.graph.compiling import LANES
from precision.graph.compiling.cache import loaded
from precision.graph.compiling.compiler import INDEX, VERSION, LoopTurn
from precision.numbers.wire import MachineStep

BLOCK = 128  # samples
GROUPS, RESULT, OPERANDS, KIND = 0, 1, 2, 5  # the columns of the table, all addresses but the last
Kind = tuple[str, str, tuple[str, ...]]  # an operation, its dtype, and those of its operands

SOURCE = """\
from numba import njit
from precision.graph.compiling.threaded import block_emitter

step = block_emitter({kinds})

@njit("void(uint64[:, ::1], int64, int64, int64)", nogil=True, cache=CACHED)
def loop(table, start, stop, width):
    for first in range(start, stop, width):
        for row in table:
            step(row, min(first, stop - width), width)  # the last block overlaps the one before
"""


class Threaded:
    """Called as a compiled loop is. Each result has a block of scratch memory until its last use."""

    def __init__(self, steps: Sequence[MachineStep]) -> None:
        last_use = {x: position for position, step in enumerate(steps) for x in step.uses}
        self.constants = np.zeros(len(steps), np.uint64)
        blocks = [[0] * KIND for _ in steps]  # the block of the result and of each operand
        self.slots: list[tuple[int, int, int]] = []  # the row and column that hold an array, and its slot
        kinds: list[Kind] = []
        free: list[int] = []
        unused = count()
        for position, step in enumerate(steps):
            operands = [blocks[x][RESULT] for x in step.uses]
            blocks[position][OPERANDS : OPERANDS + len(operands)] = operands
            if step.operation == "store":
                self.slots.append((position, RESULT, step.operands[0]))
            else:
                blocks[position][RESULT] = free.pop() if free else next(unused)
            if step.operation == "constant":
                self.constants[position : position + 1].view(step.dtype)[0] = float.fromhex(step.operands[0])
            elif not step.uses:
                self.slots.append((position, OPERANDS, step.operands[0]))
            free += [blocks[x][RESULT] for x in set(step.uses) if last_use[x] == position]
            operation = "broadcast" if step.operation == "constant" else step.operation
            kinds.append((operation, step.dtype, tuple(steps[x].dtype for x in step.uses)))
        self.blocks, self.count = np.array(blocks, np.uint64), next(unused)
        self.is_constant = np.array([step.operation == "constant" for step in steps])
        distinct = {kind: i for i, kind in enumerate(sorted(set(kinds)))}
        self.kinds = np.array([distinct[kind] for kind in kinds], np.uint64)
        source = SOURCE.format(kinds=list(distinct))
        name = f"precision_steps_{VERSION[:12]}_{hashlib.sha256(source.encode()).hexdigest()[:32]}"
        self.loop = loaded(name, lambda: source).loop

    def __call__(self, addresses: np.ndarray, start: int, stop: int) -> None:
        scratch = np.empty((self.count, BLOCK))
        table = np.column_stack([self.blocks * (8 * BLOCK) + scratch.ctypes.data, self.kinds])
        table[:, GROUPS] = addresses[0]
        table[self.is_constant, OPERANDS] = self.constants.ctypes.data + 8 * np.flatnonzero(self.is_constant)
        rows, columns, slots = np.array(self.slots).T
        table[rows, columns] = addresses[slots]
        self.loop(table, start, stop, min(BLOCK, (stop - start) // LANES * LANES))


def block_emitter(kinds: Sequence[Kind]) -> Any:
    """An intrinsic that runs one row of the table on `width` samples from `first`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        _, first, width = arguments
        row = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        # A copy of the row, which no store can be thought to change.
        addresses = cgutils.alloca_once(builder, INDEX, KIND + 1)
        cgutils.raw_memcpy(builder, addresses, row, INDEX(KIND + 1), 8)
        done = builder.append_basic_block()
        switch = builder.switch(builder.load(builder.gep(addresses, [INDEX(KIND)])), done)
        for number, (operation, dtype, operands) in enumerate(kinds):
            switch.add_case(INDEX(number), case := builder.append_basic_block())
            builder.position_at_end(case)
            with cgutils.for_range_slice(builder, INDEX(0), width, INDEX(LANES)) as (i, _):
                block = LoopTurn(builder, addresses, i)
                array = LoopTurn(builder, addresses, builder.add(first, i))
                array.results = block.results
                block.results += [block.memory("read", x, OPERANDS + n) for n, x in enumerate(operands)]
                if operation == "store":
                    array.memory("store", dtype, RESULT)
                else:
                    source, places = (block, range(len(operands))) if operands else (array, [OPERANDS])
                    block.results.append(source.emit(operation, dtype, tuple(places)))
                    block.memory("store", dtype, RESULT, len(operands))
            builder.branch(done)
        builder.position_at_end(done)

    return intrinsic(lambda typing_context, row, first, width: (numba.void(row, first, width), generate))
