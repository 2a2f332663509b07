"""Eyes, mouth and gaze: on held-out people, rendered and as photographed, and on real faces."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import cv2
import numpy as np

from ..base.arrays import Array
from ..base.geometry.camera import Camera
from ..base.geometry.linear import along_ray
from ..base.geometry.rotations import from_angles
from ..evaluation import score_300w
from ..evaluation.scores import Score, mean, progress
from ..face import Face
from ..model.features import EYE_ORDER
from ..tracker import FaceTracker
from ..training.features.calibration import portraits
from ..training.features.posing import directed
from ..training.synthesis.actors import KINECT, film
from ..training.workshop import Random
from .held_out import USUAL_ANGLES
from .lab import Lab

WIDEST_DROP = 0.0395  # the jaw also swings back, so the lips are then 45 mm apart
WIDEST_GAZE = np.radians(30)
SHUT = 0.35  # an `eye_openness` under this counts as shut
WINK = 0.6  # one eye's openness over the other's
PORTRAIT_RANGE = 2.0  # metres; a guess, which moves the gaze and the head's direction alike
TURNED = np.radians(10)


def _degrees(directions: Sequence[tuple[Array, Array]]) -> float | None:
    return mean([math.degrees(math.acos(min(float(a @ b), 1))) for a, b in directions])


def _filmed(
    lab: Lab, tracker: FaceTracker, metres: float, rng: Random, **doing: Any
) -> tuple[Face | None, Array, Array]:
    """What `detect` makes of a held-out person, with their true points and rotation."""
    position = metres * np.array([*rng.uniform(-0.25, 0.25, 2), 1])
    rotation = along_ray(*position)[:, :3] @ from_angles(*np.radians(rng.uniform(-1, 1, 3) * USUAL_ANGLES))
    painted, points = directed(lab.actor(set(), rng), rng, **doing).posed(rotation, position)
    faces = tracker.detect(*film(painted, rng, wall=metres + 1), KINECT)
    return faces[0] if faces else None, points, rotation


def rendered_mouths(lab: Lab, tracker: FaceTracker, metres: float = 1.0, count: int = 90) -> Score:
    """Mean errors in millimetres, for mouths open by 0 to 45."""
    rng, rows, drops = np.random.default_rng(5), [], np.linspace(0, WIDEST_DROP, len(lab.some(count)))
    for drop in progress(drops, "mouths"):
        face, points, _ = _filmed(lab, tracker, metres, rng, drop=drop)
        if face and face.mouth_opening is not None and face.mouth_centre is not None:
            truth = np.linalg.norm(points[62] - points[66])
            rows.append(
                (
                    truth,
                    face.mouth_opening - truth,
                    np.linalg.norm(face.mouth_centre - points[[62, 66]].mean(0)),
                )
            )
    truth, miss, off = 1000 * np.reshape(rows, (-1, 3)).T
    thirds = np.minimum(truth // 15, 2)
    return {
        "given": len(rows) / len(drops),
        "opening_mm": mean(abs(miss)),
        "bias_mm": mean(miss),
        "centre_mm": mean(off),
        "by_opening": {f"{15 * n}-{15 * n + 15}": mean(abs(miss[thirds == n])) for n in range(3)},
    }


def rendered_gaze(lab: Lab, tracker: FaceTracker, metres: float = 0.7, count: int = 90) -> Score:
    """Mean errors for gazes spread evenly over the 30 degrees around the head's direction."""
    rng, gazes, heads = np.random.default_rng(6), [], []
    for _ in progress(lab.some(count), "gazes"):
        off, way = WIDEST_GAZE * np.sqrt(rng.random()), rng.uniform(0, 2 * np.pi)
        gaze = np.array([np.cos(off), np.sin(off) * np.cos(way), np.sin(off) * np.sin(way)])
        face, _, rotation = _filmed(lab, tracker, metres, rng, gaze=gaze)
        if face and face.gaze is not None:
            gazes.append((face.gaze, rotation @ gaze))
            heads.append((face.rotation[:, 0], rotation @ gaze))
    return {
        "given": len(gazes) / len(lab.some(count)),
        "degrees": _degrees(gazes),
        "head_degrees": _degrees(heads),
    }


