"""Step 1: the search of a frame for new faces."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from ..base.arrays import Array
from ..base.geometry.depth import check_unit
from ..base.geometry.linear import Point, compose, origin, undo
from ..base.limits import MAX_CANDIDATES
from ..model.stages import WholeModel
from .detection.patches import coarse_grid
from .detection.scan import TOO_NEAR, has_room_for_a_near_face, may_be_too_near, scan
from .detection.search import heads_in_grid
from .pipeline import settle
from .pose.evidence import HOPELESS
from .pose.head import Head, skull_gap
from .shot import Shot
from .starts import at_proposal, at_sighting

NEAR_EVERY = 3  # of a stream's searches look for faces that are too near for the sensor
HEAD_WIDTH = 0.14
SAME_HEAD = 0.11  # metres; no two sellions come closer
# Between the cameras, for depth to vouch for a face that the image does not cover.
MOST_TILT = math.radians(45)
FIT_SHIFTS = 0.5  # log-odds by which a fit, in moving a head, may take it past what its reading promised


class Wanted(NamedTuple):
    faces: int
    min_confidence: float
    max_distance: float  # along z
    roll: float = 0.0  # of upright faces in the image, clockwise

    def accepts(self, head: Head) -> bool:
        return head.confidence >= self.min_confidence and head.position[2] <= self.max_distance

    @property
    def least_promise(self) -> float:
        """The log-odds below which a reading is not worth a fit."""
        share = min(max(self.min_confidence, 0.001), 0.9)
        return max(math.log(share / (1 - share)) - FIT_SHIFTS, HOPELESS)


class Candidate(NamedTuple):
    """Where a face may be: a head that the forest proposes, or a frame in which the judge saw one."""

    position: Point  # in the depth camera's frame
    pose: Array  # or that frame
    mass: float = math.inf  # of a proposal's votes
    judged: float | None = None  # a frame's log-odds

    def moved(self, motion: Array) -> "Candidate":
        """As the camera sees it after a `motion`, which is small enough to serve both of a rig's cameras."""
        return self._replace(
            position=tuple((motion @ (*self.position, 1)).tolist()), pose=compose(motion, self.pose)
        )


def is_on(position: Point, head: Head) -> bool:
    """Whether a point lies on a head. A range from a face's size is rough, so nearly only its ray counts."""
    (x, y, z), (a, b, c) = position, head.position
    apart = math.hypot(x * c / z - a, y * c / z - b) if z > 0 else math.inf
    return apart < SAME_HEAD and (abs(z - c) < 1.5 * SAME_HEAD or not head.has_depth)


def are_one(head: Head, other: Head) -> bool:
    return is_on(head.position, other) or skull_gap(head.pose, other.pose) < HEAD_WIDTH


def candidates_in(model: WholeModel, shot: Shot, wanted: Wanted, turn: int = -1) -> Iterator[Candidate]:
    """About the nearest first. `turn` counts the searches of a stream."""
    quarters = round(wanted.roll / (math.pi / 2)) % 4
    grid = coarse_grid(shot.depth, shot.depth_lens) if shot.depth.size else None
    if shot.picture is not None and (
        grid is None or (max(turn, 0) % NEAR_EVERY == 0 and has_room_for_a_near_face(grid))
    ):
        farthest = min(wanted.max_distance, TOO_NEAR if grid else math.inf)
        judge, least = model.sight.judge, model.decision.least_scanned
        for frame, judged in scan(shot.picture, judge, shot.image_lens, farthest, quarters, least, turn):
            place = undo(shot.depth_to_image, frame)
            if frame.item(2, 3) < 1.3 * farthest and (grid is None or may_be_too_near(grid, place)):
                yield Candidate(origin(place), frame, judged=judged)
    if grid:
        poses, masses = heads_in_grid(model.detector.forest, grid, wanted.max_distance, quarters)
        if not len(poses):
            check_unit(shot.depth)
        count = min(len(poses), MAX_CANDIDATES)
        proposals = [Candidate(origin(pose := poses[i]), pose, masses.item(i)) for i in range(count)]
        yield from sorted(proposals, key=lambda proposal: math.hypot(*proposal.position))


def _is_in_front(shot: Shot, head: Head) -> bool:
    return (
        shot.depth_to_image.item(2, 2) > math.cos(MOST_TILT)
        and compose(shot.depth_to_image, head.pose)[2, 3] > 0
    )


def faces_among(
    model: WholeModel, shot: Shot, wanted: Wanted, candidates: Iterable[Candidate], known: Sequence[Head] = ()
) -> list[Head]:
    """The first faces that the candidates turn out to be, besides those that are `known`."""
    heads, least = list(known), wanted.least_promise
    for position, pose, mass, judged in islice(candidates, 2 * MAX_CANDIDATES):
        if heads and any(is_on(position, other) for other in heads):
            continue
        if judged is None:
            head = settle(model, shot, at_proposal(model, shot, pose, mass, wanted.roll, least))
        else:
            head = settle(model, shot, at_sighting(model, shot, pose, judged))
        if (
            head
            and wanted.accepts(head)
            and (head.lit or _is_in_front(shot, head))
            and not any(are_one(head, other) for other in heads)
        ):
            heads.append(head)
            if len(heads) - len(known) == wanted.faces:
                break
    return heads[len(known) :]


def find_faces(model: WholeModel, shot: Shot, wanted: Wanted) -> list[Head]:
    """The nearest faces in a frame."""
    return faces_among(model, shot, wanted, candidates_in(model, shot, wanted))
