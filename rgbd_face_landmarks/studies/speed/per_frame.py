"""CPU time a frame: beside the peers, and on large and awkward streams."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

from ...evaluation.scores import Score
from ...sources.frame import Frame
from .frames import Scenes, awkward_streams
from .workers import Ask, stored, worker

TURNS = 3
PACINGS = {"30 Hz": True, "back to back": False}


def compare(contenders: Mapping[str, Ask], scenes: Scenes, count: int, model: str | None) -> Iterator[Score]:
    """A row for each case and pacing. `*_right` is the share of frames with as many faces as people."""
    cases = {
        # frames, people, tracking, max_faces
        "track one face": (scenes.one, 1, True, 1),
        "detect one face": (scenes.one, 1, False, 4),
        "detect, nobody there": (scenes.nobody, 0, False, 4),
        "track four faces": (scenes.four, 4, True, 4),
        "track one, watch for more": (scenes.one, 1, True, 4),
    }
    for case, (frames, people, tracking, max_faces) in cases.items():
        if not frames:
            continue
        has_color = frames[0].image is not None and frames[0].image.ndim == 3
        able = {name: ask for name, ask in contenders.items() if name == "ours" or has_color}
        for ask in able.values():
            _prepare(ask, frames, tracking=tracking, max_faces=max_faces, model=model)
        for pacing, paced in PACINGS.items():
            results = _take_turns(able, count, paced, people)
            row: Score = {"case": case, "pacing": pacing}
            for name, (milliseconds, right) in results.items():
                row |= {f"{name}_ms": milliseconds, f"{name}_right": right}
                if name != "ours":
                    row[f"{name}_over_ours"] = milliseconds / results["ours"][0]
            yield row


def streams(scenes: Scenes, count: int, model: str | None) -> Iterator[Score]:
    """Our own time at 30 Hz on each kind of stream, and its ratio to the first kind's."""
    kinds = awkward_streams(scenes)
    with ExitStack() as stack:
        workers = {name: stack.enter_context(worker("ours")) for name in kinds}
        for call, tracking in (("track", True), ("detect", False)):
            for name, frames in kinds.items():
                _prepare(workers[name], frames, tracking=tracking, max_faces=4, model=model)
            results = _take_turns(workers, count, paced=True, people=1)
            plain, _ = next(iter(results.values()))
            for name, (milliseconds, right) in results.items():
                yield {
                    "stream": name,
                    "call": call,
                    "ms": milliseconds,
                    "ratio": milliseconds / plain,
                    "right": right,
                }


def _prepare(ask: Ask, frames: Sequence[Frame], **settings: Any) -> None:
    with stored(frames) as where:
        ask("prepare", **where, **settings)


def _take_turns(
    workers: Mapping[str, Ask], count: int, paced: bool, people: int
) -> dict[str, tuple[float, float]]:
    """Mean milliseconds and share of right frames. Short turns spread the machine's moods over everyone."""
    each = -(-count // TURNS)
    answers: dict[str, list[Score]] = {name: [] for name in workers}
    for _ in range(TURNS):
        for name, ask in workers.items():
            answers[name].append(ask("time", count=each, paced=paced, warm_up=True))
    return {
        name: (
            sum(turn["mean_ms"] for turn in turns) / TURNS,
            sum(sum(turn["faces"][people : people + 1]) for turn in turns) / (each * TURNS),
        )
        for name, turns in answers.items()
    }
