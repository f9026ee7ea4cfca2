"""`measure --profile all`."""

from collections.abc import Mapping
from typing import Any

from precision.cli.gate import gate, threshold
from precision.cli.next_commands import Options, typed
from precision.cli.options import ReportOptions, parse_pixels
from precision.measuring import Config, Measurement
from precision.pipeline.profiles import PROFILES, STANDS_FOR
from precision.printing import printable
from precision.report.terminal import summary as terminal
from precision.report.terminal.text import closing, fitted
from precision.report.terminal.verdict import in_a_word, verdict_line
from precision.scene.case import Case
from precision.truth import Truth
from precision.verdict import SHOWS, Effort, Summary, assess, gravest


def measure_every_profile(
    case: Case, options: Mapping[str, Any], given: Options, report: ReportOptions
) -> None:
    """A line for each named rasterizer. The gate fails if the error shows on any."""
    truth, pixels, rows = Truth(case), parse_pixels(report.pixel), []
    configs = {name: Config.of(**{**options, "profile": name}) for name in PROFILES}
    effort = Effort.FULL if report.as_json or report.everything else Effort.VERDICT
    notes = [] if report.as_json else [[f"note: {printable(note)}"] for note in case.notes]
    for line in fitted(notes, 8, report.everything):
        print(line)
    for name, config in configs.items():
        drawn = Measurement(config.fitting(case), config, truth)
        summary = assess(drawn, pixels, threshold(report.fail_above), effort)
        row = {"profile": name, "stands_for": STANDS_FOR[name], "worst_slide_px": summary.worst_slide_px}
        rows.append(row | terminal.plain(summary))
        if not report.as_json:
            words = verdict_line(summary, len(summary.symptoms)) if report.everything else in_a_word(summary)
            print(f"{name:<16}  {_slide(summary, case):<24}  {words}; {STANDS_FOR[name]}", flush=True)
    worst = max(rows, key=lambda row: (row["verdict"] == SHOWS, float(row["worst_slide_px"])))
    command = typed(
        "measure", given, profile=worst["profile"], pixel=report.pixel, fail_above=report.fail_above
    )
    print(terminal.as_json(rows) if report.as_json else "\n".join(closing([command])))
    gate(report.fail_above, gravest([row["verdict"] for row in rows]))


def _slide(summary: Summary, case: Case) -> str:
    if not any(each.slide_px for each in summary.attributes):
        return ""
    is_past_the_frame = summary.worst_slide_px > max(case.viewport)
    return "slides past the frame" if is_past_the_frame else f"worst slide {summary.worst_slide_px:.3g} px"
