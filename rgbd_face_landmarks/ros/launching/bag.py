"""What bag.launch.py starts."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from ament_index_python.packages import get_packages_with_prefixes

from ...sources.bags.frames import BagFrames
from ...sources.bags.storage import BagStorage, bag_files
from ...sources.messages.topics import base_topic
from ...sources.options import SourceOptions
from ..names import PACKAGE
from .arguments import Options, existing_path, flag, number
from .programs import Program, Streams, face_programs, preset_streams
from .replay import QUEUE_SIZE


def plan_bag(options: Options, warn: Callable[[str], None]) -> list[Program]:
    bag, play = Path(existing_path(options, "bag")), flag(options, "play")
    if number(options, "rate") <= 0:
        raise ValueError(f"rate must be over 0, not '{options['rate']}'")
    if play:
        _check_playable(bag)
    with BagStorage(bag, warn) as storage:
        topics = sorted({f"/{topic.name.lstrip('/')}" for topic in storage.counts})
        streams = _named_by_preset(options, topics) if options["camera"] else _found(options, storage, warn)
    programs = face_programs(options, streams, sim_time=True, queue_size=QUEUE_SIZE)
    if not play:
        return programs
    words = [str(bag), "--rate", str(number(options, "rate")), "--topics", *topics]
    words += ["--streams", *streams.images, *streams.depths]
    words += [f"--{name}" for name in ("loop", "overlay", "rviz") if flag(options, name)]
    # With rviz open, the last picture stays on view.
    ends = not flag(options, "rviz")
    player = Program(
        PACKAGE, "play_bag", arguments=words, publishes_images=True, ends_launch=ends, fails_launch=True
    )
    return [*programs, player]


def _check_playable(bag: Path) -> None:
    suffixes = {suffix.lower() for file in bag_files(bag) for suffix in file.suffixes[-2:]}
    if ".bag" in suffixes and not suffixes & {".mcap", ".db3"}:
        raise ValueError(
            f"{bag} is a ROS 1 bag, which `ros2 bag play` cannot play. "
            "`rgbd-faces run` reads it as it is, and `rosbags-convert` makes a ROS 2 bag of it"
        )
    if ".mcap" in suffixes and "rosbag2_storage_mcap" not in get_packages_with_prefixes():
        raise ValueError(f"{bag} is an MCAP bag; to play it, install ros-$ROS_DISTRO-rosbag2-storage-mcap")


def _named_by_preset(options: Options, recorded: Sequence[str]) -> Streams:
    def best(names: Sequence[str], argument: str) -> list[str]:
        wanted = [f"/{name.lstrip('/')}" for name in names]
        # Sorted, a raw topic comes before its compressed ones.
        found = [topic for name in wanted for topic in recorded if name in (topic, base_topic(topic))]
        if wanted and not found:
            raise ValueError(
                f"the bag has nothing on {' or '.join(wanted)}; "
                f"leave out camera:=, or give prefix:= or {argument}:="
            )
        lossless = [
            topic for topic in found if argument == "depth_topic" and not topic.endswith("/compressed")
        ]
        return (lossless or found)[:1]

    images, depths = preset_streams(options)
    return Streams(best(images, "image_topic"), best(depths, "depth_topic"))


def _found(options: Options, storage: BagStorage, warn: Callable[[str], None]) -> Streams:
    """The topics that `rgbd-faces run` would use."""
    mode = options["mode"]
    if mode == "infrared" and not options["image_topic"]:
        raise ValueError("mode:=infrared needs camera:= or image_topic:=")
    wanted = SourceOptions(
        image_topic=options["image_topic"] or None,
        depth_topic=options["depth_topic"] or None,
        depth_only=mode == "depth",
        image_only=mode == "image",
    )
    try:
        found = BagFrames(storage, wanted, warn)
    except ValueError as error:
        cause = re.sub(r"--(image|depth)-topic", r"\1_topic:=", str(error))
        raise ValueError(f"{options['bag']}: {cause}") from error
    return Streams(
        *([f"/{topic.lstrip('/')}"] if topic else [] for topic in (found.image_topic, found.depth_topic))
    )
