"""A living room in the optical frame of a level camera."""

import numpy as np
from numpy.typing import ArrayLike

from ...base.arrays import Array
from ...base.geometry.rotations import FACING_CAMERA, from_vector
from ..meshes.solids import Mesh, blob, lathe, sheet_triangles

FLOOR, WALL = 1.4, 4.3  # metres below and ahead of the camera
WOOD, WHITE = (0.3, 0.45, 0.62), (0.9, 0.92, 0.93)

Painted = list[tuple[Mesh, Array]]


def _coloured(mesh: Mesh, colour: ArrayLike) -> tuple[Mesh, Array]:
    return mesh, np.tile(colour, (len(mesh.vertices), 1))


def _panel(corner: ArrayLike, across: ArrayLike, down: ArrayLike, colour: ArrayLike) -> tuple[Mesh, Array]:
    """In many pieces, as colours are blended on the screen and not in perspective."""
    steps = np.indices((12, 12)).reshape(2, -1, 1) / 11
    vertices = np.add(corner, steps[1] * across + steps[0] * down)
    return Mesh(vertices, sheet_triangles(12, 12)), np.multiply(colour, 1.05 - 0.15 * steps[0])


def _box(left: float, top: float, width: float, height: float, deep: float, colour: ArrayLike) -> Painted:
    """Against the far wall."""
    front, back = np.array([left, top, WALL - deep]), np.array([0, 0, deep])
    across, down = np.array([width, 0, 0]), np.array([0, height, 0])
    sides = [(front, across, down), (front, across, back), (front, down, back), (front + across, down, back)]
    return [_panel(corner, a, b, np.multiply(colour, 1 if a is across else 1.2)) for corner, a, b in sides]


def _plant(x: float, z: float, rng: np.random.Generator) -> Painted:
    pot = lathe(np.array([0.12, 0.17]), np.array([0, 0.35])).moved(FACING_CAMERA, (x, FLOOR, z))
    leaves = [
        blob((0, 0, 0.3), (0.01, 0.07, 0.26), 1, 7).moved(
            FACING_CAMERA @ from_vector(rng.normal(0, (0.5, 0.5, 0.6))), (x, FLOOR - height, z)
        )
        for height in np.linspace(0.3, 1.15, 26)
    ]
    green = np.array([0.25, 0.48, 0.2])
    return [
        _coloured(pot, (0.3, 0.42, 0.72)),
        *(_coloured(leaf, green * rng.uniform(0.7, 1.2)) for leaf in leaves),
    ]


def living_room() -> Painted:
    rng = np.random.default_rng(0)
    room = [
        _panel((-2.4, -1.3, WALL), (5.4, 0, 0), (0, 1.3 + FLOOR, 0), (0.8, 0.85, 0.88)),
        _panel((-2.4, -1.3, 2), (0, 0, WALL - 2), (0, 1.3 + FLOOR, 0), (0.8, 0.78, 0.66)),
        _panel((-2.4, -1.3, 1), (5.4, 0, 0), (0, 0, WALL - 1), (1.05, 1.08, 1.1)),
        *(
            _panel((x, FLOOR, 1), (0.2, 0, 0), (0, 0, WALL - 1), np.multiply(WOOD, rng.uniform(1.1, 1.3)))
            for x in np.arange(-2.4, 3, 0.2)
        ),
        *_box(-2.4, FLOOR - 0.1, 5.4, 0.1, 0.02, WHITE),
        *_box(-0.55, -0.9, 1.3, 1.25, 0.03, WHITE),
    ]
    for left in (-0.5, 0.125):
        for top in (-0.85, -0.25):
            room += _box(
                left, top, 0.575, 0.55, 0.035, (1.0, 0.9 - 0.08 * (top < -0.5), 0.74 - 0.12 * (top < -0.5))
            )
    for top in np.arange(-0.55, FLOOR, 0.38):
        room += _box(1.45, top, 1.1, 0.03, 0.3, WOOD)
        for left in np.arange(1.5, rng.uniform(2.0, 2.45), 0.06) if top > -0.5 else ():
            room += _box(
                left, top - (tall := rng.uniform(0.18, 0.3)), 0.052, tall, 0.22, rng.uniform(0.2, 0.7, 3)
            )
    room += _box(1.42, -0.55, 0.03, FLOOR + 0.55, 0.3, WOOD) + _box(
        2.55, -0.55, 0.03, FLOOR + 0.55, 0.3, WOOD
    )
    room += _box(-1.95, -0.7, 0.7, 0.5, 0.02, (0.2, 0.2, 0.2)) + _box(
        -1.92, -0.67, 0.64, 0.44, 0.025, (0.35, 0.62, 0.88)
    )
    for x in (-0.6, 0.1, 0.8):
        room.append(_coloured(blob((x, 0.78, WALL - 0.2), (0.36, 0.3, 0.13), 0.4, 13), (0.45, 0.38, 0.25)))
        room.append(_coloured(blob((x, 1.17, WALL - 0.5), (0.36, 0.2, 0.42), 0.3, 13), (0.5, 0.42, 0.28)))
    return room + _plant(-1.95, WALL - 0.5, rng)
