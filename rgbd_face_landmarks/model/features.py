"""The stage that reads eyes and mouth."""

from typing import NamedTuple

import numpy as np

from ..base.arrays import Array
from .network import Network, check_network
from .scheme import LEFT_EYE, MOUTH, RIGHT_EYE

PART_POINTS = (RIGHT_EYE, LEFT_EYE, MOUTH)
MOUTH_PART = 2
LID_POINTS, LIP_POINTS = len(RIGHT_EYE), len(MOUTH)
# Each part's landmarks in the order of its network's outputs. The left eye is read in a mirror.
EYE_ORDER = np.array([(36, 37, 38, 39, 40, 41), (45, 44, 43, 42, 47, 46)])
EYE_VIEW, MOUTH_VIEW = 0.052, 0.09  # how wide the networks' views are, in metres on a face of usual size
ODDS_UNIT = 8.0  # so that all of a network's outputs are of like size
GAZE_TERMS = 4


class Features(NamedTuple):
    """A network gives the log-odds that its part is seen, over ODDS_UNIT, then x and y of each point.

    Points are measured from the middle of its grey view, in halves of the view's width.
    """

    eye: Network  # of a right eye: the lids' points, then the pupil
    mouth: Network
    usual_gap: float  # between the lids, over the distance between the outer eye corners
    gaze: Array  # (2, GAZE_TERMS) float64: weights of `signals.gaze_terms`, across the face and down it


def check_features(features: Features) -> None:
    """Raise ValueError unless kernels can safely use the stage."""
    for network, points in ((features.eye, LID_POINTS + 1), (features.mouth, LIP_POINTS)):
        if check_network(network, 1, 1 + 2 * points) != (1, 1):
            raise ValueError("a network of the eyes or mouth gives more than one answer for a view")
    if (features.gaze.dtype, features.gaze.shape) != (np.float64, (2, GAZE_TERMS)) or features.usual_gap <= 0:
        raise ValueError("the constants of the gaze or the lids are wrong")
