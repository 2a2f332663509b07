"""Bags of the five messages of version 0.1 must always read. This one was written with their definitions."""

import json
from pathlib import Path

import pytest
from ament_index_python.packages import get_package_share_path
from rclpy.serialization import deserialize_message
from rgbd_face_landmarks.msg import FaceArray, FaceLandmarks
from rosbags.rosbag2 import Reader

from rgbd_face_landmarks.ros.messages import face_from_message

BAG = Path(__file__).with_name("released_bag")


def test_a_bag_of_the_released_messages_reads():
    with Reader(BAG) as bag:
        found, empty = (deserialize_message(bytes(data), FaceArray) for _, _, data in bag.messages())
    assert (empty.header.stamp.sec, empty.header.frame_id, empty.faces) == (101, "camera_optical_frame", [])
    assert [face.id for face in found.faces] == [1, 2]
    face = face_from_message(found.faces[1])
    assert face.position == pytest.approx([0.329905, -0.119619, 1.200318], abs=1e-6)
    assert face.yaw == pytest.approx(found.faces[1].head_pose.yaw) == pytest.approx(-0.299373, abs=1e-6)
    assert face.landmarks[FaceLandmarks.NOSE_TIP] == pytest.approx([463.3554, 199.7355], abs=1e-3)
    assert face.points.shape == (68, 3) and face.visible.sum() == 68


def test_their_type_is_the_one_that_a_player_of_that_bag_offers():
    """The hash covers every field's name and type, in all five."""
    description = get_package_share_path("rgbd_face_landmarks") / "msg" / "FaceArray.json"
    if not description.exists():
        pytest.skip("Humble has no type hashes")
    with Reader(BAG) as bag:
        assert (
            json.loads(description.read_text())["type_hashes"][0]["hash_string"] == bag.connections[0].digest
        )
