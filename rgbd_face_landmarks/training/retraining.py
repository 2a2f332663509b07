"""Train one stage on a user's labelled data, and put it in the place of that stage of a model."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..base.arrays import Array
from ..base.fingerprints import source_fingerprint
from ..datasets import Sample
from ..engine.landmarks.starts import rotation_of
from ..model.scheme import COUNT
from ..model.stages import DEPTH, GREY, Detector, Forest, Model, PoseFerns
from .checkpoints import Checkpoints
from .labelled import augmented, depth_scenes, landmark_crops, mirror_of, pose_crops
from .learners.forest import label_scene, learn_forest
from .learners.image_pose import learn_image_pose
from .learners.landmarker import flat_starts, learn_landmarker
from .settings import Settings
from .workshop import Arrays


def _checkpoints(folder: Path, settings: Settings, *data: Array) -> Checkpoints:
    digest = hashlib.sha256()
    for array in data:
        digest.update(np.ascontiguousarray(array).data)
    return Checkpoints(folder, settings.seed, source_fingerprint(__name__)).given(
        digest.hexdigest(), settings.augmentation
    )


def _detector(base: Model) -> Detector:
    if base.detector is None:
        raise ValueError("the base model has only landmarks; this stage needs a whole one")
    return base.detector


def _with_rotations(faces: Arrays, base: Model) -> Arrays:
    """Rotations that the 68 points themselves show."""
    if faces["landmarks"].shape[1] != COUNT or not base.landmarker.posed:
        raise ValueError(
            f"this needs head poses in the labels, or {COUNT} landmarks and a base model with views"
        )
    return faces | {
        "rotation": np.stack([rotation_of(base.landmarker.starts[0], shape) for shape in faces["landmarks"]])
    }


def train_landmarks(samples: Sequence[Sample], base: Model, settings: Settings, folder: Path) -> Model:
    """With 68 points the result finds faces as `base` does; with any other number it serves `align`."""
    faces, rng, plan = landmark_crops(samples), np.random.default_rng(settings.seed), settings.landmarks
    checkpoints = _checkpoints(folder, settings, *faces.values())
    has_grey, has_depth = (faces["pixels"][:, channel].any() for channel in (GREY, DEPTH))
    if not (has_grey or has_depth) or (plan.landmark_level.intensity_share == 0 and not has_depth):
        raise ValueError("the faces are blank in the channels that these settings read")
    if not (has_grey and has_depth):
        levels = {name: getattr(plan, name) for name in ("component_level", "landmark_level")}
        plan = replace(
            plan, **{name: replace(level, intensity_share=float(has_grey)) for name, level in levels.items()}
        )
    if plan.views == [0]:
        starts = flat_starts(faces["landmarks"], plan.starts, rng)
    else:
        faces, starts = _with_rotations(faces, base), base.landmarker.starts
    mirror = mirror_of(faces["landmarks"], settings.augmentation)
    faces = augmented(faces, settings.augmentation, rng)
    landmarker = learn_landmarker(faces, starts, mirror, plan, checkpoints)
    whole = starts.shape[1] == base.landmarker.starts.shape[1] == COUNT
    own = base.shares._replace(landmarks=1.0)
    return base._replace(landmarker=landmarker, shares=own) if whole else Model(landmarker)


def train_pose(samples: Sequence[Sample], base: Model, settings: Settings, folder: Path) -> Model:
    if any(sample.position is not None and sample.rotation is not None for sample in samples):
        faces = pose_crops(samples, _detector(base).head)
    else:
        faces = _with_rotations(landmark_crops(samples), base)
    if not faces["pixels"][:, GREY if settings.pose.channel == "image" else DEPTH].any():
        raise ValueError(
            f"the data has no {settings.pose.channel} on its faces; see the setting pose.channel"
        )
    checkpoints = _checkpoints(folder, settings, *faces.values()).given(settings.pose)
    pose = checkpoints.stage(
        "pose",
        PoseFerns,
        lambda rng: learn_image_pose(augmented(faces, settings.augmentation, rng), settings.pose, rng),
    )
    return base._replace(image_pose=pose, shares=base.shares._replace(rotation=1.0))


def train_forest(samples: Sequence[Sample], base: Model, settings: Settings, folder: Path) -> Model:
    detector, scenes = _detector(base), [label_scene(scene) for scene in depth_scenes(samples)]
    checkpoints = _checkpoints(
        folder, settings, *[array for scene in scenes for array in scene.values() if array.size]
    )
    forest: Forest = learn_forest(scenes, settings.forest, checkpoints)
    return base._replace(detector=detector._replace(forest=forest))


STAGES: dict[str, Callable[[Sequence[Sample], Model, Settings, Path], Model]] = {
    "landmarks": train_landmarks,
    "pose": train_pose,
    "forest": train_forest,
}
