"""The page in a real Chromium, and the result file. It is slow to start, so the tests share its runs."""

import base64
import json
import re
from itertools import product
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from devices.drivers import opened

import precision as pr
from precision.devices.browser.arithmetic import arithmetic_jobs, measure_arithmetic
from precision.devices.browser.chromium import BROWSER_DRIVERS, document_after, text_of
from precision.devices.browser.jobs import IMITATIONS, Job, ShaderJob
from precision.devices.browser.page import page_text
from precision.devices.browser.result import Recorded, parse_result
from precision.devices.describe import identification_jobs
from precision.devices.drawing import match, predict
from precision.devices.families import FAMILIES, at_pixels, sample_case
from precision.devices.table import DeviceMeasurement
from precision.measuring.config import Config
from precision.scene.schema import DepthRange, Provoking, YAxis

pytestmark = pytest.mark.xdist_group("chromium")  # so that one worker starts it, once

EACH = 60
SAMPLES = [
    sample_case(EACH, 10 + i, (32, 32) if i % 3 else (37, 29), depth_range=z, y_axis=y, provoking=first)
    for i, (z, y, first) in enumerate(product(*map(get_args, (DepthRange, YAxis, Provoking))))
]
NASTY = '</script><img src=x onerror="document.title=1">$order'
SMALL = pr.case_from_arrays(
    [[-0.9, -0.7, 0.1, 1], [1.7, -0.6, 0.3, 2], [0.4, 8.1, -0.6, 3]], {NASTY: [0.125, 0.75, 0.875]}, (16, 16)
)


def mesh():
    corners = np.mgrid[0:64:2, 0:64:2].reshape(2, -1, 1).transpose(1, 2, 0) + 0.3
    halves = np.array([[[0, 0], [2, 0], [0, 2]], [[2, 0], [2, 2], [0, 2]]])
    positions = at_pixels((corners[:, None] + halves).reshape(-1, 3, 2), (70, 70))
    return pr.case_from_arrays(positions, {f"a{i}": [0.1 * i, 0.2, 0.7] for i in range(9)}, (70, 70))


def misplaced():
    """A job whose layers are all wrong: every triangle in one, in a box of one pixel."""
    job = Job(sample_case(2, 6))
    job.boxes = np.zeros_like(job.boxes)
    return job


@pytest.fixture(scope="module")
def swiftshader():
    def jobs():
        return [*identification_jobs(), *map(Job, [*SAMPLES, SMALL, mesh()]), misplaced()]

    return opened("swiftshader", jobs)


def saved(device, path, *jobs, **changes):
    """The file that the page of these jobs saves."""
    result = json.loads(device.result.model_dump_json())
    result["drawings"] = {job.digest: result["drawings"][job.digest] for job in jobs}
    path.write_text(json.dumps(result | changes), encoding="utf-8")
    return path


def tampered(script, *jobs, subject=""):
    """The document of a page in which `script` runs first."""
    page = page_text(jobs, subject).replace("<body>", f"<body><script>{script}</script>")
    return document_after(page, *BROWSER_DRIVERS["swiftshader"][:2])


