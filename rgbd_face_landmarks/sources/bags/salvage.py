"""Reads a bag from its start, without the index: a recorder writes that last, so a crash leaves none.

Each reader yields what it can, then raises ValueError saying where the file broke.
"""

import io
import struct
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO, NamedTuple

import apsw
from rosbags.rosbag2.storage_sqlite3 import make_vfs

from ..compression import check_chunk_size, decompress
from .unpacked import Unpacked

Stored = Path | Unpacked

MCAP_MAGIC = b"\x89MCAP0\r\n"
ROS1_MAGIC = b"#ROSBAG V2.0\n"


class Record(NamedTuple):
    topic: str
    message_type: str
    nanoseconds: int  # when it was recorded
    data: bytes


def scan_mcap(path: Stored) -> Iterator[Record]:
    footer, schema, channel, message, chunk, data_end = 0x02, 0x03, 0x04, 0x05, 0x06, 0x0F
    schemas: dict[int, str] = {}
    channels: dict[int, tuple[str, str]] = {}

    def records(file: IO[bytes], end: int | None) -> Iterator[Record]:
        """To `end` inside a chunk, else to the end of the file's data."""
        while end is None or file.tell() < end:
            kind, length = struct.unpack("<BQ", _read(file, 9))
            if kind in (footer, data_end):
                return
            if kind == chunk and end is None:
                body = _read_some(file, length)
                size, checksum = struct.unpack_from("<QI", body, 16)
                method = _text(body, 28)
                content = decompress(method, body[40 + len(method) :], size)
                if checksum and len(content) == size and zlib.crc32(content) != checksum:
                    raise ValueError("a chunk's checksum is wrong")
                yield from records(io.BytesIO(content), size)
                continue
            if kind == 0:
                raise ValueError("zeros in place of a record")
            body = _read(file, length)
            if kind == schema:
                schemas[struct.unpack_from("<H", body)[0]] = _text(body, 2)
            elif kind == channel:
                number, schema_number = struct.unpack_from("<HH", body)
                channels[number] = _text(body, 4), schemas.get(schema_number, "")
            elif kind == message:
                number, _, nanoseconds = struct.unpack_from("<HIQ", body)
                yield Record(*channels[number], nanoseconds, body[22:])

    with _scanning(path, MCAP_MAGIC) as file:
        yield from records(file, None)


def scan_ros1(path: Stored) -> Iterator[Record]:
    message, chunk, connection = b"\x02", b"\x05", b"\x07"
    connections: dict[bytes, tuple[str, str]] = {}

    def records(file: IO[bytes], end: int, in_chunk: bool) -> Iterator[Record]:
        while file.tell() < end:
            header = _fields(_read(file, _length(file)))
            length = _length(file)
            if header[b"op"] == chunk and not in_chunk:
                method, size = header[b"compression"].decode(), int.from_bytes(header[b"size"], "little")
                # The chunk that was open at a crash states a length of zero, and runs to the file's end.
                content = decompress(method, _read_some(file, length or end - file.tell()), size)
                yield from records(io.BytesIO(content), size or len(content), in_chunk=True)
                continue
            body = _read(file, length)
            if header[b"op"] == connection:
                package, _, name = _fields(body)[b"type"].decode().partition("/")
                connections[header[b"conn"]] = header[b"topic"].decode(), f"{package}/msg/{name}"
            elif header[b"op"] == message:
                seconds, nanoseconds = struct.unpack("<II", header[b"time"])
                yield Record(*connections[header[b"conn"]], seconds * 10**9 + nanoseconds, body)

    with _scanning(path, ROS1_MAGIC) as file:
        yield from records(file, path.stat().st_size, in_chunk=False)


