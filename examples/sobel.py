"""Finds the edges in a photograph with the Sobel operator, and writes them to a PNG file."""

import argparse
import importlib.util
import math
import sys
from pathlib import Path

import numpy as np
from common import Timings, pillow, save_png

from mulga import njit, prange

PYTHON_PIXELS = 150_000


def sobel(image: np.ndarray) -> np.ndarray:
    """The strength of the gradient, up to 255, at every pixel but the outermost."""
    height, width = image.shape
    edges = np.empty((height - 2, width - 2), dtype=np.uint8)
    for y in prange(height - 2):  # plain `range`, unless compiled with parallel=True
        for x in range(width - 2):
            left = image[y, x] + 2 * image[y + 1, x] + image[y + 2, x]
            right = image[y, x + 2] + 2 * image[y + 1, x + 2] + image[y + 2, x + 2]
            above = image[y, x] + 2 * image[y, x + 1] + image[y, x + 2]
            below = image[y + 2, x] + 2 * image[y + 2, x + 1] + image[y + 2, x + 2]
            edges[y, x] = int(min(255.0, math.sqrt((right - left) ** 2 + (below - above) ** 2)))
    return edges


# The same as writing @njit or @njit(parallel=True) above the function.
sobel_serial = njit(sobel)
sobel_parallel = njit(parallel=True)(sobel)


def default_photograph() -> Path:
    """NASA's portrait of Eileen Collins, which scikit-image ships inside its wheel."""
    package = importlib.util.find_spec("skimage")
    if package is None or package.origin is None:
        sys.exit("Name an image, or install the default one: pip install scikit-image")
    return Path(package.origin).parent / "data" / "astronaut.png"


def stretch(values: np.ndarray) -> np.ndarray:
    """Maps the darkest value to 0 and the brightest to 255."""
    values = np.nan_to_num(values, posinf=0.0, neginf=0.0)
    return 255 * (values - values.min()) / (np.ptp(values) or 1)


def read_grey(path: Path) -> np.ndarray:
    """An image of any kind, upright, as float32 grey levels from 0 to 255."""
    images = pillow()
    from PIL.ImageOps import exif_transpose

    with images.open(path) as file:
        image = exif_transpose(file)
    if image.mode.startswith(("I", "F")):  # over 8 bits, which Pillow's conversion would clip
        return stretch(np.asarray(image, dtype=np.float32))
    # What is transparent may hold any colour, and would show edges that nobody can see.
    white = images.new("RGBA", image.size, "white")
    grey = images.alpha_composite(white, image.convert("RGBA")).convert("L")
    return np.asarray(grey, dtype=np.float32)


def read_or_exit(path: Path) -> np.ndarray:
    try:
        return read_grey(path)
    # Pillow reports some damaged files as a SyntaxError.
    except (OSError, SyntaxError, ValueError, pillow().DecompressionBombError) as error:
        sys.exit(f"Cannot read {path} as an image: {getattr(error, 'strerror', None) or error}")


def photograph_and_output(description: str, default_output: str) -> tuple[np.ndarray, Path]:
    """Reads the command line, and the image that it names."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("image", type=Path, nargs="?", help="default: one from scikit-image")
    parser.add_argument("-o", "--output", type=Path, default=Path(default_output))
    arguments = parser.parse_args()
    path = arguments.image or default_photograph()
    grey = read_or_exit(path)
    if arguments.output.exists() and arguments.output.samefile(path):
        sys.exit(f"The output would overwrite {path}: choose another file with --output")
    print(f"Sobel edges of {path.name}, {grey.shape[1]} x {grey.shape[0]}")
    return grey, arguments.output


def main() -> None:
    grey, output = photograph_and_output(__doc__, "sobel.png")
    height, width = grey.shape
    padded = np.pad(grey, 1, mode="edge")  # so that the result has the image's size
    rows = min(height, math.ceil(PYTHON_PIXELS / width))
    timings = Timings(lambda: sobel(padded[: rows + 2]), rows / height)
    serial = timings.serial(lambda: sobel_serial(padded))
    parallel = timings.parallel(lambda: sobel_parallel(padded))
    np.testing.assert_array_equal(parallel, serial)
    save_png(parallel, output)


if __name__ == "__main__":
    main()
