"""`measure --values`, `--method FILE.py:FUNCTION` and `--profile all`."""

import json

import numpy as np
import pandas as pd
import pytest

import precision as pr
from precision.devices.families import at_pixels

WIDTH, HEIGHT = 48, 32
WALL = [
    [[-1.5, -1.9, 1, 2], [1.8, -1.7, 1, 2], [2.6, 2.2, 2, 3]],
    [[-1.5, -1.9, 1, 2], [2.6, 2.2, 2, 3], [-2.5, 2.4, 2, 3]],
]
SIGN = [[[-0.613, -0.507, -0.5, 1], [0.731, -0.217, -0.5, 1], [0.043, 0.689, -0.5, 1]]]
UV = [[[0, 0], [1, 0], [1, 1]], [[0, 0], [1, 1], [0, 1]], [[5, 5], [6, 5], [5, 6]]]
CASE = pr.case_from_arrays(WALL + SIGN, {"uv": UV, "glow": [0, 1, 2]}, (WIDTH, HEIGHT))
SHADE = """
import precision as pr

def cross(p, q):
    return p[0] * q[1] - p[1] * q[0]

@pr.unclipped
def shade(t, x, y):
    p = [(t.x[i] - x * t.w[i], t.y[i] - y * t.w[i]) for i in range(3)]
    b = cross(p[1], p[2]), cross(p[2], p[0]), cross(p[0], p[1])
    return (b[0] * t.a[0] + b[1] * t.a[1] + b[2] * t.a[2]) / (b[0] + b[1] + b[2])
"""


def rendered(**options):
    """The picture of uv that our own pipeline draws. The nearest triangle comes last."""
    table, image = (
        pr.measure(CASE, **options).query("status != 'missed'"),
        np.full((HEIGHT, WIDTH, 2), np.nan),
    )
    for i, name in enumerate(("uv.x", "uv.y")):
        for _, rows in table[table.attribute == name].groupby("triangle"):
            image[rows.y, rows.x, i] = rows.value
    return image.astype(np.float32)


@pytest.fixture(scope="module")
def image():
    return rendered()


@pytest.fixture
def case_file(tmp_path):
    pr.write_case(CASE, tmp_path / "case.toml")
    return tmp_path / "case.toml"


def as_table(image):
    y, x = np.nonzero(~np.isnan(image[..., 0]))
    return pd.DataFrame({"x": x, "y": y, "u": image[y, x, 0], "v": image[y, x, 1]})


def test_the_table_is_that_of_what_is_seen(image):
    ours = pr.measure(CASE).query("visible and attribute != 'glow'").reset_index(drop=True)
    table, columns = pr.measure(CASE, values={"uv": image}), ["triangle", "x", "y", "value", "error", "ulps"]
    pd.testing.assert_frame_equal(table[columns], ours[columns], check_exact=True)
    assert pr.summary(CASE, values={"uv": image}).verdict == "clean"
    assert not table.attrs["notes"]


def test_a_snapped_silhouette_is_no_error_of_value():
    table = pr.measure(CASE, values={"uv": rendered(subpixel_bits=3)})
    assert {"missed", "extra"} <= set(table.status)
    assert table.error[table.status == "ok"].abs().max() < 0.01  # the sign's uv is 4 or more from the wall's
    assert not table.attrs["notes"]


def test_faults_are_found(image):
    holed, spoilt, unsorted = image.copy(), image.copy(), image.copy()
    holed[16, 24], spoilt[16, 24, 0] = np.nan, np.nan
    unsorted[14:18, 22:26] = 0.5  # the wall shows through the sign
    shows = [pr.summary(CASE, values={"uv": each}).shows for each in (holed, spoilt, unsorted)]
    assert shows == [["holes"], ["nonfinite"], ["slide"]]
    assert pr.summary(CASE, values={"uv": rendered(method="affine")}).shows == ["slide"]


def test_notes(image):
    def notes(values):
        return " ".join(pr.measure(CASE, values={"uv": values}).attrs["notes"])

    assert "upside down" in notes(image[::-1])
    assert "upside down" in notes(rendered(method="affine")[::-1])
    assert not notes(rendered(method="affine"))
    assert "must be NaN" in notes(np.nan_to_num(image))


