"""Decides whether depth is registered to the image, and finds the cameras and the transform if not."""

import math
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.files import located
from ...base.geometry.camera import Camera, Rig
from ..calibration.camera_info import CameraInfo, Size
from ..presets import nominal_transform
from .topics import info_topic, is_rectified, is_registered
from .transforms import MissingTransform, Pose, Transforms, pose_matrix

REGISTRATIONS = ("auto", "registered", "unregistered")
RECTIFIED = ("auto", "both", "image", "depth", "neither")
USUAL_VIEW = math.radians(65)  # along the longer side, as of a phone or a webcam


class NotCalibrated(ValueError):
    """A camera_info or a transform has not arrived yet."""


class View(NamedTuple):
    """What an image message itself says of its camera."""

    frame_id: str
    size: Size


@dataclass
class _Stream:
    topic: str
    rectified: bool
    published: CameraInfo | None = None
    given: CameraInfo | None = None  # by the user, in its place

    @property
    def info(self) -> CameraInfo | None:
        return self.given or self.published

    def frame_id(self, view: View) -> str:
        return (view.frame_id or (self.published.frame_id if self.published else "")).lstrip("/")

    def camera(self, size: Size, rectified: bool = False) -> Camera:
        if self.info is None:
            raise NotCalibrated(f"no camera info has arrived for {self.topic}")
        with nullcontext() if self.given else located(info_topic(self.topic)):
            return self.info.camera(size, rectified or self.rectified)


