"""The command `gpu`."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from precision.cli.next_commands import typed
from precision.cli.options import OptionalCase, ReportOptions, parse_pixels
from precision.errors import InputError
from precision.files import ERROR_TABLE, PAGE, PROFILE, atomically, check_output, write_text

if TYPE_CHECKING:
    from precision.devices.browser.jobs import Job
    from precision.devices.device import Device


def gpu(
    case: OptionalCase,
    report: ReportOptions,
    identify: Annotated[
        bool, typer.Option("--identify", help="In place of a CASE: find out what the device does.")
    ] = False,
    driver: Annotated[
        str | None,
        typer.Option(
            metavar="D", help="llvmpipe, softpipe, swiftshader or webgl-llvmpipe. Default: the machine's GPU."
        ),
    ] = None,
    page: Annotated[
        Path | None, typer.Option(metavar="F.html", help="Write a page to open on any device, and stop.")
    ] = None,
    result: Annotated[
        Path | None, typer.Option("--from", metavar="F.json", help="Judge the result that such a page saved.")
    ] = None,
    transform: Annotated[
        str | None,
        typer.Option(
            metavar="WAY", help="chain (default), premultiplied, premultiplied64 or camera-relative."
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Write the error table (.parquet), or the identified profile (.toml)."
        ),
    ] = None,
) -> None:
    """Draw a case on a real rasterizer, here or in any browser, and measure its error. Or identify it."""
    judges_case = report.pixel or report.html or report.fail_above is not None
    if identify and (any(vars(case).values()) or transform or judges_case):
        raise InputError(
            "--identify draws its own triangles; it takes only --driver, --page, --from, --out and --json"
        )
    if not identify and case.path is None:
        raise InputError("give a CASE to draw, or --identify")
    if sum(each is not None for each in (driver, page, result)) > 1:
        raise InputError("--driver, --page and --from each choose the device; give one of them")
    if page and (judges_case or out or report.as_json):
        raise InputError("--page only writes the page; give the other options later, with --from")
    check_output(out, PROFILE if identify else ERROR_TABLE, result)
    check_output(report.html, PAGE, result)

    from precision.cli.concluding import judge_and_report
    from precision.devices.browser.jobs import Job
    from precision.devices.browser.result import read_result
    from precision.devices.describe import identification_jobs
    from precision.devices.drivers import open_device
    from precision.devices.submission import transformed
    from precision.devices.table import DeviceMeasurement

    parse_pixels(report.pixel)  # refuse a bad one before a device is opened
    scene, given = None if identify else case.read(), vars(case) | {"transform": transform}

    def jobs() -> list[Job]:
        if scene is None:
            return identification_jobs()
        return [Job(transformed(scene.without_shader(), transform))]

    if page:
        command = "precision gpu --identify" if identify else typed("gpu", given)
        return _write_page(page, jobs(), case.path, command)
    with read_result(result, jobs()) if result else open_device(driver, jobs) as device:
        if scene is None:
            return _identify(device, out, report.as_json)
        drawn = DeviceMeasurement(scene, device, transform)
        judge_and_report(given, drawn, report, out)


def _write_page(path: Path, jobs: Sequence["Job"], case: Path | None, command: str) -> None:
    from precision.devices.browser.page import PROBE_PAGE, page_text
    from precision.report.terminal.text import printable

    check_output(path, PROBE_PAGE)
    subject, name, more = "Probes that identify the device", "probes", " --out device.toml"
    if case:
        drawn = jobs[0].case
        names = ", ".join(dict.fromkeys(component.attribute for component in drawn.components))
        subject = f"{case.name} at {drawn.viewport[0]} × {drawn.viewport[1]}: {names}"
        name, more = re.sub(r"\W+", "_", case.stem), ""  # so that no browser renames it, and no shell minds
    saved = f"{name}.result.json"
    command += f" --from {saved}{more}"
    text = page_text(jobs, printable(subject), command, saved)
    with atomically(path) as file:
        file.write(text.encode())
    print(f"wrote {printable(path)}")
    print("Open it in a browser on the device, and save the result. Then run:")
    print(printable(command))


def _identify(device: "Device", out: Path | None, as_json: bool) -> None:
    from precision.devices.describe import examine
    from precision.report.terminal import summary as terminal
    from precision.report.terminal.text import printable

    found = examine(device)
    if out:
        write_text(out, PROFILE, found.profile_file())
    if as_json:
        print(terminal.as_json(found.facts(), files=[out] if out else []))
    else:
        last = f"wrote {out}" if out else "Add --out FILE.toml to save the fitted profile for --profile."
        print(*map(printable, [*found.lines(), last]), sep="\n")
