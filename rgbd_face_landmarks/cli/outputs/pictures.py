"""Results drawn on the frames: as a video that keeps the source's timing, or as one picture."""

import statistics
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from itertools import pairwise
from pathlib import Path
from typing import IO, Any, NamedTuple

import cv2

from ...base.arrays import Array
from ...drawing import annotated
from ...sources.folders.frame_files import KINECT_RATE
from .result import Result, Write

_FRAMES_FOR_RATE = 10
_LONGEST_PAUSE = 60.0  # seconds; a longer one is a jump of the clock


class Format(NamedTuple):
    container: str
    codec: str
    pixels: str
    options: dict[str, str]
    ticks: int | None  # a second; None where frames can only lie on the grid of the video's rate


# H.264 in 4:2:0 is what every browser plays.
MP4 = Format(
    "mp4",
    "libx264",
    "yuv420p",
    {"preset": "superfast", "crf": "21", "bf": "0", "colorspace": "bt470bg"},
    90_000,
)
AVI = Format("avi", "mjpeg", "yuvj420p", {"qmin": "3", "qmax": "3"}, None)


def _drawn(result: Result) -> Array:
    return annotated(result.frame.image, result.frame.depth, result.faces, result.frame.camera)


@contextmanager
def picture(path: Path) -> Iterator[Write]:
    def write(result: Result) -> None:
        if result.number:
            raise ValueError(f"a {path.suffix} holds one frame, and this source has more; name an .mp4")
        path.write_bytes(cv2.imencode(path.suffix, _drawn(result))[1].tobytes())

    yield write


@contextmanager
def video(form: Format, path: Path) -> Iterator[Write]:
    """It grows in a file with no name, so that not even a kill leaves hidden pictures of faces."""
    try:
        import av
    except ImportError:
        raise ValueError("writing a video needs PyAV: pip install av") from None

    with tempfile.TemporaryFile(dir=path.parent) as draft:
        encoder = _Encoder(av, form, draft)
        try:
            yield lambda result: encoder.add(result.frame.stamp, _drawn(result))
            encoder.finish()
        finally:
            with suppress(OSError, av.FFmpegError):
                encoder.file.close()
        draft.seek(0)
        # The copy has its index at the front, so that a browser can start to play before it has it all.
        flags = {"movflags": "faststart"} if form is MP4 else {}
        with (
            av.open(draft, "r") as source,
            av.open(f"file:{path.absolute()}", "w", form.container, options=flags) as target,
        ):
            stream = target.add_stream_from_template(source.streams.video[0])
            stream.time_base = source.streams.video[0].time_base
            for packet in source.demux():
                if packet.size:
                    packet.stream = stream
                    target.mux(packet)


class _Encoder:
    """Each picture at its stamp, and at the size of the first."""

    def __init__(self, av: Any, form: Format, file: IO[bytes]) -> None:
        self._av, self._form = av, form
        self.file = av.open(file, "w", form.container)
        self._waiting: list[tuple[float, Array]] = []  # until the rate is known
        self._stream: Any = None
        self._period = 1 / KINECT_RATE
        self._stamp, self._time, self._tick = 0.0, 0.0, -1  # of the last picture

    def add(self, stamp: float, picture: Array) -> None:
        self._waiting.append((stamp, picture))
        if self._stream or len(self._waiting) == _FRAMES_FOR_RATE:
            self._flush()

    def finish(self) -> None:
        self._flush()
        self._encode(None)
        self.file.close()

    def _flush(self) -> None:
        if self._stream is None:
            self._start()
        codec = self._stream.codec_context
        tick = codec.time_base
        for stamp, picture in self._waiting:
            if self._tick >= 0:
                self._time += step if 0 < (step := stamp - self._stamp) <= _LONGEST_PAUSE else self._period
            self._stamp, self._tick = stamp, max(round(self._time / tick), self._tick + 1)
            if picture.shape[:2] != (codec.height, codec.width):
                picture = cv2.resize(picture, (codec.width, codec.height))
            frame = self._av.VideoFrame.from_ndarray(picture, format="bgr24")
            frame.pts, frame.time_base = self._tick, tick
            self._encode(frame)
        self._waiting.clear()

    def _encode(self, frame: Any) -> None:
        for packet in self._stream.encode(frame):
            packet.duration = max(round(self._period / packet.time_base), 1)  # it counts for the last one
            self.file.mux(packet)

    def _start(self) -> None:
        steps = [later[0] - earlier[0] for earlier, later in pairwise(self._waiting) if later[0] > earlier[0]]
        rate = Fraction(min(max(round(10 / statistics.median(steps or [self._period])), 10), 2400), 10)
        self._period, (height, width) = float(1 / rate), self._waiting[0][1].shape[:2]
        stream = self._stream = self.file.add_stream(self._form.codec, rate, self._form.options)
        codec = stream.codec_context
        codec.width, codec.height = width + width % 2, height + height % 2  # encoders want even sizes
        codec.pix_fmt = self._form.pixels
        stream.time_base = codec.time_base = 1 / Fraction(self._form.ticks or rate)
