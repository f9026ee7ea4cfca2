"""A real rasterizer, reached through OpenGL in a process of its own."""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import astuple
from itertools import groupby
from typing import Any

import numpy as np

from precision.devices.device import DepthImage, Device
from precision.devices.drawing import DevicePixels
from precision.devices.frames.calls import FrameScript
from precision.devices.submission import NO_CLIP_CONTROL, Submission
from precision.errors import InputError
from precision.pipeline.depth import CODES
from precision.scene.case import Case
from precision.scene.objects import DepthBuffer

MESA_DRIVERS = ("llvmpipe", "softpipe")
STANDARD_SAMPLES = (
    "This device is taken to have the standard sample positions, and Direct3D's rule for centroid."
)


class OpenGL(Device):
    """The machine's GPU or whatever stands in for it, or else the Mesa `driver` named."""

    has_depth_test = True

    def __init__(self, driver: str | None = None) -> None:
        # The worker must find this very package, however this process found it.
        environment = {**os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        environment["glsl_zero_init"] = "true"  # asks Mesa to start variables at 0, as WebGL's shaders expect
        command = [sys.executable, "-P", "-m", "precision.devices.opengl.worker"]
        if driver is not None:
            environment |= {"LIBGL_ALWAYS_SOFTWARE": "1", "GALLIUM_DRIVER": driver}
            command.append(driver)
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        pipe = subprocess.PIPE
        self._worker: Any = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=self._log, env=environment
        )
        try:
            self.renderer, self.version, self.has_clip_control, self.has_derivatives = self._ask()
        except BaseException:
            self.close()
            raise

    def _ask(self, *request: Any) -> Any:
        try:
            if request:
                pickle.dump(request, self._worker.stdin)
                self._worker.stdin.flush()
            reply = pickle.load(self._worker.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            code = self._worker.wait()
            self._log.seek(0)
            last = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise InputError(f"the OpenGL driver's process ended with code {code}. {last}".strip()) from None
        if isinstance(reply, InputError):
            raise reply
        return reply

    def drawings(self, case: Case, derivatives: Sequence[int] = ()) -> Iterator[DevicePixels]:
        given = Submission(case, derivatives)
        position = self._positions(given)
        for order, layers in given.batches():
            painted = self._ask(
                "paint", given.frame, position[order], given.attribute[order], given.qualifiers, layers
            )
            yield given.drawing(painted._replace(triangle=order[painted.triangle]))

    def _positions(self, given: Submission) -> np.ndarray:
        position = given.position.copy()
        if given.frame.zero_to_one and not self.has_clip_control:
            with np.errstate(all="ignore"):
                position[..., 2] = 2 * position[..., 2] - position[..., 3]
        return position

    def depth_image(self, case: Case, test: str, wanted: np.ndarray) -> DepthImage:
        given, biases, runs = Submission(case), case.per_triangle("bias"), []
        for (is_wanted, bias), run in groupby(range(len(case)), lambda t: (wanted[t], biases[t])):
            first, *rest = run
            runs += [(first, first + 1 + len(rest), *map(float, astuple(bias)))] * bool(is_wanted)
        format = (case.depth_buffer or DepthBuffer()).format
        winner, stored = self._ask("depth", given.frame, self._positions(given), format, test, runs)
        shape, rows = (*case.viewport[::-1], case.samples), slice(None, None, -1 if given.frame.y_up else 1)
        if stored is not None:
            codes, stored = CODES.get(format), stored[rows].astype(np.float64)
            stored = np.rint(stored / (2**32 - 1) * codes) / codes if codes else stored
        return DepthImage(winner.reshape(shape)[rows].copy(), stored)

    def screen(self, script: FrameScript) -> np.ndarray:
        return self._ask("screen", script)

    def notes(self, case: Case) -> list[str]:
        imitated = case.depth_range == "zero-to-one" and not self.has_clip_control
        return [NO_CLIP_CONTROL] * imitated + [STANDARD_SAMPLES] * (
            case.samples > 1 and self.name != "llvmpipe"
        )

    def close(self) -> None:
        self._worker.kill()  # it holds nothing worth waiting for
        with suppress(OSError):
            self._worker.communicate()
        self._log.close()
