"""Steps 3 to 6 for one head, and the one loop that takes new and tracked heads through them."""

import math
from collections.abc import Iterable

from ..model import decision
from ..model.stages import WholeModel
from .detection.refiner import face_score
from .detection.scan import TOO_NEAR
from .features.parts import read_parts
from .landmarks.carrying import MOST_SURPRISE, carried_landmarks, surprises
from .landmarks.locating import observe
from .pose.evidence import HOPELESS, SURE, UNSEEN, promise, weigh
from .pose.fusion import carried_on, fused_start
from .pose.head import BLIND_FIT, GUIDED_FIT, NEXT_FIT, RIGID_FIT, Head, new_head
from .pose.head_fit import Observed
from .shot import Shot
from .starts import Start

FIT_GAINS = 0.1  # the most that a fit usually adds to the verifier's score
SMALLEST, LARGEST = 0.6, 1.35  # beside the mean face: from an infant's up
LEAST_DEPTH = 0.25  # the share of a face that must have depth, for depth to say anything


def settle(model: WholeModel, shot: Shot, starts: Iterable[Start], last: Head | None = None) -> Head | None:
    """The best head that the starts lead to. `last` is the same head a frame ago."""
    best, most = None, -math.inf
    for start in starts:
        head = (
            last.successor(start.window, start.pose)
            if last
            else new_head(model.detector.head, start.window, start.pose)
        )
        examine = (
            _examine_in_the_light if start.reading else _carry_on if start.carried else _examine_in_the_dark
        )
        if (odds := examine(model, shot, start, head, last)) > most:
            best, most = head, odds
        if most > min(SURE, start.promise - 0.5):
            break
    return best


def _examine_in_the_light(
    model: WholeModel, shot: Shot, start: Start, head: Head, last: Head | None
) -> float:
    reading, shape = start.reading, model.detector.head
    assert reading is not None
    head.pose, head.state, from_image, head.size = fused_start(
        shape,
        head.window,
        shot.depth_to_image,
        reading.pose,
        start.pose,
        start.variance,
        head.state,
        start.by_depth,
    )
    seen_before = last is not None and last.lit and math.isfinite(start.variance)
    if last and seen_before:
        head.pose = carried_on(last.pose, last.observed.rotation, from_image)
    else:
        head.memory = 0.0
    observe(model, shot, head, reading, from_image)
    head.fit(shape, NEXT_FIT if seen_before else GUIDED_FIT)
    head.question = decision.SHOWN if head.coverage > LEAST_DEPTH else decision.WITHOUT_DEPTH
    head.image = start.judged, reading.odds, reading.error
    odds, behind = _decide(model, head, (head.image, start.mass, 0.0), last)
    if head.question == decision.SHOWN:
        slipped = seen_before and _has_slipped(head, behind)
        return odds if SMALLEST < head.size < LARGEST and not slipped else -math.inf
    if last:
        # Depth can lag behind the image. But if it shows something in front, the face is someone else's.
        return -math.inf if behind < 0 and last.has_depth else odds
    # A print that returns no depth is refused; a face that is too near for the sensor is not.
    return odds if not shot.depth.size or (head.position[2] < TOO_NEAR and math.isnan(behind)) else -math.inf


def _carry_on(model: WholeModel, shot: Shot, start: Start, head: Head, last: Head | None) -> float:
    """A third of the cost of a reading. Whatever it is not sure of, it leaves to one."""
    assert last is not None and shot.picture is not None
    shape, was = model.detector.head, last.observed
    head.age, head.size, head.image = last.age, last.size, last.image
    head.fit(shape, RIGID_FIT)
    landmarks, own, gently = carried_landmarks(
        head.shape, head.state, was, (last.pose, start.pose, head.pose)
    )
    if not gently or head.coverage < last.coverage - 0.1:
        return -math.inf
    head.parts = read_parts(model.features, shot.picture, landmarks)
    eyes, lip = surprises(landmarks, head.parts.landmarks)
    if eyes > MOST_SURPRISE or False in head.parts.seen.tolist():
        return -math.inf
    head.observed = Observed(
        head.parts.landmarks, was.shown, was.error, own, was.turn_error, was.lens, was.depth_to_image
    )
    if lip > MOST_SURPRISE:
        head.fit(shape, NEXT_FIT[1:])  # the jaw has moved
    head.question = decision.SHOWN
    odds, behind = _decide(model, head, (head.image, start.mass, 0.0), last)
    return -math.inf if _has_slipped(head, behind) else odds


def _has_slipped(head: Head, behind: float) -> bool:
    """A fit that goes on from the last one can come to rest beside the face.

    The next start is a fresh one.
    """
    return abs(behind) > 0.015 + 0.005 * head.position[2] ** 2


def _examine_in_the_dark(model: WholeModel, shot: Shot, start: Start, head: Head, last: Head | None) -> float:
    head.question, hoped = decision.IN_THE_DARK, start.verified + FIT_GAINS
    if (
        promise(model.decision.weights, head.question, head.pose.item(2, 3), UNSEEN, start.mass, hoped)
        < HOPELESS
    ):
        return -math.inf
    head.fit(model.detector.head, GUIDED_FIT if last else BLIND_FIT)
    verified = face_score(model.detector.verifier, head.window, head.pose)
    return _decide(model, head, (UNSEEN, start.mass, verified), last)[0]


def _decide(
    model: WholeModel, head: Head, scores: tuple[tuple[float, float, float], float, float], last: Head | None
) -> tuple[float, float]:
    """Give the head its log-odds.

    Returns those of this frame alone, and how far behind it depth lies.
    """
    fit, prior = (
        (head.pose, head.state, head.covariance, head.coverage, head.size),
        last.odds if last else 0.0,
    )
    head.terms, odds, head.odds, behind = weigh(
        model.decision.weights, head.question, model.detector.head, head.window, fit, scores, prior
    )
    return odds, behind
