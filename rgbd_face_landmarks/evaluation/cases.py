"""Which scores suit which data."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from ..base.arrays import Array
from ..base.files import PathLike, listing
from ..datasets import Sample, layout_of, read_dataset
from ..datasets.rooms import read_rooms, room_folders
from ..datasets.sample import extent
from ..sources.bags.storage import bag_files
from ..sources.folders.plain import is_frame_folder
from ..sources.frame import Frame
from ..sources.options import SourceOptions
from ..sources.recording import open_recording
from .counts import score_face_counts
from .following import score_ids, score_slow_streams
from .landmarks import score_300w, score_alignment, score_lidf_unseen, score_wide_angles
from .photographs import eye_photographs, score_eyes, score_image_alone
from .pictures import room_sheets, sample_sheets
from .points import score_points
from .pose import score_pose
from .range import score_range
from .rooms import score_rooms
from .running import aligned, inputs
from .scores import Score, Tracker
from .staged import STAGED
from .standard_sets import STANDARD_SETS, StandardSet
from .steadiness import score_jitter, score_lag

log = logging.getLogger(__name__)

UNLABELLED_SCORES = ("counts", "rooms", "ids", "eyes", *STAGED)  # these read no data set of samples


@dataclass(frozen=True)
class Choices:
    scores: Sequence[str] = ()  # none: those that suit the labels
    every: int = 1  # thins out the single-frame scores
    seed: int = 0
    eyes: tuple[int, int] | None = None
    people: int | None = None
    recording: SourceOptions = field(default_factory=SourceOptions)


@dataclass(frozen=True)
class Case:
    name: str
    run: Callable[[], Score]
    sheets: Callable[[Score, int], dict[str, Array]] = lambda _score, _count: {}  # pictures of faces, by name
    note: str = ""


def score_all(
    tracker: Tracker, path: PathLike, scores: Sequence[str] = (), every: int = 1
) -> dict[str, Score]:
    """Every score that suits a data set or the folder of standard sets, by name."""
    return {case.name: case.run() for case in cases_for(Path(path), tracker, Choices(scores, every))}


def cases_for(path: Path, tracker: Tracker, choices: Choices) -> list[Case]:
    """Reads and checks the labels at once; the scoring waits for each case's `run`."""
    present = [name for name in STANDARD_SETS if (path / name).is_dir()]
    if len({name.partition("/")[0] for name in present}) < 2:
        parts = path.absolute().parts
        note = STANDARD_SETS.get("/".join(parts[-2:]), StandardSet(())).note
        # The note is about a reduced copy; the original sequence has colour.
        cases = _cases(path, tracker, choices)
        return cases if note and any(path.glob("*_rgb.png")) else [replace(case, note=note) for case in cases]
    cases = []
    for name, (scores, people, note) in STANDARD_SETS.items():
        wanted = [score for score in scores if score in (choices.scores or scores)]
        if wanted and name not in present:
            log.warning("%s is missing, so its scores are left out", path / name)
        elif wanted:
            found = _cases(path / name, tracker, replace(choices, scores=wanted, people=people))
            cases += [replace(case, name=f"{name}/{case.name}", note=note) for case in found]
    if not cases:
        raise ValueError(f"{path}: none of the standard sets here has the score {', '.join(choices.scores)}")
    return cases


def _cases(path: Path, tracker: Tracker, choices: Choices) -> list[Case]:
    asked = list(dict.fromkeys(choices.scores or _usual_score(path, choices)))
    names = [name for name in asked if name not in UNLABELLED_SCORES]
    cases = [
        case for name in asked if name not in names for case in _unlabelled(name, path, tracker, choices)
    ]
    if cases and not names:
        return cases
    if path.is_file() or (not names and _is_bare_recording(path)):
        raise ValueError(f"{path}: has no labels; to count the faces in a recording, give --people N")
    if {"train", "test"} <= listing(path).keys():
        path = listing(path)["test"]
        log.info("Scoring %s", path)
    samples = read_dataset(path)
    for name in dict.fromkeys(names or _suitable(tracker, samples, layout_of(path))):
        cases += _labelled_cases(name, path, tracker, samples, choices)
    return cases


def _usual_score(path: Path, choices: Choices) -> list[str]:
    """Nothing for a data set of samples, whose labels decide."""
    if choices.people is not None:
        return ["counts"]
    return ["rooms"] if path.is_dir() and room_folders(path) else []


def _unlabelled(name: str, path: Path, tracker: Tracker, choices: Choices) -> list[Case]:
    if name == "counts":
        return _count_cases(path, tracker, choices)
    if name == "rooms":
        return _room_cases(path, tracker, choices)
    if name == "eyes":
        return [Case(name, partial(score_eyes, tracker, eye_photographs(path)))]
    if name == "ids":
        if room_folders(path) != [path]:
            raise ValueError(f"{path}: ids are scored in one room's folder, which has a faces.csv")
        return [Case(name, partial(score_ids, tracker, read_rooms(path)))]
    if (frame := _first_frame(path, choices)) is None:
        raise ValueError(f"{path}: has no frames")
    return [Case(name, partial(STAGED[name], tracker, frame))]


