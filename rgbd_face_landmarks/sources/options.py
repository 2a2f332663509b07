"""What a user may say of a source."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from .calibration.files import CameraFiles
from .messages.assembler import StreamSettings


@dataclass(frozen=True)
class SourceOptions:
    """What a source leaves open, or gets wrong."""

    image_topic: str | None = None
    depth_topic: str | None = None
    depth_only: bool = False
    image_only: bool = False
    camera_file: Path | None = None  # in place of the source's own calibration
    depth_camera_file: Path | None = None
    rate: float | None = None  # of frames that have no stamps
    streams: StreamSettings = field(default_factory=StreamSettings)


def with_files(settings: StreamSettings, files: CameraFiles) -> StreamSettings:
    """The settings, with what they leave open taken from calibration files."""
    between = files.depth_to_image if settings.depth_to_image is None else settings.depth_to_image
    return replace(settings, depth_to_image=between, depth_scale=settings.depth_scale or files.depth_scale)