def test_every_form_gives_the_same_table(image, tmp_path):
    table = as_table(image)
    np.save(tmp_path / "a.npy", image)
    table.to_parquet(tmp_path / "a.parquet")
    table[["u", "v", "y", "x"]].to_csv(tmp_path / "a.csv", index=False)
    typed = table.assign(x=table.x + 0.5, y=table.y + 0.5).rename(columns=str.upper)
    text = typed.to_csv(index=False, sep=";", decimal=",", float_format="%.9g")
    (tmp_path / "b.CSV").write_text(f"My dump\n\n{text};;;\n", encoding="utf-8-sig", newline="\r\n")
    np.savetxt(tmp_path / "c.csv", table, delimiter=",", header="x,y,u,v")
    forms = [{"uv": tmp_path / name} for name in ("a.npy", "a.parquet", "a.csv", "b.CSV", "c.csv")]
    forms += [{"uv": table.set_index(["y", "x"])}, {"uv": table.set_index(["x", "y"], drop=False)}]
    forms += [{"uv": table}, {"uv": image.astype(float)}, {"uv.x": image[..., 0], "uv.y": image[..., 1:]}]
    for values in forms:
        pd.testing.assert_frame_equal(pr.measure(CASE, values=values), pr.measure(CASE, values={"uv": image}))


def test_float64_values_keep_their_digits():
    table = pr.measure(CASE, "float64").query("visible and attribute == 'glow'")
    judged = pr.measure(CASE, values={"glow": table[["x", "y", "value"]]})
    assert np.array_equal(judged.ulps, table.ulps)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"uv": np.zeros((WIDTH, HEIGHT, 2))}, r"needs \(32, 48, 2\)"),
        ({"glow": np.zeros((HEIGHT, WIDTH, 2))}, r"needs \(32, 48\)"),
        ({"vu": 0}, "unknown attribute 'vu'"),
        ({"glow": "none.npy"}, "none.npy: no such file"),
        ({"glow": __file__}, "read from .npy"),
        ({"glow": pd.DataFrame({"x": [48], "y": [0], "value": [1]})}, "not a pixel"),
        ({"glow": pd.DataFrame({"x": [1, 1], "y": [0, 0], "value": [1, 2]})}, "listed twice"),
        ({"glow": pd.DataFrame({"x": [1], "y": [0], "value": ["one"]})}, "expected a number"),
        ({"uv": pd.DataFrame({"x": [1], "y": [0], "value": [1]})}, "needs x, y, uv.x, uv.y"),
        (np.zeros((HEIGHT, WIDTH)), "a name for each"),
    ],
)
def test_bad_values(values, cause):
    with pytest.raises(pr.InputError, match=cause):
        pr.measure(CASE, values=values)


def test_the_command(image, case_file, precision_command, tmp_path):
    dump, page = tmp_path / "a=b.npy", tmp_path / "page.html"
    command = "measure", case_file, "--values", f"uv={dump}", "--fail-above", 0.1
    np.save(dump, image)
    assert precision_command(*command)[0] == 0
    assert "--values" in precision_command(*command, "--number", "float16")[2]
    np.save(dump, image[::-1])
    code, text, _ = precision_command(*command, "--html", page)
    assert code == 1
    assert "upside down" in text
    assert "upside down" in page.read_text(encoding="utf-8")
    np.save(dump, image * np.nan)
    assert precision_command(*command)[0] != 0
    dump.write_bytes(dump.read_bytes()[:200])
    code, _, error = precision_command(*command)
    assert (code, error.count("\n")) == (2, 1)


@pytest.mark.parametrize("api", ["gl", "vulkan"])
def test_a_method_in_clip_space_is_exact_in_exact_arithmetic(api):
    defined = {}
    exec(SHADE, defined)
    behind = [[-1, -1, 1, 2], [2, -0.5, 1, 3], [0.25, 2, -2, -1]]
    attributes, qualifiers = {"a": [0, 1, 3], "n": [0, 1, 3]}, {"n": "noperspective"}
    case = pr.case_from_arrays(behind, attributes, (12, 10), api=api, qualifiers=qualifiers, depth=True)
    table = pr.measure(case, "exact", defined["shade"], subpixel_bits=2)
    snapped = pr.measure(case, "exact", subpixel_bits=2)
    assert table.status.equals(snapped.status)  # so snapping decides coverage, and has no part in the values
    assert table.error.abs().max() == 0 < snapped.error.abs().max()
    budget = pr.measure(case, "float32", defined["shade"], subpixel_bits=2, budget=True).query(
        "status == 'ok'"
    )
    assert np.allclose(budget.error_arithmetic, budget.error, rtol=1e-9, atol=0)


