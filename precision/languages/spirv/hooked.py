"""An interpreter that shows each result to a function, which may note it or put another in its place."""

from collections.abc import Callable
from typing import Any

from precision.languages.spirv.interpreter import Interpreter
from precision.languages.spirv.module import Instruction

# From an instruction, its result, and a way to get any earlier result by its id: the result to go on with.
Hook = Callable[[Instruction, Any, Callable[[int], Any]], Any]


class HookedInterpreter(Interpreter):
    def __init__(self, hook: Hook, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.hook = hook

    def _result(self, instruction: Instruction, operands: list[Any]) -> Any:
        return self.hook(instruction, super()._result(instruction, operands), self._value)
