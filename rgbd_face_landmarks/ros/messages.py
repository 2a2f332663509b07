"""Messages as the library's faces, for programs that subscribe to the tracker."""

from typing import Any

import numpy as np

from .. import msg
from ..base.arrays import Array
from ..face import Face
from ..sources.messages.transforms import pose_matrix


def face_from_message(message: msg.Face, state: msg.FaceState | None = None) -> Face:
    """A face of `~/faces` with numpy arrays. Its entry in `~/states` adds eyes, mouth, gaze and velocity."""
    head, landmarks = message.head_pose.pose, message.landmarks
    at, turn = head.pose.position, head.pose.orientation
    matrix = pose_matrix([at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w])
    face = Face(
        id=message.id,
        confidence=message.confidence,
        position=matrix[:3, 3],
        rotation=matrix[:3, :3],
        covariance=np.reshape(head.covariance, (6, 6)),
        landmarks=np.array([(pixel.x, pixel.y) for pixel in landmarks.pixels]),
        points=np.array([(point.x, point.y, point.z) for point in landmarks.points]),
        visible=np.array(landmarks.visible, dtype=bool),
    )
    if state is not None:
        face.has_depth, face.velocity = state.has_depth, _vector(state.velocity)
        face.eye_openness = np.array(state.eye_openness, float) if state.has_eye_openness else None
        face.mouth_opening = state.mouth_opening if state.has_mouth_opening else None
        face.mouth_centre = _vector(state.mouth_centre) if state.has_mouth_centre else None
        face.pupils = np.array([(pixel.x, pixel.y) for pixel in state.pupils]) if state.has_pupils else None
        face.gaze = _vector(state.gaze) if state.has_gaze else None
    return face


def _vector(message: Any) -> Array:
    return np.array([message.x, message.y, message.z])
