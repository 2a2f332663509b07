"""Learn a face's rotation from its crop."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from ...engine.pose.image_pose import probe_rectangles
from ...model.stages import DEPTH, GREY, SIZE, PoseFerns
from ..workshop import Arrays, Random
from .boosting import Boosting, learn_ferns, random_pairs


@dataclass
class PoseSettings:
    channel: Literal["image", "depth"] = "image"
    rectangles: int = 700
    largest: float = 0.2  # a rectangle's longest side, as a share of the crop
    nearness: float = 0.08  # pairs are drawn about this share of the crop apart
    boosting: Boosting = field(default_factory=lambda: Boosting(ferns=1000, tests=6, refit_iterations=20))


def learn_image_pose(faces: Arrays, settings: PoseSettings, rng: Random) -> PoseFerns:
    """`faces` has `pixels`, and `rotation` relative to the viewing ray."""
    count, channel = settings.rectangles, GREY if settings.channel == "image" else DEPTH
    sides = np.exp(rng.uniform(np.log(4), np.log(max(settings.largest * SIZE, 4)), (count, 2))).astype(int)
    corners = np.clip(rng.normal(SIZE / 2, SIZE / 5, (count, 2)) - sides / 2, 0, SIZE - sides)
    rectangles = np.hstack([corners.astype(int), corners.astype(int) + sides]).astype(np.uint8)
    values = np.stack([probe_rectangles(pixels[channel], rectangles) for pixels in faces["pixels"]])
    pool = random_pairs(
        corners + sides / 2, np.zeros(count), settings.boosting.pool, settings.nearness * SIZE, rng
    )
    targets = faces["rotation"].reshape(-1, 9)
    return PoseFerns(
        rectangles,
        channel,
        learn_ferns(values, targets, (np.eye(9), np.eye(9)), pool, settings.boosting, rng),
    )
