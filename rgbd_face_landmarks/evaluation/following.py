"""Tracking on real recordings: at slow rates against `detect`, and who is who."""

from collections.abc import Sequence
from itertools import count

import numpy as np

from ..datasets.rooms import RoomFrame
from ..datasets.sample import Box, Sample
from .rooms import matching_heads, room_for_all
from .running import inputs
from .scores import Score, Tracker, labelled, progress
from .staged import degrees_between

STEPS = (1, 6, 15, 30)  # frames: 30, 5, 2 and 1 Hz
DISAGREEMENT = 8.0  # degrees
SAME_BOX = 0.3  # intersection over union, between a head's boxes in consecutive frames


def score_slow_streams(tracker: Tracker, samples: Sequence[Sample]) -> Score:
    """How often `track` is far from `detect` on the same frame, when only every nth frame is played."""
    samples = [sample for sample in labelled(samples, "stamp")[0] if sample.sequence == samples[0].sequence]
    single = [tracker.detect(*inputs(sample, True)) for sample in progress(samples, "detecting")]
    score: Score = {"count": sum(map(bool, single)), "found": {}, "over_8_deg": {}, "worst_deg": {}}
    for step in progress(STEPS, "slow streams"):
        gaps = []
        for first in range(step):
            tracker.reset()
            for sample, detected in zip(samples[first::step], single[first::step], strict=True):
                tracked = tracker.track(*inputs(sample, True), sample.stamp or 0.0)
                if tracked and detected:
                    gaps.append(degrees_between(tracked[0].rotation, detected[0].rotation))
        name = f"every {step}"
        score["found"][name] = len(gaps) / max(score["count"], 1)
        score["over_8_deg"][name] = sum(gap > DISAGREEMENT for gap in gaps)
        score["worst_deg"][name] = max(gaps, default=None)
    return score


def score_ids(tracker: Tracker, frames: Sequence[RoomFrame]) -> Score:
    """`track` through one room's consecutive frames. Labelled boxes that overlap are taken for one person.

    An id has `passed` when it moves between two people who were both in one of those two frames.
    """
    people = _people(frames)
    last_of_id: dict[int, tuple[int, int]] = {}  # its person, and the frame
    id_of_person: dict[int, int] = {}
    passed = renumbered = on_backs = found = 0
    tracker.reset()
    with room_for_all(tracker):
        for index, room in enumerate(progress(frames, "following")):
            frame, matched = room.load(), set()
            for face in tracker.track(frame.image, frame.depth, frame.camera, frame.stamp):
                heads = matching_heads(face.box, room.heads)
                if not heads:
                    continue
                head = max(heads, key=lambda head: _overlap(head.box, face.box))
                matched.add(head)
                on_backs += head.kind == "back"
                person = people[index][room.heads.index(head)]
                other, then = last_of_id.get(face.id, (person, index))
                passed += other != person and (other in people[index] or person in people[then])
                renumbered += id_of_person.get(person, face.id) != face.id
                last_of_id[face.id], id_of_person[person] = (person, index), face.id
            found += sum(head.kind == "face" for head in matched)
    faces = sum(head.kind == "face" for frame in frames for head in frame.heads)
    return {
        "found": found / faces if faces else None,
        "ids": len(last_of_id),
        "passed": passed,
        "renumbered": renumbered,
        "faces_on_backs": on_backs,
    }


def _people(frames: Sequence[RoomFrame]) -> list[list[int]]:
    """A number for each labelled head. It lasts while two boxes are each other's best overlap."""
    numbers = count()
    people = [[next(numbers) for _ in frame.heads] for frame in frames]
    for index in range(1, len(frames)):
        now, before = frames[index].heads, frames[index - 1].heads
        overlaps = np.array([[_overlap(new.box, old.box) for old in before] for new in now])
        for new, old in enumerate(overlaps.argmax(axis=1) if overlaps.size else ()):
            if overlaps[new, old] > SAME_BOX and overlaps[:, old].argmax() == new:
                people[index][new] = people[index - 1][old]
    return people


def _overlap(first: Box, second: Box) -> float:
    corners = np.reshape([first, second], (2, 2, 2))
    shared = np.maximum(corners[:, 1].min(axis=0) - corners[:, 0].max(axis=0), 0).prod()
    return float(shared / (np.ptp(corners, axis=1).prod(axis=1).sum() - shared))
