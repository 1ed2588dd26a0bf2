"""Reading stacks of counts, with their spacing, and finding their saturated voxels."""

import tracemalloc
from pathlib import Path

import imagecodecs
import numpy as np
import PIL.Image
import pytest
import tifffile
from numpy.testing import assert_array_equal
from scipy import ndimage, signal

from benchmark_utils.data import sizes
from benchmark_utils.data.stacks import read_stack, saturated
from benchmark_utils.errors import BadInput

# Depth, channel, height, width.
COUNTS = np.random.default_rng(0).integers(0, 4000, (5, 2, 6, 7), dtype=np.uint16)
STACK = COUNTS[:, 0]
RGB = np.random.default_rng(1).integers(0, 255, (5, 6, 7, 3), dtype=np.uint8)


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def tiff(values, axes=None, name="a.tif", said=None, **options):
    tifffile.imwrite(name, values, **{"metadata": ({"axes": axes} if axes else {}) | (said or {})} | options)
    return name


def assert_stored(source, expected, channel=None):
    values = read_stack(source, "observed", channel).values
    assert_array_equal(values, expected, strict=True)
    assert not values.flags.writeable


def assert_refused(source, message, channel=None):
    with pytest.raises(BadInput, match=message):
        read_stack(source, "observed", channel)


def write_by_pillow(stack):
    first, *rest = map(PIL.Image.fromarray, stack)
    first.save("a.tif", save_all=True, append_images=rest, dpi=(72, 72))


def write_by_planes(stack):
    Path("a.tif").unlink(missing_ok=True)
    for plane in stack:
        tifffile.imwrite("a.tif", plane, append=True)


WRITERS = {
    "pillow": write_by_pillow,
    "planes": write_by_planes,
    "plain": lambda stack: tiff(stack, metadata=None),
    "shaped": tiff,
    "compressed": lambda stack: tiff(stack, compression="zlib"),
    "imagej": lambda stack: tiff(stack, "ZYX", imagej=True, byteorder=">"),
    "one page": lambda stack: tiff(stack, "ZYX", imagej=True, truncate=True),
    "imagej compressed": lambda stack: tiff(stack, "ZYX", imagej=True, compression="lzw"),
    "ome": lambda stack: tiff(stack, "ZYX", ome=True, bigtiff=True),
    "depth last": lambda stack: tiff(np.moveaxis(stack, 0, -1), "YXZ"),
    "lone axes": lambda stack: tiff(stack[None, :, None]),
}


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("kind", ["uint16", "float32"])
def test_a_stack_keeps_its_numbers_and_invents_no_spacing(writer, kind):
    WRITERS[writer](STACK.astype(kind))
    assert_stored("a.tif", STACK.astype(kind))
    assert read_stack("a.tif", "observed")[1:] == (None, None)


@pytest.mark.parametrize("writer", WRITERS)
def test_a_file_cut_anywhere_is_refused_once_or_read_whole(writer, caplog):
    WRITERS[writer](STACK)
    whole, refusals = Path("a.tif").read_bytes(), 0
    for length in range(0, len(whole), 23):
        Path("cut.tif").write_bytes(whole[:length])
        try:
            assert_stored("cut.tif", STACK)
        except BadInput as error:
            assert "truncated" in error.message
            refusals += 1
    assert refusals > 15 and not caplog.records


@pytest.mark.parametrize("unit", ["um", "micron", "microns", r"\u00B5m", "µm", "nm", "mm", "cm"])
def test_imagej_units_become_micrometres(unit):
    size = {"nm": 1e-3, "mm": 1e3, "cm": 1e4}.get(unit, 1)
    description = f"ImageJ=1.54f\nimages=5\nslices=5\nunit={unit}\nspacing={0.3 / size}\n".encode()
    name = tiff(STACK, metadata=None, description=description, resolution=(size / 0.08,) * 2, resolutionunit="none")
    assert read_stack(name, "observed")[1:] == pytest.approx((0.08, 0.3))


