"""The text of a calibration file as nested keys and values, whichever tool wrote it. Numbers stay text."""

import json
import re
from pathlib import Path
from typing import Any

import yaml

from ...base.files import read_text
from .number_files import MAX_CALIBRATION_BYTES

Entries = dict[str, Any]

# `ros2 topic echo` repeats one message until it is stopped, and rs-enumerate-devices lists every mode.
MAX_FILE_BYTES = 4_000_000
_NUMBERS = re.compile(r"[-+0-9.eE\s,;\[\]]+")
# What differs between echoed messages, and what the command says around them.
_ECHO_NOISE = re.compile(
    r"^ *(seq|n?secs?|nanosec):.*$|^WARNING: .*$|^A message was lost!!!$|^\ttotal count[ a-z]*: ?[0-9]+|\^C$",
    re.M,
)


def read_entries(path: Path) -> Entries:
    text = "\n".join(line.rstrip() for line in read_text(path, MAX_FILE_BYTES).splitlines())
    if 'Intrinsic of "' in text:
        return _realsense_listing(text)
    if re.search(r"^camera matrix$", text, re.M | re.I):
        return _ost(text)
    if "Frame Info:" in text[:100]:  # a snapshot of the RealSense Viewer, which a spreadsheet may have saved
        return dict(re.findall(r'^"?([\w ()]+)"?[,;\t]"?([^;\t"\n]*[^,;\t"\n])', text, re.M))
    if _NUMBERS.fullmatch(bare := re.sub("#.*", "", text)):
        return {"camera_matrix": _words(bare)}
    return (
        _json(path, text)
        if path.suffix.lower() == ".json" or text.startswith('{\n\t"')
        else _yaml(path, text)
    )


def _words(text: str) -> list[str]:
    return re.findall(r"[^\s,;\[\]]+", text)


def _json(path: Path, text: str) -> Entries:
    try:
        entries = _checked(path, json.loads(text, parse_float=str, parse_int=str, parse_constant=str))
    except json.JSONDecodeError as error:
        raise ValueError(f"{path}:{error.lineno}: not valid JSON: {error.msg}") from None
    except RecursionError:
        raise ValueError(f"{path}: not valid JSON: nested too deeply") from None
    if "rectified.0.fx" not in entries:
        return entries
    # The RealSense Viewer's export: the depth camera in each mode, some of them unused.
    modes: dict[str, Entries] = {}
    for key, value in entries.items():
        if key.startswith("rectified."):
            mode, _, name = key.rpartition(".")
            modes.setdefault(mode, {})[name] = value
    used = (mode for mode in modes.values() if "0" not in (mode.get("width", "0"), mode.get("fx")))
    return {f"Depth/{mode['width']}x{mode.get('height')}": mode for mode in used}


def _yaml(path: Path, text: str) -> Entries:
    # Blanking lines, not removing them, keeps their numbers for messages.
    text = re.sub("^%YAML", "#", _ECHO_NOISE.sub("", text), flags=re.M)
    documents: dict[str, int] = {}  # each with the number of lines before it
    before = 0
    for document in re.split(r"^---$", text, flags=re.M):
        if re.search(r"^\s*?[^#\s]", document.strip(), re.M):
            documents.setdefault(document.strip("\n"), before + len(document) - len(document.lstrip("\n")))
        before += document.count("\n")
    if len(documents) > 1 and next(iter(documents)).startswith(last := next(reversed(documents))):
        del documents[last]  # an echo that was stopped in the middle of a message
    if sum(map(len, documents)) > MAX_CALIBRATION_BYTES:
        raise ValueError(f"{path}: larger than the limit of {MAX_CALIBRATION_BYTES:,} bytes")
    found = [_yaml_document(path, document, before) for document, before in documents.items()]
    if len(found) > 1:
        return {str(number): entries for number, entries in enumerate(found, 1)}
    return _checked(path, found[0] if found else None)


def _yaml_document(path: Path, text: str, lines_before: int) -> Any:
    try:
        # The base loader builds only strings, lists and dicts, and so takes OpenCV's !!opencv-matrix too.
        return yaml.load(text, Loader=yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = lines_before + (error.problem_mark.line + 1 if error.problem_mark else 1)
        raise ValueError(f"{path}:{line}: not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        raise ValueError(f"{path}: not valid YAML: {error}") from None


def _checked(path: Path, entries: object) -> Entries:
    if not isinstance(entries, dict):
        raise ValueError(f"{path}: expected the keys of a calibration file, such as camera_matrix")
    return entries


def _ost(text: str) -> Entries:
    """camera_calibration's ost.txt: [image] and a [camera], each with names on lines above their numbers."""
    cameras: Entries = {}
    size: Entries = {}
    section, name = size, ""
    for line in filter(None, (line.partition("#")[0].strip() for line in text.splitlines())):
        if line.lower() == "[image]":
            section = size = {}
        elif line.startswith("["):
            section = cameras[line.strip("[]")] = dict(size)
        elif line[0].isalpha():
            name = line
        else:
            section.setdefault(name, []).extend(line.split())
    return cameras


def _realsense_listing(text: str) -> Entries:
    """What `rs-enumerate-devices -c` prints."""
    to_depth = {}
    extrinsics = r'Extrinsic from "([^"]+)"\s+To\s+"Depth" :\s+Rotation Matrix:([^T]*)Translation Vector:(.*)'
    for stream, turn, shift in re.findall(extrinsics, text):
        rows = [
            [*row.split(), metres]
            for row, metres in zip(turn.strip().splitlines(), shift.split(), strict=False)
        ]
        to_depth[stream] = [*rows, ["0", "0", "0", "1"]]
    to_depth["Depth"] = [[str(int(row == column)) for column in range(4)] for row in range(4)]
    cameras: Entries = {}
    for stream, size, body in re.findall(r'Intrinsic of "([^"]+)" / (\w+).*((?:\s*\n[ \t]*\w+:.*)+)', text):
        entries = {key: value.strip() for key, value in re.findall(r"(\w+):(.*)", body)}
        entries["model"], entries["Coeffs"] = (
            entries.pop("Distortion", ""),
            entries.get("Coeffs", "missing").split(),
        )
        entries |= {"pose_in_rig": to_depth[stream]} if stream in to_depth else {}
        name = f"{stream.replace(' ', '')}/{size}"
        # The same mode again is a second device, or another format with its own lens.
        if cameras.setdefault(name, entries) != entries:
            cameras[f"{name}/{len(cameras)}"] = entries
    return cameras
