"""Each test runs wherever the packages that it needs are installed."""

import math
from dataclasses import replace

import drivers
import numpy as np
import pytest
import wire
from harness import LATCHED, PERIOD
from rclpy.serialization import deserialize_message
from rclpy.time import Time
from sensor_msgs.msg import Image, JointState

from rgbd_face_landmarks.ros.messages import face_from_message
from rgbd_face_landmarks.sources.messages.decoding import decode_depth, decode_image
from rgbd_face_landmarks.sources.messages.pairing import Pairer
from rgbd_face_landmarks.sources.messages.transforms import pose_matrix

OPTICAL = (-0.5, 0.5, -0.5, 0.5)


def real(message, kind=Image):
    return deserialize_message(wire.serialized(message), kind)


def matrix(link):
    shift, turn = link.transform.translation, link.transform.rotation
    return pose_matrix([shift.x, shift.y, shift.z, turn.x, turn.y, turn.z, turn.w])


@pytest.fixture
def tf(ros):
    tf2_ros = pytest.importorskip("tf2_ros")
    buffer = tf2_ros.Buffer()
    buffer.listener = tf2_ros.TransformListener(buffer, ros.node)

    def lookup(target, source, stamp=None):
        time = Time.from_msg(stamp) if stamp else Time()
        ros.until(lambda: buffer.can_transform(target, source, time))
        return matrix(buffer.lookup_transform(target, source, time))

    return lookup


@pytest.mark.parametrize("encoding", ["bgr8", "rgb8", "bgra8", "rgba8", "mono8", "mono16", "16UC1"])
def test_decoding_agrees_with_cv_bridge(clip, encoding):
    bridge = pytest.importorskip("cv_bridge").CvBridge()
    message = real(wire.image(wire.encoded(clip[0].image, encoding), encoding, big_endian="16" in encoding))
    wanted = "bgr8" if "g" in encoding else "passthrough"
    assert np.array_equal(decode_image(message), bridge.imgmsg_to_cv2(message, wanted))
    assert np.array_equal(decode_depth(bridge.cv2_to_imgmsg(clip[0].depth)), clip[0].depth)


def test_pairing_agrees_with_message_filters():
    filters = pytest.importorskip("message_filters")
    inputs, theirs, ours, pairer = [filters.SimpleFilter(), filters.SimpleFilter()], [], [], Pairer()
    synchronizer = filters.ApproximateTimeSynchronizer(inputs, queue_size=10, slop=PERIOD / 2)
    synchronizer.registerCallback(lambda *messages: theirs.append(messages))
    random = np.random.default_rng(0)
    for index in range(200):
        for stream in random.permutation(2)[: 1 if random.random() < 0.1 else 2]:
            stamp = 1 + index * PERIOD + random.uniform(-0.004, 0.004)
            message = real(wire.image(np.zeros((1, 1), np.uint8), "mono8", stamp))
            inputs[stream].signalMessage(message)
            if pair := (pairer.add_image, pairer.add_depth)[stream](message, stamp):
                ours.append((pair.image, pair.depth))
    assert ours == theirs and len(ours) > 150


def test_tf2_finds_the_face(ros, clip, tf):
    ros.tracker()
    answer = ros.camera().connect(clip[0]).play(clip)[-1]
    face = face_from_message(answer.faces[0])
    found = tf("optical", f"{ros.namespace[1:]}/face_{face.id}", answer.header.stamp)
    np.testing.assert_allclose(found[:3], np.column_stack([face.rotation, face.position]), atol=1e-6)


