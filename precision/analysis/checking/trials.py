"""Which of a shader's faults are its own: those that stay when its guessed inputs get other numbers."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from precision.graph.reference.certified import BUDGET
from precision.languages.guesses import REACH, SCREEN, SECONDS, is_of_screen
from precision.languages.sampling.texture import Texture
from precision.languages.shader import Shader
from precision.languages.stated import varying_texels
from precision.measuring import Kernel, bind
from precision.numbers.literal import floats
from precision.numbers.value import NumberType
from precision.verdict import (
    SMALLEST_TEXTURE,
    STATED_GROWTH,
    WIDESPREAD,
    Effort,
    HashSearch,
    Judge,
    Summary,
    Uses,
    family,
    judge_alone,
)

TRIALS = 8
ONE_BY_ONE = 2  # of those, which clear most results. The rest are first judged together
OTHER_SCALES = (1, 1, 1 / 16, 16, 1 / 256, 256)  # that an input of unknown meaning may well have
MILD_SCALE = 1 / 16
FAR_END = 1 / 16  # of a uniform's range, next to its limit
LEFT_SPREAD = 8  # one sample in so many is not moved there
PLAIN_COLOUR = 0.3
TRIAL_BUDGET = BUDGET / 50  # for truths in rationals
ANY_FAULT = ("shows", "doubt")


class Dial(NamedTuple):
    """Guessed inputs that grow together."""

    what: str
    roles: tuple[str, ...]
    guess: int
    stops: tuple[int, ...]


DIALS = (
    Dial("time", ("time",), SECONDS, tuple(2**n for n in range(21))),  # up to 12 days
    Dial("position", ("position",), REACH, tuple(2**n for n in range(17))),
    Dial("screen", ("screen", "pixel"), SCREEN[0], tuple(SCREEN[0] * 2**n // 8 for n in range(6))),
)


Inputs = dict[str, np.ndarray]  # the samples of each
DialStops = Mapping[Dial, int]


class OtherGuesses:
    def __init__(self, shader: Shader, samples: Inputs) -> None:
        self.shader, self.samples = shader, samples
        self.roles = {name: guess.role for name, guess in shader.guessed.items() if name in samples}
        self.stated = samples.keys() - self.roles.keys()
        # A pixel and the screen that it is on can only grow together.
        is_screen_stated = any(is_of_screen(shader, name) for name in self.stated)
        self.dials = [dial for dial in (DIALS[:-1] if is_screen_stated else DIALS) if self.inputs(dial)]
        self.least = {dial: dial.stops[0] for dial in self.dials}
        growing = {name: dial for dial in self.dials if dial.what != "screen" for name in self.inputs(dial)}
        # The times and positions of which a frame has just one, and their dials.
        uniforms = (name for name, port in shader.inputs.items() if port.storage == "uniform")
        self.far = {name: growing[name] for name in uniforms if name in growing}

    def inputs(self, dial: Dial) -> list[str]:
        return [name for name, role in self.roles.items() if role in dial.roles]

    def turned(self, settings: DialStops) -> Inputs:
        samples = dict(self.samples)
        for dial, setting in settings.items():
            for name in self.inputs(dial):
                factors = np.full(self.shader.shapes[name], setting / dial.guess)
                if dial.what == "screen" and factors.ndim:  # after x and y come a depth, or their reciprocals
                    has_reciprocals = name != "gl_FragCoord" and factors.shape[-1] == 4
                    factors[..., 2:] = dial.guess / setting if has_reciprocals else 1
                elif factors.shape[-1:] == (4,):
                    factors[..., 3] = 1
                samples[name] = self._possible(name, floats(samples[name]) * factors)
        return samples

    def at_limits(self, settings: DialStops) -> Inputs:
        """Turned, and with the `far` uniforms mostly near their limits.

        A frame has one time. A fault that takes a share of the samples would be diluted by earlier times.
        """
        samples = self.turned(settings)
        for name in self.far:
            x = samples[name]
            near = x * FAR_END + np.sign(x) * abs(x).max(axis=0) * (1 - FAR_END)
            near[::LEFT_SPREAD] = x[::LEFT_SPREAD]
            samples[name] = self._possible(name, near)
        return samples

    def single(self) -> Iterator[Inputs]:
        """With one value for each guess. Half have the dials low, and the first has whole attributes."""
        random = np.random.default_rng(0)
        for trial in range(TRIALS):
            samples = self.turned({} if trial % 2 else self.least)
            for name, role in self.roles.items():
                x, port = floats(samples[name]), self.shader.inputs.get(name)
                one = x[random.integers(len(x))]
                if trial and port and port.kind == "float" and not role:
                    one = one * random.choice(OTHER_SCALES)
                if not trial and port and port.storage == "in" and self.shader.stage == "vertex":
                    one = np.rint(one)  # as at a quad's corners
                samples[name] = self._possible(name, np.zeros_like(x) + one)
            yield samples

    def mild(self) -> Inputs:
        """Whole ranges, but with the dials low and the uniforms of unknown meaning small."""
        samples = self.turned(self.least)
        for name, role in self.roles.items():
            port = self.shader.inputs.get(name)
            if port and (port.kind, port.storage, role) == ("float", "uniform", ""):
                samples[name] = samples[name] * MILD_SCALE
        return samples

    def tamed(self, samples: Inputs) -> Inputs:
        """With each float that was stated scaled to a size near 1, where little goes wrong."""
        floating = {name for name, port in self.shader.inputs.items() if port.kind == "float"}
        stated = {name: floats(samples[name]) for name in self.stated & floating}
        return samples | {name: x / (abs(x).max() or 1) for name, x in stated.items()}

    def simpler(self, is_plain: bool) -> Shader | None:
        """With each guessed count at 1, and each guessed texture small. None if there are neither."""
        fixed, side = self.shader.fixed or {}, SMALLEST_TEXTURE
        texels = np.full((side, side, 4), PLAIN_COLOUR) if is_plain else varying_texels(side, side, 0)
        simpler = {name: _simpler(fixed[name], texels) for name in self.shader.guessed if name in fixed}
        return replace(self.shader, fixed={**fixed, **simpler}) if simpler else None

    def _possible(self, name: str, x: np.ndarray) -> np.ndarray:
        """Integers are whole, and pixels have centres."""
        if name == "gl_FragCoord":
            x[..., :2] = np.floor(x[..., :2]) + self.shader.offsets["gl_FragCoord.x"]
        port = self.shader.inputs.get(name)
        return np.rint(x) if port and port.kind in ("int", "bool") else x


def _simpler(guess: Any, texels: np.ndarray) -> Any:
    if not isinstance(guess, Texture):
        return np.minimum(guess, 1)
    return Texture.of(texels) if guess.size[0] > 1 else guess


@dataclass(frozen=True)
class Trials:
    """Judges a shader at other samples, with no further tracing."""

    shader: Shader
    number: NumberType
    kernel: Kernel
    uses: Uses
    threshold_px: float

    def judge(self, samples: Inputs, effort: Effort, budget: float) -> Judge:
        given = self.shader, self.number, samples, self.uses, self.threshold_px, effort
        return judge_alone(*given, guesses_sizes=True, budget=budget, traced=self.kernel)

    def judged(self, samples: Inputs, other: Shader | None = None) -> Summary:
        """Quickly, and perhaps with an `other` that has other textures or counts built in."""
        if not other:
            return self.judge(samples, Effort.SCREEN, TRIAL_BUDGET).summary()
        kernel = bind(other, self.number, samples)
        uses = {key: _for(kernel.graph.names, table) for key, table in self.uses.items() if table}
        return replace(self, shader=other, kernel=kernel, uses=uses).judged(samples)

    def faulty_at_each(self, points: Sequence[Inputs]) -> set[str]:
        """Results that would show at each of some single samples alone, from one run of them all.

        A run costs by its operations, and hardly by its samples. It may miss some results: what is noise,
        allowed, fragile or in doubt depends on the other samples.
        """
        if HashSearch(self.kernel.graph, set()).hashes:
            return set()
        samples = {name: np.concatenate([each[name] for each in points]) for name in points[0]}
        judge = self.judge(samples, Effort.SCREEN, TRIAL_BUDGET * len(points))
        if judge.inquiry.noise:
            return set()
        summary = judge.summary()
        faults = (s for s in summary.showing if s.reason != "fragile")
        return {family(summary.name_of(s)) for s in faults if s.pixels == len(points)}

    def with_thresholds_of(self, summary: Summary) -> "Trials":
        """That of a plain value is a share of its range, which a trial has less of."""
        floors = {a.name: a.floor for a in summary.attributes if a.kind == "value"}
        return replace(
            self, uses={**self.uses, "tolerance": {**(self.uses.get("tolerance") or {}), **floors}}
        )


def _for(results: Collection[str], table: Mapping[str, Any]) -> dict[str, Any]:
    """A loop that is shorter makes fewer lookups."""
    return {name: x for name, x in table.items() if any(each.startswith(name) for each in results)}


def broken_results(summary: Summary, trials: Trials, others: OtherGuesses, is_all_guessed: bool) -> set[str]:
    """Those that fail the gate. If it `is_all_guessed`, whatever was stated is a single value."""
    if not (faulty := faulty_results(summary, ANY_FAULT)) or not trials.shader.guessed:
        return faulty
    trials = trials.with_thresholds_of(summary)
    sure = faulty & _by_what_is_stated(summary, trials, others)
    suspects = _widespread(summary) if is_all_guessed else faulty
    return sure | _under_every_guess(trials, others, suspects - sure, is_all_guessed)


def collapsed_results(summary: Summary, trials: Trials, others: OtherGuesses, broken: set[str]) -> set[str]:
    """Further ones, whose noise collapses even beside mild guesses. No single point can show that."""
    collapsed = _collapsed(summary) - broken
    return collapsed and collapsed & _collapsed(trials.judged(others.mild()))


def _by_what_is_stated(summary: Summary, trials: Trials, others: OtherGuesses) -> set[str]:
    """The results that go wrong even beside mild guesses, and far less once what was stated is tame too.

    A coordinate counts at once if the size of its texture was stated.
    """
    coordinates = (a.purpose for a in summary.attributes if a.purpose.kind == "texture")
    sized = {family(p.name) for p in coordinates if p.texture_size and not p.size_is_guessed}
    if not (sized or others.stated):
        return set()
    mild, simpler = others.mild(), others.simpler(is_plain=False)
    faults = _faulty_samples(trials.judged(mild, simpler))
    tame = _faulty_samples(trials.judged(others.tamed(mild), simpler)) if faults and others.stated else faults
    return {
        name
        for (name, is_lost), count in faults.items()
        if name in sized or count > STATED_GROWTH * tame[name, is_lost]
    }


def _faulty_samples(summary: Summary) -> Counter[tuple[str, bool]]:
    """How many show, by the result and by whether its value is lost altogether."""
    counts = Counter[tuple[str, bool]]()
    for s in summary.showing:
        counts[family(summary.name_of(s)), s.reason == "nonfinite"] += max(s.pixels, 1)
    return counts


def _under_every_guess(
    trials: Trials, others: OtherGuesses, faulty: set[str], is_all_guessed: bool
) -> set[str]:
    """Those of the `faulty` results that stay so whichever one value each guess has."""
    plain = others.simpler(is_plain=True)
    singles = (first_samples(1, each) if is_all_guessed else each for each in others.single())
    points, sure = list(singles) if faulty else [], set[str]()
    for trial, samples in enumerate(points):
        if faulty and is_all_guessed and trial == ONE_BY_ONE:
            sure = faulty & trials.faulty_at_each(points[trial:])
        if faulty <= sure:
            break
        faulty = faulty & faulty_results(trials.judged(samples, plain if trial == 1 else None), ANY_FAULT)
    return faulty


def _collapsed(summary: Summary) -> set[str]:
    return {family(summary.name_of(s)) for s in summary.showing if s.reason == "collapsed"}


def _widespread(summary: Summary) -> set[str]:
    """The results that are faulty at so many samples that every trial may hit one."""
    counts = Counter[str]()
    for s in summary.symptoms:
        counts[family(summary.name_of(s))] += s.pixels * (s.weight in ANY_FAULT)
    return {name for name, count in counts.items() if count >= WIDESPREAD * summary.attributes[0].pixels}


def faulty_results(summary: Summary, weights: Collection[str] = ("shows",)) -> set[str]:
    """The results, each with all its components, that have a symptom of such a weight."""
    return {family(summary.name_of(s)) for s in summary.symptoms if s.weight in weights}


def first_samples(count: int, samples: Inputs) -> Inputs:
    return {name: x[:count] for name, x in samples.items()}
