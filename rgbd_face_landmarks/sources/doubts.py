"""What depth and a calibration alone can tell of being wrong. Either fault looks like an empty room."""

from collections.abc import Callable

import numpy as np

from ..base.geometry.camera import Camera, Rig
from ..base.geometry.depth import check_unit, sampled_metres
from .frame import Frame

_FRAMES_BETWEEN_CHECKS = 15
_TOO_NEAR = 0.05  # metres
# Real rooms have a median of 1.2 to 3.7 m, and something near the camera.
_FAR_MEDIAN, _FAR_NEAREST = 4.5, 2.0
_OFF_CENTRE = 0.11  # of the image's side; real lenses are within 0.05
_REMEDY = "set depth_scale (--depth-scale) to the metres that one unit stands for"


class Doubts:
    """Looks at a frame now and then. `warn` may hear a remark again."""

    def __init__(self, warn: Callable[[str], None]) -> None:
        self.unit: str | None = None  # set while depth is plainly in the wrong unit
        self._warn = warn
        self._frames = 0
        self._seen_depth = False

    def check(self, frame: Frame) -> None:
        self._frames += 1
        if self._frames % _FRAMES_BETWEEN_CHECKS != 1:
            return
        rig = frame.camera if isinstance(frame.camera, Rig) else None
        if frame.image is not None:
            self._check_matrix("image", rig.image_camera if rig else frame.camera, frame.image.shape)
        if frame.depth is not None:
            if rig or frame.image is None:
                self._check_matrix("depth", rig.depth_camera if rig else frame.camera, frame.depth.shape)
            self._check_depth(frame)

    def _check_matrix(self, name: str, camera: Camera | Rig, shape: tuple[int, ...]) -> None:
        assert isinstance(camera, Camera)
        height, width = shape[:2]
        if max(abs(camera.cx / width - 0.5), abs(camera.cy / height - 0.5)) > _OFF_CENTRE:
            self._warn(
                f"the {name} is {width}x{height}, but its camera matrix is centred on "
                f"({camera.cx:.0f}, {camera.cy:.0f}); unless the {name} was cropped, this is the calibration "
                f"of another size, about {2 * camera.cx:.0f}x{2 * camera.cy:.0f}"
            )

    def _check_depth(self, frame: Frame) -> None:
        valid, self.unit = sampled_metres(frame.depth), None
        try:
            check_unit(frame.depth)
            if valid.size and valid.max() < _TOO_NEAR:
                raise ValueError(f"all of it is within {_TOO_NEAR:g} m: is it in metres?")
        except ValueError as error:
            self.unit = f"depth seems to be in the wrong unit; {_REMEDY}: {error}"
            self._warn(self.unit)
        # Only the first view is judged, since a robot may well drive into a hall later.
        if valid.size > 20 and not self._seen_depth:
            self._seen_depth = True
            nearest, median = np.sort(valid)[[valid.size // 50, valid.size // 2]]
            if median > _FAR_MEDIAN and nearest > _FAR_NEAREST and not self.unit:
                self._warn(
                    f"depth begins at {nearest:.1f} m, and half of it is beyond {median:.1f} m; if the scene "
                    f"is nearer, depth is in another unit: {_REMEDY}, such as 0.0001, 0.0002 or 0.00025"
                )
