"""Frames for tests of the tracker, made from the demo clip or from real recordings."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from rgbd_face_landmarks.cli.options import DEMO_CLIP
from rgbd_face_landmarks.sources.folders.plain import read_folder


@cache
def clip():
    """Two rendered people, at about (-0.17, -0.05, 0.78) and (0.33, -0.12, 1.2)."""
    return list(read_folder(DEMO_CLIP))


def arrays(frame):
    return frame.image, frame.depth, frame.camera


def moved(frame, across=0.0, down=0.0, factor=1.0):
    """A registered frame's foreground, shifted by pixels and pushed `factor` times further away."""
    camera = frame.camera
    warp = np.array([[1, 0, 0], [0, 1, 0]]) / factor
    warp[:, 2] = np.array([camera.cx, camera.cy]) * (1 - 1 / factor) + (across, down)
    size = frame.depth.shape[::-1]
    depth = cv2.warpAffine(frame.depth, warp, size, flags=cv2.INTER_NEAREST).astype(float)
    middle = np.median(frame.depth[frame.depth > 0])
    depth = np.where(depth > 0, depth + middle * (factor - 1), 0).astype(np.uint16)
    return cv2.warpAffine(frame.image, warp, size), depth


def before_a_wall(*layers, wall=3000):
    """Layers of image and depth in one frame; the nearest shows."""
    image, depth = np.full((480, 640, 3), 150, np.uint8), np.full((480, 640), wall, np.uint16)
    for colour, layer in layers:
        nearer = (layer > 0) & (layer < depth)
        image[nearer], depth[nearer] = colour[nearer], layer[nearer]
    return image, depth


def alone(index=0, who=0):
    """A frame of the clip with one person: the near one, or the far one."""
    frame = clip()[index]
    depth = frame.depth * ((frame.depth > 0) & (frame.depth < 1600))
    columns = slice(360, None) if who == 0 else slice(0, 360)
    depth[:, columns] = 0
    return replace(frame, depth=depth)


def seen_turned(image, depth, camera, turn):
    """What the camera would see after turning in place; `turn` holds its new axes as columns."""
    matrix = np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]])
    ahead = camera.rays(np.dstack(np.indices(depth.shape)[::-1])) @ turn[:, 2] * depth
    warp, size = matrix @ turn.T @ np.linalg.inv(matrix), depth.shape[::-1]
    return (
        cv2.warpPerspective(image, warp, size, borderValue=(150, 150, 150)),
        cv2.warpPerspective(ahead.astype(np.uint16), warp, size, flags=cv2.INTER_NEAREST),
    )
