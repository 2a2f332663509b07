"""Changes to a fitted head's coefficients, for what photographs seldom show."""

import numpy as np

from ...base.arrays import Array
from ..meshes.heads import Heads
from ..workshop import Random
from .labels import lid_gaps

SIDES = "RL"
BLINK_DROP, WIDE_RISE = 0.0079, 0.0027  # metres that a whole expression adds to or takes from the lids' gap
# For each kind of mouth: how often, and the range of each expression. Those with two sides move on both.
MOUTHS: dict[str, tuple[float, dict[str, tuple[float, float]]]] = {
    "open": (0.34, {"jawOpen": (0.05, 1.3), "mouthFunnel": (-0.6, 0.4), "mouthUpperUp": (-0.8, 0.5)}),
    "speaking": (0.2, {"jawOpen": (0, 0.45), "mouthFunnel": (-0.5, 0.7), "mouthLowerDown": (-0.4, 0.6)}),
    "round": (0.12, {"jawOpen": (0.1, 1), "mouthFunnel": (0, 0.6), "mouthPucker": (0.2, 0.9)}),
    "scream": (0.14, {"jawOpen": (0.5, 1.25), "mouthUpperUp": (0.2, 1), "mouthStretch": (0, 0.7)}),
    "snarl": (0.08, {"mouthUpperUp": (0.2, 1.1), "mouthLowerDown": (0, 1), "noseSneer": (0, 0.8)}),
    "pout": (0.07, {"mouthPucker": (0, 1), "mouthFrown": (-0.6, 0.9), "mouthShrugLower": (-0.5, 0.7)}),
    "pressed": (0.05, {"mouthRollLower": (0, 0.7), "mouthRollUpper": (0, 0.7), "cheekPuff": (-0.8, 0.8)}),
}


def mouth_change(heads: Heads, coefficients: Array, rng: Random) -> Array:
    change, mode = np.zeros_like(coefficients), heads.mode
    shares, kinds = zip(*MOUTHS.values(), strict=True)
    undone = slice(mode("jawForward"), mode("noseSneer_L"))
    change[undone] = -min(rng.uniform(0.3, 1.5), 1) * coefficients[undone]
    for name, limits in kinds[rng.choice(len(kinds), p=shares)].items():
        modes = [mode(full) for full in heads.expression_names if full.partition("_")[0] == name]
        change[modes] += max(rng.uniform(*limits), 0) * rng.lognormal(0, 0.1, len(modes))
    if rng.random() < 0.15:
        side = rng.choice(["Left", "Right"])
        change[[mode(f"mouth{side}"), mode(f"jaw{side}")]] += rng.uniform(0, (0.8, 0.5))
    return change


def look_change(heads: Heads, gaze: Array) -> Array:
    """The lids follow a `gaze` in the face frame. A whole expression goes with about 35 degrees."""
    change, (_, left, up) = np.zeros(len(heads.modes)), gaze / np.sin(np.radians(35))
    for side, inward in zip(SIDES, (left, -left), strict=True):
        change[heads.mode(f"eyeLook{'In' if inward > 0 else 'Out'}_{side}")] = abs(inward)
        change[heads.mode(f"eyeLook{'Up' if up > 0 else 'Down'}_{side}")] = abs(up) * (1 if up > 0 else 0.7)
    return change


def lids_change(heads: Heads, points: Array, may_widen: bool, rng: Random) -> Array:
    """A blink, a squeeze or a stare, for each eye apart, of a head whose landmarks are now `points`."""
    change = np.zeros(len(heads.modes))
    for side, gap in zip(SIDES, lid_gaps(points), strict=True):
        kind = rng.random()
        if kind < 0.36:
            squeeze = max(rng.uniform(-0.7, 1), 0)
            for name, most in (("eyeSquint", 0.7), ("cheekRaiser", 0.7), ("browDown", 1.0)):
                change[heads.mode(f"{name}_{side}")] = squeeze * most
            left = gap - 0.003 * squeeze
            drop = left + 0.0004 if kind < 0.22 else left * rng.random()
            change[heads.mode(f"eyeBlink_{side}")] = max(drop, 0) / BLINK_DROP
        elif kind < 0.62 and may_widen:
            rise = max(rng.uniform(0.008, 0.014) - gap, 0)
            change[heads.mode(f"eyeWide_{side}")] = min(rise / WIDE_RISE, 1.7)
            for name in ("browInnerUp", "browOuterUp"):
                change[heads.mode(f"{name}_{side}")] = rng.uniform(0, 0.8)
    return change
