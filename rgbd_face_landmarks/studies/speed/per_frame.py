"""CPU time a frame: beside the peers, and on large and awkward streams."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...evaluation.scores import Score
from ...sources.frame import Frame
from .frames import Scenes, awkward_streams, dim_and_noisy
from .workers import Ask, stored, worker

TURNS = 3
PACINGS = {"30 Hz": True, "back to back": False}
FACE_MESHES = ("mediapipe", "dlib")


class Case(NamedTuple):
    frames: Sequence[Frame]
    people: int | None  # None where it differs from frame to frame
    tracking: bool
    max_faces: int = 4
    peers: tuple[str, ...] = FACE_MESHES


class Timing(NamedTuple):
    ms: float
    p99_ms: float
    faces: float  # a frame
    right: float | None  # the share of frames with as many faces as people


def cases(scenes: Scenes) -> dict[str, Case]:
    """Those that these scenes can serve."""
    image_alone = [replace(frame, depth=None) for frame in scenes.one if frame.image is not None]
    every = {
        "track one face": Case(scenes.one, 1, True, max_faces=1),
        "detect one face": Case(scenes.one, 1, False),
        "detect, nobody there": Case(scenes.nobody, 0, False),
        "track, nobody there": Case(scenes.nobody, 0, True),
        "detect in rooms": Case(scenes.rooms, None, False, max_faces=8, peers=("yunet",)),
        "image alone, track": Case(image_alone, 1, True, max_faces=1),
        "image alone, detect": Case(image_alone, 1, False),
        "track four faces": Case(scenes.four, 4, True),
        "track one, watch for more": Case(scenes.one, 1, True),
        "track a noisy four": Case(dim_and_noisy(scenes.four[0]) if scenes.four else (), 4, True, peers=()),
        "track a real crowd": Case(scenes.crowd, None, True, peers=()),
    }
    return {name: case for name, case in every.items() if case.frames}


def compare(
    contenders: Mapping[str, Ask], chosen: Mapping[str, Case], pacings: Sequence[str], count: int, **job: Any
) -> Iterator[Score]:
    """A row for each case, pacing and contender. `ratio` is the contender's time over ours."""
    for name, case in chosen.items():
        image = case.frames[0].image
        peers = case.peers if image is not None and image.ndim == 3 else ()
        able = {who: ask for who, ask in contenders.items() if who in ("ours", *peers)}
        for ask in able.values():
            _prepare(ask, case.frames, tracking=case.tracking, max_faces=case.max_faces, **job)
        for pacing in pacings:
            # A 99th percentile needs more frames than a mean, and those cases have no peer to wait for.
            results = _take_turns(able, count * (1 if case.peers else 3), PACINGS[pacing], case.people)
            for who, timing in results.items():
                row = {"case": name, "pacing": pacing, "contender": who}
                yield row | {"ratio": timing.ms / results["ours"].ms} | timing._asdict()


def streams(scenes: Scenes, count: int, model: str | None) -> Iterator[Score]:
    """Our own time at 30 Hz on each kind of stream, and its ratio to the first kind's."""
    kinds = awkward_streams(scenes)
    with ExitStack() as stack:
        workers = {name: stack.enter_context(worker("ours")) for name in kinds}
        for call, tracking in (("track", True), ("detect", False)):
            for name, frames in kinds.items():
                _prepare(workers[name], frames, tracking=tracking, max_faces=4, model=model)
            results = _take_turns(workers, count, paced=True, people=1)
            plain = next(iter(results.values()))
            for name, timing in results.items():
                yield {"stream": name, "call": call, "ratio": timing.ms / plain.ms} | timing._asdict()


def _prepare(ask: Ask, frames: Sequence[Frame], **settings: Any) -> None:
    with stored(frames) as where:
        ask("prepare", **where, **settings)


def _take_turns(workers: Mapping[str, Ask], count: int, paced: bool, people: int | None) -> dict[str, Timing]:
    """Short turns spread the machine's moods over everyone."""
    rows: dict[str, list[tuple[float, int]]] = {name: [] for name in workers}
    for _ in range(TURNS):
        for name, ask in workers.items():
            answer = ask("time", count=-(-count // TURNS), paced=paced, warm_up=True)
            rows[name] += zip(answer["ms"], answer["faces"], strict=True)
    timings = {}
    for name, frames in rows.items():
        ms, faces = np.transpose(frames)
        right = None if people is None else float((faces == people).mean())
        timings[name] = Timing(float(ms.mean()), float(np.percentile(ms, 99)), float(faces.mean()), right)
    return timings
