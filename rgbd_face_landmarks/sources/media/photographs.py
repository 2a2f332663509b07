"""A photograph, the way up that a viewer shows it."""

import math
from pathlib import Path

import numpy as np
import PIL.Image

from ...base.arrays import Array
from ...base.files import located
from ..calibration.files import read_camera_files
from ..folders.image_files import read_image
from ..frame_maker import FrameMaker
from ..options import SourceOptions
from ..reader import Reader, Tell

_ORIENTATION, _EXIF_GROUP, _FOCAL_IN_35MM = 0x0112, 0x8769, 0xA405
# EXIF's orientations: whether to mirror, and then how many quarter turns anticlockwise.
_UPRIGHT = {
    2: (True, 0),
    3: (False, 2),
    4: (True, 2),
    5: (True, 1),
    6: (False, 3),
    7: (True, 3),
    8: (False, 1),
}
_FILM_DIAGONAL = math.hypot(36, 24)


def read_photograph(path: Path, options: SourceOptions, warn: Tell) -> Reader:
    image = read_image(path)
    orientation, focal = _exif(path, warn)
    mirrored, turns = _UPRIGHT.get(orientation if isinstance(orientation, int) else 1, (False, 0))
    image = np.ascontiguousarray(np.rot90(image[:, ::-1] if mirrored else image, turns))
    maker = FrameMaker(
        read_camera_files(options.camera_file, None), options.streams, warn, _view(image, focal)
    )
    with located(path):
        frame = maker.frame(0, image, None)
    return Reader("a photograph", 1, lambda _: iter([frame]), still=True)


def _exif(path: Path, warn: Tell) -> tuple[object, object]:
    """The orientation that is still to be applied, and the focal length."""
    try:
        with PIL.Image.open(path) as file:
            exif = file.getexif()
            # OpenCV turns a TIFF by itself.
            orientation = None if file.format == "TIFF" else exif.get(_ORIENTATION)
            return orientation, exif.get_ifd(_EXIF_GROUP).get(_FOCAL_IN_35MM)
    except Exception:  # Pillow lets many kinds through
        warn(f"{path}: its EXIF data is damaged, so it is taken the way up that it is stored")
        return None, None


def _view(image: Array, focal: object) -> float | None:
    """The angle along the longer side, from the focal length that the lens would have on 35 mm film."""
    if not isinstance(focal, int) or not 8 <= focal <= 300:
        return None
    sides = image.shape[:2]
    return 2 * math.atan(max(sides) / math.hypot(*sides) * _FILM_DIAGONAL / 2 / focal)
