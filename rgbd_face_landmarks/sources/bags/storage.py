"""The messages of a bag: MCAP, SQLite or ROS 1; one file or several; whole or cut short."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from ...base.files import listing
from . import salvage as bag_salvage
from .compression import ZSTD_MAGIC, decompress, decompress_file, limit_rosbags
from .salvage import Record

TF_MESSAGE = "tf2_msgs/msg/TFMessage"
_FILE_NAME = re.compile(r"(?P<bag>.*?)(_(?P<part>[0-9]+))?\.(?P<format>mcap|db3|bag)(\.zstd|\.active)?", re.I)
_SCANNERS = {"mcap": bag_salvage.scan_mcap, "db3": bag_salvage.scan_sqlite, "bag": bag_salvage.scan_ros1}
_FIRST_JUMP = 10_000_000  # nanoseconds
_MOST_JUMPS = 200


class Topic(NamedTuple):
    name: str
    message_type: str


def bag_files(path: Path) -> list[Path]:
    """The storage files of a bag, in order; none if `path` is no bag. A crash leaves no metadata.yaml."""
    parts: dict[tuple[str, str], dict[int, Path]] = {}
    for file in listing(path).values() if path.is_dir() else [path]:
        if (name := _FILE_NAME.fullmatch(file.name)) and file.is_file():
            # While a file is being compressed both forms exist, and the plain one sorts first.
            parts.setdefault((name["bag"], name["format"]), {}).setdefault(int(name["part"] or -1), file)
    if len(parts) > 1 or any(-1 in files and len(files) > 1 for files in parts.values()):
        names = ", ".join(file.name for files in parts.values() for file in files.values())
        raise ValueError(f"{path}: holds several bags; name one of {names}")
    return [file for files in parts.values() for file in files.values()]


class BagStorage(ExitStack):
    """`warn` hears where a file broke. Close it, or use it in a `with`."""

    def __init__(self, path: Path, warn: Callable[[str], None]) -> None:
        super().__init__()
        limit_rosbags()
        try:
            self._files = [_StorageFile(file, self, warn) for file in bag_files(path)]
        except BaseException:
            self.close()
            raise
        if not self._files:
            raise ValueError(f"{path}: not a bag (.mcap, .db3 or .bag)")
        self.counts: Counter[Topic] = sum((file.counts for file in self._files), Counter())
        numbers = [file.part for file in self._files]
        if path.is_dir() and max(numbers) - min(numbers) >= len(numbers):
            warn(f"{path}: some of its numbered files are missing")

    def records(self, topics: Collection[Topic]) -> Iterator[Record]:
        for file in self._files:
            yield from file.records({topic for topic in topics if file.counts[topic]})

    def deserialize(self, record: Record) -> Any:
        ros1 = self._files[0].format == "bag"
        # Messages that were compressed one by one cannot be mistaken: CDR begins with a zero.
        data = decompress("zstd", record.data) if record.data[:4] == ZSTD_MAGIC and not ros1 else record.data
        try:
            return _deserializer(ros1)(data, record.message_type)
        except Exception as error:  # rosbags lets many kinds through
            raise ValueError(f"{record.topic}: a damaged message ({_cause(error)})") from None


class _StorageFile:
    def __init__(self, path: Path, stack: ExitStack, warn: Callable[[str], None]) -> None:
        name = _FILE_NAME.fullmatch(path.name)
        assert name
        self.format, self.part = name["format"].lower(), int(name["part"] or 0)
        self._name, self._warn = path, warn
        if path.suffix.lower() == ".zstd":
            path = Path(stack.enter_context(TemporaryDirectory()), path.stem)
            decompress_file(self._name, path)
        self._path = path
        self._reader = self._open_indexed(stack)
        self.counts: Counter[Topic] = Counter()
        if self._reader is None:
            self._count_by_scanning()
        else:
            for connection in self._reader.connections:
                self.counts[Topic(connection.topic, connection.msgtype)] += connection.msgcount

    def records(self, topics: Collection[Topic]) -> Iterator[Record]:
        if not topics:
            return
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
        if self.format == "db3" and bag_salvage.sqlite_is_unfinished(self._path):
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


@cache
def _deserializer(ros1: bool) -> Callable[[bytes, str], Any]:
    """The few message types that are read never changed, so the bag's own definitions are not needed."""
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
    if TF_MESSAGE not in store.types:
        store.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", TF_MESSAGE))
    return store.deserialize_ros1 if ros1 else store.deserialize_cdr


def _cause(error: Exception) -> str:
    return str(error)[:200] or type(error).__name__
