"""A shader's samples, with other plausible numbers for the inputs that were guessed."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from precision.languages.guesses import REACH, SCREEN, SECONDS, is_of_screen
from precision.languages.sampling.texture import Texture
from precision.languages.shader import Shader
from precision.languages.stated import varying_texels
from precision.numbers.literal import floats
from precision.verdict import SMALLEST_TEXTURE

TRIALS = 8
NARROWING = 16  # a trial keeps so small a part of a varying's range
OTHER_SCALES = (1, 1, 1 / 16, 16, 1 / 256, 256)  # that an input of unknown meaning may well have
PLAIN_COLOUR = 0.3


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


Samples = dict[str, np.ndarray]
Settings = Mapping[Dial, int]


class OtherGuesses:
    def __init__(self, shader: Shader, samples: Samples) -> None:
        self.shader, self.samples = shader, samples
        self.roles = {name: guess.role for name, guess in shader.guessed.items() if name in samples}
        # A pixel and the screen that it is on can only grow together.
        is_screen_stated = any(is_of_screen(shader, name) for name in samples.keys() - self.roles.keys())
        self.dials = [dial for dial in (DIALS[:-1] if is_screen_stated else DIALS) if self.inputs(dial)]

    def inputs(self, dial: Dial) -> list[str]:
        return [name for name, role in self.roles.items() if role in dial.roles]

    def turned(self, settings: Settings) -> Samples:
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

    def trials(self) -> Iterator[Samples]:
        """In each, a guessed uniform has one value and a varying keeps near one.

        Half have the dials low. The first has the smallest varyings too, where floats are finest.
        """
        random, least = np.random.default_rng(0), {dial: dial.stops[0] for dial in self.dials}
        for trial in range(TRIALS if self.roles else 0):
            samples = self.turned({} if trial % 2 else least)
            for name, role in self.roles.items():
                x, port = floats(samples[name]), self.shader.inputs.get(name)
                is_varying = port and port.storage == "in" and role != "direction"
                smallest = abs(x).reshape(len(x), -1).sum(axis=1).argmin()
                middle = x[smallest if is_varying and not trial else random.integers(len(x))]
                x = middle + (x - middle) * (1 / NARROWING if is_varying else 0)
                if trial and port and port.kind == "float" and not role:
                    x = x * random.choice(OTHER_SCALES)
                samples[name] = self._possible(name, x)
            yield samples

    def simpler_shaders(self) -> Iterator[Shader]:
        """With each guessed count at 1, and each guessed texture small: first of one colour, then varying."""
        fixed = self.shader.fixed or {}
        if not (names := [name for name in self.shader.guessed if name in fixed]):
            return
        side = SMALLEST_TEXTURE
        for texels in np.full((side, side, 4), PLAIN_COLOUR), varying_texels(side, side, 0):
            simpler = {name: _simpler(fixed[name], texels) for name in names}
            yield replace(self.shader, fixed={**fixed, **simpler})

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
