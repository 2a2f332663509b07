"""Fit the morphable head to the teacher's meshes: pose, shape and 68 fixed points for every photograph."""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.geometry.rotations import FACING_CAMERA, from_vector
from ...model.scheme import JAW
from ..meshes.heads import FACE, IDENTITY_MODES, Heads
from ..meshes.raster import vertex_normals
from ..workshop import Arrays

# Landmark: teacher's point, for those that lie on an edge that both draw alike.
_EDGES = {
    36: 33,
    37: 160,
    38: 158,
    39: 133,
    40: 153,
    41: 144,
    42: 362,
    43: 385,
    44: 387,
    45: 263,
    46: 373,
    47: 380,
}
_EDGES |= {48: 61, 51: 0, 54: 291, 57: 17, 62: 13, 66: 14}
# The same for points that only lie close together.
_NEAR = {8: 152, 27: 168, 30: 4, 31: 98, 33: 2, 35: 327, 49: 40, 50: 37, 52: 267, 53: 270, 55: 321, 56: 314}
_NEAR |= {58: 84, 59: 91, 60: 78, 61: 81, 63: 311, 64: 308, 65: 402, 67: 178}

IRISES = np.arange(468, 478).reshape(2, 5)  # the right eye's, then the left's: the centre, and the rim

_TEACHER_DEPTH_WEIGHT = 0.25  # its depth is a guess, its pixels are seen


class Pairing(NamedTuple):
    """Where some of the teacher's points lie on the morphable head."""

    teacher: Array  # (n,) indices
    neutral: Array  # (n, 3)
    modes: Array  # (K, n, 3)
    normals: Array  # (n, 3)
    weights: Array  # (n,) one over the expected misfit in metres


class Fit(NamedTuple):
    """`photo = scale * rotation @ head + origin`, in pixels, depth too."""

    coefficients: Array
    rotation: Array
    scale: float
    origin: Array
    misfit: Array  # (n, 3) teacher less model, in metres along the photograph's axes


def average_views(meshes: Array) -> tuple[Array, Array]:
    """The mean of each photograph's meshes, and how far two of them differ, as a share of the face's size."""
    whole = meshes[np.isfinite(meshes).all((1, 2, 3, 4))][:300, 0]
    gaps = sum(np.linalg.norm(direct[:, None] - mirrored, axis=2) for direct, mirrored in whole)
    direct, mirrored = meshes[:, :, 0], meshes[:, :, 1, np.argmin(gaps, axis=1)]
    apart = np.linalg.norm((direct - mirrored[:, ::-1])[..., :2], axis=3).mean((1, 2))
    mean = (direct + mirrored).mean(1) / 2
    return mean, apart / np.ptp(mean[..., 1], axis=1)


def fit_mesh(pairing: Pairing, mesh: Array, identity_prior: float = 1.5) -> Fit:
    """Gauss-Newton under a scaled orthographic camera; expressions are kept from going negative."""
    target = mesh[pairing.teacher].astype(np.float64)
    count = len(pairing.modes)
    rotation, coefficients = FACING_CAMERA, np.zeros(count)
    scale = float(target.std(0).sum() / pairing.neutral.std(0).sum())
    origin = target.mean(0) - scale * rotation @ pairing.neutral.mean(0)
    prior = np.where(np.arange(count) < IDENTITY_MODES, identity_prior, 25.0)
    for iteration in range(9):
        points = (pairing.neutral + np.tensordot(coefficients, pairing.modes, 1)) @ rotation.T
        misfit = (target - origin) / scale - points
        if iteration == 8:
            break
        facing = np.clip(0.6 - 2 * (pairing.normals @ rotation[2]), 0.25, 1)
        weights = (pairing.weights * facing)[:, None] * (1, 1, _TEACHER_DEPTH_WEIGHT)
        free = count if iteration >= 3 else 0
        moves = np.broadcast_to(np.eye(3)[:, None], (3, *points.shape))
        columns = [moves, np.cross(moves, points), points[None], pairing.modes[:free] @ rotation.T]
        jacobian = (np.concatenate(columns) * weights).reshape(7 + free, -1)
        prior[IDENTITY_MODES:][coefficients[IDENTITY_MODES:] < -0.02] = 2000.0
        penalty = np.concatenate([np.zeros(7), prior[:free]])
        gradient = jacobian @ (misfit * weights).ravel() - penalty * np.concatenate(
            [np.zeros(7), coefficients[:free]]
        )
        step = np.linalg.solve(jacobian @ jacobian.T + np.diag(penalty), gradient)
        origin, rotation = origin + scale * step[:3], from_vector(step[3:6]) @ rotation
        scale *= np.exp(step[6])
        coefficients[:free] += step[7:]
    return Fit(coefficients, rotation, scale, origin, misfit)


def pair_with_teacher(heads: Heads, frontal_meshes: Array) -> tuple[Pairing, Array]:
    """Pair the teacher's points with the head, by their mean places. Also each landmark's nearest pair."""
    normals = vertex_normals(heads.neutral, heads.triangles)
    known = _EDGES | _NEAR
    seeds, seed_vertices = np.array(list(known.values())), heads.landmarks[list(known)]

    def pairing(teacher: Array, vertices: Array, offsets: Array | float, weights: Array) -> Pairing:
        modes = heads.modes[:, vertices].astype(np.float64)
        return Pairing(teacher, heads.neutral[vertices] + offsets, modes, normals[vertices], weights)

    sparse = pairing(seeds, seed_vertices, 0.0, np.full(len(seeds), 1 / 0.002))
    fits = [fit_mesh(sparse, mesh, identity_prior=30.0) for mesh in frontal_meshes]
    in_head = [
        (mesh - fit.origin) / fit.scale @ fit.rotation for mesh, fit in zip(frontal_meshes, fits, strict=True)
    ]
    teacher, mean_head = np.mean(in_head, 0), heads.shape(np.mean([fit.coefficients for fit in fits], 0))
    face = np.flatnonzero(heads.parts == FACE)
    vertices = face[np.linalg.norm((teacher[:, None] - mean_head[face]) * (0.5, 1, 1), axis=2).argmin(1)]
    vertices[seeds] = seed_vertices
    offsets = teacher - mean_head[vertices]
    offsets[list(_EDGES.values()), 1:] = 0
    weights = np.full(len(teacher), 1 / 0.004)
    weights[seeds] = 1 / 0.001
    nearest = np.linalg.norm(mean_head[heads.landmarks, None] - teacher, axis=2).argmin(1)
    nearest[list(known)] = seeds
    used = np.union1d(nearest, np.arange(0, len(teacher), 2))
    return pairing(used, vertices[used], offsets[used], weights[used]), np.searchsorted(used, nearest)


def fit_photo(heads: Heads, pairing: Pairing, nearest: Array, mesh: Array) -> Arrays:
    """The fit, with `points`: the head's landmarks, moved by what the smooth model could not follow."""
    fit = fit_mesh(pairing, mesh)
    misfit = fit.misfit[nearest] * (1, 1, 0)
    misfit[JAW] *= 0.5
    points = heads.neutral[heads.landmarks] + np.tensordot(
        fit.coefficients, heads.modes[:, heads.landmarks], 1
    )
    return {
        "coefficients": fit.coefficients,
        "rotation": fit.rotation,
        "scale": np.array(fit.scale),
        "origin": fit.origin[:2],
        "points": points + misfit @ fit.rotation,
    }
