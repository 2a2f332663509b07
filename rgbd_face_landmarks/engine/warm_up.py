"""Compile or load every kernel by running it once, so that no real frame ever waits."""

import numpy as np

from ..base.compiling.workers import run_compiled
from ..base.geometry.camera import Camera
from ..base.geometry.depth import DEPTH_KINDS, millimetres
from ..base.geometry.linear import squared_up, undo
from ..base.geometry.rotations import FACING_CAMERA
from ..base.geometry.window import window_around
from ..model.decision import ONE
from ..model.stages import SIZE, Model, WholeModel
from ..model.storage import whole
from .alignment import align_in_box
from .detection.patches import coarse_grid
from .detection.refiner import turned
from .detection.scan import may_be_too_near
from .finding import Wanted, find_faces
from .landmarks.carrying import carried_landmarks, surprises
from .landmarks.views import locate
from .looking import best_reading, centred_reading, judge_frame, judge_proposal
from .networks.frames import frame_of, upright_frame
from .pipeline import settle
from .pose.evidence import promise
from .pose.fusion import carried_on
from .pose.head_fit import SHAPE
from .pose.points import seen_pose
from .pose.relief import compare_depth
from .report import describe
from .shot import SAME_PLACE, checked_pose, checked_shot, picture_of
from .starts import Start, at_proposal
from .tracking.hidden import carry_hidden
from .tracking.looks import look_of
from .tracking.tracks import Track

IMAGE = np.random.default_rng(0).integers(256, size=(64, 64), dtype=np.uint8)
DEPTH, CAMERA = np.full((64, 64), 1000, np.uint16), Camera(300, 300, 32, 32)
AHEAD = np.column_stack([FACING_CAMERA, (0, 0, 1)])


def _credulous(model: Model) -> WholeModel:
    """With a decision that takes anything for a face, so that noise goes through every step."""
    credulous = whole(model)
    weights = np.zeros_like(credulous.decision.weights)
    weights[:, ONE] = 9
    return credulous._replace(decision=credulous.decision._replace(weights=weights, least_mass=0.0))


def _aligning(model: Model) -> None:
    points = model.landmarker.starts.shape[1]
    for kind in DEPTH_KINDS:
        millimetres(DEPTH.astype(kind))
        window_around(DEPTH.astype(kind), CAMERA.lens, AHEAD)
        coarse_grid(DEPTH.astype(kind), CAMERA.lens)
    picture_of(DEPTH)
    align_in_box(model, IMAGE, DEPTH, np.array([[10.0, 10.0], [50.0, 50.0]]))
    locate(model.landmarker, np.zeros((2, SIZE, SIZE), np.uint8), np.ones((2, points, 2), np.float32), 0.0)


def _searching(model: Model) -> None:
    credulous, shot = _credulous(model), checked_shot(IMAGE, DEPTH, CAMERA)
    find_faces(
        credulous._replace(decision=credulous.decision._replace(least_scanned=1e9)),
        shot._replace(depth=0 * DEPTH),
        Wanted(1, 1.0, 4.0),
    )
    (judge, reader), picture = credulous.sight, picture_of(IMAGE)
    _, frames, _ = judge_proposal(judge, picture, CAMERA.lens, SAME_PLACE, AHEAD, 0.0)
    judge_frame(judge, picture, CAMERA.lens, frames[0])
    best_reading(reader, picture, CAMERA.lens, frames, credulous.decision.weights, AHEAD, 1.0, 0.0)
    promise(credulous.decision.weights, 0, 1.0, (0.0, 0.0, 1.0), 1.0, 0.0)
    may_be_too_near(coarse_grid(DEPTH, CAMERA.lens), squared_up(undo(AHEAD, AHEAD)))
    CAMERA.rays(CAMERA.project((0, 0, 1)))


def _fitting(model: Model) -> None:
    credulous, shot = _credulous(model), checked_shot(None, DEPTH, CAMERA)
    head = settle(credulous, shot, at_proposal(credulous, shot, turned(AHEAD, 0, 0), 1.0, 0.0))
    if head:
        track, still = Track(0, head, AHEAD, AHEAD), checked_pose(np.eye(4))
        for _ in range(2):
            track.advance(still, 0.1)
            track.move(head)
            describe(credulous, shot, head, 0, track.smoother)
        track.claim(head, None)
        compare_depth(credulous.detector.head, head.window, AHEAD, 1.0)
        carry_hidden(head.window, AHEAD.copy(), 0.0)


def _reading(model: Model) -> None:
    credulous, shot, picture = _credulous(model), checked_shot(IMAGE, DEPTH, CAMERA), picture_of(IMAGE)
    frame = frame_of(seen_pose(AHEAD, np.zeros(SHAPE), SAME_PLACE), 1.0)
    carried_on(AHEAD, AHEAD, AHEAD)
    look_of(picture, CAMERA.lens, upright_frame(AHEAD, SAME_PLACE, 0.0))
    reading = centred_reading(credulous.sight.reader, picture, CAMERA.lens, frame)
    start = Start(
        AHEAD, window_around(DEPTH, CAMERA.lens, AHEAD), reading=reading._replace(pose=AHEAD, error=0.002)
    )
    surprises(reading.landmarks, reading.landmarks)
    if head := settle(credulous, shot, [start]):
        describe(credulous, shot, head, 0)
        carried_landmarks(head.shape, head.state, head.observed, (AHEAD, AHEAD, AHEAD))


def warm_up(model: Model) -> None:
    finds_faces = all(stage is not None for stage in model)
    run_compiled([_aligning, _fitting, _searching, _reading] if finds_faces else [_aligning], model)
