"""A score as pictures: its cumulative error curve, and a sheet of its worst cases."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from ..base.arrays import Array
from ..base.geometry.camera import Rig
from ..datasets.rooms import RoomFrame
from ..datasets.sample import Sample, extent
from ..drawing import draw_points, draw_text, to_picture
from ..sources.calibration.files import depth_camera
from .scores import Score

TILE = 256
COLUMNS = 6
TRUE, FOUND, WHITE = (80, 230, 80), (60, 60, 255), (255, 255, 255)


def plot_cumulative(score: Score, title: str, path: Path) -> None:
    """The share of all samples within each error, so that the curve tops out at the share found."""
    from matplotlib.figure import Figure

    errors = np.sort([row["error"] for row in score["samples"] if row["error"] is not None])
    limit = max(float(threshold) for threshold in score["success"])
    shares = np.arange(len(errors) + 1) / score["count"]
    figure = Figure(figsize=(6, 4), layout="tight")
    axes = figure.subplots()
    axes.step([0, *errors, max([limit, *errors])], [*shares, shares[-1]], where="post")
    axes.set(xlim=(0, limit), ylim=(0, 1.01), xlabel=f"error ({score['unit']})", ylabel="share of faces")
    axes.set_title(title.replace("$", r"\$"))
    axes.grid(alpha=0.3)
    figure.savefig(path, dpi=120)


def worst_sheet(score: Score, samples: Sequence[Sample], count: int = 24) -> Array:
    """The faces that were missed, then those with the largest errors: labels green, results red.

    `samples` are those that were scored.
    """
    rows = sorted(score["samples"], key=lambda row: -np.inf if row["error"] is None else -row["error"])[
        :count
    ]
    return _sheet([_sample_tile(row, samples[row["index"]], score.get("use_image", True)) for row in rows])


def sample_sheets(samples: Sequence[Sample], score: Score, count: int) -> dict[str, Array]:
    return {"worst": worst_sheet(score, samples, count)} if "samples" in score else {}


def room_sheets(frames: Sequence[RoomFrame], score: Score, count: int) -> dict[str, Array]:
    """Missed, false and found faces. Where there are more than `count`, they are spread over the rooms."""
    groups = {
        "missed": [row for row in score["face_rows"] if not row["landmarks"]],
        "false": score["false_rows"],
        "found": [row for row in score["face_rows"] if row["landmarks"]],
    }
    sheets = {}
    for name, rows in groups.items():
        if rows:
            picks = np.linspace(0, len(rows) - 1, min(count, len(rows))).round().astype(int)
            sheets[name] = _sheet([_room_tile(rows[pick], frames[rows[pick]["index"]]) for pick in picks])
    return sheets


def _sheet(tiles: list[Array]) -> Array:
    columns = min(COLUMNS, len(tiles))
    tiles = tiles + [np.zeros_like(tiles[0])] * (-len(tiles) % columns)
    return np.vstack([np.hstack(tiles[start : start + columns]) for start in range(0, len(tiles), columns)])


def _room_tile(row: Score, labelled: RoomFrame) -> Array:
    frame = labelled.load()
    corners = np.take(row["box"], [[0, 1], [2, 1], [2, 3], [0, 3]]) if "box" in row else np.empty((0, 2))
    caption = f"{row['distance']:.1f} m" if row.get("distance") else ""
    return _tile(to_picture(frame.image, frame.depth), corners, row, caption)


def _sample_tile(row: Score, sample: Sample, use_image: bool) -> Array:
    image, depth = sample.load()
    picture = to_picture(image if use_image or depth is None else None, depth)
    truth = _true_pixels(sample, on_image=use_image and image is not None)
    return _tile(picture, truth, row, "not found" if row["error"] is None else f"{row['error']:.3g}")


def _tile(picture: Array, truth: Array, row: Score, caption: str) -> Array:
    found = np.reshape(row.get("landmarks", []), (-1, 2))
    shown = np.vstack([truth, found])
    left, top, right, bottom = extent(shown) if len(shown) else (0, 0, *picture.shape[1::-1])
    zoom = TILE / (1.6 * max(right - left, bottom - top) if len(shown) > 1 else picture.shape[0] / 2)
    shift = TILE / 2 - zoom * np.array([left + right, top + bottom]) / 2
    tile = cv2.warpAffine(picture, np.column_stack([zoom * np.eye(2), shift]), (TILE, TILE))
    draw_points(tile, zoom * truth + shift, TRUE, 1.5)
    draw_points(tile, zoom * found + shift, FOUND, 1.5)
    draw_text(tile, row["name"][-34:], (2, 0), WHITE)
    draw_text(tile, caption, (2, TILE), WHITE)
    return tile


def _true_pixels(sample: Sample, on_image: bool) -> Array:
    camera = sample.camera
    points = sample.position if sample.points is None else sample.points
    if sample.landmarks is not None and (on_image or points is None):
        return sample.landmarks
    if points is None or camera is None:
        return np.empty((0, 2))
    if on_image and isinstance(camera, Rig):
        return camera.image_camera.project(points @ camera.rotation.T + camera.translation).reshape(-1, 2)
    return depth_camera(camera).project(points).reshape(-1, 2)
