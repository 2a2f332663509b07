"""Actors who look where they are told and open their mouths, for scores that need such truth."""

from dataclasses import replace

import numpy as np

from ...base.arrays import Array
from ...base.geometry.rotations import from_vector
from ...model.features import EYE_ORDER
from ..meshes.heads import GUMS_AND_TONGUE, IDENTITY_MODES, MOUTH_SOCKET, TEETH, Heads
from ..synthesis.actors import Actor
from ..workshop import Random
from .expressions import BLINK_DROP, SIDES, look_change
from .labels import lid_gaps, lip_gap
from .tiles import EYEBALLS

JAW_DROP = 0.0328  # metres that a whole expression parts the lips by, downward
IRIS_RADIUS, CORNEA_HEIGHT = 0.0058, 0.002
AHEAD = np.array([1.0, 0, 0])
# Relative to the skin, as blue, green and red.
MOUTH_COLOURS = {MOUTH_SOCKET: (0.15, 0.15, 0.25), GUMS_AND_TONGUE: (0.45, 0.4, 0.6), TEETH: (1.3, 1.2, 1.0)}


def _paint_lids(heads: Heads, vertices: Array, colours: Array, skin: Array) -> None:
    """A photograph's open eye would be stretched over shut lids. They get skin, and a line of lashes."""
    lids = np.clip(
        -heads.modes[[heads.mode(f"eyeBlink_{side}") for side in SIDES], :, 2:].sum(0) / 0.002, 0, 1
    )
    colours += lids * (0.8 * skin - colours)
    near, edges = np.flatnonzero(lids), vertices[heads.landmarks[EYE_ORDER[:, :4]]]
    line = np.linspace(edges[:, :-1], edges[:, 1:], 10).reshape(-1, 3)
    apart = np.linalg.norm(vertices[near, None, 1:] - line[:, 1:], axis=2).min(1, keepdims=True)
    colours[near] *= 1 - 0.7 * np.exp(-((apart / 0.0012) ** 2))


def directed(actor: Actor, rng: Random, gaze: Array = AHEAD, drop: float = 0.0, shut: bool = False) -> Actor:
    """The actor with a plain face, a `gaze` in the face frame, and lips about `drop` metres apart.

    The head's own eyeballs turn about their centres, which owes nothing to how gaze is trained.
    """
    heads, coefficients, colours = actor.heads, actor.coefficients.copy(), actor.colours.copy()
    coefficients[IDENTITY_MODES:] *= 0.5
    coefficients[heads.mode("jawForward") : heads.mode("noseSneer_L")] *= 0.4
    coefficients += look_change(heads, gaze)
    points = heads.shape(coefficients)[heads.landmarks]
    coefficients[heads.mode("jawOpen")] += np.maximum(drop - lip_gap(points), 0) / JAW_DROP
    coefficients[[heads.mode(f"eyeBlink_{side}") for side in SIDES]] += shut * lid_gaps(points) / BLINK_DROP
    vertices, skin = heads.shape(coefficients), colours[heads.landmarks[28:31]].mean(0)
    shade = np.exp(np.minimum(vertices[:, :1] - points[62, 0] + 0.008, 0) / 0.03)
    for part, tint in MOUTH_COLOURS.items():
        colours[heads.parts == part] = np.minimum(skin * tint, 1) * shade[heads.parts == part]
    if shut:
        _paint_lids(heads, vertices, colours, skin)

    axis = np.cross(AHEAD, gaze)
    turn = from_vector(axis * np.arccos(min(gaze[0], 1)) / (np.linalg.norm(axis) + 1e-12))
    iris, white = rng.uniform(0.1, 0.4), min(skin.max() * rng.uniform(0.85, 1.05), 0.9)
    for part in EYEBALLS:
        ball = vertices[heads.parts == part]
        centre = ball.min(0) + np.ptp(ball[:, 1]) / 2
        out = np.hypot(*(ball - centre)[:, 1:].T) / IRIS_RADIUS + 9 * (ball[:, 0] < centre[0])
        colours[heads.parts == part] = np.interp(out, (0.3, 0.45, 0.95, 1.1), (0.04, iris, iris, white))[
            :, None
        ]
        # The shell that is drawn bulges into a cornea. The iris lies behind that, and shut lids before it.
        ball[:, 0] -= CORNEA_HEIGHT * (np.maximum(1 - out**2, 0) + shut)
        vertices[heads.parts == part] = centre + (ball - centre) @ turn.T
    return Actor(
        replace(heads, neutral=vertices, modes=heads.modes[:1]),
        np.zeros(1),
        colours,
        actor.features,
        actor.seed,
    )
