"""bag.launch.py with the real `ros2 bag play`. Runs wherever that is installed."""

import os
import signal
from dataclasses import replace
from importlib.util import find_spec

import pytest
import wire
from drivers import DRIVERS, IDENTITY, write_bag
from harness import COMPILE_PATIENCE, PATIENCE, PERIOD, needs_launch
from rclpy.serialization import serialize_message
from rgbd_face_landmarks.msg import FaceArray
from rosbags.rosbag2 import Writer
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from rgbd_face_landmarks.ros.launching.replay import QUEUE_SIZE
from rgbd_face_landmarks.sources.messages.stamps import seconds

pytestmark = [needs_launch, pytest.mark.skipif(not find_spec("rosbag2_py"), reason="needs ros2 bag")]


def record(ros, path, driver, frames, count, more=()):
    driver = replace(driver, topics=tuple(f"{ros.namespace}/{topic}" for topic in driver.topics))
    stamps = [1000 + index * PERIOD for index in range(count)]
    messages = [
        (at, [*driver.messages(frames[index % len(frames)], at), *more]) for index, at in enumerate(stamps)
    ]
    return write_bag(path, driver.static(), messages), stamps


def play(ros, path, **arguments):
    launch = ros.launch("bag.launch.py", bag=path, **arguments)
    ros.until(lambda: launch.poll() is not None, COMPILE_PATIENCE)
    ros.spin(0.3)
    return launch


@pytest.mark.parametrize(
    ("name", "count", "rate"), [("realsense", 12, 1), ("kinect1", 12, 1), ("compressed", 3 * QUEUE_SIZE, 10)]
)
def test_every_frame_comes_out(ros, clip, tmp_path, name, count, rate):
    """The first has its /tf_static without QoS, and the last comes faster than the tracker can take it."""
    path, stamps = record(ros, tmp_path / "my bag", DRIVERS[name], clip, count)
    launch = play(ros, path, rate=rate)
    assert [seconds(each.header.stamp) for each in ros.faces] == pytest.approx(stamps, abs=1e-3, rel=0)
    assert launch.returncode == 0 and ros.faces[-1].faces
    assert "no output" not in launch.log.partition("frames are arriving")[0]


def test_recorded_results_are_not_doubled(ros, clip, tmp_path, monkeypatch):
    old_face = f"{ros.namespace[1:]}/face_77"
    links = wire.transforms(("base", "optical", IDENTITY), ("optical", old_face, IDENTITY))
    close = Writer.close

    def close_with_results(writer):
        topic, kind = f"{ros.namespace}/face_tracker/faces", "rgbd_face_landmarks/msg/FaceArray"
        connection = writer.add_connection(
            topic, kind, msgdef="std_msgs/Header header", rihs01="RIHS01_" + "0" * 64
        )
        writer.write(
            connection, 1000_100_000_000, serialize_message(FaceArray(header=Header(frame_id="old")))
        )
        close(writer)

    monkeypatch.setattr(Writer, "close", close_with_results)
    path, stamps = record(ros, tmp_path / "bag", DRIVERS["compressed"], clip, 8, [("/tf", links)])
    tf, recorded = (
        ros.listen(TFMessage, "/tf"),
        ros.listen(FaceArray, f"recorded{ros.namespace}/face_tracker/faces"),
    )
    play(ros, path)
    children = [link.child_frame_id for message in tf for link in message.transforms]
    assert len(ros.faces) == children.count("optical") == len(stamps) and old_face not in children
    assert [each.header.frame_id for each in recorded] == ["old"]


def test_a_bag_that_gives_no_result_fails_the_launch(ros, clip, tmp_path):
    path, _ = record(ros, tmp_path / "bag", replace(DRIVERS["realsense"], sends_tf=False), clip, 4)
    launch = play(ros, path)
    assert launch.returncode != 0 and "none of the 4 frames" in launch.log


def test_a_loop_goes_on_until_it_is_stopped_and_leaves_no_player(ros, clip, tmp_path):
    path, stamps = record(ros, tmp_path / "bag", DRIVERS["compressed"], clip, 8)
    launch = ros.launch("bag.launch.py", bag=path, loop="True")
    ros.until(lambda: len(ros.faces) > 2 * len(stamps), COMPILE_PATIENCE)
    launch.send_signal(signal.SIGINT)
    assert launch.wait(PATIENCE) == 0
    with pytest.raises(ProcessLookupError):
        os.killpg(launch.pid, 0)
