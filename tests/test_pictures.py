"""Pictures in files and in memory."""

import itertools

import imagecodecs
import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest
import skimage.color
import tifffile
from numpy.testing import assert_allclose, assert_array_equal

from benchmark_utils.data.images import load_image
from benchmark_utils.errors import BadInput


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def colours():
    rows, columns = np.mgrid[:32, :48]
    return np.dstack([250 - 7 * rows, 5 * columns, 3 * (rows + columns)]).astype(np.uint8)


def test_pictures_of_any_depth_and_shape(rng):
    levels = rng.integers(0, 65536, (6, 9), dtype=np.uint16)
    for name in ("grey.png", "grey.tif", "colour.png", "colour.tif"):
        imagecodecs.imwrite(name, np.dstack([levels] * 3) if "colour" in name else levels)
        assert_allclose(load_image(name), levels / 65535)
    ramp = np.linspace(0, 255, 54).reshape(6, 9).astype(np.uint8)
    for name, mode in (("a.PNG", "L"), ("p.png", "P"), ("a.png", "RGBA"), ("a.jpg", "RGB"), ("c.jpeg", "CMYK")):
        PIL.Image.fromarray(ramp).convert(mode).save(name, quality=100)
        assert_allclose(load_image(name), ramp / 255, atol=0.02)
    tifffile.imwrite("white.tif", 65535 - levels, photometric="miniswhite")
    tifffile.imwrite("float.tif", levels / 65535)
    tifffile.imwrite("signed.tif", (levels // 2).astype(np.int16))
    for name in ("white.tif", "float.tif", "signed.tif"):
        assert_allclose(load_image(name), levels / 65535, atol=1e-4)
    for orientation, suffix in itertools.product(range(1, 9), ("png", "tif")):
        picture = PIL.Image.fromarray(ramp).convert("RGB")
        picture.getexif()[274] = orientation
        picture.save(name := f"{orientation}.{suffix}", exif=picture.getexif())
        assert_allclose(load_image(name), np.asarray(PIL.ImageOps.exif_transpose(picture))[..., 0] / 255)


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((5, 6, 9), {"imagej": True, "truncate": True}),
        ((5, 6, 9), {}),
        ((2, 6, 9), {"imagej": True, "metadata": {"axes": "CYX"}}),
        ((6, 9, 2), {"photometric": "minisblack", "planarconfig": "contig"}),
        ((6, 9, 4), {"photometric": "minisblack", "planarconfig": "contig"}),
        ((4, 6, 9), {"photometric": "minisblack", "planarconfig": "separate"}),
        ((6, 9, 4), {"photometric": "rgb", "extrasamples": ["unspecified"]}),
    ],
)
def test_stacks_and_channels_are_refused_by_their_shape(shape, options):
    tifffile.imwrite("a.tif", np.ones(shape, np.uint8), **options)
    with pytest.raises(BadInput, match=f"a.tif: .*shape .{str(shape)[1:-1]}"):
        load_image("a.tif")


def test_a_thumbnail_is_not_a_second_picture(colours):
    with tifffile.TiffWriter("a.tif") as file:
        file.write(colours, metadata=None)
        file.write(colours[::5, ::7], subfiletype=1, metadata=None)
    assert_allclose(load_image("a.tif"), skimage.color.rgb2gray(colours))


def test_colour_tiffs_give_the_grey_of_their_rgb(colours):
    picture = PIL.Image.fromarray(colours)
    picture.convert("YCbCr").save("pillow.tif")
    picture.convert("YCbCr").save("pillow_jpeg.tif", compression="jpeg", quality=98)
    (indexed := picture.quantize()).save("palette.tif")
    tifffile.imwrite("ycbcr.tif", np.asarray(picture.convert("YCbCr")), photometric="ycbcr", subsampling=(1, 1))
    tifffile.imwrite("jpeg.tif", colours, compression="jpeg", compressionargs={"level": 98})
    tifffile.imwrite("planes.tif", np.moveaxis(colours, -1, 0), photometric="rgb", planarconfig="separate")
    for name in ("pillow", "pillow_jpeg", "ycbcr", "jpeg", "planes"):
        assert_allclose(load_image(f"{name}.tif"), skimage.color.rgb2gray(colours), atol=0.012, err_msg=name)
    assert_allclose(load_image("palette.tif"), skimage.color.rgb2gray(indexed.convert("RGB")), atol=1e-3)


@pytest.mark.parametrize("bits", [1, 4, 12])
def test_a_tiff_of_any_depth_spans_black_to_white(rng, bits):
    levels = rng.integers(0, 2**bits, (6, 8))
    stream = "".join(f"{level:0{bits}b}" for level in levels.flat)
    packed = np.frombuffer(int(stream, 2).to_bytes(len(stream) // 8), np.uint8).reshape(6, -1)
    tifffile.imwrite("a.tif", packed, metadata=None)
    with tifffile.TiffFile("a.tif", mode="r+b") as file:
        file.pages.first.tags["ImageWidth"].overwrite(8)
        file.pages.first.tags["BitsPerSample"].overwrite(bits)
    assert_allclose(load_image("a.tif"), levels / (2**bits - 1))


def test_transparency_shows_the_background():
    opacity = np.outer([0, 1, 3, 1, 0], [0, 40, 85, 20]).astype(np.uint8)
    spot = np.dstack([np.full((5, 4, 3), 255, np.uint8), opacity])
    PIL.Image.fromarray(spot).save("rgba.png")
    PIL.Image.fromarray(spot).convert("LA").save("la.png")
    PIL.Image.fromarray(spot).save("straight.tif")
    tifffile.imwrite("multiplied.tif", np.dstack([opacity] * 4), photometric="rgb", extrasamples=["assocalpha"])
    for source in ("rgba.png", "la.png", "straight.tif", "multiplied.tif", spot):
        assert_allclose(load_image(source, background=0), opacity / 255)
        assert_allclose(load_image(source), 1)
    PIL.Image.fromarray(np.array([[200, 255]], np.uint8)).save("keyed.png", transparency=200)
    assert_array_equal(load_image("keyed.png", background=0), [[0, 1]])


def test_arrays_as_images(colours, tmp_path):
    values = np.array([[-3.0, 700], [2, 5]])
    np.save("a.npy", values.astype(np.int16))
    for source in (values, values.astype(int).tolist(), tmp_path / "a.npy"):
        assert_array_equal(load_image(source), values)
    assert_allclose(load_image(colours), skimage.color.rgb2gray(colours))
    with pytest.raises(BadInput, match=r"blur: an image has two axes.*\(5, 6, 9\)"):
        load_image(np.ones((5, 6, 9)), "blur")
