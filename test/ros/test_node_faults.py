import os
import signal
from dataclasses import replace

import drivers
import numpy as np
import pytest
import wire
from harness import BEST_EFFORT, COMPILE_PATIENCE, LATCHED, PATIENCE, PERIOD
from rclpy.qos import QoSProfile
from rclpy.utilities import get_rmw_implementation_identifier
from std_msgs.msg import Bool

from rgbd_face_landmarks.model.stages import Model
from rgbd_face_landmarks.model.storage import load_model, save_model
from rgbd_face_landmarks.ros.messages import face_from_message
from rgbd_face_landmarks.sources.messages.stamps import seconds


def position(answer):
    return face_from_message(answer.faces[0]).position


def test_unusable_frames_are_skipped_and_each_cause_is_named_once(ros, clip):
    tracker = ros.tracker()
    camera = ros.camera().connect(clip[0])
    damages = {
        "encoding '64FC4'": ("color/image", {"encoding": "64FC4"}),
        "do not hold": ("depth/image", {"data": np.zeros(10, np.uint8)}),
        "limit": ("depth/image", {"width": 100_000}),
        "is the camera calibrated": ("color/camera_info", {"k": np.zeros(9)}),
    }
    for cause, (victim, damage) in damages.items():

        def send(victim=victim, damage=damage):
            camera.publish(
                [(t, replace(m, **damage) if t == victim else m) for t, m in camera.messages(clip[0])]
            )

        ros.until(lambda cause=cause: cause in tracker.log, meanwhile=send)
        for _ in range(5):
            send()
            ros.spin(0.02)
        assert tracker.log.count(f"skipping a frame: {ros.namespace}/{victim}") <= 2
        assert 1 <= tracker.log.count(cause) <= 2  # the second would be the watchdog's
    assert camera.connect(clip[0]).play(clip)[-1].faces


def test_the_camera_goes_away_and_comes_back_changed(ros, clip):
    ros.tracker()
    camera = ros.camera().connect(clip[0])
    before = camera.play(clip)[-1]
    camera.unplug()
    ros.diagnosis("has no publisher")
    other = ros.camera(replace(drivers.PLAIN, zoom=1.5, encoding="rgb8"), BEST_EFFORT).connect(clip[0])
    assert position(other.play(clip)[-1]) == pytest.approx(position(before), abs=0.01)


def test_the_resolution_changes_between_two_frames(ros, clip):
    ros.tracker()
    camera = ros.camera().connect(clip[0])
    before = camera.play(clip)[-1]
    camera.driver = replace(drivers.PLAIN, zoom=0.75)
    assert position(camera.play(clip)[-1]) == pytest.approx(position(before), abs=0.01)


def test_one_stream_stops_for_a_while(ros, clip):
    ros.tracker()
    camera = ros.camera().connect(clip[0])
    status = ros.diagnosis("nothing arrives", lambda: camera.send(clip[0], without=["depth/image"]))
    assert "depth/image" in status.message and "color/image" not in status.message
    assert camera.play(clip)[-1].faces


def test_a_flood_builds_no_backlog(ros, clip):
    tracker = ros.tracker()
    camera = ros.camera().connect(clip[0])
    ros.faces.clear()
    tracker.send_signal(signal.SIGSTOP)  # a node that is far too slow for its camera
    for _ in range(12):
        camera.send(clip[0])
    tracker.send_signal(signal.SIGCONT)
    newest = camera.stamp - PERIOD / 2
    ros.until(
        lambda: ros.faces and seconds(ros.faces[-1].header.stamp) > newest,
        meanwhile=lambda: ros.spin(0.2) or camera.send(clip[0]),  # DDS may lose the last one
    )
    assert sum(seconds(each.header.stamp) < newest for each in ros.faces) < 7


def test_every_frame_of_a_bag_comes_out_once_the_node_is_ready(ros, clip):
    """As a player sends them: /tf_static once, volatile and late, and a burst while the node is busy."""
    ready = []
    ros.node.create_subscription(Bool, "face_tracker/ready", lambda flag: ready.append(flag.data), LATCHED)
    tracker = ros.tracker(queue_size=30)
    camera = ros.camera(replace(drivers.PLAIN, frames=("c_rgb", "c_depth")), QoSProfile(depth=30))
    static = [("/tf_static", wire.transforms(("c_rgb", "c_depth", drivers.IDENTITY)))]
    assert ros.until(lambda: ready) == [False]
    camera.advertise([*camera.messages(clip[0]), *static])
    ros.until(lambda: ready[-1])

    for frame in clip[:3]:
        camera.send(frame)
        ros.spin(PERIOD)
    assert not ros.faces
    camera.publish(static)
    ros.until(lambda: len(ros.faces) == 3)
    assert "no output" not in tracker.log  # while it is stopped below, frames do cease
    tracker.send_signal(signal.SIGSTOP)
    for frame in clip * 2:
        camera.send(frame)
    tracker.send_signal(signal.SIGCONT)
    ros.until(lambda: len(ros.faces) == 3 + 2 * len(clip))
    np.testing.assert_allclose(np.diff([seconds(each.header.stamp) for each in ros.faces]), PERIOD, atol=1e-6)

    assert ros.set("max_stamp_gap", 0.01).successful  # subscribing anew must not forget the transform
    camera.connect(clip[0]).unplug()
    ros.until(lambda: not ready[-1])


