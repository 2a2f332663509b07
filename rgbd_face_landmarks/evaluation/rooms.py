"""How many of the people in real rooms are found, and how many faces are made up."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from ..base.arrays import Array
from ..base.geometry.camera import Rig
from ..base.geometry.depth import millimetres
from ..datasets.rooms import HeadBox, RoomFrame
from ..datasets.sample import Box, extent
from ..face import Face
from ..sources.calibration.files import depth_camera
from ..sources.frame import Frame
from .scores import Score, Tracker, progress

PLACES = 8  # max_faces while a room is scored
CENTRES_WITHIN = 0.6  # of the larger box's longer side
SIDES_WITHIN = 2.5  # a factor


@contextmanager
def room_for_all(tracker: Tracker) -> Iterator[None]:
    usual, tracker.max_faces = tracker.max_faces, PLACES
    try:
        yield
    finally:
        tracker.max_faces = usual


def score_rooms(tracker: Tracker, frames: Sequence[RoomFrame], use_image: bool = True) -> Score:
    """`found` is the share of `face` rows that `detect` matches. A false face matches no row, or a `back`."""
    rows: list[Score] = []
    false: list[Score] = []
    with room_for_all(tracker):
        for index, labelled in enumerate(progress(frames, "searching rooms")):
            frame = labelled.load()
            image, camera = (frame.image, frame.camera) if use_image else (None, depth_camera(frame.camera))
            results = [
                _in_image(face, frame, use_image) for face in tracker.detect(image, frame.depth, camera)
            ]
            place = {"index": index, "room": labelled.room, "name": f"{labelled.room}/{labelled.name}"}
            boxes = [head.box for head in labelled.heads if head.kind == "face"]
            for box, distance in zip(boxes, _distances(frame, boxes), strict=True):
                hit: list[list[float]] = next(
                    (points.tolist() for points in results if matches(extent(points), box)), []
                )
                rows.append(place | {"box": box, "distance": distance, "landmarks": hit})
            for points in results:
                kinds = {head.kind for head in matching_heads(extent(points), labelled.heads)}
                if kinds <= {"back"}:
                    false.append(place | {"on_back": bool(kinds), "landmarks": points.tolist()})
    rooms = dict.fromkeys(frame.room for frame in frames)
    bands = sorted({int(row["distance"]) for row in rows if row["distance"]})
    return {
        "found": _share(rows),
        "faces": len(rows),
        "false_faces": len(false),
        "false_on_backs": sum(row["on_back"] for row in false),
        "frames": len(frames),
        "found_by_room": {room: _share([row for row in rows if row["room"] == room]) for room in rooms},
        "false_by_room": {room: sum(row["room"] == room for row in false) for room in rooms},
        "found_by_distance": {
            f"{band}-{band + 1} m": _share([r for r in rows if r["distance"] and int(r["distance"]) == band])
            for band in bands
        },
        "use_image": use_image,
        "face_rows": rows,
        "false_rows": false,
    }


def matches(first: Box, second: Box) -> bool:
    corners = np.reshape([first, second], (2, 2, 2))
    sides = np.ptp(corners, axis=1).max(axis=1)
    apart = np.linalg.norm(corners[0].mean(axis=0) - corners[1].mean(axis=0))
    return bool(apart <= CENTRES_WITHIN * sides.max() and sides.max() <= SIDES_WITHIN * sides.min())


def matching_heads(box: Box, heads: Sequence[HeadBox]) -> list[HeadBox]:
    return [head for head in heads if matches(box, head.box)]


def _share(rows: Sequence[Score]) -> float | None:
    return sum(bool(row["landmarks"]) for row in rows) / len(rows) if rows else None


def _in_image(face: Face, frame: Frame, use_image: bool) -> Array:
    """The labels are in the image, and a face from depth alone is in the depth camera's frame."""
    rig = frame.camera
    if use_image or not isinstance(rig, Rig):
        return face.landmarks
    return rig.image_camera.project(face.points @ rig.rotation.T + rig.translation)


def _distances(frame: Frame, boxes: Sequence[Box]) -> list[float | None]:
    """Each box's depth in metres: the nearer quartile in its middle, which may show some wall too."""
    if not boxes:
        return []
    depth, rig = millimetres(frame.depth), frame.camera
    rows, columns = np.nonzero(depth[::2, ::2])
    pixels, z = 2.0 * np.column_stack([columns, rows]), depth[2 * rows, 2 * columns] / 1000
    if isinstance(rig, Rig):
        points = rig.depth_camera.rays(pixels) * z[:, None]
        pixels = rig.image_camera.project(points @ rig.rotation.T + rig.translation)
    corners = np.reshape(boxes, (-1, 2, 2))
    inside = [z[(abs(pixels - (low + high) / 2) <= (high - low) / 3).all(axis=1)] for low, high in corners]
    return [float(np.quantile(values, 0.25)) if len(values) else None for values in inside]
