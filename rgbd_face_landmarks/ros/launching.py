"""What camera.launch.py and bag.launch.py share."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ament_index_python.packages import get_package_share_path
from launch.actions import DeclareLaunchArgument, EmitEvent, GroupAction, SetEnvironmentVariable
from launch.events import Shutdown
from launch_ros.actions import Node

from ..sources.presets import Mode, Preset, presets
from .names import MMAP_THRESHOLD, PACKAGE, PROFILE_VARIABLE, PROFILE_VARIABLES, TRIM_THRESHOLD

Options = Mapping[str, str]  # the launch arguments, by name

CONFIG = get_package_share_path(PACKAGE) / "config"
_MALLOC = {"MALLOC_MMAP_THRESHOLD_": str(MMAP_THRESHOLD), "MALLOC_TRIM_THRESHOLD_": str(TRIM_THRESHOLD)}
# Left empty, these keep the parameter file's value.
_PARAMETER_ARGUMENTS: dict[str, Callable[[str], Any]] = {
    "model": str,
    "max_faces": int,
    "max_rate": float,
    "frame_id": str,
    "image_transport": str,
    "depth_transport": str,
    "ros4hri": lambda text: text == "true",
}


def flag(name: str, description: str, default: str = "false") -> DeclareLaunchArgument:
    return DeclareLaunchArgument(
        name, default_value=default, description=description, choices=["true", "false"]
    )


def text(name: str, description: str, default: str = "") -> DeclareLaunchArgument:
    return DeclareLaunchArgument(name, default_value=default, description=description)


def common_arguments() -> list[DeclareLaunchArgument]:
    modes = ["color", "infrared", "depth"]
    return [
        DeclareLaunchArgument("mode", default_value="color", description="The image to use.", choices=modes),
        text("namespace", "For the nodes, the camera's topics and the faces' TF frames."),
        text("prefix", "Where the camera's topics are, if not where its preset says."),
        text("image_topic", "In place of the preset's."),
        text("depth_topic", "In place of the preset's."),
        text("params_file", "The tracker's parameters.", str(CONFIG / "face_tracker.yaml")),
        *(text(name, "The tracker's parameter of this name.") for name in _PARAMETER_ARGUMENTS),
        flag("overlay", "Start face_overlay, which draws the faces on the image."),
        flag("rviz", "Start rviz, and face_overlay for it."),
        text("fixed_frame", "rviz's fixed frame, if not the preset's optical frame."),
    ]


def preset_mode(options: Options) -> tuple[Preset, Mode]:
    name, mode = options["camera"], options["mode"]
    if name not in presets():
        raise ValueError(f"camera must be one of {', '.join(presets())}, not '{name}'")
    preset = presets()[name]
    if mode not in preset.modes:
        raise ValueError(f"{name} has no {mode} mode; it has {', '.join(preset.modes)}")
    return preset, preset.modes[mode]


def preset_topics(options: Options, tag: str = "") -> tuple[list[str], list[str], str]:
    """The image topics and the depth topics, best first, and the results' likely frame."""
    preset, mode = preset_mode(options)
    prefix = options["prefix"] or preset.prefix.format(tag=tag)

    def topics(given: str, listed: Sequence[str]) -> list[str]:
        return [given] if given else [f"{prefix.rstrip('/')}/{name}" if prefix else name for name in listed]

    frame = preset.frames.get(options["mode"], "").format(tag=tag)
    return topics(options["image_topic"], mode.image), topics(options["depth_topic"], mode.depth), frame


def with_fast_transport(actions: list[Any], arguments: Options | None = None) -> GroupAction:
    """Run publishers of images with the settings that keep those images fast. The user's own settings win.

    With `arguments`, the actions see those launch arguments and none of ours.
    """
    variables = dict(_MALLOC)
    own_profile = any(os.environ.get(name) for name in (*PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS"))
    own_profile |= any(os.path.exists(f"DEFAULT_{name}_PROFILES.xml") for name in ("FASTRTPS", "FASTDDS"))
    if not own_profile:
        local = os.environ.get("ROS_LOCALHOST_ONLY") == "1"
        local |= os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE") == "LOCALHOST"
        profile = CONFIG / ("fastdds_localhost.xml" if local else "fastdds.xml")
        variables[PROFILE_VARIABLE] = str(profile)
    settings = [
        SetEnvironmentVariable(name, os.environ.get(name) or value) for name, value in variables.items()
    ]
    return GroupAction([*settings, *actions], forwarding=arguments is None, launch_configurations=arguments)


def face_nodes(
    options: Options, images: Sequence[str], depths: Sequence[str], frame: str, sim_time: bool
) -> list[Any]:
    """The tracker, and the overlay and rviz if they are wanted. `frame` is the results' likely frame."""
    if not os.path.isfile(options["params_file"]):
        raise ValueError(f"params_file {options['params_file']} does not exist")
    clock = {"use_sim_time": sim_time}
    parameters = {name: read(options[name]) for name, read in _PARAMETER_ARGUMENTS.items() if options[name]}
    parameters["use_image"] = bool(images)
    remappings = []
    for stream, name, topics in (("color", "image", images), ("depth", "depth", depths)):
        remappings += [(f"{stream}/image", topic) for topic in topics[:1]]
        if topics[1:]:
            parameters[f"{name}_fallbacks"] = list(topics[1:])

    common = {"namespace": options["namespace"], "output": "screen"}
    actions = [
        Node(
            package=PACKAGE,
            executable="face_tracker",
            parameters=[options["params_file"], {**clock, **parameters}],
            remappings=remappings,
            on_exit=EmitEvent(event=Shutdown(reason="face_tracker has ended")),
            **common,
        )
    ]
    if "true" in (options["overlay"], options["rviz"]):
        first, *others = images or depths
        overlay = Node(
            package=PACKAGE,
            executable="face_overlay",
            parameters=[{**clock, **({"image_fallbacks": others} if others else {})}],
            remappings=[("image", first)],
            **common,
        )
        actions.append(with_fast_transport([overlay]))
    if options["rviz"] == "true":
        fixed_frame = options["fixed_frame"] or options["frame_id"] or frame
        arguments = ["-d", str(CONFIG / "faces.rviz"), *(["-f", fixed_frame] if fixed_frame else [])]
        actions.append(
            Node(package="rviz2", executable="rviz2", arguments=arguments, parameters=[clock], **common)
        )
    return actions
