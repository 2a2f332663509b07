"""The launch arguments, and what their texts mean."""

import math
import os
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ament_index_python.packages import get_package_share_path

from ...sources.presets import presets
from ..names import PACKAGE

Options = Mapping[str, Any]  # the launch configurations: our arguments, and whatever a parent file has set

CONFIG = get_package_share_path(PACKAGE) / "config"
_FLAGS = dict.fromkeys(("true", "1", "yes", "on"), True) | dict.fromkeys(("false", "0", "no", "off"), False)


class Argument(NamedTuple):
    description: str
    default: str | None = ""  # None: it must be given
    choices: list[str] | None = None


def flag(options: Options, name: str) -> bool:
    """XML and YAML launch files, and Python's str(), spell these in many ways."""
    value = _FLAGS.get(options[name].strip().lower())
    if value is None:
        raise ValueError(f"{name} must be true or false, not '{options[name]}'")
    return value


def number(options: Options, name: str) -> float:
    try:
        value = float(options[name])
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError(f"{name} must be a number, not '{options[name]}'")
    return value


def existing_path(options: Options, name: str) -> str:
    """A shell leaves the ~ of name:=~/file as it is."""
    path = os.path.abspath(os.path.expanduser(options[name]))
    if not options[name] or not os.path.exists(path):
        raise ValueError(f"{name} '{options[name]}' does not exist")
    return path


def _whole_number(options: Options, name: str) -> int:
    if not number(options, name).is_integer():
        raise ValueError(f"{name} must be a whole number, not '{options[name]}'")
    return int(number(options, name))


def _text(options: Options, name: str) -> str:
    return options[name]


def _angle(options: Options, name: str) -> float | str:
    return "auto" if options[name].lower() == "auto" else number(options, name)


_PARAMETERS: dict[str, Callable[[Options, str], Any]] = {
    "model": existing_path,
    "max_faces": _whole_number,
    "max_rate": number,
    "tracking_frame": _text,
    "camera_roll": _angle,
    "frame_id": _text,
    "image_transport": _text,
    "depth_transport": _text,
    "ros4hri": flag,
}


def tracker_parameters(options: Options) -> dict[str, Any]:
    """Those that were given. The others keep the parameter file's values."""
    return {name: read(options, name) for name, read in _PARAMETERS.items() if options[name]}


def full_namespace(options: Options) -> str:
    """Ours below the one that a parent file has pushed, as "/a/b"; empty at the root."""
    own = options["namespace"]
    parent = "" if own.startswith("/") else options.get("ros_namespace") or ""
    return "".join(f"/{part}" for part in f"{parent}/{own}".split("/") if part)


_COMMON = {
    "mode": Argument(
        "What to use: color or infrared, each with depth; or depth or the image alone.",
        "color",
        ["color", "infrared", "depth", "image"],
    ),
    "namespace": Argument("For the nodes, the camera's topics and the faces' TF frames."),
    "prefix": Argument("Where the camera's topics are, if not where its preset says."),
    "image_topic": Argument("In place of the preset's."),
    "depth_topic": Argument("In place of the preset's."),
    "params_file": Argument("The tracker's parameters.", str(CONFIG / "face_tracker.yaml")),
    **dict.fromkeys(_PARAMETERS, Argument("The tracker's parameter of this name.")),
    "overlay": Argument("Start face_overlay, which draws the faces on the image.", "false"),
    "rviz": Argument("Show the cloud, the faces and the overlay in rviz.", "false"),
    "fixed_frame": Argument("rviz's fixed frame, if not the upright one that keeps everyone in view."),
}
CAMERA_ARGUMENTS = {
    "camera": Argument("The camera's preset.", None, list(presets())),
    "driver": Argument("Start the camera's driver too.", "false"),
    "use_sim_time": Argument("true or false. Empty: true for Gazebo only."),
    **_COMMON,
}
BAG_ARGUMENTS = {
    "bag": Argument("A ROS 2 bag.", None),
    "camera": Argument("The preset that names the topics. Empty: find them in the bag."),
    "play": Argument("false: run `ros2 bag play --clock` yourself, to have its keys.", "true"),
    "loop": Argument("Play the bag again and again.", "false"),
    "rate": Argument("The playback speed.", "1.0"),
    **_COMMON,
}
