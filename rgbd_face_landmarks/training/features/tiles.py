"""Grey pictures of eyes and mouth together: photographs as taken, or wrapped on their heads and changed."""

import cv2
import numpy as np

from ...base.arrays import Array
from ...base.geometry.rotations import angles, from_angles, from_vector
from ...model.features import EYE_ORDER
from ..meshes.heads import GUMS_AND_TONGUE, MOUTH_SOCKET, TEETH, Heads
from ..meshes.raster import EMPTY, blank_canvas, draw, vertex_normals
from ..photos.collection import Photos
from ..synthesis.sensors import noise, resample
from ..workshop import Arrays, Random, select, stack
from . import expressions, painting
from .labels import LOWER_LIDS, UPPER_LIDS, corrected, eyes_darkness, lid_gaps, lip_gap
from .painting import Easel, softened

ROWS, COLUMNS, PER_METRE = 144, 112, 800.0
FINE = 2  # tiles are drawn this much larger
EYE_SOCKETS, EYEBALLS = (3, 4), (7, 8)  # the head's part numbers
SUNGLASSES, PLAIN_EYES = 0.4, 0.62  # of `eyes_darkness`; in between, either may be so
MAX_YAW, MAX_TURN = np.radians(78), np.radians(48)
_PHOTO, _LIGHT, _EYEBALL, _INSIDE, _TINT, _LID = slice(1, 3), 3, 4, 5, 6, 7  # channels of the canvas
_SHAPE = (FINE * ROWS, FINE * COLUMNS)


def _front(heads: Heads) -> Heads:
    """Without what no tile shows."""
    x, _, z = heads.neutral.T
    triangles = heads.triangles[((x > -0.12) & (z > -0.18) & (z < 0.06))[heads.triangles].all(1)]
    used = np.union1d(triangles, heads.landmarks)
    return Heads(
        heads.neutral[used],
        np.ascontiguousarray(heads.modes[:, used]),
        np.searchsorted(used, triangles).astype(np.int32),
        np.searchsorted(used, heads.landmarks),
        heads.parts[used],
        heads.expression_names,
    )


def landmark_pull(heads: Heads) -> Array:
    """(V, 68): how vertices follow the landmarks. Lips and lids that touch differ in how they move."""
    jaw, lids = heads.modes[heads.mode("jawOpen")], heads.modes[heads.mode("eyeBlink_L") :][:2].sum(0)
    places = np.hstack([heads.neutral, 0.6 * jaw, lids])
    nearness = np.column_stack(
        [np.exp(-((places - at) ** 2).sum(1) / 0.012**2) for at in places[heads.landmarks]]
    )
    return (nearness @ np.linalg.inv(nearness[heads.landmarks] + 0.03 * np.eye(68))).astype(np.float32)


def random_gaze(rng: Random) -> Array:
    """A direction in the face frame."""
    left, up = np.clip(rng.normal((0, -0.03), (0.33, 0.2)), (-0.65, -0.5), (0.65, 0.45))
    return np.array([np.sqrt(1 - left**2 - up**2), left, up])


