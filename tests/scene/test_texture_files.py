"""A `[texture.*]` table, its files, and the way back."""

import numpy as np
import pytest
from PIL import Image

import precision as pr
from precision.languages.sampling.formats import FORMATS, linear_of_srgb, nearest_texels
from precision.languages.sampling.texture import SamplerState, Texture
from precision.scene.keys import checked
from precision.scene.textures.files import texture_of, write_texture
from precision.scene.textures.keys import TextureTable

STATE = SamplerState(
    "nearest", "linear", "nearest", ("clamp", "mirror", "repeat"), "less", 4, (0.5, 2), (1, 2)
)


def read(folder, **keys):
    return texture_of(checked(TextureTable, keys), folder)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(("kind", "shape"), [("2d", (3, 5, 4)), ("cube", (6, 4, 4, 1)), ("3d", (4, 2, 3, 2))])
def test_a_texture_is_read_as_it_was_written(tmp_path, format, kind, shape):
    values = np.random.default_rng(0).random(shape) * (100 if "int" in format else 1)
    plain = Texture((nearest_texels(values, format),), format, kind)
    for texture in plain, Texture(plain.with_mips().levels, format, kind, STATE):
        again = read(tmp_path, **write_texture(texture, tmp_path / "a.b"))
        assert again.layout == texture.layout and again.rows.tobytes() == texture.rows.tobytes()


def test_srgb_levels_are_averaged_as_light(tmp_path):
    Image.fromarray(np.uint8([[[0] * 4, [255] * 4]])).save(tmp_path / "a.png")
    texture = read(tmp_path, file="a.png", format="sRGB8", filter="Trilinear")
    assert texture.levels[1].tolist() == [[[188, 188, 188, 128]]]
    assert nearest_texels(linear_of_srgb()[:, None], "srgb8").ravel().tolist() == list(range(256))


def test_a_picture_of_another_depth_keeps_its_values(tmp_path):
    Image.fromarray(np.uint8([[0, 51]])).save(tmp_path / "a.png")
    for format in "unorm16", "unorm24", "float64":
        assert read(tmp_path, file="a.png", format=format).values_at(1, 0).tolist() == [0.2] * 3


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, "either file or texels"),
        ({"file": "none.npz"}, "cannot read .*none.npz"),
        ({"file": "text.npz"}, "no .npz file of arrays"),
        ({"file": "names.npz"}, "level0, level1 and so on, not arr_0"),
        ({"file": "sizes.npz"}, r"level 1 must have the shape \(2, 2, 1\)"),
        ({"file": "words.npy"}, "holds no numbers"),
        ({"file": "a.png", "kind": "array"}, "an image is a 2d texture"),
        ({"texels": np.zeros((5, 2, 2)), "kind": "cube"}, r"shape is \(6, size, size\)"),
        ({"texels": [128, 64, 0], "format": "unorm8"}, "from 0 to 1"),
        ({"texels": [300], "format": "uint8"}, "from 0 to 255"),
        ({"file": "a.png", "levels": [1, 2]}, "no such level"),
        ({"texels": 1, "wrap": "border"}, "wrap"),
    ],
)
def test_a_bad_texture_is_refused(tmp_path, keys, message):
    (tmp_path / "text.npz").write_text("text")
    np.savez(tmp_path / "names.npz", np.zeros((2, 2)))
    np.savez(tmp_path / "sizes.npz", level0=np.zeros((4, 4)), level1=np.zeros((3, 3)))
    np.save(tmp_path / "words.npy", [["a"]])
    Image.new("RGB", (2, 2)).save(tmp_path / "a.png")
    with pytest.raises(pr.InputError, match=message):
        read(tmp_path, **keys)
