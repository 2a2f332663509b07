"""Random people: a morphable head with hair, headwear and glasses, on a body with arms and hands.

Everything is built in the face frame of an adult, in metres, and scaled at the end.
"""

import numpy as np

from ...base.arrays import Array
from ...base.geometry.rotations import from_angles, from_vector
from ...model.scheme import SELLION
from ..meshes.heads import FACE, HEAD_AND_NECK, IDENTITY_MODES, Heads
from ..meshes.raster import vertex_normals
from ..meshes.solids import HAIR, HEADWEAR, SKIN, VEIL, Mesh, blob, crumpled, join, lathe, limb, waves
from ..workshop import Random

NECK_PIVOT = np.array([-0.095, 0.0, -0.085])
SKULL = np.array([-0.09, 0.0, 0.015])


# How often a random person has each feature.
FEATURES = {"long hair": 0.45, "beard": 0.15, "glasses": 0.2, "headwear": 0.13, "bun": 0.1}
FEATURES |= {"raised hands": 0.3, "open mouth": 0.15, "child": 0.15}


def random_features(rng: Random) -> set[str]:
    return {feature for feature, share in FEATURES.items() if rng.random() < share}


def random_size(features: set[str], rng: Random) -> float:
    return rng.uniform(0.78, 0.95) if "child" in features else rng.normal(0.99, 0.025)


def _ramp(values: Array, width: float) -> Array:
    return np.clip(values / width, 0, 1)


def random_coefficients(heads: Heads, expressions: Array, features: set[str], rng: Random) -> Array:
    """An identity, with one of the `expressions` seen in photographs."""
    expression = expressions[rng.integers(len(expressions))] * rng.uniform(0, 1.2)
    coefficients = np.concatenate([rng.normal(0, 1, IDENTITY_MODES), expression])
    if "open mouth" in features:
        coefficients[heads.mode("jawOpen")] = rng.uniform(0.2, 1.2)
    return coefficients


def flattened(heads: Heads, vertices: Array, rng: Random) -> Array:
    """Many real faces are flatter than any of the model's, above all about the eyes."""
    x, y, z = heads.neutral.T
    front = (
        _ramp(x + 0.06, 0.03)
        * _ramp(0.05 - z, 0.03)
        * _ramp(z + 0.115, 0.02)
        * (heads.parts != HEAD_AND_NECK)
    )
    terms, skin = np.column_stack([np.ones_like(x), z, z**2, y**2]), (front == 1) & (heads.parts == FACE)
    relief = front * (x - terms @ np.linalg.lstsq(terms[skin], x[skin], rcond=None)[0])
    at_the_eyes = rng.uniform(0.1, 0.95)
    lost = relief * np.interp(z, (-0.04, -0.015), (at_the_eyes * rng.uniform(0.1, 0.6), at_the_eyes))
    lost -= rng.uniform(0, 3) * np.minimum(y**2, 0.06**2) * _ramp(x + 0.1, 0.06)  # broad cheeks
    return vertices - np.outer(lost - lost[heads.landmarks[SELLION]], (1, 0, 0))


def _groomed(heads: Heads, vertices: Array, bearded: bool, rng: Random) -> Mesh:
    """The head with its scalp raised into hair, and sometimes a beard."""
    x, y, z = heads.neutral.T
    hairline = rng.uniform(0.045, 0.08) if rng.random() < 0.7 else rng.uniform(0.01, 0.04)
    above = z - hairline - rng.normal(0, 0.2) * y + rng.uniform(0.7, 1.6) * np.maximum(-x - 0.03, 0)
    scalp = _ramp(above, rng.uniform(0.008, 0.04)) * _ramp(z + 0.11, 0.03) * (heads.parts <= HEAD_AND_NECK)
    thickness = min(rng.lognormal(np.log(0.014), 0.7), 0.06) * (rng.random() > 0.08)
    hair = scalp * thickness * (1 + 0.3 * waves(vertices, rng, 0.12) + 0.12 * waves(vertices, rng, 0.03))
    outward = vertices - SKULL
    raised = vertices + outward * (hair / np.linalg.norm(outward, axis=1))[:, None]
    dropout = scalp * rng.choice([0.0, 0.15, 0.4, 0.8], p=(0.5, 0.25, 0.17, 0.08))
    hairy = _ramp(hair, 0.003)
    if bearded:
        beard = (
            _ramp(-0.055 - z, 0.04)
            * _ramp(x + 0.08, 0.03)
            * _ramp(z + 0.16, 0.03)
            * (heads.parts <= HEAD_AND_NECK)
        )
        raised += beard[:, None] * np.array([0.6, 0, -0.8]) * rng.uniform(0.005, 0.035)
        hairy = np.maximum(hairy, _ramp(beard, 0.5))
        dropout = dropout + beard * rng.uniform(0, 0.4)
    # Real faces differ from every face that the model can make.
    detail = 0.0007 * waves(vertices, rng, 0.06) + 0.0004 * waves(vertices, rng, 0.025)
    return Mesh(
        raised + vertex_normals(vertices, heads.triangles) * detail[:, None], heads.triangles, dropout, hairy
    )


