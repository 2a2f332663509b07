"""Frames of arrays that came without ROS messages. Their cameras are settled by the same rules."""

from collections.abc import Callable
from functools import lru_cache

from ..base.arrays import Array
from .calibration.files import CameraFiles
from .frame import Frame
from .messages.assembler import StreamSettings
from .messages.decoding import rescaled
from .messages.registration import Calibration, View
from .messages.stamps import SECOND
from .messages.transforms import Transforms
from .options import with_files


class FrameMaker:
    """An image alone needs no calibration: its lens is then taken to span `view` radians."""

    def __init__(
        self,
        files: CameraFiles,
        settings: StreamSettings,
        warn: Callable[[str], None],
        view: float | None = None,
    ) -> None:
        settings = with_files(settings, files)
        self._scale = settings.depth_scale
        warn = lru_cache(maxsize=32)(warn)
        apart = settings.registration == "unregistered" or (settings.registration == "auto" and files.depth)
        self._lacks_transform = apart and settings.depth_to_image is None
        registration = "registered" if settings.depth_to_image is None else settings.registration
        self._calibration = Calibration(
            "image",
            "depth",
            registration,
            settings.depth_to_image,
            settings.rectified,
            Transforms(),
            warn,
        )
        self._depth_alone = Calibration(None, "depth", "auto", None, settings.rectified, Transforms(), warn)
        self._calibration.allow_guess(view)
        self._calibration.overrule(*files.infos)
        self._depth_alone.overrule(*files.infos)

    def check_pairs(self) -> None:
        """Raise if images and depth could not be put together."""
        if self._lacks_transform:
            raise ValueError(
                "rotation is missing, and translation: give the depth camera's pose in its file or with "
                "--depth-to-image, or say --registration registered if both cameras see from one place"
            )

    def frame(self, stamp: int | float, image: Array | None, depth: Array | None) -> Frame:
        """`stamp` is whole nanoseconds, or else seconds."""
        image_view, depth_view = (
            None if a is None else View("", (a.shape[1], a.shape[0])) for a in (image, depth)
        )
        camera, _ = (self._calibration if image_view else self._depth_alone).resolve(image_view, depth_view)
        depth = None if depth is None else rescaled(depth, self._scale)
        if isinstance(stamp, int):
            return Frame(stamp / SECOND, image, depth, camera, exact_stamp=stamp)
        return Frame(stamp, image, depth, camera)
