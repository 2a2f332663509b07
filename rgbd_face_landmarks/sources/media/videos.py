"""A video file, with its own timing and the way up that a player shows it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ...base.files import located
from ...base.limits import check_size
from ..calibration.files import read_camera_files
from ..folders.frame_files import KINECT_RATE
from ..frame import Frame
from ..frame_maker import FrameMaker
from ..messages.stamps import SECOND
from ..options import SourceOptions
from ..reader import Reader, Tell

VIDEO_SUFFIXES = (
    ".mp4",
    ".mov",
    ".mkv",
    ".avi",
    ".webm",
    ".m4v",
    ".mpg",
    ".mpeg",
    ".mts",
    ".ts",
    ".wmv",
    ".flv",
    ".ogv",
    ".gif",
)


@contextmanager
def open_video(path: Path, options: SourceOptions, warn: Tell) -> Iterator[Reader]:
    import av

    maker = FrameMaker(read_camera_files(options.camera_file, None), options.streams, warn)

    def frames(skipped: Tell) -> Iterator[Frame]:
        packets = made = 0
        try:
            for packet in video.demux(stream):
                packets += bool(packet.size)
                try:
                    for picture in packet.decode():
                        made += 1
                        yield maker.frame(
                            _stamp(picture, made - 1, stream, options.rate), _upright(picture), None
                        )
                except (av.FFmpegError, ValueError) as error:
                    skipped(f"{path}: {error}")
        except av.FFmpegError as error:
            warn(f"{path}: broken after {made} frames ({error.strerror})")
        # An AVI counts the ticks on which it has no frame, too.
        if packets < stream.frames and video.format.name != "avi":
            warn(f"{path}: cut short; only {packets} of its {stream.frames} frames are there")

    try:
        # Only files, whatever the name looks like, and whatever a playlist in it asks for.
        video = av.open(f"file:{path.absolute()}", options={"protocol_whitelist": "file"})
    except av.FFmpegError as error:
        raise ValueError(
            f"{path}: not a video that can be read, or its end is missing ({error.strerror})"
        ) from None
    with video:
        if not video.streams.video or video.streams.video[0].codec_context is None:
            raise ValueError(f"{path}: holds no video that can be decoded")
        stream = video.streams.video[0]
        with located(path):
            check_size("image", stream.codec_context.width, stream.codec_context.height)
        if (
            any(each.metadata.get("title") == "DEPTH" for each in video.streams.video)
            and not options.image_only
        ):
            raise ValueError(
                f"{path}: its depth track cannot be read; play it through the camera's driver, "
                "or say --image-only"
            )
        yield Reader("a video", stream.frames or None, frames)


def _stamp(picture: Any, index: int, stream: Any, rate: float | None) -> int:
    if rate or picture.pts is None:
        return round(index * SECOND / (rate or stream.average_rate or KINECT_RATE))
    return round((picture.pts - (stream.start_time or 0)) * picture.time_base * SECOND)


def _upright(picture: Any) -> Any:
    check_size("image", picture.width, picture.height)
    return np.rot90(picture.to_ndarray(format="bgr24"), round(picture.rotation / 90))
