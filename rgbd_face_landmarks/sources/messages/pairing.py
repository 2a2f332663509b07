"""Pairs image and depth messages by their nearest stamps, as soon as both have arrived."""

import math
import statistics
from collections import deque
from itertools import pairwise
from typing import Any, NamedTuple

QUEUE_LENGTH = 10
USUAL_PERIOD = 1 / 30
LARGEST_AUTOMATIC_GAP = 0.05
# Within half a period no later message can be nearer, so nothing has to wait. The rest allows for jitter.
_HALF_A_FRAME = 0.52


def seconds(stamp: Any) -> float:
    return stamp.sec + stamp.nanosec / 1e9


class Pair(NamedTuple):
    image: Any | None
    depth: Any
    arrival: float

    @property
    def stamp(self) -> Any | None:
        """The image's header stamp, else the depth's. None when the driver leaves both at zero."""
        stamps = (message.header.stamp for message in (self.image, self.depth) if message is not None)
        return next((stamp for stamp in stamps if stamp.sec or stamp.nanosec), None)


class _Waiting(NamedTuple):
    message: Any
    stamp: float
    arrival: float


class _Stream:
    def __init__(self) -> None:
        self.waiting: deque[_Waiting] = deque(maxlen=QUEUE_LENGTH)
        self.times: deque[float] = deque(maxlen=6)

    def note(self, time: float) -> None:
        if self.times and time < self.times[-1]:  # a bag looped or was rewound
            self.waiting.clear()
            self.times.clear()
        self.times.append(time)

    def period(self) -> float:
        steps = [later - earlier for earlier, later in pairwise(self.times) if later > earlier]
        return statistics.median_low(steps) if steps else USUAL_PERIOD


class Pairer:
    """`max_gap` is in seconds; 0 means half a frame. Messages with zero stamps are paired by arrival."""

    def __init__(self, max_gap: float = 0.0, by_arrival: bool = False) -> None:
        self.max_gap = max_gap
        self.by_arrival = by_arrival
        self.smallest_miss = math.inf  # the nearest that two messages have come since the last pair
        self._images, self._depths = _Stream(), _Stream()

    @property
    def tolerance(self) -> float:
        if self.max_gap:
            return self.max_gap
        return min(_HALF_A_FRAME * min(self._images.period(), self._depths.period()), LARGEST_AUTOMATIC_GAP)

    def add_image(self, message: Any, arrival: float) -> Pair | None:
        depth = self._match(message, arrival, self._images, self._depths)
        return None if depth is None else Pair(message, depth, arrival)

    def add_depth(self, message: Any, arrival: float) -> Pair | None:
        image = self._match(message, arrival, self._depths, self._images)
        return None if image is None else Pair(image, message, arrival)

    def _match(self, message: Any, arrival: float, own: _Stream, other: _Stream) -> Any | None:
        new = _Waiting(message, 0.0 if self.by_arrival else seconds(message.header.stamp), arrival)
        own.note(new.stamp or arrival)
        gaps = [
            abs(new.stamp - old.stamp) if new.stamp and old.stamp else abs(arrival - old.arrival)
            for old in other.waiting
        ]
        gap = min(gaps, default=math.inf)
        if not gaps or gap > self.tolerance:
            self.smallest_miss = min(self.smallest_miss, gap)
            own.waiting.append(new)
            return None
        # Whatever is older than a pair is of no more use. Of equal stamps, the newest wins.
        for _ in range(len(gaps) - gaps[::-1].index(gap)):
            partner = other.waiting.popleft()
        own.waiting.clear()
        self.smallest_miss = math.inf
        return partner.message