def rendered_blinks(lab: Lab, tracker: FaceTracker, metres: float = 1.0, count: int = 40) -> Score:
    """The share of eyes that are rightly told shut or open."""
    rng, right = np.random.default_rng(7), []
    for index in progress(lab.some(count), "blinks"):
        face, _, _ = _filmed(lab, tracker, metres, rng, shut=index % 2 == 1)
        if face and face.eye_openness is not None:
            right.append((face.eye_openness < SHUT) == index % 2)
    return {"given": len(right) / len(lab.some(count)), "right": mean(right)}


def signals_by_range(lab: Lab, tracker: FaceTracker) -> Score:
    studies = (rendered_mouths, rendered_gaze, rendered_blinks)
    return {
        f"{metres} m": {study.__name__: study(lab, tracker, metres, 30) for study in studies}
        for metres in (1.0, 1.5, 2.0, 2.5)
    }


def portrait_gaze(lab: Lab, tracker: FaceTracker) -> Score:
    """Held-out members of Congress, who are taken to look into the lens, from the image alone."""
    gazes, heads, count = [], [], 0
    for sitting in portraits(lab.corpus.photos(held_out=True), len(lab.some(200))):
        focal, (height, width) = sitting.per_metre * PORTRAIT_RANGE, sitting.image.shape[:2]
        count += 1
        for face in tracker.detect(sitting.image, None, Camera(focal, focal, width / 2, height / 2))[:1]:
            if face.gaze is not None:
                gazes.append(face.angle_to_camera)
                heads.append(np.arccos(-face.rotation[:, 0] @ face.position / np.linalg.norm(face.position)))
    errors, turned = np.degrees([gazes, heads]), np.array(heads) > TURNED
    return {"given": len(gazes) / max(count, 1)} | {
        name: {"degrees": mean(gaze), "head_degrees": mean(head), "count": len(gaze)}
        for name, (gaze, head) in (("all", errors), ("turned", errors[:, turned]))
    }


def eye_opening(lab: Lab, tracker: FaceTracker) -> Score:
    """The lids' gap over the eye's width, from `align` on 300w_hard, against the labels'. Each eye counts."""

    def ratios(landmarks: Any) -> Array:
        eyes = np.array(landmarks)[:, EYE_ORDER]
        lengths = np.linalg.norm(eyes[:, :, [1, 2, 0]] - eyes[:, :, [5, 4, 3]], axis=3)
        return (lengths[..., :2].mean(2) / lengths[..., 2]).ravel()

    samples = lab.real("300w_hard")
    found = ratios([row["landmarks"] for row in score_300w(tracker, samples)["samples"]])
    truth = ratios([sample.landmarks for sample in samples])
    return {
        "correlation": float(np.corrcoef(truth, found)[0, 1]),
        "slope": float(np.polyfit(truth, found, 1)[0]),
    }


def yale(lab: Lab, tracker: FaceTracker) -> Score:
    """How many faces of each kind are read rightly, from the image alone."""
    right: dict[str, list[bool]] = {"wink": [], "shut": [], "open": []}
    for path in sorted((lab.data / "eval" / "yale").glob("*.jpg")):
        image, kind = np.asarray(cv2.imread(str(path))), path.stem.partition("_")[2]
        faces = tracker.detect(image, None, Camera(600, 600, image.shape[1] / 2, image.shape[0] / 2))
        eyes = faces[0].eye_openness if faces else None
        least, most = (np.nan, np.nan) if eyes is None else sorted(eyes)
        if kind == "wink":
            right["wink"].append(least < WINK * most and most > SHUT)
        elif kind == "sleepy":
            right["shut"].append(most < SHUT)
        else:
            right["open"].append(least > SHUT and least > WINK * most)
    return {kind: {"right": int(sum(values)), "of": len(values)} for kind, values in right.items()}


def run(lab: Lab) -> Iterator[tuple[str, Score]]:
    tracker = FaceTracker(lab.model)
    for study in (eye_opening, yale, portrait_gaze, rendered_gaze, rendered_mouths, signals_by_range):
        yield study.__name__, study(lab, tracker)
