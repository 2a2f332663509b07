"""Which files make up a bag, and in what order."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import yaml

from ...base.files import listing, read_text

_SUFFIX = re.compile(r"(?P<stem>.*)\.(?P<format>mcap|db3|bag)(\.zstd|\.active)?", re.I)
_PART_NAMES = (
    re.compile(
        r"(?P<part>[0-9]+)_(?P<bag>.*)_[0-9]{4}(_[0-9]{2}){2}-[0-9]{2}(_[0-9]{2}){2}"
    ),  # since Lyrical
    re.compile(r"(?P<bag>.*?)_?[0-9]{4}(-[0-9]{2}){5}_(?P<part>[0-9]+)"),  # ROS 1 dates each part
    re.compile(r"(?P<bag>.*?)(_(?P<part>[0-9]+))?"),
)
_MAX_METADATA_BYTES = 16_000_000


class Parts(NamedTuple):
    files: list[Path]
    topics: list[str]  # all that were to be recorded, even those with no message, where that is known


def storage_format(file: Path) -> str | None:
    """One of mcap, db3 and bag."""
    return name["format"].lower() if (name := _SUFFIX.fullmatch(file.name)) else None


def bag_candidates(path: Path) -> list[Path]:
    """The file, or those of the folder, that are named like a bag's."""
    entries = listing(path).values() if path.is_dir() else [path]
    return [file for file in entries if storage_format(file) and file.is_file()]


def bag_parts(path: Path, warn: Callable[[str], None] = lambda _: None) -> Parts:
    """No files if `path` is no bag. A crash leaves no metadata.yaml, and then the names have to do."""
    found = {file.name: file for file in bag_candidates(path)}
    names, topics = _metadata(path / "metadata.yaml") if found and path.is_dir() else ([], [])
    listed = [found.get(name) or found.get(name.removesuffix(".zstd")) for name in names]
    if not (files := [file for file in listed if file]):
        return Parts(_by_name(path, list(found.values()), warn), topics)
    if missing := [name for name, file in zip(names, listed, strict=True) if not file]:
        warn(f"{path}: {len(missing)} of its {len(names)} files are missing, such as {missing[0]}")
    stems = {file.name.removesuffix(".zstd") for file in files}
    if others := [name for name in found if name.removesuffix(".zstd") not in stems]:
        warn(f"{path}: {len(others)} file(s) not in its metadata.yaml are not read, such as {others[0]}")
    return Parts(files, topics)


def _metadata(path: Path) -> tuple[list[str], list[str]]:
    """The names of the files and of the topics; none if the file is missing or damaged."""
    try:
        about = yaml.load(read_text(path, _MAX_METADATA_BYTES), yaml.BaseLoader)[
            "rosbag2_bagfile_information"
        ]
        topics = [
            str(each["topic_metadata"]["name"]) for each in about.get("topics_with_message_count") or []
        ]
        # Early versions put the bag's folder in front.
        return list(dict.fromkeys(Path(name).name for name in about["relative_file_paths"])), topics
    except (ValueError, yaml.YAMLError, RecursionError, LookupError, TypeError, AttributeError):
        return [], []


def _by_name(folder: Path, files: list[Path], warn: Callable[[str], None]) -> list[Path]:
    bags: dict[tuple[str, str | None], dict[int, Path]] = {}
    stems: dict[str, Path] = {}
    for file in files:
        # While a file is being compressed both forms exist, and the plain one sorts first.
        stems.setdefault(file.name.removesuffix(".zstd"), file)
    for file in stems.values():
        stem = _SUFFIX.sub(r"\g<stem>", file.name)
        name = next(match for pattern in _PART_NAMES if (match := pattern.fullmatch(stem)))
        bags.setdefault((name["bag"], storage_format(file)), {})[int(name["part"] or -1)] = file
    parts = next(iter(bags.values()), {})
    if len(parts) < len(stems) or (-1 in parts and len(parts) > 1):
        names = ", ".join(list(stems)[:10]) + ", ..." * (len(stems) > 10)
        raise ValueError(f"{folder}: holds several bags; name one of {names}, or all as {folder}/*")
    if parts and max(parts) - min(parts) >= len(parts):
        warn(f"{folder}: some of its numbered files are missing")
    return [parts[number] for number in sorted(parts)]
