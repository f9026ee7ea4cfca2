"""A real rasterizer, reached through OpenGL in a process of its own."""

import os
import pickle
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Self

import numpy as np

from precision.devices.drawing import Drawing, joined, keys
from precision.devices.opengl.layers import batches, pixel_boxes
from precision.errors import InputError, unknown
from precision.measuring.config import Config, frame_of, load_triangles
from precision.pipeline.raster import rasterize
from precision.scene.case import Case

MESA_DRIVERS = ("llvmpipe", "softpipe")
FLOAT32 = Config.of()  # how vertices are stored and transformed before a device gets them


class Device:
    """The machine's GPU or whatever stands in for it, or else the Mesa `driver` named. Use it in a `with`."""

    def __init__(self, driver: str | None = None) -> None:
        # The worker must find this very package, however this process found it.
        environment = {**os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        command = [sys.executable, "-P", "-m", "precision.devices.opengl.worker"]
        if driver is not None:
            if (driver := driver.strip().lower()) not in MESA_DRIVERS:
                raise unknown("driver", driver, MESA_DRIVERS)
            environment |= {"LIBGL_ALWAYS_SOFTWARE": "1", "GALLIUM_DRIVER": driver}
            command.append(driver)
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        pipe = subprocess.PIPE
        self._worker: Any = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=self._log, env=environment
        )
        try:
            self.renderer, self.version = self._ask()
        except BaseException:
            self.close()
            raise

    @property
    def name(self) -> str:
        """The renderer without the details that it puts in brackets: `llvmpipe`."""
        return re.sub(r"\s*\(.*?\)", "", self.renderer).strip()

    @property
    def release(self) -> str:
        """The version without OpenGL's own: `Mesa 22.3.6`."""
        return re.sub(r"^\S+\s+(\(.*?\)\s+)?", "", self.version)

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

    def drawings(self, case: Case) -> Iterator[Drawing]:
        """What each triangle draws on its own, a run of triangles at a time."""
        triangles, frame = load_triangles(case, FLOAT32), frame_of(case)
        position, attribute, weight = triangles.position.data, triangles.attribute.data, triangles.weight.data
        qualifiers, count = triangles.qualifiers, len(triangles.qualifiers)
        rates = (weight != 1).any(axis=1)[:, None] & (np.array(qualifiers) == "smooth")
        if rates.any():
            attribute, qualifiers = np.dstack([attribute, weight]), (*qualifiers, "smooth")

        for order, layers in batches(pixel_boxes(rasterize(triangles, frame, FLOAT32.settings), len(case))):
            drawn, x, row, hits, values = self._ask(
                frame, position[order], attribute[order], qualifiers, layers
            )
            triangle = order[drawn]
            if rates.any():
                with np.errstate(all="ignore"):
                    values = np.where(
                        rates[triangle], values[:, :count] / values[:, count:], values[:, :count]
                    )
            key = keys(case, triangle, x, frame.height - 1 - row if frame.y_up else row)
            yield Drawing(key, hits, values).take(np.argsort(key))

    def draw(self, case: Case) -> Drawing:
        return joined(self.drawings(case))

    def close(self) -> None:
        self._worker.kill()  # it holds nothing worth waiting for
        with suppress(OSError):
            self._worker.communicate()
        self._log.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