@pytest.mark.parametrize(
    "habits", [{}, {"encoding": "rgb8", "blank_image_header": True}, {"encoding": "16UC1"}]
)
def test_the_overlay_draws_on_the_face_and_only_when_watched(ros, clip, habits):
    pytest.importorskip("cv_bridge")
    pytest.importorskip("message_filters")
    ros.tracker()
    ros.start("face_overlay", remaps=["image:=color/image"])
    camera = ros.camera(replace(drivers.PLAIN, **habits)).connect(clip[0])
    ros.until(lambda: ros.node.count_publishers("face_overlay/image"))
    assert ros.node.count_subscribers("color/image") == 1

    pictures = ros.listen(Image, "face_overlay/image")
    for _ in range(2):  # the second time, the stamps have gone back
        ros.until(lambda: len(pictures) > 2, meanwhile=lambda: camera.exchange(clip[0]))
        answer = camera.exchange(clip[0])
        ros.until(lambda answer=answer: pictures[-1].header == answer.header)
        picture = decode_image(pictures[-1]).astype(int)
        for _ in range(12):
            camera.send(clip[0], without=["depth/image"])
            ros.spin(0.06)
        camera.stamp -= 100
        pictures.clear()
    columns, rows = np.rint(face_from_message(answer.faces[0]).landmarks[48:60]).astype(int).T
    assert np.ptp(picture[rows, columns], axis=1).mean() > 90
    if "encoding" not in habits or habits["encoding"] == "rgb8":
        assert np.array_equal(picture[-20:], clip[0].image[-20:])


def test_ros4hri(ros, clip, tf):
    hri = pytest.importorskip("hri_msgs.msg")
    tracked = ros.listen(hri.IdsList, "/humans/faces/tracked")
    ros.tracker(ros4hri=True, max_faces=1)
    camera = ros.camera().connect(clip[0])
    answer = camera.play(clip)[-1]
    (name,) = ros.until(lambda: tracked[-1].header == answer.header and tracked[-1].ids)
    assert name[0].isalpha()
    kinds = {"roi": hri.NormalizedRegionOfInterest2D, "cropped": Image, "landmarks": hri.FacialLandmarks}
    inboxes = [ros.listen(kind, f"/humans/faces/{name}/{topic}") for topic, kind in kinds.items()]
    ros.until(lambda: all(inboxes), meanwhile=lambda: camera.exchange(clip[-1]))
    answer = camera.exchange(clip[-1])
    ros.until(lambda: all(inbox[-1].header == answer.header for inbox in inboxes))

    roi, cropped, landmarks = (inbox[-1] for inbox in inboxes)
    face = face_from_message(answer.faces[0])
    points = np.array([(point.x, point.y) for point in landmarks.landmarks])
    np.testing.assert_allclose(
        points[:68] * (landmarks.width, landmarks.height) - 0.5, face.landmarks, atol=0.01
    )
    assert points[36, 0] < points[hri.FacialLandmarks.RIGHT_PUPIL, 0] < points[39, 0]
    assert ((points >= (roi.xmin, roi.ymin)) & (points <= (roi.xmax, roi.ymax))).all()
    assert decode_image(cropped).shape == (128, 128, 3) and decode_image(cropped)[64, 64].any()
    np.testing.assert_allclose(
        tf("optical", f"face_{name}", answer.header.stamp)[:3, :3], face.rotation, atol=1e-6
    )
    gaze = tf("optical", f"gaze_{name}", answer.header.stamp)
    np.testing.assert_allclose(
        gaze[:3, 1:], np.c_[-face.rotation[:, 2], face.rotation[:, 0], face.position], atol=1e-6
    )

    camera.unplug()
    ros.until(lambda: not tracked[-1].ids and not ros.node.count_publishers(f"/humans/faces/{name}/roi"))


def test_the_example_head_looks_at_the_face(ros, clip):
    pytest.importorskip("tf2_ros")
    commands = ros.listen(JointState, "head/command")
    ros.tracker()
    ros.start("look_at_face.py", face_prefix=f"{ros.namespace[1:]}/face_")
    camera = ros.camera()
    camera.publish(
        [("/tf_static", wire.transforms(("head_base", "optical", (0, 0.3, 0.2, *OPTICAL))))], LATCHED
    )
    ros.until(lambda: len(commands) > 3, meanwhile=lambda: camera.send(clip[0]))
    x, y, z = face_from_message(ros.faces[-1].faces[0]).position
    pan, tilt = commands[-1].position
    assert pan == pytest.approx(math.atan2(0.3 - x, z), abs=0.02)
    assert tilt == pytest.approx(-math.atan2(0.2 - y, math.hypot(z, 0.3 - x)), abs=0.02)
