"""Draws the landmarks' numbers and the face's axes on the model's mean head.

python -m rgbd_face_landmarks.studies.diagram docs/images/landmarks.png
"""

import sys
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ..base.arrays import Array
from ..base.geometry.rotations import from_angles
from ..drawing import STROKES
from ..model.scheme import COUNT
from ..model.storage import load_model, whole

AXES = (("x: out of the face", "#d62728"), ("y: to their left", "#2a8f2a"), ("z: up", "#1f5fd6"))
INNER_LIPS = range(60, 68)
# The mean mouth is shut. Parted lips leave room for their numbers.
LOWER_LIP, PARTING = [55, 56, 57, 58, 59, 65, 66, 67], 0.011


def diagram(points: Array) -> Figure:
    """`points` (68, 3) are in the face's frame."""
    points = points.copy()
    points[LOWER_LIP, 2] -= PARTING
    figure = Figure(figsize=(11, 6.4), layout="tight")
    numbers, frame = figure.subplots(1, 2, width_ratios=(3, 2))
    seen = _draw_head(numbers, points, from_angles(0, 0, 0), "The landmarks, as the camera sees them")
    for stroke in STROKES:
        centre = seen[stroke].mean(axis=0)
        for number in dict.fromkeys(stroke):
            away = (
                (seen[number] - centre) * (1, 3)
                if stroke[0] == stroke[-1]
                else _side(stroke[0], seen[number])
            )
            offset = (-9 if number in INNER_LIPS else 9) * away / np.linalg.norm(away) * (1, -1)
            numbers.annotate(
                number, seen[number], offset, textcoords="offset points", ha="center", va="center"
            )
    rotation = from_angles(-0.45, 0.3, -0.14)
    _draw_head(frame, points, rotation, "The face's frame, at the sellion")
    for (name, color), tip in zip(AXES, 0.085 * rotation[:2].T, strict=True):
        frame.arrow(0, 0, *tip, color=color, width=0.001, zorder=3)
        frame.text(*(tip * 1.1 + (0, 0.012 * np.sign(tip[1]))), name, color=color, ha="center", size=12)
    return figure


def _draw_head(axes: Any, points: Array, rotation: Array, title: str) -> Array:
    seen = points @ rotation[:2].T
    for stroke in STROKES:
        axes.plot(*seen[stroke].T, "o-", color="#8a97a8", markerfacecolor="#222", markersize=4, linewidth=1)
    axes.set(title=title, aspect="equal")
    axes.margins(0.1)
    axes.invert_yaxis()
    axes.set_axis_off()
    return seen


def _side(first: int, point: Array) -> Array:
    """Where an open stroke's numbers go, by its first point: jaw, brows, bridge, nostrils."""
    return np.array({0: point, 17: (0, -1), 22: (0, -1), 27: (1, 0), 31: (0, 1)}[first])


if __name__ == "__main__":
    diagram(whole(load_model(None)).detector.head.mean.T[:COUNT]).savefig(sys.argv[1], dpi=90)
