"""A file-compressed bag, unpacked into a file that has no name: not even a kill can leave it behind."""

import io
import os
import tempfile
from pathlib import Path
from typing import IO, Any

from ..compression import decompress_file


class Unpacked:
    """As much of a `Path` as the readers use. Close it to free the disk."""

    def __init__(self, packed: Path) -> None:
        self.name, self.suffix = packed.stem, Path(packed.stem).suffix.lower()
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        try:
            decompress_file(packed, self._file)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._file.close()

    def open(self, mode: str = "rb") -> IO[bytes]:
        return io.BufferedReader(_Cursor(self._file.fileno()))

    def stat(self) -> os.stat_result:
        return os.fstat(self._file.fileno())

    def exists(self) -> bool:
        return True

    def is_dir(self) -> bool:
        return False


class _Cursor(io.RawIOBase):
    """Reads a shared descriptor at a place of its own."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor, self._place = descriptor, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._place = offset + (0, self._place, os.fstat(self._descriptor).st_size)[whence]
        return self._place

    def readinto(self, buffer: Any) -> int:
        count = os.preadv(self._descriptor, [buffer], self._place)
        self._place += count
        return count
