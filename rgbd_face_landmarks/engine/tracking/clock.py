"""The time between frames, from stamps as drivers and bags really give them."""

from collections import deque

USUAL_INTERVAL = 1 / 30  # seconds, until the stream has shown its own
LONGEST_FIRST_INTERVAL = 2.5
STEP_BACK, STEP_BACK_FRAMES = (
    0.25,
    6,
)  # seconds or frames, whichever is more, by which stamps may be out of order
WALL_TIME = 1e8  # seconds; no stream counts from zero to this


class Clock:
    def __init__(self) -> None:
        self._latest: float | None = None
        self._steps: deque[float] = deque(maxlen=5)

    def advance(self, stamp: float, longest_gap: float) -> float | None:
        """The seconds since the frame before; None at the start, and after a gap, a loop or a seek."""
        if self._latest is None:
            self._latest = stamp
            return None
        step, usual = (
            stamp - self._latest,
            sorted(self._steps)[len(self._steps) // 2] if self._steps else USUAL_INTERVAL,
        )
        if stamp == 0 or -max(STEP_BACK, STEP_BACK_FRAMES * usual) <= step <= 0:
            return usual
        unstamped, self._latest = self._latest == 0 and stamp > WALL_TIME, stamp
        if unstamped:
            return usual
        longest = max(longest_gap, 3 * usual if self._steps else LONGEST_FIRST_INTERVAL)
        if step > 0:
            self._steps.append(min(step, 2 * longest))
        # Frames that are stamped on arrival can come in bursts.
        return max(step, usual / 4) if 0 < step <= longest else None
