"""The claims of Zhang et al. 2014, on real data where ours allows and else on held-out rendered people."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..base.arrays import Array
from ..base.geometry.linear import along_ray
from ..base.geometry.rotations import angles, blend
from ..base.geometry.window import window_around
from ..datasets import Sample
from ..engine.detection.forest import HEAD_CENTRE, SHIFT_RADIUS
from ..engine.detection.patches import coarse_grid
from ..engine.detection.search import collect_votes, find_heads
from ..engine.landmarks.locating import crop_head
from ..engine.pose.fusion import depth_weight
from ..engine.pose.head import new_head
from ..engine.pose.image_pose import image_rotation
from ..engine.shot import checked_shot
from ..evaluation import score_300w, score_wide_angles
from ..evaluation.running import inputs, labelled_face
from ..evaluation.scores import Score, progress
from ..model.scheme import MIRROR
from ..model.stages import DEPTH, FORWARD, UP, WEIGHT, Cascade, Model, PoseFerns, View
from ..tracker import FaceTracker
from ..training.learners.image_pose import learn_image_pose
from ..training.learners.landmarker import learn_landmarker
from ..training.settings import read_settings
from ..training.workshop import select
from .cao import error_of
from .lab import Lab, given


def _vote_variance(votes: Array, pose: Array) -> float:
    """Of the rotations voted near a head, from how much averaging shortens their axes."""
    near = votes[np.linalg.norm(votes[:, :3] - pose @ (*HEAD_CENTRE, 1), axis=1) < 1.5 * SHIFT_RADIUS]
    mean = np.average(near, axis=0, weights=near[:, WEIGHT])
    return float(1.5 * (2 - np.linalg.norm(mean[FORWARD:UP]) - np.linalg.norm(mean[UP:WEIGHT])))


def pose_sources(lab: Lab, samples: Sequence[Sample], on_depth: PoseFerns) -> Score:
    """Mean angle errors in degrees, on the frames where the forest and the whole pipeline find the head."""
    detector, on_image, tracker = lab.model.detector, lab.model.image_pose, FaceTracker(lab.model)
    assert detector and on_image
    errors: dict[str, list[float]] = {}
    for sample in progress(samples, "pose"):
        assert sample.rotation is not None
        frame = inputs(sample, use_image=True)
        shot, face = checked_shot(*frame), labelled_face(tracker.detect(*frame), sample)
        poses, _ = find_heads(detector.forest, shot.depth, shot.depth_lens, 4.0)
        gaps = np.linalg.norm(poses[:, :, 3] - sample.position, axis=1)
        if face is None or gaps.min(initial=1) > 0.1:
            continue
        pose = poses[gaps.argmin()]
        weight = depth_weight(
            _vote_variance(
                collect_votes(detector.forest, coarse_grid(shot.depth, shot.depth_lens), 4.0), pose
            )
        )
        head = new_head(detector.head, window_around(shot.depth, shot.depth_lens, pose), pose)
        pixels, ray = crop_head(shot, head)[0].pixels, along_ray(*pose[:, 3])[:, :3]
        rotations = {"forest": pose[:, :3], "head_fit": face.rotation}
        for name, ferns in [("depth_crop", on_depth)] + [("image", on_image)] * (shot.picture is not None):
            rotations[name] = ray @ image_rotation(ferns, pixels)
            rotations[f"forest_and_{name}"] = blend(rotations[name], pose[:, :3], weight)
        for name, rotation in rotations.items():
            miss = np.abs(np.subtract(angles(rotation), angles(sample.rotation))).mean()
            errors.setdefault(name, []).append(float(np.degrees(miss)))
    return {name: float(np.mean(misses)) for name, misses in errors.items()} | {
        "frames": len(errors["forest"])
    }


def pose(lab: Lab) -> Score:
    settings, faces = read_settings("shipped").pose, lab.corpus.faces(120_000)
    faces = select(faces, faces["pixels"][:, DEPTH, 56, 56] > 0)
    on_depth = lab.checkpoints.given(settings).stage(
        "depth-crop-pose",
        PoseFerns,
        lambda rng: learn_image_pose(faces, replace(settings, channel="depth"), rng),
    )
    rng, ahead = np.random.default_rng(5), np.array([0, 0, 1.0])
    rendered = [lab.portrait(set(), rng.uniform(-1, 1, 3) * (60, 35, 25), ahead, rng) for _ in lab.some(120)]
    return {
        "rendered": pose_sources(lab, rendered, on_depth),
        "biwi/11": pose_sources(lab, lab.real("biwi/11"), on_depth),
    }


def learners(lab: Lab) -> Score:
    """LIDF errors of 10,000 ferns: the paper's two levels, one flat level, and Cao's selection."""
    hierarchical, flat, correlated = (read_settings("zhang2014") for _ in range(3))
    for settings in (hierarchical, flat, correlated):
        settings.augmentation.crops, settings.landmarks.attempts_per_crop = 0, 20
    flat.landmarks.component_level.stages, flat.landmarks.landmark_level.stages = 0, 20
    for level in (correlated.landmarks.component_level, correlated.landmarks.landmark_level):
        level.boosting.selection = "correlation"
    train, test = lab.real("lidf/train"), lab.real("lidf/test")
    variants = {"hierarchical": hierarchical, "flat": flat, "hierarchical_by_correlation": correlated}
    return {name: error_of(lab.landmarker(train, settings), test) for name, settings in variants.items()}


def our_learner(lab: Lab) -> Score:
    """The same choices under our defaults, which augment the faces and refit the leaves."""
    hierarchical, flat, subsets = (read_settings() for _ in range(3))
    hierarchical.landmarks.component_level.stages, hierarchical.landmarks.landmark_level.stages = 2, 6
    flat.landmarks.component_level.stages, flat.landmarks.landmark_level.stages = 0, 8
    flat.landmarks.landmark_level.reach = (0.3, 0.04)
    for level in (subsets.landmarks.component_level, subsets.landmarks.landmark_level):
        level.boosting.selection = "best_subset"
    variants = {"hierarchical": hierarchical, "flat": flat, "best_subset": subsets}
    for settings in variants.values():
        settings.landmarks.cascades, settings.landmarks.component_level.boosting.ferns = 1, 400
    train, test = lab.real("lidf/train"), lab.real("lidf/test")
    return {name: error_of(lab.landmarker(train, settings), test) for name, settings in variants.items()}


def views(lab: Lab) -> Score:
    """Small models from the same rendered faces, which differ only in their views or levels."""
    settings, results = read_settings("shipped", "quick"), {}
    faces, turned, photographs = (
        lab.corpus.faces(settings.faces),
        lab.turned_faces(600),
        lab.real("300w_common"),
    )
    single = replace(settings.landmarks, views=[0], attempts=2 * settings.landmarks.attempts)
    coarse, fine = settings.landmarks.component_level, settings.landmarks.landmark_level
    flat = replace(
        settings.landmarks,
        component_level=replace(coarse, stages=0),
        landmark_level=replace(fine, stages=coarse.stages + fine.stages, reach=(0.35, fine.reach[1])),
    )
    for name, plan in (("conditional", settings.landmarks), ("single", single), ("flat", flat)):
        landmarker = learn_landmarker(
            faces, lab.model.landmarker.starts, MIRROR, plan, lab.checkpoints.given("views")
        )
        tracker = FaceTracker(Model(landmarker, lab.model.image_pose))
        results[name] = {
            "rendered": score_wide_angles(tracker, turned)["error"],
            "300w": score_300w(tracker, photographs)["error"],
        }
    return results


def _first_stages(levels: Cascade, count: int) -> Cascade:
    kept = []
    for level in levels:
        if count > 0:
            ferns = type(level.ferns)(*[array[:count] for array in level.ferns])
            kept.append(
                level._replace(anchors=level.anchors[:count], offsets=level.offsets[:count], ferns=ferns)
            )
        count -= len(level.anchors)
    return tuple(kept)


def stages(lab: Lab) -> Score:
    """The 300-W error of the model cut short."""
    landmarker, samples, errors = lab.model.landmarker, lab.real("300w_common"), {}
    for count in range(1, 1 + sum(len(level.anchors) for level in landmarker.views[0].cascades[0])):
        cut = tuple(View(yaw, (_first_stages(cascades[0], count),)) for yaw, cascades in landmarker.views)
        tracker = FaceTracker(Model(landmarker._replace(views=cut), lab.model.image_pose))
        errors[str(count)] = score_300w(tracker, samples)["error"]
    return errors


def occlusion(lab: Lab) -> Score:
    """The 300-W error with a grey square at a random place, by the share of the face's box that it covers."""
    ferns = Model(lab.model.landmarker, lab.model.image_pose, lab.model.image_verifier)
    tracker, samples, rng = FaceTracker(ferns), lab.real("300w_common"), np.random.default_rng(6)

    def covered(sample: Sample, share: float) -> Sample:
        assert sample.landmarks is not None
        image, extent = np.array(sample.load()[0]), np.ptp(sample.landmarks, axis=0)
        corner = np.maximum(sample.landmarks.min(0) + rng.random(2) * extent * (1 - share**0.5), 0)
        (left, top), (right, bottom) = corner.astype(int), (corner + extent * share**0.5).astype(int)
        image[top:bottom, left:right] = rng.integers(256)
        return replace(sample, load=given(image))

    shares = (0, 0.05, 0.1, 0.2, 0.3)
    return {
        str(share): score_300w(tracker, [covered(sample, share) for sample in samples])["error"]
        for share in shares
    }


def run(lab: Lab) -> Iterator[tuple[str, Score]]:
    for study in (pose, learners, our_learner, views, stages, occlusion):
        yield study.__name__, study(lab)
