"""From a fitted head to the `Face` that users get."""

from ..face import Face
from ..model.stages import WholeModel
from .features.signals import read_signals
from .pose.evidence import published_covariance
from .pose.head import Head
from .pose.points import face_points, place_points, seen_pose
from .shot import Shot
from .tracking.smoothing import OneEuro


def describe(
    model: WholeModel, shot: Shot, head: Head, identity: int, smoother: OneEuro | None = None
) -> Face:
    shape, (height, width) = model.detector.head, shot.image_size
    local = face_points(shape, head.state, head.pose, head.observed)
    seen = measured = seen_pose(head.pose, head.state, shot.depth_to_image)
    if smoother:
        seen, local = smoother.update(measured, local, shot.depth_to_image)
    landmarks, points, visible = place_points(
        shape, local, head.pose, seen, shot.image_lens, height, width, head.window, head.observed.shown
    )
    by_size = max(1 - 3 * head.coverage, 0.0)
    covariance = published_covariance(head.covariance, shot.depth_to_image, seen, by_size)
    position, rotation = seen[:, 3].copy(), seen[:, :3].copy()
    face = Face(
        identity, head.confidence, position, rotation, covariance, landmarks, points, visible, head.has_depth
    )
    if head.parts:
        # They are not smoothed, so that no blink and no syllable is lost.
        signals = read_signals(model.features, head.parts, measured, points, shot.image_lens)
        face.eye_openness, face.mouth_opening, face.mouth_centre, face.pupils, face.gaze = signals
    return face
