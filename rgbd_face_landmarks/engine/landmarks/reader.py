"""The reader: a small network that gives a face's score, rotation and landmarks from one centred view."""

import math
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array, ReadOnly
from ...base.geometry.linear import compose, pose_of_axes, rotate
from ...base.kernels import kernel
from ...model import sight
from ...model.network import Network
from ...model.scheme import COUNT
from ...model.sight import FACE_CENTRE, POINT_UNIT, READER_PIXEL, READER_SIDE, SHIFT_UNIT
from ..networks.frames import frame_of, moved_frame, view_warp
from ..networks.running import run
from ..networks.sampling import COLOUR_CHANNELS, sample, standardise

LEAST_CONTRAST = 1.2  # grey levels


class Reading(NamedTuple):
    odds: float  # log-odds that the view shows a face
    landmarks: Array  # (68, 2) pixels
    error: float  # metres at the face: the landmarks' expected mean error
    pose: Array  # (3, 4) in the image camera's frame, of the mean-sized face that would look like this
    frame: Array  # (3, 4) where to look for a better reading
    offset: float  # how far that is from where this one looked; up to 1 is as good as centred


@kernel
def read_face(image: ReadOnly, reader: Network, lens: Array, frame: Array) -> Reading:
    warp = view_warp(lens, frame, READER_PIXEL, READER_SIDE)
    view = np.empty((READER_SIDE, READER_SIDE, COLOUR_CHANNELS), np.float32)
    sample(image, warp, view)
    contrast = standardise(view)
    outputs = run(reader, view)[0, 0]

    landmarks, middle, outside = np.empty((COUNT, 2)), (READER_SIDE - 1) / 2, 0
    for i in range(COUNT):
        u = middle + POINT_UNIT * outputs[sight.LANDMARKS + 2 * i]
        v = middle + POINT_UNIT * outputs[sight.LANDMARKS + 2 * i + 1]
        for k in range(2):
            landmarks[i, k] = warp[k, 0] * u + warp[k, 1] * v + warp[k, 2]
        outside += not (0 <= landmarks[i, 0] < image.shape[1] and 0 <= landmarks[i, 1] < image.shape[0])

    metres, log_size = SHIFT_UNIT * READER_PIXEL, min(max(outputs[sight.LOG_SIZE], -0.5), 0.5)
    across, down = metres * outputs[sight.ACROSS], metres * outputs[sight.DOWN]
    entries = outputs[sight.ROTATION : sight.LANDMARKS]
    in_view = pose_of_axes(
        (float(entries[0]), float(entries[3]), float(entries[6])),
        (float(entries[2]), float(entries[5]), float(entries[8])),
    )
    x, y, z = rotate(in_view, *FACE_CENTRE)
    in_view[0, 3], in_view[1, 3], in_view[2, 3] = -x, -y, -z
    pose = compose(moved_frame(frame, across, down, math.exp(log_size), 0.0), in_view)

    roll = math.atan2(in_view[0, 2], -in_view[1, 2])
    offset = math.sqrt((across**2 + down**2) / 0.02**2 + (log_size / 0.17) ** 2 + (roll / 0.35) ** 2)
    error = metres * math.exp(min(outputs[sight.LOG_ERROR], 2.0)) * (1 + 4 * (outside / COUNT) ** 2)
    odds = float(outputs[sight.SCORE]) if outside < COUNT / 2 and contrast > LEAST_CONTRAST else -math.inf
    return Reading(odds, landmarks, error, pose, frame_of(pose, 1.0), offset)
