"""The shipped model's training data, rendered on demand from the source assets and cached."""

import zlib
from functools import cached_property
from pathlib import Path

import numpy as np

from ..base.arrays import Array
from .meshes.heads import IDENTITY_MODES, Heads, load_heads, simplify
from .photos.collection import Photos, load_photos
from .synthesis.faces import FaceRenderer, random_yaw
from .synthesis.imaging import photograph
from .synthesis.scenes import random_scene
from .workshop import Arrays, cached_rows, stack


class Corpus:
    def __init__(self, data: Path, cache: Path, seed: int) -> None:
        if not (data / "ict_facekit" / "ict_facekit.npz").exists():
            raise ValueError(f"{data} has no ict_facekit/ict_facekit.npz; docs/training.md gives the layout")
        self.data, self.cache, self.seed = data, cache, seed

    @cached_property
    def heads(self) -> Heads:
        return load_heads(self.data)

    @cached_property
    def light_heads(self) -> Heads:
        return simplify(self.heads)

    @cached_property
    def _photos(self) -> tuple[Photos, Photos]:
        return load_photos(self.data, self.heads, self.cache).split()

    def photos(self, held_out: bool = False) -> Photos:
        return self._photos[held_out]

    @property
    def expressions(self) -> Array:
        return self.photos().fits["coefficients"][:, IDENTITY_MODES:]

    @cached_property
    def key(self) -> str:
        """Differs for another seed or other photographs, whose renders and checkpoints must not be reused."""
        return f"seed-{self.seed}-{zlib.crc32(self.photos().fits['points'].tobytes()):08x}"

    def _folder(self, name: str, held_out: bool) -> Path:
        return self.cache / self.key / (f"held-out-{name}" if held_out else name)

    def faces(self, count: int, held_out: bool = False) -> Arrays:
        """Crops with `pixels`, `landmarks` and `rotation`."""
        renderer = FaceRenderer(self.light_heads, self.photos(held_out))

        def render(rows: range) -> Arrays:
            rng = np.random.default_rng([self.seed, 1, held_out, rows.start])
            return stack([renderer.sample(rng, random_yaw(rng)) for _ in rows])

        return cached_rows(self._folder("faces", held_out), count, 2000, render)

    def backdrops(self, count: int) -> Array:
        """Grey crops of no face."""
        renderer, rng = FaceRenderer(self.light_heads, self.photos()), np.random.default_rng([self.seed, 3])
        return np.stack(
            [photograph(renderer.backdrop(rng), int(rng.uniform(40, 160)), rng) for _ in range(count)]
        )

    def scenes(self, count: int, held_out: bool = False) -> Arrays:
        """Depth frames with `depth`, `lens`, `pose` and `exposure`."""
        heads, expressions = self.light_heads, self.expressions

        def render(rows: range) -> Arrays:
            rng = np.random.default_rng([self.seed, 2, held_out, rows.start])
            return stack([random_scene(heads, expressions, rng) for _ in rows])

        return cached_rows(self._folder("scenes", held_out), count, 250, render)
