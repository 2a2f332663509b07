"""Trackers whose answers are known, to test what is built around the real one."""

import numpy as np

from rgbd_face_landmarks import Face
from rgbd_face_landmarks.base.geometry.rotations import FACING_CAMERA

SHAPE = np.random.default_rng(0).uniform(-0.06, 0.06, (68, 3))


def face_at(position=(0, 0, 1), rotation=FACING_CAMERA, **fields):
    points = SHAPE @ rotation.T + position
    defaults = {
        "id": 1,
        "confidence": 0.9,
        "covariance": 1e-6 * np.eye(6),
        "landmarks": 52.5 * points[:, :2] / points[:, 2:] + (31.5, 23.5),
        "points": points,
        "visible": np.arange(68) > 3,
    }
    return Face(position=np.array(position, float), rotation=rotation, **(defaults | fields))


class Scripted:
    """Gives its answers in turn, whichever method is called, and keeps the calls' arguments."""

    max_faces = 4

    def __init__(self, answers):
        self.answers, self.calls, self.resets = iter(answers), [], 0

    def answer(self, *arguments):
        self.calls.append(arguments)
        answer = next(self.answers)
        return answer(*arguments) if callable(answer) else answer

    track = detect = align = answer

    def reset(self):
        self.resets += 1
