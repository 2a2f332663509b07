"""Step 1: the search of a frame for new faces."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from ..base.arrays import Array
from ..base.geometry.depth import check_unit
from ..base.geometry.linear import compose, origin, undo
from ..base.limits import MAX_CANDIDATES
from ..model.stages import WholeModel
from .detection.patches import coarse_grid
from .detection.scan import TOO_NEAR, has_room_for_a_near_face, may_be_too_near, scan
from .detection.search import heads_in_grid
from .pipeline import settle
from .pose.head import Head, skull_gap
from .shot import Shot
from .starts import Start, at_proposal, at_sighting

NEAR_EVERY = 3  # of a stream's searches look for faces that are too near for the sensor
HEAD_WIDTH = 0.14
SAME_HEAD = 0.11  # metres; no two sellions come closer
MOST_TILT = math.radians(
    45
)  # between the cameras, for depth to vouch for a face that the image does not cover


class Wanted(NamedTuple):
    faces: int
    min_confidence: float
    max_distance: float  # along z
    roll: float = 0.0  # of upright faces in the image, clockwise

    def accepts(self, head: Head) -> bool:
        return head.confidence >= self.min_confidence and head.pose.item(2, 3) <= self.max_distance


def gap(first: Array, second: Array) -> float:
    """The distance between two poses' origins."""
    return math.dist(origin(first), origin(second))


def is_on(pose: Array, head: Head) -> bool:
    """Whether a pose lies on a head. A range from a face's size is rough, so nearly only its ray counts."""
    (x, y, z), (a, b, c) = origin(pose), origin(head.pose)
    apart = math.hypot(x * c / z - a, y * c / z - b) if z > 0 else math.inf
    return apart < SAME_HEAD and (abs(z - c) < 1.5 * SAME_HEAD or not head.has_depth)


def are_one(head: Head, other: Head) -> bool:
    return is_on(head.pose, other) or skull_gap(head.pose, other.pose) < HEAD_WIDTH


def _candidates(
    model: WholeModel, shot: Shot, wanted: Wanted, turn: int
) -> Iterator[tuple[Array, Iterator[Start]]]:
    """The place of each, and its starts; about the nearest first."""
    quarters = round(wanted.roll / (math.pi / 2)) % 4
    grid = coarse_grid(shot.depth, shot.depth_lens) if shot.depth.size else None
    if shot.picture is not None and (
        grid is None or (max(turn, 0) % NEAR_EVERY == 0 and has_room_for_a_near_face(grid))
    ):
        farthest, least = (
            min(wanted.max_distance, TOO_NEAR if grid else math.inf),
            model.decision.least_scanned,
        )
        for frame, judged in scan(
            shot.picture, model.sight.judge, shot.image_lens, farthest, quarters, least, turn
        ):
            place = undo(shot.depth_to_image, frame)
            if frame.item(2, 3) < 1.3 * farthest and (grid is None or may_be_too_near(grid, place)):
                yield place, at_sighting(model, shot, frame, judged)
    if grid:
        poses, masses = heads_in_grid(model.detector.forest, grid, wanted.max_distance, quarters)
        if not len(poses):
            check_unit(shot.depth)
        proposals = [(poses[i], masses.item(i)) for i in range(min(len(poses), MAX_CANDIDATES))]
        for pose, mass in sorted(proposals, key=lambda proposal: math.hypot(*origin(proposal[0]))):
            yield pose, at_proposal(model, shot, pose, mass, wanted.roll)


def _is_in_front(shot: Shot, head: Head) -> bool:
    return (
        shot.depth_to_image.item(2, 2) > math.cos(MOST_TILT)
        and compose(shot.depth_to_image, head.pose)[2, 3] > 0
    )


def find_faces(
    model: WholeModel, shot: Shot, wanted: Wanted, known: list[Head], turn: int = -1
) -> list[Head]:
    """The nearest faces besides those that are `known`. `turn` counts the searches of a stream."""
    found: list[Head] = []
    for examined, (place, starts) in enumerate(_candidates(model, shot, wanted, turn)):
        if not any(is_on(place, other) for other in known + found):
            head = settle(model, shot, starts)
            if (
                head
                and wanted.accepts(head)
                and (head.lit or _is_in_front(shot, head))
                and not any(are_one(head, other) for other in known + found)
            ):
                found.append(head)
        if len(found) == wanted.faces or examined == 2 * MAX_CANDIDATES:
            break
    return found
