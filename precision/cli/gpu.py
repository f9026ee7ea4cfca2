"""The command `gpu`."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from precision.cli.formula_file import FormulaOptions
from precision.cli.frames import frame_in, report_frame
from precision.cli.gate import threshold
from precision.cli.next_commands import Options, typed
from precision.cli.options import OptionalCase, ReportOptions, parse_pixels
from precision.errors import InputError
from precision.files import ERROR_TABLE, PAGE, PROFILE, atomically, check_output, write_text
from precision.printing import printable

if TYPE_CHECKING:
    from precision.devices.browser.jobs import PageJob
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
    from precision.devices.browser.jobs import FrameJob, Job
    from precision.devices.browser.result import read_result
    from precision.devices.describe import identification_jobs
    from precision.devices.gpu import open_device
    from precision.devices.submission import transformed
    from precision.devices.table import DeviceMeasurement

    parse_pixels(report.pixel)  # refuse a bad one before a device is opened
    given = vars(case) | {"transform": transform}

    def opened(subject: str, jobs: Callable[[], Sequence["PageJob"]]) -> "Device":
        """A browser must know its `jobs` in advance. With --page, the command ends here."""
        if page:
            _write_page(page, jobs(), subject, given)
            raise typer.Exit
        return read_result(result, jobs()) if result else open_device(driver, jobs)

    def subject(viewport: tuple[int, int], what: str) -> str:
        return f"{case.path.name} at {viewport[0]} × {viewport[1]}: {what}"

    if identify:
        with opened("Probes that identify the device", identification_jobs) as device:
            _identify(device, out, report.as_json)
    elif frame := frame_in(case, FormulaOptions(), transform=transform, out=out, pixel=report.pixel):
        from precision.devices.frames.script import script_of
        from precision.measuring import Config, Renderer
        from precision.verdict import FrameInquiry

        script = script_of(frame)
        with opened(subject(frame.viewport, "the whole frame"), lambda: [FrameJob(script)]) as device:
            picture = device.picture(frame, script)
        inquiry = FrameInquiry(Renderer(frame, Config.of()), threshold(report.fail_above), picture)
        report_frame(given, inquiry, report, device=device.described())
    else:
        scene = case.read()
        names = ", ".join(dict.fromkeys(component.attribute for component in scene.components))
        with opened(
            subject(scene.viewport, names), lambda: [Job(transformed(scene.without_shader(), transform))]
        ) as device:
            judge_and_report(given, DeviceMeasurement(scene, device, transform), report, out)


def _write_page(path: Path, jobs: Sequence["PageJob"], subject: str, given: Options) -> None:
    from precision.devices.browser.page import PROBE_PAGE, page_text

    check_output(path, PROBE_PAGE)
    if case := given["path"]:
        saved = f"{_name_of(case)}.result.json"
        command = f"{typed('gpu', given)} --from {saved}"
    else:
        saved = "probes.result.json"
        command = f"precision gpu --identify --from {saved} --out device.toml"
    text = page_text(jobs, printable(subject), command, saved)
    with atomically(path) as file:
        file.write(text.encode())
    print(f"wrote {printable(path)}")
    print("Open it in a browser on the device, and save the result. Then run:")
    print(printable(command))


def _name_of(case: Path) -> str:
    """One that no browser changes. Every capture is a frame.toml, and so goes by its folder."""
    name = case.absolute().parent.name if case.stem == "frame" else case.stem
    return re.sub(r"\W+", "_", name)


def _identify(device: "Device", out: Path | None, as_json: bool) -> None:
    from precision.devices.describe import examine
    from precision.report.terminal import summary as terminal

    found = examine(device)
    if out:
        write_text(out, PROFILE, found.profile_file())
    if as_json:
        print(terminal.as_json(found.facts(), files=[out] if out else []))
    else:
        last = f"wrote {out}" if out else "Add --out FILE.toml to save the fitted profile for --profile."
        print(*map(printable, [*found.lines(), last]), sep="\n")
