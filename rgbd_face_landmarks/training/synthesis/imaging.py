"""What cameras, light and surroundings make of a face. Images are float32 grey, 0 to 1."""

import cv2
import numpy as np

from ...base.arrays import Array
from ...model.stages import SIZE
from ..workshop import Random
from .sensors import noise

SHAPE = (SIZE, SIZE)


def dead_leaves(rng: Random) -> Array:
    """Overlapping discs and bars of all sizes, which have the statistics of natural images."""
    image = np.full(SHAPE, rng.random(), np.float32)
    tone, contrast = rng.random(), rng.uniform(0.03, 0.4)
    for x, y, reach, level, kind in rng.random((rng.integers(0, 30), 5)).tolist():
        centre, size = (int(x * SIZE), int(y * SIZE)), int(3 + 50 * reach**3)
        grey = min(max(tone + contrast * 3 * (level - 0.5), 0), 1)
        if kind < 0.5:
            cv2.circle(image, centre, size, grey, -1)
        else:
            cv2.line(
                image, centre, (int(SIZE * (kind * 97 % 1)), int(SIZE * (kind * 31 % 1))), grey, size // 2 + 1
            )
    return cv2.blur(image, (int(rng.integers(2, 7)),) * 2)


def scrap(photos: list[Array], rng: Random) -> Array:
    """A square of any size from one of some photographs."""
    photo = photos[rng.integers(len(photos))]
    side = int(min(photo.shape[:2]) * rng.uniform(0.12, 0.7))
    top, left = (int(rng.integers(length - side + 1)) for length in photo.shape[:2])
    return photo[top : top + side, left : left + side]


def blend(under: Array, over: Array, mask: Array, feather: int = 2) -> Array:
    alpha = cv2.blur(mask.astype(np.float32), (feather, feather))
    return under + alpha * (over - under)


def occluder(rng: Random) -> Array:
    """A mask like a hand, a cup or a microphone."""
    mask = np.zeros(SHAPE, np.uint8)
    centre = np.clip(rng.normal((56, 70), 28), 0, SIZE)
    axes = (int(rng.uniform(5, 19)), int(rng.uniform(10, 45)))
    cv2.ellipse(mask, (int(centre[0]), int(centre[1])), axes, rng.normal(0, 50), 0, 360, 1, -1)
    return mask > 0


def shading(normals: Array, rng: Random) -> Array:
    """Gains for vertices under an added lamp."""
    lamp = rng.normal((0, -0.3, -0.5), 0.7)
    strength = rng.uniform(0.2, 0.85)
    return 1 - strength + 1.4 * strength * np.maximum(normals @ (lamp / np.linalg.norm(lamp)), 0)


def as_infrared(image: Array, facing: Array, on_head: Array, rng: Random) -> Array:
    """Lit from the camera: skin, lips and brows are pale, what turns away is dim, and the room is dark."""
    skin = float(np.median(image[36:76:4, 36:76:4])) + 1e-3
    broad = cv2.blur(image, (21, 21)) + 0.15 * skin
    pale = np.minimum(image * 1.15 / broad, 1.3) ** rng.uniform(0.35, 1.0)
    lit = 0.68 * pale * np.clip(facing, 0.08, 1) ** rng.uniform(0.25, 0.6)
    return blend(image * rng.uniform(0.05, 0.5), lit, on_head, int(rng.integers(2, 5)))


def photograph(image: Array, pixels_across: int, rng: Random) -> Array:
    """The uint8 crop that comes of a camera which gives it `pixels_across`."""
    if rng.random() < 0.3:
        image = image * np.exp(rng.uniform(0.05, 0.3) * noise(SHAPE, rng, rng.uniform(20, 60)))
    image = cv2.pow(np.maximum(image, 0), rng.lognormal(0, 0.2))
    exposure = rng.uniform(0.25, 0.62) / (float(image[32:80:3, 32:80:3].mean()) + 0.02)
    image = image * exposure ** rng.uniform(0.4, 1)
    if rng.random() < 0.08:
        image = image * rng.uniform(0.12, 0.5) + rng.uniform(0, 0.08)
    if rng.random() < 0.1:
        streak = np.zeros((7, 7), np.float32)
        dx, dy = rng.integers(-3, 4, 2).tolist()
        cv2.line(streak, (3 - dx, 3 - dy), (3 + dx, 3 + dy), 1.0)
        image = cv2.filter2D(image, -1, streak / streak.sum())
    if pixels_across < SIZE:
        image = cv2.resize(image, (pixels_across, pixels_across), interpolation=cv2.INTER_AREA)
    grain = min(rng.exponential(0.008), 0.04) * noise(image.shape, rng)
    seen = np.clip((image + grain) * 255, 0, 255).astype(np.uint8)
    if rng.random() < 0.2:
        encoded = cv2.imencode(".jpg", seen, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 90))])[1]
        seen = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_GRAYSCALE))
    return cv2.resize(seen, SHAPE)
