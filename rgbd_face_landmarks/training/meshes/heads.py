"""The ICT-FaceKit morphable head, in metres in the face frame, and a light copy of it for rendering."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...base.arrays import Array
from ...model.scheme import COUNT, SELLION

IDENTITY_MODES = 50
FACE, HEAD_AND_NECK, MOUTH_SOCKET, GUMS_AND_TONGUE, TEETH = 0, 1, 2, 5, 6  # upstream's part numbers
_DRAWN_MATERIALS = (0, 1, 2, 3, 4, 6)


@dataclass
class Heads:
    """`neutral + coefficients @ modes`: identity modes, then expressions. The sellion stays at zero."""

    neutral: Array  # (V, 3)
    modes: Array  # (IDENTITY_MODES + expressions, V, 3)
    triangles: Array
    landmarks: Array  # (68,) vertex indices
    parts: Array  # (V,)
    expression_names: list[str]

    def shape(self, coefficients: Array) -> Array:
        flat = coefficients.astype(np.float32) @ self.modes.reshape(len(self.modes), -1)
        return self.neutral + flat.reshape(-1, 3)

    def mode(self, expression: str) -> int:
        return IDENTITY_MODES + self.expression_names.index(expression)


def load_heads(data: Path) -> Heads:
    with np.load(data / "ict_facekit" / "ict_facekit.npz") as kit:
        landmarks = kit["landmarks68"]
        stacked = np.concatenate([kit["neutral"][None], kit["identity"][:IDENTITY_MODES], kit["expression"]])
        stacked = np.ascontiguousarray(stacked[..., [2, 0, 1]], dtype=np.float32) / 100
        stacked[: IDENTITY_MODES + 1] -= stacked[: IDENTITY_MODES + 1, landmarks[SELLION], None]
        triangles = kit["triangles"][np.isin(kit["triangle_material"], _DRAWN_MATERIALS)]
        parts = np.repeat(np.arange(len(kit["part_names"])), np.diff(kit["part_vertex_range"]).ravel())
        return Heads(stacked[0], stacked[1:], triangles, landmarks, parts, kit["expression_names"].tolist())


def simplify(heads: Heads, face_cell: float = 0.006, other_cell: float = 0.014) -> Heads:
    """Merge the vertices that share a cell. The landmarks are appended as vertices of no triangle."""
    used = np.unique(heads.triangles)
    cell = np.where(heads.parts[used] == FACE, face_cell, other_cell)[:, None]
    # Lips touch in the neutral face, so cells also tell apart what an opening jaw moves.
    opening = np.linalg.norm(heads.modes[heads.mode("jawOpen"), used], axis=1)
    keys = np.column_stack([heads.neutral[used] // cell, opening // 0.012, heads.parts[used]])
    _, first, cluster = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    cluster = cluster.ravel()

    def merged(vertices: Array) -> Array:
        sums = np.column_stack([np.bincount(cluster, axis) for axis in vertices[used].T])
        return np.vstack([sums / np.bincount(cluster)[:, None], vertices[heads.landmarks]]).astype(np.float32)

    triangles = cluster[np.searchsorted(used, heads.triangles)]
    triangles = triangles[(triangles != np.roll(triangles, 1, axis=1)).all(1)]
    return Heads(
        merged(heads.neutral),
        np.stack([merged(mode) for mode in heads.modes]),
        triangles.astype(np.int32),
        np.arange(COUNT) + len(first),
        np.concatenate([heads.parts[used[first]], heads.parts[heads.landmarks]]),
        heads.expression_names,
    )