class TileRenderer:
    def __init__(self, heads: Heads, photos: Photos) -> None:
        self.heads, photos = _front(heads), corrected(photos)
        self.paths, self.fits, self.pull = photos.paths, photos.fits, landmark_pull(self.heads)
        points = self.fits["points"]
        self.gaps = lid_gaps(points).min(1)
        rare = 3 * (self.gaps < 0.002) + (self.gaps > 0.009) + 3 * (lip_gap(points) > 0.018)
        self.appeal = 1.0 + rare + self.fits["old"]
        self.whole = np.array(["fairface" not in path.parts for path in self.paths]) & ~self.fits["old"]

    def tiles(self, count: int, wrapped_share: float, rng: Random) -> Arrays:
        """`pixels` (ROWS, COLUMNS) uint8, with `landmarks` (68, 2) and `pupils` (2, 2) in them.

        For each part, `seen` (3,), NaN if in doubt, and `trust` (3,) in its points. `rotation` is the
        head's, `points` are in its frame, and `gaze` is in the camera's, or NaN for a photograph's own eyes.
        """
        wrapped = round(count * wrapped_share)
        odds = (1.0 + 3 * self.whole) * ~self.fits["old"] * (self.gaps > 0.004)
        chosen = rng.choice(len(odds), wrapped, p=odds / odds.sum())
        modes = self.heads.modes.reshape(len(self.heads.modes), -1)
        offsets = self.fits["coefficients"][chosen].astype(np.float32) @ modes
        tiles = [
            self._tile(i, self.heads.neutral + offset.reshape(-1, 3), rng)
            for i, offset in zip(chosen, offsets, strict=True)
        ]
        plain = rng.choice(len(odds), count - wrapped, p=self.appeal / self.appeal.sum())
        return stack(tiles + [self._tile(i, None, rng) for i in plain])

    def _texture(self, index: int, infrared: bool, rng: Random) -> tuple[Array, Array]:
        """The grey photograph, and the (2, 4) matrix that takes the face frame to its pixels."""
        fit = select(self.fits, index)
        weights = rng.dirichlet((0.3, 1, 6) if infrared else (6, 12, 6)) / 255
        grey = cv2.transform(np.asarray(cv2.imread(str(self.paths[index])), np.float32), weights[None])
        return grey, np.column_stack([fit["rotation"][:2] * fit["scale"], fit["origin"]])

    def _tile(self, index: int, vertices: Array | None, rng: Random) -> Arrays:
        fit, wrapped = select(self.fits, index), vertices is not None
        infrared = rng.random() < (0.27 if wrapped else 0.06)
        texture, to_photo = self._texture(index, infrared, rng)
        in_photo = fit["points"] @ to_photo[:, :3].T + to_photo[:, 3]
        darkness = eyes_darkness(texture, in_photo, float(fit["scale"]))
        eyes_seen = 0.0 if darkness < SUNGLASSES else 1.0 if darkness > PLAIN_EYES else np.nan
        skin = float(
            np.median(cv2.getRectSubPix(texture, (int(0.06 * fit["scale"]),) * 2, in_photo[29].tolist()))
        )
        if infrared:
            broad = softened(texture, 0.018 * float(fit["scale"])) + 0.15 * skin + 1e-3
            texture, skin = 0.6 * np.minimum(1.15 * texture / broad, 1.25) ** rng.uniform(0.3, 0.9), 0.6

        tile = {
            "rotation": self._rotation(fit, wrapped, rng),
            "gaze": np.full(3, np.nan),
            "pupils": fit["pupils"],
        }
        tile |= {"seen": np.array([eyes_seen, eyes_seen, 1.0]), "trust": np.ones(3, np.float32)}
        tile["trust"][2] = 0.4 if fit["old"] else 1.0
        view = tile["rotation"][:2] * FINE * PER_METRE
        shift = (_SHAPE[1] / 2, 0.2 * _SHAPE[0]) - view @ fit["points"][36:48].mean(0)
        view = np.column_stack([view, shift])
        linear = view[:, :3] @ np.linalg.pinv(to_photo[:, :3])
        warp = np.column_stack([linear, shift - linear @ to_photo[:, 3]])
        image = cv2.warpAffine(texture, warp, _SHAPE[::-1], None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
        easel, on_head = (
            Easel(image, view, fit["points"].copy(), skin + 0.01, infrared),
            np.ones(_SHAPE, np.float32),
        )
        if vertices is not None:
            on_head = self._wrap(easel, tile, fit, vertices, texture, to_photo, rng)

        if not fit["old"] and rng.random() < 0.17:
            painting.facial_hair(easel, on_head, rng)
        if (kind := rng.random()) < 0.16:
            painting.glasses(easel, kind < 0.035, rng)
            tile["seen"][:2] = 0 if kind < 0.035 else tile["seen"][:2]
        small = cv2.resize(image, (COLUMNS, ROWS), interpolation=cv2.INTER_AREA)
        tile["pixels"] = np.clip(small * (255 / max(2 * skin, 1)) + 0.5, 0, 255).astype(np.uint8)
        for name, points in (("landmarks", easel.points), ("pupils", tile["pupils"])):
            tile[name] = (easel.pixels(points) + 0.5) / FINE - 0.5
        return tile | {"points": easel.points.astype(np.float32)}

    def _rotation(self, fit: Arrays, wrapped: bool, rng: Random) -> Array:
        """Upright in the tile. A wrapped head is mostly turned further the way that it already faces."""
        rotation, (yaw, pitch, _) = fit["rotation"], angles(fit["rotation"])
        if wrapped and rng.random() < 0.65:
            yaw = np.copysign(min(abs(yaw) + rng.uniform(-0.1, MAX_TURN), MAX_YAW), yaw)
            rotation = from_angles(yaw, pitch + np.clip(rng.normal(0, 0.27), -0.65, 0.65), 0)
        return from_vector(np.array([0, 0, -np.arctan2(rotation[0, 2], -rotation[1, 2])])) @ rotation

    def _wrap(
        self,
        easel: Easel,
        tile: Arrays,
        fit: Arrays,
        vertices: Array,
        texture: Array,
        to_photo: Array,
        rng: Random,
    ) -> Array:
        """Draw the head with a new expression and gaze, and correct the labels. Returns where it lies."""
        heads, points = self.heads, easel.points
        vertices = vertices + self.pull @ (points - vertices[heads.landmarks]).astype(np.float32)
        in_photo = vertices @ to_photo[:, :3].T + to_photo[:, 3]
        gaze = random_gaze(rng) if tile["seen"][0] == 1 and (easel.infrared or rng.random() < 0.55) else None
        new_mouth = rng.random() < 0.65
        change = expressions.mouth_change(heads, fit["coefficients"], rng) * new_mouth
        if gaze is not None:
            change += expressions.look_change(heads, gaze)
        at_landmarks = heads.modes[:, heads.landmarks]
        lids = expressions.lids_change(
            heads, points + np.tensordot(change, at_landmarks, 1), gaze is not None, rng
        )
        change += lids
        for mode in np.flatnonzero(np.abs(change) > 0.02):
            vertices += np.float32(change[mode]) * heads.modes[mode]
        before = lid_gaps(points)
        points[:] = vertices[heads.landmarks]
        points[UPPER_LIDS, 2] = np.maximum(points[UPPER_LIDS, 2], points[LOWER_LIDS, 2])
        shut = np.clip(1 - lid_gaps(points) / before, 0, 1)

        canvas = self._drawn(easel, tile["rotation"], vertices, in_photo, shut, rng)
        on_head = (canvas[..., 0] < EMPTY).astype(np.float32)
        if tile["rotation"][2] @ fit["rotation"][2] < 0.999 or easel.infrared:
            behind = rng.uniform(0, 0.15 if easel.infrared else 0.9)
            easel.image[:] = behind * np.exp(rng.uniform(0, 0.5) * noise(_SHAPE, rng, rng.uniform(10, 80)))
        easel.paint(on_head, resample(texture, canvas[..., _PHOTO]))
        grain = 1 + 0.07 * noise(_SHAPE, rng, 8)
        # A lid that drops shows skin that the photograph does not.
        easel.paint(canvas[..., _LID] * rng.uniform(0.3, 1), easel.skin * rng.uniform(0.6, 1) * grain)
        if new_mouth and rng.random() < 0.9:
            easel.paint(softened(canvas[..., _INSIDE], 1), easel.skin * canvas[..., _TINT] * grain)
        if gaze is not None:
            behind = rng.uniform(0.0045, 0.0095)
            centres = points[EYE_ORDER[:, [0, 3]]].mean(1) + rng.normal((-behind, 0, 0.0016), 0.0003)
            tile["pupils"], tile["gaze"] = centres + (behind + 0.004) * gaze, tile["rotation"] @ gaze
            painting.eyeballs(easel, np.ascontiguousarray(canvas[..., _EYEBALL]), tile["pupils"], gaze, rng)
        for eye in range(2):
            pixels = np.clip(easel.pixels(points[EYE_ORDER[eye]]), 0, np.array(_SHAPE[::-1]) - 1).astype(int)
            hidden = (
                canvas[pixels[:, 1], pixels[:, 0], 0] < points[EYE_ORDER[eye]] @ tile["rotation"][2] - 0.012
            )
            tile["seen"][eye] = 0 if hidden.sum() > 3 else tile["seen"][eye]
            if not hidden.any() and (shut[eye] > 0.3 or gaze is not None):
                painting.lashes(easel, eye, shut[eye], rng)
        easel.image[:] *= softened(np.where(on_head > 0, canvas[..., _LIGHT], np.float32(1)), 2)
        return on_head

    def _drawn(
        self, easel: Easel, rotation: Array, vertices: Array, in_photo: Array, shut: Array, rng: Random
    ) -> Array:
        heads, infrared = self.heads, easel.infrared
        normals = vertex_normals(vertices, heads.triangles) @ rotation.T.astype(np.float32)
        facing, eyeball = np.abs(normals[:, 2]), np.isin(heads.parts, EYE_SOCKETS + EYEBALLS)
        if infrared:
            light = np.maximum(facing, 0.08) ** rng.uniform(0.2, 0.6)
        else:
            lamp, strength = rng.normal((0, -0.3, -0.6), 0.6), max(rng.uniform(-0.6, 0.75), 0)
            light = 1 - strength + 1.3 * strength * np.maximum(normals @ (lamp / np.linalg.norm(lamp)), 0)

        # An infrared lamp beside the lens lights the inside of a mouth.
        low, high = ((0.35, 0.6, 0.5), (0.9, 1.1, 1.0)) if infrared else ((0.03, 0.15, 0.5), (0.4, 0.9, 1.7))
        tints = np.zeros(heads.parts.max() + 1)
        tints[[MOUTH_SOCKET, GUMS_AND_TONGUE, TEETH]] = rng.uniform(low, high)
        deep = np.maximum(easel.points[62, 0] - 0.008 - vertices[:, 0], 0)
        tint = (
            tints[heads.parts]
            * np.exp(-deep / rng.uniform(0.015, 0.1) / (1 + 2 * infrared))
            * (0.5 + 0.5 * facing)
        )
        blinks = [heads.modes[heads.mode(f"eyeBlink_{side}"), :, 2] for side in expressions.SIDES]
        lid = np.clip(-(shut @ blinks) / 0.004, 0, 1)
        # Eyeballs are set back, since the lids were moved without them.
        screen = np.column_stack([easel.pixels(vertices), vertices @ rotation[2] + 0.002 * eyeball])
        attributes = np.column_stack([in_photo, light, eyeball, tint > 0, tint, lid])
        canvas = blank_canvas(*_SHAPE, attributes.shape[1])
        draw(screen.astype(np.float32), attributes.astype(np.float32), heads.triangles, canvas)
        return canvas
