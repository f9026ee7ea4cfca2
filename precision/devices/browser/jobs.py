"""One case or frame as the page draws it."""

import base64
import hashlib
import json
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from precision.devices.device import require_one_sample
from precision.devices.frames.calls import FrameScript
from precision.devices.submission import NO_CLIP_CONTROL, Submission
from precision.scene.case import Case

NOPERSPECTIVE = "NV_shader_noperspective_interpolation"
# What the page does in place of each extension that a device may lack.
IMITATIONS = {
    "EXT_clip_control": NO_CLIP_CONTROL,
    "WEBGL_provoking_vertex": (
        "This device takes flat values from the last vertex only, so each triangle was turned to put its "
        "first vertex last. Smooth values may round differently for it."
    ),
    NOPERSPECTIVE: (
        "This device has no noperspective, so a·w was interpolated and multiplied by gl_FragCoord.w. "
        "Those values are this formula's, not the device's own."
    ),
}


class ShaderJob(NamedTuple):
    """How the page's shaders differ from ones that only pass values on."""

    varyings: str = "highp"
    statements: str = ""  # GLSL that changes the `vec4 value` of the fragment shader


PASS_ON = ShaderJob()


def imitations(case: Case) -> dict[str, str]:
    """Those of `IMITATIONS` that bear on a case."""
    needs = (
        case.depth_range == "zero-to-one",
        case.provoking == "first",
        any(component.qualifier == "noperspective" for component in case.components),
    )
    return {name: words for (name, words), needed in zip(IMITATIONS.items(), needs, strict=True) if needed}


class Job(Submission):
    def __init__(self, case: Case, shader: ShaderJob = PASS_ON) -> None:
        require_one_sample(case, "a browser")
        super().__init__(case)
        frame = self.frame
        self._state = {
            "width": frame.width,
            "height": frame.height,
            "zero_to_one": frame.zero_to_one,
            "provoking": frame.provoking,
            "qualifiers": self.qualifiers,
            **shader._asdict(),
        }
        self.steps, self.imitations = len(case), imitations(case)

    @cached_property
    def digest(self) -> str:
        """Of all that the device is given. It ties a drawing in a result file to its case."""
        digest = hashlib.sha256(json.dumps(self._state).encode())
        for array in (self.position, self.attribute):  # a NaN's bits differ from machine to machine
            digest.update(np.where(np.isnan(array), np.nan, array).astype("<f4").tobytes())
        return digest.hexdigest()[:32]

    @property
    def most_bytes(self) -> int:
        """How large its drawing can be in a result file, if each triangle stays near its box."""
        left, right, low, high = self.boxes.T
        pixels = ((right - left).clip(0) + 2) * ((high - low).clip(0) + 2)
        area = self.frame.width * self.frame.height  # for one that strays
        return 2 * (int(pixels.sum()) + area) * 4 * (len(self.qualifiers) + 1)

    def data(self) -> dict[str, Any]:
        """As JSON data for painter.js, with the triangles in drawing order."""
        orders, layers, start = [], [], 0
        for order, stack in self.batches():
            orders.append(order)
            layers += [[start + first, start + stop, *box] for first, stop, box in stack]
            start += len(order)
        order = np.concatenate(orders)
        arrays = {
            "position": self.position[order].astype("<f4"),
            "attribute": self.attribute[order].astype("<f4"),
            "triangle": order.astype("<u4"),
        }
        texts = {name: base64.b64encode(array.tobytes()).decode() for name, array in arrays.items()}
        return {"digest": self.digest, **self._state, "layers": layers, **texts}


class FrameJob:
    def __init__(self, script: FrameScript) -> None:
        self.script, self.steps, self.imitations = script, script.frames, dict[str, str]()
        self.most_bytes = 2 * 16 * script.size[0] * script.size[1]

    @cached_property
    def _text(self) -> str:
        def encoded(array: np.ndarray) -> dict[str, str]:
            return {"dtype": array.dtype.name, "bytes": base64.b64encode(array.tobytes()).decode()}

        return json.dumps(self.script._asdict(), default=encoded)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self._text.encode()).hexdigest()[:32]

    def data(self) -> dict[str, Any]:
        """As JSON data for player.js."""
        return {"digest": self.digest, **json.loads(self._text)}


PageJob = Job | FrameJob
