"""Compile or load every kernel by running it once, so that no real frame ever waits."""

import numpy as np

from ..base.geometry.camera import Camera
from ..base.geometry.depth import millimetres, window_around
from ..base.geometry.rotations import FACING_CAMERA
from ..model.stages import SIZE, Model
from .alignment import align_in_box
from .detection.refiner import refine_pose, turned
from .detection.search import find_heads
from .landmarks.views import locate
from .pipeline import Pipeline, is_sound
from .pose.head import new_head
from .shot import checked_shot
from .tracking.smoothing import OneEuro
from .tracking.tracks import Track


def warm_up(model: Model) -> None:
    image = np.random.default_rng(0).integers(256, size=(64, 64), dtype=np.uint8)
    depth, camera = np.full((64, 64), 1000, np.uint16), Camera(150, 150, 32, 32)
    points = model.landmarker.starts.shape[1]
    millimetres(np.ones((4, 4), np.float32)[:, ::2])
    align_in_box(model, image, depth, np.array([[10.0, 10.0], [50.0, 50.0]]))
    locate(model.landmarker, np.zeros((2, SIZE, SIZE), np.uint8), np.ones((2, points, 2), np.float32), 0.0)
    if model.detector is None:
        return
    pipeline, shot = Pipeline(model), checked_shot(image, depth, camera)
    find_heads(pipeline.forest, depth, camera.lens, 4.0)
    pose = np.column_stack([FACING_CAMERA, camera.rays(camera.project((0, 0, 1)))])
    window = window_around(depth, camera.lens, pose)
    refine_pose(pipeline.refiner, window, turned(pose, 0, 0))
    head, smoother = pipeline.follow(shot, new_head(pipeline.head_model, window, pose), pose), OneEuro()
    track = Track(0, head, 0.0)
    track.move(head, 1.0)
    track.expected_pose(2.0)
    is_sound(head)
    for stamp in (0.0, 1.0):
        pipeline.describe(shot, head, 0, smoother, stamp)