def _long_hair(rng: Random) -> Mesh:
    """A veil that hangs behind the ears, or hugs the cheeks as straight hair, hoods and headscarves do."""
    heights = np.concatenate([np.linspace(0.125, 0.03, 8), np.linspace(0, -rng.uniform(0.08, 0.35), 10)])
    radii = np.sqrt(1 - _ramp(heights - 0.015, 0.11) ** 2) * (1 + rng.uniform(-0.4, 1.5) * _ramp(-heights, 1))
    hugging = rng.random() < 0.55
    opening = np.full(len(heights), rng.uniform(0.5, 0.9) if hugging else rng.uniform(0.9, 1.5))
    if hugging:
        opening *= np.sqrt(_ramp(rng.uniform(0.02, 0.09) - heights, 0.06))
        if rng.random() < 0.15:
            opening *= np.sqrt(_ramp(heights + 0.14, 0.06))
    veil = lathe(radii, heights, 25, start=opening)
    size = (rng.uniform(0.088, 0.112), rng.uniform(0.08, 0.108), 1)
    parted = veil.moved(from_vector(np.array([0, 0, rng.normal(0, 0.1)]))).vertices
    veil = Mesh(
        parted * size + (-0.092, rng.normal(0, 0.004), 0), veil.triangles, float(rng.choice([0, 0.2, 0.4]))
    )
    return crumpled(veil, rng, rng.uniform(0.001, 0.006), 0.07)


def _sleek_hair(rng: Random) -> Mesh:
    """Hair that lies on the cheeks and makes one surface with them: a shell that the face sticks out of."""
    heights = np.concatenate([np.linspace(0.125, 0.03, 8), np.linspace(0, -rng.uniform(0.11, 0.3), 12)])
    radii = np.sqrt(1 - _ramp(heights - 0.015, 0.11) ** 2)
    shell = lathe(radii, heights, 25, start=rng.uniform(0.5, 1.0) * _ramp(-0.05 - heights, 0.05))
    below, length = _ramp(-shell.vertices[:, 2], 1), rng.uniform(0.08, 0.1)
    vertices = shell.vertices * (length, rng.uniform(0.082, 0.105), 1)
    vertices[:, 0] -= length + rng.uniform(0.02, 0.032) + rng.uniform(0, 0.25) * below
    vertices[:, 1] += vertices[:, 1] * rng.uniform(-1, 2) * below + rng.normal(0, 0.007)
    return crumpled(Mesh(vertices, shell.triangles), rng, rng.uniform(0.001, 0.003), 0.07)


def _headwear(rng: Random) -> list[Mesh]:
    rim = rng.uniform(0.025, 0.055)
    turn = np.linspace(0, np.pi / 2, 6)
    crown = lathe(np.cos(turn), np.sin(turn))
    pieces = [
        crown._replace(vertices=crown.vertices * (0.112, 0.092, rng.uniform(0.085, 0.13)) + (-0.09, 0, rim))
    ]
    style = rng.random()
    if style < 0.55:
        pieces.append(blob((0.01, 0, rim), (rng.uniform(0.06, 0.09), 0.08, 0.006), 0.7))
    elif style < 0.75:
        pieces.append(blob((-0.09, 0, rim), (rng.uniform(0.14, 0.19), rng.uniform(0.13, 0.17), 0.006)))
    return [piece.moved(from_vector(np.array([0, rng.normal(-0.1, 0.08), 0]))) for piece in pieces]


def _glasses(rng: Random) -> list[Mesh]:
    # Clear lenses mostly let the face through; the rest reflect, or return nothing.
    dropout = float(rng.choice([0.0, 0.5, 1.0]))
    height = rng.uniform(0.013, 0.022) if rng.random() < 0.5 else 0.004
    lenses = [blob((0.004, y, 0.012 - height), (0.003, 0.028, height), 0.6, 5) for y in (-0.034, 0.034)]
    return [lens._replace(dropout=dropout) for lens in lenses]


def hand(wrist: Array, rng: Random) -> Mesh:
    pieces = [blob((0, 0, 0.05), (rng.uniform(0.016, 0.035), 0.043, 0.055), 0.8, 5)]
    curl, spread = rng.uniform(0, 1), rng.uniform(0, 0.9)
    for y in (-0.03, -0.01, 0.01, 0.03):
        tip = np.array([0.06 * curl, y * (1 + spread), 0.18 - 0.09 * curl])
        pieces.append(limb(np.array([0, y, 0.09]), tip, 0.009))
    return join(pieces).made_of(SKIN).moved(from_vector(rng.normal(0, (0.6, 0.6, 1.5))), wrist)


