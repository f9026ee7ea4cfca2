"""An identified device in words, as data and as a profile file."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from precision.devices.browser.arithmetic import Arithmetic, arithmetic_jobs, measure_arithmetic
from precision.devices.browser.jobs import Job
from precision.devices.browser.result import Recorded
from precision.devices.device import Device
from precision.devices.drawing import PixelMatch
from precision.devices.identify import Identity, identify
from precision.devices.probes import MAX_BITS, MAX_REACH, every_probe
from precision.pipeline.profiles import STANDS_FOR, profile_text

ROUNDINGS = {"even": "to nearest, ties to even", "away": "to nearest, ties away from zero", "floor": "down"}
EDGES = {"low": "level edges on the side of row 0", "high": "level edges on the side away from row 0"}


def identification_jobs() -> list[Job]:
    """All that a browser must draw for `examine`."""
    return [*map(Job, every_probe()), *arithmetic_jobs()]


def examine(device: Device) -> "Description":
    arithmetic = None
    if isinstance(device, Recorded):  # only OpenGL ES, and so WebGL, gives mediump a meaning
        device.require(identification_jobs())
        arithmetic = measure_arithmetic(device)
    identity = identify(device.draw, device.has_noperspective)
    return Description(identity, device.renderer, device.version, device.api, arithmetic)


@dataclass(frozen=True)
class Description:
    identity: Identity
    renderer: str = ""
    version: str = ""
    api: str = ""
    arithmetic: Arithmetic | None = None

    def facts(self) -> dict[str, Any]:
        """As JSON data. `evidence` says, for each fitted option, how much of its probe came out identical."""
        identity, options = self.identity, self.identity.options
        closest, snaps = next(iter(identity.named)), options["subpixel_bits"] is not None
        return {
            "renderer": self.renderer,
            "version": self.version,
            "subpixel_bits": options["subpixel_bits"],
            "snap_rounding": options["snap_rounding"] if snaps else None,
            "owned_edges": identity.owned_edges,
            "fuses": ":fma" in options["number"],
            "setup_from": options["setup_from"] if snaps else "unsnapped",
            "guard_band": identity.guard_band,
            "flushes_denormals": identity.flushes,
            "split": options.get("split"),
            "closest_profile": closest,
            "closest_match_rate": identity.named[closest].rate,
            "match_rate": identity.match.rate,
            "match": asdict(identity.match),
            "profiles": {name: found.rate for name, found in identity.named.items()},
            "options": options,
            "evidence": identity.evidence,
            "arithmetic": self.arithmetic and asdict(self.arithmetic),
        }

    def profile_file(self) -> str:
        device = {"renderer": self.renderer, "version": self.version, "match_rate": self.identity.match.rate}
        return profile_text(dict(sorted(self.identity.options.items())), device)

    def lines(self) -> Iterator[str]:
        yield f"{self.renderer}, {self.api} {self.version}"
        rows = [*self._rasterizer().items(), *_shader_rows(self.arithmetic), *self._profiles().items()]
        yield from (f"  {label:<16} {words}" for label, words in rows if words)

    def _rasterizer(self) -> dict[str, str | None]:
        identity, found = self.identity, self.facts()

        def fitted(option: str, words: Any) -> str:
            rate = identity.evidence.get(option, 1)
            doubt = f" (a guess: only {_percent(rate)} of its probe came out identical)"
            return f"{words}{doubt if rate < 1 else ''}"

        sides: dict[float | None, str] = {
            None: f"wider than {MAX_REACH}·w, if it clips at the sides at all",
            1: "none: it clips at the viewport",
        }
        rounding, edges = found["snap_rounding"], (EDGES.get(e, f"{e} edges") for e in identity.owned_edges)
        return {
            "subpixel bits": fitted(
                "subpixel_bits", found["subpixel_bits"] or f"no snapping to {MAX_BITS} or fewer"
            ),
            "snap rounding": rounding and fitted("snap_rounding", ROUNDINGS[rounding]),
            "edge ties": f"drawn by {' and '.join(edges) or 'none'}",
            "method": fitted("method", identity.options["method"]),
            "fusing": fitted("number", "multiply-adds are fused" if found["fuses"] else "none"),
            "planes from": fitted("setup_from", f"{found['setup_from']} positions"),
            "guard band": sides.get(identity.guard_band, f"±{identity.guard_band}·w"),
            "denormals": "flushed to zero" if identity.flushes else "kept",
            "clipper's split": fitted(
                "split", found["split"] or "none: planes come from the unclipped vertices"
            ),
        }

    def _profiles(self) -> dict[str, str]:
        closest, found = next(iter(self.identity.named.items()))
        return {
            "closest profile": f"{closest}: {_agreement(found)}",
            "it stands for": STANDS_FOR[closest],
            "fitted profile": _agreement(self.identity.match),
        }


def _shader_rows(arithmetic: Arithmetic | None) -> Iterator[tuple[str, str]]:
    if arithmetic is None:
        return
    varying, computed = arithmetic.mediump_varying_bits, arithmetic.mediump_arithmetic_bits
    yield "mediump", f"varyings are {varying} bits wide, and arithmetic is {computed}"
    for f in arithmetic.functions:
        lost = f"; NaN or infinite on {f.nonfinite:,} of {f.samples:,}" if f.nonfinite else ""
        errors = f"worst {f.worst_ulps:.3g} ulps, and {f.worst_error:.2g} absolute"
        yield f"{f.precision} {f.function}", f"{errors}, on {f.low:g} to {f.high:g}{lost}"


def _agreement(match: PixelMatch) -> str:
    return f"{_percent(match.rate)} match, {match.identical:,} of {match.pixels:,} pixels in every bit"


def _percent(rate: float) -> str:
    """Rounded down, so that only a full match reads 100%."""
    return f"{rate * 1000 // 1 / 10:g}%"
