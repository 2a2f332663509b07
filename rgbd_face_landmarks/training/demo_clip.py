"""Render the bundled demo clip: two people whose faces are averages of hundreds of portraits.

Usage: python -m rgbd_face_landmarks.training.demo_clip DATA OUT
"""

import sys
from pathlib import Path

import cv2
import numpy as np
import yaml

from ..base.geometry.rotations import from_angles
from ..base.kernels import CACHE
from .corpus import Corpus
from .synthesis.actors import KINECT, VGA, Actor, film, vertex_colours

FRAMES = 45
WALL = 2.6


def _average_actor(corpus: Corpus, source: str, features: set[str], seed: int) -> Actor:
    photos = corpus.photos()
    frontal = np.array([source in path.parts for path in photos.paths]) & (np.abs(photos.fits["yaw"]) < 0.12)
    rows = np.flatnonzero(frontal)[:400]
    colours = np.mean([vertex_colours(corpus.heads, photos, row) for row in rows], axis=0)
    colours *= 0.6 / colours[corpus.heads.landmarks, 1].max()
    # Portraits show nothing of the sides of a head, so those take the colour of the cheeks.
    x, y, z = corpus.heads.neutral.T
    side = np.clip(np.maximum(-x - 0.035, np.maximum(z - 0.05, -z - 0.105)) / 0.015, 0, 1)[:, None]
    side *= corpus.heads.parts[:, None] <= 1
    skin = colours[(np.abs(np.abs(y) - 0.04) < 0.01) & (np.abs(z + 0.04) < 0.01) & (x > -0.03)].mean(0)
    colours += side * (0.85 * skin - colours)
    return Actor(corpus.heads, photos.fits["coefficients"][rows].mean(0), colours, features, seed)


def render_clip(data: Path, out: Path) -> None:
    corpus, rng = Corpus(data, CACHE / "training", 0), np.random.default_rng(0)
    near, far = _average_actor(corpus, "congress", set(), 3), _average_actor(corpus, "fairface", {"bun"}, 8)
    for folder in ("color", "depth"):
        (out / folder).mkdir(parents=True, exist_ok=True)
    for frame, phase in enumerate(np.linspace(0, 2 * np.pi, FRAMES, endpoint=False)):
        swing, nod = np.sin(phase), np.cos(phase)
        far.coefficients[corpus.heads.mode("jawOpen")] = 0.15 + 0.15 * swing
        painted = near.posed(
            from_angles(0.2 + 0.55 * swing, 0.12 * nod, 0.08 * swing), np.array([-0.17, -0.05, 0.78])
        )[0]
        painted += far.posed(
            from_angles(-0.3 * nod, 0.15 * swing, 0), np.array([0.33 + 0.02 * swing, -0.12, 1.2])
        )[0]
        image, depth = film(painted, rng, WALL)
        depth[depth > 2000] = 0  # the wall's noise would be most of the clip's bytes
        cv2.imwrite(str(out / "color" / f"{frame:04d}.jpg"), image, [cv2.IMWRITE_JPEG_QUALITY, 80])
        cv2.imwrite(str(out / "depth" / f"{frame:04d}.png"), depth, [cv2.IMWRITE_PNG_COMPRESSION, 9])
    matrix = [KINECT.fx, 0.0, KINECT.cx, 0.0, KINECT.fy, KINECT.cy, 0.0, 0.0, 1.0]
    calibration = {
        "image_width": VGA[1],
        "image_height": VGA[0],
        "camera_name": "demo",
        "camera_matrix": {"rows": 3, "cols": 3, "data": matrix},
        "distortion_model": "plumb_bob",
        "distortion_coefficients": {"rows": 1, "cols": 5, "data": [0.0] * 5},
    }
    (out / "camera.yaml").write_text(yaml.safe_dump(calibration, sort_keys=False, default_flow_style=None))


if __name__ == "__main__":
    render_clip(*map(Path, sys.argv[1:]))
