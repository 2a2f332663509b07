"""Render the bundled demo clip: two figures in a room.

Usage: python -m rgbd_face_landmarks.training.demo_clip DATA OUT
"""

import sys
from pathlib import Path

import cv2
import numpy as np
import yaml

from ..base.files import CACHE
from ..base.geometry.rotations import from_angles
from .corpus import Corpus
from .stage.figures import Figure, average_face
from .stage.room import living_room
from .synthesis.actors import KINECT, VGA, film

FRAMES = 45
PEOPLE_WITHIN = 2000  # millimetres
CHEST = 320  # the row below which there is no head
BLACK, BROWN = (0.09, 0.08, 0.08), (0.13, 0.2, 0.3)


def couple(corpus: Corpus) -> tuple[Figure, Figure]:
    return (
        Figure(corpus, *average_face(corpus, "congress", 0.6, 0.7), set(), BROWN, (0.55, 0.36, 0.18), 3),
        Figure(corpus, *average_face(corpus, "fairface", 0.6, 0.1), {"bun"}, BLACK, (0.25, 0.3, 0.72), 8),
    )


def render_clip(corpus: Corpus, out: Path) -> None:
    rng, room, (near, far) = np.random.default_rng(0), living_room(), couple(corpus)
    # The sensor's noise on walls and bodies would be most of the clip's bytes.
    quiet = cv2.medianBlur(cv2.medianBlur(film(room, rng, 6.0, noisy=False)[1], 5), 5) // 20 * 20
    for folder in ("color", "depth"):
        (out / folder).mkdir(parents=True, exist_ok=True)
    for frame, phase in enumerate(np.linspace(0, 2 * np.pi, FRAMES, endpoint=False)):
        swing, nod = np.sin(phase), np.cos(phase)
        far.coefficients[corpus.heads.mode("jawOpen")] = 0.15 + 0.15 * swing
        painted = near.posed(
            from_angles(0.2 + 0.55 * swing, 0.12 * nod, 0.08 * swing), np.array([-0.17, -0.05, 0.78])
        )
        painted += far.posed(
            from_angles(-0.3 * nod, 0.15 * swing, 0), np.array([0.33 + 0.02 * swing, -0.12, 1.2])
        )
        image, depth = film(room + painted, rng, 6.0)
        depth = np.where(depth > PEOPLE_WITHIN, quiet, depth)
        depth[CHEST:] = cv2.medianBlur(depth[CHEST:], 5) // 8 * 8
        cv2.imwrite(str(out / "color" / f"{frame:04d}.jpg"), image, [cv2.IMWRITE_JPEG_QUALITY, 76])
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
    render_clip(Corpus(Path(sys.argv[1]), CACHE / "training", 0), Path(sys.argv[2]))
