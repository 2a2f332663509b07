"""The public face tracker."""

import math
import os
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from .base.arrays import Array
from .base.geometry.camera import Camera, Rig
from .base.limits import MAX_FACES, MAX_IMAGE_SIDE
from .engine.alignment import align_in_box
from .engine.finding import Wanted, find_faces
from .engine.landmarks.views import with_mirror_views
from .engine.report import describe
from .engine.shot import check_registered, checked_depth, checked_image, checked_pose, checked_shot
from .engine.tracking.stream import Stream
from .engine.warm_up import warm_up
from .face import Face
from .model.stages import Model
from .model.storage import load_model, whole


class FaceTracker:
    """Finds and follows faces. Arrays may have any strides, and are never changed or kept."""

    def __init__(
        self,
        model: Model | str | os.PathLike[str] | None = None,
        max_faces: int = 4,
        min_confidence: float = 0.5,
        max_distance: float = 4.0,
        smoothing: bool = True,
        camera_roll: float | None = None,
        remember_for: float = 1.2,
    ) -> None:
        if not (isinstance(max_faces, int | np.integer) and 1 <= max_faces <= MAX_FACES):
            raise ValueError(f"max_faces must be a whole number from 1 to {MAX_FACES}, not {max_faces}")
        if not (0 <= min_confidence <= 1 and max_distance > 0):
            raise ValueError("min_confidence must be from 0 to 1, and max_distance positive metres")
        if camera_roll is not None and not abs(camera_roll) <= math.tau:
            raise ValueError(f"camera_roll must be in radians, at most one turn, not {camera_roll}")
        if not remember_for >= 0:
            raise ValueError(f"remember_for must be 0 or more seconds, not {remember_for}")
        self.max_faces, self.min_confidence = max_faces, min_confidence
        self.max_distance, self.smoothing = max_distance, smoothing
        self.camera_roll, self.remember_for = camera_roll, remember_for
        self.model = model if isinstance(model, Model) else load_model(model)
        self._mirrored = self.model._replace(landmarker=with_mirror_views(self.model.landmarker))
        self.reset()
        warm_up(self._mirrored)

    @cached_property
    def _stream(self) -> Stream:
        return Stream(whole(self._mirrored))

    @property
    def _wanted(self) -> Wanted:
        roll = -float(self.camera_roll or 0)
        return Wanted(self.max_faces, self.min_confidence, float(self.max_distance), roll)

    @property
    def notes(self) -> dict[str, str]:
        """What `track` has found wrong with the stream, or has corrected: a sentence for each kind."""
        return {} if self._source is None else self._stream.notes

    def reset(self) -> None:
        """Forget every face, and what was learned of the camera.

        The next `track` searches the whole frame.
        """
        self._source: object = None

    def detect(self, image: Array | None, depth: Array | None, camera: Camera | Rig) -> list[Face]:
        """The faces in one frame, nearest first and numbered from 1. Keeps no state."""
        shot, model = checked_shot(image, depth, camera), self._stream.model
        faces = _nearest_first(
            [describe(model, shot, head, 0) for head in find_faces(model, shot, self._wanted)]
        )
        for number, face in enumerate(faces, 1):
            face.id = number
        return faces

    def track(
        self,
        image: Array | None,
        depth: Array | None,
        camera: Camera | Rig,
        stamp: float,
        camera_pose: ArrayLike | None = None,
    ) -> list[Face]:
        """The faces in the next frame of a stream, nearest first, with lasting ids.

        `stamp` is in seconds. `camera_pose` (4, 4) is the optical frame of the results, in a fixed frame.
        """
        shot, stream = checked_shot(image, depth, camera), self._stream
        pose = None if camera_pose is None else checked_pose(camera_pose)
        if not (isinstance(stamp, (float, int, np.number)) and math.isfinite(stamp)):
            raise ValueError(f"the stamp must be a finite number of seconds, not {stamp!r}")
        source = (shot.image_size if depth is None else shot.depth.shape, shot.depth_lens.tobytes())
        if source != self._source:
            stream.reset()
            self._source = source
        find_roll = self.camera_roll is None
        faces = stream.step(
            shot, float(stamp), pose, self._wanted, find_roll, self.remember_for, self.smoothing
        )
        return _nearest_first(faces)

    def align(self, image: Array | None, box: Sequence[float] | Array, depth: Array | None = None) -> Array:
        """Landmarks (N, 2) of the face whose extent is about `box`: left, top, right, bottom."""
        image, depth = (
            None if image is None else checked_image(image),
            None if depth is None else checked_depth(depth),
        )
        if image is None and (depth is None or self.model.landmarker.views[0].cascades[0][-1].grey_probes):
            raise ValueError(
                "align needs an image, unless it has depth and a model that learned from depth alone"
            )
        if image is not None and depth is not None:
            check_registered(image, depth)
        height, width = (depth if image is None else image).shape[:2]  # type: ignore[union-attr]
        sides = np.array(box, dtype=np.float64).ravel()
        if not (
            len(sides) == 4 and (sides[:2] < sides[2:]).all() and (abs(sides) < 4 * MAX_IMAGE_SIDE).all()
        ):
            raise ValueError(f"the box must be left, top, right, bottom in pixels, and not empty: {box}")
        if (sides[2:] < 0).any() or (sides[:2] >= (width, height)).any():
            raise ValueError(f"the box {box} lies outside the {width}x{height} image")
        return align_in_box(self._mirrored, image, depth, sides.reshape(2, 2))


def _nearest_first(faces: list[Face]) -> list[Face]:
    return sorted(faces, key=lambda face: math.hypot(*face.position.tolist())) if len(faces) > 1 else faces
