"""What depth sensors make of true depth. Depth is float32 millimetres, zero where there is none."""

from functools import cache

import cv2
import numpy as np

from ...base.arrays import Array
from ..workshop import Random

KINECT_DISPARITY = 348_000.0  # depth steps are z² over this, in millimetres


@cache
def _noise_bank() -> Array:
    return np.random.default_rng(0).standard_normal(4_000_000, dtype=np.float32)


def noise(shape: tuple[int, ...], rng: Random, grain: float = 1.0) -> Array:
    """Gaussian noise in blobs `grain` pixels wide. Cut from a bank, which is faster than drawing it."""
    height, width = (
        (shape[0], shape[1]) if grain <= 1 else (int(shape[0] / grain) + 2, int(shape[1] / grain) + 2)
    )
    start = rng.integers(len(_noise_bank()) - height * width)
    cut = _noise_bank()[start : start + height * width].reshape(height, width)
    return cut if grain <= 1 else cv2.resize(cut, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def resample(image: Array, places: Array, how: int = cv2.INTER_LINEAR) -> Array:
    """An image's values at `places` (rows, columns, 2), with its edges repeated."""
    across, down = places[..., 0].astype(np.float32), places[..., 1].astype(np.float32)
    return cv2.remap(image, across, down, how, borderMode=cv2.BORDER_REPLICATE)


def _smooth_surfaces(depth: Array, sigma: float, jump: Array | float) -> Array:
    """Blur, except across steps deeper than `jump`."""
    valid = (depth > 0).astype(np.float32)
    blurred = cv2.GaussianBlur(depth, (0, 0), sigma) / (cv2.GaussianBlur(valid, (0, 0), sigma) + 1e-6)
    return np.where((depth > 0) & (np.abs(blurred - depth) < jump), blurred, depth)


def _ragged(depth: Array, rng: Random, amount: float) -> Array:
    """Shake the outlines, which correlation windows leave uneven."""
    rows, columns = np.indices(depth.shape, dtype=np.float32)
    across, down = columns + amount * noise(depth.shape, rng, 3), rows + amount * noise(depth.shape, rng, 3)
    shaken = cv2.remap(depth, across, down, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
    return np.where(np.abs(shaken - depth) > 25, shaken, depth)


def _slope(depth: Array, focal: float) -> Array:
    """The tangent of the angle between the surface and the image plane."""
    spread = cv2.morphologyEx(depth, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    return spread * (focal / 2.5) / (depth + 1)


def _shadowed(disparity: Array, baseline_pixels: float) -> Array:
    """Where a nearer surface hides the projector."""
    seen_at = np.arange(disparity.shape[1], dtype=np.float32) + disparity * baseline_pixels
    return seen_at < np.maximum.accumulate(seen_at, axis=1) - 1.5


def _fattened(depth: Array, side: int) -> Array:
    """A matching window takes the nearer surface: it fattens things, and closes gaps and small holes."""
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))
    far = np.where(depth > 0, depth, np.float32(1e5))
    nearest = cv2.erode(far, disc)
    fat = cv2.medianBlur(np.where(far - nearest > 12 * side, nearest, far), 5)
    return np.where(fat < 1e5, fat, np.float32(0))


def structured_light(depth: Array, focal: float, rng: Random) -> Array:
    """Kinect v1 and Xtion: fat outlines, blurred and stepped disparity, stripes, shadows and holes."""
    if rng.random() < 0.8:
        depth = _fattened(depth, int(rng.choice([3, 5, 7], p=(0.4, 0.4, 0.2))))
    depth = _smooth_surfaces(depth, rng.uniform(1.0, 3.0), 12 + depth * rng.uniform(0.005, 0.02))
    depth = _ragged(depth, rng, rng.uniform(0.4, 1.2))
    disparity = np.where(depth > 0, KINECT_DISPARITY / (depth + 1e-3), 0)
    lost = _shadowed(disparity, 75 * focal / KINECT_DISPARITY) | (depth == 0)
    if rng.random() < 0.5:
        lost |= _slope(depth, focal) * (1 + 0.4 * noise(depth.shape, rng, 3)) > rng.uniform(4, 30)
    disparity += rng.uniform(0.2, 0.5) * noise(depth.shape, rng, rng.uniform(3, 7))
    stripes = np.repeat(noise((1, depth.shape[1] // 8 + 1), rng), 8, axis=1)[:, : depth.shape[1]]
    disparity += 0.1 * noise(depth.shape, rng) + rng.uniform(0, 0.35) * stripes
    return np.where(lost, 0, KINECT_DISPARITY / np.maximum(np.rint(disparity), 1)).astype(np.float32)


def time_of_flight(depth: Array, focal: float, rng: Random) -> Array:
    """Kinect v2 and Azure: white noise, flying pixels, and speckles of false depth where nothing returns."""
    slope = np.minimum(_slope(depth, focal), 6)
    mixed = _smooth_surfaces(depth, rng.uniform(0.5, 1.0), rng.uniform(20, 200))
    # Light that bounces and scatters under the skin flattens a face's relief.
    mixed += rng.uniform(0, 0.5) * (_smooth_surfaces(depth, rng.uniform(2, 6), 25) - depth)
    mixed += rng.uniform(0.7, 2.2) * (0.6 + depth / 2000) * (1 + 0.5 * slope) * noise(depth.shape, rng)
    measured = np.where((depth == 0) | (slope + noise(depth.shape, rng) > rng.uniform(5, 9)), 0, mixed)
    if rng.random() < 0.5 and depth.any():
        near = np.percentile(depth[depth > 0][::7], 10)
        weak = ((depth == 0) | (depth > near + 600)) & (noise(depth.shape, rng, 25) > rng.uniform(-1.5, 0.5))
        false = np.where(noise(depth.shape, rng, 1.5) > rng.uniform(0, 1.3), near + 100, 0)
        measured = np.where(weak, false * (1 + 0.12 * noise(depth.shape, rng)), measured)
    return measured.astype(np.float32)


def stereo(depth: Array, focal: float, rng: Random) -> Array:
    """RealSense and the like: wavy blobs with little relief, which run into whatever is near behind them."""
    depth = _fattened(depth, int(rng.choice([3, 5])))
    if rng.random() < 0.5:
        depth = _ragged(depth, rng, rng.uniform(0.5, 1.5))
    depth = _smooth_surfaces(depth, rng.uniform(2.0, 5.5), 15 + depth * rng.uniform(0.01, 0.05))
    lost = _shadowed(np.where(depth > 0, 1 / (depth + 1e-3), 0), rng.uniform(0, 50) * focal)
    depth = _smooth_surfaces(depth, rng.uniform(1.0, 2.5), depth**2 * rng.uniform(1e-5, 8e-5))
    waves = rng.uniform(0.5, 2.5) * (depth / 1000) ** 2 * noise(depth.shape, rng, rng.uniform(6, 16))
    return np.where(lost, 0, depth + waves).astype(np.float32)


def any_sensor(depth: Array, focal: float, rng: Random) -> Array:
    sensor = (structured_light, time_of_flight, stereo)[rng.choice(3, p=(0.46, 0.3, 0.24))]
    measured = sensor(depth, focal, rng)
    if rng.random() < 0.15:
        step = rng.uniform(3, 10)  # recordings that were stored coarsely
        measured = np.rint(measured / step) * step
    return np.clip(measured, 0, 60_000).astype(np.float32)
