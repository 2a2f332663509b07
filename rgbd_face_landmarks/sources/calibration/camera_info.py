"""sensor_msgs CameraInfo as a `Camera`."""

from dataclasses import replace
from typing import Any, NamedTuple

from ...base.geometry.camera import Camera

Size = tuple[int, int]  # width, height

FISHEYE_MODELS = ("equidistant", "fisheye", "Kannala Brandt4")
_SAME_VIEW = 0.02  # of the image's side


class CameraInfo(NamedTuple):
    """What matters of the message. Drivers repeat it with every frame, so it is cheap to compare."""

    frame_id: str
    size: Size  # zeros where it is not known
    matrix: tuple[float, ...]
    projection: tuple[float, ...] = (0.0,) * 12  # of the rectified image
    distortion: tuple[float, ...] = ()
    model: str = ""
    roi: tuple[int, int, int, int] = (0, 0, 0, 0)  # left, top, width, height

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

    def differs_in_view(self, other: "CameraInfo") -> bool:
        """Whether both are calibrated, and no change of resolution or rectification makes one the other."""
        own, others = self._views(), other._views()
        gaps = [max(abs(a - b) for a, b in zip(x, y, strict=True)) for x in own for y in others]
        return min(gaps, default=0) > _SAME_VIEW

    def _views(self) -> list[tuple[float, ...]]:
        """fx, fy, cx and cy in units of the image's sides: raw, and rectified."""
        (width, height), k, p = self.size, self.matrix, self.projection
        lenses = (k[0], k[4], k[2], k[5]), (p[0], p[5], p[2], p[6])
        return [
            (fx / width, fy / width, (cx + 0.5) / width, (cy + 0.5) / height)
            for fx, fy, cx, cy in lenses
            if fx and width and height
        ]

    def camera(self, size: Size, rectified: bool = False) -> Camera:
        """The camera of an image of `size`, which may be a binned or scaled copy of the calibrated one."""
        left, top, width, height = self.roi
        if rectified and self.projection[0]:
            fx, fy, cx, cy = (self.projection[index] for index in (0, 5, 2, 6))
        else:
            fx, fy, cx, cy = (self.matrix[index] for index in (0, 4, 2, 5))
        # The coefficients' count decides the model, since some drivers call eight of them plumb_bob.
        distortion = () if rectified else self.distortion
        fisheye = not rectified and self.model in FISHEYE_MODELS
        camera = Camera(fx, fy, cx - left, cy - top, distortion, fisheye)
        calibrated = (width, height) if width and height else self.size
        return resized(camera, calibrated, size) if all(calibrated) else camera


def pinhole_matrix(fx: float, fy: float, cx: float, cy: float) -> tuple[float, ...]:
    return fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0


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
