"""Face crops from fitted photographs: as taken, or wrapped on their head and turned, with depth to match."""

import cv2
import numpy as np

from ...geometry.rotations import angles, from_angles, from_vector
from ...kernels import Array
from ...landmarks.crop import DEPTH, FACE_SIZE, GREY, SIZE, frame_points, sample_depth
from ...landmarks.scheme import MIRROR
from ..photos.collection import Photos
from ..workshop import Arrays, select
from . import imaging
from .heads import Heads
from .raster import EMPTY, blank_canvas, draw, vertex_normals
from .sensors import Random, any_sensor, noise

MAX_TURN = np.radians(42)  # further than this, too much that the photograph does not show comes into view
TRUSTED_YAW = np.radians(52)  # past this the teacher's labels are only fit to be shown as taken
_MIRROR_OPTICAL, _MIRROR_FACE = np.diag([-1.0, 1, 1]), np.diag([1.0, -1, 1])


class FaceRenderer:
    def __init__(self, heads: Heads, photos: Photos) -> None:
        self.heads, self.fits = heads, {key: values.copy() for key, values in photos.fits.items()}
        self.images = [self._load(i, str(path)) for i, path in enumerate(photos.paths)]
        # Whole heads, with ears and hair, are scarce and turn best.
        self.whole = np.array([min(image.shape[:2]) for image in self.images]) / self.fits["scale"] > 0.23

    def _load(self, index: int, path: str) -> Array:
        """The photograph, shrunk so that sampling it into a crop aliases little."""
        image = np.asarray(cv2.imread(path))
        factor = min(1.5 * FACE_SIZE / 0.14 / self.fits["scale"][index], 1.0)
        self.fits["scale"][index] *= factor
        self.fits["origin"][index] = (self.fits["origin"][index] + 0.5) * factor - 0.5
        return cv2.resize(image, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)

    def _grey(self, index: int, rng: Random, infrared: bool) -> Array:
        weights = rng.dirichlet((0.3, 1, 6) if infrared else (3, 6, 3)).astype(np.float32) / 255
        return self.images[index].astype(np.float32) @ weights

    def backdrop(self, rng: Random) -> Array:
        """Anything but a face: made-up clutter, or an enlarged scrap of a photograph."""
        if rng.random() < 0.55:
            return imaging.dead_leaves(rng)
        grey = self._grey(int(rng.integers(len(self.images))), rng, False)
        corner = rng.choice([0.0, 1.0], 2) * grey.shape[::-1]
        warp = cv2.getRotationMatrix2D(corner.tolist(), rng.uniform(0, 360), rng.uniform(1.2, 3))
        warp[:, 2] += SIZE / 2 - corner
        return cv2.warpAffine(grey, warp, imaging.SHAPE, borderMode=cv2.BORDER_REFLECT)

    def _choose(self, rng: Random, yaw: float) -> tuple[int, Array | None]:
        """A photograph that can show this (positive) yaw, and the rotation to turn it to, if any."""
        gap = yaw - np.abs(self.fits["yaw"])
        if rng.random() < np.interp(np.degrees(yaw), (0, 35, 55, 70), (0.7, 0.55, 0.3, 0)):
            odds = (np.abs(gap) < 0.12) * (1.0 + self.whole)
            if odds.any():
                return int(rng.choice(len(gap), p=odds / odds.sum())), None
        usable = (gap > -0.1) & (gap < MAX_TURN) & (np.abs(self.fits["yaw"]) < TRUSTED_YAW)
        odds = usable * (1.0 + 3 * self.whole) + 1e-9 * np.exp(-10 * np.abs(gap))
        index = int(rng.choice(len(gap), p=odds / odds.sum()))
        _, pitch, _ = angles(self.fits["rotation"][index])
        pitch += np.clip(rng.normal(0, 0.33), -0.8, 0.8)
        return index, from_angles(np.copysign(yaw, self.fits["yaw"][index]), pitch, 0)

    def _depth(self, canvas: Array, per_metre: float, blocked: Array | None, rng: Random) -> Array:
        """The depth channel: a little out of register, as cameras give it, and of a slightly different face."""
        distance, focal = np.exp(rng.uniform(np.log(550), np.log(2800))), rng.choice([365.0, 570.0])
        on_head = canvas[..., 0] < EMPTY
        depth = np.where(on_head, distance + 1000 * canvas[..., 0], rng.choice([0, distance + 500]))
        depth = np.where(on_head, depth + 1.5 * noise(depth.shape, rng, 14), depth).astype(np.float32)
        if rng.random() < 0.6:
            hair = (
                cv2.dilate(on_head.astype(np.uint8), np.ones((int(rng.integers(3, 25)),) * 2, np.uint8))
                > on_head
            )
            depth[hair] = (distance + rng.uniform(40, 130) + 15 * noise(depth.shape, rng, 20))[hair]
        if blocked is not None:
            depth[blocked] = distance - rng.uniform(30, 200)
        across = int(np.clip(SIZE * focal * 1000 / distance / per_metre, 24, 130))
        seen = any_sensor(cv2.resize(depth, (across, across), interpolation=cv2.INTER_NEAREST), focal, rng)
        step = across / SIZE
        left, top = (step - 1) / 2 + rng.normal(0, rng.choice([0.8, 2.0, 4.0]), 2) * step
        relief = np.zeros(imaging.SHAPE, np.uint8)
        sample_depth(seen.astype(np.uint16), left, top, step, relief)
        return relief

    def sample(self, rng: Random, yaw: float, plain: bool = False) -> Arrays:
        """A crop at about `yaw` or its negative. `plain` leaves out roll, occluders, lamps and poor cameras."""
        index, turned = self._choose(rng, yaw)
        fit = select(self.fits, index)
        roll = 0.0 if plain else np.clip(rng.normal(0, rng.choice([0.15, 0.45])), -1, 1)
        rotation = from_vector(np.array([0, 0, roll])) @ (fit["rotation"] if turned is None else turned)
        stretch = np.diag([1, rng.lognormal(0, 0.035)])
        view = stretch @ rotation[:2]
        origin, step = frame_points(np.ascontiguousarray(fit["points"] @ view.T * 1000))
        per_metre = 1000 / step * rng.lognormal(0, 0.06)
        shift = (SIZE - 1) / 2 - (origin + step * (SIZE - 1) / 2) / 1000 * per_metre + rng.normal(0, 3.5, 2)

        vertices = self.heads.shape(fit["coefficients"])
        normals = vertex_normals(vertices, self.heads.triangles) @ rotation.T
        infrared = not plain and rng.random() < 0.2
        lamp = not plain and not infrared and rng.random() < 0.3
        gains = (
            -normals[:, 2] if infrared else imaging.shading(normals, rng) if lamp else np.ones(len(normals))
        )
        in_photo = vertices @ fit["rotation"][:2].T * fit["scale"] + fit["origin"]
        screen = np.column_stack([vertices @ view.T * per_metre + shift, vertices @ rotation[2]])
        canvas = blank_canvas(SIZE, SIZE, 3)
        draw(
            screen.astype(np.float32),
            np.column_stack([in_photo, gains]).astype(np.float32),
            self.heads.triangles,
            canvas,
        )
        on_head = canvas[..., 0] < EMPTY

        texture = self._grey(index, rng, infrared)
        if turned is None:
            linear = view @ fit["rotation"][:2].T * per_metre / fit["scale"]
            warp = np.column_stack([linear, shift - linear @ fit["origin"]])
            image = cv2.warpAffine(texture, warp, imaging.SHAPE, borderMode=cv2.BORDER_REPLICATE)
            in_frame = cv2.warpAffine(np.ones(texture.shape, np.uint8), warp, imaging.SHAPE) > 0
            image = imaging.blend(self.backdrop(rng), image, in_frame | on_head, 5)
        else:
            image = cv2.remap(
                texture, canvas[..., 1], canvas[..., 2], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
            )
            image = np.where(on_head, image, self.backdrop(rng))
            image = np.where(
                cv2.blur(on_head.astype(np.float32), (3, 3)) % 1 > 0.05, cv2.blur(image, (3, 3)), image
            )
        light = cv2.blur(np.where(on_head, canvas[..., 3], np.float32(0.5)), (3, 3))
        if infrared:
            image = imaging.as_infrared(image, light, on_head, rng)
        elif lamp:
            image = image * light
        blocked = imaging.occluder(rng) if not plain and rng.random() < 0.15 else None
        if blocked is not None:
            image = imaging.blend(image, self.backdrop(rng), blocked, 3)

        pixels = np.zeros((2, SIZE, SIZE), np.uint8)
        across = SIZE if plain or rng.random() < 0.55 else int(rng.uniform(34, 105))
        pixels[GREY] = imaging.photograph(image, across, rng)
        if rng.random() < 0.5:
            pixels[DEPTH] = self._depth(canvas, per_metre, blocked, rng)
        landmarks = fit["points"] @ view.T * per_metre + shift
        sample = {
            "pixels": pixels,
            "landmarks": landmarks.astype(np.float32),
            "rotation": rotation,
            "photo": np.array(index),
        }
        return mirrored(sample) if rng.random() < 0.5 else sample


def mirrored(samples: Arrays) -> Arrays:
    """One sample or many, as seen in a mirror."""
    landmarks = samples["landmarks"][..., MIRROR, :] * np.float32([-1, 1]) + np.float32([SIZE - 1, 0])
    rotation = _MIRROR_OPTICAL @ samples["rotation"] @ _MIRROR_FACE
    return samples | {"pixels": samples["pixels"][..., ::-1], "landmarks": landmarks, "rotation": rotation}


def random_yaw(rng: Random) -> float:
    return float(np.radians(abs(rng.normal(0, 13)) if rng.random() < 0.28 else rng.uniform(0, 86)))
