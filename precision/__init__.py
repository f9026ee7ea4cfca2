"""How wrong an interpolated value is, where, why, and what to change."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Each public name and its module, imported on first use so that `precision --help` stays quick.
_PUBLIC = {
    "InputError": "errors",
    "number": "numbers.names",
    "register": "numbers.names",
    "ScalarType": "numbers.scalar",
    "mul_add": "numbers.value",
    "sqrt": "numbers.value",
    "floor": "numbers.value",
    "where": "numbers.value",
    "evaluate": "measure.kernel",
    "measure_kernel": "measure.kernel",
    "Case": "scene.case",
    "Camera": "scene.camera",
    "read_case": "scene.read",
    "write_case": "scene.write",
    "case_from_arrays": "scene.arrays",
    "measure": "measure.table",
    "measure_points": "measure.table",
    "explain": "measure.explaining.explain",
    "advise": "measure.searching.advise",
    "worst": "measure.searching.worst",
    "compare": "measure.compare",
    "measure_gpu": "hardware.table",
    "load": "study.store",
}
__all__ = list(_PUBLIC)

# `pr.measure` is the function. Importing the subpackage binds that name once, so get it over with.
import_module("precision.measure")
del globals()["measure"]


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'precision' has no attribute {name!r}")
    return getattr(import_module(f"precision.{_PUBLIC[name]}"), name)


def __dir__() -> list[str]:
    return __all__
