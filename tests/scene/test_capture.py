import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from precision.errors import InputError
from precision.scene.formats.capture_table import parse_numbers, parse_table
from precision.scene.read import read_case

SHORT, FULL = (
    (Path(__file__).parent / "captures" / name).read_text(encoding="utf-8")
    for name in ("gl_strip.csv", "gl_strip_13.csv")
)


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "draw.CSV").write_bytes(text.encode())
        settings = {"viewport": (1280, 720), "api": "gl", "topology": "strip"}
        return read_case(tmp_path / "draw.CSV", **settings | options)

    return read


def export(cells, position="gl_Position", varying="a"):
    """One row for each of `cells`, whose clip x is its row number."""
    header = f"VTX, IDX, {', '.join(f'{position}.{axis}' for axis in 'xyzw')}, {varying}"
    return "\n".join(
        [header, *(f"{i}, {i}, {i}.00, 0.00, 0.00, {i + 1}.00, {c}" for i, c in enumerate(cells))]
    )


def numbers(case):
    return np.dstack([case.positions, *(c.values for c in case.components)])


def test_a_full_export_gives_the_float32_values_and_no_warning(read):
    case = read(FULL, qualifiers={"uv": "noperspective"})
    assert len(case) == 4
    assert case.positions[0, 1].tolist() == np.float32([-1.8, -0.2, 0, 2]).tolist()
    odd, u, _ = case.components
    np.testing.assert_array_equal(odd.values[0], [np.nan, np.inf, -np.inf])
    assert odd.values[2, 0] == 18 - 2**-19
    assert (odd.qualifier, u.name, u.qualifier) == ("smooth", "uv.x", "noperspective")
    (note,) = case.notes
    assert "damage done before them cannot be seen" in note
    assert (case.position_slack, odd.slack, u.slack) == (None, None, None)


def test_the_slack_of_a_default_export_covers_what_it_lost(read):
    short, full = read(SHORT), read(FULL)
    slack = np.dstack([short.position_slack, *(c.slack for c in short.components)])
    finite = np.isfinite(numbers(full))
    lost = abs(numbers(short)[finite] - numbers(full)[finite])
    assert lost.any()
    assert (lost <= slack[finite]).all()
    assert not short.position_slack[..., 2].any()  # a printed zero is exact
    assert "5 decimal places" in short.notes[0]
    assert "to 13 or more" in short.notes[0]


def printed(value, places):
    if value and not 1e-5 <= abs(value) <= 1e7:
        return f"{value:.{places}E}"
    return re.sub(r"(\.\d\d\d*?)0*$", r"\1", f"{value:.{places}f}")


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.floats(width=32, allow_nan=False, allow_infinity=False) | st.floats(2**-17, 256, width=32))
def test_slack_holds_for_any_float32(value):
    for places in 5, 13:
        parsed = parse_numbers(parse_table(export([printed(value, places), printed(1 / 3, places)])))
        assert abs(parsed.values[0, 4] - value) <= parsed.slack[0, 4]
        if places == 13 or 128 < abs(value) <= 1e7:
            assert parsed.slack[0, 4] == 0


def test_a_cell_is_rounded_once(read):
    just_over_a_tie = "1.00000005960464477539062500001"  # its nearest float64 is the tie itself
    assert read(export([just_over_a_tie] * 3)).components[0].values[0, 0] == 1 + 2**-23


@pytest.mark.parametrize(
    ("topology", "api", "triangles"),
    [
        ("list", "gl", ["012", "345"]),
        ("strip", "gl", ["012", "213", "234", "435"]),
        ("strip", "d3d", ["012", "132", "234", "354"]),
        ("fan", "gl", ["012", "023", "034", "045"]),
        ("fan", "vulkan", ["120", "230", "340", "450"]),
    ],
)
def test_triangles_keep_their_winding_and_provoking_vertex(read, topology, api, triangles):
    case = read(export(["0.00"] * 6), topology=topology, api=api)
    assert ["".join(f"{x:.0f}" for x in xs) for xs in case.positions[..., 0]] == triangles


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: re.sub(", +", ",", text),
        lambda text: re.sub(", +", "\t", text),
        lambda text: re.sub(r"(\d)\.", r"\1,", re.sub(", +", ";", text)),
        lambda text: "The floor's draw\n\n" + text.replace("\n", ",,\n,,,\n"),
        lambda text: re.sub(r"[^,\s]+", r'"\g<0>"', text),
        lambda text: re.sub(r"\.00\b", "", text),
        lambda text: text + "9, --, Restart, Restart, Restart, Restart, Restart, Restart, Restart\n",
        lambda text: re.sub(r"\.([xyzw])", lambda m: f" {'xyzw'.index(m[1])}", text).replace(
            "VTX, IDX", "Vertex,Index"
        ),
        lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text),
        lambda text: re.sub(r"(?m)^(\w+),", r"\1,,", text),
        str.upper,
    ],
)
def test_a_file_saved_another_way_is_the_same_draw(read, resave):
    case = read(resave(SHORT))
    np.testing.assert_array_equal(numbers(case), numbers(read(SHORT)))
    assert [c.name.lower() for c in case.components] == ["odd", "uv.x", "uv.y"]


