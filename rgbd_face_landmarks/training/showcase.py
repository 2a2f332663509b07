"""Render the README's animation: four figures near and far, tracked while the lights go out.

Usage: python -m rgbd_face_landmarks.training.showcase DATA OUT.webp
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from ..base.arrays import Array
from ..base.files import CACHE
from ..base.geometry.rotations import from_angles
from ..drawing import draw_faces, to_picture
from ..tracker import FaceTracker
from .corpus import Corpus
from .demo_clip import BLACK, couple
from .stage.figures import Figure, average_face
from .stage.room import living_room
from .synthesis.actors import KINECT, film

FRAMES, RATE = 60, 12
DARK = range(34, 50)
ROWS = slice(70, 400)  # of the frames, where the people are


def _frames(corpus: Corpus) -> Iterator[tuple[Array, Array]]:
    rng, room, figures = np.random.default_rng(0), living_room(), couple(corpus)
    others = (
        Figure(corpus, *average_face(corpus, "fairface", 0.15, 0.8), set(), BLACK, (0.3, 0.62, 0.8), 5),
        Figure(
            corpus, *average_face(corpus, "congress", 0.8, 0.1), set(), (0.6, 0.6, 0.62), (0.35, 0.5, 0.3), 11
        ),
    )
    for frame, phase in enumerate(np.linspace(0, 2 * np.pi, FRAMES, endpoint=False)):
        swing, nod = np.sin(phase), np.cos(phase)
        figures[1].coefficients[corpus.heads.mode("jawOpen")] = 0.25 * max(np.sin(5 * phase), 0)
        poses = [
            ((0.3 + 0.85 * swing, 0.15 * nod, 0.1 * swing), (-0.29, -0.04, 0.8)),
            ((-0.3 - 0.5 * nod, 0.25 * swing, 0), (0.52, -0.1, 1.25)),
            ((0.5 * nod, -0.1, 0), (0.33 + 0.08 * swing, -0.3, 2.1 + 0.2 * nod)),
            ((-0.4 * swing, 0.1, 0), (-0.25 + 0.1 * nod, -0.22, 3.2)),
        ]
        painted = list(room)
        for figure, (angles, place) in zip(figures + others, poses, strict=True):
            painted += figure.posed(from_angles(*angles), np.array(place))
        image, depth = film(painted, rng, 6.0)
        yield image // 100 if frame in DARK else image, depth


def render_showcase(corpus: Corpus, out: Path) -> None:
    tracker, pictures = FaceTracker(), []
    for frame, (image, depth) in enumerate(_frames(corpus)):
        faces = tracker.track(image, depth, KINECT, frame / RATE)
        picture = to_picture(None, cv2.medianBlur(depth, 5)) // 2 if frame in DARK else image.copy()
        picture = draw_faces(picture, faces, KINECT)[ROWS].copy()
        if frame in DARK:
            cv2.putText(
                picture,
                "lights off: depth alone",
                (12, 24),
                cv2.FONT_HERSHEY_SIMPLEX,
                0.6,
                (255,) * 3,
                1,
                cv2.LINE_AA,
            )
        pictures.append(Image.fromarray(picture[..., ::-1]))
    pictures[0].save(
        out, save_all=True, append_images=pictures[1:], duration=1000 // RATE, loop=0, quality=60
    )


if __name__ == "__main__":
    render_showcase(Corpus(Path(sys.argv[1]), CACHE / "training", 0), Path(sys.argv[2]))
