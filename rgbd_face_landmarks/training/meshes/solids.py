"""Simple solids, from which bodies and furniture are put together."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...base.arrays import Array
from ...base.geometry.linear import along_ray
from ..workshop import Random

SKIN, HAIR, VEIL, HEADWEAR, CLOTH = range(5)  # skin fades into hair; a veil is long hair or a scarf


class Mesh(NamedTuple):
    vertices: Array
    triangles: Array
    dropout: Array | float = 0.0  # 0 to 1: how readily the surface returns no depth
    material: Array | float = CLOTH

    def made_of(self, material: Array | float) -> "Mesh":
        return self._replace(material=material)

    def moved(self, rotation: Array, translation: ArrayLike = 0.0) -> "Mesh":
        return self._replace(vertices=self.vertices @ rotation.T + translation)


def join(meshes: list[Mesh]) -> Mesh:
    starts = np.cumsum([0] + [len(mesh.vertices) for mesh in meshes[:-1]])
    return Mesh(
        np.vstack([mesh.vertices for mesh in meshes]),
        np.vstack([mesh.triangles + start for mesh, start in zip(meshes, starts, strict=True)]).astype(
            np.int32
        ),
        np.concatenate([np.broadcast_to(mesh.dropout, len(mesh.vertices)) for mesh in meshes]),
        np.concatenate([np.broadcast_to(mesh.material, len(mesh.vertices)) for mesh in meshes]),
    )


@cache
def sheet_triangles(rows: int, columns: int) -> Array:
    corner = (np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)).reshape(-1, 1)
    return np.vstack([np.add(corner, (0, 1, columns)), np.add(corner, (1, columns + 1, columns))]).astype(
        "i4"
    )


def lathe(
    radii: Array, heights: Array, around: int = 17, start: Array | float = 0.0, squareness: float = 1.0
) -> Mesh:
    """A profile turned about z, from the angle `start` round to `-start`. Low `squareness` is square."""
    angle = np.linspace(start, 2 * np.pi - start, around, axis=-1)
    ring = np.stack([np.cos(angle), np.sin(angle)], -1)
    ring = np.sign(ring) * np.abs(ring) ** squareness
    vertices = np.dstack([radii[:, None, None] * ring, np.repeat(heights[:, None], around, 1)])
    return Mesh(vertices.reshape(-1, 3), sheet_triangles(len(radii), around))


@cache
def _unit_blob(squareness: float, detail: int) -> Mesh:
    latitude = np.linspace(-np.pi / 2, np.pi / 2, detail)
    heights = np.sign(latitude) * np.abs(np.sin(latitude)) ** squareness
    return lathe(np.abs(np.cos(latitude)) ** squareness, heights, 2 * detail - 1, squareness=squareness)


def blob(centre: ArrayLike, radii: ArrayLike, squareness: float = 1.0, detail: int = 9) -> Mesh:
    """An ellipsoid at `squareness` 1, nearly a box at 0.1."""
    unit = _unit_blob(round(squareness, 1), detail)
    return unit._replace(vertices=unit.vertices * np.asarray(radii) + np.asarray(centre))


def limb(start: Array, end: Array, radius: float) -> Mesh:
    x, y, z = (end - start) * (1 if end[2] > start[2] else -1)
    half = float(np.linalg.norm(end - start)) / 2 + radius * 0.6
    rod = blob(0.0, (radius, radius, half), 0.6, 5)
    return rod.moved(along_ray(float(x), float(y), float(z))[:, :3], (start + end) / 2)


def waves(vertices: Array, rng: Random, wavelength: float) -> Array:
    """A smooth random field over points, of about unit spread."""
    phase = vertices @ rng.normal(0, 3.6 / wavelength, (3, 5)) + rng.uniform(0, 7, 5)
    return np.sin(phase.astype(np.float32)).sum(1) * 0.63


def crumpled(mesh: Mesh, rng: Random, amount: float, wavelength: float) -> Mesh:
    outward = mesh.vertices - mesh.vertices.mean(0)
    outward /= np.linalg.norm(outward, axis=1, keepdims=True) + 1e-9
    return mesh._replace(
        vertices=mesh.vertices + outward * amount * waves(mesh.vertices, rng, wavelength)[:, None]
    )
