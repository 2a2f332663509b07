"""Steps 3 to 6 for one head, and the one loop that takes new and tracked heads through them."""

from collections.abc import Iterable

from ..model import decision
from ..model.stages import WholeModel
from .detection.refiner import face_score
from .detection.scan import TOO_NEAR
from .landmarks.locating import observe
from .pose import evidence
from .pose.fusion import fused_start
from .pose.head import FIRST_FIT, GUIDED_FIT, NEXT_FIT, Head, new_head
from .pose.head_fit import compare_depth
from .shot import Shot
from .starts import Start

SURE = 3.0  # log-odds at which no further start is tried, and the most that a track carries to the next frame
FIT_GAINS = 0.1  # the most that a fit usually adds to the verifier's score
SMALLEST, LARGEST = 0.6, 1.35  # beside the mean face: from an infant's up
LEAST_DEPTH = 0.25  # the share of a face that must have depth, for depth to say anything
MAX_MEMORY = 60.0


def settle(model: WholeModel, shot: Shot, starts: Iterable[Start], last: Head | None = None) -> Head | None:
    """The best head that the starts lead to. `last` is the same head a frame ago."""
    best = None
    for start in starts:
        head = new_head(model.detector.head, start.window, start.pose)
        if last:
            head.state[:], head.memory = last.state, min(last.memory + 2, MAX_MEMORY) * last.has_depth
            head.age, head.offsets = (last.age + 1) * last.lit, last.offsets
        examine = _examine_in_the_dark if start.reading is None else _examine_in_the_light
        if examine(model, shot, start, head, last) and head.is_sound():
            head.odds = evidence.log_odds(model.decision.weights, head.terms, head.question, 0.0)
            best = head if best is None or head.odds > best.odds else best
            if best.odds > min(SURE, start.promise - 0.5):
                break
    if best and last:
        best.odds = evidence.log_odds(model.decision.weights, best.terms, best.question, min(last.odds, SURE))
    return best


def _examine_in_the_light(model: WholeModel, shot: Shot, start: Start, head: Head, last: Head | None) -> bool:
    reading, shape = start.reading, model.detector.head
    assert reading is not None
    head.pose, from_image, head.size = fused_start(
        shape,
        head.window,
        shot.depth_to_image,
        reading.pose,
        start.pose,
        start.variance,
        head.state,
        start.by_depth,
    )
    observe(model, shot, head, reading, from_image)
    head.fit(shape, NEXT_FIT if last and start.variance < 1 else GUIDED_FIT)
    present, _, relief = compare_depth(shape, head.window, head.pose, head.size)
    distance = head.pose.item(2, 3)
    image = start.judged, reading.odds, reading.error
    head.terms = evidence.terms_of(distance, image, start.mass, 0.0, relief, head.coverage)
    if head.coverage > LEAST_DEPTH:
        head.question = decision.SHOWN
        return SMALLEST < head.size < LARGEST
    head.question = decision.WITHOUT_DEPTH
    # A print that returns no depth is refused; a face that is too near for the sensor is not.
    return last is not None or not shot.depth.size or (distance < TOO_NEAR and present < 0.5)


def _examine_in_the_dark(model: WholeModel, shot: Shot, start: Start, head: Head, last: Head | None) -> bool:
    shape, distance = model.detector.head, start.pose.item(2, 3)
    hoped = evidence.terms_of(distance, evidence.UNSEEN, start.mass, start.verified + FIT_GAINS, 1.0, 1.0)
    if evidence.log_odds(model.decision.weights, hoped, decision.IN_THE_DARK, 0.0) < evidence.HOPELESS:
        return False
    head.fit(shape, GUIDED_FIT if last else FIRST_FIT)
    verified = face_score(model.detector.verifier, head.window, head.pose)
    relief = compare_depth(shape, head.window, head.pose, 1.0)[2]
    head.terms = evidence.terms_of(distance, evidence.UNSEEN, start.mass, verified, relief, head.coverage)
    head.question = decision.IN_THE_DARK
    return True
