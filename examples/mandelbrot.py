"""Draws the Mandelbrot set to a PNG file."""

import argparse
import math
from pathlib import Path

import numpy as np
from common import Timings, positive, save_png

from mulga import njit, prange

PYTHON_PIXELS = 40_000
# A radius well beyond 2 makes the fractional count smooth, and so the colours.
ESCAPE_RADIUS = 16.0
PALETTE = np.array([(4, 8, 40), (24, 72, 170), (225, 245, 255), (255, 170, 20), (120, 30, 10)])


def escape_times(height: int, width: int, limit: int) -> np.ndarray:
    """For each pixel, how many iterations its point takes to escape; 0 if it never does."""
    times = np.zeros((height, width))
    step = max(3.2 / width, 2.4 / height)
    for row in prange(height):  # plain `range`, unless compiled with parallel=True
        for column in range(width):
            c = complex((column - width / 2) * step - 0.7, (row - height / 2) * step)
            z = 0j
            for n in range(limit):
                z = z * z + c
                if z.real * z.real + z.imag * z.imag > ESCAPE_RADIUS**2:
                    times[row, column] = n + 3 - math.log2(math.log(abs(z)))
                    break
    return times


# The same as writing @njit or @njit(parallel=True) above the function.
escape_times_serial = njit(escape_times)
escape_times_parallel = njit(parallel=True)(escape_times)


def colour(times: np.ndarray) -> np.ndarray:
    stops = np.log1p([3, 12, 30, 80, 300])
    channels = [np.interp(np.log1p(times), stops, channel) for channel in PALETTE.T]
    pixels = np.stack(channels, axis=-1).astype(np.uint8)
    pixels[times == 0] = 0
    return pixels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--width", type=positive, default=1200)
    parser.add_argument("--height", type=positive, default=900)
    parser.add_argument("--iterations", type=positive, default=300)
    parser.add_argument("-o", "--output", type=Path, default=Path("mandelbrot.png"))
    arguments = parser.parse_args()
    height, width, limit = arguments.height, arguments.width, arguments.iterations

    print(f"Mandelbrot set, {width} x {height}, up to {limit} iterations")
    # Python draws the same view with fewer pixels, since its parts differ so much in cost.
    shrink = math.ceil(math.sqrt(height * width / PYTHON_PIXELS))
    rows, columns = math.ceil(height / shrink), math.ceil(width / shrink)
    timings = Timings(lambda: escape_times(rows, columns, limit), rows * columns / (height * width))
    serial = timings.serial(lambda: escape_times_serial(height, width, limit))
    parallel = timings.parallel(lambda: escape_times_parallel(height, width, limit))
    np.testing.assert_allclose(parallel, serial)
    save_png(colour(parallel), arguments.output)


if __name__ == "__main__":
    main()
