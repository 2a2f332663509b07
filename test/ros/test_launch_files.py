"""Runs wherever `ros2 launch` is installed."""

import json
import os
import shutil
import sys
from dataclasses import replace

import pytest
from drivers import DRIVERS, write_bag
from harness import PATIENCE, PERIOD, needs_launch

from rgbd_face_landmarks.ros.names import LISTENING, PROFILE_VARIABLE
from rgbd_face_landmarks.sources.presets import presets

pytestmark = needs_launch

# Stands for a program that needs hardware or a screen, and records how it was started.
RECORDER = f"""#!{sys.executable}
import json, os, sys, time
files = [open(after).read() for word, after in zip(sys.argv, sys.argv[1:]) if word == "--params-file"]
print("STARTED", json.dumps([sys.argv[1:], files, os.environ.get("{PROFILE_VARIABLE}")]), flush=True)
time.sleep(60)
"""
INCLUDED = """from launch import LaunchDescription
from launch.actions import OpaqueFunction
from launch_ros.actions import Node
def start(context):
    words = [f"{{key}}={{value}}" for key, value in context.launch_configurations.items()]
    return [Node(package="{package}", executable="recorder", arguments=words, output="screen")]
def generate_launch_description():
    return LaunchDescription([OpaqueFunction(function=start)])
"""


def with_package(prefix, package, executable="recorder", launch=None, **_):
    """An environment with a recorder installed as that package, and with no transport profile."""
    files = {
        f"share/ament_index/resource_index/packages/{package}": "",
        f"lib/{package}/{executable}": RECORDER,
        f"share/{package}/launch/{launch}": INCLUDED.format(package=package),
    }
    for name, content in files.items():
        (prefix / name).parent.mkdir(parents=True, exist_ok=True)
        (prefix / name).write_text(content)
        (prefix / name).chmod(0o755)
    environment = {name: value for name, value in os.environ.items() if name != PROFILE_VARIABLE}
    return {**environment, "AMENT_PREFIX_PATH": f"{prefix}:{os.environ['AMENT_PREFIX_PATH']}"}


def started(ros, launch):
    ros.until(lambda: "STARTED" in launch.log)
    return json.loads(launch.log.partition("STARTED")[2].splitlines()[0])


@pytest.mark.parametrize("name", [name for name, driver in DRIVERS.items() if driver.preset])
def test_each_preset_finds_its_drivers_topics(ros, clip, name):
    ros.ready(ros.launch("camera.launch.py", camera=DRIVERS[name].preset))
    assert ros.camera(DRIVERS[name]).connect(clip[0]).play(clip)[-1].faces


@pytest.mark.parametrize("mode", ["infrared", "depth"])
def test_modes(ros, clip, mode):
    ros.ready(ros.launch("camera.launch.py", camera="kinect2", mode=mode, prefix="k", max_faces=1))
    driver = replace(
        DRIVERS["kinect2"], topics=("k/sd/image_ir_rect", "k/sd/image_depth_rect"), encoding="16UC1"
    )
    camera = ros.camera(driver).connect(clip[0])
    assert camera.play(clip)[-1].faces
    assert camera.publishers[driver.topics[0]].get_subscription_count() == (mode == "infrared")


@pytest.mark.parametrize("name", ["kinect1_fork", "kinect2", "openni2", "realsense"])
def test_the_driver_starts_in_the_namespace_with_the_transport_settings(ros, tmp_path, name):
    environment = with_package(tmp_path, **presets()[name].driver)
    words, files, profile = started(
        ros, ros.launch("camera.launch.py", environment, camera=name, driver="true")
    )
    tag = f"{ros.namespace[1:]}_"
    expected = {
        "kinect1_fork": "depth_registration: true",
        "kinect2": f"{tag}kinect2",
        "openni2": f"namespace={tag}camera",
        "realsense": "enable_sync=true",
    }
    assert expected[name] in " ".join(words + files)
    assert any(word.startswith(f"__ns:={ros.namespace}") for word in words)
    assert not any(word.startswith("camera=") for word in words)
    assert profile.endswith("fastdds_localhost.xml")


def test_the_users_transport_profile_is_kept(ros, tmp_path):
    own = shutil.copy(os.environ[PROFILE_VARIABLE], str(tmp_path / "own.xml"))
    environment = with_package(tmp_path, **presets()["kinect1"].driver) | {PROFILE_VARIABLE: own}
    assert (
        started(ros, ros.launch("camera.launch.py", environment, camera="kinect1", driver="true"))[2] == own
    )


def test_rviz_gets_the_config_and_the_cameras_frame(ros, tmp_path):
    environment = with_package(tmp_path, "rviz2", "rviz2")
    words, *_ = started(ros, ros.launch("camera.launch.py", environment, camera="azure_kinect", rviz="true"))
    assert os.path.isfile(words[1]) and words[2:4] == ["-f", "rgb_camera_link"]


@pytest.mark.parametrize(
    ("file", "arguments", "cause"),
    [
        ("camera.launch.py", {"camera": "kinect3"}, "kinect2"),
        ("camera.launch.py", {"camera": "kinect1", "mode": "infrared"}, "no infrared mode"),
        ("bag.launch.py", {"bag": "/no/such/bag"}, "does not exist"),
    ],
)
def test_mistakes_are_named(ros, file, arguments, cause):
    launch = ros.launch(file, **arguments)
    assert launch.wait(PATIENCE) != 0 and cause in launch.log


@pytest.fixture
def bag(ros, clip, tmp_path):
    driver = DRIVERS["compressed"]
    driver = replace(driver, topics=tuple(f"{ros.namespace}/{topic}" for topic in driver.topics))
    frames = [
        (1 + index * PERIOD, driver.messages(frame, 1 + index * PERIOD)) for index, frame in enumerate(clip)
    ]
    return write_bag(tmp_path / "my bag", [], frames), driver


def test_a_bags_topics_are_found(ros, clip, bag):
    path, driver = bag
    ros.ready(ros.launch("bag.launch.py", bag=path, play="false"))
    assert ros.camera(driver).connect(clip[0]).play(clip)[-1].faces
    assert ros.node.count_subscribers("/clock") == 1


def test_the_player_starts_once_the_tracker_listens(ros, bag):
    launch = ros.ready(ros.launch("bag.launch.py", bag=bag[0]))
    ros.until(lambda: "[player-" in launch.log)
    assert launch.log.index(LISTENING) < launch.log.index("[player-")
    launch.wait(PATIENCE)  # it ends with the player
