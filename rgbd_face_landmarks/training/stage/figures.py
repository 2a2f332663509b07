"""Standing figures in shirts, whose faces are averages of several portraits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...base.arrays import Array
from ...base.geometry.rotations import FACING_CAMERA, blend
from ..corpus import Corpus
from ..meshes.heads import HEAD_AND_NECK, IDENTITY_MODES
from ..meshes.solids import VEIL, Mesh, crumpled, lathe, waves
from ..synthesis import people
from ..synthesis.actors import cheeks_of, vertex_colours
from .room import Painted

PORTRAITS = 14  # few enough to keep a face's character, and enough that it is nobody's
# Down the body from the sellion, in metres: height, half the width, half the depth, and how far forward.
_TRUNK = [
    (-0.135, 0.062, 0.062, -0.115),
    (-0.16, 0.095, 0.075, -0.115),
    (-0.19, 0.16, 0.092, -0.113),
    (-0.225, 0.195, 0.105, -0.108),
    (-0.3, 0.19, 0.118, -0.098),
    (-0.4, 0.168, 0.118, -0.095),
    (-0.55, 0.155, 0.105, -0.098),
    (-0.7, 0.172, 0.112, -0.105),
]
_ARM = [
    (-0.2, 0.0, 0.0),
    (-0.215, 0.035, 0.04),
    (-0.26, 0.05, 0.056),
    (-0.45, 0.04, 0.046),
    (-0.7, 0.03, 0.032),
]
_HAND = [(-0.69, 0.02, 0.026), (-0.78, 0.018, 0.045), (-0.86, 0.01, 0.025), (-0.87, 0.0, 0.0)]
_LEG = [(-0.68, 0.088, 0.108), (-0.85, 0.085, 0.095), (-1.1, 0.06, 0.065), (-1.6, 0.045, 0.05)]


def _loft(sections: Sequence[tuple[float, ...]], sideways: float = 0.0, splay: float = 0.0) -> Mesh:
    """A smooth tube through some sections."""
    table = np.array([(*section, -0.11)[:4] for section in sections])
    steps = np.linspace(0, len(table) - 1, 5 * len(table))
    rows = np.column_stack([np.interp(steps, range(len(table)), column) for column in table.T])
    for _ in range(4):
        rows[1:-1] = (rows[:-2] + 2 * rows[1:-1] + rows[2:]) / 4
    tube = lathe(np.ones(len(rows)), rows[:, 0], 41, squareness=0.85)
    height, width, deep, forward = np.repeat(rows, 41, axis=0).T
    x, y, _ = tube.vertices.T
    return tube._replace(
        vertices=np.column_stack([forward + deep * x, sideways + splay * (height + 0.2) + width * y, height])
    )


@dataclass
class Figure:
    corpus: Corpus
    coefficients: Array
    skin: Array  # (V, 3) BGR, 0 to 1
    features: set[str]
    hair: tuple[float, float, float]
    shirt: tuple[float, float, float]
    seed: int

    def posed(self, rotation: Array, position: Array) -> Painted:
        heads, rng = self.corpus.heads, np.random.default_rng(self.seed)
        turn = blend(FACING_CAMERA, rotation, 0.3).T @ rotation
        head = people.dressed_head(heads, heads.shape(self.coefficients), self.features, turn, rng)
        own, (x, y, z) = len(heads.neutral), heads.neutral.T
        ears = np.flatnonzero((np.abs(y) > 0.066) & (np.hypot(x + 0.1, 0.7 * (z + 0.02)) < 0.032))
        head.vertices[ears], np.asarray(head.material)[ears] = heads.shape(self.coefficients)[ears], 0
        around = head.vertices - people.SKULL
        strands = waves(
            around / np.linalg.norm(around[:, :2], axis=1, keepdims=True).clip(0.03) * (1, 1, 0.06), rng, 0.12
        )
        colours = np.multiply(self.hair, np.exp(0.2 * strands[:, None]))
        colours[:own] += (1 - np.minimum(head.material, VEIL)[:own, None]) * (self.skin - colours[:own])
        # The model's own shoulders lie under the shirt.
        shoulders = np.flatnonzero((heads.parts == HEAD_AND_NECK) & (z + 0.41 * x < -0.215))
        head = head._replace(triangles=head.triangles[~np.isin(head.triangles, shoulders).any(1)])

        shirt = [_loft(_TRUNK), *(_loft(_ARM, side * 0.185, -side * 0.1) for side in (-1, 1))]
        body = [(crumpled(piece, rng, 0.002, 0.1), self.shirt) for piece in shirt]
        for side in (-1, 1):
            body.append((_loft(_HAND, side * 0.185, -side * 0.1), tuple(self.skin[heads.landmarks[29]])))
            body.append((_loft(_LEG, side * 0.085), (0.3, 0.22, 0.16)))
        dressed = [
            (people.under_head(piece, turn), np.tile(colour, (len(piece.vertices), 1)))
            for piece, colour in body
        ]
        return [(mesh.moved(rotation, position), paint) for mesh, paint in [(head, colours), *dressed]]


def average_face(corpus: Corpus, source: str, tone: float, length: float) -> tuple[Array, Array]:
    """Coefficients and vertex colours, of portraits about as light and as long as these ranks (0 to 1)."""
    photos, heads = corpus.photos(), corpus.heads
    coefficients = photos.fits["coefficients"]
    rows = np.flatnonzero(
        np.array([source in path.parts for path in photos.paths])
        & (np.abs(photos.fits["yaw"]) < 0.1)
        & (coefficients[:, [heads.mode("jawOpen"), heads.mode("eyeBlink_L")]] < (0.1, 0.2)).all(1)
    )[:160]
    colours = np.array([vertex_colours(heads, photos, row) for row in rows], np.float32)
    measures = colours[:, cheeks_of(heads)].mean((1, 2)), -photos.fits["points"][rows, 8, 2]
    ranks = np.argsort(np.argsort(measures, axis=1), axis=1).T / len(rows)
    chosen = np.argsort(np.linalg.norm(ranks - (tone, length), axis=1))[:PORTRAITS]
    mean = coefficients[rows[chosen]].mean(0)
    mean[:IDENTITY_MODES] *= 1.3
    return mean, colours[chosen].mean(0)
