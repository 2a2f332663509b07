"""The messages of a bag: MCAP, SQLite or ROS 1; one file or several; whole or cut short."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, closing, suppress
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from rosbags import rosbag1, rosbag2
from rosbags.rosbag1 import reader as ros1_reader
from rosbags.rosbag2 import storage_mcap
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from ..compression import ZSTD_MAGIC, decompress
from . import salvage
from .parts import bag_parts, storage_format
from .salvage import Record
from .unpacked import Unpacked

TF_MESSAGE = "tf2_msgs/msg/TFMessage"
_SCANNERS = {"mcap": salvage.scan_mcap, "db3": salvage.scan_sqlite, "bag": salvage.scan_ros1}
_FIRST_JUMP = 10_000_000  # nanoseconds
_MOST_JUMPS = 200


class Topic(NamedTuple):
    name: str
    message_type: str


def bag_files(path: Path) -> list[Path]:
    """The storage files of a bag, in order; none if `path` is no bag."""
    return bag_parts(path).files


class BagStorage(ExitStack):
    """`warn` hears where a file broke. Close it, or use it in a `with`.

    At most two files are open, and unpacked, at a time. So only one `records` may be in use.
    """

    def __init__(self, path: Path, warn: Callable[[str], None]) -> None:
        super().__init__()
        _limit_rosbags()
        parts = bag_parts(path, warn)
        if not parts.files:
            raise ValueError(f"{path}: not a bag (.mcap, .db3 or .bag)")
        self._files = [_StorageFile(file, warn) for file in parts.files]
        self._current: _StorageFile | None = None
        self.counts: Counter[Topic] = Counter()
        self.names = set(parts.topics)  # of every topic, even one with no message
        for file in self._files:
            self.callback(file.close)
        try:
            for file in self._files:
                self._open(file)
                self.counts += file.counts
                self.names.update(topic.name for topic in file.counts)
        except BaseException:
            self.close()
            raise

    def records(self, topics: Collection[Topic]) -> Iterator[Record]:
        for file in self._files:
            if held := {topic for topic in topics if file.counts[topic]}:
                self._open(file)
                yield from file.records(held)

    def first_records(self, topic: Topic, count: int) -> Iterator[Record]:
        return islice(self.records([topic]), max(0, min(count, self.counts[topic])))

    def first(self, topic: Topic, count: int) -> Iterator[Any]:
        """The readable ones of a topic's first messages."""
        for record in self.first_records(topic, count):
            with suppress(ValueError):  # reported when the frames are read
                yield self.deserialize(record)

    def _open(self, file: "_StorageFile") -> None:
        """The first file stays open, since every topic's first message is looked for there."""
        if file is not self._files[0] and file is not self._current:
            if self._current:
                self._current.close()
            self._current = file
        file.open()

    def deserialize(self, record: Record) -> Any:
        ros1 = self._files[0].format == "bag"
        # Messages that were compressed one by one cannot be mistaken: CDR begins with a zero.
        data = decompress("zstd", record.data) if record.data[:4] == ZSTD_MAGIC and not ros1 else record.data
        try:
            return _deserializer(ros1)(data, record.message_type)
        except Exception as error:  # rosbags lets many kinds through
            raise ValueError(f"{record.topic}: a damaged message ({_cause(error)})") from None


class _StorageFile:
    def __init__(self, path: Path, warn: Callable[[str], None]) -> None:
        self.format = storage_format(path) or ""
        self.counts: Counter[Topic] = Counter()  # once it has been open
        self._name, self._warn = path, warn
        self._path: Any = path
        self._reader: Any = None
        self._stack: ExitStack | None = None
        self._counted = False

    def open(self) -> None:
        if self._stack:
            return
        self._stack = ExitStack()
        if self._name.suffix.lower() == ".zstd":
            self._path = self._stack.enter_context(closing(Unpacked(self._name)))
        self._reader = self._open_indexed(self._stack)
        if self._counted:
            return
        self._counted = True
        if self._reader is None:
            self._count_by_scanning()
        else:
            for connection in self._reader.connections:
                self.counts[Topic(connection.topic, connection.msgtype)] += connection.msgcount

    def close(self) -> None:
        if self._stack:
            self._stack.close()
        self._stack = self._reader = None

    def records(self, topics: Collection[Topic]) -> Iterator[Record]:
        if self._reader is None:
            with suppress(ValueError):  # reported when the file was opened
                yield from (record for record in _SCANNERS[self.format](self._path) if record[:2] in topics)
            return
        connections = [each for each in self._reader.connections if (each.topic, each.msgtype) in topics]
        start, jump = None, 0
        for _ in range(_MOST_JUMPS):
            try:
                for connection, nanoseconds, data in self._reader.messages(connections, start):
                    record = Record(connection.topic, connection.msgtype, int(nanoseconds), bytes(data))
                    start, jump = record.nanoseconds, 0
                    yield record
                return
            except Exception as error:
                start = self._reader.start_time if start is None else start
                if not jump:
                    self._warn(f"{self._name}: broken after time {start / 1e9:.3f} ({_cause(error)})")
                # The index leads past a damaged chunk, whose length in time is not known.
                jump = 2 * jump or _FIRST_JUMP
                start += jump
                if start > self._reader.end_time:
                    return
        self._warn(f"{self._name}: broken in too many places; the rest of it is skipped")

    def _open_indexed(self, stack: ExitStack) -> Any:
        if self.format == "db3" and salvage.sqlite_is_unfinished(self._path):
            return None
        try:
            reader = (rosbag1 if self.format == "bag" else rosbag2).Reader(self._path)
            return stack.enter_context(reader)
        except PermissionError:
            raise
        except Exception:
            return None

    def _count_by_scanning(self) -> None:
        last = None
        try:
            for record in _SCANNERS[self.format](self._path):
                self.counts[Topic(record.topic, record.message_type)] += 1
                last = record.nanoseconds
            problem = "was not closed properly"
        except ValueError as error:
            problem = str(error)
        readable = (
            "none of it" if last is None else f"{self.counts.total():,} messages, to time {last / 1e9:.3f},"
        )
        self._warn(f"{self._name}: {problem}; {readable} can be read")


def _limit_rosbags() -> None:
    """rosbags unpacks a chunk whole before it looks at its size, and has no option to do otherwise."""
    storage_mcap.DECOMPRESSORS.update({method: partial(decompress, method) for method in ("lz4", "zstd")})
    ros1_reader.decompressors.update({method: partial(decompress, method) for method in ("lz4", "bz2")})


@cache
def _deserializer(ros1: bool) -> Callable[[bytes, str], Any]:
    """The few message types that are read never changed, so the bag's own definitions are not needed."""
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
    if TF_MESSAGE not in store.types:
        store.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", TF_MESSAGE))
    return store.deserialize_ros1 if ros1 else store.deserialize_cdr


def _cause(error: Exception) -> str:
    return str(error)[:200] or type(error).__name__
