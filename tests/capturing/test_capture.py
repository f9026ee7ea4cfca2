"""`precision capture` in a real Chromium, whose own picture is the oracle."""

import asyncio
import io
import json
import shutil
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from capturing.browser import need_browser
from PIL import Image
from shader_runs import needs_glslang

import precision as pr
from precision.devices.capturing import capture as capturing
from precision.devices.capturing.recording import parse_recording
from precision.measuring import Config, Renderer
from precision.scene.frames.frame import array_of
from precision.scene.frames.schema import Stencil
from precision.scene.schema import MAX_VIEWPORT
from precision.scene.textures.files import texture_of

HERE = Path(__file__).parent
POOL = HERE.parents[1] / "examples" / "capture" / "pool.html"
FEATURES = (HERE / "features.html").read_text("utf-8")
WINDOW = 64, 48

pytestmark = pytest.mark.xdist_group("capture")


@pytest.fixture(scope="module")
def driving():
    """The module that drives Chromium, with no patience for pages that have nothing to load."""
    need_browser()
    from precision.devices.capturing import app, driving

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(app, "QUIET_FRAMES", 1)
        patch.setattr(driving, "IDLE_FRAMES", 3)
        yield driving


def captured(folder, text, **options):
    (folder / "index.html").write_text(text, "utf-8")
    return capturing.capture(str(folder), folder / "out", WINDOW, **options)


@pytest.fixture(scope="module")
def features(driving, tmp_path_factory):
    return captured(tmp_path_factory.mktemp("features"), FEATURES)


def steps_from_browser(frame):
    """The largest difference, in 8-bit steps."""
    ours = Renderer(replace(frame, mediump="float32"), Config.of("swiftshader")).drawn.picture
    return abs(np.rint(255 * ours) - np.asarray(Image.open(frame.browser))).max()


def named(frame, label):
    return next(draw for draw in frame.draw if draw.name.startswith(label))


def texels(frame, label):
    return texture_of(frame.texture[named(frame, label).textures["image"].texture[0]])


@needs_glslang
def test_a_stored_capture_opens_and_draws_what_the_browser_drew():
    """format_1/ is never made again."""
    frame = pr.read_case(HERE / "format_1" / "frame.toml")
    assert list(frame.left_out) == ["counting-10"]
    assert steps_from_browser(frame) <= 2


@needs_glslang
def test_webgl_2_is_redrawn(features):
    assert steps_from_browser(pr.read_case(features.case)) <= 2
    assert "r16i" in features.frame.left_out["counting-10"]


@needs_glslang
def test_webgl_1_is_redrawn_from_an_iframe_that_draws_once(driving, tmp_path):
    once = FEATURES.replace("VERSION = 2;", "VERSION = 1;").replace("  requestAnimationFrame(frame);\n", "")
    (tmp_path / "inner.html").write_text(once, "utf-8")
    _, frame, recording = captured(tmp_path, '<body style="margin: 0"><iframe src="inner.html"></iframe>')
    assert recording.version == 1
    assert steps_from_browser(frame) <= 2
    assert texels(frame, "minified").levels[1].ravel().tolist() == [37 * i % 256 for i in range(16)]


@needs_glslang
def test_a_canvas_in_a_worker_is_redrawn(driving, tmp_path):
    script = FEATURES.partition("<script>")[2].partition("</script>")[0]
    (tmp_path / "worker.js").write_text(f"onmessage = ({{ data: canvas }}) => {{ {script} }};", "utf-8")
    page = """<canvas id="canvas" width="64" height="48"></canvas><script>
        const handed = canvas.transferControlToOffscreen();
        new Worker("worker.js").postMessage(handed, [handed]);
    </script>"""
    assert steps_from_browser(captured(tmp_path, page).frame) <= 2


