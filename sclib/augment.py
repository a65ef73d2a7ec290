"""Random rotations, shifts, shears, flips and crops of many images at once."""

from typing import Any, NamedTuple

import numpy as np
from scipy.stats import qmc
from sklearn.utils import check_random_state

from sclib.compiled import bare_kernel
from sclib.resources import batches, own_threads


class Augmentation(NamedTuple):
    """The ranges of a random transform. Each part is uniform in its range, and 0 turns it off.

    Examples
    --------
    >>> Augmentation(rotation=10, shift=1).copies(np.ones((5, 8, 8)), 3, random_state=0).shape
    (5, 3, 8, 8)
    """

    rotation: float = 0.0  # degrees, either way
    shift: float = 0.0  # pixels, either way along each axis
    shear: float = 0.0  # degrees, either way
    crop: float = 0.0  # the share of each side that is cut away, or added, before resizing
    flip: bool = False  # mirror half of the copies, left to right

    def copies(self, images: np.ndarray, count: int, *, random_state: Any = None) -> np.ndarray:
        """Return ``count`` transformed float32 copies of each image, along a new second axis.

        Images are (n, height, width) or (n, height, width, channels). Interpolation is bilinear,
        and the border pixels extend outwards. Each image has its own transforms, which cover the
        ranges more evenly than independent draws would.
        """
        images = np.require(images, np.float32, ["C", "W"])
        if images.ndim not in (3, 4):
            raise ValueError(f"Images must have 3 or 4 axes, not the shape {images.shape}.")
        n, height, width = images.shape[:3]
        rng = check_random_state(random_state)
        even = qmc.Halton(7, scramble=False).random(count)
        maps = self._maps(2 * ((even + rng.random_sample((n, 1, 7))) % 1) - 1)
        source = images.reshape(n, height, width, -1)
        out = np.empty((n, count, *source.shape[1:]), np.float32)
        with own_threads() as threads:
            threads.map(lambda part: _warp(source[part], maps[part], out[part]), batches(n, 64))
        return out.reshape(n, count, *images.shape[1:])

    def _maps(self, draws: np.ndarray) -> np.ndarray:
        """Turn draws in [-1, 1] into affine maps from a copy's (y, x) to the image's."""
        down, right, turn, mirror, tall, wide, slant = np.moveaxis(draws, -1, 0)
        angle, slope = np.radians(self.rotation * turn), np.tan(np.radians(self.shear * slant))
        cos, sin = np.cos(angle), np.sin(angle)
        tall = 1 + self.crop * tall
        wide = (1 + self.crop * wide) * np.where(self.flip & (mirror < 0), -1, 1)
        to_y = [tall * (cos - sin * slope), -wide * sin, self.shift * down]
        to_x = [tall * (sin + cos * slope), wide * cos, self.shift * right]
        return np.stack([*to_y, *to_x], axis=-1)


@bare_kernel
def _warp(images: np.ndarray, maps: np.ndarray, out: np.ndarray) -> None:
    _, height, width, channels = images.shape
    middle_y, middle_x = (height - 1) / 2, (width - 1) / 2
    for i in range(len(images)):
        for k in range(maps.shape[1]):
            image, copy, m = images[i], out[i, k], maps[i, k]
            for row in range(height):
                start_y = middle_y + m[0] * (row - middle_y) - m[1] * middle_x + m[2]
                start_x = middle_x + m[3] * (row - middle_y) - m[4] * middle_x + m[5]
                for c in range(channels):
                    for column in range(width):
                        y = min(max(start_y + m[1] * column, 0.0), height - 1.0)
                        x = min(max(start_x + m[4] * column, 0.0), width - 1.0)
                        top, left = np.uint32(y), np.uint32(x)
                        low = np.uint32(min(top + 1, height - 1))
                        right = np.uint32(min(left + 1, width - 1))
                        a, b = image[top, left, c], image[top, right, c]
                        p, q = image[low, left, c], image[low, right, c]
                        upper, lower = a + (x - left) * (b - a), p + (x - left) * (q - p)
                        copy[row, column, c] = upper + (y - top) * (lower - upper)
