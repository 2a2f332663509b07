"""Things in rooms that are no heads, many of them of a head's size. Metres, z up."""

from collections.abc import Callable

import numpy as np

from ...base.geometry.rotations import from_vector
from ..meshes.solids import Mesh, blob, crumpled, join, lathe, limb, sheet_triangles, waves
from ..workshop import Random
from .people import body, hand


def _box(rng: Random) -> Mesh:
    return blob(0.0, rng.lognormal(np.log(0.14), 0.7, 3), 0.1, 5)


def _ball(rng: Random) -> Mesh:
    radii = rng.uniform(0.06, 0.16) * (rng.uniform(0.75, 1.3, 3) if rng.random() < 0.6 else 1.0)
    ball = blob(0.0, radii, float(rng.choice([0.6, 0.8, 1.0, 1.0])), 15)
    if rng.random() < 0.5:
        return ball
    return join([ball, limb(np.zeros(3), np.array([0, 0, -0.6]), rng.uniform(0.01, 0.06))])


def _pot(rng: Random) -> Mesh:
    heights = np.linspace(-1, 1, 12) * rng.uniform(0.06, 0.3)
    profile = np.interp(np.arange(12), np.linspace(0, 11, 5), rng.uniform(0.25, 1, 5)) * rng.uniform(
        0.05, 0.2
    )
    pot = lathe(profile, heights, 25)
    return join([pot, limb(np.zeros(3), rng.normal(0, 0.1, 3), rng.uniform(0.01, 0.03))])


def _heap(rng: Random) -> Mesh:
    """Bags, cushions, soft toys and coats."""
    size = rng.uniform(0.06, 0.22)
    lumps = [
        blob(rng.normal(0, size * 0.6, 3), size * rng.uniform(0.4, 1.4, 3), rng.uniform(0.5, 1), 15)
        for _ in range(rng.integers(1, 4))
    ]
    return join(
        [crumpled(lump, rng, size * rng.uniform(0.03, 0.15), size * rng.uniform(0.5, 2)) for lump in lumps]
    )


def _plant(rng: Random) -> Mesh:
    leaves = [blob((0, 0, rng.uniform(0.03, 0.2)), (0.004, 0.03, 0.07), 1, 5) for _ in range(25)]
    return join([leaf.moved(from_vector(rng.normal(0, 1, 3))) for leaf in leaves])


def _chair(rng: Random) -> Mesh:
    pieces = [blob((0, 0, -0.3), (0.22, 0.22, 0.03), 0.2, 5)]
    slats, thickness, fill = rng.integers(1, 6), rng.uniform(0.01, 0.04), rng.uniform(0.1, 0.17)
    for z in np.linspace(0.13, -0.13, slats):
        slat = blob((-0.2, 0, z), (thickness, 0.21, fill / slats), rng.uniform(0.1, 0.6), 7)
        slat.vertices[:, 0] += slat.vertices[:, 1] ** 2 - 0.04
        pieces.append(slat)
    for x, y in ((-0.2, -0.2), (-0.2, 0.2), (0.2, -0.2), (0.2, 0.2)):
        pieces.append(limb(np.array([x, y, -0.75]), np.array([x, y, 0.15 if x < 0 else -0.3]), thickness))
    return join(pieces)


def _board(rng: Random) -> Mesh:
    """A screen, a book, or a printed portrait, cut out or curled."""
    sides = (0.004, rng.uniform(0.07, 0.2), rng.uniform(0.1, 0.17))
    board = blob(0.0, sides, float(rng.choice([0.1, 0.1, 0.5, 1.0])))
    board.vertices[:, 0] -= rng.choice([0, rng.uniform(0, 5)]) * board.vertices[:, 1] ** 2
    return board


def _gadget(rng: Random) -> Mesh:
    """Boxes and rods stuck together to about a head's size: appliances, cameras, toys."""
    parts = [
        blob(rng.normal(0, 0.045, 3), rng.uniform(0.015, 0.1, 3), float(rng.choice([0.1, 0.3, 1.0])), 7)
        for _ in range(rng.integers(2, 6))
    ]
    return join([part.moved(from_vector(rng.normal(0, 0.2, 3))) for part in parts])


def _masked_figure(rng: Random) -> Mesh:
    """A body with something else where its head would be, so that shoulders alone never make a face."""
    instead = (_ball, _board, _gadget)[rng.integers(3)](rng)
    return join([body(rng), instead.moved(np.eye(3), (-0.05, 0, -0.03))])


def _arm(rng: Random) -> Mesh:
    return join([hand(np.zeros(3), rng), limb(np.zeros(3), rng.normal((0, 0, -0.25), 0.1), 0.04)])


def _shelf(rng: Random) -> Mesh:
    pieces = [
        blob((0, 0, -0.14), (rng.uniform(0.15, 0.5), rng.uniform(0.4, 0.9), rng.uniform(0.01, 0.04)), 0.1, 5)
    ]
    for _ in range(rng.integers(2, 8)):
        item = (_box, _pot, _gadget, _heap, _board)[rng.integers(5)](rng)
        pieces.append(item.moved(np.eye(3) * rng.uniform(0.6, 1), rng.normal(0, (0.1, 0.3, 0.02))))
    return join(pieces)


def random_thing(rng: Random) -> Mesh:
    kinds: tuple[Callable[[Random], Mesh], ...] = (
        _box,
        _box,
        _ball,
        _ball,
        _pot,
        _heap,
        _heap,
        _heap,
        _plant,
        _chair,
        _chair,
        _board,
        _board,
    )
    kinds += (_gadget, _gadget, _arm, _shelf, _shelf, _masked_figure, body)
    thing = kinds[rng.integers(len(kinds))](rng)
    tilt = from_vector(rng.normal(0, rng.choice([0.02, 0.5]), 3))
    thing = thing.moved(tilt @ from_vector(np.array([0, 0, rng.uniform(0, 2 * np.pi)])))
    return thing._replace(dropout=float(rng.choice([0.0, 0.3, 0.6], p=(0.75, 0.15, 0.1))))


def wall(rng: Random) -> Mesh:
    """A large sheet across x = 0: flat, or folded like a curtain."""
    y, z = np.meshgrid(np.sinh(np.linspace(-3, 3, 50)) * 0.6, np.linspace(-5, 5, 20))
    vertices = np.column_stack([np.zeros(y.size), y.ravel(), z.ravel()])
    if rng.random() < 0.2:
        vertices[:, 0] = rng.uniform(0.01, 0.05) * waves(vertices * (0, 1, 0.1), rng, 0.3)
    return Mesh(vertices, sheet_triangles(*y.shape))
