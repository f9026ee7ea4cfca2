"""A quick estimate, by the policy's own functions, of how far a choice of precisions is from showing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from precision.analysis.tuning.switches import Choice, Switches
from precision.verdict import VISIBLE_SLIDE_PX, WRONG_BRANCHES, Culprit, Purpose, excess, over_floor

BATCH = 2**13  # choices × samples in one run, so that screening every variable costs little more than one
LEAST = 16  # samples for each choice, however many those are
PROMOTED = 2  # of the samples that break a choice, so many go to the front


class Samples(NamedTuple):
    """Inputs with their true results, which no choice changes. Every array has a column for each sample."""

    inputs: np.ndarray  # a row for each input of the graph
    truths: np.ndarray  # and for each result
    periods: np.ndarray  # at which a result wraps around, or NaN
    slopes: np.ndarray  # for each pixel; 0 where an error shows without sliding the picture
    places: np.ndarray  # a case's triangle, x and y; of ranges, no rows

    @property
    def size(self) -> int:
        return self.truths.shape[1]

    @property
    def has_picture(self) -> bool:
        return len(self.places) > 0

    def take(self, columns: Any) -> Samples:
        return Samples(*(each[:, columns] for each in self))

    def then(self, more: Samples) -> Samples:
        return Samples(*map(np.hstack, zip(self, more, strict=True)))


@dataclass(frozen=True)
class Break:
    """The sample at which a result is furthest past its limit."""

    output: str
    value: float
    truth: float
    error: float
    limit: float  # the error that would have been allowed there
    inputs: dict[str, Any]  # by name; of a case, the triangle and pixel
    culprit: Culprit | None = None


class EstimatedErrors(NamedTuple):
    """Each array is (results, choices, samples)."""

    values: np.ndarray
    errors: np.ndarray
    excesses: np.ndarray  # how many times too large each error is; from 1 up, it shows


class Estimate:
    """Choices tried on kept samples, the hardest first. `inputs` names the rows of their inputs."""

    def __init__(
        self, switches: Switches, inputs: Sequence[str], purposes: Sequence[Purpose], samples: Samples
    ) -> None:
        self.switches, self.inputs, self.purposes, self.samples = switches, inputs, purposes, samples
        self.strictness = np.ones(len(purposes))  # what each result's excess is multiplied by

    def screen(self, choices: Sequence[Choice]) -> np.ndarray:
        """At least how large each choice's excess is. The more there are, the fewer samples each gets."""
        batches = (choices[i : i + BATCH // LEAST] for i in range(0, len(choices), BATCH // LEAST))
        found = [self._excesses(each, self.hardest(len(each))).max(axis=1) for each in batches]
        return np.concatenate([[], *found])

    def excess(self, choice: Choice) -> float:
        """On all the samples. Later screens start with those that break it."""
        (excesses,) = self._excesses([choice], self.samples)
        if excesses.max() >= 1:
            worst = np.argsort(-excesses, kind="stable")[:PROMOTED]
            self.samples = self.samples.take(np.append(worst, np.delete(np.arange(len(excesses)), worst)))
        return float(excesses.max())

    def hardest(self, choices: int) -> Samples:
        """The samples that so many choices are screened on."""
        return self.samples.take(slice(max(BATCH // max(choices, 1), LEAST)))

    def _excesses(self, choices: Sequence[Choice], samples: Samples) -> np.ndarray:
        return (self.errors(choices, samples).excesses * self.strictness[:, None, None]).max(axis=0)

    def errors(self, choices: Sequence[Choice], samples: Samples) -> EstimatedErrors:
        inputs = dict(zip(self.inputs, samples.inputs, strict=True))
        found, branches = self.switches.run(choices, inputs)
        values = np.zeros((len(self.purposes), len(choices), samples.size))
        for value, purpose in zip(values, self.purposes, strict=True):
            value[:] = found.get(purpose.name, 0)  # a lookup in a loop is missing if the loop ends sooner
        truths, periods, slopes = (np.broadcast_to(each[:, None], values.shape) for each in samples[1:4])
        with np.errstate(all="ignore"):
            errors = values - truths
            if samples.has_picture:  # there an integer is wrong if it truncates to another
                whole = [p.kind == "integer" and not p.tolerance for p in self.purposes]
                errors[whole] = np.trunc(values[whole]) - np.trunc(truths[whole])
            errors -= np.nan_to_num(periods * np.rint(errors / periods))
            overs = np.array(over_floor(self.purposes, list(errors), list(truths), slopes.__getitem__))
            excesses = excess(overs, errors, truths, abs(errors) / slopes, VISIBLE_SLIDE_PX)
        excesses = np.where(np.isfinite(values), np.nan_to_num(excesses, posinf=np.inf), np.inf)
        excesses[~np.isfinite(truths)] = 0
        if branches and not samples.has_picture and (shows := (excesses >= 1) & np.isfinite(values)).any():
            # A few samples always fall between where an edge is drawn and where it should be.
            pairs = zip(branches, self.switches.run([frozenset()], inputs, rounds=False)[1], strict=True)
            shows &= reduce(np.logical_or, (drawn != true for drawn, true in pairs))
            count = max(samples.size, self.samples.size)
            excesses[shows & (shows.sum(axis=2, keepdims=True) < min(WRONG_BRANCHES.of(count), count))] = 0
        return EstimatedErrors(values, errors, excesses)

    def attainable(self, samples: Samples) -> Samples:
        """The samples, with highp's values for the truths of a result that even highp leaves wrong.

        The judge may accept that, as it does noise by design. A tolerance of the user's stays as it is.
        """
        values, _, excesses = (each[:, 0] for each in self.errors([self.switches.used], samples))
        is_wrong = (excesses.max(axis=1) >= 1) & [not each.tolerance for each in self.purposes]
        return samples._replace(truths=np.where(is_wrong[:, None], values, samples.truths))
