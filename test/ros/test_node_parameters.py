import re
from pathlib import Path

import yaml
from harness import COMPILE_PATIENCE
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rcl_interfaces.srv import DescribeParameters, GetParameters, ListParameters, SetParameters
from rclpy.parameter import parameter_dict_from_yaml_file, parameter_value_to_python

from rgbd_face_landmarks.ros.local_dds import executable
from rgbd_face_landmarks.ros.parameters import FIELDS

ROOT = Path(__file__).parents[2]
DEFAULTS = {name: entry.default for name, entry in FIELDS.items()}


def test_the_parameter_file_and_the_manual_match_the_node():
    text = (ROOT / "config/face_tracker.yaml").read_text()
    assert yaml.safe_load(text)["/**/face_tracker"]["ros__parameters"].items() <= DEFAULTS.items()
    assert set(re.findall(r"(?m)^    (?:# )?([\w/]+):", text)) == DEFAULTS.keys()
    manual = (ROOT / "docs/ros.md").read_text()
    assert [name for name in DEFAULTS if f"`{name}`" not in manual] == []


def test_parameters_are_described_checked_and_live(ros, clip):
    ros.tracker()
    descriptors = ros.call(DescribeParameters, "describe_parameters", names=list(DEFAULTS)).descriptors
    assert len(descriptors) == len(DEFAULTS) and all(each.description for each in descriptors)
    for name, value in [
        ("max_faces", 0),
        ("max_rate", -1),
        ("max_rate", "fast"),
        ("min_confidence", float("nan")),
        ("reliability", "sometimes"),
        ("depth_to_image", [1.0, 2.0]),
        ("image_fallbacks", ["not a topic"]),
        ("model", "other.npz"),
        ("autostart", False),
        ("camera_roll", 90),
        ("camera_roll", "left"),
        ("/humans/faces/width", 0),
    ]:
        result = ros.set(name, value)
        assert not result.successful and name in result.reason

    camera = ros.camera().connect(clip[0])
    assert camera.play(clip)[-1].faces
    assert ros.set("max_distance", 0.3).successful
    assert not camera.play(clip * 3)[-1].faces
    assert ros.set("max_distance", 4).successful
    assert camera.play(clip)[-1].faces


def test_a_bad_parameter_stops_start_up(ros):
    tracker = ros.start(max_faces=1000)
    assert tracker.wait(COMPILE_PATIENCE) == 1
    assert "max_faces" in tracker.log and "Traceback" not in tracker.log


def test_rate_limit(ros, clip):
    ros.tracker()
    camera = ros.camera().connect(clip[0])
    assert ros.set("max_rate", 0.001).successful
    camera.exchange(clip[0])
    for frame in clip:
        camera.send(frame)
        ros.spin(0.05)
    assert len(ros.faces) == 1
    assert ros.set("max_rate", 1000).successful  # and this does not wait out the old period
    camera.exchange(clip[0])


def test_a_dump_of_the_parameters_loads(ros, tmp_path):
    def dump():  # as `ros2 param dump` does
        names = ros.call(ListParameters, "list_parameters").result.names
        values = ros.call(GetParameters, "get_parameters", names=names).values
        return dict(zip(names, map(parameter_value_to_python, values), strict=True))

    first = ros.start(autostart=False, max_rate=5, image_fallbacks="[a, b]")
    values, path, node_name = dump(), tmp_path / "dump.yaml", f"{ros.namespace}/face_tracker"
    path.write_text(yaml.dump({node_name: {"ros__parameters": values}}))
    loaded = parameter_dict_from_yaml_file(str(path), target_nodes=[node_name])
    ours = [loaded[name] for name in FIELDS]
    results = ros.call(SetParameters, "set_parameters", parameters=ours).results  # as `ros2 param load` does
    assert [each.reason for each in results] == [""] * len(FIELDS)

    first.end()
    ros.until(lambda: not ros.node.count_publishers("face_tracker/ready"))
    ros.run([executable("face_tracker"), "--ros-args", "-r", f"__ns:={ros.namespace}", "--params-file", path])
    assert dump() == values


def test_lifecycle(ros, clip):
    def change(transition):
        assert ros.call(ChangeState, "change_state", transition=Transition(id=transition)).success

    ros.start(autostart=False)
    assert ros.call(GetState, "get_state").current_state.label == "unconfigured"
    camera = ros.camera()
    for _ in range(2):
        change(Transition.TRANSITION_CONFIGURE)
        assert ros.node.count_subscribers("depth/image") == 0
        change(Transition.TRANSITION_ACTIVATE)
        assert camera.connect(clip[0]).play(clip)[-1].faces
        change(Transition.TRANSITION_DEACTIVATE)
        ros.until(lambda: ros.node.count_subscribers("depth/image") == 0)
        change(Transition.TRANSITION_CLEANUP)


def test_ros4hri_without_hri_msgs_says_what_is_missing(ros):
    ros.ready(ros.start(env=ros.hiding("hri_msgs")))
    result = ros.set("ros4hri", True)
    assert not result.successful and "hri_msgs" in result.reason
