"""The programs of docs/recipes.md. Each test runs wherever the packages that it needs are installed."""

import math

import numpy as np
import pytest
import wire
from geometry_msgs.msg import PointStamped, TwistStamped
from harness import LATCHED
from rgbd_face_landmarks.msg import FaceArray, FaceStateArray
from sensor_msgs.msg import JointState
from stand_ins import face_at
from tf2_msgs.msg import TFMessage

from rgbd_face_landmarks.ros import serialising
from rgbd_face_landmarks.ros.messages import face_from_message

OPTICAL = (-0.5, 0.5, -0.5, 0.5)


@pytest.fixture
def say(ros):
    """Publishes faces as the tracker would, so that a test can have any scene."""
    topics = {TFMessage: "/tf", FaceStateArray: "face_tracker/states", FaceArray: "face_tracker/faces"}
    tf, states, found = (ros.node.create_publisher(kind, topic, 10) for kind, topic in topics.items())

    def publish(*faces):
        stamp, poses = ros.node.get_clock().now().to_msg(), [serialising.pose_of(face) for face in faces]
        links = [("optical", f"face_{face.id}", pose) for face, pose in zip(faces, poses, strict=True)]
        tf.publish(serialising.tf_message(stamp, links))
        states.publish(serialising.state_array(stamp, "optical", "optical", faces))
        found.publish(serialising.face_array(stamp, "optical", faces, poses))

    return publish


def mount(ros, parent, position):
    ros.camera().publish(
        [("/tf_static", wire.transforms((parent, "optical", (*position, *OPTICAL))))], LATCHED
    )


def test_the_head_looks_at_the_face(ros, clip):
    pytest.importorskip("tf2_ros")
    commands = ros.listen(JointState, "head/command")
    ros.tracker()
    ros.start("look_at_face.py", face_prefix=f"{ros.namespace[1:]}/face_")
    mount(ros, "head_base", (0, 0.3, 0.2))
    camera = ros.camera()
    ros.until(lambda: len(commands) > 3, meanwhile=lambda: camera.send(clip[0]))
    x, y, z = face_from_message(ros.faces[-1].faces[0]).position
    pan, tilt = commands[-1].position
    assert pan == pytest.approx(math.atan2(0.3 - x, z), abs=0.02)
    assert tilt == pytest.approx(-math.atan2(0.2 - y, math.hypot(z, 0.3 - x)), abs=0.02)


def test_the_head_stays_with_one_person_until_another_is_clearly_nearer(ros, say):
    pytest.importorskip("tf2_ros")
    commands = ros.listen(JointState, "head/command")
    ros.start("look_at_face.py")
    mount(ros, "head_base", (0, 0, 0))
    left, right = face_at((-0.5, 0, 1.5)), face_at((0.5, 0, 1.45), id=2)
    ros.until(lambda: commands, meanwhile=lambda: say(left))
    ros.until(lambda: len(commands) > 8, meanwhile=lambda: say(right, left))
    assert all(command.position[0] > 0 for command in commands)
    ros.until(lambda: commands[-1].position[0] < 0, meanwhile=lambda: say(face_at((0.5, 0, 1), id=2), left))


def test_the_robot_looks_at_whoever_looks_at_it(ros, say):
    pytest.importorskip("tf2_ros")
    targets = ros.listen(PointStamped, "head/look_at")
    ros.start("look_at_onlooker.py")
    mount(ros, "odom", (3, 4, 1))
    looking_past = face_at((0.6, 0, 1))
    onlooker = face_at((-1.5, -0.5, 2), id=2, gaze=np.array([1.5, 0.5, -2]) / math.sqrt(6.5))
    ros.until(lambda: len(targets) > 2, meanwhile=lambda: say(looking_past, onlooker))
    for target in targets:
        assert target.header.frame_id == "odom"
        assert (target.point.x, target.point.y, target.point.z) == pytest.approx((5, 5.5, 1.5))


def test_the_arm_nears_an_open_mouth_and_stops_when_it_is_not_plainly_seen(ros, say):
    commands = ros.listen(TwistStamped, "arm/twist")
    ros.start("approach_mouth.py", tip="[0.0, 0.0, 0.1]")

    def person(mouth=(0.3, 0, 0.5), **fields):
        return face_at(mouth, **{"mouth_opening": 0.03, "mouth_centre": np.array(mouth, float)} | fields)

    def velocity():
        return commands and [getattr(commands[-1].twist.linear, axis) for axis in "xyz"]

    def start_moving():
        ros.until(lambda: velocity() == pytest.approx([0.03, 0, 0.04]), meanwhile=lambda: say(person()))

    for scene in (
        [person(mouth_opening=None)],  # hidden: its centre then comes from the head model
        [person(mouth_opening=0.005)],
        [person(has_depth=False)],
        [person((0, 0, 0.12))],
        [person((0, 0, 2))],
        [],
    ):
        start_moving()
        commands.clear()
        ros.until(
            lambda: len(commands) > 2 and not any(velocity()), meanwhile=lambda scene=scene: say(*scene)
        )
    start_moving()
    ros.until(lambda: not any(velocity()))  # the tracker has gone silent
