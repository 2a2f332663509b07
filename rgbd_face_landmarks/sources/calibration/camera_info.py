"""sensor_msgs CameraInfo as a `Camera`."""

from dataclasses import replace
from typing import Any, NamedTuple

from ...base.geometry.camera import Camera

Size = tuple[int, int]  # width, height

_FISHEYE_MODELS = ("equidistant", "fisheye")


class CameraInfo(NamedTuple):
    """What matters of the message. Drivers repeat it with every frame, so it is cheap to compare."""

    frame_id: str
    size: Size
    matrix: tuple[float, ...]
    projection: tuple[float, ...]
    distortion: tuple[float, ...]
    model: str
    roi: tuple[int, int, int, int]  # left, top, width, height

    @classmethod
    def from_message(cls, message: Any) -> "CameraInfo":
        names = "kpd" if hasattr(message, "k") else "KPD"  # ROS 1 bags use capitals
        matrix, projection, distortion = (tuple(getattr(message, name).tolist()) for name in names)
        roi = message.roi
        return cls(
            message.header.frame_id,
            (message.width, message.height),
            matrix,
            projection,
            distortion,
            message.distortion_model,
            (roi.x_offset, roi.y_offset, roi.width, roi.height),
        )

    def camera(self, size: Size, rectified: bool) -> Camera:
        """The camera of an image of `size`, which may be a binned or scaled copy of the calibrated one."""
        left, top, width, height = self.roi
        if rectified and self.projection[0]:
            fx, fy, cx, cy = (self.projection[index] for index in (0, 5, 2, 6))
        else:
            fx, fy, cx, cy = (self.matrix[index] for index in (0, 4, 2, 5))
        # The coefficients' count decides the model, since some drivers call eight of them plumb_bob.
        distortion = () if rectified else self.distortion
        fisheye = not rectified and self.model in _FISHEYE_MODELS
        camera = Camera(fx, fy, cx - left, cy - top, distortion, fisheye)
        calibrated = (width, height) if width and height else self.size
        return resized(camera, calibrated, size) if all(calibrated) else camera


def resized(camera: Camera, calibrated: Size, size: Size) -> Camera:
    """The camera of the same view at another resolution."""
    if size == calibrated:
        return camera
    across, down = size[0] / calibrated[0], size[1] / calibrated[1]
    if abs(across / down - 1) > 0.01:
        raise ValueError(
            f"the calibration is for {calibrated[0]}x{calibrated[1]}, but the image is {size[0]}x{size[1]}"
        )
    return replace(
        camera,
        fx=camera.fx * across,
        fy=camera.fy * down,
        cx=(camera.cx + 0.5) * across - 0.5,
        cy=(camera.cy + 0.5) * down - 0.5,
    )
