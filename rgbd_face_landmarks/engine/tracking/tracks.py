"""Who is who: tracks keep their ids while they are followed, and for a while after they are lost."""

import itertools
import math
from dataclasses import dataclass, field

import numpy as np

from ...base.arrays import Array
from ...base.geometry.linear import compose, origin, rotate, squared_up
from ...base.kernels import kernel
from ..finding import are_one
from ..pose.head import Head, skull_gap
from .looks import UNLIKE, unlikeness
from .smoothing import OneEuro

# Metres from where a lost face should be, within which it gets its id back: at once, and more each second.
REACH, REACH_PER_SECOND, MOST_REACH = 0.25, 0.5, 0.8
CLEARLY = 0.12  # metres by which a claim must beat its rival
MOST_CARRIED, FADING = 3.3, 0.3  # log-odds that a face takes into the next frame; seconds in which they fade
COASTING = 0.6  # seconds for which a lost face is taken to keep its speed
MAX_ABSENCE, MAX_LOST = 60.0, 64  # seconds without a face, even if it is hidden or out of view; and tracks
STILL = np.eye(3, 4)


@kernel
def _predict(pose: Array, velocity: Array, motion: Array, seconds: float) -> tuple[Array, Array]:
    """Take `velocity` into the next frame's axes. Returns the pose there, and where its speed takes it."""
    still = squared_up(compose(motion, pose))
    expected = still.copy()
    velocity[0], velocity[1], velocity[2] = rotate(motion, velocity[0], velocity[1], velocity[2])
    for k in range(3):
        expected[k, 3] += velocity[k] * seconds
    return still, expected


@kernel
def _update_velocity(velocity: Array, before: Array, after: Array, seconds: float) -> None:
    """A change that noise explains is followed slowly, and a larger one at once."""
    change = 0.0
    for k in range(3):
        change += (after[k, 3] - before[k, 3] - velocity[k] * seconds) ** 2
    share = max(1 - math.exp(-seconds / 0.1), change / (change + (0.012 * after[2, 3]) ** 2))
    for k in range(3):
        velocity[k] += share * ((after[k, 3] - before[k, 3]) / seconds - velocity[k])


@dataclass(eq=False, slots=True)
class Track:
    """All poses are in the depth camera's frame of the moment."""

    id: int
    head: Head  # as it was last seen
    pose: Array  # where it was last known to be
    expected: Array  # where its speed has taken it since
    look: Array | None = None
    velocity: Array = field(default_factory=lambda: np.zeros(3))
    smoother: OneEuro = field(default_factory=OneEuro)
    absent: float = 0.0  # seconds since its face was seen
    missed: float = 0.0  # those in which it should have shown

    def advance(self, motion: Array | None, interval: float) -> None:
        """On to the next frame.

        `motion` takes the last frame's coordinates to its, if the camera's pose is known.
        """
        self.absent += interval
        self.head.odds = min(self.head.odds, MOST_CARRIED) * math.exp(-interval / FADING)
        seconds = min(self.absent, COASTING)
        self.pose, self.expected = _predict(
            self.pose, self.velocity, STILL if motion is None else motion, seconds
        )
        self.smoother.advance(motion, interval)

    def move(self, head: Head) -> None:
        _update_velocity(self.velocity, self.pose, head.pose, self.absent)
        self.head, self.pose, self.absent, self.missed = head, head.pose, 0.0, 0.0

    def miss(self, head: Head) -> float:
        """The metres between a head and where this one is expected."""
        return math.dist(origin(self.expected), head.position)

    def stop(self) -> None:
        self.velocity[:], self.expected = 0, self.pose

    def claim(self, head: Head, look: Array | None) -> float:
        """How far a new head is from being this one, in metres; infinite if it cannot be."""
        # Someone who stopped while hidden is not where their speed would have taken them.
        apart = min(skull_gap(self.expected, head.pose), skull_gap(self.pose, head.pose) + 0.1)
        reach = min(REACH + REACH_PER_SECOND * max(self.missed, min(self.absent, 0.3)), MOST_REACH)
        reach += 0.0 if head.has_depth and self.head.has_depth else 0.15 * head.distance
        unlike = unlikeness(self.look, look) / UNLIKE
        return apart + 0.3 * unlike if apart < reach and unlike < 1 else math.inf


class Tracks:
    def __init__(self) -> None:
        self.live: list[Track] = []
        self.lost: list[Track] = []
        self._ids = itertools.count(1)

    @property
    def heads(self) -> list[Head]:
        """Of the live tracks."""
        return [track.head for track in self.live]

    def clear(self) -> None:
        """Ids go on counting, so that none is ever used for two people."""
        self.live, self.lost = [], []

    def forget(self, remember_for: float) -> None:
        longest = max(MAX_ABSENCE, remember_for)
        self.lost = [t for t in self.lost if t.missed <= remember_for and t.absent <= longest][-MAX_LOST:]

    def keep(self, followed: dict[Track, Head]) -> None:
        """Move the followed tracks, and lose the rest. Of two on one head, the one that jumped loses."""
        kept: list[Track] = []
        if len(followed) > 1:
            followed = dict(sorted(followed.items(), key=lambda pair: pair[0].miss(pair[1])))
        for track, head in followed.items():
            if not any(are_one(head, other.head) for other in kept):
                track.move(head)
                kept.append(track)
        self.live, self.lost = kept, self.lost + [track for track in self.live if track not in kept]

    def keep_nearest(self, count: int) -> None:
        if len(self.live) > 1:
            self.live.sort(key=lambda track: track.head.distance)
            self.live, self.lost = self.live[:count], self.lost + self.live[count:]

    def admit(self, heads: list[Head], looks: list[Array | None]) -> None:
        """A new head takes the id of the lost track that is clearly its own, or else a new id."""
        claims = np.array(
            [[track.claim(*new) for track in self.lost] for new in zip(heads, looks, strict=True)]
        )
        owners: dict[int, Track] = {}
        while claims.size and math.isfinite(least := claims.min()):
            row, column = divmod(int(claims.argmin()), claims.shape[1])
            claims[row, column] = math.inf
            # A rival counts only if nothing else suits it as well.
            rivals = [
                c for c in np.flatnonzero(claims[row] < least + CLEARLY) if claims[:, c].argmin() == row
            ]
            rivals += [
                r for r in np.flatnonzero(claims[:, column] < least + CLEARLY) if claims[r].argmin() == column
            ]
            if not rivals:
                owners[row] = self.lost[column]
            claims[row], claims[:, column] = math.inf, math.inf
        for index, (head, look) in enumerate(zip(heads, looks, strict=True)):
            if track := owners.get(index):
                self.lost.remove(track)
                track.move(head)
                track.smoother = OneEuro()
            self.live.append(track or Track(next(self._ids), head, head.pose, head.pose, look))
            head.phase = self.live[-1].id