def test_a_method_from_a_file(case_file, precision_command, tmp_path):
    (tmp_path / "mine.py").write_text(SHADE, encoding="utf-8")
    (tmp_path / "broken.py").write_text("\n1 / 0", encoding="utf-8")
    method = "--method", f"{tmp_path / 'mine.py'}:shade"
    result = json.loads(precision_command("measure", case_file, *method, "--json")[1])
    assert (result["settings"]["method"], result["verdict"]) == ("shade", "clean")
    assert "cross" in precision_command("explain", case_file, *method, "--pixel", "24,16")[1]
    causes = {"mine.py:shad": "did you mean 'shade'", "mine.py": "names no function", "broken.py:f": "line 2"}
    (tmp_path / "typo.py").write_text("f = lambda t, x, y: z\ng = lambda t, x, y: t.z", encoding="utf-8")
    causes |= {"typo.py:f": "typo.py, line 1: NameError", "typo.py:g": "typo.py, line 2: the function"}
    for text, cause in causes.items():
        code, _, error = precision_command("measure", case_file, "--method", tmp_path / text)
        assert (code, cause in error) == (2, True)


def test_every_profile(case_file, precision_command):
    command = "measure", case_file, "--pixel", "24,16", "--profile"
    rows = json.loads(precision_command(*command, "all", "--json")[1])
    code, text, _ = precision_command(*command, "all", "--fail-above", 1e-3)
    assert code == 1
    assert [line.split()[0] for line in text.splitlines()[:-2]] == [row["profile"] for row in rows]
    alone = json.loads(precision_command(*command, "swiftshader", "--json")[1])
    assert next(row for row in rows if row["profile"] == "swiftshader")["attributes"] == alone["attributes"]


def test_a_sliver_that_snapping_brings_onto_pixels_is_no_wrong_value():
    corners = np.array([[[0, 0], [64, 0], [0, 64]], [[16.56, 4], [16.56, 28], [16.565, 16]]])
    ids = {"id": [[3] * 3, [7] * 3]}
    case = pr.case_from_arrays(at_pixels(corners, (32, 32)), ids, (32, 32), qualifiers={"id": "flat"})
    drawn = pr.measure(case, subpixel_bits=3).drop_duplicates(["x", "y"], keep="last")[["x", "y", "value"]]
    (found,) = pr.summary(case, values={"id": drawn}).attributes
    assert not found.shows
    assert found.statuses["extra"] == (drawn.value == 7).sum() == 24


def test_stray_pixels_show():
    case = pr.case_from_arrays(SIGN, {"glow": [0, 1, 2]}, (WIDTH, HEIGHT))
    drawn = pr.measure(case, subpixel_bits=3).query("status != 'missed'")
    image = np.full((HEIGHT, WIDTH), np.nan)
    image[drawn.y, drawn.x] = drawn.value
    cleared = np.nan_to_num(image)
    assert not pr.summary(case, values={"glow": image}).shows
    assert pr.summary(case, values={"glow": cleared}).picture.strays == 0
    image[1, 2] = 0.5
    found = pr.summary(case, values={"glow": image})
    assert (found.shows, found.picture.strays, found.picture.doubles) == (["strays"], 1, 0)
    assert pr.summary(case, values={"glow": image}, pixels=[(24, 16)]).verdict == "clean"


def test_a_float16_dump_is_judged_in_its_own_ulps(image):
    table = pr.measure(CASE, values={"uv": image.astype(np.float16)})
    assert set(table.number) == {"float16"}
    assert 0.49 < table.ulps.max() < 0.51


def test_values_on_another_scale():
    case = pr.case_from_arrays(SIGN, {"red": [0.2, 1, 0.5], "id": [9, 9, 9]}, (WIDTH, HEIGHT))
    drawn, image = pr.measure(case).query("attribute == 'red'"), np.zeros((HEIGHT, WIDTH))
    image[drawn.y, drawn.x] = 255 * drawn.value
    with pytest.raises(pr.InputError, match=r"uint8.*divide them"):
        pr.measure(case, values={"red": image.astype(np.uint8)})
    assert "upside down" not in str(pr.measure(case, values={"red": image}).attrs["notes"])
    ids = np.ma.masked_equal(9 * (image > 0).astype(np.uint8), 0)
    assert pr.summary(case, values={"id": ids}).verdict == "clean"
