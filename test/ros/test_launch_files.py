"""Runs wherever `ros2 launch` is installed. test_launch_plans.py has what needs no `launch`."""

import json
import os
import shutil
import sys
from dataclasses import replace

import pytest
from drivers import DRIVERS
from harness import COMPILE_PATIENCE, PATIENCE, needs_launch
from rcl_interfaces.srv import GetParameters

from rgbd_face_landmarks.ros.names import PROFILE_VARIABLE
from rgbd_face_landmarks.sources.presets import presets

pytestmark = needs_launch

# Stands for a program that needs hardware or a screen, and records how it was started.
RECORDER = f"""#!{sys.executable}
import json, os, sys, time
files = [open(after).read() for word, after in zip(sys.argv, sys.argv[1:]) if word == "--params-file"]
print("STARTED", json.dumps([sys.argv[1:], files, dict(os.environ)]), flush=True)
time.sleep(float(os.environ.get("SECONDS_TO_RUN", 60)))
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


@pytest.mark.parametrize("name", ["kinect1", "kinect2_unregistered", "gazebo", "compressed"])
def test_a_preset_finds_its_drivers_topics(ros, clip, name):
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
    words, files, environment = started(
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
    assert environment[PROFILE_VARIABLE].endswith("fastdds_localhost.xml")


def test_a_driver_keeps_the_namespace_and_environment_of_a_parent_file(ros, tmp_path):
    environment = with_package(tmp_path, **presets()["realsense"].driver)
    own_profile = shutil.copy(os.environ[PROFILE_VARIABLE], str(tmp_path / "own.xml"))
    (tmp_path / "parent.launch.xml").write_text(f"""<launch><group>
        <push-ros-namespace namespace="{ros.namespace}"/>
        <set_env name="{PROFILE_VARIABLE}" value="{own_profile}"/>
        <include file="$(find-pkg-share rgbd_face_landmarks)/launch/camera.launch.py">
          <arg name="camera" value="realsense"/> <arg name="driver" value="True"/>
          <arg name="namespace" value="head"/> <arg name="serial_no" value="_12"/>
        </include></group></launch>""")
    launch = ros.run(["ros2", "launch", tmp_path / "parent.launch.xml"], env=environment)
    words, _, environment = started(ros, launch)
    assert {f"__ns:={ros.namespace}/head", "serial_no=_12"} <= set(words)
    assert environment[PROFILE_VARIABLE] == own_profile
    image = f"{ros.namespace}/head/camera/{ros.namespace[1:]}_head_camera/color/image_raw"
    ros.until(lambda: ros.node.count_subscribers(image), COMPILE_PATIENCE)


def test_arguments_win_over_a_dumped_parameter_file(ros, tmp_path):
    dumped = {f"{ros.namespace}/face_tracker": {"ros__parameters": {"max_faces": 3, "max_rate": 2.0}}}
    (tmp_path / "dump.yaml").write_text(json.dumps(dumped))
    ros.ready(
        ros.launch("camera.launch.py", camera="gazebo", params_file=tmp_path / "dump.yaml", max_faces=1)
    )
    max_faces, max_rate = ros.call(GetParameters, "get_parameters", names=["max_faces", "max_rate"]).values
    assert (max_faces.integer_value, max_rate.double_value) == (1, 2.0)


def test_closing_rviz_ends_the_launch(ros, tmp_path):
    environment = with_package(tmp_path, "rviz2", "rviz2") | {"SECONDS_TO_RUN": "1"}
    launch = ros.launch("camera.launch.py", environment, camera="azure_kinect", rviz="true")
    words, *_ = started(ros, launch)
    assert os.path.isfile(words[1]) and launch.wait(PATIENCE) == 0


def test_a_mistake_is_named_and_fails_the_launch(ros):
    launch = ros.launch("camera.launch.py", camera="kinect3")
    assert launch.wait(PATIENCE) != 0 and "kinect2" in launch.log


def test_a_tracker_that_cannot_start_fails_the_launch(ros):
    launch = ros.launch("camera.launch.py", camera="kinect2", model=__file__)
    assert launch.wait(COMPILE_PATIENCE) != 0 and "face_tracker failed" in launch.log
