"""The command `export`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from precision.cli.formula_file import FORMULAS, FormulaFile, FormulaOptions
from precision.cli.options import PipelineOptions
from precision.cli.own_method import load_method, names_a_file
from precision.errors import InputError
from precision.printing import printable


def export(
    source: Annotated[
        str, Argument(metavar="METHOD|FILE", help="A method, a shader, an FPCore file or FILE.py:KERNEL.")
    ],
    to: Annotated[str, Option(metavar="LANGUAGE", help="c, glsl, hlsl or fpcore.")],
    pipeline: PipelineOptions,
    formula: FormulaOptions,
) -> None:
    """Print a method or a formula as source code, guarded against fusing and reordering."""
    from precision.analysis.exporting import export, export_method

    if Path(source).suffix.lower() in FORMULAS:
        texts, skipped = [], []
        for kernel in FormulaFile(Path(source), formula, None, {}).kernels:
            try:
                texts.append(export(kernel, to, pipeline.number, **formula.inputs()))
            except InputError as error:
                skipped.append((kernel.name, error))
        if not texts:
            raise skipped[0][1]
        print(*texts, sep="\n", end="")
        for name, why in skipped:
            print(printable(f"skipped {name}: {why}"), file=sys.stderr)
    elif names_a_file(source):
        print(export(load_method(source), to, pipeline.number), end="")
    else:
        print(export_method(to, replace(pipeline, method=source).config()), end="")
