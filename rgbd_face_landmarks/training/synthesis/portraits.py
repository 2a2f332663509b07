"""Colour portraits, cut out: photographs as taken, and their faces on dressed heads seen from any side."""

import math
from pathlib import Path

import cv2
import numpy as np

from ...base.arrays import Array
from ...base.geometry.rotations import FACING_CAMERA, angles, blend, from_angles, from_vector
from ...model.scheme import COUNT, INNER
from ...model.sight import FACE_CENTRE, FACE_SPREAD
from ..meshes.heads import FACE, HEAD_AND_NECK, Heads
from ..meshes.raster import EMPTY, blank_canvas, draw, vertex_normals
from ..meshes.solids import CLOTH, HAIR, HEADWEAR, VEIL, Mesh, join
from ..photos.collection import Photos
from ..workshop import Arrays, Random, select
from . import imaging, people
from .faces import FaceRenderer
from .sensors import noise, resample

SIDE, PIXEL = 128, 0.0028  # a tile is centred on FACE_CENTRE, and has this many metres of a mean head a pixel
MIDDLE = (SIDE - 1) / 2
SHAPE = (SIDE, SIDE)
# What a tile shows. A boxed face has only a detector's five rough points, in the place of its first five.
FITTED, BOXED, NO_FACE = range(3)
LEAST_FACE = 330  # pixels, of about 2000; a face that hair or a hand hides further is drawn again
BOX_HEIGHT, BOX_DROP = 0.178, 0.013  # metres: YuNet's box, and FACE_CENTRE below its middle
_HAIR_COLOURS = np.array(
    [(10, 9, 9), (22, 26, 34), (38, 55, 78), (80, 125, 160), (150, 152, 155), (30, 60, 120)]
)
_HAIR_SHARES = (0.34, 0.28, 0.16, 0.1, 0.09, 0.03)


def _cloth(rng: Random) -> Array:
    return np.clip(rng.choice([25, 60, 130, 220]) * rng.lognormal(0, rng.choice([0.05, 0.5]), 3), 0, 255)


def _tile(colour: Array, alpha: Array, kind: int, infrared: bool = False, **labels: Array) -> Arrays:
    pixels = cv2.convertScaleAbs(np.maximum(np.dstack([colour, 255 * alpha]), 0))
    tile = {"landmarks": np.zeros((COUNT, 2), np.float32), "rotation": FACING_CAMERA.astype(np.float32)}
    tile |= {name: values.astype(np.float32) for name, values in labels.items()}
    return tile | {"pixels": pixels, "kind": np.array(kind), "infrared": np.array(infrared)}


def _placed(photo: Array, warp: Array, rng: Random) -> tuple[Array, Array]:
    """A photograph in a tile, and its weight there, which fades at its edges."""
    inside = np.zeros(photo.shape[:2], np.float32)
    inside[2:-2, 2:-2] = 1
    inside = cv2.blur(cv2.warpAffine(inside, warp, SHAPE), (int(rng.integers(3, 12)),) * 2)
    return cv2.warpAffine(photo, warp, SHAPE, borderMode=cv2.BORDER_REPLICATE).astype(np.float32), inside


