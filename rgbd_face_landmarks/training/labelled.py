"""A user's labelled samples, turned into what the learners take."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from tqdm import tqdm

from ..base.arrays import Array
from ..base.geometry.camera import Rig
from ..base.geometry.depth import millimetres
from ..base.geometry.rotations import from_vector
from ..base.geometry.window import window_around
from ..datasets import Sample
from ..engine.alignment import crop_of
from ..engine.landmarks.locating import crop_head
from ..engine.pose.head import new_head
from ..engine.shot import checked_shot
from ..model import scheme
from ..model.stages import DEPTH, GREY, SIZE, HeadModel
from ..sources.calibration.files import depth_camera
from .synthesis.faces import mirrored
from .synthesis.sensors import noise, resample
from .workshop import Arrays, Random, stack

MAX_CROPS = 200_000  # 5 GB


@dataclass
class Augmentation:
    crops: int = 24_000  # faces are copied with changes until there are this many; 0 for no copies
    mirror: bool = True  # where the landmarks are symmetric
    roll: float = 8.0  # typical degrees
    warp: float = 1.5  # typical crop pixels of smooth distortion, which makes new faces of few
    light: float = 0.15


def _having(samples: Sequence[Sample], *labels: str) -> list[Sample]:
    usable = [sample for sample in samples if all(getattr(sample, label) is not None for label in labels)]
    if len(usable) < 2:
        raise ValueError(
            f"this stage needs at least 2 samples with {', '.join(labels)}; there are {len(usable)}"
        )
    if len(usable) > MAX_CROPS:
        raise ValueError(f"there are {len(usable)} samples, and the limit is {MAX_CROPS}")
    return usable


def landmark_crops(samples: Sequence[Sample]) -> Arrays:
    rows = []
    for sample in tqdm(_having(samples, "landmarks"), "cropping", leave=False):
        image, depth = sample.load()
        points = np.array(sample.landmarks, dtype=np.float64, order="C")
        unregistered = image is not None and isinstance(sample.camera, Rig)
        pixels, origin, step = crop_of(image, None if unregistered else depth, points)
        rows.append({"pixels": pixels, "landmarks": ((points - origin) / step).astype(np.float32)})
    faces = stack(rows)
    if faces["landmarks"].shape[1] < 2:
        raise ValueError("a shape needs at least 2 landmarks")
    return faces


def pose_crops(samples: Sequence[Sample], model: HeadModel) -> Arrays:
    """Crops around the mean head at each labelled pose, as the tracker would cut them."""
    rows = []
    for sample in tqdm(_having(samples, "position", "rotation", "camera"), "cropping", leave=False):
        image, depth = sample.load()
        assert sample.camera is not None
        if depth is None:
            assert image is not None
            depth = np.zeros(image.shape[:2], np.uint16)
        shot, pose = checked_shot(image, depth, sample.camera), _pose(sample)
        head = new_head(model, window_around(shot.depth, shot.depth_lens, pose), pose)
        crop, guide, rotation = crop_head(shot, head)
        rows.append({"pixels": crop.pixels, "landmarks": guide.astype(np.float32), "rotation": rotation})
    return stack(rows)


def _pose(sample: Sample) -> Array:
    assert sample.rotation is not None and sample.position is not None
    return np.ascontiguousarray(np.column_stack([sample.rotation, sample.position]), dtype=np.float64)


def depth_scenes(samples: Sequence[Sample]) -> Iterator[Arrays]:
    """One scene a sample. Its labelled head must be the only one in the frame."""
    for sample in tqdm(_having(samples, "position", "rotation", "camera"), "patches", leave=False):
        depth = sample.load()[1]
        assert sample.camera is not None
        if depth is None:
            raise ValueError(f"{sample.name}: the forest needs depth")
        scene = {"depth": millimetres(depth), "lens": depth_camera(sample.camera).lens}
        scene |= {"pose": _pose(sample)[None], "exposure": np.ones(1)}
        yield scene | ({"mask": sample.load_mask() > 0} if sample.load_mask else {})


def mirror_of(shapes: Array, settings: Augmentation) -> Array | None:
    """The point that each landmark becomes in a mirror; None if there are to be no mirror images."""
    if not settings.mirror or settings.crops < 2 * len(shapes):
        return None
    mean = shapes.mean(0) - shapes.mean((0, 1))
    # Heads that are turned on average skew the mean, so only the order of points near each other is trusted.
    gaps = np.linalg.norm(mean[:, None] * (-1, 1) - mean, axis=2)
    mirror = scheme.MIRROR if len(mean) == scheme.COUNT else gaps.argmin(1)
    rows = np.arange(len(mean))
    return mirror if (mirror[mirror] == rows).all() and gaps[rows, mirror].max() < 0.12 * SIZE else None


def _changed(face: Arrays, settings: Augmentation, rng: Random) -> Arrays:
    roll, centre = np.radians(rng.normal(0, settings.roll)), (SIZE - 1) / 2
    turn = from_vector(np.array([0, 0, roll]))
    linear = turn[:2, :2] * rng.lognormal(0, 0.02 * settings.warp, 2)
    field = settings.warp * np.dstack([noise((SIZE, SIZE), rng, 45), noise((SIZE, SIZE), rng, 45)])
    grid = np.indices((SIZE, SIZE)).T - centre
    source = (grid @ np.linalg.inv(linear).T + centre + field).astype(np.float32)
    landmarks = face["landmarks"]
    for _ in range(4):
        bend = resample(field, landmarks[None])[0]
        landmarks = ((face["landmarks"] - bend - centre) @ linear.T + centre).astype(np.float32)
    pixels = np.stack(
        [resample(face["pixels"][GREY], source), resample(face["pixels"][DEPTH], source, cv2.INTER_NEAREST)]
    )
    if pixels[GREY].any():
        grey = (pixels[GREY] / np.float32(255)) ** rng.lognormal(0, settings.light)
        grey *= np.exp(0.4 * settings.light * noise(grey.shape, rng, 35))
        grey += 0.05 * settings.light * rng.random() * noise(grey.shape, rng, 2)
        pixels[GREY] = np.clip(255 * grey, 0, 255)
    if pixels[DEPTH].any():
        bumps = np.rint(pixels[DEPTH] + settings.warp * noise((SIZE, SIZE), rng, 20))
        pixels[DEPTH] = np.where(pixels[DEPTH] < 255, np.clip(bumps, 1, 254), 255)
    rotation = {"rotation": turn @ face["rotation"]} if "rotation" in face else {}
    return {"pixels": pixels, "landmarks": landmarks} | rotation


def augmented(faces: Arrays, settings: Augmentation, rng: Random) -> Arrays:
    """The faces as they are, then changed copies of them."""
    count, mirror = len(faces["pixels"]), mirror_of(faces["landmarks"], settings)
    total = max(min(settings.crops, MAX_CROPS, 100 * count), count)
    grown = {key: np.resize(values, (total, *values.shape[1:])) for key, values in faces.items()}
    for row in tqdm(range(count, total), "augmenting", leave=False):
        face = _changed({key: values[row] for key, values in grown.items()}, settings, rng)
        for key, values in (
            mirrored(face, mirror) if mirror is not None and row // count % 2 else face
        ).items():
            grown[key][row] = values
    return grown
