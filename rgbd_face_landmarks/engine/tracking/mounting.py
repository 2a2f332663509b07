"""Which way is up in the image: as the user says, as a fixed frame shows, or as the faces lie."""

import math

import numpy as np

from ...base.arrays import Array

QUARTER = math.pi / 2
LEVEL_ENOUGH = 0.6  # the least share of a fixed frame's up that lies in the image's plane


def roll_of(x: float, y: float) -> float:
    """Of the direction that is up, clockwise in the image."""
    return math.atan2(x, -y)


def quarters_of(roll: float) -> int:
    return round(roll / QUARTER) % 4


class Mounting:
    def __init__(self) -> None:
        self.roll = 0.0  # of upright faces
        self._up = np.array([0.0, 0.0, 1.0])  # in the fixed frame
        self._others = 0

    def _up_in_image(self, camera_pose: Array) -> float | None:
        x, y, *_ = np.dot(self._up, camera_pose).tolist()
        return roll_of(x, y) if math.hypot(x, y) > LEVEL_ENOUGH else None

    def follow_frame(self, camera_pose: Array) -> None:
        if (roll := self._up_in_image(camera_pose)) is not None:
            self.roll = roll

    def follow_faces(self, poses: list[Array], camera_pose: Array | None) -> None:
        """Turn to the nearest face, unless one of them is upright already.

        Not every fixed frame has z up, and a camera may look straight down, so faces overrule the frame.
        """
        rolls = [roll_of(pose.item(0, 2), pose.item(1, 2)) for pose in poses]
        turned = all(math.cos(roll - self.roll) < math.cos(0.6 * QUARTER) for roll in rolls)
        if turned:
            self.roll = math.remainder(quarters_of(rolls[0]) * QUARTER, math.tau)
        if camera_pose is not None and (turned or self._up_in_image(camera_pose) is None):
            self._up = camera_pose[:, :2] @ (math.sin(self.roll), -math.cos(self.roll))

    def next_other(self) -> float:
        """The three other quarter turns, one after another."""
        self._others += 1
        return self.roll + QUARTER * (1 + self._others % 3)