def _first_frame(path: Path, choices: Choices) -> Frame | None:
    with open_recording(path, choices.recording, log.warning) as recording:
        return next(iter(recording), None)


def _is_bare_recording(path: Path) -> bool:
    return "labels.csv" not in listing(path) and (is_frame_folder(path) or bool(bag_files(path)))


def _suitable(tracker: Tracker, samples: Sequence[Sample], layout: str) -> list[str]:
    names = []
    drawn = next((sample for sample in samples if sample.landmarks is not None), None)
    if drawn and drawn.landmarks is not None and drawn.load()[0] is not None:
        ours, theirs = (
            len(aligned(tracker, drawn, drawn.box or extent(drawn.landmarks))),
            len(drawn.landmarks),
        )
        special = {("lidf", 68, 15): "lidf_unseen", ("pts", 68, 68): "300w"}
        names.append(special.get((layout, ours, theirs), "align"))
        if theirs == 68 and drawn.rotation is not None:
            names.append("wide_angles")
    if samples[0].load()[1] is not None and (not names or _finds_faces(tracker, samples[0])):
        if any(sample.points is not None and len(sample.points) == 68 for sample in samples):
            names.append("points")
        if any(sample.rotation is not None for sample in samples):
            names += ["pose", "pose_tracked"] if all(each.stamp is not None for each in samples) else ["pose"]
    if not names:
        raise ValueError("no score suits these labels: landmarks need images, and 3-D labels need depth")
    return names


def _finds_faces(tracker: Tracker, sample: Sample) -> bool:
    """A model that was trained on landmarks alone does not."""
    try:
        tracker.detect(*inputs(sample, use_image=False))
    except ValueError:
        return False
    return True


def _labelled_cases(
    name: str, path: Path, tracker: Tracker, samples: list[Sample], choices: Choices
) -> list[Case]:
    some = samples[:: choices.every]
    sheets = partial(sample_sheets, some)
    one_way: dict[str, Callable[[], Score]] = {
        "align": partial(score_alignment, tracker, some, eyes=choices.eyes),
        "300w": partial(score_300w, tracker, some, choices.seed),
        "wide_angles": partial(score_wide_angles, tracker, some, choices.seed),
        "range": partial(score_range, tracker, some),
        "image_alone": partial(score_image_alone, tracker, some),
        "slow_streams": partial(score_slow_streams, tracker, samples),
        "lag": partial(score_lag, tracker, samples),
    }
    if name == "lidf_unseen":
        train = path.absolute().parent / "train"
        if not train.is_dir():
            raise ValueError(f"{train}: no such folder; this score takes the points' offsets from it")
        return [
            Case(
                name, partial(score_lidf_unseen, tracker, read_dataset(train)[:: choices.every], some), sheets
            )
        ]
    if name in one_way:
        return [Case(name, one_way[name], sheets)]

    def jitter(use_image: bool) -> Score:
        image, depth, camera = inputs(samples[0], use_image)
        return score_jitter(tracker, Frame(0.0, image, depth, camera), use_image, seed=choices.seed)

    either_way: dict[str, Callable[..., Score]] = {
        "points": partial(score_points, tracker, some),
        "pose": partial(score_pose, tracker, some),
        "pose_tracked": partial(score_pose, tracker, samples, tracked=True),
        "jitter": jitter,
    }
    scored = samples if name == "pose_tracked" else some
    has_image = samples[0].load()[0] is not None
    return [
        Case(name + suffix, partial(either_way[name], use_image=use_image), partial(sample_sheets, scored))
        for suffix, use_image in _streams(has_image and not choices.recording.depth_only)
    ]


def _room_cases(path: Path, tracker: Tracker, choices: Choices) -> list[Case]:
    frames = read_rooms(path)[:: choices.every]
    has_image = frames[0].load().image is not None and not choices.recording.depth_only
    return [
        Case("rooms" + suffix, partial(score_rooms, tracker, frames, use_image), partial(room_sheets, frames))
        for suffix, use_image in _streams(has_image)
    ]


def _count_cases(path: Path, tracker: Tracker, choices: Choices) -> list[Case]:
    people = choices.people
    if people is None or people < 0:
        raise ValueError("counting faces needs --people N, the number of people in every frame")

    def count(tracked: bool, use_image: bool) -> Score:
        with open_recording(path, choices.recording, log.warning) as recording:
            return score_face_counts(tracker, recording, people, tracked, use_image)

    frame = _first_frame(path, choices)
    streams = _streams(frame is not None and frame.image is not None)
    if frame is not None and frame.depth is None:
        streams = streams[1:]
    return [
        Case(name + suffix, partial(count, tracked, use_image))
        for name, tracked in (("counts", False), ("counts_tracked", True))
        for suffix, use_image in streams
    ]


def _streams(has_image: bool) -> list[tuple[str, bool]]:
    return [("", False), ("_with_image", True)] if has_image else [("", False)]
