"""The learned stages of the pipeline."""

from typing import NamedTuple

from ..base.arrays import Array
from .decision import Decision
from .features import Features
from .sight import Sight

LANES = 16  # leaf widths are multiples of this


class Ferns(NamedTuple):
    """The ensembles of S stages, each of F ferns of B tests, with leaves in a basis of W vectors."""

    pairs: Array  # (S, F, B, 2) uint16, indices of the two values that a test subtracts
    thresholds: Array  # (S, F, B) int16
    leaves: Array  # (S, F, 2**B, W) int8
    basis: Array  # (S, W + 1, outputs) float32; the last row is the mean output


CERTAIN = 1000  # a leaf's head probability is stored out of this
# A split has two spots of the patch (across, down), a threshold, and its first child. A leaf has its head
# probability, and in the place of a child, -1 less the index of its vote.
FIRST_SPOT, SECOND_SPOT, THRESHOLD, CHILD, NODE_SIZE = 0, 2, 4, 5, 6
PROBABILITY = 0
FORWARD, UP, WEIGHT, VOTE_SIZE = 3, 6, 9, 10  # where these start in a vote, after its offset


class Forest(NamedTuple):
    """Trees over patches of depth, whose leaves vote for where a head is."""

    nodes: Array  # (trees, nodes, NODE_SIZE) int16
    votes: Array  # (trees, leaves, VOTE_SIZE) float32, in the frame of the patch's viewing ray
    gates: Array  # (trees,) the summed probability that a patch needs to go on after each tree
    min_mass: float  # the vote mass that makes a candidate


class DepthFerns(NamedTuple):
    """A refiner's stages each give a step for `nudge`. A verifier's one stage gives a score."""

    probes: Array  # (stages, P, 3) float32, in the face frame
    ferns: Ferns


class HeadModel(NamedTuple):
    """The 68 landmarks, then points on the skin. Coefficients are standard normal; the first is size."""

    mean: Array  # (3, V) float32, face frame
    modes: Array  # (K, 3, V) float32: identity, then expression
    normals: Array  # (3, V) float32
    trust: Array  # (V,) float32: low where hair, beards and sliding outlines mislead
    identity_modes: int


SIZE = 112
FACE_SIZE = 78.0  # the longer side of the landmarks' box
GREY, DEPTH = 0, 1


class PoseFerns(NamedTuple):
    """One ensemble whose output is a rotation matrix's nine entries, relative to the viewing ray."""

    rectangles: Array  # (P, 4) uint8: left, top, right, bottom in the crop
    channel: int
    ferns: Ferns


class Level(NamedTuple):
    """Stages of one kind: the component level, the landmark level, or a verifier."""

    mean: Array  # (N, 2) float32, centred, in crop pixels: the frame of offsets and of updates
    anchors: Array  # (stages, P) uint16, the landmark that each probe follows
    offsets: Array  # (stages, P, 2) float32
    grey_probes: int  # the rest read depth
    attenuation: float  # Cao's alpha
    ferns: Ferns


Cascade = tuple[Level, ...]


class View(NamedTuple):
    yaw: float
    cascades: tuple[Cascade, ...]  # they share out the starts, and their errors partly cancel


class Landmarker(NamedTuple):
    starts: Array  # (K, N, 3) in the face frame, the most typical first; flat unless `posed`
    posed: bool  # whether it learned from faces of known rotation
    bandwidth: float  # of the kernel on yaw, in radians
    views: tuple[View, ...]  # of yaw 0 and up
    mirror: Array | None = None  # (N,) what each point becomes in a mirror, if it learned from mirror images


class Detector(NamedTuple):
    """All that works on depth alone."""

    forest: Forest
    refiner: DepthFerns
    head: HeadModel
    verifier: DepthFerns


class Shares(NamedTuple):
    """How much the ferns count beside the networks, from 0 to 1. Ferns that a user trained count alone."""

    landmarks: float
    rotation: float


class Model(NamedTuple):
    """`align` needs the landmarker only; `detect` and `track` need every stage, and 68 points."""

    landmarker: Landmarker
    image_pose: PoseFerns | None = None
    image_verifier: Level | None = None
    detector: Detector | None = None
    sight: Sight | None = None
    features: Features | None = None
    decision: Decision | None = None
    shares: Shares = Shares(1.0, 1.0)


class WholeModel(NamedTuple):
    """A model that can find faces."""

    landmarker: Landmarker
    image_pose: PoseFerns
    image_verifier: Level
    detector: Detector
    sight: Sight
    features: Features
    decision: Decision
    shares: Shares