class PortraitRenderer(FaceRenderer):
    PER_METRE = 1.15 / PIXEL

    def __init__(self, heads: Heads, photos: Photos, things: list[Array]) -> None:
        super().__init__(heads, photos)
        self.things, rng = things, np.random.default_rng(0)
        self.bodies = [people.body(rng, raised_hands=i % 5 == 0) for i in range(400)]

    def _paint(self, person: Mesh, skin: Array, infrared: bool, rng: Random) -> tuple[Array, Array, Array]:
        """For each vertex its colour, how streaked it is, and how far a photograph may show there instead."""
        x, y, z = self.heads.neutral.T
        material, own = np.array(person.material, float), len(x)
        hairy, parts = material[:own], self.heads.parts
        if rng.random() < 0.2:  # bald, or with a fringe round the back
            hairy *= np.clip((rng.uniform(-0.06, 0.04) - z) / 0.02, 0, 1) + rng.uniform(0, 0.3)
        elif rng.random() < 0.15:  # receding
            hairy *= np.clip((rng.uniform(-0.09, -0.04) - x) / 0.02, 0, 1)
        hairy[:] = np.minimum(hairy * rng.choice([1.0, 0.7], p=(0.85, 0.15)), 1)
        hair = _HAIR_COLOURS[rng.choice(len(_HAIR_SHARES), p=_HAIR_SHARES)] * rng.lognormal(0, 0.25)
        scarf, cloth = rng.random() < 0.15, _cloth(rng)
        palette = np.stack([skin, hair, _cloth(rng) if scarf else hair, _cloth(rng), cloth])
        if scarf and (material == VEIL).any():
            palette[HAIR] = palette[VEIL]
        colours = np.column_stack([np.interp(material, range(5), channel) for channel in palette.T])
        streaks = np.interp(
            material, (0, HAIR, VEIL, HEADWEAR, CLOTH), (0.1, 1, 0.4 if scarf else 1, 0.3, 0.4)
        )
        bare = np.zeros(len(material))
        bare[:own] = 1 - hairy

        def cover(where: Array, colour: Array, share: float = 1.0) -> None:
            colours[:own][where], bare[:own][where] = colour, bare[:own][where] * (1 - share)

        cover((parts == HEAD_AND_NECK) & (z + 0.41 * x < rng.uniform(-0.21, -0.16)), cloth)
        if rng.random() < 0.035:  # a mask
            cover((z < rng.uniform(-0.035, -0.015) + 0.4 * x) & (x > -0.075) & (z > -0.14), _cloth(rng))
        elif rng.random() < 0.1:  # a moustache
            lip = (
                (np.abs(z + 0.055 + 8 * y**2) < rng.uniform(0.005, 0.01)) & (np.abs(y) < 0.033) & (x > -0.03)
            )
            cover(lip & (parts == FACE), hair, rng.uniform(0.5, 1))
        if rng.random() < 0.03:  # dark glasses
            cover((np.abs(z + 0.005) < 0.019) & (np.abs(y) > 0.006) & (x > -0.045), np.full(3, 15), 0.9)
        if infrared:
            colours = skin.mean() * (colours.mean(1, keepdims=True) / skin.mean()) ** 0.4 * np.ones(3)
        return colours, streaks, bare

    def _render(
        self,
        index: int,
        rotation: Array,
        vertices: Array,
        view: Array,
        taken: bool,
        infrared: bool,
        rng: Random,
    ) -> tuple[Array, Array, Array, Array]:
        """Colour, the light on it, and where the person and where their face is. `view` (2, 4) projects."""
        fit, photo, triangles = select(self.fits, index), self.images[index], self.heads.triangles
        as_taken = self.heads.shape(fit["coefficients"])
        in_photo = as_taken @ fit["rotation"][:2].T * fit["scale"] + fit["origin"]
        cheeks = in_photo[self.heads.landmarks[[28, 29, 31, 35, 40, 47]]] + (0, 0.004 * fit["scale"])
        skin = np.median(resample(photo, cheeks[None])[0], axis=0) * rng.uniform(0.7, 1) + 1

        features = people.random_features(rng) - {"glasses"} - ({"beard"} if rng.random() < 0.4 else set())
        yaw, pitch, _ = angles(rotation)
        torso = from_angles(yaw + np.clip(rng.normal(0, 0.4), -1, 1), pitch * rng.uniform(0, 1), 0)
        turn = blend(torso, rotation, 0.2).T @ rotation
        head = people.dressed_head(self.heads, vertices, features, turn, rng)
        person = join([head, people.under_head(self.bodies[rng.integers(len(self.bodies))], turn)])
        colours, streaks, bare = self._paint(person, skin, infrared, rng)

        own, extra = len(vertices), np.zeros((len(person.vertices), 3))
        towards = -vertex_normals(as_taken, triangles) @ fit["rotation"][2]
        margin = np.minimum(in_photo, photo.shape[1::-1] - in_photo).min(1)
        # A photograph's own outline never quite meets the model's, so the head's sides are left out of it.
        x, _, z = self.heads.neutral.T
        central = np.clip(np.minimum(x + 0.06 + 0.07 * towards, z + 0.15) / 0.02, 0, 1)
        bare[:own] *= (
            np.clip(margin / 4, 0, 1) * central * np.clip((towards + 0.1) / 0.3 + (x > -0.035), 0, 1)
        )
        if np.abs(vertices - as_taken).max() > 0.004:
            opened = (tints := self._mouth_tints(infrared, rng)) > 0
            colours[:own][opened], bare[:own][opened] = (
                tints[opened, None] * skin.mean() * (0.85, 0.85, 1.15),
                0,
            )
        extra[:own] = np.column_stack([in_photo, self.heads.parts != HEAD_AND_NECK])

        normals = vertex_normals(person.vertices, person.triangles) @ rotation.T
        normals *= -np.sign(normals[:, 2:])
        if infrared:
            light = np.clip(-normals[:, 2], 0.08, 1) ** rng.uniform(0.25, 0.7)
        elif rng.random() < 0.22:  # under a ceiling lamp, which blows out scalps and leaves faces in shade
            lamp = rng.normal((0, -1, -max(rotation[1, 0], 0.1)), 0.2)
            facing = np.maximum(normals @ (lamp / np.linalg.norm(lamp)), 0)
            light = rng.uniform(0.3, 0.7) + rng.uniform(0.5, 1.2) * facing + rng.uniform(0, 0.8) * facing**6
        else:
            light = imaging.shading(normals, rng)
            light = 1 + (light - 1) * (1 - bare * (rng.random() < (0.7 if taken else 0.45)))
        screen = np.column_stack(
            [person.vertices @ view[:, :3].T + view[:, 3], person.vertices @ rotation[2]]
        )
        canvas = blank_canvas(SIDE, SIDE, 9)
        attributes = np.column_stack([colours, streaks, bare, light, extra]).astype(np.float32)
        draw(screen.astype(np.float32), attributes, person.triangles, canvas)
        order, *planes, streaked, shown, lit, across, down, face = cv2.split(canvas)

        strands = cv2.resize(noise((int(rng.integers(6, 50)), int(rng.integers(30, 90))), rng), SHAPE)
        grain = np.exp(streaked * (rng.uniform(0.1, 0.45) * strands + 0.2 * noise(SHAPE, rng, 14)))
        painted = cv2.merge([plane * grain for plane in planes])
        wrapped = cv2.remap(photo, across, down, cv2.INTER_LINEAR).astype(np.float32)
        colour = cv2.blendLinear(wrapped, painted, shown, 1 - shown)
        covered = (order < EMPTY).astype(np.float32)
        return colour, np.where(covered, lit, np.float32(0.6)), covered, face * shown

    def _finish(self, colour: Array, light: Array, infrared: bool, rng: Random) -> Array:
        if infrared:
            grey = colour @ rng.dirichlet((0.3, 1, 6)).astype(np.float32)
            skin = float(np.median(grey[48:80:4, 48:80:4])) + 1
            pale = np.minimum(grey * 1.15 / (cv2.blur(grey, (15, 15)) + 0.15 * skin), 1.3)
            colour = cv2.merge([175 * np.maximum(pale, 0) ** rng.uniform(0.35, 1.0)] * 3)
        return colour * cv2.blur(light, (2, 2))[..., None]

    def portrait(self, rng: Random, yaw: float, decoy: bool = False) -> Arrays:
        """A tile at about `yaw`, or its negative. A decoy has a scrap of a room where its face would be."""
        away = yaw > np.radians(100)
        index, turned = self._choose(rng, min(yaw, np.radians(85)))
        fit = select(self.fits, index)
        if turned is not None or rng.random() < 0.12:
            pitch = angles(fit["rotation"])[1] + np.clip(rng.normal(0.1, 0.36), -0.8, 0.95)
            pitch = rng.uniform(0.35, 1.0) if rng.random() < 0.15 else pitch  # bowed, or seen from above
            turned = from_angles(math.copysign(yaw, fit["yaw"]), min(max(pitch, -0.9), 1.05), 0)
        rotation = fit["rotation"] if turned is None else turned
        rotation = from_vector(np.array([0, 0, -np.arctan2(rotation[0, 2], -rotation[1, 2])])) @ rotation
        as_taken = self.heads.shape(fit["coefficients"])
        grimacing = rng.random() < 0.15
        vertices = self.heads.shape(fit["coefficients"] + self._grimace(fit["coefficients"], rng) * grimacing)
        points = fit["points"] + (vertices - as_taken)[self.heads.landmarks]
        size = np.linalg.norm(fit["points"][INNER].std(0)) / FACE_SPREAD
        linear = rotation[:2] / (size * PIXEL)
        view = np.column_stack([linear, MIDDLE - linear @ FACE_CENTRE * size])

        infrared = rng.random() < 0.12
        colour, light, alpha, face = self._render(
            index, rotation, vertices, view, turned is None, infrared, rng
        )
        if turned is not None and not away and face.sum() < LEAST_FACE:
            return self.portrait(rng, yaw, decoy)
        if turned is None or decoy:
            linear = view[:, :3] @ fit["rotation"][:2].T / fit["scale"]
            photo = self.images[index]
            if decoy:
                photo = cv2.resize(imaging.scrap(self.things, rng), photo.shape[1::-1])
            photo, share = _placed(photo, np.column_stack([linear, view[:, 3] - linear @ fit["origin"]]), rng)
            if infrared or rng.random() < 0.4:
                share *= cv2.blur(cv2.dilate(alpha, None), (3, 3))
            alpha = np.maximum(alpha, share)
            if grimacing and not decoy:
                share = share * (1 - cv2.blur(np.maximum(face, self._lower_face(points, view)), (3, 3)))
            colour = cv2.blendLinear(photo, colour, share + 1e-4, (1 - share) * (colour.any(2)))
        colour = self._finish(colour, light, infrared, rng)
        landmarks = points @ view[:, :3].T + view[:, 3]
        kind = NO_FACE if away or decoy else FITTED
        return _tile(colour, alpha, kind, infrared, landmarks=landmarks, rotation=rotation)

    @staticmethod
    def _lower_face(points: Array, view: Array) -> Array:
        mask, lips = np.zeros(SHAPE, np.float32), points[48:60] @ view[:, :3].T + view[:, 3]
        return cv2.fillConvexPoly(mask, cv2.convexHull(np.rint(lips).astype(np.int32)), 1.0)

    def boxed(self, path: Path, box: Array, rng: Random) -> Arrays:
        """A face that only YuNet could label, as most profiles are, set on a rendered person."""
        five = box[4:14].reshape(5, 2)
        turn = np.clip((five[2, 0] - box[0]) / box[2] * 2 - 1, -1, 1)
        per_metre = box[3] / BOX_HEIGHT
        centre = box[:2] + box[2:4] / 2 + per_metre * np.array([0.016 * turn, BOX_DROP])
        zoom, photo = 1 / (per_metre * PIXEL), np.asarray(cv2.imread(str(path)))
        photo = cv2.GaussianBlur(photo, (0, 0), 0.35 / zoom) if zoom < 0.7 else photo
        photo, share = _placed(photo, np.column_stack([zoom * np.eye(2), MIDDLE - zoom * centre]), rng)
        body = self.portrait(rng, abs(turn))
        under = body["pixels"][:, :: 1 if body["rotation"][0, 0] * turn > 0 else -1].astype(np.float32)
        alpha = np.maximum(under[..., 3] / 255, share)
        colour = cv2.blendLinear(
            photo, under[..., :3].copy(), share + 1e-4, (1 - share) * under[..., 3] / 255
        )
        return _tile(colour, alpha, BOXED, landmarks=np.resize((five - centre) * zoom + MIDDLE, (COUNT, 2)))
