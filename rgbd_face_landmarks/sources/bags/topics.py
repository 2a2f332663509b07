"""Which of a bag's image topics to use."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ..messages.decoding import DEPTH_ENCODINGS
from ..messages.topics import base_topic

_INFRARED_WORDS = {"ir", "infra", "infrared", "intensity", "amplitude"}


class ImageTopic(NamedTuple):
    name: str
    kind: str  # "color", "infrared" or "depth"
    frame_id: str
    calibrated: bool
    description: str


def describe(name: str, first_message: Any, count: int, calibrated: bool) -> ImageTopic:
    """Infrared and depth share their encodings, so the name has to help."""
    compressed = hasattr(first_message, "format")
    encoding = first_message.format.partition(";")[0].strip() if compressed else first_message.encoding
    words = set(re.findall("[a-z]+", base_topic(name).lower()))
    if words & _INFRARED_WORDS:
        kind = "infrared"
    elif encoding in DEPTH_ENCODINGS:
        kind = "infrared" if encoding == "mono16" and "depth" not in words else "depth"
    else:
        kind = "infrared" if encoding in ("mono8", "8UC1") else "color"
    size = "" if compressed else f" {first_message.width}x{first_message.height}"
    description = f"{encoding}{size}, {count} messages" + ("" if calibrated else ", no camera_info")
    return ImageTopic(name, kind, first_message.header.frame_id.lstrip("/"), calibrated, description)


def choose(
    topics: Sequence[ImageTopic], image_name: str | None, depth_name: str | None, depth_only: bool
) -> tuple[ImageTopic | None, ImageTopic]:
    """The image and the depth. Where the bag leaves a real choice, the error lists the topics."""
    depths = _candidates(topics, depth_name, "depth")
    if not depths:
        raise ValueError(f"found no depth topic; name it with --depth-topic.{_listed(topics)}")
    images = [] if depth_only else _candidates(topics, image_name, "color")
    if not images and not depth_only:
        images = _candidates(topics, None, "infrared")
    images = [topic for topic in images if topic.name != depth_name]
    # Two streams in one optical frame are registered, which is the driver's best offer.
    if len(images) == 1:
        depths = _prefer(depths, lambda topic: topic.frame_id == images[0].frame_id)
    elif len(depths) == 1:
        images = _prefer(images, lambda topic: topic.frame_id == depths[0].frame_id)
    open_choices = [
        f"Choose one with {option}:{_listed(candidates)}"
        for option, candidates in (("--image-topic", images), ("--depth-topic", depths))
        if len(candidates) > 1
    ]
    if open_choices:
        raise ValueError("several topics would do. " + "\n".join(open_choices))
    return images[0] if images else None, depths[0]


def _candidates(topics: Sequence[ImageTopic], name: str | None, kind: str) -> list[ImageTopic]:
    if name is None:
        found = _prefer([topic for topic in topics if topic.kind == kind], lambda topic: topic.calibrated)
    else:
        wanted = name.strip().strip("/")
        found = [
            each for each in topics if wanted in (each.name.strip("/"), base_topic(each.name).strip("/"))
        ]
        if not found:
            raise ValueError(f"there are no images on {name}.{_listed(topics)}")
    # One stream in several transports is no choice: raw is best, and compressedDepth always keeps 16 bits.
    ranked = sorted(found, key=lambda each: (each.name == base_topic(each.name), each.name.endswith("Depth")))
    return sorted({base_topic(topic.name): topic for topic in ranked}.values())


def _prefer(topics: list[ImageTopic], wanted: Callable[[ImageTopic], bool]) -> list[ImageTopic]:
    return [topic for topic in topics if wanted(topic)] or topics


def _listed(topics: Sequence[ImageTopic]) -> str:
    return "".join(f"\n  {topic.name}  ({topic.description})" for topic in topics) or " It has no images."
