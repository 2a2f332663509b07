"""The TF tree over time, for the node and the bag reader alike. Stamps are whole nanoseconds.

It answers as tf2 does, with one difference: a camera's frame is often a little newer than the newest
odometry, and where tf2 would make it wait, this carries the motion on.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...base.arrays import Array
from .stamps import SECOND, nanoseconds

Pose = tuple[float, ...]  # x y z qx qy qz qw

KEPT = 10 * SECOND
MOST_SAMPLES = 4000  # of one link
MOST_LINKS = 1000
MOST_EXTRAPOLATION = SECOND // 5
LONGEST_REST = 2 * SECOND  # a link that stands still may be sent as rarely as this
_LOOP = SECOND  # a longer step back is a bag that was rewound
_IDENTITY: Pose = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0)


class MissingTransform(ValueError):
    """The message names the frames and the cause."""


def pose_matrix(pose: Sequence[float]) -> Array:
    """The 4x4 matrix of x, y, z, qx, qy, qz, qw."""
    x, y, z, i, j, k, w = _normalised(pose)
    return np.array(
        [
            (1 - 2 * (j * j + k * k), 2 * (i * j - k * w), 2 * (i * k + j * w), x),
            (2 * (i * j + k * w), 1 - 2 * (i * i + k * k), 2 * (j * k - i * w), y),
            (2 * (i * k - j * w), 2 * (j * k + i * w), 1 - 2 * (i * i + j * j), z),
            (0.0, 0.0, 0.0, 1.0),
        ]
    )


class _Link:
    """A frame's poses in its parent, oldest first. A static link has one."""

    def __init__(self, child: str, parent: str, static: bool) -> None:
        self.child, self.parent, self.static = child, parent, static
        self.stamps: list[int] = []
        self.poses: list[Pose] = []

    def add(self, stamp: int, pose: Pose) -> None:
        stamps, poses = self.stamps, self.poses
        if self.static or (stamps and stamp < stamps[-1] - _LOOP):
            del stamps[:], poses[:]
        place = slice(bisect_left(stamps, stamp), bisect_right(stamps, stamp))
        stamps[place], poses[place] = [stamp], [pose]
        if len(stamps) > MOST_SAMPLES or (len(stamps) > 2 and stamps[1] < stamp - KEPT):
            del stamps[0], poses[0]

    def at(self, stamp: int | None, extrapolate: bool) -> Pose:
        stamps = self.stamps
        if self.static or stamp is None or stamp == stamps[-1]:
            return self._sample(-1)
        if stamps[0] <= stamp < stamps[-1]:
            return self._between(after := bisect_right(stamps, stamp), after - 1, stamp)
        late = stamp > stamps[-1]
        nearest = len(stamps) - 1 if late else 0
        beyond = abs(stamp - stamps[nearest])
        # The speed is measured over at least as long as it is carried on, so that noise does not grow.
        if late:
            other = max(bisect_right(stamps, stamps[-1] - beyond) - 1, 0)
        else:
            other = min(bisect_left(stamps, stamps[0] + beyond), len(stamps) - 1)
        recent = self.poses[other:] if late else self.poses[: other + 1]
        at_rest = len(recent) > 1 and recent.count(recent[0]) == len(recent)
        if (extrapolate or not late) and beyond <= (LONGEST_REST if at_rest else MOST_EXTRAPOLATION):
            measured = 2 * abs(stamps[nearest] - stamps[other]) >= beyond
            return self._between(nearest, other, stamp) if measured else self._sample(nearest)
        cause = "is late: its newest stamp is {:.3f} s before" if late else "only begins {:.3f} s after"
        raise MissingTransform(
            f"{self._name()} {cause.format(beyond / SECOND)} the camera's"
            + ("; do both use the same clock?" if beyond > 6 * KEPT else "")
        )

    def _name(self) -> str:
        return f"the transform from '{self.parent}' to '{self.child}'"

    def _sample(self, index: int) -> Pose:
        try:
            return _normalised(self.poses[index])
        except ValueError as error:
            raise MissingTransform(f"{self._name()} is broken: {error}") from None

    def _between(self, first: int, second: int, stamp: int) -> Pose:
        share = (stamp - self.stamps[first]) / (self.stamps[second] - self.stamps[first])
        return _blended(self._sample(first), self._sample(second), share)


