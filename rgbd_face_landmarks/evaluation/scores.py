"""What all scores share: the tracker they call, and the statistics they report."""

from collections.abc import Iterable, Sequence
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from tqdm import tqdm

from ..base.arrays import Array
from ..base.geometry.camera import Camera, Rig
from ..datasets.sample import Box, Sample
from ..face import Face

Score = dict[str, Any]
Item = TypeVar("Item")

DETAILS = ("samples", "per_landmark", "per_image", "face_rows", "false_rows")


class Tracker(Protocol):
    """`FaceTracker`, or anything else that is to be scored in the same way."""

    max_faces: int

    def track(
        self,
        image: Array | None,
        depth: Any,
        camera: Camera | Rig,
        stamp: float,
        camera_pose: Array | None = None,
        /,
    ) -> list[Face]: ...

    def detect(self, image: Array | None, depth: Any, camera: Camera | Rig, /) -> list[Face]: ...

    def align(self, image: Any, box: Box, depth: Array | None = None, /) -> Array: ...

    def reset(self) -> None: ...


def headline(score: Score) -> Score:
    """A score without its rows for each sample and each landmark."""
    return {
        key: headline(value) if isinstance(value, dict) else value
        for key, value in score.items()
        if key not in DETAILS
    }


def progress(items: Iterable[Item], what: str) -> Iterable[Item]:
    return tqdm(items, desc=what, delay=2, leave=False, disable=None)


def mean(values: ArrayLike) -> float | None:
    """None for no values: nothing found is not an error of zero."""
    return float(np.asarray(values).mean()) if np.size(values) else None


def percentile(values: ArrayLike, rank: float) -> float | None:
    return float(np.percentile(np.asarray(values), rank)) if np.size(values) else None


def rms(vectors: ArrayLike) -> float | None:
    """The root mean square length of (n, d) vectors."""
    return float(np.sqrt(np.square(vectors).sum(axis=1).mean())) if np.size(vectors) else None


def labelled(samples: Sequence[Sample], *labels: str) -> tuple[list[Sample], list[Score]]:
    """The samples that have these labels, and for each a row of results that has found nothing yet."""
    rows: list[Score] = [
        {"index": index, "name": sample.name, "person": sample.person, "error": None}
        for index, sample in enumerate(samples)
        if all(getattr(sample, label) is not None for label in labels)
    ]
    if not rows:
        raise ValueError(f"no sample has the labels that this score needs: {', '.join(labels)}")
    return [samples[row["index"]] for row in rows], rows


def summarise(rows: list[Score], unit: str, thresholds: Sequence[float]) -> Score:
    """Statistics of the rows' errors. A row whose error is None was not found, and fails every threshold."""
    errors = np.array([row["error"] for row in rows if row["error"] is not None])
    return {
        "error": mean(errors),
        "median": float(np.median(errors)) if len(errors) else None,
        "unit": unit,
        "count": len(rows),
        "found": len(errors) / len(rows),
        "success": {f"{limit:g}": int((errors <= limit).sum()) / len(rows) for limit in thresholds},
        "samples": rows,
    }


def per_landmark(distances: Sequence[Array], numbers: Iterable[int]) -> dict[str, float]:
    means = np.mean(distances, axis=0).tolist() if len(distances) else []
    return {str(number): value for number, value in zip(numbers, means, strict=False)}
