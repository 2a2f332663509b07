"""The tree of /tf_static. Cameras are rigid, so nothing here depends on time."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from ...base.arrays import Array


def pose_matrix(pose: Sequence[float]) -> Array:
    """The 4x4 matrix of x, y, z, qx, qy, qz, qw."""
    if len(pose) != 7 or not np.isfinite(pose).all() or abs(np.linalg.norm(pose[3:]) - 1) > 0.05:
        raise ValueError(f"a transform must be x, y, z and a unit quaternion x, y, z, w, not {list(pose)}")
    axis = np.array(pose[3:6], dtype=np.float64)
    sine = float(np.linalg.norm(axis))
    matrix = np.eye(4)
    matrix[:3, 3] = pose[:3]
    if sine:
        matrix[:3, :3] = cv2.Rodrigues(axis * (2 * np.arctan2(sine, pose[6]) / sine))[0]
    return matrix


class StaticTransforms:
    def __init__(self) -> None:
        self._parents: dict[str, tuple[str, tuple[float, ...]]] = {}

    def add(self, message: Any) -> bool:
        """Take in a TFMessage, and say whether it changed anything."""
        changed = False
        for link in message.transforms:
            shift, turn = link.transform.translation, link.transform.rotation
            pose = (shift.x, shift.y, shift.z, turn.x, turn.y, turn.z, turn.w)
            child, parent = link.child_frame_id.lstrip("/"), link.header.frame_id.lstrip("/")
            changed |= self._parents.get(child) != (parent, pose)
            self._parents[child] = (parent, pose)
        return changed

    def lookup(self, target: str, source: str) -> Array | None:
        """The 4x4 matrix that takes points in `source` to `target`, if the two are connected."""
        above_target = self._ancestors(target)
        for frame, source_poses in self._ancestors(source).items():
            if frame in above_target:
                return np.linalg.inv(_compose(above_target[frame])) @ _compose(source_poses)
        return None

    def _ancestors(self, frame: str) -> dict[str, list[Sequence[float]]]:
        """`frame` and those above it, nearest first, each with the poses that lead up to it."""
        found: dict[str, list[Sequence[float]]] = {frame: []}
        while frame in self._parents and self._parents[frame][0] not in found:
            parent, pose = self._parents[frame]
            found[parent] = [*found[frame], pose]
            frame = parent
        return found


def _compose(poses: list[Sequence[float]]) -> Array:
    matrix = np.eye(4)
    for pose in poses:
        matrix = pose_matrix(pose) @ matrix
    return matrix
