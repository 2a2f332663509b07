"""Whole colour and depth frames of textured people, for scores that need 3-D truth."""

from dataclasses import dataclass

import cv2
import numpy as np

from ...base.arrays import Array
from ...base.geometry.camera import Camera
from ...base.geometry.rotations import FACING_CAMERA, blend
from ..meshes.heads import HEAD_AND_NECK, Heads
from ..meshes.raster import blank_canvas, depth_of, draw_in_perspective, vertex_normals
from ..meshes.solids import Mesh
from ..photos.collection import Photos
from ..workshop import Random, select
from . import people
from .sensors import resample, structured_light

VGA = (480, 640)
KINECT = Camera(525.0, 525.0, 319.5, 239.5)


def cheeks_of(heads: Heads) -> Array:
    x, y, z = heads.neutral.T
    return (np.abs(np.abs(y) - 0.04) < 0.01) & (np.abs(z + 0.04) < 0.01) & (x > -0.03)


def vertex_colours(heads: Heads, photos: Photos, index: int) -> Array:
    """BGR, 0 to 1, of a photograph under each vertex of its fitted head."""
    fit = select(photos.fits, index)
    pixels = heads.shape(fit["coefficients"]) @ fit["rotation"][:2].T * fit["scale"] + fit["origin"]
    image = np.asarray(cv2.imread(str(photos.paths[index])), np.float32) / 255
    colours = resample(image, pixels[None])[0]
    # A portrait shows nothing of the sides and the back of a head, so those take the colour of the cheeks.
    x, _, z = heads.neutral.T
    side = np.clip(np.maximum(-x - 0.035, np.maximum(z - 0.045, -z - 0.1)) / 0.02, 0, 1) * (
        heads.parts <= HEAD_AND_NECK
    )
    return colours + side[:, None] * (0.85 * colours[cheeks_of(heads)].mean(0) - colours)


@dataclass
class Actor:
    heads: Heads
    coefficients: Array
    colours: Array  # (V, 3)
    features: set[str]
    seed: int  # of hair, clothes and size, which stay the same from frame to frame

    def posed(self, rotation: Array, position: Array) -> tuple[list[tuple[Mesh, Array]], Array]:
        """Meshes in the optical frame with their vertex colours, and the 68 true points."""
        rng, vertices = np.random.default_rng(self.seed), self.heads.shape(self.coefficients)
        turn = rotation * people.random_size(self.features, rng)
        hair, cloth = rng.uniform(0.05, 0.25) * np.array([0.6, 0.8, 1.0]), rng.uniform(0.15, 0.7, 3)
        torso = blend(FACING_CAMERA, rotation, 0.25)
        head, body = people.person(self.heads, vertices, self.features, torso.T @ rotation, rng)
        raised = np.linalg.norm(head.vertices[: len(vertices)] - vertices, axis=1, keepdims=True)
        hairy = np.clip(raised / 0.003 - 1, 0, 1) * (vertices[:, 2:] + 0.41 * vertices[:, :1] > -0.135)
        colours = np.tile(hair, (len(head.vertices), 1))
        colours[: len(vertices)] = self.colours + hairy * (hair - self.colours)
        painted = [(head, colours), (body, np.tile(cloth, (len(body.vertices), 1)))]
        points = vertices[self.heads.landmarks] @ turn.T + position
        return [(mesh.moved(turn, position), colours) for mesh, colours in painted], points


def film(
    painted: list[tuple[Mesh, Array]], rng: Random, wall: float = 2.6, noisy: bool = True
) -> tuple[Array, Array]:
    """What a registered Kinect v1 sees of meshes before a wall: BGR, and millimetres."""
    canvas = blank_canvas(2 * VGA[0], 2 * VGA[1], 3)
    canvas[..., 0] = -1 / wall
    canvas[..., 1:] = np.linspace((0.8, 0.76, 0.72), (0.55, 0.53, 0.5), len(canvas))[:, None]
    fine = Camera(2 * KINECT.fx, 2 * KINECT.fy, 2 * KINECT.cx + 0.5, 2 * KINECT.cy + 0.5)
    for mesh, colours in painted:
        light = 0.7 + 0.35 * np.abs(vertex_normals(mesh.vertices, mesh.triangles) @ (-0.25, -0.4, -0.88))
        draw_in_perspective(mesh.vertices, colours * light[:, None], mesh.triangles, fine.lens, canvas)
    image = cv2.resize(canvas[..., 1:], VGA[::-1], interpolation=cv2.INTER_AREA)
    image = np.clip(255 * image + rng.normal(0, 1.5, (*VGA, 1)), 0, 255).astype(np.uint8)
    depth = cv2.medianBlur(depth_of(canvas), 3)
    # The two diagonal samples straddle the pixel's centre; on an edge one of them stands for it.
    first, second = depth[::2, ::2], depth[1::2, 1::2]
    depth = np.where(np.abs(first - second) < 20, (first + second) / 2, first)
    return image, np.rint(structured_light(depth, KINECT.fx, rng) if noisy else depth).astype(np.uint16)
