"""How `ros2 bag play` must be run for every frame to arrive, and for no result to come twice."""

import re
from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

QUEUE_SIZE = 100  # frames that the player and the tracker each keep for a reader that is behind
SHARED_TOPICS = ("/tf", "/diagnostics")  # these mix the tracker's messages with those of others
_STAMP = slice(4, 12)  # in a serialised message
_LONGEST_WAIT_FOR_READERS = "10000"  # milliseconds, at the bag's end


@dataclass(frozen=True)
class Outputs:
    """What the running tracker publishes, and a bag from an earlier run may hold too."""

    namespace: str  # "/a/b", or empty
    frame_prefix: str
    ros4hri: bool

    def aside(self, topic: str) -> str:
        """Where a recorded topic is played instead."""
        return f"{self.namespace}/recorded{topic}"

    def has_topic(self, topic: str) -> bool:
        folders = [f"{self.namespace}/face_tracker/", f"{self.namespace}/face_overlay/"]
        return topic.startswith((*folders, *(["/humans/faces/"] if self.ros4hri else [])))

    def has_frame(self, frame: str) -> bool:
        ours = rf"{re.escape(self.frame_prefix)}face_\d+|(.*/)?faces_scene"
        return bool(
            re.fullmatch(ours + (r"|(face|gaze)_([a-z]{5}\d+|f\d{5})" if self.ros4hri else ""), frame)
        )

    def has_status(self, name: str) -> bool:
        return name == f"{self.namespace}/face_tracker".lstrip("/")


class Backlog:
    """The frames that have been played, and that the tracker has neither answered nor passed over.

    Both methods take a serialised message that begins with a header.
    """

    def __init__(self) -> None:
        self.frames = self.answers = 0
        self.waiting: deque[bytes] = deque()
        self._early: deque[bytes] = deque(maxlen=QUEUE_SIZE)  # answers that overtook their frames

    def add_frame(self, message: bytes) -> None:
        self.frames += 1
        if message[_STAMP] in self._early:
            self._early.remove(message[_STAMP])
            self.waiting.clear()
        else:
            self.waiting.append(message[_STAMP])

    def add_answer(self, message: bytes) -> None:
        self.answers += 1
        if message[_STAMP] in self.waiting:
            while self.waiting.popleft() != message[_STAMP]:
                pass
        elif self.waiting and not any(self.waiting[0]):  # a driver that does not stamp its images
            self.waiting.popleft()
        else:
            self._early.append(message[_STAMP])


def player_command(
    bag: str, rate: float, loop: bool, topics: Collection[str], outputs: Outputs, qos_file: str
) -> list[str]:
    """Only options that Humble has too."""
    command = ["ros2", "bag", "play", bag, "--start-paused", "--disable-keyboard-controls", "--clock", "100"]
    command += ["--rate", str(rate), "--wait-for-all-acked", _LONGEST_WAIT_FOR_READERS]
    command += ["--qos-profile-overrides-path", qos_file, *(["--loop"] if loop else [])]
    if "/clock" in topics:  # Humble would play it beside its own
        command += ["--topics", *(topic for topic in topics if topic != "/clock")]
    moved = [topic for topic in topics if topic in SHARED_TOPICS or outputs.has_topic(topic)]
    remappings = [f"{topic}:={outputs.aside(topic)}" for topic in moved]
    return [*command, "--remap", f"__ns:={outputs.namespace or '/'}", *remappings]


def qos_overrides(streams: Sequence[str], topics: Collection[str]) -> dict[str, dict[str, Any]]:
    """A bag may say best effort, or nothing at all. Every subscriber accepts these."""
    kept = {"history": "keep_last", "depth": QUEUE_SIZE, "reliability": "reliable"}
    passing = [*streams, *(topic for topic in SHARED_TOPICS if topic in topics)]
    latched = [topic for topic in topics if topic.endswith("/tf_static")]
    return {topic: {**kept, "durability": "volatile"} for topic in passing} | {
        topic: {**kept, "durability": "transient_local"} for topic in latched
    }
