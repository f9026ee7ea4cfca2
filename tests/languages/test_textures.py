"""Image files and arrays as textures."""

import struct
import zlib

import numpy as np
import pytest
from PIL import Image
from shader_runs import needs_glslang, written

import precision as pr
from precision.languages.sampling.lookups import with_all_channels
from precision.languages.sampling.texture import Texture

GREY, COLOUR = np.array([[1000]], ">u2"), np.array([[[1000, 200, 40000]]], ">u2")


def first_texel(path, whole=False):
    return with_all_channels(Texture.of(path, whole).values_at(0, 0))


def png(colour_type, texel):
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    header = b"IHDR" + struct.pack(">IIBBxxx", 1, 1, 16, colour_type)
    pixels = b"IDAT" + zlib.compress(b"\0" + np.array(texel, ">u2").tobytes())
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, [header, pixels, b"IEND"]))


@pytest.mark.parametrize(
    ("name", "save", "expected"),
    [
        ("a.png", lambda path: path.write_bytes(png(2, COLOUR)), [1000, 200, 40000, 65535]),
        ("a.png", lambda path: path.write_bytes(png(6, [1000, 200, 9, 7])), [1000, 200, 9, 7]),
        ("a.png", lambda path: path.write_bytes(png(4, [1000, 7])), [1000, 1000, 1000, 7]),
        ("a.pgm", lambda path: path.write_bytes(b"P5 1 1 65535\n" + GREY.tobytes()), [1000] * 3 + [65535]),
        (
            "a.ppm",
            lambda path: path.write_bytes(b"P6 1 1 65535\n" + COLOUR.tobytes()),
            [1000, 200, 40000, 65535],
        ),
        ("a.TIF", Image.fromarray(GREY).save, [1000] * 3 + [65535]),
        ("a.npy", lambda path: np.save(path, COLOUR), [1000, 200, 40000, 65535]),
        ("a.npy", lambda path: np.save(path, np.array([[2]], ">f4")), [2 * 65535, 0, 0, 65535]),
        ("a.tga", Image.new("RGBA", (1, 1), (9, 8, 7, 6)).save, [9 * 257, 8 * 257, 7 * 257, 6 * 257]),
    ],
)
def test_a_file_keeps_all_its_bits(tmp_path, name, save, expected):
    save(tmp_path / name)
    assert first_texel(tmp_path / name) == tuple(x / 65535 for x in expected)


@pytest.mark.parametrize(("data", "message"), [(b"text", "neither an image"), (png(2, COLOUR), "the limit")])
def test_a_bad_image_is_refused(tmp_path, monkeypatch, data, message):
    monkeypatch.setattr("precision.languages.images.MOST_TEXELS", 0)
    (tmp_path / "a.png").write_bytes(data)
    with pytest.raises(pr.InputError, match=message):
        Texture.of(tmp_path / "a.png")


@pytest.mark.parametrize(
    ("data", "stored", "white"),
    [
        (b"P5\n# ten bits\n1 1\n1023\n" + GREY.tobytes(), [1000] * 3, 1023),
        (b"P6 1 1 100\n\n 7", [10, 32, 55], 100),
        (b"P2\r# a\r1 1 15\r# grey\r7\r", [7] * 3, 15),
        (b"P3 1 1 4095\n1 2\n4094\n", [1, 2, 4094], 4095),
    ],
)
def test_netpbm_keeps_its_own_scale(tmp_path, data, stored, white):
    (path := tmp_path / "a.PNM").write_bytes(data)
    assert first_texel(path) == (*(x / white for x in stored), 1)
    assert first_texel(path, whole=True) == (*stored, 1)


@pytest.mark.parametrize("kept", [20, 1500])
@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.ppm", "a.bmp"])
def test_an_image_that_is_cut_short_is_refused_in_one_line(tmp_path, capfd, name, kept):
    Image.fromarray(np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype=np.uint8)).save(
        tmp_path / name
    )
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:kept])
    with pytest.raises(pr.InputError, match="cut short"):
        Texture.of(tmp_path / name)
    assert capfd.readouterr() == ("", "")


@needs_glslang
def test_an_integer_sampler_reads_whole_numbers(tmp_path):
    text = "#version 330\nuniform usampler2D ids; out float o;"
    text += "void main() { o = texelFetch(ids, ivec2(1, 0), 0).x; }"
    assert pr.evaluate(written(tmp_path, text), "float32", ids=np.uint8([[3, 200]]))["o"] == 200
