"""An image to go with a rendered depth scene, and prints of faces in the place of some of its heads."""

import math

import cv2
import numpy as np

from ...base.arrays import Array
from ...base.geometry.camera import Camera
from ...base.geometry.lens import CY
from ...base.geometry.linear import along_ray
from ...engine.networks.frames import frame_of, view_warp
from ...model.sight import FACE_CENTRE
from ..workshop import Arrays, Random
from .exposures import expose, random_settings
from .portraits import FITTED, NO_FACE, PIXEL, SIDE
from .sensors import any_sensor

PRINTS = 0.2  # the share of heads that become prints


class Painter:
    def __init__(self, tiles: Arrays, rooms: list[Array]) -> None:
        self.tiles, self.rooms = tiles, rooms
        # A tile stands for any roll, so only the way that the line of sight meets the head must match.
        self.sight_lines = tiles["rotation"][:, 2]
        backs = (tiles["kind"] == NO_FACE) & (self.sight_lines[:, 0] > 0)
        self.usable = np.flatnonzero((tiles["kind"] == FITTED) | backs)

    def _tile(self, pose: Array, rng: Random) -> Array:
        sight_line, usable = pose[:, 3] @ pose[:, :3] / np.linalg.norm(pose[:, 3]), self.usable
        nearness = self.sight_lines[usable] @ sight_line + 0.004 * rng.random(len(usable))
        return self.tiles["pixels"][usable[nearness.argmax()]]

    def paint(self, scene: Arrays, rng: Random) -> tuple[Array, Array, Array]:
        """The image, the depth, and for each of the scene's poses whether a print stands there."""
        depth, lens, poses = scene["depth"].copy(), scene["lens"], scene["pose"]
        side, printed = max(depth.shape), rng.random(len(poses)) < PRINTS
        people, centre = np.zeros((side, side, 4), np.uint8), (np.full(2, side / 2), side * 2.0)
        for index in np.argsort(-poses[:, 2, 3]):
            if np.isnan((pose := poses[index].copy())[2, 3]):
                continue
            if printed[index]:
                _put_board(depth, lens, pose, rng)
            pose[:2, 3] += rng.normal(0, 0.003 + 0.004 * pose[2, 3], 2)  # out of register
            warp = view_warp(lens, frame_of(pose, rng.normal(0.98, 0.04)), PIXEL, SIDE)
            step, tile = math.hypot(*warp[0, :2]), self._tile(pose, rng)
            tile = cv2.GaussianBlur(tile, (0, 0), 0.4 / step) if step < 0.8 else tile
            layer = cv2.warpAffine(tile, warp, (side, side))
            np.copyto(people, layer, where=layer[..., 3:] > people[..., 3:] // 2)
            centre = np.clip(warp @ (SIDE / 2, SIDE / 2, 1), 0, side), min(step / PIXEL, 5.0 * side)
        room = cv2.resize(self.rooms[rng.integers(len(self.rooms))], (side, side))
        image = expose(people, room, *centre, random_settings(rng, False, rng.random() < 0.4), rng)
        return image[: depth.shape[0], : depth.shape[1]], depth, printed


def _put_board(depth: Array, lens: Array, pose: Array, rng: Random) -> None:
    """In the place of a head, a sheet: square or cut round, held askew, and sometimes curled."""
    centre = pose @ (*FACE_CENTRE, 1)
    rays = Camera(*lens[: CY + 1]).rays(np.indices(depth.shape[::-1]).T)
    across, down = np.moveaxis((rays * centre[2] - centre) @ along_ray(*centre)[:, :2], 2, 0)
    power, (width, height) = rng.choice([2, 8]), rng.uniform((0.085, 0.12), (0.25, 0.25))
    sheet = np.abs(across / width) ** power + np.abs(down / height) ** power < 1
    tilt, curl = rng.normal(0, 0.25, 2), rng.choice([0, 0, rng.uniform(-1, 1.5)])
    board = 1000 * (centre[2] - 0.03 + tilt[0] * across + tilt[1] * down + curl * across**2)
    behind = np.float32(1000 * centre[2] + rng.choice([200, 900]))
    measured = any_sensor(np.where(sheet, board.astype(np.float32), behind), lens[0], rng)
    around = sheet | (np.hypot(across, down) < 0.15)
    depth[around] = measured[around]
