"""The command `gpu`."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from precision.cli.gate import gate, threshold
from precision.cli.options import CaseOptions, FailAbove, Json, Pixels, grouped, parse_pixels
from precision.errors import InputError
from precision.files import ERROR_TABLE, PROFILE, atomically, check_output


def _case_optional(command: Callable[..., None]) -> Callable[..., None]:
    signature = inspect.signature(command)
    parameters = [p.replace(default=None) if p.name == "path" else p for p in signature.parameters.values()]
    command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    return command


@_case_optional
@grouped
def gpu(
    case: CaseOptions,
    identify: Annotated[
        bool, typer.Option("--identify", help="In place of a CASE: find out what the device does.")
    ] = False,
    driver: Annotated[
        str | None, typer.Option(metavar="D", help="llvmpipe or softpipe. Default: the machine's GPU.")
    ] = None,
    pixel: Pixels = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Write the error table (.parquet), or the identified profile (.toml)."
        ),
    ] = None,
    as_json: Json = False,
    fail_above: FailAbove = None,
) -> None:
    """Draw a case through real OpenGL and measure its error, or identify the device."""
    check_output(out, PROFILE if identify else ERROR_TABLE)
    if identify:
        if any(vars(case).values()) or pixel or fail_above is not None:
            raise InputError("--identify draws its own triangles; it takes only --driver, --out and --json")
        return _identify(driver, out, as_json)
    if case.path is None:
        raise InputError("give a CASE to draw, or --identify")

    from precision.devices.opengl.device import Device
    from precision.devices.table import DeviceMeasurement
    from precision.report.terminal.outcome import conclude

    scene, pixels = case.read(), parse_pixels(pixel)
    with Device(driver) as device:
        drawn = DeviceMeasurement(scene, device)
        outcome = conclude(
            case.path, drawn, drawn.describe(), drawn.tiles(pixels), pixels, out, threshold(fail_above)
        )
    print(outcome.json() if as_json else outcome.text())
    gate(fail_above, outcome.summary.verdict)


def _identify(driver: str | None, out: Path | None, as_json: bool) -> None:
    from precision.devices import describe
    from precision.devices.identify import identify
    from precision.devices.opengl.device import Device
    from precision.report.terminal import summary as terminal

    with Device(driver) as device:
        found = identify(device.draw), device.renderer, device.version
    if out:
        with atomically(out) as file:
            file.write(describe.profile_file(*found).encode("utf-8"))
    if as_json:
        print(terminal.as_json(describe.facts(*found) | {"files": [str(out)] if out else []}))
    else:
        last = f"wrote {out}" if out else "Add --out FILE.toml to save the fitted profile for --profile."
        print(*describe.lines(*found), terminal.printable(last), sep="\n")


commands: list[Callable[..., None]] = [gpu]
