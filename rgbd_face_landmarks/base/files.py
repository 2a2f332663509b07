"""Reading what people save, and writing without ever damaging what is already there."""

import json
import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

PathLike = str | os.PathLike[str]

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")) / "rgbd_face_landmarks"


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Give a temporary path, with the same suffix, that takes the place of `path` once the block succeeds."""
    if os.path.exists(path) and not os.path.isfile(path):
        raise ValueError(f"{path}: not a regular file, so it cannot be written")
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = target.with_name(f".{target.stem[:40]}.{secrets.token_hex(4)}{Path(path).suffix}")
    temporary.touch(exist_ok=False)
    try:
        if target.exists():
            shutil.copymode(target, temporary)
        yield temporary
        with temporary.open("rb") as written:
            os.fsync(written.fileno())
        os.replace(temporary, target)
    finally:
        temporary.unlink(missing_ok=True)


def write_json(content: object, path: PathLike) -> None:
    with replacing(path) as temporary:
        temporary.write_text(json.dumps(content, allow_nan=False) + "\n", encoding="utf-8")


def refuse_overwriting(outputs: Iterable[PathLike], inputs: Iterable[PathLike]) -> None:
    """Raise if an output is an input, an existing file of an input folder, or another output."""
    sources = [Path(os.path.realpath(path)) for path in inputs]
    taken = set()
    for output in outputs:
        target = Path(os.path.realpath(output))
        # The folder as named counts too: data sets are often folders of links.
        folders = {
            *target.parents,
            *(Path(os.path.realpath(up)) for up in Path(os.path.abspath(output)).parents),
        }
        for source in sources:
            if target.exists() and (target == source or source in folders):
                raise ValueError(
                    f"{output} would overwrite a file of the input {source}; choose another name"
                )
        if target in taken:
            raise ValueError(f"{output} is named for two outputs")
        taken.add(target)


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put a file or a line in front of the message of any error about its content."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from None


def read_bytes(path: Path, limit: int) -> bytes:
    if not path.is_file():
        raise ValueError(f"{path}: no such file")
    if path.stat().st_size > limit:
        raise ValueError(f"{path}: larger than the limit of {limit:,} bytes")
    return path.read_bytes()


def read_text(path: Path, limit: int) -> str:
    content = read_bytes(path, limit)
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise ValueError(f"{path}: not UTF-8 text (byte {error.start}); save it as UTF-8") from None


def natural_order(path: Path) -> list[str | int]:
    """A sort key that puts frame_10 after frame_9."""
    pieces = re.split(r"([0-9]+)", str(path).casefold())
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)]


def listing(folder: Path) -> dict[str, Path]:
    """A folder's entries by lower-case name, in natural order, without hidden ones."""
    if not folder.is_dir():
        raise ValueError(f"{folder}: {'not a folder' if folder.exists() else 'no such folder'}")
    entries: dict[str, Path] = {}
    for path in sorted(folder.iterdir(), key=natural_order):
        if not path.name.startswith(".") and entries.setdefault(path.name.casefold(), path) != path:
            raise ValueError(f"{folder}: {path.name} is there twice, in different letter case")
    return entries
