"""The launch files' decisions. These need no `launch`."""

import os
import struct
from dataclasses import replace

import pytest
from drivers import DRIVERS, write_bag
from rosbags.rosbag1 import Writer as Ros1Writer

from rgbd_face_landmarks.ros import local_dds
from rgbd_face_landmarks.ros.launching.arguments import BAG_ARGUMENTS, CAMERA_ARGUMENTS, full_namespace
from rgbd_face_landmarks.ros.launching.bag import plan_bag
from rgbd_face_landmarks.ros.launching.camera import plan_camera
from rgbd_face_landmarks.ros.launching.replay import Backlog, Outputs, player_command, qos_overrides
from rgbd_face_landmarks.ros.launching.transport import fast_transport, stays_on_localhost
from rgbd_face_landmarks.ros.names import PROFILE_VARIABLE
from rgbd_face_landmarks.ros.parameters import Settings
from rgbd_face_landmarks.sources.presets import presets


def options(arguments, given):
    return {name: each.default for name, each in arguments.items()} | {k: str(v) for k, v in given.items()}


def camera(name, **given):
    return plan_camera(options(CAMERA_ARGUMENTS, {"camera": name, **given}))


def bag(path, **given):
    return plan_bag(options(BAG_ARGUMENTS, {"bag": path, **given}), print)


def inputs(tracker):
    """Each stream's topics, best first."""
    given, remapped = tracker.parameters[-1], dict(tracker.remappings)
    return [
        [remapped[topic], *given.get(f"{name}_fallbacks", [])] if given[f"use_{name}"] else []
        for name, topic in (("image", "color/image"), ("depth", "depth/image"))
    ]


@pytest.fixture
def install(tmp_path, monkeypatch):
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path))

    def add(package, launch="none"):
        for name in (
            f"share/ament_index/resource_index/packages/{package}",
            f"share/{package}/launch/{launch}",
        ):
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).touch()

    return add


@pytest.fixture(scope="module")
def recording(clip, tmp_path_factory):
    path = tmp_path_factory.mktemp("bags") / "my bag"
    return write_bag(path, [], [(1.0, DRIVERS["compressed"].messages(clip[0], 1.0))])


@pytest.mark.parametrize("name", [name for name, driver in DRIVERS.items() if driver.preset])
def test_each_preset_lists_its_drivers_topics(name):
    (tracker,) = camera(DRIVERS[name].preset)
    for topic, listed in zip(DRIVERS[name].topics, inputs(tracker), strict=True):
        assert topic.partition("/compressed")[0] in listed


@pytest.mark.parametrize(
    ("name", "image", "depth"),
    [
        ("oak_d", "oak/rgb/image_raw", "oak/stereo/image_raw"),
        ("zed", "zed/zed_node/rgb/color/rect/image", "zed/zed_node/depth/depth_registered"),
        ("zed", "zed/zed_node/rgb/image_rect_color", "zed/zed_node/depth/depth_registered"),
        ("stretch", "camera/color/image_raw", "camera/aligned_depth_to_color/image_raw"),
        ("realsense", "camera/camera/color/image_rect_raw", "camera/camera/depth/image_rect_raw"),
    ],
)
def test_topics_read_from_the_drivers_source(name, image, depth):
    images, depths = inputs(*camera(name))
    assert image in images and depth in depths


def test_every_mode_of_every_preset_sets_only_parameters_that_the_tracker_has():
    given = {"rviz": True, "camera_roll": 1.5, "tracking_frame": "odom", "max_rate": 5, "ros4hri": False}
    for name, preset in presets().items():
        for mode in preset.modes:
            tracker, *_ = camera(name, mode=mode, **given)
            names = {key for each in tracker.parameters if isinstance(each, dict) for key in each}
            assert names - {"use_sim_time"} <= set(Settings.__dataclass_fields__)
            images, depths = inputs(tracker)
            assert (bool(images), bool(depths)) == (mode != "depth", mode != "image" and name != "webcam")


@pytest.mark.parametrize(("text", "value"), [("True", True), ("1", True), ("on", True), ("FALSE", False)])
def test_flags_in_any_spelling(text, value):
    tracker, *others = camera("gazebo", use_sim_time=text, ros4hri=text, overlay=text)
    assert tracker.parameters[-1]["use_sim_time"] is tracker.parameters[-1]["ros4hri"] is value
    assert len(others) == value


