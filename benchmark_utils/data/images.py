"""Grey images in [0, 1]: the phantom, scikit-image's samples, and users' files."""

import re
from pathlib import Path

import imagecodecs
import numpy as np
import PIL.Image
import skimage.color
import skimage.data
import skimage.transform
import skimage.util
import tifffile

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.data.arrays import checked, read_array, reading
from benchmark_utils.data.sizes import require_memory
from benchmark_utils.errors import BadInput

_ORIENTATION = 274
# Those that ship inside scikit-image; it would download the others.
SAMPLES = (
    *("astronaut", "brick", "camera", "cat", "cell", "checkerboard", "chelsea", "clock", "coffee", "coins"),
    *("grass", "gravel", "horse", "hubble_deep_field", "moon", "page", "retina", "rocket", "text"),
)


def is_picture(name: str) -> bool:
    return name.lower().endswith((".png", ".tif", ".tiff", ".jpg", ".jpeg"))


def load_image(name: str) -> Array:
    if name == "phantom":
        return skimage.data.shepp_logan_phantom()
    if name in SAMPLES:
        return _grey(getattr(skimage.data, name)())
    if is_picture(name):
        return _read_picture(name)
    if not re.search(r"\.(npy|npz|mat|csv|tsv|txt)(::|$)", name, re.IGNORECASE):
        raise BadInput(
            f"image must be a PNG, TIFF, JPEG or array file, phantom, or one of {', '.join(SAMPLES)}; got {name!r}."
        )
    values = read_array(name).values
    if values.ndim != 2:
        raise BadInput(f"{name}: an image has two axes, but this array has shape {values.shape}.")
    return values


def resized_shape(image: Array, size: int | None) -> tuple[int, int]:
    """The shape whose longer side is `size`."""
    height, width = (max(round(side * (size or max(image.shape)) / max(image.shape)), 1) for side in image.shape)
    return height, width


def sized_image(name: str, size: int | None) -> Array:
    image = load_image(name)
    shape = resized_shape(image, size)
    if shape == image.shape:
        return image
    # Nearest neighbours keep the phantom piecewise constant.
    return skimage.transform.resize(image, shape, **({"order": 0, "anti_aliasing": False} if name == "phantom" else {}))


def _read_picture(name: str) -> Array:
    with reading(name) as path:
        image, orientation = _read_tiff(path) if path.suffix.lower().startswith(".tif") else _read_png_or_jpeg(path)
        # EXIF's orientations 5 to 8 are 1 to 4 with the axes swapped.
        flips = [(), (1,), (0, 1), (0,)][(orientation - 1) % 4] if orientation else ()
        return checked(np.flip(image.T if orientation > 4 else image, flips))


def _read_png_or_jpeg(path: Path) -> tuple[Array, int]:
    with PIL.Image.open(path) as picture:
        require_memory(80 * picture.width * picture.height, f"a picture of {picture.width} x {picture.height}")
        # Pillow would cut 16-bit colour to 8 bits.
        pixels = imagecodecs.png_decode(path.read_bytes()) if picture.format == "PNG" else picture.convert("RGB")
        return _grey(np.asarray(pixels)), picture.getexif().get(_ORIENTATION, 1)


def _read_tiff(path: Path) -> tuple[Array, int]:
    with tifffile.TiffFile(path) as file:
        page, kind = file.pages.first, tifffile.PHOTOMETRIC(file.pages.first.photometric).name
        if len(file.pages) > 1:
            raise BadInput(f"holds {len(file.pages)} pictures; save the one to use.")
        if kind not in ("MINISBLACK", "MINISWHITE", "RGB", "YCBCR", "PALETTE"):
            raise BadInput(f"its colours are {kind}; save it as grey or RGB.")
        require_memory(32 * page.size, f"a picture of shape {page.shape}")
        pixels = np.moveaxis(page.asarray(), 0, -1) if page.axes[0] == "S" else page.asarray()
        image = _grey(
            np.transpose(page.colormap)[pixels] if kind == "PALETTE" and page.colormap is not None else pixels
        )
        return 1 - image if kind == "MINISWHITE" else image, page.tags.valueof(_ORIENTATION, 1)


def _grey(pixels: Array) -> Array:
    image = skimage.util.img_as_float64(pixels.astype(pixels.dtype.newbyteorder("=")))
    if image.ndim == 2:
        return image
    if image.shape[2] in (2, 4):
        # Transparent parts show a white background.
        image = image[..., :-1] * image[..., -1:] + (1 - image[..., -1:])
    return skimage.color.rgb2gray(image) if image.shape[2] == 3 else image[..., 0]
