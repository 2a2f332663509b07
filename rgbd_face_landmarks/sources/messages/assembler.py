"""Messages in, frames out. The live node and the bag reader both go through here, so they agree."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from ...base.arrays import Array
from ..doubts import Doubts
from ..frame import Frame
from .decoding import decode_depth, decode_image, rescaled
from .pairing import LIVE_PATIENCE, Pair, Pairer
from .registration import Calibration, View
from .stamps import nanoseconds, seconds
from .transforms import MissingTransform, Transforms


@dataclass(frozen=True)
class StreamSettings:
    """Overrides for drivers whose messages do not tell the truth."""

    registration: str = "auto"  # or "registered", "unregistered"
    depth_to_image: Sequence[float] | Array | None = None  # x y z qx qy qz qw or 4x4, in place of TF
    depth_scale: float = 0.0  # metres a depth unit; 0 goes by the encoding
    max_stamp_gap: float = 0.0  # seconds; 0 is half a frame
    pair_by_arrival: bool = False
    rectified: str = "auto"  # by the topics' names; or "both", "image", "depth", "neither"
    tracking_frame: str = ""  # a fixed frame of TF, for the frames' camera_pose
    frame_id: str = ""  # the optical frame, where the messages name another


class FrameAssembler:
    """Give `calibration` the camera infos, `transforms` TF, and this the images; decode the pairs.

    With one of the topics None, every message of the other is a pair. `warn` hears each remark once.
    """

    def __init__(
        self,
        image_topic: str | None,
        depth_topic: str | None,
        settings: StreamSettings,
        warn: Callable[[str], None],
        patience: float = LIVE_PATIENCE,
        transforms: Transforms | None = None,
    ) -> None:
        if image_topic is None and depth_topic is None:
            raise ValueError("there is neither an image nor depth to use")
        self._warn = lru_cache(maxsize=32)(warn)
        self._image_topic, self._depth_topic = image_topic, depth_topic
        self._depth_scale = settings.depth_scale
        self._frame_id = settings.frame_id
        self._doubts = Doubts(self._warn)
        self.tracking_frame = settings.tracking_frame
        self.pose_problem: str | None = (
            None  # why the last frame has no camera_pose, though one was asked for
        )
        self.transforms = transforms or Transforms()
        self.pairer = Pairer(settings.max_stamp_gap, settings.pair_by_arrival, patience)
        self.calibration = Calibration(
            image_topic,
            depth_topic,
            settings.registration,
            settings.depth_to_image,
            settings.rectified,
            self.transforms,
            self._warn,
        )

    def add_image(self, message: Any, arrival: float) -> Pair | None:
        """`arrival` is in seconds, on any clock that both streams share."""
        if self._depth_topic is None:
            return Pair(message, None, arrival)
        self._check_stamp(message, self._image_topic)
        return self.pairer.add_image(message, arrival)

    def add_depth(self, message: Any, arrival: float) -> Pair | None:
        if self._image_topic is None:
            return Pair(None, message, arrival)
        self._check_stamp(message, self._depth_topic)
        return self.pairer.add_depth(message, arrival)

    @property
    def unit_doubt(self) -> str | None:
        """Set while depth seems to be in the wrong unit."""
        return self._doubts.unit

    @property
    def needs_tf(self) -> bool:
        """Whether /tf is of use, beside /tf_static. A robot sends much there, so listen only while it is."""
        return bool(self.tracking_frame) or self.calibration.needs_tf

    def awaits_transform(self, pair: Pair) -> bool:
        """Whether TF has yet to reach the pair's stamp, so that `decode` would have to extrapolate."""
        if not self.tracking_frame or pair.stamp is None:
            return False
        frame_id = self._frame_id or (pair.depth if pair.image is None else pair.image).header.frame_id
        try:
            self.transforms.pose(self.tracking_frame, frame_id, nanoseconds(pair.stamp), extrapolate=False)
        except MissingTransform:
            return True
        return False

    def decode(self, pair: Pair) -> Frame:
        """Raises ValueError, naming the cause, for a pair that cannot be used."""
        depth, depth_view = _decode(decode_depth, pair.depth, self._depth_topic)
        image, image_view = _decode(decode_image, pair.image, self._image_topic)
        camera, frame_id = self.calibration.resolve(image_view, depth_view)
        if depth is not None:
            # A RealSense's images state their unit.
            depth = rescaled(depth, self._depth_scale or getattr(pair.depth, "depth_unit", 0.0))
        stamp, frame_id = pair.stamp, self._frame_id or frame_id
        time, exact = (pair.arrival, None) if stamp is None else (seconds(stamp), nanoseconds(stamp))
        frame = Frame(time, image, depth, camera, frame_id, self._camera_pose(frame_id, exact), exact)
        self._doubts.check(frame)
        return frame

    def _camera_pose(self, frame_id: str, stamp: int | None) -> Array | None:
        self.pose_problem = None
        try:
            return (
                self.transforms.lookup(self.tracking_frame, frame_id, stamp) if self.tracking_frame else None
            )
        except MissingTransform as error:
            self.pose_problem = str(error) if frame_id else "the camera's messages name no frame"
            return None

    def _check_stamp(self, message: Any, topic: str | None) -> None:
        if not seconds(message.header.stamp):
            self._warn(f"{topic} has zero stamps; pairing by arrival")


def _decode(
    decoder: Callable[[Any], Array], message: Any, topic: str | None
) -> tuple[Array | None, View | None]:
    if message is None:
        return None, None
    try:
        pixels = decoder(message)
    except ValueError as error:
        raise ValueError(f"{topic}: {error}") from error
    return pixels, View(message.header.frame_id, (pixels.shape[1], pixels.shape[0]))
