"""Track faces in a recording, on simulated time: ros2 launch rgbd_face_landmarks bag.launch.py bag:=PATH"""

import re
from pathlib import Path

from launch import LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    EmitEvent,
    ExecuteProcess,
    OpaqueFunction,
    RegisterEventHandler,
)
from launch.event_handlers import OnProcessIO
from launch.events import Shutdown
from launch.logging import get_logger

from rgbd_face_landmarks.ros import launching
from rgbd_face_landmarks.ros.names import LISTENING


def topics_in(bag, options):
    """The topics that `rgbd-faces run` would use, and the results' frame."""
    # Imported here because only this needs rosbags.
    from rgbd_face_landmarks.sources.bags.frames import BagFrames, BagOptions
    from rgbd_face_landmarks.sources.bags.storage import BagStorage

    warn = get_logger("bag.launch.py").warning
    wanted = BagOptions(
        options["image_topic"] or None, options["depth_topic"] or None, options["mode"] == "depth"
    )
    with BagStorage(bag, warn) as storage:
        try:
            found = BagFrames(storage, wanted, warn)
        except ValueError as error:
            raise ValueError(re.sub(r"--(image|depth)-topic", r"\1_topic:=", f"{bag}: {error}")) from error
        first = next(found.frames(lambda cause: None), None)
    return (
        [found.image_topic] if found.image_topic else [],
        [found.depth_topic],
        first.frame_id if first else "",
    )


def player_action(bag, options):
    command = ["ros2", "bag", "play", str(bag), "--clock", "100", "--rate", options["rate"]]
    # The delay lets the tracker discover the player before the first frame.
    command += [
        "--delay",
        "1",
        "--disable-keyboard-controls",
        *(["--loop"] if options["loop"] == "true" else []),
    ]
    # With rviz open, the last result stays on view.
    ending = None if options["rviz"] == "true" else EmitEvent(event=Shutdown(reason="the bag has ended"))
    return launching.with_fast_transport(
        [ExecuteProcess(cmd=command, name="player", output="screen", on_exit=ending)]
    )


def when_listening(tracker, action):
    """Hold `action` back until the tracker has compiled its kernels and subscribed."""
    pending = [action]

    def on_output(event):
        return pending.pop() if pending and LISTENING.encode() in event.text else None

    return RegisterEventHandler(OnProcessIO(target_action=tracker, on_stdout=on_output, on_stderr=on_output))


def start(context):
    options = dict(context.launch_configurations)
    bag = Path(options["bag"]).expanduser()
    if not bag.exists():
        raise ValueError(f"the bag {bag} does not exist")
    if options["camera"]:
        *listed, frame = launching.preset_topics(options)
        images, depths = ([f"/{name.lstrip('/')}" for name in names] for names in listed)
    elif options["mode"] == "infrared" and not options["image_topic"]:
        raise ValueError("mode:=infrared needs camera:= or image_topic:=")
    else:
        images, depths, frame = topics_in(bag, options)
    nodes = launching.face_nodes(options, images, depths, frame, sim_time=True)
    if options["play"] == "false":
        return nodes
    return [when_listening(nodes[0], player_action(bag, options)), *nodes]


def generate_launch_description():
    return LaunchDescription(
        [
            DeclareLaunchArgument("bag", description="A ROS 2 bag."),
            launching.text("camera", "The preset that names the topics. Empty: find them in the bag."),
            launching.flag("play", "False: run `ros2 bag play --clock` yourself, to have its keys.", "true"),
            launching.flag("loop", "Play the bag again and again."),
            launching.text("rate", "The playback speed.", "1.0"),
            *launching.common_arguments(),
            OpaqueFunction(function=start),
        ]
    )
