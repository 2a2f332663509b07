"""Scores of the image alone, on photographs that come with no depth and no calibration."""

from collections.abc import Sequence
from pathlib import Path

from ..base.arrays import Array
from ..base.files import listing
from ..base.geometry.camera import Camera
from ..datasets.sample import Sample
from ..face import Face
from ..sources.folders.image_files import IMAGE_SUFFIXES, read_image
from .rooms import matches
from .scores import Score, Tracker, labelled, progress

SHUT = 0.5  # of eye_openness
# How the Yale Face Database ends its names, and how many eyes each shows shut.
SHUT_EYES = {"normal": 0, "glasses": 0, "happy": 0, "surprised": 0, "wink": 1, "sleepy": 2}


def score_image_alone(tracker: Tracker, samples: Sequence[Sample]) -> Score:
    """The share of labelled faces that `detect` finds with no depth. Boxes match as they do in rooms."""
    samples, missed = labelled(samples, "box")[0], []
    for sample in progress(samples, "searching images"):
        image = sample.load()[0]
        if image is None or sample.box is None:
            raise ValueError(f"{sample.name}: this score needs an image")
        if not any(matches(face.box, sample.box) for face in _faces(tracker, image)):
            missed.append(sample.name)
    return {"found": 1 - len(missed) / len(samples), "count": len(samples), "missed": missed}


def eye_photographs(folder: Path) -> dict[Path, int]:
    """Images named like subject01_wink.jpg, each with its number of shut eyes."""
    kinds = {
        file: file.stem.casefold().replace(".", "_").rpartition("_")[2]
        for file in listing(folder).values()
        if file.suffix.casefold() in IMAGE_SUFFIXES
    }
    return {file: SHUT_EYES[kind] for file, kind in kinds.items() if kind in SHUT_EYES}


def score_eyes(tracker: Tracker, photographs: dict[Path, int]) -> Score:
    """A photograph is right when as many eyes are under half open as its name says. Unknown is wrong."""
    if not photographs:
        raise ValueError(f"this score needs images whose names end in one of {', '.join(SHUT_EYES)}")
    groups = ("open", "wink", "shut")
    right, wrong, openness = dict.fromkeys(groups, 0), [], {}
    for file, shut in photographs.items():
        faces = _faces(tracker, read_image(file))
        eyes = faces[0].eye_openness if faces else None
        openness[file.stem] = None if eyes is None else eyes.tolist()
        if eyes is not None and (eyes < SHUT).sum() == shut:
            right[groups[shut]] += 1
        else:
            wrong.append(file.stem)
    counts = {group: list(photographs.values()).count(shut) for shut, group in enumerate(groups)}
    unknown = list(openness.values()).count(None)
    return {"right": right, "count": counts, "unknown": unknown, "wrong": wrong, "per_image": openness}


def _faces(tracker: Tracker, image: Array) -> list[Face]:
    """Through a lens of about 53 degrees."""
    height, width = image.shape[:2]
    focal = max(width, height)
    return tracker.detect(image, None, Camera(focal, focal, (width - 1) / 2, (height - 1) / 2))
