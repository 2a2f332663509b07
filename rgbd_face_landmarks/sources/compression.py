"""Decompression of chunks, messages and files, within a limit."""

import bz2
import sys
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import lz4.frame

from ..base.limits import MAX_IMAGE_PIXELS

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# The largest image at four bytes a pixel, and room for what shares its chunk.
MAX_CHUNK_BYTES = 5 * MAX_IMAGE_PIXELS
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"

_DECOMPRESSORS: dict[str, Callable[[], Any]] = {
    "zstd": zstd.ZstdDecompressor,
    "lz4": lz4.frame.LZ4FrameDecompressor,
    "bz2": bz2.BZ2Decompressor,
}
_PIECE = 4_000_000


def check_chunk_size(size: int) -> None:
    if size > MAX_CHUNK_BYTES:
        raise ValueError(f"a chunk or message is past the limit of {MAX_CHUNK_BYTES:,} bytes")


def decompress(method: str, data: bytes, stated_size: int = 0) -> bytes:
    """As much as `data` holds, even if it is cut short."""
    check_chunk_size(stated_size)
    if method in ("", "none"):
        return data
    if method not in _DECOMPRESSORS:
        raise ValueError(f"unknown compression {method[:20]!r}")
    stream, pieces, size = _DECOMPRESSORS[method](), [], 0
    while not stream.eof:
        try:
            piece = stream.decompress(data, _PIECE)
        except (zstd.ZstdError, RuntimeError, OSError) as error:
            raise ValueError(f"damaged {method} data ({error})") from None
        if not piece:
            break
        pieces.append(piece)
        data, size = b"", size + len(piece)
        check_chunk_size(size)
        if 0 < stated_size < size:
            raise ValueError(f"a chunk holds more than the {stated_size:,} bytes that it states")
    return b"".join(pieces)


def decompress_file(source: Path, plain: IO[bytes]) -> None:
    """A file that is cut short gives its beginning, and the storage reader then says where it ends."""
    with zstd.open(source, "rb") as packed:
        try:
            while piece := packed.read1(_PIECE):
                plain.write(piece)
        except (EOFError, zstd.ZstdError):
            pass
    plain.flush()
