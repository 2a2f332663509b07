import array
from dataclasses import fields

import numpy as np
import pytest
from rclpy.serialization import deserialize_message, serialize_message
from std_msgs.msg import Header

from rgbd_face_landmarks import FaceTracker, msg
from rgbd_face_landmarks.ros.messages import FaceMessages, face_from_message
from rgbd_face_landmarks.ros.publishing import image_message
from rgbd_face_landmarks.sources.messages.decoding import decode_depth, decode_image


@pytest.mark.parametrize(("stream", "decode"), [("image", decode_image), ("depth", decode_depth)])
def test_pixels_are_handed_to_rclpy_in_the_one_type_that_it_does_not_check_byte_by_byte(
    clip, monkeypatch, stream, decode
):
    pixels = getattr(clip[0], stream)[:, ::2]
    assert np.array_equal(decode(image_message(pixels, Header())), pixels)
    monkeypatch.setattr("rgbd_face_landmarks.ros.publishing.Image", dict)
    data = image_message(pixels, Header())["data"]
    assert isinstance(data, array.array) and data.typecode == "B"


def test_a_reused_message_carries_each_face_whole(clip):
    faces, messages = FaceTracker().detect(clip[0].image, clip[0].depth, clip[0].camera), FaceMessages()
    assert len(faces) == 2
    for face in faces:
        messages.place(face)
        message = deserialize_message(serialize_message(messages.describe(face)), msg.Face)
        got, pose = face_from_message(message), message.head_pose
        for field in fields(face):
            atol = 0 if field.name == "covariance" else 1e-6
            np.testing.assert_allclose(getattr(got, field.name), getattr(face, field.name), 1e-5, atol)
        assert (pose.yaw, pose.pitch, pose.roll) == pytest.approx((face.yaw, face.pitch, face.roll), abs=1e-6)
        assert tuple(message.box) == pytest.approx(face.box, abs=1e-3)
