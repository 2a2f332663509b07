"""The learned stages of the pipeline."""

from typing import NamedTuple

from ..detection.forest import Forest
from ..detection.refiner import DepthFerns
from ..landmarks.cascade import Level
from ..landmarks.views import Landmarker
from ..pose.head_fit import HeadModel
from ..pose.image_pose import PoseFerns


class Detector(NamedTuple):
    """All that works on depth alone."""

    forest: Forest
    refiner: DepthFerns
    head: HeadModel
    verifier: DepthFerns


class Model(NamedTuple):
    """`align` needs the landmarker only; `detect` and `track` need every stage, and 68 points."""

    landmarker: Landmarker
    image_pose: PoseFerns | None = None
    image_verifier: Level | None = None
    detector: Detector | None = None
