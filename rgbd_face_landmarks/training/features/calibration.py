"""The stage's constants: the usual gap between the lids, and how gaze follows from the eye's points."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from ...base.arrays import Array
from ...base.geometry.camera import Camera
from ...engine.features.parts import read_parts
from ...engine.features.signals import OPEN_FOR_PUPIL, gaze_terms
from ...model.features import GAZE_TERMS, Features
from ...model.network import Network
from ..corpus import Corpus
from ..photos.collection import Photos
from ..workshop import Random, select
from .labels import in_photo
from .tiles import PER_METRE, TileRenderer

FAR = 10.0  # metres; fits and tiles have no perspective
TO_THE_LENS = np.array([0.0, 0.0, -1.0])


class Sitting(NamedTuple):
    """A face whose gaze is known. Directions are in the camera's axes."""

    image: Array  # (H, W, C) uint8
    landmarks: Array  # (68, 2)
    points: Array  # (68, 3) in the face frame
    rotation: Array
    per_metre: float  # pixels
    gaze: Array

    def geometry(self) -> tuple[Array, Array, Array]:
        """The pose, points and lens of a distant camera that looks at the face."""
        focal, centre = self.per_metre * FAR, self.landmarks[27].tolist()
        points = (self.points - self.points[27]) @ self.rotation.T + (0, 0, FAR)
        return np.column_stack([self.rotation, (0, 0, FAR)]), points, Camera(focal, focal, *centre).lens


def portraits(photos: Photos, most: int) -> Iterator[Sitting]:
    """The members of Congress, who are taken to look into the lens."""
    fits = photos.fits
    landmarks = in_photo(fits["points"], fits["rotation"], fits["scale"], fits["origin"])
    for index in np.flatnonzero(["congress" in path.parts for path in photos.paths])[:most]:
        fit, image = select(fits, index), np.asarray(cv2.imread(str(photos.paths[index])))
        yield Sitting(
            image, landmarks[index], fit["points"], fit["rotation"], float(fit["scale"]), TO_THE_LENS
        )


def renders(corpus: Corpus, photos: Photos, count: int, rng: Random) -> Iterator[Sitting]:
    renderer = TileRenderer(corpus.heads, photos)
    for start in range(0, count, 250):
        tiles = renderer.tiles(min(250, count - start), 1.0, rng)
        for index in np.flatnonzero(tiles["gaze"][:, 2] < -0.6):
            tile = select(tiles, index)
            image = tile["pixels"][..., None]
            yield Sitting(image, tile["landmarks"], tile["points"], tile["rotation"], PER_METRE, tile["gaze"])


def measured(features: Features, sittings: Iterator[Sitting]) -> tuple[Array, Array, Array]:
    """Where both eyes are seen: their gaps and `gaze_terms`, and the true gaze across and down the face."""
    gaps, terms, truth = [], [], []
    for sitting in sittings:
        parts = read_parts(features, sitting.image, np.ascontiguousarray(sitting.landmarks))
        if parts.seen[:2].all():
            both_gaps, both_terms, down = gaze_terms(parts.landmarks, parts.pupils, *sitting.geometry())
            looking = complex(*sitting.gaze[:2]) / (down / abs(down))
            gaps.append(both_gaps)
            terms.append(both_terms)
            truth.append((-looking.imag, looking.real))
    return np.reshape(gaps, (-1, 2)), np.reshape(terms, (-1, 2, 2, GAZE_TERMS)), np.reshape(truth, (-1, 2))


def calibrated(eye: Network, mouth: Network, corpus: Corpus, count: int, rng: Random) -> Features:
    """Constants that suit what these networks make of up to `count` portraits and as many renders.

    Portraits show where a real pupil rests, and only renders how far it moves, so the two count alike.
    """
    features, photos = Features(eye, mouth, 1.0, np.zeros((2, GAZE_TERMS))), corpus.photos().trusted()
    real, rendered = (
        measured(features, portraits(photos, count)),
        measured(features, renders(corpus, photos, count, rng)),
    )
    usual = max(float(np.median(real[0])), 0.01) if len(real[0]) else 1.0
    rows, wanted = [], []
    for gaps, terms, truth in (real, rendered):
        shown = gaps.min(1) > OPEN_FOR_PUPIL * usual
        weight = 1 / np.sqrt(max(int(shown.sum()), 1))
        rows += [weight * terms[shown, side] for side in range(2)]
        wanted += [weight * truth[shown]] * 2
    terms, truth = np.concatenate(rows), np.concatenate(wanted)
    weights = [np.linalg.lstsq(terms[:, axis], truth[:, axis], rcond=None)[0] for axis in range(2)]
    return Features(eye, mouth, usual, np.array(weights))