@pytest.mark.parametrize(
    "name",
    ["SV_POSITION", "gl_PerVertex_var.gl_Position", "_sig12._child0", "_Position", "out.var.SV_Position"],
)
def test_every_name_of_the_clip_position_is_known(read, name):
    case = read(export(["1.50"] * 3, name, "POSITION.x"))
    assert not any("taken as" in note for note in case.notes)


def test_another_name_for_the_position_is_taken_with_a_note(read):
    assert "clipPos is taken as" in read(export(["1.50"] * 3, "clipPos"), api="vulkan").notes[0]


def test_integer_and_per_primitive_varyings_are_flat(read):
    (index,) = read(export([16777217] * 3, varying="m:col0[1]")).components
    assert (index.name, index.qualifier, index.values[0, 0], index.slack) == (
        "m:col0[1]",
        "flat",
        16777217,
        None,
    )
    (tint,) = read(export(["0.50"] * 3, varying="tint.x (Per-Prim)").replace("\n1,", "\n0[1],")).components
    assert (tint.name, tint.qualifier) == ("tint.x", "flat")


def test_what_renderdoc_could_not_read_is_left_out_and_said(read):
    text = (
        export(["0.50", "---", *["0.50"] * 8]).replace("8, 8,", "8, ---,")
        + "\n..., ..., ..., ..., ..., ..., ..."
    )
    case = read(text, topology="list")
    assert case.components[0].present.tolist() == [False, True]
    assert all(any(words in note for note in case.notes) for words in ("reads ---", "its buffer", "short"))


def test_a_depth_only_draw_measures_depth(read):
    case = read(re.sub(r", (a|0\.50)$", "", export(["0.50"] * 3), flags=re.MULTILINE))
    assert [c.qualifier for c in case.components] == ["depth"]


THREE = export(["0.50"] * 3)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (SHORT, {"viewport": None, "api": None}, "give --viewport WxH, --api gl|d3d|vulkan"),
        (SHORT, {"topology": None}, "suggests a strip"),
        (SHORT, {"topology": "list"}, "line 6: a restart row"),
        (SHORT, {"topology": "lines"}, "unknown topology"),
        (export(["0.50"] * 4), {"topology": "list"}, "4 vertices"),
        (export(["0.50"] * 2), {}, "no triangles"),
        (THREE.replace("gl_Position.w", "NORMAL.x"), {"api": None}, "VS Input"),
        (export(["0.50"] * 3, "in_POSITION0"), {}, "VS Input"),
        (export(["0.50"] * 3, "POSITION"), {}, "VS Input"),
        (export(["0.50"] * 3, "aColor"), {}, "VS Input"),
        (re.sub(r"\d\.00, 0\.50", "1.00, 0.50", export(["0.50"] * 3, "vertex")), {}, "VS Input"),
        (THREE.replace("3.00", "NaN"), {}, "line 4, column 'gl_Position.w': a position must be finite"),
        (export(["0.50", "half", "0.50"]), {}, "line 3, column 'a': expected a number, not 'half'"),
        (export(["0.50", "1e999", "0.50"]), {}, "too large for a float32"),
        (THREE + ", 1.00", {}, "line 4: its cells do not match"),
        (THREE.replace("\n1, 1,", "\n7, 1,"), {}, "line 3: VTX 7 follows 0"),
        (export([]) + "\n---, ---, No Vertices", {}, "'No Vertices'"),
        (export([]), {}, "no vertex"),
        ("x,y\n1,2", {}, "not a RenderDoc"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_bad_capture_gets_one_line(read, text, options, message):
    with pytest.raises(InputError, match=r"draw\.CSV: .*" + re.escape(message)):
        read(text, **options)
