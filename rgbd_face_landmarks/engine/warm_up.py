"""Compile or load every kernel by running it once, so that no real frame ever waits."""

import numpy as np

from ..base.geometry.camera import Camera
from ..base.geometry.depth import millimetres
from ..model.decision import ONE
from ..model.stages import SIZE, Model
from ..model.storage import whole
from .alignment import align_in_box
from .detection.refiner import turned
from .finding import Wanted, find_faces
from .landmarks.views import locate
from .networks.frames import frame_at, upright_frame
from .pipeline import settle
from .pose.evidence import image_promise
from .report import describe
from .shot import checked_pose, checked_shot, picture_of
from .starts import Start, at_proposal, at_track, centred_reading
from .tracking.hidden import carry_hidden
from .tracking.looks import look_of
from .tracking.tracks import Track


def warm_up(model: Model) -> None:
    image = np.random.default_rng(0).integers(256, size=(64, 64), dtype=np.uint8)
    depth, camera = np.full((64, 64), 1000, np.uint16), Camera(300, 300, 32, 32)
    points = model.landmarker.starts.shape[1]
    millimetres(np.ones((4, 4), np.float32)[:, ::2])
    picture_of(depth)
    align_in_box(model, image, depth, np.array([[10.0, 10.0], [50.0, 50.0]]))
    locate(model.landmarker, np.zeros((2, SIZE, SIZE), np.uint8), np.ones((2, points, 2), np.float32), 0.0)
    if any(stage is None for stage in model):
        return
    # A decision that takes anything for a face, so that noise goes through every step.
    credulous, shot = whole(model), checked_shot(image, depth, camera)
    weights = np.zeros_like(credulous.decision.weights)
    weights[:, ONE] = 9
    credulous = credulous._replace(decision=credulous.decision._replace(weights=weights, least_mass=0.0))
    assert shot.picture is not None
    pose = turned(frame_at(0.0, 0.0, camera.rays(camera.project((0, 0, 1)))[2], 0.0), 0, 0)
    (dark, *_) = at_proposal(credulous, checked_shot(None, depth, camera), pose, 1.0, 0.0)
    reading = centred_reading(credulous.sight.reader, shot.picture, camera.lens, frame_at(0.0, 0.0, 1.0, 0.0))
    lit = Start(pose, dark.window, reading=reading._replace(pose=pose, error=0.002))
    image_promise(weights, 1.0, (0.0, 0.0, 1.0), 1.0)
    settle(credulous, shot, [dark])
    head = settle(credulous, shot, [lit])
    assert head is not None
    list(at_track(credulous, shot, head, pose, 0.0))
    find_faces(credulous, shot._replace(depth=0 * depth), Wanted(1, 1.0, 4.0), [])
    track, still = Track(0, head, pose, pose), checked_pose(np.eye(4))
    for _ in range(2):
        track.advance(still, 0.1)
        track.move(head)
        describe(credulous, shot, head, 0, track.smoother)
    track.claim(head, look_of(shot.picture, camera.lens, upright_frame(pose, 0.0)))
    carry_hidden(dark.window, pose, 0.0)