def test_loops_and_seeks_start_afresh(ros, clip):
    ros.tracker()
    camera = ros.camera().connect(clip[0])
    first = camera.play(clip)
    for jump in (-len(clip) * PERIOD - 1, 60.0):
        for _ in range(12):  # leftovers of a stream that ran on alone
            camera.send(clip[-1], without=["depth/image"])
        ros.spin(0.1)
        camera.stamp += jump
        again = camera.play(clip)
        assert position(again[1]) == pytest.approx(position(first[1]), abs=1e-3)


def test_a_loop_keeps_the_static_transform(ros, clip):
    ros.tracker()
    camera = ros.camera(replace(drivers.PLAIN, frames=("b_rgb", "b_depth")))
    camera.publish([("/tf_static", wire.transforms(("b_rgb", "b_depth", drivers.IDENTITY)))], LATCHED)
    camera.connect(clip[0]).play(clip)
    ros.node.destroy_publisher(camera.publishers.pop("/tf_static"))
    camera.stamp -= 100
    assert camera.play(clip)[-1].faces


def test_no_stamps_and_no_frame_names_at_all(ros, clip):
    tracker = ros.tracker()
    camera = ros.camera()
    blank = [
        (topic, replace(message, header=wire.header(0, ""))) for topic, message in camera.messages(clip[0])
    ]
    ros.until(lambda: ros.faces and ros.faces[-1].faces, meanwhile=lambda: camera.publish(blank))
    header = ros.faces[-1].header
    assert header.stamp.sec > 0 and header.frame_id.endswith("camera_optical_frame")
    assert "pairing by arrival" in tracker.log


@pytest.mark.parametrize("content", [None, b"PK\x03\x04 not a model"])
def test_a_missing_or_damaged_model_stops_start_up(ros, tmp_path, content):
    model = tmp_path / "model.npz"
    if content:
        model.write_bytes(content)
    tracker = ros.start(model=model)
    assert tracker.wait(COMPILE_PATIENCE) == 1
    assert str(model) in tracker.log and "Traceback" not in tracker.log


def test_a_model_with_landmarks_alone_stops_start_up(ros, tmp_path):
    save_model(Model(load_model().landmarker), tmp_path / "model.npz")
    tracker = ros.start(model=tmp_path / "model.npz")
    assert tracker.wait(COMPILE_PATIENCE) == 1
    assert "only landmarks" in tracker.log and "Traceback" not in tracker.log


def test_it_runs_with_nowhere_to_write_its_log(ros, clip):
    ros.ready(ros.start(env={**os.environ, "ROS_LOG_DIR": f"{os.devnull}/log"}))
    assert ros.camera().connect(clip[0]).play(clip)[-1].faces


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_signals_end_it_cleanly(ros, clip, number):
    tracker = ros.tracker()
    ros.camera().connect(clip[0]).send(clip[0])
    segments = tracker.segments()
    tracker.send_signal(number)
    assert tracker.wait(PATIENCE) == 0 and "Traceback" not in tracker.log
    assert [segment for segment in segments if segment.exists()] == []
    # Without a goodbye, DDS keeps a node on the graph for 20 s.
    ros.until(lambda: ("face_tracker", ros.namespace) not in ros.node.get_node_names_and_namespaces(), 10)


def test_a_signal_does_not_wait_for_the_compiler(ros, tmp_path):
    unlike_the_build = {"NUMBA_CACHE_DIR": str(tmp_path / "empty"), "NUMBA_BOUNDSCHECK": "1"}
    tracker = ros.start(env={**os.environ, **unlike_the_build})
    ros.until(lambda: "compiles" in tracker.log)
    segments = tracker.segments()
    assert segments or "fastrtps" not in get_rmw_implementation_identifier()
    tracker.send_signal(signal.SIGINT)
    assert tracker.wait(PATIENCE) == 0
    assert not any(segment.exists() for segment in segments)
    assert "listening" not in tracker.log and "Traceback" not in tracker.log


def test_tracking_needs_neither_cv_bridge_nor_a_screen(ros, clip):
    """pip's numpy 2 breaks the binary cv_bridge, and the OpenCV wheel's Qt clashes with the system's."""
    environment = {name: value for name, value in ros.hiding("cv_bridge").items() if "DISPLAY" not in name}
    ros.ready(ros.start(env=environment))
    assert ros.camera().connect(clip[0]).play(clip)[-1].faces
