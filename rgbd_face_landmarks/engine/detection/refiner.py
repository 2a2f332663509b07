"""Ferns over depth probes that are fixed to the head: they correct a rough pose, and verify a face."""

import numpy as np

from ...base.arrays import Array
from ...base.geometry.lens import to_pixel
from ...base.geometry.linear import nudge, transform
from ...base.geometry.rotations import from_angles
from ...base.geometry.window import Window, millimetres_where
from ...base.kernels import kernel
from ...base.vectors import WIDTH, counting, load, store, where, whole
from ...model.stages import DepthFerns
from ..ferns.ensemble import predict
from ..networks.frames import frame_at
from .forest import HEAD_CENTRE

REACH = 0.12  # metres; the probe of a hole reads a little more than this
LEVELS_PER_METRE = 4000


@kernel
def probe_depth(probes: Array, window: Window, pose: Array) -> Array:
    """How far the surface lies behind each probe. Value 0 is constant, so a test can read one probe."""
    depth, lens = window.depth, window.lens
    values, (height, width) = np.zeros(len(probes), np.int16), depth.shape
    for first in range(1, len(probes), WIDTH):
        rows = min(counting(first), len(probes) - 1)
        x, y, z = transform(pose, load(probes, (rows, 0)), load(probes, (rows, 1)), load(probes, (rows, 2)))
        u, v = to_pixel(lens, x, y, z)
        inside = (u > -0.5) & (u < width - 0.5) & (v > -0.5) & (v < height - 0.5)
        seen = millimetres_where(inside, depth, whole(v + 0.5), whole(u + 0.5))
        behind = where(seen > 0, min(REACH, max(-REACH, seen * 0.001 - z)), REACH + 0.01)
        store(values, first, behind * LEVELS_PER_METRE)
    return values


@kernel
def refine_pose(refiner: DepthFerns, window: Window, pose: Array) -> None:
    step = np.empty(6)
    for stage in range(len(refiner.probes)):
        output = predict(refiner.ferns, stage, probe_depth(refiner.probes[stage], window, pose))
        for k in range(6):
            step[k] = output[k]
        nudge(pose, step)


@kernel
def face_score(verifier: DepthFerns, window: Window, pose: Array) -> float:
    """1 or more for a face at this pose, 0 or less for anything else."""
    return float(predict(verifier.ferns, 0, probe_depth(verifier.probes[0], window, pose))[0])


@kernel
def refined(refiner: DepthFerns, verifier: DepthFerns, window: Window, rough: Array) -> tuple[Array, float]:
    """A better pose, and its `face_score`."""
    pose = rough.copy()
    refine_pose(refiner, window, pose)
    return pose, face_score(verifier, window, pose)


def turned(pose: Array, yaw: float, pitch: float, sideways: float = 0.0, roll: float = 0.0) -> Array:
    """A head in about the same place, at another rotation to the ray. Upright is `roll` in the image."""
    x, y, z = (pose @ (*HEAD_CENTRE, 1)).tolist()
    other = frame_at(x, y, z, roll)
    other[:, :3] = other[:, :3] @ from_angles(yaw, pitch, 0)
    other[:, 3] -= other[:, :3] @ np.subtract(HEAD_CENTRE, (0, sideways, 0))
    return other