class Calibration:
    """Collects camera_info. `depth_to_image` (x y z qx qy qz qw, or 4x4) overrides `transforms`."""

    def __init__(
        self,
        image_topic: str | None,
        depth_topic: str | None,
        registration: str,
        depth_to_image: Sequence[float] | Array | None,
        rectified: str,
        transforms: Transforms,
        warn: Callable[[str], None],
    ) -> None:
        for name, value, known in (
            ("registration", registration, REGISTRATIONS),
            ("rectified", rectified, RECTIFIED),
        ):
            if value not in known:
                raise ValueError(f"{name} must be one of {', '.join(known)}, not '{value}'")
        self._image, self._depth = (
            _Stream(topic, is_rectified(topic) if rectified == "auto" else rectified in (name, "both"))
            for name, topic in (("image", image_topic or ""), ("depth", depth_topic or ""))
        )
        self._registration = registration
        self._given = None if depth_to_image is None else _as_matrix(depth_to_image)
        self._warn = warn
        self._transforms = transforms
        self._may_guess = False
        self._view: float | None = None
        self._linked: tuple[str, str] | None = None  # the image's frame and the depth's, if TF links them
        self._published: Pose | None = None
        self._known: dict[tuple[View | None, View | None], tuple[Camera | Rig, str]] = {}

    def add_image_info(self, message: Any) -> None:
        self._add_info(self._image, CameraInfo.from_message(message))

    def add_depth_info(self, message: Any) -> None:
        self._add_info(self._depth, CameraInfo.from_message(message))

    def state(self, image: CameraInfo | None, depth: CameraInfo | None) -> None:
        """What a source says of its cameras, other than by messages."""
        self._image.published, self._depth.published, self._known = image, depth, {}

    def overrule(self, image: CameraInfo | None, depth: CameraInfo | None) -> None:
        """The user's calibrations, which no camera_info changes. With depth alone, either will do."""
        depth = depth if self._image.topic else depth or image
        self._image.given, self._depth.given, self._known = image, depth, {}

    def allow_guess(self, view: float | None = None) -> None:
        """An image alone may then lack a calibration. `view` is its lens's angle, where that is known."""
        self._may_guess, self._view = True, view

    @property
    def needs_tf(self) -> bool:
        return self._linked is not None and not self._transforms.is_static(*self._linked)

    def resolve(self, image: View | None, depth: View | None) -> tuple[Camera | Rig, str]:
        """The tracker's camera for such a pair, and the frame that its results are in."""
        if (image, depth) not in self._known or self._published != self._look_up():
            self._known, self._linked, self._published = {}, None, None
            stream, view = (self._depth, depth) if image is None else (self._image, image)
            assert view is not None
            camera = self._pair(image, depth) if image and depth else self._single(stream, view.size)
            self._known = {(image, depth): (camera, stream.frame_id(view))}
            self._tell_scaling("image", self._image.given, image)
            self._tell_scaling("depth", self._depth.given, depth)
        return self._known[image, depth]

    def _single(self, stream: _Stream, size: Size) -> Camera:
        # A webcam's driver sends zeros until the camera has been calibrated.
        if not self._may_guess or stream is self._depth or (stream.info and stream.info.matrix[0]):
            return stream.camera(size)
        if self._view is None:
            self._warn(
                f"there is no calibration, so distances assume a lens {math.degrees(USUAL_VIEW):.0f} degrees "
                "wide; give --camera for true ones"
            )
        focal = max(size) / 2 / math.tan((self._view or USUAL_VIEW) / 2)
        return Camera(focal, focal, (size[0] - 1) / 2, (size[1] - 1) / 2)

    def _tell_scaling(self, name: str, given: CameraInfo | None, view: View | None) -> None:
        if given and view and all(given.size) and not any(given.roi) and given.size != view.size:
            stated, actual = ("{}x{}".format(*size) for size in (given.size, view.size))
            self._warn(f"the {name}'s calibration is for {stated}, and is scaled to {actual}")

    def _look_up(self) -> Pose | None:
        """Cameras are rigid, so the newest transform holds, however old it is."""
        try:
            return self._transforms.pose(*self._linked) if self._linked else None
        except MissingTransform:
            return None

    def _add_info(self, stream: _Stream, info: CameraInfo) -> None:
        if info != stream.published:
            stream.published, self._known = info, {}

    def _pair(self, image: View, depth: View) -> Camera | Rig:
        camera = self._image.camera(image.size)
        if not self._is_registered(camera, image, depth):
            depth_camera = self._depth.camera(depth.size)
            transform = self._transform(self._image.frame_id(image), self._depth.frame_id(depth))
            return Rig(camera, depth_camera, transform[:3, :3], transform[:3, 3])
        if self._depth.given:
            return Rig(camera, self._depth.camera(depth.size))
        if self._registration == "auto" and not is_registered(self._depth.topic) and self._views_differ():
            self._warn(
                f"{self._depth.topic} has the image's frame, but its camera_info another field of view; "
                "using that, from the same place. Set depth_to_image if the cameras are apart, "
                "or registration to 'registered' if it is the camera_info that is wrong"
            )
            return Rig(camera, self._depth.camera(depth.size))
        # Registered depth has the image's view, whatever its own camera_info says: one driver's is wrong.
        own = self._depth.published
        own_view = depth.size != image.size and own and own.size == depth.size and not self._image.given
        if depth.size != image.size and not own_view and self._image.info and not all(self._image.info.size):
            sizes = "the image is {}x{} but the depth is {}x{}".format(*image.size, *depth.size)
            raise ValueError(f"{sizes}; state the calibration's size, or give the depth its own")
        stream = self._depth if own_view else self._image
        depth_camera = stream.camera(depth.size, self._depth.rectified)
        return camera if (depth_camera, depth.size) == (camera, image.size) else Rig(camera, depth_camera)

    def _views_differ(self) -> bool:
        image, depth = self._image.published or self._image.given, self._depth.published
        return bool(image and depth and image.differs_in_view(depth))

    def _is_registered(self, camera: Camera, image: View, depth: View) -> bool:
        if self._registration != "auto":
            return self._registration == "registered"
        if self._given is not None:
            return False
        image_frame, depth_frame = self._image.frame_id(image), self._depth.frame_id(depth)
        if image_frame and depth_frame:
            return image_frame == depth_frame
        return image.size == depth.size and camera == self._depth.camera(depth.size)

    def _transform(self, image_frame: str, depth_frame: str) -> Array:
        if self._given is not None:
            return self._given
        if image_frame and depth_frame and image_frame != depth_frame:
            self._linked = image_frame, depth_frame
            self._published = self._look_up()
        nominal = nominal_transform(image_frame, depth_frame)
        between = f"from '{depth_frame}' to '{image_frame}'"
        if self._published is not None:
            published = pose_matrix(self._published)
            if nominal is not None and np.allclose(published, np.eye(4)):
                self._warn(f"the transform {between} is the identity: this camera has not been calibrated")
            return published
        if nominal is None:
            raise NotCalibrated(
                f"depth is not registered to the image, and TF (/tf_static, /tf) has no transform {between}; "
                "publish one, set depth_to_image, or use the driver's registered depth"
            )
        self._warn(f"TF has no transform {between}; using this camera model's nominal one")
        return pose_matrix(nominal)


def _as_matrix(pose: Sequence[float] | Array) -> Array:
    return np.asarray(pose) if np.shape(pose) == (4, 4) else pose_matrix(list(pose))