@pytest.mark.parametrize("case", SAMPLES)
def test_the_profile_has_every_bit_of_swiftshader(swiftshader, case):
    drawn = swiftshader.draw(case)
    found = match(drawn, predict(case, Config.of("swiftshader")))
    assert found.identical == found.pixels > 60_000
    assert set(drawn.key // np.prod(case.viewport) // EACH) == set(range(len(FAMILIES)))


@pytest.mark.parametrize("case", [mesh(), misplaced().case])
def test_layers_lose_nothing(swiftshader, case):
    found = match(swiftshader.draw(case), predict(case, Config.of("swiftshader")))
    assert found.identical == found.pixels > 2000


def test_identified_blind_from_the_file(swiftshader, precision_command, tmp_path):
    name = f"GPU \x1b[2J\x7f{NASTY}"
    result = saved(swiftshader, tmp_path / "result.json", *identification_jobs(), renderer=name)
    code, text, _ = precision_command("gpu", "--identify", "--from", result, "--out", tmp_path / "p.toml")
    assert code == 0
    assert "\x1b" not in text
    assert "closest profile  swiftshader: 100% match" in text
    assert "fitted profile   100% match" in text
    assert "varyings are 32 bits wide, and arithmetic is 32" in text  # though it reports 10 fraction bits
    fitted = Config.of(tmp_path / "p.toml").settings
    assert (fitted.method, fitted.subpixel_bits, fitted.guard_band) == ("unsplit", 4, 1)


def test_the_errors_of_functions_against_numpy(swiftshader):
    found = {f.function: f for f in measure_arithmetic(swiftshader).functions if f.precision == "highp"}
    plain = {"divide": lambda a, b: a / b, "sqrt": np.sqrt, "sin": np.sin, "exp2": np.exp2, "log2": np.log2}
    for (name, function), job in zip(plain.items(), arithmetic_jobs()[3::2], strict=True):
        a, b, result = swiftshader.drawn(job).values.astype(float).T
        error = abs(result - (function(a, b) if name == "divide" else function(a)))
        assert found[name].worst_error == pytest.approx(error.max(), rel=1e-6)
        assert len(set(a)) > 4000
    assert found["sqrt"].worst_ulps <= 0.5 < found["sin"].worst_ulps


def test_a_mediump_of_16_bits_is_seen(swiftshader):
    """The result that such a device would save: every mediump value rounded to float16."""
    result = swiftshader.result.model_copy(deep=True)
    for job in arithmetic_jobs():
        if "mediump" in str(job.data()):
            stored = result.drawings[job.digest]
            stored.values = np.frombuffer(stored.values, "<f4").astype(np.float16).astype("<f4").tobytes()
    found = measure_arithmetic(Recorded(result, "test"))
    assert (found.mediump_varying_bits, found.mediump_arithmetic_bits) == (16, 16)
    assert all(f.worst_ulps <= 0.5 for f in found.functions if f.function in ("divide", "sqrt"))


def test_the_page_on_llvmpipe(swiftshader):
    cases = [case for case in SAMPLES if case.provoking == "last"]
    with opened("webgl-llvmpipe", lambda: [*map(Job, cases)]) as browser, opened("llvmpipe") as driver:
        for case in cases:
            found = match(browser.draw(case), driver.draw(case))
            assert found.identical == found.pixels > 60_000


def test_captures_save_under_their_folders(precision_command, tmp_path):
    pr.write_case(SMALL, case := tmp_path / "my game" / "frame.toml")
    assert "--from my_game.result.json" in precision_command("gpu", case, "--page", tmp_path / "page.html")[1]


def test_a_case_from_page_to_verdict(swiftshader, precision_command, tmp_path):
    case, page, out = tmp_path / "case.toml", tmp_path / "page.html", tmp_path / "out.parquet"
    pr.write_case(SMALL, case)
    assert precision_command("gpu", case, "--depth", "--page", page)[0] == 0
    assert "--depth --from case.result.json" in page.read_text(encoding="utf-8")
    assert precision_command("gpu", case, "--page", page)[0] == 0  # it may replace itself
    text = page.read_text(encoding="utf-8")
    assert not re.search(r"https?:|<img|<link|<script[^>]* src", text)

    document = document_after(text, *BROWSER_DRIVERS["swiftshader"][:2])
    assert text_of(document, "subject").endswith(NASTY)
    assert "SwiftShader" in text_of(document, "renderer")
    assert 'href="blob:' in document and 'download="case.result.json"' in document
    assert "<span>--from case.result.json</span>" in document
    result = tmp_path / "result.json"
    result.write_text(text_of(document, "result"), encoding="utf-8")
    command = "gpu", case, "--from", result, "--out", out, "--html", tmp_path / "report.html", "--fail-above"
    assert [precision_command(*command, limit)[0] for limit in (1e-4, 10)] == [1, 0]
    assert "<img src=x" not in (tmp_path / "report.html").read_text(encoding="utf-8")
    ours = pr.measure(case, profile="swiftshader")
    pd.testing.assert_frame_equal(
        pd.read_parquet(out)[["x", "y", "value", "error"]], ours[["x", "y", "value", "error"]]
    )


def test_missing_features_are_imitated_and_named(swiftshader):
    case = sample_case(6, 4, api="d3d").take(range(12))  # whole, and clipped
    script = "WebGL2RenderingContext.prototype.getExtension = () => null"
    document = tampered(script, Job(case))
    assert all(words in document for words in IMITATIONS.values())
    drawn = DeviceMeasurement(case, Recorded(parse_result(text_of(document, "result"), "test"), "test"))
    assert drawn.case.notes == tuple(IMITATIONS.values())
    table, native = drawn.table(drawn.tiles()), pr.measure(case, profile="swiftshader")
    assert table.status.equals(native.status)
    assert np.allclose(table.value, native.value, rtol=0, atol=1e-5, equal_nan=True)


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("HTMLCanvasElement.prototype.getContext = () => null", "has no WebGL2"),
        (
            "WebGL2RenderingContext.prototype.drawArrays = function () "
            "{ this.getExtension('WEBGL_lose_context')?.loseContext() }",
            "context was lost",
        ),
    ],
)
def test_a_failure_is_said_plainly(swiftshader, script, words):
    document = tampered(script, Job(SMALL))
    assert words in text_of(document, "status")
    assert "blob:" not in document


