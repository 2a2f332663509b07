"""Options that several commands share."""

import argparse
import inspect
import math
from pathlib import Path
from typing import TYPE_CHECKING

from ..base.files import CACHE
from ..tracker import FaceTracker

if TYPE_CHECKING:
    from ..sources.options import SourceOptions

DEMO_CLIP = Path(__file__).parent.parent / "demo_clip"


def positive_integer(text: str) -> int:
    if not text.strip().isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number of 1 or more, not {text!r}")
    return int(text)


def positive_number(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"expected a number above 0, such as 0.5, not {text!r}")


def roll_angle(text: str) -> float | None:
    if text == "auto":
        return None
    try:
        angle = math.radians(float(text[:-3])) if text.endswith("deg") else float(text)
        if abs(angle) <= math.tau:
            return angle
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(
        f"expected auto, radians such as 1.57, or degrees such as 90deg, not {text!r}"
    )


def duration(text: str) -> float:
    return 0.0 if text.strip() in ("0", "0.0") else positive_number(text)


def user_path(text: str) -> Path:
    """The shell leaves the ~ of --out=~/x alone."""
    return Path(text).expanduser() if text.startswith("~/") else Path(text)


def add_tracker_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("tracker")
    group.add_argument(
        "--model", type=user_path, metavar="FILE", help="a trained .npz in place of the shipped one"
    )
    group.add_argument("--max-faces", type=positive_integer, metavar="N", help="report the nearest N at most")
    group.add_argument("--min-confidence", type=float, metavar="0..1", help="drop faces below this")
    group.add_argument("--max-distance", type=positive_number, metavar="METRES", help="look no farther")
    group.add_argument(
        "--no-smoothing", dest="smoothing", action="store_false", default=None, help="do not filter over time"
    )
    group.add_argument(
        "--camera-roll",
        type=roll_angle,
        metavar="ANGLE",
        help="clockwise, seen from behind, such as 90deg (default: auto)",
    )
    group.add_argument(
        "--remember-for", type=duration, metavar="SECONDS", help="how long a lost face keeps its id"
    )


def make_tracker(arguments: argparse.Namespace) -> FaceTracker:
    """Options that were not given keep the library's defaults."""
    given = {name: getattr(arguments, name, None) for name in inspect.signature(FaceTracker).parameters}
    return FaceTracker(**{name: value for name, value in given.items() if value is not None})


def add_cache_option(parser: argparse.ArgumentParser) -> None:
    text = "for labels, renders and checkpoints (default: %(default)s)"
    parser.add_argument("--cache", type=user_path, default=CACHE / "training", metavar="FOLDER", help=text)


def add_bag_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--depth-only", action="store_true", help="ignore the images")
    group = parser.add_argument_group(
        "sources", "Needed only where a source leaves something open or gets it wrong."
    )
    group.add_argument("--image-topic", metavar="TOPIC", help="colour or infrared")
    group.add_argument("--depth-topic", metavar="TOPIC")
    for option, stream in (("--camera", "image"), ("--depth-camera", "depth")):
        text = (
            f"the {stream}'s calibration, in place of the source's; FILE:NAME picks one of a file's cameras"
        )
        group.add_argument(option, type=user_path, metavar="FILE", help=text)
    group.add_argument(
        "--registration",
        choices=("auto", "registered", "unregistered"),
        default="auto",
        help="whether depth is registered to the image; auto goes by the frame ids",
    )
    group.add_argument(
        "--depth-to-image",
        type=float,
        nargs=7,
        metavar=("X", "Y", "Z", "QX", "QY", "QZ", "QW"),
        help="the depth camera's pose in the image camera's frame, in place of the source's",
    )
    group.add_argument(
        "--rectified",
        choices=("auto", "both", "image", "depth", "neither"),
        default="auto",
        help="which streams have had their distortion removed; auto goes by the topics' names",
    )
    group.add_argument(
        "--depth-scale", type=positive_number, default=0.0, metavar="METRES", help="of one unit"
    )
    group.add_argument(
        "--max-stamp-gap", type=positive_number, default=0.0, metavar="SECONDS", help="default: half a frame"
    )
    group.add_argument("--pair-by-arrival", action="store_true", help="for streams with different clocks")


def bag_options(arguments: argparse.Namespace) -> "SourceOptions":
    """Of `add_bag_options`, and of those that only `run` has."""
    from ..sources.messages.assembler import StreamSettings
    from ..sources.options import SourceOptions

    image_only = getattr(arguments, "image_only", False)
    for first, second, both in (
        ("--depth-only", "--image-topic", arguments.depth_only and arguments.image_topic),
        ("--depth-only", "--image-only", arguments.depth_only and image_only),
        ("--image-only", "--depth-topic", image_only and arguments.depth_topic),
        (
            "--registration registered",
            "--depth-to-image",
            arguments.registration == "registered" and arguments.depth_to_image,
        ),
    ):
        if both:
            raise ValueError(f"{first} and {second} contradict each other")
    return SourceOptions(
        image_only=image_only,
        rate=getattr(arguments, "rate", None),
        image_topic=arguments.image_topic,
        depth_topic=arguments.depth_topic,
        depth_only=arguments.depth_only,
        camera_file=arguments.camera,
        depth_camera_file=arguments.depth_camera,
        streams=StreamSettings(
            registration=arguments.registration,
            depth_to_image=arguments.depth_to_image,
            depth_scale=arguments.depth_scale,
            max_stamp_gap=arguments.max_stamp_gap,
            pair_by_arrival=arguments.pair_by_arrival,
            rectified=arguments.rectified,
            tracking_frame=getattr(arguments, "tracking_frame", ""),
        ),
    )


def input_files(arguments: argparse.Namespace) -> list[Path]:
    """The files that the shared options name, which no output may overwrite."""
    from ..sources.calibration.files import split_name

    names = ("model", "camera", "depth_camera")
    return [split_name(path)[0] for name in names if (path := getattr(arguments, name, None))]