def test_fixed_state_and_sampling_become_a_cases_keys(driving, tmp_path):
    frame = captured(tmp_path, (HERE / "state.html").read_text("utf-8")).frame
    clear, draw = frame.draw
    test = "less-equal", 255, 15, 7
    expected = {
        "topology": "fan",
        "blend": ("constant_color", "one", "zero", "dst_alpha"),
        "blend_equation": ("reverse_subtract", "max"),
        "blend_color": (0.5, 0.25, 0, 1),
        "color_mask": "rb",
        "cull": "both",
        "front_face": "clockwise",
        "depth_test": "greater-equal",
        "depth_write": False,
        "depth_range": (0.25, 0.5),
        "alpha_to_coverage": True,
        "scissor": (0, 2, 17, MAX_VIEWPORT - 2),
        "viewport": (1, 2, 30, 40),
        "stencil": Stencil(*test, "increment", "decrement_wrap", "invert"),
        "stencil_back": Stencil(*test, "decrement", "increment_wrap", "zero"),
    }
    assert {key: getattr(draw, key) for key in expected} == expected
    assert (draw.bias.slope, draw.bias.constant) == (1.5, -2)
    assert (clear.scissor, clear.stencil) == (draw.scissor, Stencil(write_mask=7))
    state = texels(frame, "draw").state
    assert (state.min_filter, state.mip_filter, state.wrap[:2]) == ("nearest", "linear", ("mirror", "clamp"))
    assert (state.anisotropy, state.lod[1]) == (4, 0.5)


def test_textures_come_back_exactly(features):
    layered, cube = texels(features.frame, "layered"), texels(features.frame, "cube")
    assert (layered.format, layered.levels[0].ravel().tolist()) == ("srgb8", list(range(256)))
    assert cube.levels[0].reshape(6, 12).tolist() == [
        [(11 + 17 * face) * i % 256 for i in range(12)] for face in range(6)
    ]
    assert (texels(features.frame, "copy-4").levels[0].ravel() == np.float32(np.arange(16) / 15)).all()


def test_doubles_are_kept_and_matrices_go_by_rows(features):
    uniforms = named(features.frame, "tinted").uniforms
    assert uniforms["tint"].tolist() == [[0, 0], [Fraction("0.1"), Fraction("0.7")]]
    assert uniforms["turn"].tolist() == [[0.5, 0], [0.25, 0.75]]
    assert array_of(named(features.frame, "instanced").indices).tolist() == [0, 1, 2, -1, 1, 2, 3]


@needs_glslang
def test_the_browsers_pixels_stand_in_for_a_shader_that_is_refused(features, tmp_path):
    sources = [text.replace("turn * uv", "unheard_of(uv)") for text in features.recording.sources]
    recording = features.recording.model_copy(update={"sources": sources})
    frame = capturing.write_capture(recording, tmp_path / "out", "a page").frame
    assert "unheard_of" in frame.left_out["tinted-5"]
    assert ".partial" not in frame.left_out["tinted-5"]
    assert array_of(named(frame, "tinted").pixels.where).sum() == 16 * 16 - 9 * 5
    assert steps_from_browser(frame) <= 2


@needs_glslang
def test_a_picture_that_is_all_the_browsers_is_not_called_clean(features, tmp_path):
    sources = [text.replace("void main", "unheard_of main") for text in features.recording.sources]
    recording = features.recording.model_copy(update={"sources": sources})
    assert (
        pr.summary(capturing.write_capture(recording, tmp_path / "out", "a page").frame).verdict == "nothing"
    )


def test_at_moves_the_clock(driving, precision_command, tmp_path):
    code, output, _ = precision_command(
        "capture", POOL, "--out", tmp_path, "--window", "32x18", "--at", 3600.5
    )
    assert code == 0
    assert output.startswith("Recorded 1 draw at 32×18 and 3,600.50 s.\nNext: precision measure ")
    assert pr.read_case(tmp_path / "frame.toml").draw[0].uniforms["u_time"] == 3600.5
    assert "sin(9.0 * uv.yx + u_time)" in (tmp_path / "1.frag").read_text()


def in_browser(driving, work):
    async def run():
        async with driving.async_playwright() as playwright:
            return await work(await driving.launched(playwright, show=False))

    return asyncio.run(run())


def test_show_records_on_enter_with_the_clock_running(driving, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("\n"))
    visit = driving.Visit(POOL.as_uri(), WINDOW, at=500, show=True, timeout=60)
    recording = in_browser(driving, lambda browser: driving.attended(browser, visit))
    assert 499.9 < recording.steps[0].uniforms[0].values[0] == recording.seconds < 600


