"""The shipped model's training data, rendered on demand from the source assets and cached."""

import zlib
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path

import cv2
import numpy as np

from ..base.arrays import Array
from ..base.fingerprints import source_fingerprint
from .learners.sight import Rooms
from .meshes.heads import IDENTITY_MODES, Heads, load_heads, simplify
from .photos.collection import Photos, is_held_out, label_photos, load_photos
from .synthesis.faces import FaceRenderer, random_yaw
from .synthesis.imaging import photograph
from .synthesis.portraits import PortraitRenderer
from .synthesis.scenes import random_scene
from .workshop import Arrays, cached_rows, stack

SURE_BOX = 0.75  # YuNet's score


class Corpus:
    def __init__(self, data: Path, cache: Path, seed: int) -> None:
        if not (data / "ict_facekit" / "ict_facekit.npz").exists():
            raise ValueError(f"{data} has no ict_facekit/ict_facekit.npz; docs/assets.md gives the layout")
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

    def _folder(self, name: str, held_out: bool, renderer: Callable[..., object]) -> Path:
        name += "-" + source_fingerprint(renderer.__module__)
        return self.cache / self.key / (f"held-out-{name}" if held_out else name)

    def faces(self, count: int, held_out: bool = False) -> Arrays:
        """Crops with `pixels`, `landmarks` and `rotation`."""
        renderer = FaceRenderer(self.light_heads, self.photos(held_out))

        def render(rows: range) -> Arrays:
            rng = np.random.default_rng([self.seed, 1, held_out, rows.start])
            return stack([renderer.sample(rng, random_yaw(rng)) for _ in rows])

        return cached_rows(self._folder("faces", held_out, FaceRenderer), count, 2000, render)

    @cached_property
    def things(self) -> list[Array]:
        """Photographs with nobody in them."""
        paths = sorted((self.data / "things").glob("**/*.jpg"))
        if not paths:
            raise ValueError(f"{self.data} has no photographs in things; docs/assets.md gives the layout")
        return [np.asarray(cv2.imread(str(path))) for path in paths]

    @cached_property
    def boxes(self) -> dict[Path, Array]:
        """YuNet's boxes in each photograph of people to train on."""
        paths, labels = label_photos(self.data, self.cache)
        return {
            path: rows for path, rows in zip(paths, labels["boxes"], strict=True) if not is_held_out(path)
        }

    def rooms(self) -> Rooms:
        """Where there is no face: in photographs of things, and beside the faces that YuNet saw."""
        people = [path for path, rows in self.boxes.items() if "fairface" not in path.parts]
        people = [path for i, path in enumerate(people) if "people" in path.parts or i % 4 == 0]
        people = people if any(rows.any() for rows in self.boxes.values()) else []
        photos = self.things + [np.asarray(cv2.imread(str(path))) for path in people]
        return Rooms(photos, [np.empty(0)] * len(self.things) + [self.boxes[path] for path in people])

    def portraits(self, count: int, held_out: bool = False) -> Arrays:
        """Cut-out tiles with `pixels`, `kind`, `infrared`, `landmarks` and `rotation`."""

        @cache
        def prepared() -> tuple[PortraitRenderer, list[tuple[Path, Array]]]:
            renderer = PortraitRenderer(self.light_heads, self.photos(held_out), self.things)
            fitted = set(renderer.paths)
            rest = [(path, box) for path, rows in self.boxes.items() for box in rows[int(path in fitted) :]]
            return renderer, [(path, box) for path, box in rest if box[-1] > SURE_BOX and not held_out]

        def render(rows: range) -> Arrays:
            (renderer, boxed), rng = prepared(), np.random.default_rng([self.seed, 4, held_out, rows.start])
            tiles = []
            for draw in rng.random(len(rows)):
                if draw < 0.1 and boxed:
                    tiles.append(renderer.boxed(*boxed[rng.integers(len(boxed))], rng))
                elif draw > 0.87:
                    tiles.append(renderer.portrait(rng, np.radians(rng.uniform(112, 180))))
                else:
                    yaw = abs(rng.normal(0, 0.35)) if rng.random() < 0.4 else rng.uniform(0, np.pi / 2)
                    tiles.append(renderer.portrait(rng, min(yaw, np.pi / 2), decoy=draw > 0.84))
            return stack(tiles)

        return cached_rows(self._folder("portraits", held_out, PortraitRenderer), count, 2000, render)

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

        return cached_rows(self._folder("scenes", held_out, random_scene), count, 250, render)