class Transforms:
    """Keeps the last ten seconds of each link."""

    def __init__(self) -> None:
        self._links: dict[str, _Link] = {}  # by child

    def add_static(self, message: Any) -> None:
        """A TFMessage from /tf_static."""
        self.add(message, static=True)

    def add(self, message: Any, static: bool = False) -> None:
        """A TFMessage from /tf."""
        for each in message.transforms:
            header, shift, turn = each.header, each.transform.translation, each.transform.rotation
            child, parent = each.child_frame_id.lstrip("/"), header.frame_id.lstrip("/")
            link = self._links.get(child)
            if link is None or link.parent != parent or link.static != static:
                if link is None and len(self._links) == MOST_LINKS:
                    stalest = min(self._links.values(), key=lambda old: (old.static, old.stamps[-1]))
                    del self._links[stalest.child]
                link = self._links[child] = _Link(child, parent, static)
            link.add(nanoseconds(header.stamp), (shift.x, shift.y, shift.z, turn.x, turn.y, turn.z, turn.w))

    def lookup(self, target: str, source: str, stamp: int | None = None, extrapolate: bool = True) -> Array:
        """The 4x4 pose of `source` in `target`: at `stamp`, or else from the newest of each link."""
        return pose_matrix(self.pose(target, source, stamp, extrapolate))

    def pose(self, target: str, source: str, stamp: int | None = None, extrapolate: bool = True) -> Pose:
        """As `lookup`, in numbers that are cheap to compare. Raises MissingTransform."""
        up, down = self._path(target.lstrip("/"), source.lstrip("/"))
        pose = _IDENTITY
        for link in up:
            pose = _composed(link.at(stamp, extrapolate), pose)
        for link in down:
            pose = _composed(_inverse(link.at(stamp, extrapolate)), pose)
        return pose

    def is_static(self, target: str, source: str) -> bool:
        """Whether /tf_static alone connects the two, so that /tf need not be listened to."""
        children = self.children_between(target, source)
        return bool(children) and all(self._links[child].static for child in children)

    def children_between(self, target: str, source: str) -> list[str]:
        """The child frames of the links that connect the two; none if nothing does."""
        try:
            up, down = self._path(target.lstrip("/"), source.lstrip("/"))
        except MissingTransform:
            return []
        return [link.child for link in up + down]

    def _path(self, target: str, source: str) -> tuple[list[_Link], list[_Link]]:
        """The links from `source` up to the nearest shared frame, and from there down to `target`."""
        above_source, above_target = self._ancestors(source), self._ancestors(target)
        for height, frame in enumerate(above_source):
            if frame in above_target:
                down = reversed(above_target[: above_target.index(frame)])
                return [self._links[up] for up in above_source[:height]], [self._links[up] for up in down]
        known = {*self._links, *(link.parent for link in self._links.values())}
        if not known:
            cause = "nothing has arrived on /tf or /tf_static"
        elif unknown := [frame for frame in (target, source) if frame not in known]:
            roots = ", ".join(sorted(known - self._links.keys())[:5])
            cause = f"TF has no frame '{unknown[0]}' (its trees start at {roots})"
        else:
            cause = f"they are in separate trees, under '{above_target[-1]}' and '{above_source[-1]}'"
        raise MissingTransform(f"no transform from '{target}' to '{source}': {cause}")

    def _ancestors(self, frame: str) -> list[str]:
        """`frame` and those above it, nearest first."""
        frames = [frame]
        while (link := self._links.get(frames[-1])) and link.parent not in frames:
            frames.append(link.parent)
        return frames


def _normalised(pose: Sequence[float]) -> Pose:
    length = math.hypot(*pose[3:])
    if len(pose) != 7 or not (math.isfinite(sum(pose)) and abs(length - 1) <= 0.05):
        raise ValueError(f"a transform must be x, y, z and a unit quaternion x, y, z, w, not {list(pose)}")
    x, y, z, i, j, k, w = pose
    return x, y, z, i / length, j / length, k / length, w / length


def _composed(outer: Pose, inner: Pose) -> Pose:
    (x, y, z, i, j, k, w), (u, v, t, a, b, c, d) = outer, inner
    p, q, r = 2 * (j * t - k * v), 2 * (k * u - i * t), 2 * (i * v - j * u)
    return (
        x + u + w * p + j * r - k * q,
        y + v + w * q + k * p - i * r,
        z + t + w * r + i * q - j * p,
        w * a + i * d + j * c - k * b,
        w * b + j * d + k * a - i * c,
        w * c + k * d + i * b - j * a,
        w * d - i * a - j * b - k * c,
    )


def _inverse(pose: Pose) -> Pose:
    x, y, z, i, j, k, w = pose
    return _composed((0.0, 0.0, 0.0, -i, -j, -k, w), (-x, -y, -z, 0.0, 0.0, 0.0, 1.0))


def _blended(first: Pose, second: Pose, share: float) -> Pose:
    """Along the straight line and the shortest arc, also for a share outside 0 to 1."""
    cosine = sum(a * b for a, b in zip(first[3:], second[3:], strict=True))
    angle = max(math.acos(min(abs(cosine), 1.0)), 1e-9)
    own, other = (math.sin(part * angle) / math.sin(angle) for part in (1 - share, share))
    other = other if cosine >= 0 else -other
    return (
        *(a + share * (b - a) for a, b in zip(first[:3], second[:3], strict=True)),
        *(own * a + other * b for a, b in zip(first[3:], second[3:], strict=True)),
    )
