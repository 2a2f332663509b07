"""Depth frames of people in cluttered rooms, with every head's true pose."""

import numpy as np

from ...base.arrays import Array
from ...base.geometry.camera import Camera
from ...base.geometry.linear import along_ray
from ...base.geometry.rotations import FACING_CAMERA, blend, from_angles, from_vector
from ..meshes.heads import Heads
from ..meshes.raster import blank_canvas, depth_of, draw_in_perspective
from ..meshes.solids import Mesh, join
from ..workshop import Arrays, Random
from . import clutter, people
from .sensors import any_sensor, noise

HEIGHT, WIDTH = 336, 448  # a window of a larger frame: the principal point lies anywhere in it
MAX_PEOPLE = 4


def _somewhere(camera: Camera, distance: float, rng: Random) -> Array:
    return camera.rays(rng.uniform((15, 15), (WIDTH - 15, HEIGHT - 25))) * distance


def _room(camera: Camera, upright: Array, behind: float, things: int, rng: Random) -> list[Mesh]:
    meshes = []
    for _ in range(rng.choice([0, 1, 1, 2])):
        facing = upright @ from_vector(np.array([0, 0, rng.normal(0, 0.4)]))
        meshes.append(clutter.wall(rng).moved(facing, (0, 0, behind + 0.2 + rng.exponential(0.7))))
    if rng.random() < 0.4:
        floor = upright @ from_vector(np.array([0, -np.pi / 2, 0]))
        meshes.append(clutter.wall(rng).moved(floor, -upright[:, 2] * rng.uniform(0.7, 1.6)))
    for _ in range(things):
        distance = max(behind + rng.normal(0.1, 0.6), min(rng.uniform(0.6, 0.9), 2 * behind))
        meshes.append(clutter.random_thing(rng).moved(upright, _somewhere(camera, distance, rng)))
    return meshes


def _hides(mesh: Mesh, faces: list[Array]) -> bool:
    """Whether any of the mesh is in front of one of the faces, or nearly so."""
    # A box has few vertices, so its triangles' centres count too.
    few = len(mesh.vertices) < 400
    points = np.vstack([mesh.vertices, mesh.vertices[mesh.triangles].mean(1)]) if few else mesh.vertices[::3]
    points = points[points[:, 2] > 0.15]
    for face in faces:
        centre = face.mean(0)
        nearer = points[points[:, 2] < centre[2] + 0.1]
        if (np.abs(nearer[:, :2] * (centre[2] / nearer[:, 2:]) - centre[:2]).max(1) < 0.09).any():
            return True
    return False


def _exposure(depth: Array, camera: Camera, points: Array) -> float:
    """The share of a face's points that are in the frame, have `depth` of a head, and none well in front."""
    u, v = np.rint(camera.project(points)).astype(int).T
    inside = (u >= 0) & (u < WIDTH) & (v >= 0) & (v < HEIGHT)
    return float(np.sum(depth[v[inside], u[inside]] > points[inside, 2] * 1000 - 90) / len(points))


def _cut_out(depth: Array, camera: Camera, centre: Array, rng: Random) -> Array:
    """Only a box around one face, as in a tight view or a stored crop."""
    sides = np.array([[-1, -1, 0], [1, 1, 0]]) * rng.uniform(0.1, 0.2, (2, 3))
    (left, top), (right, bottom) = np.maximum(camera.project(centre + sides), 0).astype(int)
    cut = np.zeros_like(depth)
    cut[top:bottom, left:right] = depth[top:bottom, left:right]
    return cut


def _render(heads: list[Mesh], others: list[Mesh], camera: Camera, rng: Random) -> tuple[Array, Array]:
    """True depth in millimetres, less what dark surfaces do not return; and where it is a head's."""
    whole, size = join(heads + others), (HEIGHT, WIDTH)
    on_head = np.arange(len(whole.vertices)) < sum(len(head.vertices) for head in heads)
    canvas, attributes = blank_canvas(*size, 2), np.column_stack([whole.dropout, on_head])
    draw_in_perspective(whole.vertices, attributes, whole.triangles, camera.lens, canvas)
    lost = canvas[..., 1] > 0.55 + 0.22 * np.clip(noise(size, rng, rng.uniform(2, 9)), -2.2, 2)
    return np.where(lost, np.float32(0), depth_of(canvas)), canvas[..., 2] > 0.5


