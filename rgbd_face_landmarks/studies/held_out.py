"""The shipped model on people and rooms that it did not train on, where no real recording has the labels."""

import csv
from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np

from ..base.geometry.camera import Camera
from ..base.geometry.rotations import from_angles
from ..datasets import Sample
from ..evaluation import score_alignment, score_points, score_pose, score_wide_angles
from ..evaluation.scores import Score, progress
from ..tracker import FaceTracker
from ..training.learners.heads_in_scenes import facing_away
from ..training.meshes.solids import blob
from ..training.synthesis.actors import KINECT, film
from ..training.synthesis.people import FEATURES
from ..training.workshop import select
from .lab import Lab, given

USUAL_ANGLES = (30, 15, 10)
AHEAD = (0, 0, 1.0)
# name: angles that are held (their sign is random), and the sellion's place
POSES = {
    "yaw 75": ((75, 0, 0), AHEAD),
    "pitch 60": ((0, 60, 0), AHEAD),
    "roll 50": ((0, 0, 50), AHEAD),
    "0.5 m": ((0, 0, 0), (0, 0, 0.5)),
    "2.5 m": ((0, 0, 0), (0, 0, 2.5)),
    "3 m": ((0, 0, 0), (0, 0, 3.0)),
    "3.5 m": ((0, 0, 0), (0, 0, 3.5)),
    "at the edge": ((0, 0, 0), (0.57, 0, 1.0)),
    "camera above or below": ((0, 35, 0), (0, 0.25, 1.0)),
}


def _only(score: Score, *keys: str) -> Score:
    return {key: score[key] for key in keys}


def hard_cases(lab: Lab, tracker: FaceTracker) -> Score:
    cases: dict[str, Any] = {name: (set(), *pose) for name, pose in POSES.items()}
    cases |= {feature: ({feature}, (0, 0, 0), AHEAD) for feature in FEATURES}
    results = {}
    for name, (features, held, place) in progress(cases.items(), "hard cases"):
        rng, samples = np.random.default_rng(2), []
        for _ in lab.some(25):
            free = rng.uniform(-1, 1, 3) * USUAL_ANGLES * (0.3 if any(held) else 1)
            degrees = np.where(held, np.multiply(held, rng.choice([-1, 1])), free)
            samples.append(lab.portrait(features, degrees, np.array(place, float), rng))
        lit, dark = score_pose(tracker, samples, use_image=True), score_pose(tracker, samples)
        results[name] = {"found": lit["found"], "found_in_the_dark": dark["found"], "degrees": lit["error"]}
        results[name]["rotation_ratio"] = lit["covariance"]["rotation_ratio"]
        results[name]["ten_points_mm"] = score_points(tracker, samples)["ten_points_mm"]
    return results


def not_faces(lab: Lab, tracker: FaceTracker) -> Score:
    """False faces on the back of a head, a ball, and a life-size printed portrait, at 0.7 to 2 m."""
    rng, counts = np.random.default_rng(3), {"back of a head": 0, "ball": 0, "printed portrait": 0}
    for _ in progress(lab.some(30), "not faces"):
        position = np.array([rng.normal(0, 0.1), 0, rng.uniform(0.7, 2.0)])
        features = {"long hair"} if rng.random() < 0.5 else set()
        ball = blob(position, rng.uniform(0.08, 0.13), detail=25)
        image, _ = lab.portrait(set(), rng.uniform(-1, 1, 3) * USUAL_ANGLES, position, rng).load()
        sheet = blob(0.0, (0.002, 0.105, 0.148), 0.1).moved(from_angles(rng.normal(0, 0.2), 0, 0), position)
        frames = (
            lab.portrait(features, rng.uniform((140, -15, -10), (220, 15, 10)), position, rng).load(),
            film([(ball, np.tile(rng.random(3), (len(ball.vertices), 1)))], rng),
            (image, film([(sheet, np.ones_like(sheet.vertices))], rng)[1]),
        )
        for name, (colour, depth) in zip(counts, frames, strict=True):
            assert depth is not None
            counts[name] += len(tracker.detect(colour, depth, KINECT)) + len(
                tracker.detect(None, depth, KINECT)
            )
    return counts | {"frames_of_each": 2 * len(lab.some(30))}


def clutter(lab: Lab, tracker: FaceTracker) -> Score:
    """Rendered rooms that are full of head-sized things and show no face, from depth alone."""
    scenes, false, frames = lab.corpus.scenes(len(lab.some(3000)), held_out=True), 0, 0
    for depth, lens, poses in zip(scenes["depth"], scenes["lens"], scenes["pose"], strict=True):
        if all(np.isnan(pose[0, 0]) or facing_away(pose) for pose in poses):
            false, frames = false + len(tracker.detect(None, depth, Camera(*lens[:4]))), frames + 1
    return {"false_faces": false, "frames": frames}


def fairface_groups(lab: Lab, tracker: FaceTracker) -> Score:
    """`align` against the teacher's labels, over the outer eye corners' distance, up to 30 degrees."""
    with open(lab.data / "train/fairface/fairface_label_train.csv", encoding="utf-8-sig") as file:
        rows = {row["file"].rpartition("/")[2]: row for row in csv.DictReader(file)}
    photos = lab.corpus.photos(held_out=True)
    groups: dict[str, list[Sample]] = {}
    for index, path in enumerate(photos.paths):
        fit = select(photos.fits, index)
        if "fairface" in path.parts and abs(fit["yaw"]) < np.radians(30):
            landmarks = fit["points"] @ fit["rotation"][:2].T * fit["scale"] + fit["origin"]
            sample = Sample(path.name, "", given(cv2.imread(str(path))), landmarks=landmarks)
            for group in (rows[path.name]["race"], rows[path.name]["gender"]):
                groups.setdefault(group, []).append(sample)
    return {
        group: _only(score_alignment(tracker, groups[group]), "error", "median", "count")
        for group in sorted(groups)
    }


def points_in_3d(lab: Lab, tracker: FaceTracker) -> Score:
    rng = np.random.default_rng(4)
    samples = [
        lab.portrait(set(), rng.uniform(-1, 1, 3) * USUAL_ANGLES, np.array(AHEAD), rng) for _ in lab.some(80)
    ]
    points, pose = score_points(tracker, samples), score_pose(tracker, samples, use_image=True)
    return (
        _only(points, "ten_points_mm", "error", "found", "count")
        | {"degrees": pose["error"]}
        | pose["covariance"]
    )


def run(lab: Lab) -> Iterator[tuple[str, Score]]:
    tracker = FaceTracker(lab.model)
    yield "wide_angles", _only(score_wide_angles(tracker, lab.turned_faces(1000)), "good", "faces")
    for study in (fairface_groups, points_in_3d, hard_cases, not_faces, clutter):
        yield study.__name__, study(lab, tracker)