def scan_sqlite(path: Stored) -> Iterator[Record]:
    page = _torn_page_size(path)
    if not page:
        yield from _sqlite_rows(path)
        return
    # SQLite fills a torn last page with zeros and says nothing. That page may be the end of the last
    # message that needed pages of its own, so each such message waits until a later one has been read.
    waiting: list[Record] = []
    for record in _sqlite_rows(path):
        if len(record.data) > page - 100 or len(waiting) > page:
            yield from waiting
            waiting.clear()
        waiting.append(record)
    raise ValueError(f"broken by byte {path.stat().st_size:,} (cut short)")


def sqlite_is_unfinished(path: Stored) -> bool:
    """Whether a database that opens without complaint would still lose or garble messages."""
    return _has_write_ahead_log(path) or bool(_torn_page_size(path))


def _torn_page_size(path: Stored) -> int:
    """The page size if the file ends in the middle of a page, else 0."""
    with path.open("rb") as file:
        stated = int.from_bytes(file.read(18)[16:], "big")
    page = stated if stated > 1 else 65_536
    return page if path.stat().st_size % page else 0


def _sqlite_rows(path: Stored) -> Iterator[Record]:
    row_id = -1
    try:
        with closing(_connect(path)) as database:
            # This makes SQLite accept a file that is shorter than its header says. Nothing is written.
            database.execute("PRAGMA writable_schema=ON")
            rows = database.execute("SELECT id, name, type FROM topics")
            topics = {number: (str(name), str(kind)) for number, name, kind in rows}
            # A query a row: a cursor reads ahead, and would lose the last whole message.
            query = "SELECT id, topic_id, timestamp, data FROM messages WHERE id > ? ORDER BY id LIMIT 1"
            while row := database.execute(query, (row_id,)).fetchone():
                number, topic, nanoseconds, data = row
                if not (
                    number > row_id and topic in topics and (type(nanoseconds), type(data)) == (int, bytes)
                ):
                    raise apsw.CorruptError("a row is not a message")
                yield Record(*topics[topic], nanoseconds, data)
                row_id = number
    except (apsw.Error, UnicodeError, TypeError) as error:
        raise ValueError(f"broken after message {max(row_id, 0):,} ({error})") from None


def _connect(path: Stored) -> apsw.Connection:
    flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
    if isinstance(path, Path):
        return apsw.Connection(
            path.absolute().as_uri() + "?immutable=1" * (not _has_write_ahead_log(path)), flags
        )
    _registered = make_vfs(path)  # type: ignore[arg-type]
    return apsw.Connection("file:unpacked?immutable=1", flags, vfs="rpathvfs")


def _has_write_ahead_log(path: Stored) -> bool:
    """A killed recorder leaves its last messages in this file beside the database."""
    if not isinstance(path, Path):
        return False
    log = path.with_name(f"{path.name}-wal")
    return log.exists() and log.stat().st_size > 0


@contextmanager
def _scanning(path: Stored, magic: bytes) -> Iterator[IO[bytes]]:
    with path.open("rb") as file:
        if file.read(len(magic)) != magic:
            raise ValueError(f"not a {path.suffix} file: it does not begin like one")
        try:
            yield file
        except (ValueError, KeyError, struct.error) as error:
            cause = error if type(error) is ValueError else "a record makes no sense"
            size = path.stat().st_size
            raise ValueError(f"broken by byte {file.tell():,} of {size:,} ({cause})") from None


def _read_some(file: IO[bytes], length: int) -> bytes:
    check_chunk_size(length)
    return file.read(length)


def _read(file: IO[bytes], length: int) -> bytes:
    data = _read_some(file, length)
    if len(data) < length:
        raise ValueError("cut short")
    return data


def _length(file: IO[bytes]) -> int:
    return int.from_bytes(_read(file, 4), "little")


def _text(body: bytes, start: int) -> str:
    (length,) = struct.unpack_from("<I", body, start)
    return body[start + 4 : start + 4 + length].decode()


def _fields(header: bytes) -> dict[bytes, bytes]:
    """ROS 1's list of length-prefixed name=value."""
    file, fields = io.BytesIO(header), {}
    while file.tell() < len(header):
        name, _, value = _read(file, _length(file)).partition(b"=")
        fields[name] = value
    return fields