OME = {"PhysicalSizeX": 80, "PhysicalSizeXUnit": "nm", "PhysicalSizeY": 0.08, "PhysicalSizeZ": 0.3}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"imagej": True, "resolution": (8, 8), "said": {"unit": "um", "zunit": "nm", "spacing": 300}}, (0.125, 0.3)),
        ({"imagej": True, "resolution": (8, 8), "said": {"unit": "um"}}, (0.125, None)),
        ({"imagej": True, "resolution": (8, 8), "said": {"unit": "pixel", "spacing": 2}}, (None, None)),
        ({"imagej": True, "resolution": (72, 72), "said": {"unit": "inch", "spacing": 2}}, (None, None)),
        ({"ome": True, "said": OME}, (0.08, 0.3)),
        ({"ome": True, "said": {"PhysicalSizeZ": 0.3}}, (None, 0.3)),
        ({"resolution": (1e5, 1e5), "resolutionunit": "centimeter"}, (0.1, None)),
        ({"resolution": (118, 118), "resolutionunit": "centimeter"}, (None, None)),
    ],
)
def test_a_spacing_is_given_only_where_the_file_means_it(options, expected):
    assert read_stack(tiff(STACK, "ZYX", **options), "observed")[1:] == pytest.approx(expected)


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize(
    ("values", "axes", "options", "names"),
    [
        (COUNTS, "ZCYX", {"imagej": True, "said": {"Labels": ["DAPI", "GFP"] * 5}}, "DAPI, GFP"),
        (COUNTS, "ZCYX", {"ome": True, "said": {"Channel": {"Name": ["DAPI", "GFP"]}}}, "DAPI, GFP"),
        (COUNTS.swapaxes(0, 1), "CZYX", {"ome": True}, ""),
        (COUNTS[0], "CYX", {"imagej": True}, ""),
        (RGB, "ZYXS", {"imagej": True}, "red, green, blue"),
        (RGB[0], "YXS", {}, "red, green, blue"),
        (np.moveaxis(RGB, -1, 1), "ZSYX", {"photometric": "rgb", "planarconfig": "separate"}, "red, green, blue"),
    ],
)
def test_one_of_several_channels_must_be_chosen(values, axes, options, names, compression):
    name, axis = tiff(values, axes, compression=compression, **options), axes.replace("S", "C").index("C")
    count = values.shape[axis]
    for channel in range(count):
        assert_stored(name, values.take(channel, axis), channel)
    assert_refused(name, rf"a.tif: has {count} channels.*{names}.*channel=0 to {count - 1}")
    for channel in (-1, count):
        assert_refused(name, f"no channel={channel}", channel)


def test_a_single_channel_serves_as_any_channels_blur_or_truth():
    for source in (STACK, tiff(STACK)):
        assert_stored(source, STACK, 0)
        assert_refused(source, "has one channel", 1)
        for label in ("blur", "truth"):
            assert_array_equal(read_stack(source, label, 1).values, STACK)


@pytest.mark.parametrize("kind", ["imagej", "ome"])
def test_planes_that_tifffile_called_channels_are_a_stack_if_many(kind):
    deep = COUNTS.reshape(10, 6, 7)
    assert_stored(tiff(deep, **{kind: True}), deep)
    assert_refused(tiff(STACK, **{kind: True}), "5 channels.*If they are the planes.*ZYX")
    assert_refused(tiff(deep, software="a spectral detector", **{kind: True}), "10 channels")


def test_what_is_not_one_stack_is_refused_with_its_cause():
    assert_refused(
        tiff(COUNTS, "TZYX", imagej=True), r"time series of 5 frames\. Save the one to use as its own file\.$"
    )
    assert_refused(tiff(STACK, "TYX", imagej=True), "time series.*make them slices")
    assert_refused(tiff(COUNTS), "axes unnamed, unnamed, height, width")
    assert_refused(COUNTS, r"observed: has shape \(5, 2, 6, 7\), and no names")
    assert_refused(STACK[0, 0], r"has shape \(7,\)")
    assert_refused(tiff(STACK, "ZYX", imagej=True, resolution=(8, 4), said={"unit": "um"}), "not square: 0.125 wide")
    assert_refused(tiff(STACK, "ZYX", ome=True, said=OME | {"PhysicalSizeY": 0.1}), "not square")
    with tifffile.TiffWriter("two.ome.tif") as writer:
        for stack in COUNTS.swapaxes(0, 1):
            writer.write(stack, metadata={"axes": "ZYX"})
    assert_refused("two.ome.tif", "2 series or positions")
    Path("a.czi").touch()
    assert_refused("a.czi", "must be a TIFF")
    assert_refused("absent.tif", "no such file")


