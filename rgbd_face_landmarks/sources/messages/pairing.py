"""Pairs image and depth messages by their nearest stamps, as soon as both have arrived."""

import math
import statistics
from collections import deque
from itertools import pairwise
from typing import Any, NamedTuple

from .stamps import seconds

USUAL_PERIOD = 1 / 30
LARGEST_AUTOMATIC_GAP = 0.05
# What one stream may have waiting for the other.
MOST_WAITING_BYTES = 512_000_000
MOST_WAITING_MESSAGES = 1000
LIVE_PATIENCE = 2.0  # seconds; a robot has no use for an older frame
# Within half a period no later message can be nearer, so nothing has to wait. The rest allows for jitter.
HALF_A_FRAME = 0.52
_OUT_OF_ORDER = 0.25  # seconds; a longer step back is a bag that looped or was rewound


class Pair(NamedTuple):
    image: Any  # either is None where there is only one stream
    depth: Any
    arrival: float

    @property
    def stamp(self) -> Any | None:
        """The image's header stamp, else the depth's. None when the driver leaves both at zero."""
        stamps = (message.header.stamp for message in (self.image, self.depth) if message is not None)
        return next((stamp for stamp in stamps if stamp.sec or stamp.nanosec), None)


class _Waiting(NamedTuple):
    message: Any
    stamp: float  # 0 where the arrival has to do
    arrival: float


class Stream:
    """One stream's messages that wait for a partner, oldest first."""

    def __init__(self) -> None:
        self.received = 0
        self.overflowed = 0  # given up to stay within the memory bound
        self.waiting: deque[_Waiting] = deque()
        self.span = (0.0, 0.0)  # the first arrival and the last
        self._bytes = 0
        self._stamps: deque[float] = deque(maxlen=6)
        self._arrivals: deque[float] = deque(maxlen=6)

    def note(self, new: _Waiting) -> None:
        self.span = (self.span[0] if self.received else new.arrival, new.arrival)
        self.received += 1
        self._arrivals.append(new.arrival)
        if new.stamp and self._stamps and new.stamp < self._stamps[-1] - _OUT_OF_ORDER:
            self._stamps.clear()
            self.waiting.clear()
            self._bytes = 0
        if new.stamp:
            self._stamps.append(new.stamp)

    def period(self) -> float:
        times = sorted(self._stamps or self._arrivals)
        steps = [later - earlier for earlier, later in pairwise(times) if later > earlier]
        return statistics.median_low(steps) if steps else USUAL_PERIOD

    def keep(self, new: _Waiting) -> None:
        self.waiting.append(new)
        self._bytes += len(new.message.data)
        while self._bytes > MOST_WAITING_BYTES or len(self.waiting) > MOST_WAITING_MESSAGES:
            self.overflowed += 1
            self.take(0)

    def take(self, index: int) -> _Waiting:
        old = self.waiting[index]
        del self.waiting[index]
        self._bytes -= len(old.message.data)
        return old

    def drop_before(self, paired: _Waiting) -> None:
        """Frames leave in order, so what is older than a pair is of no more use."""
        while self.waiting and _lead(paired, self.waiting[0]) >= 0:
            self.take(0)


def _lead(first: _Waiting, second: _Waiting) -> float:
    return first.stamp - second.stamp if first.stamp and second.stamp else first.arrival - second.arrival


class Pairer:
    """`max_gap` is in seconds; 0 means half a frame. Messages with zero stamps are paired by arrival.

    A message waits `patience` seconds of arrival time for its partner.
    """

    def __init__(
        self, max_gap: float = 0.0, by_arrival: bool = False, patience: float = LIVE_PATIENCE
    ) -> None:
        self.max_gap, self.by_arrival, self._patience = max_gap, by_arrival, patience
        self.smallest_miss = math.inf  # the nearest that two messages have come since the last pair
        self.pairs = 0
        self.images, self.depths = Stream(), Stream()

    @property
    def tolerance(self) -> float:
        if self.max_gap:
            return self.max_gap
        return min(HALF_A_FRAME * min(self.images.period(), self.depths.period()), LARGEST_AUTOMATIC_GAP)

    @property
    def unpaired(self) -> tuple[int, int]:
        """How many images and depth images have been given up."""
        images, depths = (s.received - len(s.waiting) - self.pairs for s in (self.images, self.depths))
        return images, depths

    def add_image(self, message: Any, arrival: float) -> Pair | None:
        depth = self._match(message, arrival, self.images, self.depths)
        return None if depth is None else Pair(message, depth, arrival)

    def add_depth(self, message: Any, arrival: float) -> Pair | None:
        image = self._match(message, arrival, self.depths, self.images)
        return None if image is None else Pair(image, message, arrival)

    def _match(self, message: Any, arrival: float, own: Stream, other: Stream) -> Any | None:
        new = _Waiting(message, 0.0 if self.by_arrival else seconds(message.header.stamp), arrival)
        own.note(new)
        for stream in (own, other):
            while stream.waiting and arrival - stream.waiting[0].arrival > max(self._patience, self.max_gap):
                stream.take(0)
        gaps = [abs(_lead(new, old)) for old in other.waiting]
        gap = min(gaps, default=math.inf)
        # Streams of one clock nearly always agree to a millisecond, which saves working out their rates.
        if not gaps or ((gap > 0.001 or self.max_gap) and gap > self.tolerance):
            self.smallest_miss = min(self.smallest_miss, gap)
            own.keep(new)
            return None
        partner = other.take(len(gaps) - 1 - gaps[::-1].index(gap))  # of equal stamps, the newest
        other.drop_before(partner)
        own.drop_before(new)
        self.smallest_miss = math.inf
        self.pairs += 1
        return partner.message
