"""Grey images in [0, 1]: the phantom, scikit-image's samples, and users' files."""

import imagecodecs
import numpy as np
import PIL.Image
import PIL.ImageOps
import skimage.color
import skimage.data
import skimage.transform
import skimage.util

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.data.arrays import checked, read_array, reading
from benchmark_utils.errors import BadInput, require_memory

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
    if "." not in name:
        raise BadInput(f"image must be a file, phantom, or one of {', '.join(SAMPLES)}; got {name!r}.")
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
    with reading(name) as path, PIL.Image.open(path) as picture:
        require_memory(80 * picture.width * picture.height, f"a picture of {picture.width} x {picture.height}")
        if picture.format != "MPO" and getattr(picture, "n_frames", 1) > 1:
            raise BadInput(f"holds {picture.n_frames} pictures; save the one to use.")  # type: ignore[attr-defined]
        if picture.mode in ("RGB", "RGBA") and picture.format in ("PNG", "TIFF"):
            # Pillow would cut 16-bit colour to 8 bits.
            pixels = np.asarray(imagecodecs.imread(path))
            pixels = pixels if pixels.shape[:2] == (picture.height, picture.width) else np.moveaxis(pixels, 0, -1)
        else:
            upright = PIL.ImageOps.exif_transpose(picture)
            pixels = np.asarray(upright if upright.mode[0] in "IF" or upright.mode == "L" else upright.convert("RGBA"))
        return checked(_grey(pixels))


def _grey(pixels: Array) -> Array:
    image = skimage.util.img_as_float64(pixels.astype(pixels.dtype.newbyteorder("=")))
    if image.ndim == 2:
        return image
    if image.shape[2] in (2, 4):
        # Transparent parts show a white background.
        image = image[..., :-1] * image[..., -1:] + (1 - image[..., -1:])
    return skimage.color.rgb2gray(image) if image.shape[2] == 3 else image[..., 0]
