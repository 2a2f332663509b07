"""Which of a bag's image topics to use."""

import re
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

from ..messages.encodings import DEPTH_ENCODINGS
from ..messages.topics import base_topic
from ..messages.zstd_transport import packed
from ..options import SourceOptions

_INFRARED_WORDS = {"ir", "infra", "infrared", "intensity", "amplitude"}
_NO_PICTURES = {"confidence", "disparity"}


class ImageTopic(NamedTuple):
    name: str
    kind: str  # "color", "infrared", "depth" or "other"
    frame_id: str
    calibrated: bool
    description: str


def describe(name: str, first_message: Any, count: int, calibrated: bool) -> ImageTopic:
    """Infrared and depth share their encodings, so the name has to help."""
    frame_id, named = first_message.header.frame_id.lstrip("/"), _named_kind(name)
    if "zstd" in getattr(first_message, "format", ""):
        first_message = packed(first_message)
    compressed = hasattr(first_message, "format")
    encoding = first_message.format.partition(";")[0].strip() if compressed else first_message.encoding
    if named in ("infrared", "other"):
        kind = named
    elif encoding in DEPTH_ENCODINGS or (encoding == "png" and named == "depth"):
        kind = "infrared" if encoding == "mono16" and named != "depth" else "depth"
    else:
        kind = "infrared" if encoding in ("mono8", "8UC1") else "color"
    size = "" if compressed else f" {first_message.width}x{first_message.height}"
    description = f"{encoding}{size}, {count} messages" + ("" if calibrated else ", no camera_info")
    return ImageTopic(name, kind, frame_id, calibrated, description)


def _named_kind(name: str) -> str | None:
    """The last part that tells anything decides, and in it the first word: aligned_depth_to_infra1."""
    for part in reversed(base_topic(name).lower().split("/")):
        words = re.findall("[a-z]+", part)
        if _NO_PICTURES & {*words}:
            return "other"
        for word in words:
            if word in _INFRARED_WORDS or word == "depth":
                return "depth" if word == "depth" else "infrared"
    return None


def choose(
    topics: Sequence[ImageTopic], options: SourceOptions, every_name: Collection[str]
) -> tuple[ImageTopic | None, ImageTopic | None]:
    """The image and the depth. Where the bag leaves a real choice, the error lists the topics."""
    depth_name = options.depth_topic
    depths = [] if options.image_only else _candidates(topics, depth_name, "depth")
    images = [] if options.depth_only else _candidates(topics, options.image_topic, "color")
    if not images and not options.depth_only:
        images = _candidates(topics, None, "infrared")
    if options.image_only and not images:
        raise ValueError(f"found no image topic; name it with --image-topic.{_listed(topics)}")
    # A depth stream that failed must not pass for a camera that has none.
    traces = sorted(name for name in every_name if "depth" in name.lower())
    if not depths and not options.image_only and (traces or not images):
        hint = f", or say --image-only if {traces[0]} is to be done without" if images else ""
        raise ValueError(
            f"found no depth topic with images; name it with --depth-topic{hint}.{_listed(topics)}"
        )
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
    return images[0] if images else None, depths[0] if depths else None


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
    # One stream in several transports is no choice: raw is best, and only "compressed" may lose bits.
    ranked = sorted(
        found, key=lambda each: (each.name == base_topic(each.name), not each.name.endswith("/compressed"))
    )
    return sorted({base_topic(topic.name): topic for topic in ranked}.values())


def _prefer(topics: list[ImageTopic], wanted: Callable[[ImageTopic], bool]) -> list[ImageTopic]:
    return [topic for topic in topics if wanted(topic)] or topics


def _listed(topics: Sequence[ImageTopic]) -> str:
    return "".join(f"\n  {topic.name}  ({topic.description})" for topic in topics) or " It has no images."
