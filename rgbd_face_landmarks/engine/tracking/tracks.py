"""Who is who: tracks keep their ids while they are followed, and for a while after they are lost."""

import itertools
import math
from dataclasses import dataclass, field

import numpy as np

from ...base.arrays import Array
from ...base.kernels import kernel
from ..pose.head import Head
from .smoothing import OneEuro

SAME_HEAD = 0.11  # metres; no two sellions come closer
REMEMBERED_FOR = 1.2  # seconds
# Metres from where a lost face should be, within which it gets its id back.
REACH, REACH_PER_SECOND = 0.2, 0.5


def gap(first: Array, second: Array) -> float:
    """The distance between two poses' origins."""
    return math.dist(first[:, 3].tolist(), second[:, 3].tolist())


@kernel
def _carried_on(pose: Array, velocity: Array, seconds: float) -> Array:
    later = pose.copy()
    for k in range(3):
        later[k, 3] += velocity[k] * seconds
    return later


@kernel
def _update_velocity(velocity: Array, before: Array, after: Array, seconds: float) -> None:
    for k in range(3):
        velocity[k] = (velocity[k] + (after[k, 3] - before[k, 3]) / seconds) / 2


@dataclass(eq=False)
class Track:
    id: int
    head: Head
    stamp: float  # when it was last seen
    velocity: Array = field(default_factory=lambda: np.zeros(3))
    smoother: OneEuro = field(default_factory=OneEuro)

    def expected_pose(self, stamp: float) -> Array:
        return _carried_on(self.head.pose, self.velocity, stamp - self.stamp)

    def move(self, head: Head, stamp: float) -> None:
        interval = stamp - self.stamp
        if interval > 0.004:  # frames stamped on arrival can come in bursts
            _update_velocity(self.velocity, self.head.pose, head.pose, interval)
        self.head, self.stamp = head, stamp


class Tracks:
    def __init__(self) -> None:
        self.live: list[Track] = []
        self.lost: list[Track] = []
        self._ids = itertools.count(1)

    def clear(self) -> None:
        """Ids go on counting, so that none is ever used for two people."""
        self.live, self.lost = [], []

    def keep(self, followed: dict[Track, Head], stamp: float) -> None:
        """Move the followed tracks, and lose the rest. Of two on one head, the one that jumped loses."""
        kept: list[Track] = []
        if len(followed) > 1:
            followed = dict(
                sorted(followed.items(), key=lambda pair: gap(pair[0].expected_pose(stamp), pair[1].pose))
            )
        for track, head in followed.items():
            if all(gap(head.pose, other.head.pose) > SAME_HEAD for other in kept):
                track.move(head, stamp)
                kept.append(track)
        # A track lost in this frame is remembered however slow the stream is.
        remembered = [track for track in self.lost if stamp - track.stamp <= REMEMBERED_FOR][-64:]
        self.live, self.lost = kept, remembered + [track for track in self.live if track not in kept]

    def admit(self, heads: list[Head], stamp: float) -> None:
        """Newly found heads take the ids of the nearest lost tracks, or new ones."""
        claims = [
            (gap(track.expected_pose(stamp), head.pose), track, index)
            for track in self.lost
            for index, head in enumerate(heads)
        ]
        # Someone who stopped while hidden is not where their speed would have taken them.
        claims += [
            (gap(track.head.pose, heads[index].pose) + 0.1, track, index) for _, track, index in claims
        ]
        returned: dict[int, Track] = {}
        for distance, track, index in sorted(claims, key=lambda claim: claim[0]):
            within = REACH + REACH_PER_SECOND * min(stamp - track.stamp, REMEMBERED_FOR)
            if distance < within and index not in returned and track in self.lost:
                self.lost.remove(track)
                track.move(heads[index], stamp)
                track.smoother, returned[index] = OneEuro(), track
        self.live += [returned.get(i) or Track(next(self._ids), head, stamp) for i, head in enumerate(heads)]
