"""Ferns over depth probes that are fixed to the head: they correct a rough pose, and tell faces from the rest."""

from typing import NamedTuple

import numpy as np

from ..ferns.ensemble import Ferns, predict
from ..geometry.depth import Window
from ..geometry.lens import to_pixel
from ..geometry.linear import nudge, transform
from ..kernels import Array, kernel

REACH = 0.12  # metres; the probe of a hole reads a little more than this
LEVELS_PER_METRE = 4000


class DepthFerns(NamedTuple):
    """Each stage gives a step for `nudge` and then a face score; a verifier gives the score alone."""

    probes: Array  # (stages, P, 3) float32, in the face frame
    gates: Array  # (stages,) the score that a candidate needs to go on
    ferns: Ferns


@kernel
def probe_depth(probes: Array, window: Window, pose: Array) -> Array:
    """How far the surface lies behind each probe. Value 0 is a constant, so that a test can read one probe."""
    depth, lens = window.depth, window.lens
    values = np.zeros(len(probes), np.int16)
    for i in range(1, len(probes)):
        x, y, z = transform(pose, float(probes[i, 0]), float(probes[i, 1]), float(probes[i, 2]))
        u, v = to_pixel(lens, x, y, z)
        inside = -0.5 < u < depth.shape[1] - 0.5 and -0.5 < v < depth.shape[0] - 0.5
        seen = depth[np.uint32(v + 0.5), np.uint32(u + 0.5)] if inside else 0
        behind = min(max(seen * 0.001 - z, -REACH), REACH) if seen else REACH + 0.01
        values[i] = np.int32(behind * LEVELS_PER_METRE)
    return values


@kernel
def run_depth_ferns(model: DepthFerns, window: Window, pose: Array) -> float:
    """Correct `pose` in place. The face score, about 0 to 1; -1 for a candidate that a gate stopped."""
    score, step = 0.0, np.empty(6)
    for stage in range(len(model.probes)):
        output = predict(model.ferns, stage, probe_depth(model.probes[stage], window, pose))
        score = output[-1]
        if score < model.gates[stage]:
            return -1.0
        if len(output) > 6:
            for k in range(6):
                step[k] = output[k]
            nudge(pose, step)
    return score
