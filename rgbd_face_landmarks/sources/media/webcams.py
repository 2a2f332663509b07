"""A webcam, stamped by this machine's clock."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import cv2

from ..calibration.files import read_camera_files
from ..frame import Frame
from ..frame_maker import FrameMaker
from ..options import SourceOptions
from ..reader import Reader, Tell


@contextmanager
def open_webcam(device: int | str, options: SourceOptions, warn: Tell) -> Iterator[Reader]:
    """`device` is a number or a path under /dev. It is asked for its calibration's size."""
    cameras = read_camera_files(options.camera_file, None)
    maker = FrameMaker(cameras, options.streams, warn)

    def frames(skipped: Tell) -> Iterator[Frame]:
        while (image := capture.read()[1]) is not None:
            yield maker.frame(time.time_ns(), image, None)
        warn(f"webcam {device} has stopped sending images")

    capture = cv2.VideoCapture(device)
    try:
        if not capture.isOpened():
            raise ValueError(
                f"webcam {device} cannot be opened: is it plugged in and free, and are you in the "
                "group 'video'?"
            )
        if cameras.image and cameras.image.size:
            capture.set(cv2.CAP_PROP_FRAME_WIDTH, cameras.image.size[0])
            capture.set(cv2.CAP_PROP_FRAME_HEIGHT, cameras.image.size[1])
        if options.rate:
            capture.set(cv2.CAP_PROP_FPS, options.rate)
        yield Reader(f"webcam {device}", None, frames, live=True)
    finally:
        capture.release()
