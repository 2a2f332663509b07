"""Where the scene's frame must be for rviz to have everyone in view.

rviz cannot be told where to look while it runs. It orbits its fixed frame's origin, so that moves instead.
"""

import math

import numpy as np

from ...base.arrays import Array

# The view of config/faces.rviz. rviz's own field is 45 degrees high, and its window is taken to be square.
DISTANCE, YAW, PITCH = 1.6, 2.9, 0.2
_HALF_FIELD = math.tan(math.radians(22.5))

_AROUND_A_FACE, _AROUND_THE_CAMERA = 0.3, 0.1  # metres
_SLACK = 0.1  # metres by which people may move before the view follows
_SHARE_OF_A_FRAME = 0.15
_AHEAD = np.array([[1.5, 0.0, 0.0]])  # what is looked at until somebody comes

_FORWARD = -np.array([math.cos(YAW) * math.cos(PITCH), math.sin(YAW) * math.cos(PITCH), math.sin(PITCH)])
_RIGHT = np.array([-math.sin(YAW), math.cos(YAW), 0.0])
_VIEW = np.array([_RIGHT, np.cross(_RIGHT, _FORWARD), _FORWARD])


class Framing:
    def __init__(self) -> None:
        self._origin = self._goal = _origin_showing(_AHEAD)
        self._seen_anyone = False

    def update(self, up: Array, positions: Array) -> Array:
        """The optical frame in the scene's, 4x4, given the faces' positions (N, 3) in the former.

        The scene's z is `up`, and its x is the way that the camera looks.
        """
        left = np.cross(up, [0.0, 0.0, 1.0] if abs(up[2]) < 0.99 else [0.0, np.sign(up[2]), 0.0])
        left /= np.linalg.norm(left)
        pose = np.eye(4)
        pose[:3, :3] = np.cross(left, up), left, up
        if len(positions):
            goal = _origin_showing(positions @ pose[:3, :3].T)
            if not self._seen_anyone:
                self._origin, self._goal, self._seen_anyone = goal, goal, True
            elif np.linalg.norm(goal - self._goal) > _SLACK:
                self._goal = goal
        self._origin = self._origin + _SHARE_OF_A_FRAME * (self._goal - self._origin)
        pose[:3, 3] = -self._origin
        return pose


def _origin_showing(faces: Array) -> Array:
    """What rviz must orbit to see these and the camera, which is at zero, from as near as it can."""
    points = np.vstack([faces, np.zeros(3)]) @ _VIEW.T
    margins = np.array([*[_AROUND_A_FACE] * len(faces), _AROUND_THE_CAMERA])[:, None]
    spread = _HALF_FIELD * points[:, 2:] - margins
    # Across and up: where the sides of the field, touching the outermost points, cross depth zero.
    high, low = (points[:, :2] - spread).max(0), (points[:, :2] + spread).min(0)
    eye = np.append((high + low) / 2, ((low - high) / (2 * _HALF_FIELD)).min())
    return eye @ _VIEW + DISTANCE * _FORWARD
