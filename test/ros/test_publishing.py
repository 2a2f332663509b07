import array
import math
from dataclasses import fields, replace

import numpy as np
import pytest
import wire
from builtin_interfaces.msg import Time
from geometry_msgs.msg import PoseStamped
from rclpy.serialization import deserialize_message, serialize_message
from stand_ins import face_at
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from rgbd_face_landmarks import Camera, FaceTracker, msg
from rgbd_face_landmarks.base.geometry.rotations import from_angles
from rgbd_face_landmarks.ros import face_crops, serialising
from rgbd_face_landmarks.ros.attention import Attention
from rgbd_face_landmarks.ros.markers import face_markers
from rgbd_face_landmarks.ros.messages import face_from_message
from rgbd_face_landmarks.ros.publishing import image_message
from rgbd_face_landmarks.ros.raw_images import read_image
from rgbd_face_landmarks.sources.frame import Frame
from rgbd_face_landmarks.sources.messages.decoding import decode_depth, decode_image

STAMP = Time(sec=1_700_000_000, nanosec=999_999_999)


def random_face(random):
    signals = {
        "eye_openness": random.random(2),
        "mouth_opening": random.random(),
        "mouth_centre": random.random(3),
        "pupils": 100 * random.random((2, 2)),
        "gaze": from_angles(*random.normal(size=3))[:, 0],
    }
    return face_at(
        random.uniform(0.5, 2, 3),
        from_angles(*random.uniform(-1, 1, 3)),
        id=int(random.integers(2**31)),
        covariance=np.asfortranarray(random.random((6, 6))),
        visible=random.random(68) < 0.5,
        has_depth=random.random() < 0.5,
        velocity=random.normal(size=3),
        **{name: value for name, value in signals.items() if random.random() < 0.5},
    )


@pytest.mark.parametrize(("stream", "decode"), [("image", decode_image), ("depth", decode_depth)])
def test_pixels_are_handed_to_rclpy_in_the_one_type_that_it_does_not_check_byte_by_byte(
    clip, monkeypatch, stream, decode
):
    pixels = getattr(clip[0], stream)[:, ::2]
    assert np.array_equal(decode(image_message(pixels, Header())), pixels)
    monkeypatch.setattr("rgbd_face_landmarks.ros.publishing.Image", dict)
    data = image_message(pixels, Header())["data"]
    assert isinstance(data, array.array) and data.typecode == "B"


