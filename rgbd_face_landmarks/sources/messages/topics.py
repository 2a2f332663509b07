"""What a topic's name says, by the conventions of image_transport and image_proc."""

import re

TRANSPORTS = ("compressed", "compressedDepth", "zstd")


def base_topic(topic: str) -> str:
    """An image topic without its transport."""
    base, _, last = topic.rpartition("/")
    return base if last in TRANSPORTS else topic


def info_topic(topic: str) -> str:
    """The camera_info beside an image topic."""
    folder, slash, _ = base_topic(topic).rpartition("/")
    return f"{folder}{slash}camera_info"


def info_topics(topic: str) -> tuple[str, str]:
    """Where its camera_info may be, best first: one below the image is its own, one beside it is shared."""
    return f"{base_topic(topic)}/camera_info", info_topic(topic)


def is_rectified(topic: str) -> bool:
    """Rectified images share the raw image's camera_info, distortion included: only the name tells."""
    *above, name = base_topic(topic).split("/")
    if name == "image_rect_raw":  # a RealSense's, whose camera_info has the distortion that is left
        return False
    return bool({"rect", "rectified"} & {*name.split("_"), *(above[-1:] if name == "image" else ())})


def is_registered(topic: str) -> bool:
    """Whether a depth topic's name says that it has been warped into another camera's view."""
    return bool(re.search(r"(?<![a-z])(registered|aligned|depth_to_)", topic.lower()))
