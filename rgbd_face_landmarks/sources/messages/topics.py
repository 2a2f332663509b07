"""What a topic's name says, by the conventions of image_transport and image_proc."""

TRANSPORTS = ("compressed", "compressedDepth")


def base_topic(topic: str) -> str:
    """An image topic without its transport."""
    base, _, last = topic.rpartition("/")
    return base if last in TRANSPORTS else topic


def info_topic(topic: str) -> str:
    """The camera_info beside an image topic."""
    folder, slash, _ = base_topic(topic).rpartition("/")
    return f"{folder}{slash}camera_info"


def is_rectified(topic: str) -> bool:
    """Rectified images share the raw image's camera_info, distortion included: only the name tells."""
    return "rect" in base_topic(topic).rpartition("/")[2].split("_")
