"""Step 3: the starts from which a head is examined, the likeliest first.

They are made one at a time, so those after a sure result cost nothing.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

from ..base.arrays import Array
from ..base.geometry.linear import undo
from ..base.geometry.window import Window, window_around
from ..model.decision import WITHOUT_DEPTH
from ..model.stages import WholeModel
from .detection.refiner import refined, turned
from .landmarks.reader import Reading
from .looking import best_reading, centred_reading, judge_frame, judge_proposal
from .networks.frames import frame_of
from .pose.evidence import HOPELESS, SURE, USUAL_MASS, depth_variance, promise
from .pose.head import ALL_SHOWN, Head
from .pose.points import seen_pose
from .shot import Shot

# Votes lean towards a frontal face in the middle of the hair. Yaw and pitch to the ray, and metres to the
# side:
OTHER_TURNS = ((0, 0.7, 0), (0, -0.7, 0), (0.4, 0, 0.02), (-0.4, 0, -0.02), (0.9, 0, 0), (-0.9, 0, 0))
DEPTH_LEADS = 1.5  # metres, within which depth can carry a calm face between readings
TRACK_VARIANCE = 3 * math.radians(5) ** 2


class Start(NamedTuple):
    """What depth, or the frame before, says of a head; and what the image says, if it shows the face."""

    pose: Array  # (3, 4) in the depth camera's frame
    window: Window
    variance: float = math.inf  # the trace of the covariance of the pose's rotation
    verified: float = 0.0  # the depth verifier's score
    mass: float = USUAL_MASS
    reading: Reading | None = None
    judged: float = 0.0  # the judge's log-odds
    by_depth: bool = False  # whether depth places the head, and the image only shows it
    carried: bool = False  # whether the last frame's reading still stands
    promise: float = math.inf  # the most log-odds that this start, or any after it, can come to


def _refined(model: WholeModel, window: Window, pose: Array, mass: float) -> Start:
    pose, verified = refined(model.detector.refiner, model.detector.verifier, window, pose)
    return Start(pose, window, depth_variance(pose.item(2, 3), verified), verified, mass)


def _from_depth(model: WholeModel, window: Window, pose: Array, mass: float, roll: float) -> Iterator[Start]:
    """Only what the verifier likes better than all before it is worth a fit."""
    yield (best := _refined(model, window, pose, mass))
    for yaw, pitch, sideways in OTHER_TURNS if mass > USUAL_MASS / 2 else ():
        start = _refined(model, window, turned(pose, yaw, pitch, sideways, roll), mass)
        if start.verified > best.verified:
            yield (best := start)


def _from_image(
    model: WholeModel, shot: Shot, pose: Array, mass: float, reading: Reading, judged: float, most: float
) -> Iterator[Start]:
    """Placed by depth if that is sure of the pose, or else by the image; and then the other way."""
    start = _refined(model, window_around(shot.depth, shot.depth_lens, pose), pose, mass)
    sure = start.variance < TRACK_VARIANCE * 4
    rough = start.pose if sure else pose, start.window, start.variance, start.verified, mass
    for by_depth in (sure, not sure):
        yield Start(*rough, reading, judged, by_depth, promise=most)


def at_proposal(
    model: WholeModel, shot: Shot, pose: Array, mass: float, roll: float, least: float = HOPELESS
) -> Iterator[Start]:
    """For a head that the forest proposes. Upright faces lie at `roll` in the image.

    A reading that cannot come to the `least` log-odds gives no start.
    """
    if shot.picture is not None:
        (judge, reader), picture, lens = model.sight, shot.picture, shot.image_lens
        judged, frames, unreadable = judge_proposal(judge, picture, lens, shot.depth_to_image, pose, roll)
        if judged + math.log(mass) > model.decision.least_judged:
            reading, most = best_reading(
                reader, picture, lens, frames, model.decision.weights, pose, mass, judged
            )
            if most > least:
                yield from _from_image(model, shot, pose, mass, reading, judged, most)
        if not unreadable:
            return
    if mass > model.decision.least_mass:
        yield from _from_depth(model, window_around(shot.depth, shot.depth_lens, pose), pose, mass, roll)


def at_sighting(model: WholeModel, shot: Shot, frame: Array, judged: float) -> Iterator[Start]:
    """For a face that the judge saw in the image itself."""
    assert shot.picture is not None
    reading = centred_reading(model.sight.reader, shot.picture, shot.image_lens, frame)
    image = judged, reading.odds, reading.error
    if (
        promise(model.decision.weights, WITHOUT_DEPTH, frame.item(2, 3), image, USUAL_MASS, 0.0)
        > HOPELESS / 2
    ):
        pose = undo(shot.depth_to_image, reading.pose)
        yield Start(pose, window_around(shot.depth, shot.depth_lens, pose), reading=reading, judged=judged)


def _may_carry(model: WholeModel, last: Head) -> bool:
    """Only where depth gives the pose, and eyes and mouth vouch for the face."""
    return (
        last.age > 2
        and last.observed.shown is ALL_SHOWN
        and last.parts is not None
        and last.coverage > 0.7
        and last.position[2] < DEPTH_LEADS
        and model.shares.landmarks < 1
    )


def at_track(
    model: WholeModel, shot: Shot, last: Head, expected: Array, roll: float, calm: bool = False
) -> Iterator[Start]:
    """For a head that was seen a frame ago. If it is `calm`, its last reading may still stand."""
    window = window_around(shot.depth, shot.depth_lens, expected)
    if shot.picture is not None:
        if calm and _may_carry(model, last):
            yield Start(expected, window, carried=True)
        frame = frame_of(seen_pose(expected, last.state, shot.depth_to_image), last.size)
        if last.lit:
            reading = centred_reading(model.sight.reader, shot.picture, shot.image_lens, frame)
            if reading.odds > HOPELESS:
                # Where the reader is sure, no other start would show the face better.
                most = 0.5 if reading.odds > SURE else math.inf
                yield Start(
                    expected, window, TRACK_VARIANCE, reading=reading, judged=reading.odds, promise=most
                )
        # The judge reaches further, after a jerk.
        judged, frame, unreadable = judge_frame(model.sight.judge, shot.picture, shot.image_lens, frame)
        if judged > model.decision.least_judged:
            reading = centred_reading(model.sight.reader, shot.picture, shot.image_lens, frame)
            if reading.odds > HOPELESS:
                yield Start(expected, window, reading=reading, judged=judged)
        if not unreadable:
            return
    if window.depth.size:
        yield from _from_depth(model, window, expected, USUAL_MASS, roll)
