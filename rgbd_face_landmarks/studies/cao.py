"""Cao and Lu 2015 on their own data and protocol."""

import time
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from ..base.geometry.rotations import FACING_CAMERA
from ..datasets import Sample
from ..engine.alignment import crop_of
from ..engine.landmarks.starts import aligned_starts
from ..engine.landmarks.views import locate
from ..evaluation import score_alignment
from ..evaluation.scores import Score
from ..model.stages import Model
from ..tracker import FaceTracker
from ..training.settings import Settings, read_settings
from .lab import Lab

RHOS, ALPHAS, FOLDS = (0.5, 0.65, 0.8, 0.9), (0.0, 0.2, 0.5, 1.0), 3


def _paper(rho: float, alpha: float, ferns: int = 500) -> Settings:
    settings = read_settings("cao2015")
    level = settings.landmarks.landmark_level
    level.intensity_share, level.attenuation, level.boosting.ferns = rho, alpha, ferns
    return settings


def error_of(model: Model, samples: Sequence[Sample]) -> float:
    return float(score_alignment(FaceTracker(model), samples)["error"])


def cross_validate(lab: Lab, train: list[Sample]) -> Score:
    """Rho, then alpha, by folds of the training people, on cascades of 150 ferns a stage."""
    people = sorted({sample.person for sample in train})

    def error(rho: float, alpha: float) -> float:
        total = 0.0
        for left_out in (people[fold::FOLDS] for fold in range(FOLDS)):
            held = [sample for sample in train if sample.person in left_out]
            model = lab.landmarker(
                [sample for sample in train if sample.person not in left_out], _paper(rho, alpha, 150)
            )
            total += error_of(model, held) * len(held)
        return total / len(train)

    by_rho = {rho: error(rho, 0.2) for rho in RHOS}
    rho = min(by_rho, key=lambda key: by_rho[key])
    by_alpha = {alpha: error(rho, alpha) for alpha in ALPHAS}
    return {
        "rho": rho,
        "alpha": min(by_alpha, key=lambda key: by_alpha[key]),
        "by_rho": by_rho,
        "by_alpha": by_alpha,
    }


def milliseconds_to_align(model: Model, samples: Sequence[Sample]) -> float:
    tracker, loaded = FaceTracker(model), [(sample.load(), sample.box) for sample in samples if sample.box]
    start = time.process_time()
    for (image, depth), box in loaded * 5:
        tracker.align(image, box, depth)
    return 1000 * (time.process_time() - start) / (5 * len(loaded))


def drift(model: Model, samples: Sequence[Sample], frames: int = 1000) -> Score:
    """Real faces sway in the image with fresh noise; the error of the first and last 50 frames."""
    errors: dict[str, list[list[float]]] = {"procrustes": [], "last_shape": []}
    landmarker, rng = model.landmarker, np.random.default_rng(0)
    for sample in samples:
        (image, depth), truth = sample.load(), sample.landmarks
        assert image is not None and depth is not None and truth is not None
        last = dict.fromkeys(errors, np.array(truth, np.float64))
        for runs in errors.values():
            runs.append([])
        for frame in range(frames):
            warp = cv2.getRotationMatrix2D(truth.mean(0).tolist(), 8 * np.sin(frame / 17), 1.0)
            warp[:, 2] += 5 * np.sin(frame / np.array([11, 13]))
            noisy = np.clip(image * rng.normal(1, 0.01, image.shape), 0, 65535).astype(np.uint16)
            moved = cv2.warpAffine(noisy, warp, image.shape[::-1])
            moved_depth = cv2.warpAffine(depth, warp, image.shape[::-1], flags=cv2.INTER_NEAREST)
            for method, runs in errors.items():
                pixels, origin, step = crop_of(moved, moved_depth, last[method])
                guide = (last[method] - origin) / step
                starts = guide[None].astype(np.float32)
                if method == "procrustes":
                    starts = aligned_starts(landmarker, len(landmarker.starts), FACING_CAMERA, guide)
                last[method] = np.clip(origin + step * locate(landmarker, pixels, starts, 0.0), -500, 500)
                miss = np.linalg.norm(last[method] - truth @ warp[:, :2].T - warp[:, 2], axis=1).mean()
                runs[-1].append(miss / np.linalg.norm(truth[1] - truth[5]))
    return {
        method: {"first": float(np.array(runs)[:, :50].mean()), "last": float(np.array(runs)[:, -50:].mean())}
        for method, runs in errors.items()
    }


def run(lab: Lab) -> Iterator[tuple[str, Score]]:
    train, test = lab.real("lidf/train"), lab.real("lidf/test")
    chosen = cross_validate(lab, train)
    yield "cross_validation", chosen
    start = time.process_time()
    both = lab.landmarker(train, read_settings("cao2015"), afresh=True)
    yield "speed", {"train_cpu_s": time.process_time() - start, "align_ms": milliseconds_to_align(both, test)}
    variants = {
        "cross_validated": (chosen["rho"], chosen["alpha"]),
        "intensity": (1.0, 0.2),
        "depth": (0.0, 0.2),
    }
    errors = {
        name: error_of(lab.landmarker(train, _paper(*values)), test) for name, values in variants.items()
    }
    yield "papers_settings", {"both": error_of(both, test)} | errors
    ours = lab.landmarker(train, Settings())
    yield "our_defaults", {"error": error_of(ours, test)}
    yield "drift", {"papers_settings": drift(both, test[::27]), "our_defaults": drift(ours, test[::27])}
