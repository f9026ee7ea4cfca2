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
OTHER_SCALES = (1, 1, 1 / 16, 16, 1 / 256, 256)  # that an input of unknown meaning may well have
MILD_SCALE = 1 / 16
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
        self.stated = samples.keys() - self.roles.keys()
        # A pixel and the screen that it is on can only grow together.
        is_screen_stated = any(is_of_screen(shader, name) for name in self.stated)
        self.dials = [dial for dial in (DIALS[:-1] if is_screen_stated else DIALS) if self.inputs(dial)]
        self.least = {dial: dial.stops[0] for dial in self.dials}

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

    def single(self) -> Iterator[Samples]:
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

    def mild(self) -> Samples:
        """Whole ranges, but with the dials low and the uniforms of unknown meaning small."""
        samples = self.turned(self.least)
        for name, role in self.roles.items():
            port = self.shader.inputs.get(name)
            if port and (port.kind, port.storage, role) == ("float", "uniform", ""):
                samples[name] = samples[name] * MILD_SCALE
        return samples

    def tamed(self, samples: Samples) -> Samples:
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