def with_runs(change):
    def edit(result):
        (stored,) = result["drawings"].values()
        runs = np.frombuffer(base64.b64decode(stored["runs"]), "<u4").reshape(-1, 5).copy()
        change(runs)
        stored["runs"] = base64.b64encode(runs.tobytes()).decode()
        return json.dumps(result)

    return edit


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda r: json.dumps(r)[:-40], "cut short"),
        (lambda r: "", "cut short"),
        (lambda r: "[" * 100_000, "cut short"),
        (lambda r: json.dumps(r) + " " * 2**21, "more than this page can save"),
        (lambda r: "[1]", "not a result"),
        (lambda r: json.dumps({"a": 1}), "not a result"),
        (lambda r: json.dumps(r | {"version": 2}), "not version 1"),
        (lambda r: json.dumps(r | {"renderer": 7}), "damaged at 'renderer'"),
        (lambda r: json.dumps(r | {"drawings": {}}), "another case"),
        (with_runs(lambda runs: runs[:, 0].fill(1)), "not in the case's frame"),
        (with_runs(lambda runs: runs[:, 3].fill(2**32 - 1)), "not in the case's frame"),
        (with_runs(lambda runs: runs[:, 3].fill(1)), "one value for each pixel"),
        (with_runs(lambda runs: runs[:, 1].fill(0)), "listed twice"),
    ],
)
def test_a_bad_result_file_gets_one_line(swiftshader, precision_command, tmp_path, edit, cause):
    pr.write_case(SMALL, tmp_path / "case.toml")
    result = saved(swiftshader, tmp_path / "result.json", Job(SMALL))
    result.write_text(edit(json.loads(result.read_text(encoding="utf-8"))), encoding="utf-8")
    code, text, error = precision_command("gpu", tmp_path / "case.toml", "--from", result)
    assert (code, text, error.count("\n")) == (2, "", 1)
    assert "result.json" in error
    assert cause in error


def test_any_change_of_the_case_changes_its_digest():
    cases = [SMALL, SMALL.with_depth(), *SAMPLES, sample_case(EACH, 10, (37, 30), provoking="first")]
    digests = {Job(case).digest for case in cases} | {Job(SMALL, ShaderJob("mediump")).digest}
    assert len(digests) == len(cases) + 1


def test_a_missing_chromium_gets_one_line(precision_command, monkeypatch, tmp_path):
    monkeypatch.setenv("PRECISION_CHROMIUM", str(tmp_path / "none"))
    with pytest.raises(pr.InputError, match="PRECISION_CHROMIUM"):
        pr.measure_gpu(SMALL, "swiftshader")
