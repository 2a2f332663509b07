"""Each test runs wherever the packages that it needs are installed."""

from dataclasses import replace

import drivers
import numpy as np
import pytest
import wire
from harness import PERIOD
from rclpy.serialization import deserialize_message
from rclpy.time import Time
from rgbd_face_landmarks.msg import FaceStateArray
from sensor_msgs.msg import Image
from stand_ins import face_at
from std_msgs.msg import Header

from rgbd_face_landmarks.base.geometry.rotations import from_angles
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
    states = ros.listen(FaceStateArray, "face_tracker/states")
    ros.tracker(ros4hri=True, max_faces=1)
    assert ros.set("/humans/faces/width", 96).successful
    camera = ros.camera().connect(clip[0])
    answer = camera.play(clip * 2)[-1]
    (name,) = ros.until(lambda: tracked[-1].header == answer.header and tracked[-1].ids)
    assert name[0].isalpha()
    kinds = {
        "roi": hri.NormalizedRegionOfInterest2D,
        "cropped": Image,
        "aligned": Image,
        "landmarks": hri.FacialLandmarks,
    }
    inboxes = [ros.listen(kind, f"/humans/faces/{name}/{topic}") for topic, kind in kinds.items()]
    ros.until(lambda: all(inboxes), meanwhile=lambda: camera.exchange(clip[-1]))

    empty = replace(clip[0], image=np.full_like(clip[0].image, 90), depth=np.full_like(clip[0].depth, 2500))
    tracked.clear()
    assert not camera.play([empty] * 4)[-1].faces
    answer = camera.play([clip[-1]] * 3)[-1]
    ros.until(lambda: all(inbox[-1].header == answer.header for inbox in (*inboxes, states, tracked)))
    assert all(each.ids == [name] for each in tracked)

    roi, cropped, aligned, landmarks = (inbox[-1] for inbox in inboxes)
    face = face_from_message(answer.faces[0], states[-1].faces[0])
    points = np.array([(point.x, point.y) for point in landmarks.landmarks])
    pixels = points * (landmarks.width, landmarks.height) - 0.5
    np.testing.assert_allclose(pixels[:68], face.landmarks, atol=0.01)
    assert points[36, 0] < points[hri.FacialLandmarks.RIGHT_PUPIL, 0] < points[39, 0]
    assert ((points >= (roi.xmin, roi.ymin)) & (points <= (roi.xmax, roi.ymax))).all()
    for picture in map(decode_image, (cropped, aligned)):
        assert picture.shape == (128, 96, 3) and picture[64, 48].any()
    np.testing.assert_allclose(
        tf("optical", f"face_{name}", answer.header.stamp)[:3, :3], face.rotation, atol=1e-6
    )
    gaze = tf("optical", f"gaze_{name}", answer.header.stamp)
    np.testing.assert_allclose(gaze[:3, 3], face.position, atol=1e-6)

    camera.play([empty] * 12)
    ros.until(lambda: not tracked[-1].ids and not ros.node.count_publishers(f"/humans/faces/{name}/roi"))
    camera.play(clip)
    assert ros.until(lambda: tracked[-1].ids)
    camera.unplug()
    ros.until(lambda: not tracked[-1].ids)


def test_ros4hri_gets_the_pupils_and_the_gaze_where_they_are_known():
    pytest.importorskip("hri_msgs.msg")
    from rgbd_face_landmarks.ros.hri import gaze_axes, landmarks_message

    rotation, gaze = from_angles(0.4, 0.1, 0.2), from_angles(-0.1, 0.3, 0)[:, 0]
    known = face_at(rotation=rotation, gaze=gaze, pupils=np.array([[15.5, 11.5], [47.5, 23.5]]))
    axes = rotation @ gaze_axes(known)
    np.testing.assert_allclose(axes[:, 2], gaze)
    np.testing.assert_allclose(axes.T @ axes, np.eye(3), atol=1e-9)
    assert np.linalg.det(axes) > 0 and axes[:, 1] @ rotation[:, 2] < -0.9
    np.testing.assert_allclose(pose_matrix((0, 0, 0, *OPTICAL))[:3, :3], gaze_axes(face_at()), atol=1e-9)

    pupils, unknown = (
        landmarks_message(f, np.array([64, 48]), Header()).landmarks[68:] for f in (known, face_at())
    )
    assert [(each.x, each.y) for each in pupils] == [(0.25, 0.25), (0.75, 0.5)]
    assert [each.c for each in (*pupils, *unknown)] == pytest.approx([0.9, 0.9, 0, 0])
