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
from .pairing import Pair, Pairer, seconds
from .registration import Calibration, View

_PLAUSIBLE_METRES = (0.05, 30.0)
_FRAMES_BETWEEN_UNIT_CHECKS = 15


@dataclass(frozen=True)
class StreamSettings:
    """Overrides for drivers whose messages do not tell the truth."""

    registration: str = "auto"  # or "registered", "unregistered"
    depth_to_image: Sequence[float] | None = None  # x y z qx qy qz qw, in place of /tf_static
    depth_scale: float = 0.0  # metres a depth unit; 0 goes by the encoding
    max_stamp_gap: float = 0.0  # seconds; 0 is half a frame
    pair_by_arrival: bool = False


class FrameAssembler:
    """Give `calibration` the camera infos and static transforms, and this the images; decode the pairs.

    With no `image_topic`, every depth message is a pair. `warn` hears each remark once.
    """

    def __init__(
        self, image_topic: str | None, depth_topic: str, settings: StreamSettings, warn: Callable[[str], None]
    ) -> None:
        self._warn = lru_cache(maxsize=32)(warn)
        self._image_topic, self._depth_topic = image_topic, depth_topic
        self._depth_scale = settings.depth_scale
        self._decoded = 0
        self.unit_doubt: str | None = None  # set while depth seems to be in the wrong unit
        self.pairer = Pairer(settings.max_stamp_gap, settings.pair_by_arrival)
        self.calibration = Calibration(
            image_topic, depth_topic, settings.registration, settings.depth_to_image, self._warn
        )

    def add_image(self, message: Any, arrival: float) -> Pair | None:
        """`arrival` is in seconds, on any clock that both streams share."""
        self._check_stamp(message, self._image_topic)
        return self.pairer.add_image(message, arrival)

    def add_depth(self, message: Any, arrival: float) -> Pair | None:
        if self._image_topic is None:
            return Pair(None, message, arrival)
        self._check_stamp(message, self._depth_topic)
        return self.pairer.add_depth(message, arrival)

    def decode(self, pair: Pair) -> Frame:
        """Raises ValueError, naming the cause, for a pair that cannot be used."""
        depth, depth_view = _decode(decode_depth, pair.depth, self._depth_topic)
        image = image_view = None
        if pair.image is not None:
            image, image_view = _decode(decode_image, pair.image, self._image_topic)
        camera, frame_id = self.calibration.resolve(image_view, depth_view)
        if self._depth_scale:
            depth = np.multiply(depth, self._depth_scale, dtype=np.float32)
        if self._decoded % _FRAMES_BETWEEN_UNIT_CHECKS == 0:
            self._check_unit(depth)
        self._decoded += 1
        stamp = pair.stamp
        return Frame(pair.arrival if stamp is None else seconds(stamp), image, depth, camera, frame_id)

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


def _decode(decoder: Callable[[Any], Array], message: Any, topic: str | None) -> tuple[Array, View]:
    try:
        pixels = decoder(message)
    except ValueError as error:
        raise ValueError(f"{topic}: {error}") from error
    return pixels, View(message.header.frame_id, (pixels.shape[1], pixels.shape[0]))
