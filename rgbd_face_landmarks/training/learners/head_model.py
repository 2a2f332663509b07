"""Cut the morphable head down to the few points and modes that the fit needs."""

from dataclasses import dataclass

import numpy as np

from ...base.arrays import Array
from ...model.scheme import COUNT, JAW, LEFT_BROW, MOUTH, RIGHT_BROW
from ...model.stages import HeadModel
from ..meshes.heads import FACE, IDENTITY_MODES, Heads
from ..meshes.raster import vertex_normals


@dataclass
class HeadSettings:
    skin_points: int = 440
    identity_modes: int = 20
    expression_modes: int = 6
    size_spread: float = 0.035  # beyond what identity covers; children lie several spreads out


def spread_out(points: Array, count: int) -> Array:
    """Indices of points that cover a set evenly: each is the farthest from those before it."""
    chosen, distances = [int(points[:, 0].argmax())], np.full(len(points), np.inf)
    for _ in range(count - 1):
        distances = np.minimum(distances, np.linalg.norm(points - points[chosen[-1]], axis=1))
        chosen.append(int(distances.argmax()))
    return np.array(chosen)


def _principal_modes(modes: Array, count: int) -> Array:
    flat = modes.reshape(len(modes), -1)
    return np.tensordot(np.linalg.eigh(flat @ flat.T)[1][:, ::-1][:, :count].T, modes, 1)


def learn_head_model(heads: Heads, expressions: Array, settings: HeadSettings) -> HeadModel:
    """`expressions` are the coefficients that real faces showed."""
    normals = vertex_normals(heads.neutral, heads.triangles)
    x, _, z = heads.neutral.T
    outward = (normals * (heads.neutral - (-0.08, 0, -0.03))).sum(1) > 0.015
    skin = np.flatnonzero(
        (heads.parts == FACE) & outward & (x > -0.085) & (z < 0.062) & (z > -0.122 - 0.3 * x)
    )
    # The normal counts too, so that the nose and eye sockets, which fix the pose, get more points.
    skin = skin[spread_out(np.hstack([heads.neutral, 0.015 * normals])[skin], settings.skin_points)]
    skin = skin[np.lexsort((heads.neutral[skin, 1], heads.neutral[skin, 2] // 0.01))]
    vertices = np.concatenate([heads.landmarks, skin])

    moments = expressions.T @ expressions / len(expressions)
    jaw = heads.mode("jawOpen") - IDENTITY_MODES
    moments[jaw, jaw] += 0.25**2  # people talk and yawn more than photographs show
    mixing = np.linalg.cholesky(moments + 1e-9 * np.eye(len(moments))).T
    modes = [
        settings.size_spread * heads.neutral[None, vertices],
        _principal_modes(heads.modes[:IDENTITY_MODES, vertices], settings.identity_modes),
        _principal_modes(
            np.tensordot(mixing, heads.modes[IDENTITY_MODES:, vertices], 1), settings.expression_modes
        ),
    ]
    trust = np.interp(z[vertices], (-0.12, -0.06, 0.03, 0.06), (0.7, 1, 1, 0.7))
    trust[:COUNT] = 1.0
    trust[JAW], trust[RIGHT_BROW], trust[LEFT_BROW], trust[MOUTH] = 0.3, 0.5, 0.5, 0.7
    # A landmark on a lip or lid faces the way of the skin around it, not of its own fold.
    nearby = np.exp(
        -(np.linalg.norm(heads.neutral[heads.landmarks, None] - heads.neutral[skin], axis=2) ** 2) / 0.012**2
    )
    around = nearby @ normals[skin]
    normals = np.vstack([around / np.linalg.norm(around, axis=1, keepdims=True), normals[skin]])

    def packed(array: Array) -> Array:
        return np.ascontiguousarray(np.swapaxes(array, -1, -2), dtype=np.float32)

    return HeadModel(
        packed(heads.neutral[vertices]),
        packed(np.concatenate(modes)),
        packed(normals),
        trust.astype(np.float32),
        1 + settings.identity_modes,
    )
