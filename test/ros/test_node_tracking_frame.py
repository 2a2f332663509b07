"""`tracking_frame`: the camera's pose comes from TF, and output never waits for it."""

import pytest
import wire
from harness import LATCHED, PERIOD
from rgbd_face_landmarks.msg import FaceStateArray
from tf2_msgs.msg import TFMessage

from rgbd_face_landmarks.ros import serialising

OPTICAL = (-0.5, 0.5, -0.5, 0.5)
SPEED = 0.3


def test_velocity_is_in_the_fixed_frame_and_a_missing_or_late_transform_is_named(ros, clip):
    states = ros.listen(FaceStateArray, "face_tracker/states")
    odom, base = (f"{ros.namespace[1:]}_{name}" for name in ("odom", "base"))
    tracker = ros.tracker(tracking_frame=odom)
    camera, tf = ros.camera().connect(clip[0]), ros.node.create_publisher(TFMessage, "/tf", 100)

    def show(driving=True):
        """The picture stays the same while the robot drives, so the people must be moving with it."""
        stamp = camera.stamp + PERIOD - 0.01  # odometry lags the camera
        for parent, child, x in [(odom, base, SPEED * stamp)] * driving + [(base, "wheel", 0.0)]:
            tf.publish(
                serialising.tf_message(wire.header(stamp).stamp, [(parent, child, (x, 0, 0, 0, 0, 0, 1))])
            )
        answer = camera.exchange(clip[0])
        ros.until(lambda: states and states[-1].header == answer.header)
        return states[-1]

    assert ros.diagnosis(f"no transform from '{odom}' to 'optical'", show).message.startswith("tracking")
    assert states[-1].faces and states[-1].velocity_frame == "optical" and odom in tracker.log

    camera.publish([("/tf_static", wire.transforms((base, "optical", (0, 0, 1, *OPTICAL))))], LATCHED)
    ros.until(lambda: show().velocity_frame == odom)
    last = [show() for _ in range(20)][-1]
    assert last.velocity_frame == odom and last.header.frame_id == "optical"
    velocity = last.faces[0].velocity
    assert (velocity.x, velocity.y, velocity.z) == pytest.approx((SPEED, 0, 0), abs=0.06)

    late = [show(driving=False) for _ in range(10)]
    assert [late[0].velocity_frame, late[-1].velocity_frame] == [odom, "optical"] and late[-1].faces
    status = ros.diagnosis(f"'{odom}' to '{base}' is late", lambda: show(driving=False))
    assert "note: tracking_frame" in [pair.key for pair in status.values]