def random_scene(heads: Heads, expressions: Array, rng: Random) -> Arrays:
    """`depth`, `lens`, and for each of MAX_PEOPLE slots a `pose` (NaN if empty) and its `exposure`."""
    focal = rng.choice([365.0, 525.0, 580.0, rng.uniform(250, 700)]) * rng.uniform(0.95, 1.05)
    camera = Camera(focal, focal, *rng.normal((WIDTH / 2, HEIGHT / 2), focal * 0.13))
    tilt = rng.normal(0, 0.2) if rng.random() < 0.65 else rng.uniform(-0.5, 0.8)  # positive from above
    upright = from_angles(0, tilt, rng.normal(0, 0.06 if rng.random() < 0.8 else 0.55))
    typical = np.exp(np.interp(rng.random(), (0, 0.05, 0.5, 1), np.log((0.22, 0.55, 1.6, 3.9))))
    poses = np.full((MAX_PEOPLE, 3, 4), np.nan)
    faces: list[Array] = []
    head_meshes: list[Mesh] = []
    meshes: list[Mesh] = []
    empty = rng.random() < (0.33 if typical > 1 else 0.1)
    for _ in range(0 if empty else 2 * MAX_PEOPLE):
        position = _somewhere(camera, max(typical * rng.lognormal(0, 0.15), 0.2), rng)
        apart = (
            np.linalg.norm(poses[:, :2, 3] / poses[:, 2:, 3] - position[:2] / position[2], axis=1) * typical
        )
        if len(faces) == MAX_PEOPLE or (apart < rng.uniform(0.2, 0.45)).any():
            continue
        rotation = along_ray(*position)[:, :3] @ people.random_view(rng)
        if rng.random() < 0.45:  # most people hold their heads about level in the room
            level = from_angles(people.random_yaw(rng), rng.normal(0.1, 0.2), rng.normal(0, 0.1))
            rotation = upright @ FACING_CAMERA.T @ level
        heading = upright.T @ rotation[:, 0]
        torso_yaw = np.arctan2(heading[1], heading[0])
        torso_yaw -= np.clip(torso_yaw * rng.uniform(-0.2, 1) + rng.normal(0, 0.3), -1.2, 1.2)
        torso = blend(upright @ FACING_CAMERA.T @ from_angles(torso_yaw, 0, 0), rotation, rng.uniform(0, 0.5))
        features = people.random_features(rng)
        size = people.random_size(features, rng)
        vertices = heads.shape(people.random_coefficients(heads, expressions, features, rng))
        vertices = people.flattened(heads, vertices, rng) if rng.random() < 0.55 else vertices
        parts = people.person(heads, vertices, features, torso.T @ rotation, rng)
        head, body = (part.moved(rotation * size, position) for part in parts)
        face = vertices[heads.landmarks[17:]] @ rotation.T * size + position
        in_the_way = _hides(join([head, body]), faces) or any(_hides(m, [face]) for m in head_meshes + meshes)
        if in_the_way and rng.random() < 0.8:
            continue
        head_meshes.append(head)
        meshes += [body] if rng.random() < 0.9 else []
        poses[len(faces)] = np.column_stack([rotation, position])
        faces.append(face)
    things = int(rng.integers(0, 12) if faces else rng.integers(8, 16) * typical)
    room = _room(camera, upright, typical * 1.15, things, rng)
    meshes += [mesh for mesh in room if not _hides(mesh, faces) or rng.random() < 0.12]
    meshes = meshes or [clutter.wall(rng).moved(upright, (0, 0, 3))]
    depth, on_head = _render(head_meshes, meshes, camera, rng)
    depth = any_sensor(depth, focal, rng)
    if faces and rng.random() < 0.1:
        depth = _cut_out(depth, camera, faces[0].mean(0), rng)
    elif rng.random() < 0.2:
        depth[depth > 1000 * (typical * 1.3 + rng.uniform(0.15, 0.6))] = 0
    exposure = np.zeros(MAX_PEOPLE)
    exposure[: len(faces)] = [_exposure(depth * on_head, camera, points) for points in faces]
    return {
        "depth": np.rint(depth).astype(np.uint16),
        "lens": camera.lens,
        "pose": poses,
        "exposure": exposure,
    }
