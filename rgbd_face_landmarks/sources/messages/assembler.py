"""Messages in, frames out. The live node and the bag reader both go through here, so they agree."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from ...base.arrays import Array
from ...base.geometry.depth import sampled_metres
from ..frame import Frame
from .decoding import decode_depth, decode_image
from .pairing import LIVE_PATIENCE, Pair, Pairer
from .registration import Calibration, View
from .stamps import nanoseconds, seconds
from .transforms import MissingTransform, Transforms

_PLAUSIBLE_METRES = (0.05, 30.0)
_FRAMES_BETWEEN_UNIT_CHECKS = 15


@dataclass(frozen=True)
class StreamSettings:
    """Overrides for drivers whose messages do not tell the truth."""

    registration: str = "auto"  # or "registered", "unregistered"
    depth_to_image: Sequence[float] | None = None  # x y z qx qy qz qw, in place of TF
    depth_scale: float = 0.0  # metres a depth unit; 0 goes by the encoding
    max_stamp_gap: float = 0.0  # seconds; 0 is half a frame
    pair_by_arrival: bool = False
    rectified: str = "auto"  # by the topics' names; or "both", "image", "depth", "neither"
    tracking_frame: str = ""  # a fixed frame of TF, for the frames' camera_pose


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
    ) -> None:
        if image_topic is None and depth_topic is None:
            raise ValueError("there is neither an image nor depth to use")
        self._warn = lru_cache(maxsize=32)(warn)
        self._image_topic, self._depth_topic = image_topic, depth_topic
        self._depth_scale = settings.depth_scale
        self._decoded = 0
        self.unit_doubt: str | None = None  # set while depth seems to be in the wrong unit
        self.tracking_frame = settings.tracking_frame
        self.pose_problem: str | None = (
            None  # why the last frame has no camera_pose, though one was asked for
        )
        self.transforms = Transforms()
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
    def needs_tf(self) -> bool:
        """Whether /tf is of use, beside /tf_static. A robot sends much there, so listen only while it is."""
        return bool(self.tracking_frame) or self.calibration.needs_tf

    def awaits_transform(self, pair: Pair) -> bool:
        """Whether TF has yet to reach the pair's stamp, so that `decode` would have to extrapolate."""
        if not self.tracking_frame or pair.stamp is None:
            return False
        frame_id = (pair.depth if pair.image is None else pair.image).header.frame_id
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
            if self._depth_scale:
                depth = np.multiply(depth, self._depth_scale, dtype=np.float32)
            if self._decoded % _FRAMES_BETWEEN_UNIT_CHECKS == 0:
                self._check_unit(depth)
        self._decoded += 1
        stamp = pair.stamp
        time, exact = (pair.arrival, None) if stamp is None else (seconds(stamp), nanoseconds(stamp))
        return Frame(time, image, depth, camera, frame_id, self._camera_pose(frame_id, exact), exact)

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

    def _check_unit(self, depth: Array) -> None:
        valid = sampled_metres(depth)
        near, far = _PLAUSIBLE_METRES
        self.unit_doubt = None
        if valid.size and (valid.min() > far or valid.max() < near):
            extent = f"beyond {far:g} m" if valid.min() > far else f"within {near:g} m"
            self.unit_doubt = (
                f"depth seems to be in the wrong unit: all of {self._depth_topic} is {extent}; "
                "set depth_scale to the metres that one unit stands for (0.001 for millimetres)"
            )
            self._warn(self.unit_doubt)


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
