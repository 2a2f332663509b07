"""The SDK's recordings. Where pyrealsense2 is installed, it writes them and plays them back."""

import struct
import time
from pathlib import Path

import numpy as np
import pytest
from recordings import HEIGHT, WIDTH, Bag, color, depth
from rosbags import rosbag1

from rgbd_face_landmarks.sources.options import SourceOptions
from rgbd_face_landmarks.sources.recording import open_recording

COLOR, DEPTH = "/device_0/sensor_1/Color_0", "/device_0/sensor_0/Depth_0"
UNIT, ANGLE = 0.00025, 0.1
TURN = np.array([[np.cos(ANGLE), -np.sin(ANGLE), 0], [np.sin(ANGLE), np.cos(ANGLE), 0], [0, 0, 1]])


def read(source, **options):
    with open_recording(Path(source), SourceOptions(**options), pytest.fail) as recording:
        return list(recording)


def assert_as_recorded(frames, count):
    assert len(frames) == count
    for number, frame in enumerate(frames):
        rig = frame.camera
        assert np.array_equal(frame.image, color(number)) and frame.frame_id == "Color"
        np.testing.assert_allclose(frame.depth, depth(number) * UNIT, rtol=1e-6)
        assert (rig.image_camera.fx, rig.depth_camera.fx) == (52.5, 58)
        np.testing.assert_allclose(rig.depth_to_image, np.c_[TURN, (0.015, 0, 0)], atol=1e-5)


@pytest.mark.parametrize("depth_clock", [0, 5000])
@pytest.mark.parametrize("since_2021", [False, True])
def test_a_bag_of_the_viewer(tmp_path, since_2021, depth_clock):
    bag = Bag("bag")
    for stream, focal, x, angle in ((COLOR, 52.5, 0.015, ANGLE), (DEPTH, 58.0, 0, 0)):
        bag.info(f"{stream}/info/camera_info", 1, focal, "")
        turn = bag.make("geometry_msgs/Quaternion", 0, 0, np.sin(angle / 2), np.cos(angle / 2))
        pose = bag.make("geometry_msgs/Transform", bag.make("geometry_msgs/Vector3", x, 0, 0), turn)
        bag.messages.append((f"{stream}/tf/0", 1, pose))
    stated = bag.make("std_msgs/Float32", 0.001 if since_2021 else UNIT)
    bag.messages.append(("/device_0/sensor_0/option/Depth Units/value", 1, stated))
    for number in range(3):
        at = 2 + number / 30
        bag.image(f"{COLOR}/image/data", at, np.ascontiguousarray(color(number)[..., ::-1]), "rgb8", "0")
        bag.image(f"{DEPTH}/image/data", at, depth(number), "mono16", "0", at + depth_clock)
    connections = {}
    with rosbag1.Writer(tmp_path / "viewer.bag") as writer:
        for topic, at, message in bag.messages:
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, message.__msgtype__, typestore=bag.store)
            tail = struct.pack("<f", UNIT * ("Depth" in topic)) if since_2021 and "image" in topic else b""
            writer.write(
                connections[topic],
                round(at * 1e9),
                bytes(bag.store.serialize_ros1(message, message.__msgtype__)) + tail,
            )
    assert_as_recorded(read(tmp_path / "viewer.bag"), 3)


def test_a_slow_cameras_streams_may_be_half_a_frame_apart(tmp_path):
    bag = Bag("db3")
    lens = "width=64;height=48;fx=58;ppx=31.5;fy=58;ppy=23.5;model=Brown Conrady;coeffs=0,0,0,0,0"
    texts = {"info": "fps=6", "camera_info": lens, "tf/ref_0": "rotation=1,0,0,0,1,0,0,0,1;translation=0,0,0"}
    for stream in (COLOR, DEPTH):
        bag.messages += [
            (f"{stream}/{name}", 1, bag.make("std_msgs/String", text)) for name, text in texts.items()
        ]
    for number in range(3):
        bag.image(f"{COLOR}/image/data", 2 + number / 6, color(number), "bgr8")
        bag.image(f"{DEPTH}/image/data", 2.065 + number / 6, depth(number), "mono16")
    frames = read(bag.write(tmp_path))
    assert len(frames) == 3 and np.array_equal(frames[2].depth, depth(2))


def record(rs, path, count, compressed):
    device, streams = rs.software_device(), []
    for uid, (kind, form, size, focal) in enumerate(
        ((rs.stream.depth, rs.format.z16, 2, 58), (rs.stream.color, rs.format.bgr8, 3, 52.5))
    ):
        sensor, mode, lens = device.add_sensor(kind.name), rs.video_stream(), rs.intrinsics()
        lens.width, lens.height, lens.fx, lens.fy, lens.ppx, lens.ppy = (
            WIDTH,
            HEIGHT,
            focal,
            focal,
            31.5,
            23.5,
        )
        mode.type, mode.uid, mode.fmt, mode.bpp, mode.fps = kind, uid, form, size, 30
        mode.width, mode.height, mode.intrinsics = WIDTH, HEIGHT, lens
        streams.append((sensor, sensor.add_video_stream(mode, True), size))
    streams[0][0].add_read_only_option(rs.option.depth_units, UNIT)
    between = rs.extrinsics()
    between.rotation, between.translation = TURN.T.ravel().tolist(), [0.015, 0, 0]
    streams[0][1].register_extrinsics_to(streams[1][1], between)
    recorder = rs.recorder(str(path), device, compressed)
    for sensor, profile, _ in streams:
        sensor.open(profile)
        sensor.start(lambda frame: None)
    for number in range(count):
        for (sensor, profile, size), pixels in zip(streams, (depth(number), color(number)), strict=True):
            frame = rs.software_video_frame()
            frame.pixels, frame.stride, frame.bpp = pixels.view(np.uint8).ravel(), WIDTH * size, size
            frame.timestamp, frame.domain = 1.7e12 + 33.3 * number, rs.timestamp_domain.global_time
            frame.frame_number, frame.profile, frame.depth_units = (
                number,
                profile.as_video_stream_profile(),
                UNIT,
            )
            sensor.on_video_frame(frame)
        time.sleep(0.03)
    for sensor, _, _ in streams:
        sensor.stop()
        sensor.close()
    del recorder


@pytest.mark.parametrize("compressed", [False, True])
def test_what_the_sdk_records_is_read_alike_with_it_and_without(tmp_path, compressed):
    rs = pytest.importorskip("pyrealsense2")
    path = tmp_path / ("a.db3" if tuple(map(int, rs.__version__.split(".")[:2])) >= (2, 58) else "a.bag")
    record(rs, path, 12, compressed)
    assert_as_recorded(read(path), 12)
    assert_as_recorded(read(f"realsense:{path}"), 12)
    assert [frame.image for frame in read(f"realsense:{path}", depth_only=True)] == [None] * 12
    with open_recording(Path(f"realsense:{path}"), SourceOptions(), print) as recording:
        next(iter(recording))
        time.sleep(0.2)  # it must still close, with its queue full