def test_a_page_with_no_frame_gets_its_reason(driving, tmp_path):
    reasons = {
        "canvas.getContext('webgl'); oops()": "WebGL canvas in 9 seconds; its first error: oops",
        "canvas.getContext('webgpu')": "uses only WebGPU",
        "canvas.transferControlToOffscreen()": "hands its canvas to a worker",
        "": "made no WebGL context in 9 seconds",
    }
    page = tmp_path / "page.html"

    async def visit_all(browser):
        for script, reason in reasons.items():
            page.write_text(f"<canvas id=canvas></canvas><script>{script}</script>")
            app = await driving.opened(browser, driving.Visit(page.as_uri(), WINDOW, None, True, 60))
            await app.page.wait_for_load_state()
            await app.step(0)
            assert reason in app.why_no_draw(9)
            await app.page.close()
        with capturing.served(page) as url, pytest.raises(pr.InputError, match="did not load: HTTP 404"):
            await driving.unattended(browser, driving.Visit(url + "x", WINDOW, None, False, 60))
        page.write_text("<script>while (true);</script>")
        with pytest.raises(pr.InputError, match=r"did not (answer in 1 seconds|load: Timeout)"):
            await driving.unattended(browser, driving.Visit(page.as_uri(), WINDOW, None, False, 1))

    in_browser(driving, visit_all)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: data["picture"].update(size=[10**6, 10**6, 1]), "picture.size.0"),
        (lambda data: data["picture"].update(size=[8, 8, 1]), "do not fit together"),
        (lambda data: data["steps"][1].update(count=2**40), "count"),
        (lambda data: data["steps"][1].update(fragment=999), "do not fit together"),
        (lambda data: data["steps"][1]["attributes"][0].update(name="../../x"), "name"),
        (lambda data: data["steps"][1]["keys"].update(vertex="other.vert"), "keys.vertex"),
        (lambda data: data["steps"][1]["keys"].update(viewport=[0, 0, 2**40, 1]), "viewport"),
        (lambda data: data.update(blob_sizes=[2**31, 2**31]), "past the limit of 2,048 MiB"),
    ],
)
def test_what_a_page_hands_over_is_checked(features, tmp_path, spoil, message):
    data = features.recording.model_dump(exclude={"blobs"})
    spoil(data)
    with pytest.raises(pr.InputError, match=message):
        recording = parse_recording(json.dumps(data))
        recording.blobs = features.recording.blobs
        capturing.write_capture(recording, tmp_path / "out", "a page")
    assert list(tmp_path.iterdir()) == []


def test_only_an_unedited_capture_is_replaced(features, tmp_path):
    out = tmp_path / "out"
    shutil.copytree(features.case.parent, out)
    capturing.write_capture(features.recording, out, "another page")
    assert "another page" in (out / "frame.toml").read_text()
    for name in "1.frag", "frame.toml", "notes.txt":
        edited = shutil.copytree(out, tmp_path / name)
        with (edited / name).open("a") as file:
            file.write("// mine\n")
        with pytest.raises(pr.InputError, match="other than an unedited capture"):
            capturing.capture(str(POOL), edited, WINDOW)
        assert (edited / name).read_text().endswith("// mine\n")


def test_a_folder_within_a_file_is_refused_before_the_browser_starts(driving):
    with pytest.raises(pr.InputError, match=r"pool\.html is a file"):
        capturing.capture(str(POOL), POOL / "a" / "b", WINDOW)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["none.html"], "no such page"),
        ([POOL, "--window", "0x5"], "--window takes sides"),
        ([POOL, "--at", "nan"], "--at takes seconds"),
        ([POOL, "--timeout", "0"], "--timeout takes seconds"),
    ],
)
def test_bad_options_get_one_line(precision_command, tmp_path, arguments, message):
    code, _, error = precision_command("capture", *arguments, "--out", tmp_path / "out")
    assert (code, error.count("\n")) == (2, 1)
    assert message in error
