"""Profiles and their settings, with no driver."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, strategies as st

import precision as pr
from precision.devices.families import at_pixels, sample_case
from precision.measuring.budget import BUDGET_COLUMNS, budgeting
from precision.measuring.config import Config
from precision.measuring.measurement import Measurement
from precision.pipeline.profiles import PROFILES
from precision.pipeline.project import project, snap
from precision.pipeline.settings import Framebuffer

CHECK = pr.case_from_arrays(
    np.float32([[-0.9, -0.7, 0.1, 1], [1.7, -0.6, 0.3, 2], [0.4, 8.1, -0.6, 3]]),
    {"s": np.float32([0.1, 0.7, 0.9]), "n": [0, 1, 0.5]},
    (16, 16),
    qualifiers={"n": "noperspective"},
    depth=True,
)


def noperspective(positions, values):
    return pr.case_from_arrays(positions, {"n": values}, (64, 64), qualifiers={"n": "noperspective"})


@pytest.mark.parametrize(
    ("options", "bits"),
    [
        ({"profile": "llvmpipe"}, [0x3E9AB263, 0x3EF22860, 0x3F0D3FB8]),
        ({"profile": "llvmpipe", "number": "float32"}, [0x3E9AB264, 0x3EF2285F, 0x3F0D3FB8]),
        ({"profile": "softpipe"}, [0x3E9AB268, 0x3EF22862, 0x3F0D3FB6]),
    ],
)
def test_bits_recorded_from_mesa(options, bits):
    table = pr.measure(CHECK, **options)
    assert len(table) == 3 * 127
    assert table.query("x == 7 and y == 10").value.to_numpy(np.float32).view(np.uint32).tolist() == bits


@pytest.mark.parametrize("profile", ["llvmpipe", "softpipe"])
def test_compiled_loops_give_the_same_bits(profile, monkeypatch):
    x, y = np.mgrid[0.5:16, 0.5:16].reshape(2, -1)
    piece, bits = np.arange(256) % 2, []
    for policy in "never", "always":
        monkeypatch.setenv("PRECISION_COMPILE", policy)
        raster = Measurement(CHECK, Config.of(profile)).raster
        bits.append(
            (raster.shade(0, piece, x, y).floats().tobytes(), raster.covers(piece, x, y)[0].tobytes())
        )
    assert bits[0] == bits[1]


@pytest.mark.parametrize(("profile", "wrong_by"), [("llvmpipe", 0.135), ("softpipe", 0.146)])
def test_the_clippers_noperspective_faults(profile, wrong_by):
    same_projection = noperspective([[-0.5, -0.5, 0, 1], [0.5, -0.5, 0, 1], [1, 4, 0, 2]], [0, 0, 1])
    assert pr.measure(same_projection, profile=profile).value.isna().all()
    same_clip = noperspective([[0.5, 0.5, 0, 1], [0.5, 0.5, 4, 2], [-0.5, 0.5, 0, 1]], [0, 1, 0])
    assert pr.measure(same_clip, profile=profile).error.abs().max() == pytest.approx(wrong_by, abs=5e-4)


def test_walked_edges_can_draw_a_pixel_twice():
    edge = [[18.5, 4.5], [33.5, 39.5]]
    corners = np.array([[*edge, [20.98261, 24.15031]], [*edge, [29.35257, 20.56318]]])
    case = pr.case_from_arrays(np.float32(at_pixels(corners, (64, 64))), {"u": [0, 1, 2]}, (64, 64))
    drawn = {
        p: pr.measure(case, profile=p, pixels=[(27, 63 - 25)]).value.count() for p in ("softpipe", "llvmpipe")
    }
    assert drawn == {"softpipe": 2, "llvmpipe": 1}


@pytest.mark.parametrize("profile", ["llvmpipe", "softpipe"])
@pytest.mark.parametrize("api", ["gl", "vulkan"])
def test_without_rounding_a_profile_is_the_truth(profile, api):
    case = sample_case(2, 7, (8, 8), api=api)
    table = pr.measure(case, "exact", profile=profile, noperspective_mix="screen", subpixel_bits="off")
    assert len(table.query("status == 'ok'")) > 200
    assert (table.error.dropna() == 0).all()
    assert not table.status.isin(["nonfinite", "double"]).any()


@pytest.mark.parametrize("profile", PROFILES)
def test_the_budget_and_explain_speak_of_the_profile(profile):
    case = sample_case(2, 5, (16, 16))
    measurement = Measurement(case, Config.of(profile))
    table = measurement.table(measurement.map_tiles(budgeting(measurement))).query("status == 'ok'")
    causes = table[list(BUDGET_COLUMNS)]
    assert (abs(causes.sum(axis=1, skipna=False) - table.error) <= 2**-50 * causes.abs().sum(axis=1)).all()
    for row in table.query("attribute == 'smooth'").groupby("triangle").head(1)[::3].itertuples():
        (explained,) = pr.explain(
            case, (row.x, row.y), triangle=row.triangle, attribute="smooth", profile=profile
        )
        assert (explained.value, explained.error) == (row.value, row.error)


@given(st.integers(-(2**14), 2**14), st.integers(0, 6), st.sampled_from(["float32", "exact"]))
def test_snap_roundings(n, bits, number):
    steps = Fraction(n, 4)
    away = int(abs(steps) + Fraction(1, 2)) * (1 if n > 0 else -1)
    for rounding, whole in {"even": round(steps), "away": away, "floor": n // 4}.items():
        snapped = snap(pr.number(number).of([steps / 2**bits]), bits, rounding)
        assert snapped.exact()[0] == Fraction(whole, 2**bits)


def test_mediump_keeps_positions_in_float32():
    table = pr.measure(CHECK, profile="gles-mediump").query("attribute == 's'")
    rounded = {"s": np.float16(CHECK.components[0].values)}
    expected = pr.measure(pr.case_from_arrays(CHECK.positions, rounded, (16, 16)), subpixel_bits=4)
    assert np.array_equal(table.value, np.float16(expected.value), equal_nan=True)


def test_mediump_has_only_the_range_that_is_promised():
    mediump = pr.number("mediump")
    given = [1e-5, 2**-14, 0.1, 16376, 16380, -60000]
    assert mediump.of(given).floats().tolist() == [0, 2**-14, np.float16(0.1), 16376, np.inf, -np.inf]
    assert pr.number("mediump:rtz").of(60000).floats() == 16376
    case = pr.case_from_arrays(CHECK.positions, {"big": [60000] * 3, "tiny": [1e-5] * 3}, (16, 16))
    table = pr.measure(case, profile="gles-mediump").query("status not in ('missed', 'extra')")
    assert set(table.query("attribute == 'big'").status) == {"nonfinite"}
    assert set(table.query("attribute == 'tiny'").value) == {0}


def test_window_depth_is_highp():
    depths = [pr.measure(CHECK, profile=p).query("attribute == 'depth'") for p in ("gles-mediump", "vulkan")]
    assert np.array_equal(depths[0].value, depths[1].value, equal_nan=True)


def test_each_api_has_its_own_viewport_formula():
    x, y = np.random.default_rng(0).uniform(-1, 1, (2, 200)).astype(np.float32)
    position = pr.number("float32").of(np.stack([x, y, 0 * x, 0 * x + 1], axis=1))
    formulas = {
        "d3d11": ((x + 1) * 1000 * 0.5, (1 - y) * 600 * 0.5),
        "vulkan": (500 * x + 500, -300 * y + 300),
    }
    for profile, expected in formulas.items():
        window = project(position, Framebuffer(1000, 600), Config.of(profile).settings)
        assert np.array_equal([window.x.floats(), window.y.floats()], expected)
    assert not np.array_equal(*formulas.values())


def test_explicit_options_win():
    config = Config.of(" LLVMpipe", number="float64", subpixel_bits=4, method=None).describe()
    assert [config[key] for key in ("storage", "subpixel_bits", "method")] == ["float64", 4, "plane"]
    assert Config.of("d3d11").describe()["profile"] == "d3d11"
    assert Config.of("d3d11", subpixel_bits="off").settings.subpixel_bits is None
    assert Config.of("d3d11", method="homogeneous").settings.subpixel_bits is None


def test_a_file_can_build_on_a_named_profile(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text(
        'based_on = "llvmpipe"\nsnap_rounding = "even"\n[device]\nnote = "é"', encoding="utf-8-sig"
    )
    assert Config.of(path).settings == Config.of("llvmpipe", snap_rounding="even").settings


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("subpixel_bit = 8", "did you mean 'subpixel_bits'"),
        ("stepping = 3", "unknown stepping 3"),
        ('planes = "near"', "planes must be a list"),
        ("guard_band = [1]", "guard_band"),
        ("number = 32", "a number type is a name"),
        ('based_on = "lvmpipe"', "did you mean 'llvmpipe'"),
        ("based_on = []", "based_on"),
        ("anchor = 1.0", "unknown anchor"),
        ("subpixel_bits = true", "subpixel bits"),
        ('profile = "llvmpipe"', "unknown option 'profile'; choose"),
        ("number = ", "line 1"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, text, cause):
    path = tmp_path / "bad.toml"
    path.write_text(text + "\n", encoding="utf-8")
    with pytest.raises(pr.InputError, match=rf"bad\.toml: .*{cause}"):
        Config.of(path)


def test_an_unknown_profile():
    with pytest.raises(pr.InputError, match="did you mean 'softpipe'"):
        Config.of("softpip")
    with pytest.raises(pr.InputError, match=r"absent\.toml: No such file"):
        Config.of("absent.toml")
