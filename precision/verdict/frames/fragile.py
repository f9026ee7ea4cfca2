"""The fragile shaders of a frame: those whose simplification by a driver spoils the picture."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from precision.graph.drivers import simplified
from precision.graph.nodes import Graph
from precision.measuring import NONFINITE, Renderer
from precision.verdict.fragile import cause_among, fragile, simplified_once
from precision.verdict.frames.picture import assess_picture
from precision.verdict.frames.redraws import Rewrites
from precision.verdict.frames.runs import ShaderKey, shaders_in
from precision.verdict.frames.screen import Screen
from precision.verdict.policy import FAINT, FRAGILE_GROWTH, MOST
from precision.verdict.symptom import Symptom

STRIDE = 3  # between the pixels that are tried first, across and down

Open = Mapping[ShaderKey, frozenset[int]]  # the instructions of each shader that a driver may rewrite


def fragile_draws(renderer: Renderer, screen: Screen, tamed: Rewrites) -> Iterator[Symptom]:
    """`screen` has the frame as it is written, with its hashes `tamed`."""
    every = {key: renderer.shader(*key).open_to_drivers for key in shaders_in(renderer.frame)}
    found = {key: simplified_once(renderer.graph(*key), own)[1] for key, own in every.items()}
    if not (matched := {key: own for key, own in every.items() if found[key]}):
        return

    def spoiled(chosen: Open, pixels: np.ndarray | None) -> Screen:
        """With only the errors that simplifying those makes far larger."""
        rewrites = {key: partial(_simplified, own, tamed.get(key)) for key, own in chosen.items()}
        drawn = renderer.render(pixels=pixels, rewrite={**tamed, **rewrites})
        errors = abs(drawn.picture - screen.true).max(axis=2)
        is_worse = errors > np.maximum(FRAGILE_GROWTH * screen.size, FAINT)
        is_nan = drawn.nan() & ~np.asarray(screen.nan)
        is_worse, is_nan = (mask & (True if pixels is None else pixels) for mask in (is_worse, is_nan))
        true = np.nan_to_num(screen.true)
        return replace(
            screen, drawn=np.where(is_worse[..., None], drawn.picture, true), true=true, nan=is_nan
        )

    def harm(chosen: Open, pixels: np.ndarray) -> float:
        trial = spoiled(chosen, pixels)
        return float(trial.size.sum() + np.sum(trial.status == NONFINITE))

    some = np.zeros(screen.size.shape, bool)
    some[::STRIDE, ::STRIDE] = True
    if not harm(matched, some):
        return
    worse = spoiled(matched, None)

    def blamed(s: Symptom) -> Symptom:
        assert s.spot
        pixels = ((worse.size > 0) | (worse.status == NONFINITE)) & (worse.draw == s.spot.triangle)
        whole, key = max((harm({key: own}, pixels), key) for key, own in matched.items())

        def is_cured_without(instruction: int) -> bool:
            return harm({key: matched[key] - {instruction}}, pixels) <= MOST * whole

        cause = cause_among(found[key], is_cured_without, renderer.shader(*key))
        subject = f"draw {s.draw} " if s.draw else "the background "
        told = fragile(
            s,
            s.text.removeprefix(subject),
            replace(cause, stage=key[1], within=renderer.frame.draw[key[0]].name),
        )
        return replace(told, text=subject + told.text)

    yield from (blamed(s) for s in assess_picture(worse).showing if s.spot)


def _simplified(instructions: frozenset[int], first: Callable[[Graph], Graph] | None, graph: Graph) -> Graph:
    return simplified(first(graph) if first else graph, instructions)[0]
