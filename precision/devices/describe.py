"""An identified device in words, as data and as a profile file."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from precision.devices.drawing import Match
from precision.devices.identify import MAX_REACH, Identity
from precision.devices.probes import MAX_BITS
from precision.pipeline.profiles import profile_text

ROUNDINGS = {"even": "to nearest, ties to even", "away": "to nearest, ties away from zero", "floor": "down"}
EDGES = {"low": "level edges on the side of row 0", "high": "level edges on the side away from row 0"}


def facts(identity: Identity, renderer: str, version: str) -> dict[str, Any]:
    """As JSON data. `evidence` says, for each fitted option, how much of its probe came out identical."""
    options, closest = identity.options, next(iter(identity.named))
    snaps = options["subpixel_bits"] is not None
    return {
        "renderer": renderer,
        "version": version,
        "subpixel_bits": options["subpixel_bits"],
        "snap_rounding": options["snap_rounding"] if snaps else None,
        "owned_edges": identity.owned_edges,
        "fuses": ":fma" in options["number"],
        "setup_from": options["setup_from"] if snaps else "unsnapped",
        "guard_band": identity.guard_band,
        "flushes_denormals": identity.flushes,
        "split": options["split"],
        "closest_profile": closest,
        "closest_match_rate": identity.named[closest].rate,
        "match_rate": identity.match.rate,
        "match": asdict(identity.match),
        "profiles": {name: found.rate for name, found in identity.named.items()},
        "options": options,
        "evidence": identity.evidence,
    }


def profile_file(identity: Identity, renderer: str, version: str) -> str:
    device = {"renderer": renderer, "version": version, "match_rate": identity.match.rate}
    return profile_text(dict(sorted(identity.options.items())), device)


def lines(identity: Identity, renderer: str, version: str) -> Iterator[str]:
    found, options = facts(identity, renderer, version), identity.options
    guard_band, closest = identity.guard_band, found["closest_profile"]

    def fitted(option: str, words: Any) -> str:
        rate = identity.evidence.get(option, 1)
        return (
            f"{words}"
            if rate == 1
            else f"{words} (a guess: only {_percent(rate)} of its probe came out identical)"
        )

    sides = {
        None: f"wider than {MAX_REACH}·w, if it clips at the sides at all",
        1: "none: it clips at the viewport",
    }
    rows = {
        "subpixel bits": fitted(
            "subpixel_bits", found["subpixel_bits"] or f"no snapping to {MAX_BITS} or fewer"
        ),
        "snap rounding": found["snap_rounding"]
        and fitted("snap_rounding", ROUNDINGS[found["snap_rounding"]]),
        "edge ties": "drawn by "
        + (" and ".join(EDGES.get(e, f"{e} edges") for e in identity.owned_edges) or "none"),
        "method": fitted("method", options["method"]),
        "fusing": fitted("number", "multiply-adds are fused" if found["fuses"] else "none"),
        "planes from": fitted("setup_from", f"{found['setup_from']} positions"),
        "guard band": sides.get(guard_band, f"±{guard_band}·w"),  # type: ignore[arg-type]
        "denormals": "flushed to zero" if identity.flushes else "kept",
        "clipper's split": fitted("split", options["split"]),
        "closest profile": f"{closest}: {_agreement(identity.named[closest])}",
        "fitted profile": _agreement(identity.match),
    }
    yield f"{renderer}, OpenGL {version}"
    yield from (f"  {label:<16} {words}" for label, words in rows.items() if words)


def _agreement(match: Match) -> str:
    return f"{_percent(match.rate)} match, {match.identical:,} of {match.pixels:,} pixels in every bit"


def _percent(rate: float) -> str:
    """Rounded down, so that only a full match reads 100%."""
    return f"{rate * 1000 // 1 / 10:g}%"