@pytest.mark.parametrize("length", range(9))  # each length of a name pads what follows in another way
def test_rclpy_reads_back_every_field_of_what_we_serialise(length):
    random = np.random.default_rng(length)
    header, other = Header(stamp=STAMP, frame_id="f" * length), "ö" + "o" * (length // 2)
    faces = [random_face(random) for _ in range(length)]
    poses = [serialising.pose_of(face) for face in faces]
    found = deserialize_message(serialising.face_array(STAMP, header.frame_id, faces, poses), msg.FaceArray)
    states = deserialize_message(
        serialising.state_array(STAMP, header.frame_id, other, faces), msg.FaceStateArray
    )
    links = [serialising.Link(header.frame_id, other + "x" * index, pose) for index, pose in enumerate(poses)]
    tf = deserialize_message(serialising.tf_message(STAMP, links), TFMessage)
    assert found.header == states.header == header and states.velocity_frame == other

    for face, message, state, link, sent in zip(
        faces, found.faces, states.faces, tf.transforms, links, strict=True
    ):
        got, head = face_from_message(message, state), message.head_pose
        for field in fields(face):
            if (expected := getattr(face, field.name)) is None:
                assert getattr(got, field.name) is None
            else:
                np.testing.assert_allclose(getattr(got, field.name), expected, 1e-6, 1e-9)
        assert state.id == face.id and state.angle_to_camera == pytest.approx(face.angle_to_camera)
        assert math.isnan(state.gaze.z) != state.has_gaze
        assert (head.yaw, head.pitch, head.roll) == (face.yaw, face.pitch, face.roll)
        assert tuple(message.box) == pytest.approx(face.box, abs=1e-3)
        alone = deserialize_message(serialising.pose_stamped(STAMP, header.frame_id, sent.pose), PoseStamped)
        assert alone == PoseStamped(header=header, pose=head.pose.pose)
        assert (link.header, link.child_frame_id) == (header, sent.child)
        assert (link.transform.translation.y, link.transform.rotation) == (
            face.position[1],
            alone.pose.orientation,
        )


@pytest.mark.parametrize("length", range(4))
@pytest.mark.parametrize("encoding", ["bgr8", "mono8", "mono16", "abcdefg"])
def test_we_read_an_image_as_rclpy_and_rosbags_write_it(length, encoding):
    pixels = np.arange(15, dtype=np.uint8).reshape(3, 5)
    sent = image_message(pixels, Header(stamp=STAMP, frame_id="f" * length))
    sent.encoding, sent.is_bigendian = encoding, length % 2
    big_endian = wire.STORE.serialize_cdr(
        wire.STORE.deserialize_cdr(serialize_message(sent), "sensor_msgs/msg/Image"),
        "sensor_msgs/msg/Image",
        little_endian=False,
    )
    for got in map(read_image, (serialize_message(sent), bytes(big_endian))):
        stamp = got.header.stamp
        assert (stamp.sec, stamp.nanosec, got.header.frame_id) == (STAMP.sec, STAMP.nanosec, "f" * length)
        assert (got.height, got.width, got.encoding, got.is_bigendian, got.step) == (
            3,
            5,
            encoding,
            length % 2,
            5,
        )
        assert bytes(got.data) == pixels.tobytes()


def test_markers_show_pupils_and_gaze_only_where_they_are_known():
    camera, gaze = Camera(52.5, 52.5, 31.5, 23.5), np.array([0.6, 0, -0.8])
    face = face_at(pupils=np.array([[29.0, 22.0], [33.0, 22.5]]), gaze=gaze)
    markers = {marker.ns: marker for marker in face_markers(face, camera, Header(), 0.5)}
    pupils, rays = (np.array([(p.x, p.y, p.z) for p in markers[name].points]) for name in ("pupils", "gaze"))
    np.testing.assert_allclose(camera.project(pupils), face.pupils)
    np.testing.assert_allclose(pupils[:, 2], [face.points[36:42, 2].mean(), face.points[42:48, 2].mean()])
    np.testing.assert_allclose(rays, [pupils[0], pupils[0] + 0.4 * gaze, pupils[1], pupils[1] + 0.4 * gaze])
    unknown = {marker.ns for marker in face_markers(face_at(), camera, Header(), 0.5)}
    assert markers.keys() - unknown == {"pupils", "gaze"}


@pytest.mark.parametrize("quarter_turns", [1, 2, 3])
def test_the_aligned_picture_is_upright_however_the_face_lies(clip, quarter_turns):
    frame = clip[0]
    face = FaceTracker().detect(frame.image, frame.depth, frame.camera)[0]
    image, pixels = frame.image, face.landmarks
    for _ in range(quarter_turns):
        pixels = np.column_stack([pixels[:, 1], image.shape[1] - 1 - pixels[:, 0]])
        image = np.rot90(image)
    turned = Frame(0.0, image, None, frame.camera), replace(face, landmarks=pixels)
    upright = face_crops.crop(frame, face, (96, 112), level=True).astype(int)
    assert upright.shape == (112, 96, 3) and upright[56, 48].any()
    assert abs(face_crops.crop(*turned, (96, 112), level=True) - upright).mean() < 6
    assert abs(face_crops.crop(*turned, (96, 112), level=False) - upright).mean() > 15


def test_attention_stays_until_another_is_clearly_nearer():
    attention, random = Attention(), np.random.default_rng(0)
    stamps = iter(np.arange(1000) / 30)

    def choose(**ranges):
        places = {"left": (-0.4, 0), "right": (0.4, 0), "renumbered": (0.4, 0)}
        return attention.choose({name: (*places[name], z) for name, z in ranges.items()}, next(stamps))

    assert choose(left=1.5, right=1.51) == "left"
    assert {choose(left=a, right=b) for a, b in random.normal(1.5, 0.02, (100, 2))} == {"left"}
    assert [choose(right=1.5), choose(right=1.5), choose(left=1.5, right=1.45)] == [None, None, "left"]
    assert choose(left=1.5, right=1.2) == "right"
    assert choose(left=1.5, renumbered=1.2) == "renumbered"
    assert [choose(left=1.5) for _ in range(12)][::11] == [None, "left"]
    assert choose() is None
