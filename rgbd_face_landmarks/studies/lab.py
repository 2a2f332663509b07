"""What the studies share: the data, the model under test, and held-out people before a simulated Kinect."""

import tempfile
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from ..base.arrays import Array
from ..base.fingerprints import source_fingerprint
from ..base.geometry.linear import along_ray
from ..base.geometry.rotations import from_angles
from ..datasets import Sample, read_dataset
from ..model.stages import GREY, Model
from ..training.checkpoints import Checkpoints
from ..training.corpus import Corpus
from ..training.retraining import train_landmarks
from ..training.settings import Settings
from ..training.synthesis.actors import KINECT, Actor, film, vertex_colours
from ..training.synthesis.faces import FaceRenderer
from ..training.workshop import Random


class Lab:
    """`data` holds eval/ and train/. `amount` scales the number of rendered samples."""

    def __init__(self, data: Path, model: Model, cache: Path, amount: float = 1.0) -> None:
        self.data, self.model, self.cache, self.amount = data, model, cache, amount
        self.checkpoints = Checkpoints(cache / "checkpoints", 0, source_fingerprint(__name__))

    @cached_property
    def corpus(self) -> Corpus:
        return Corpus(self.data / "train", self.cache, 0)

    def real(self, name: str) -> list[Sample]:
        return read_dataset(self.data / "eval" / name)

    def some(self, count: int) -> range:
        return range(max(round(count * self.amount), 2))

    def landmarker(self, samples: Sequence[Sample], settings: Settings, afresh: bool = False) -> Model:
        """`afresh` uses no checkpoint, so that the training can be timed."""
        with tempfile.TemporaryDirectory() as empty:
            return train_landmarks(
                samples, self.model, settings, Path(empty) if afresh else self.checkpoints.folder
            )

    def actor(self, features: set[str], rng: Random) -> Actor:
        """A held-out person, textured from a frontal photograph of their whole head."""
        photos, heads = self.corpus.photos(held_out=True), self.corpus.heads
        whole = np.array(["fairface" not in path.parts for path in photos.paths])
        index = rng.choice(np.flatnonzero(whole & (np.abs(photos.fits["yaw"]) < 0.15)))
        coefficients = photos.fits["coefficients"][index].copy()
        if "open mouth" in features:
            coefficients[heads.mode("jawOpen")] = rng.uniform(0.4, 0.8)
        return Actor(
            heads, coefficients, vertex_colours(heads, photos, int(index)), features, int(rng.integers(2**31))
        )

    def portrait(self, features: set[str], degrees: Array, position: Array, rng: Random) -> Sample:
        """A frame of one person, whose yaw, pitch and roll are relative to the viewing ray."""
        rotation = along_ray(*position)[:, :3] @ from_angles(*np.radians(degrees))
        painted, points = self.actor(features, rng).posed(rotation, position)
        frame = film(painted, rng, wall=position[2] + 1)
        return Sample("rendered", "", lambda: frame, KINECT, None, None, points, position, rotation)

    def turned_faces(self, count: int) -> list[Sample]:
        """Crops of held-out people at 0 to 75 degrees of yaw, model-labelled."""
        renderer = FaceRenderer(self.corpus.light_heads, self.corpus.photos(held_out=True))
        rng = np.random.default_rng(1)
        faces = [renderer.sample(rng, np.radians(rng.uniform(0, 75)), plain=True) for _ in self.some(count)]
        return [
            Sample(
                "rendered",
                "",
                given(face["pixels"][GREY]),
                landmarks=face["landmarks"],
                rotation=face["rotation"],
            )
            for face in faces
        ]


def given(image: Array | None, depth: Array | None = None) -> Callable[[], tuple[Array | None, Array | None]]:
    return lambda: (image, depth)