def test_an_ome_stack_in_two_files_needs_both():
    planes = "".join(
        f'<TiffData FirstC="{c}" IFD="0" PlaneCount="5"><UUID FileName="{c}.tif">urn:uuid:{c}</UUID></TiffData>'
        for c in range(2)
    )
    pixels = '<Pixels DimensionOrder="XYZCT" Type="uint16" SizeX="7" SizeY="6" SizeZ="5" SizeC="2" SizeT="1">'
    for c in range(2):
        xml = f'<?xml version="1.0"?><OME UUID="urn:uuid:{c}"><Image>{pixels}{planes}</Pixels></Image></OME>'
        tiff(COUNTS[:, c], name=f"{c}.tif", description=xml, metadata=None)
    for name, channel in (("0.tif", 1), ("1.tif", 0), ("1.tif", 1)):
        assert_stored(name, COUNTS[:, channel], channel)
    Path("1.tif").unlink()
    assert_refused("0.tif", "planes are missing", 1)


def test_arrays_and_pngs_keep_their_numbers():
    np.savez("a.npz", counts=STACK)
    assert_stored("a.npz::counts", STACK)
    assert_stored(STACK[None, None], STACK)
    assert_stored(STACK[:1], STACK[0])
    assert_stored(RGB[0], RGB[0])
    assert np.shares_memory(read_stack(STACK, "observed").values, STACK)
    Path("grey.png").write_bytes(imagecodecs.png_encode(STACK[0].copy()))
    assert_stored("grey.png", STACK[0])
    colour = np.tile(np.dstack(STACK[:3]), (6, 6, 1))
    Path("colour.png").write_bytes(imagecodecs.png_encode(colour))
    for source in ("colour.png", colour):
        assert_stored(source, colour[..., 1], 1)
        assert_refused(source, r"3 channels \(red, green, blue\)")
    tinted = PIL.Image.fromarray(RGB[0, ..., 0])
    tinted.putpalette([level * share for level in range(256) for share in (0, 1, 0)])
    tinted.save("green.png")
    assert_stored("green.png", RGB[0, ..., 0])


def test_nan_passes_only_if_allowed():
    holed = np.where(STACK[1, 2, 3] == STACK, np.nan, STACK)
    assert_refused(tiff(holed), r"NaN at index \[1, 2, 3\]")
    assert_array_equal(read_stack("a.tif", "observed", allow_nan=True).values, holed)


@pytest.mark.parametrize("compression", [None, "zlib"])
def test_only_the_chosen_channel_takes_memory(compression, monkeypatch):
    name, size = tiff(np.ones((16, 4, 256, 256), np.uint16), "ZCYX", imagej=True, compression=compression), 2**21
    read_stack(name, "observed", 0)
    tracemalloc.start()
    monkeypatch.setattr(sizes, "available_memory", lambda: size - 1)
    assert_refused(name, "GB of memory.*Crop it", 2)
    unread = tracemalloc.get_traced_memory()[1]
    monkeypatch.setattr(sizes, "available_memory", lambda: size)
    read_stack(name, "observed", 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert unread < size / 4 and size < peak < 1.5 * size


BLOCK = np.pad(np.ones((10, 20, 20)), 10)
SMOOTH = ndimage.gaussian_filter(BLOCK, 1)


@pytest.mark.parametrize(
    ("ceiling", "kind"), [(255, "uint8"), (4095, "uint16"), (4095, "float32"), (3900, "uint16"), (60, "float64")]
)
def test_clipped_counts_are_saturated(rng, ceiling, kind):
    counts = rng.poisson(5 + 1.3 * ceiling * SMOOTH)
    for light in (counts, counts[15]):
        assert_array_equal(saturated(light.clip(0, ceiling).astype(kind)), light >= ceiling)


def test_a_few_voxels_at_a_converters_last_level_are_saturated(rng):
    counts = rng.poisson(100, (8, 30, 30)).astype(np.float32)
    counts[3, 4, 5:7], counts[0, 0, 0] = 4095, np.nan
    assert np.argwhere(saturated(counts)).tolist() == [[3, 4, 5], [3, 4, 6]]


def test_unclipped_counts_are_not_saturated(rng):
    for mean in np.geomspace(1e-3, 3000, 200):
        assert saturated(rng.poisson(mean, (6, 24, 24)).astype(np.uint16)) is None


def test_flat_and_noise_free_stacks_are_not_saturated():
    by_fft = signal.fftconvolve(BLOCK, np.ones((3, 3, 3)) / 27, "same").astype(np.float32)
    flat = [np.full((4, 9, 9), 255, np.uint8), np.zeros((9, 9)), np.full((9, 9), np.nan)]
    for values in (*flat, BLOCK > 0, 4095 * BLOCK, SMOOTH, np.rint(4095 * SMOOTH).astype(np.uint16), by_fft):
        assert saturated(values) is None
