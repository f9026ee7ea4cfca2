"""`--fail-above`: the one gate, for every command that has a verdict."""

import typer

from precision.errors import InputError


def threshold(fail_above: float | None) -> float:
    """The slide, in pixels, that the verdict is to be taken at."""
    from precision.verdict import VISIBLE_SLIDE_PX

    return VISIBLE_SLIDE_PX if fail_above is None else fail_above


def gate(fail_above: float | None, verdict: str) -> None:
    """With `--fail-above`, exit with 1 if the verdict at `threshold` is "shows", and 2 if there is none."""
    if fail_above is not None and verdict == "nothing":
        raise InputError("nothing was measured, so --fail-above cannot pass: no visible pixel has a value")
    if fail_above is not None and verdict == "unsettled":
        raise InputError("some truths could not be settled, so --fail-above cannot pass")
    if fail_above is not None and verdict == "shows":
        raise typer.Exit(1)