def _arm(side: int, width: float, raised: bool, rng: Random) -> list[Mesh]:
    shoulder = np.array([-0.11, side * width, -0.26])
    if not raised:
        elbow = shoulder + rng.normal((0.02, side * 0.05, -0.27), 0.04)
        wrist = elbow + rng.normal((0.12, 0, -0.12), 0.1)
    elif rng.random() < 0.35:  # pointing or reaching
        direction = rng.normal((1, -0.2 * side, 0.1), 0.5)
        direction /= np.linalg.norm(direction)
        elbow = shoulder + 0.28 * direction
        wrist = elbow + 0.25 * direction + rng.normal(0, 0.05, 3)
    else:
        elbow = shoulder + rng.normal((0.1, side * 0.12, 0.02), (0.08, 0.08, 0.15))
        wrist = rng.normal((-0.05, side * 0.13, -0.08), (0.1, 0.07, 0.11))
    radius = rng.uniform(0.04, 0.06)
    return [limb(shoulder, elbow, radius), limb(elbow, wrist, radius * 0.75), hand(wrist, rng)]


def body(rng: Random, raised_hands: bool = False) -> Mesh:
    width, chest = rng.uniform(0.15, 0.23), rng.triangular(0.08, 0.1, 0.16)
    top = rng.uniform(-0.21, -0.13)
    torso = blob((-0.1, 0, top - 0.36), (chest, width, 0.35), rng.uniform(0.5, 0.8), 17)
    shoulders = blob((-0.115, 0, top - 0.1), (chest * 0.8, width + 0.04, 0.1), 0.9, 11)
    pieces = [crumpled(piece, rng, rng.uniform(0.001, 0.008), 0.12) for piece in (torso, shoulders)]
    if rng.random() < 0.35:
        radii = np.array([rng.uniform(0.09, 0.13), rng.uniform(0.075, 0.11), rng.uniform(0.065, 0.1)])
        collar = lathe(radii, np.linspace(top - 0.05, rng.uniform(-0.15, -0.1), 3), start=rng.uniform(0, 0.6))
        pieces.append(crumpled(collar.moved(np.eye(3), (-0.1, 0, 0)), rng, 0.005, 0.08))
    if rng.random() < 0.2:
        pieces.append(blob((-0.27, 0, rng.uniform(-0.4, -0.1)), (0.06, rng.uniform(0.13, 0.28), 0.3), 0.4))
    lowered = rng.integers(-1, 2)
    for side in (-1, 1):
        arm = _arm(side, width, raised_hands and side != lowered, rng)
        hip = np.array([-0.1, side * 0.09, top - 0.65])
        pieces += [*arm, limb(hip, hip + rng.normal((0.1, 0, -0.7), 0.12), 0.08)]
    return join(pieces)


def dressed_head(heads: Heads, vertices: Array, features: set[str], head_turn: Array, rng: Random) -> Mesh:
    """The head with all that it wears, its own `vertices` first, turned by `head_turn` from its body."""
    head = [_groomed(heads, vertices, "beard" in features, rng)]
    if "long hair" in features:
        head.append((_long_hair(rng) if rng.random() < 0.55 else _sleek_hair(rng)).made_of(VEIL))
    if "headwear" in features:
        head += [piece.made_of(HEADWEAR) for piece in _headwear(rng)]
    if "glasses" in features:
        head += [lens.made_of(HEADWEAR) for lens in _glasses(rng)]
    if "bun" in features:
        head.append(
            blob(SKULL + rng.normal((-0.11, 0, 0.04), 0.03), rng.uniform(0.03, 0.06, 3)).made_of(HAIR)
        )
    whole = join(head)
    # The neck and long hair bend from the head's pose to the body's.
    follows_head = _ramp(whole.vertices[:, 2] + 0.41 * whole.vertices[:, 0] + 0.195, 0.055)[:, None]
    with_body = under_head(whole, head_turn).vertices
    return whole._replace(vertices=with_body + follows_head * (whole.vertices - with_body))


def under_head(torso: Mesh, head_turn: Array) -> Mesh:
    return torso.moved(head_turn.T, NECK_PIVOT - NECK_PIVOT @ head_turn)


def person(heads: Heads, vertices: Array, features: set[str], head_turn: Array, rng: Random) -> list[Mesh]:
    head = dressed_head(heads, vertices, features, head_turn, rng)
    return [head, under_head(body(rng, "raised hands" in features), head_turn)]


def random_yaw(rng: Random) -> float:
    """One head in four faces away."""
    yaw = rng.normal(0, 25) if rng.random() < 0.4 else rng.uniform(-88, 88)
    return float(np.radians(rng.uniform(115, 245) if rng.random() < 0.25 else yaw))


def random_view(rng: Random) -> Array:
    """A head's rotation relative to the viewing ray."""
    pitch, roll = np.clip(rng.normal(0, (24, 15)) * rng.choice([0.6, 1.3]), (-65, -58), (65, 58))
    # The limits need examples too, which a normal distribution hardly gives.
    pitch, roll = np.where(rng.random(2) < (0.16, 0.3), rng.uniform(-1, 1, 2) * (68, 62), (pitch, roll))
    return from_angles(random_yaw(rng), *np.radians([pitch, roll]))
