"""`measure --profile all`."""

from collections.abc import Mapping
from typing import Any

from precision.cli.gate import gate, threshold
from precision.cli.next_commands import Options, typed
from precision.measuring import Config, Measurement, Pixels
from precision.pipeline.profiles import PROFILES, STANDS_FOR
from precision.report.terminal import summary as terminal
from precision.report.terminal.verdict import fitted, next_lines, printable, slide_text, verdict_line
from precision.scene.case import Case
from precision.truth import Truth
from precision.verdict import CLEAN, NOTHING, SHOWS, UNSURE, assess


def measure_every_profile(
    case: Case,
    options: Mapping[str, Any],
    given: Options,
    pixels: Pixels | None,
    as_json: bool,
    fail_above: float | None,
    everything: bool,
) -> None:
    """A line for each named rasterizer. The gate fails if the error shows on any."""
    truth, rows, most = Truth(case), [], None if as_json else 0
    configs = {name: Config.of(**{**options, "profile": name}) for name in PROFILES}
    for line in (
        ()
        if as_json
        else fitted(([f"note: {printable(note)}"] for note in case.notes), None if everything else 8)
    ):
        print(line)
    for name, config in configs.items():
        summary = assess(
            Measurement(config.fitting(case), config, truth), pixels, threshold(fail_above), most=most
        )
        row = {"profile": name, "stands_for": STANDS_FOR[name], "worst_slide_px": summary.worst_slide_px}
        rows.append(row | terminal.plain(summary))
        if not as_json:
            words = verdict_line(summary, len(summary.symptoms) if everything else 1)
            slide = slide_text(summary.worst_slide_px, case.viewport)
            print(f"{name:<16}  worst slide {slide:<11}  {words} ({STANDS_FOR[name]})", flush=True)
    worst = max(rows, key=lambda row: (row["verdict"] == SHOWS, float(row["worst_slide_px"])))
    command = typed("measure", given, profile=worst["profile"], fail_above=fail_above)
    print(terminal.as_json(rows) if as_json else "\n".join(next_lines([command])))
    verdicts = {row["verdict"] for row in rows}
    gate(fail_above, next(verdict for verdict in (SHOWS, UNSURE, NOTHING, CLEAN) if verdict in verdicts))
