"""The teacher's labels of eyes and mouth, corrected where it is known to err."""

import cv2
import numpy as np

from ...base.arrays import Array
from ...model.features import EYE_ORDER
from ..photos.collection import Photos

UPPER_LIDS, LOWER_LIDS = EYE_ORDER[:, [1, 2]], EYE_ORDER[:, [5, 4]]
UPPER_LIP = [49, 50, 51, 52, 53, 61, 62, 63]
# The teacher leaves shut lids this far apart, and is right about the usual gap.
SHUT_GAP, USUAL_GAP = 0.0011, 0.0065
OLD_PORTRAITS = "icpsr_"


def lid_gaps(points: Array) -> Array:
    """(..., 2) metres, of points (..., 68, 3) in the face frame."""
    return (points[..., UPPER_LIDS, 2] - points[..., LOWER_LIDS, 2]).mean(-1)


def lip_gap(points: Array) -> Array:
    return points[..., 62, 2] - points[..., 66, 2]


def in_photo(points: Array, rotation: Array, scale: Array, origin: Array) -> Array:
    """Pixels of points (n, k, 3) under n fits."""
    return points @ rotation[:, :2].swapaxes(1, 2) * scale[:, None, None] + origin[:, None]


def corrected(photos: Photos) -> Photos:
    """The trusted photographs, with `pupils` (n, 2, 3) in the face frame, and `old` for the old portraits."""
    photos = photos.trusted()
    fits = photos.fits | {"old": np.array([path.name.startswith(OLD_PORTRAITS) for path in photos.paths])}
    points = fits["points"] = fits["points"].copy()
    gaps = lid_gaps(points)
    wider = np.maximum(gaps - SHUT_GAP, 0) * USUAL_GAP / (USUAL_GAP - SHUT_GAP) - gaps
    points[:, UPPER_LIDS, 2] += 0.7 * wider[..., None]
    points[:, LOWER_LIDS, 2] -= 0.3 * wider[..., None]
    # Those sitters kept their mouths shut: what the teacher takes for an opening is a moustache.
    points[:, UPPER_LIP, 2] -= (fits["old"] * np.maximum(lip_gap(points) - 0.0005, 0))[:, None]

    lids = points[:, np.hstack([UPPER_LIDS, LOWER_LIDS])].mean(2)
    off = fits["irises"][:, :, 0] - in_photo(lids, fits["rotation"], fits["scale"], fits["origin"])
    fits["pupils"] = lids + off / fits["scale"][:, None, None] @ fits["rotation"][:, :2]
    return Photos(photos.paths, fits)


def eyes_darkness(grey: Array, landmarks: Array, per_metre: float) -> float:
    """The brighter eye's bright parts, against the cheeks and the nose. Sunglasses make it small."""

    def level(centre: Array, width: float, height: float, percent: float) -> float:
        size = (int(width * per_metre) + 2, int(height * per_metre) + 2)
        return float(np.percentile(cv2.getRectSubPix(grey, size, centre.tolist()), percent))

    skin = level(landmarks[[30, 33, 51]].mean(0), 0.06, 0.025, 60)
    return max(level(landmarks[eye].mean(0), 0.022, 0.022, 70) for eye in EYE_ORDER) / (skin + 1e-3)
