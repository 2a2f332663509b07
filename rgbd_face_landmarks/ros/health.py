"""What the log and /diagnostics say: rates, latency, drops, and why nothing is coming."""

import math
import re
import statistics
import time
from collections import Counter, deque
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from ..sources.messages.pairing import Pair
from ..sources.messages.stamps import seconds
from .publishing import advertise

REPEAT_SECONDS = 10.0
_MOST_CAUSES = 32
_LONGEST_DROP = 1.0  # seconds; a longer gap is a pause or a seek


class ThrottledLog:
    """Repeats each cause at most every ten seconds. rclpy throttles by call site, which hides new causes."""

    def __init__(self, node: Node) -> None:
        self._logger = node.get_logger()
        self._said: dict[str, float] = {}

    def warn(self, text: str) -> None:
        now = time.monotonic()
        self._said = {cause: at for cause, at in self._said.items() if now - at < REPEAT_SECONDS}
        cause = re.sub(r"\b[\d.]+\b", "", text)
        if cause not in self._said and len(self._said) < _MOST_CAUSES:
            self._said[cause] = now
            self._logger.warning(text)


class Health:
    def __init__(self, node: Node) -> None:
        self.warn = ThrottledLog(node).warn
        self.last_frame = -math.inf
        self.notes: dict[str, str] = {}  # by kind, since the last report
        self._node = node
        self._publisher = advertise(node, DiagnosticArray, "/diagnostics")
        self._totals = Counter({"processed": 0, "dropped": 0, "unusable": 0, "over the rate limit": 0})
        self._faces = 0
        self._since = time.monotonic()
        self._received: dict[str, int] = {}
        self._stamps: deque[float] = deque(maxlen=1000)
        self._timings: list[tuple[float, float]] = []
        self._noted: dict[str, float] = {}

    @property
    def watched(self) -> bool:
        return bool(self._publisher.get_subscription_count())

    def count(self, outcome: str) -> None:
        self._totals[outcome] += 1

    def count_pair(self, pair: Pair) -> None:
        stamp = pair.stamp
        self._stamps.append(pair.arrival if stamp is None else seconds(stamp))

    def count_frame(self, faces: int, started: float, stamp: Any) -> None:
        """`started` is on the monotonic clock."""
        self._totals["processed"] += 1
        self.last_frame, self._faces = time.monotonic(), faces
        if self.watched:
            latency = self._node.get_clock().now().nanoseconds / 1e9 - seconds(stamp)
            self._timings.append((self.last_frame - started, latency))

    def note(self, notes: Mapping[str, str]) -> None:
        """Log each kind of note when it appears. One that comes and goes is not logged each time."""
        now = time.monotonic()
        for kind, text in notes.items():
            if now - self._noted.get(kind, -math.inf) > REPEAT_SECONDS:
                self.warn(text)
            self._noted[kind], self.notes[kind] = now, text

    def report(self, level: bytes, message: str, received: dict[str, int], unpaired: int) -> None:
        """Publish the state, with the rates and the notes since the last report."""
        now = time.monotonic()
        self._count_drops()
        if self.watched:
            name = self._node.get_fully_qualified_name().lstrip("/")
            values = self._values(now - self._since, received)
            values.append(KeyValue(key="messages unpaired", value=str(unpaired)))
            values += [KeyValue(key=f"note: {kind}", value=text) for kind, text in self.notes.items()]
            status = DiagnosticStatus(level=level, name=name, message=message, values=values)
            status.hardware_id = next(iter(received), "")
            array = DiagnosticArray(status=[status])
            array.header.stamp = self._node.get_clock().now().to_msg()
            self._publisher.publish(array)
        self._since, self._received, self._timings = now, received, []
        self.notes = {}

    def _count_drops(self) -> None:
        """Frames that DDS replaced with newer ones leave no trace but a gap in the stamps."""
        steps = [later - earlier for earlier, later in pairwise(self._stamps)]
        steps = [step for step in steps if 0 < step < _LONGEST_DROP]
        if len(steps) >= 3:
            period = statistics.median_low(steps)
            self._totals["dropped"] += sum(max(0, round(step / period) - 1) for step in steps)
            self._stamps = deque([self._stamps[-1]], self._stamps.maxlen)

    def _values(self, elapsed: float, received: dict[str, int]) -> list[KeyValue]:
        values = {
            f"{topic} (Hz)": f"{max(0, count - self._received.get(topic, 0)) / elapsed:.1f}"
            for topic, count in received.items()
        }
        values["output (Hz)"] = f"{len(self._timings) / elapsed:.1f}"
        if self._timings:
            work, latency = zip(*self._timings, strict=True)
            values["faces"] = str(self._faces)
            values["work, median (ms)"] = f"{1000 * statistics.median(work):.2f}"
            values["latency, median (ms)"] = f"{1000 * statistics.median(latency):.2f}"
            values["latency, worst (ms)"] = f"{1000 * max(latency):.2f}"
        values |= {f"frames {outcome}": str(count) for outcome, count in self._totals.items()}
        return [KeyValue(key=key, value=value) for key, value in values.items()]
