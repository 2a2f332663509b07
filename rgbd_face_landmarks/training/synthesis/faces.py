"""Face crops from fitted photographs: as taken, or wrapped on their head and turned, with depth to match."""

import cv2
import numpy as np

from ...base.arrays import Array
from ...base.geometry.rotations import angles, from_angles, from_vector
from ...engine.landmarks.crop import sample_depth
from ...model.scheme import MIRROR
from ...model.stages import DEPTH, FACE_SIZE, GREY, SIZE
from ..meshes.heads import GUMS_AND_TONGUE, MOUTH_SOCKET, TEETH, Heads
from ..meshes.raster import EMPTY, blank_canvas, draw, vertex_normals
from ..photos.collection import Photos
from ..workshop import Arrays, Random, select
from . import imaging
from .sensors import any_sensor, noise, resample

MAX_TURN = np.radians(48)  # further than this, too much that the photograph does not show comes into view
MIRROR_OPTICAL, MIRROR_FACE = np.diag([-1.0, 1, 1]), np.diag([1.0, -1, 1])


class FaceRenderer:
    PER_METRE = 1.5 * FACE_SIZE / 0.14  # the finest that a photograph is kept

    def __init__(self, heads: Heads, photos: Photos) -> None:
        photos = photos.trusted()
        self.paths = photos.paths
        self.heads, self.fits = heads, {key: values.copy() for key, values in photos.fits.items()}
        self.images = [self._load(i, str(path)) for i, path in enumerate(photos.paths)]
        coefficients = self.fits["coefficients"]
        rare = (coefficients[:, heads.mode("jawOpen")] > 0.25) | (
            coefficients[:, heads.mode("eyeBlink_L")] > 0.6
        )
        self.appeal = 1.0 + 2 * rare
        # Whole heads, with ears and hair, are scarce and turn best.
        self.whole = np.array([min(image.shape[:2]) for image in self.images]) / self.fits["scale"] > 0.23

    def _load(self, index: int, path: str) -> Array:
        """The photograph, shrunk so that sampling it into a crop aliases little."""
        image = np.asarray(cv2.imread(path))
        factor = min(self.PER_METRE / self.fits["scale"][index], 1.0)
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
        if rng.random() < np.interp(np.degrees(yaw), (0, 30, 45, 52), (0.7, 0.6, 0.35, 0)):
            odds = (np.abs(gap) < 0.12) * (self.appeal + self.whole)
            if odds.any():
                return int(rng.choice(len(gap), p=odds / odds.sum())), None
        usable = (gap > -0.1) & (gap < MAX_TURN)
        odds = usable * (self.appeal + 3 * self.whole) + 1e-9 * np.exp(-10 * np.abs(gap))
        index = int(rng.choice(len(gap), p=odds / odds.sum()))
        _, pitch, _ = angles(self.fits["rotation"][index])
        pitch += np.clip(rng.normal(0, 0.33), -0.8, 0.8)
        return index, from_angles(np.copysign(yaw, self.fits["yaw"][index]), pitch, 0)

    def _depth(self, canvas: Array, per_metre: float, blocked: Array | None, rng: Random) -> Array:
        """The depth channel: a little out of register, and of a slightly different face."""
        distance, focal = np.exp(rng.uniform(np.log(550), np.log(2800))), float(rng.choice([365.0, 570.0]))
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

    def _grimace(self, coefficients: Array, rng: Random) -> Array:
        """A change to the coefficients: wide mouths and shut eyes, which photographs seldom show."""
        change, mode = np.zeros_like(coefficients), self.heads.mode
        if rng.random() < 0.7:
            opening = rng.uniform(0.2, 1.35)
            # Nobody smiles with a jaw that is dropped this far.
            change[mode("mouthClose") : mode("noseSneer_L")] -= min(opening, 1) * np.maximum(
                coefficients[mode("mouthClose") : mode("noseSneer_L")], 0
            )
            change[mode("jawOpen")] = max(opening - coefficients[mode("jawOpen")], 0)
            change[[mode("mouthFunnel"), mode("mouthPucker")]] += np.maximum(rng.uniform(-0.5, 0.6, 2), 0)
            for lip in ("mouthUpperUp", "mouthLowerDown"):
                change[[mode(f"{lip}_L"), mode(f"{lip}_R")]] += max(rng.uniform(-0.6, 0.5), 0)
        elif rng.random() < 0.5:
            change[mode(str(rng.choice(["mouthPucker", "mouthLeft", "mouthRight"])))] = rng.uniform(0.3, 0.8)
        if not change.any() or rng.random() < 0.15:
            lids = [mode("eyeBlink_L"), mode("eyeBlink_R")]
            change[lids] = np.maximum(0.95 - coefficients[lids], 0)
        return change

    def _mouth_tints(self, infrared: bool, rng: Random) -> Array:
        """The inside of an opened mouth, relative to the skin; 0 elsewhere. An infrared lamp lights it."""
        tints = np.zeros(len(self.heads.parts))
        dark = rng.uniform(0.3, 0.9) if infrared else rng.uniform(0.05, 0.45)
        tints[self.heads.parts == MOUTH_SOCKET] = dark
        tints[self.heads.parts == GUMS_AND_TONGUE] = dark + rng.uniform(0, 0.45)
        tints[self.heads.parts == TEETH] = rng.uniform(dark, 1.1 if infrared else 1.4)
        return tints

    def _surroundings(self, texture: Array, warp: Array, on_head: Array, rng: Random) -> Array:
        """The photograph as taken, continued past its edges by a backdrop."""
        image = cv2.warpAffine(texture, warp, imaging.SHAPE, borderMode=cv2.BORDER_REPLICATE)
        in_frame = cv2.warpAffine(np.ones(texture.shape, np.uint8), warp, imaging.SHAPE) > 0
        return imaging.blend(self.backdrop(rng), image, in_frame | on_head, 5)

    def sample(self, rng: Random, yaw: float, plain: bool = False) -> Arrays:
        """A crop at about `yaw` or its negative. `plain` adds no roll, grimace, occluder, lamp or blur."""

        def sometimes(share: float) -> bool:
            return not plain and rng.random() < share

        index, turned = self._choose(rng, yaw)
        fit = select(self.fits, index)
        roll = 0.0 if plain else np.clip(rng.normal(0, rng.choice([0.15, 0.45])), -1, 1)
        rotation = from_vector(np.array([0, 0, roll])) @ (fit["rotation"] if turned is None else turned)
        vertices = as_taken = self.heads.shape(fit["coefficients"])
        grimacing = sometimes(0.2)
        if grimacing:
            vertices = self.heads.shape(fit["coefficients"] + self._grimace(fit["coefficients"], rng))
        points = fit["points"] + (vertices - as_taken)[self.heads.landmarks]

        view = np.diag([1, rng.lognormal(0, 0.035)]) @ rotation[:2]
        flat = points @ view.T
        per_metre = FACE_SIZE / np.ptp(flat, axis=0).max() * rng.lognormal(0, 0.06)
        view *= per_metre
        shift = (SIZE - 1) / 2 - (flat.min(0) + flat.max(0)) / 2 * per_metre + rng.normal(0, 3.5, 2)

        infrared, lamp = sometimes(0.22), sometimes(0.25)
        normals = vertex_normals(vertices, self.heads.triangles) @ rotation.T
        light = -normals[:, 2] if infrared else imaging.shading(normals, rng)
        in_photo = as_taken @ fit["rotation"][:2].T * fit["scale"] + fit["origin"]
        screen = np.column_stack([vertices @ view.T + shift, vertices @ rotation[2]]).astype(np.float32)
        attributes = np.column_stack([in_photo, light, self._mouth_tints(infrared, rng)]).astype(np.float32)
        canvas = blank_canvas(SIZE, SIZE, 4)
        draw(screen, attributes, self.heads.triangles, canvas)
        on_head = canvas[..., 0] < EMPTY

        texture = self._grey(index, rng, infrared)
        if turned is None:
            linear = view @ fit["rotation"][:2].T / fit["scale"]
            warp = np.column_stack([linear, shift - linear @ fit["origin"]])
            image = self._surroundings(texture, warp, on_head, rng)
        else:
            image = self.backdrop(rng)
        if turned is not None or grimacing:
            head = resample(texture, canvas[..., 1:3])
            if grimacing:
                inside = canvas[..., 4] * np.median(head[on_head]) * np.exp(0.12 * noise(head.shape, rng, 7))
                head = imaging.blend(head, inside.astype(np.float32), cv2.erode(canvas[..., 4], None) > 0, 3)
            image = np.where(on_head, head, image)
            outline = cv2.blur(on_head.astype(np.float32), (3, 3)) % 1 > 0.05
            image = np.where(outline, cv2.blur(image, (3, 3)), image)
        light = cv2.blur(np.where(on_head, canvas[..., 3], np.float32(0.5)), (3, 3))
        if infrared:
            image = imaging.as_infrared(image, light, on_head, rng)
        elif lamp:
            image = image * light
        blocked = imaging.occluder(rng) if sometimes(0.12) else None
        if blocked is not None:
            image = imaging.blend(image, self.backdrop(rng), blocked, 3)

        pixels = np.zeros((2, SIZE, SIZE), np.uint8)
        pixels[GREY] = imaging.photograph(image, int(rng.uniform(34, 105)) if sometimes(0.4) else SIZE, rng)
        if rng.random() < (0.8 if infrared else 0.4):
            pixels[DEPTH] = self._depth(canvas, per_metre, blocked, rng)
        sample = {
            "pixels": pixels,
            "landmarks": (points @ view.T + shift).astype(np.float32),
            "rotation": rotation,
        }
        sample["photo"] = np.array(index)
        return mirrored(sample) if rng.random() < 0.5 else sample


def mirrored(samples: Arrays, mirror: Array = MIRROR) -> Arrays:
    """One sample or many, as seen in a mirror."""
    flipped = samples | {"pixels": samples["pixels"][..., ::-1]}
    flipped["landmarks"] = samples["landmarks"][..., mirror, :] * np.array([-1, 1], np.float32)
    flipped["landmarks"][..., 0] += SIZE - 1
    if "rotation" in samples:
        flipped["rotation"] = MIRROR_OPTICAL @ samples["rotation"] @ MIRROR_FACE
    return flipped


def random_yaw(rng: Random) -> float:
    return float(np.radians(abs(rng.normal(0, 13)) if rng.random() < 0.28 else rng.uniform(0, 85)))
