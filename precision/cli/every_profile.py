"""`measure --profile all`."""

from collections.abc import Mapping
from typing import Any

from precision.cli.gate import gate, threshold
from precision.measuring.config import Config
from precision.measuring.measurement import Measurement, Pixels
from precision.pipeline.profiles import PROFILES, STANDS_FOR
from precision.report.terminal import summary as terminal
from precision.report.terminal.verdict import printable, verdict_line
from precision.scene.case import Case
from precision.truth.truth import Truth
from precision.verdict.judge import assess
from precision.verdict.summary import CLEAN, NOTHING, SHOWS, UNSURE


def measure_every_profile(
    case: Case, options: Mapping[str, Any], pixels: Pixels | None, as_json: bool, fail_above: float | None
) -> None:
    """A line for each named rasterizer. The gate fails if the error shows on any."""
    truth, rows = Truth(case), []
    configs = {name: Config.of(**{**options, "profile": name}) for name in PROFILES}
    for note in () if as_json else case.notes:
        print(f"note: {printable(note)}")
    for name, config in configs.items():
        summary = assess(Measurement(config.fitting(case), config, truth), pixels, threshold(fail_above))
        slide, words = summary.worst_slide_px, verdict_line(summary)
        rows.append(
            {
                "profile": name,
                "stands_for": STANDS_FOR[name],
                "worst_slide_px": slide,
                **terminal.plain(summary),
            }
        )
        if not as_json:
            print(
                f"{name:<16}  worst slide {f'{slide:.3g} px':<11}  {words} ({STANDS_FOR[name]})", flush=True
            )
    if as_json:
        print(terminal.as_json(rows))
    verdicts = {row["verdict"] for row in rows}
    gate(fail_above, next(verdict for verdict in (SHOWS, UNSURE, NOTHING, CLEAN) if verdict in verdicts))