def test_arguments_left_empty_keep_the_files_values():
    (tracker,) = camera("gazebo", max_faces=2, camera_roll="auto")
    expected = {
        "use_sim_time": True,
        "use_image": True,
        "use_depth": True,
        "max_faces": 2,
        "camera_roll": "auto",
    }
    assert tracker.parameters[-1] == expected and os.path.isfile(tracker.parameters[-2])


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"rviz": "maybe"}, "rviz must be true or false"),
        ({"max_faces": "1.5"}, "max_faces must be a whole number"),
        ({"max_rate": "nan"}, "max_rate must be a number"),
        ({"model": "no.npz"}, "model 'no.npz' does not exist"),
        ({"mode": "infrared"}, "no infrared mode"),
        ({"driver": "true"}, "not installed: found no zed_wrapper's zed_camera.launch.py"),
        ({"driver": "true", "ros_namespace": "/robot"}, "cannot be put in a namespace"),
    ],
)
def test_camera_mistakes_are_named(install, given, cause):
    with pytest.raises(ValueError, match=cause):
        camera("zed", **given)


@pytest.mark.parametrize(
    ("parent", "own", "full"),
    [(None, "", ""), ("/", "a/", "/a"), ("/p", "a/b", "/p/a/b"), ("/p", "/a", "/a")],
)
def test_namespaces_join_as_ros_joins_them(parent, own, full):
    assert full_namespace({"ros_namespace": parent, "namespace": own}) == full


def test_a_driver_under_a_parent_gets_its_own_frames_and_the_arguments_that_are_not_ours(install):
    install("realsense2_camera", "rs_launch.py")
    driver, tracker = camera(
        "realsense", driver=True, ros_namespace="/robot", namespace="head", serial_no="_12"
    )
    assert driver.arguments == {"serial_no": "_12", "camera_name": "robot_head_camera", "enable_sync": "true"}
    assert inputs(tracker)[0][0] == "camera/robot_head_camera/color/image_raw"


@pytest.mark.parametrize(
    ("package", "launch"),
    [
        ("depthai_ros_driver", "camera.launch.py"),
        ("depthai_ros_driver", "driver.launch.py"),
        ("depthai_ros_driver_v3", "driver.launch.py"),
    ],
)
def test_whichever_version_of_a_driver_is_installed_is_started(install, package, launch):
    install(package, launch)
    assert camera("oak_d", driver=True)[0].path.parts[-3:] == (package, "launch", launch)


def test_rviz_starts_in_the_scenes_frame_and_ends_the_launch():
    tracker, overlay, rviz = camera("kinect2", rviz=True, namespace="left")
    assert tracker.parameters[-1]["publish_scene"] and overlay.executable == "face_overlay"
    assert rviz.arguments[2:] == ["-f", "left/faces_scene"] and rviz.ends_launch


@pytest.mark.parametrize(("rclpy", "expected"), [(3, [True, False]), (7, [True, True]), (9, [False, True])])
def test_each_distro_is_kept_on_localhost_by_its_own_variable(rclpy, expected):
    settings = [{"ROS_LOCALHOST_ONLY": "1"}, {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}]
    assert [stays_on_localhost(each, rclpy) for each in settings] == expected


def test_the_users_transport_settings_win():
    assert fast_transport({})[PROFILE_VARIABLE].endswith("fastdds.xml")
    own = {PROFILE_VARIABLE: "own.xml", "MALLOC_TRIM_THRESHOLD_": "1"}
    assert list(fast_transport(own)) == ["MALLOC_MMAP_THRESHOLD_"]


def test_the_demo_leaves_zenoh_for_dds(monkeypatch):
    monkeypatch.setattr(os, "environ", {**os.environ, "RMW_IMPLEMENTATION": "rmw_zenoh_cpp"})
    local_dds.keep_dds_local()
    assert os.environ["RMW_IMPLEMENTATION"] == "rmw_fastrtps_cpp"


