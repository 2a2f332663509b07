"""Kernels check no bounds, so a model's every type, shape and index is checked here, once."""

from itertools import chain

import numpy as np

from ..base.arrays import Array
from .decision import check_decision
from .features import check_features
from .scheme import COUNT
from .sight import check_sight
from .stages import (
    CHILD,
    LANES,
    NODE_SIZE,
    SIZE,
    VOTE_SIZE,
    DepthFerns,
    Ferns,
    Forest,
    HeadModel,
    Landmarker,
    Level,
    Model,
    PoseFerns,
)

ANY = -1
MAX_TREES, MAX_HEAD_MODES, MAX_STARTS = 64, 200, 100


def _require(holds: object, problem: str) -> None:
    if not holds:
        raise ValueError(problem)


def _shaped(name: str, array: Array, dtype: type, *shape: int) -> tuple[int, ...]:
    fits = array.ndim == len(shape) and all(
        want in (ANY, got) for want, got in zip(shape, array.shape, strict=True)
    )
    _require(fits and array.size and array.dtype == dtype, f"{name} cannot be {array.dtype} {array.shape}")
    return array.shape


def _check_ferns(ferns: Ferns, stages: int, probes: int, outputs: int) -> None:
    _, count, tests, _ = _shaped("ferns' pairs", ferns.pairs, np.uint16, stages, ANY, ANY, 2)
    _require(tests <= 8 and ferns.pairs.max() < probes, "a fern has over 8 tests, or reads a missing probe")
    _shaped("ferns' thresholds", ferns.thresholds, np.int16, stages, count, tests)
    width = _shaped("ferns' leaves", ferns.leaves, np.int8, stages, count, 2**tests, ANY)[3]
    _require(width % LANES == 0, f"ferns' leaves are not a multiple of {LANES} wide")
    _shaped("ferns' basis", ferns.basis, np.float32, stages, width + 1, outputs)


def _check_level(level: Level, points: int, outputs: int) -> None:
    _shaped("a mean shape", level.mean, np.float32, points, 2)
    stages, probes = _shaped("anchors", level.anchors, np.uint16, ANY, ANY)
    _shaped("offsets", level.offsets, np.float32, stages, probes, 2)
    _require(level.anchors.max() < points and 0 <= level.grey_probes <= probes, "a probe is out of range")
    _check_ferns(level.ferns, stages, probes, outputs)


def _check_landmarker(landmarker: Landmarker) -> None:
    starts, points, _ = _shaped("starts", landmarker.starts, np.float64, ANY, ANY, 3)
    _require(starts <= MAX_STARTS, f"there are over {MAX_STARTS} starts")
    _require(landmarker.views and landmarker.bandwidth > 1e-6, "there is no view, or no bandwidth")
    if landmarker.mirror is not None:
        _shaped("the mirror", landmarker.mirror, np.int64, points)
        _require((np.sort(landmarker.mirror) == np.arange(points)).all(), "the mirror leaves out a point")
    for view in landmarker.views:
        _require(view.cascades and all(view.cascades), "a view is empty")
        _require(view.yaw == 0 or landmarker.mirror is not None, "a turned view has no mirror")
        for level in chain(*view.cascades):
            _check_level(level, points, 2 * points)


def _check_image_pose(model: PoseFerns) -> None:
    probes, _ = _shaped("rectangles", model.rectangles, np.uint8, ANY, 4)
    inside = (model.rectangles[:, :2] < model.rectangles[:, 2:]).all() and model.rectangles.max() <= SIZE
    _require(inside and model.channel in (0, 1), "a rectangle is empty or outside the crop")
    _check_ferns(model.ferns, 1, probes, 9)


def _check_forest(forest: Forest) -> None:
    trees, nodes, _ = _shaped("the forest's nodes", forest.nodes, np.int16, ANY, ANY, NODE_SIZE)
    votes = _shaped("the forest's votes", forest.votes, np.float32, trees, ANY, VOTE_SIZE)[1]
    _shaped("the forest's gates", forest.gates, np.float64, trees)
    _require(
        trees <= MAX_TREES and nodes < 2**15 and forest.min_mass > 0,
        "the forest is too large, or has no threshold",
    )
    child = forest.nodes[..., CHILD].astype(int)
    # Children come after their parents, so every walk ends.
    sound = np.where(child < 0, -1 - child < votes, (child > np.arange(nodes)) & (child + 1 < nodes))
    _require(sound.all() and (child[:, 0] > 0).all(), "a node of the forest points nowhere")


def _check_depth_ferns(model: DepthFerns, outputs: int) -> None:
    stages, probes, _ = _shaped("depth probes", model.probes, np.float32, ANY, ANY, 3)
    _check_ferns(model.ferns, stages, probes, outputs)


def _check_head(head: HeadModel) -> None:
    modes, _, points = _shaped("the head's modes", head.modes, np.float32, ANY, 3, ANY)
    _require(
        points > COUNT and 0 <= head.identity_modes <= modes <= MAX_HEAD_MODES, "the head has the wrong size"
    )
    _shaped("the mean head", head.mean, np.float32, 3, points)
    _shaped("the head's normals", head.normals, np.float32, 3, points)
    _shaped("the head's trust", head.trust, np.float32, points)


def check_model(model: Model) -> None:
    """Raise ValueError, naming the part, unless kernels can safely use the model."""
    _check_landmarker(model.landmarker)
    if model.image_pose is not None:
        _check_image_pose(model.image_pose)
    if model.image_verifier is not None:
        _check_level(model.image_verifier, model.landmarker.starts.shape[1], 1)
    if model.sight is not None:
        check_sight(model.sight)
    if model.features is not None:
        check_features(model.features)
    if model.decision is not None:
        check_decision(model.decision)
    _require(all(0 <= share <= 1 for share in model.shares), "a share is not from 0 to 1")
    if model.detector is not None:
        _check_forest(model.detector.forest)
        _check_depth_ferns(model.detector.refiner, 6)
        _check_head(model.detector.head)
        _check_depth_ferns(model.detector.verifier, 1)