@pytest.mark.parametrize("preset", ["", "openni2"])
def test_a_bags_topics_are_found(recording, preset):
    tracker, player = bag(recording, camera=preset)
    streams = [f"/{topic}" for topic in DRIVERS["compressed"].topics]
    assert inputs(tracker) == [[topic] for topic in streams]
    assert tracker.parameters[-1]["use_sim_time"] and tracker.parameters[-1]["queue_size"] > 1
    assert player.arguments[0] == str(recording) and player.arguments[-2:] == streams
    assert player.ends_launch and player.fails_launch


@pytest.mark.parametrize("preset", ["", "openni2"])
@pytest.mark.parametrize(("mode", "used"), [("image", [True, False]), ("depth", [False, True])])
def test_one_stream_of_a_bag(recording, preset, mode, used):
    (tracker,) = bag(recording, camera=preset, mode=mode, play=False)
    assert list(map(bool, inputs(tracker))) == used


def test_with_rviz_the_launch_outlasts_the_bag(recording):
    player = bag(recording, rviz=True)[-1]
    assert "--rviz" in player.arguments and player.fails_launch and not player.ends_launch


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"rate": "fast"}, "rate must be a number"),
        ({"rate": "0"}, "rate must be over 0"),
        ({"bag": "/no/such/bag"}, "does not exist"),
        ({"camera": "kinect2"}, "nothing on /kinect2/qhd/image_color_rect"),
        ({"image_topic": "/other"}, "no images on /other"),
    ],
)
def test_bag_mistakes_are_named(recording, given, cause):
    with pytest.raises(ValueError, match=cause):
        bag(recording, **given)


def test_bags_that_the_player_cannot_play_are_refused(install, tmp_path):
    with Ros1Writer(tmp_path / "old.bag"):
        pass
    with pytest.raises(ValueError, match="ROS 1 bag"):
        bag(tmp_path / "old.bag")
    (tmp_path / "new.mcap").touch()
    with pytest.raises(ValueError, match="rosbag2-storage-mcap"):
        bag(tmp_path / "new.mcap")


def test_only_what_this_tracker_publishes_is_played_aside():
    ours = Outputs("/left", "left/", ros4hri=False)
    topics = [
        "/left/face_tracker/faces",
        "/right/face_tracker/faces",
        "/humans/faces/tracked",
        "/tf",
        "/scan",
    ]

    def moved(outputs):
        command = player_command("bag", 1.0, False, topics, outputs, "qos.yaml")
        return [word.partition(":=")[0] for word in command if ":=/left/recorded/" in word]

    assert moved(ours) == ["/left/face_tracker/faces", "/tf"]
    assert "/humans/faces/tracked" in moved(replace(ours, ros4hri=True))
    frames = ["left/face_12", "face_12", "left/face_plate", "gaze_abcde3"]
    assert [ours.has_frame(frame) for frame in frames] == [True, False, False, False]
    assert replace(ours, ros4hri=True).has_frame("gaze_abcde3")


def test_a_recorded_clock_is_not_played_beside_the_players():
    command = player_command("bag", 1.0, False, ["/clock", "/scan"], Outputs("", "", False), "qos.yaml")
    assert "--clock" in command and "/scan" in command and "/clock" not in command


def test_images_are_played_reliably_and_static_transforms_latched():
    overrides = qos_overrides(["/image"], ["/image", "/scan", "/tf_static"])
    assert {topic: (qos["reliability"], qos["durability"]) for topic, qos in overrides.items()} == {
        "/image": ("reliable", "volatile"),
        "/tf_static": ("reliable", "transient_local"),
    }


@pytest.mark.parametrize(
    ("events", "waiting"),
    [
        ("f1 f2 f3 a1", 2),
        ("f1 f2 f3 a3", 0),  # the others had no depth to pair with
        ("f1 a2 f2 f3", 1),  # an answer came before its frame
        ("f0 f0 f0 a7", 2),  # frames without stamps
        ("f1 f2 a1 a2 f1", 1),  # a loop
    ],
)
def test_the_backlog(events, waiting):
    backlog = Backlog()
    for kind, second in events.split():
        add = backlog.add_frame if kind == "f" else backlog.add_answer
        add(b"\0\1\0\0" + struct.pack("<iI", int(second), 0) + kind.encode())
    assert len(backlog.waiting) == waiting
