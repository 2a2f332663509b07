"""The public face tracker."""

import math
import os
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from .base.arrays import Array
from .base.geometry.camera import Camera, Rig
from .base.geometry.depth import check_unit
from .base.limits import MAX_CANDIDATES, MAX_FACES, MAX_IMAGE_SIDE
from .engine.alignment import align_in_box
from .engine.detection.search import find_heads
from .engine.landmarks.views import with_mirror_views
from .engine.pipeline import Pipeline, is_sound
from .engine.pose.evidence import USUAL_MASS
from .engine.pose.head import Head
from .engine.shot import Shot, check_registered, checked_depth, checked_image, checked_shot
from .engine.tracking.tracks import SAME_HEAD, Track, Tracks, gap
from .engine.warm_up import warm_up
from .face import Face
from .model.stages import Model
from .model.storage import load_model

SEARCH_EVERY = 5  # frames, while faces are tracked and there is room for more


class FaceTracker:
    """Finds and follows faces. Arrays may have any strides, and are never changed or kept."""

    def __init__(
        self,
        model: Model | str | os.PathLike[str] | None = None,
        max_faces: int = 4,
        min_confidence: float = 0.5,
        max_distance: float = 4.0,
        smoothing: bool = True,
    ) -> None:
        if not (isinstance(max_faces, int | np.integer) and 1 <= max_faces <= MAX_FACES):
            raise ValueError(f"max_faces must be a whole number from 1 to {MAX_FACES}, not {max_faces}")
        if not (0 <= min_confidence <= 1 and max_distance > 0):
            raise ValueError("min_confidence must be from 0 to 1, and max_distance positive metres")
        self.max_faces, self.min_confidence = max_faces, min_confidence
        self.max_distance, self.smoothing = max_distance, smoothing
        self.model = model if isinstance(model, Model) else load_model(model)
        self._mirrored = self.model._replace(landmarker=with_mirror_views(self.model.landmarker))
        self._tracks = Tracks()
        self.reset()
        warm_up(self._mirrored)

    @cached_property
    def _pipeline(self) -> Pipeline:
        return Pipeline(self._mirrored)

    def reset(self) -> None:
        """Forget every face. The next `track` searches the whole frame."""
        self._tracks.clear()
        self._stamp, self._until_search = -math.inf, 0
        self._source: object = None

    def detect(self, image: Array | None, depth: Array, camera: Camera | Rig) -> list[Face]:
        """The faces in one frame, nearest first and numbered from 1. Keeps no state."""
        shot = checked_shot(image, depth, camera)
        heads = self._search(shot, [])
        faces = _nearest_first([self._pipeline.describe(shot, head, 0) for head in heads])
        for number, face in enumerate(faces, 1):
            face.id = number
        return faces

    def track(self, image: Array | None, depth: Array, camera: Camera | Rig, stamp: float) -> list[Face]:
        """The faces in the next frame of a stream, nearest first, with lasting ids. `stamp` is in seconds."""
        shot, tracks = checked_shot(image, depth, camera), self._tracks
        if not (isinstance(stamp, int | float | np.number) and math.isfinite(stamp)):
            raise ValueError(f"the stamp must be a finite number of seconds, not {stamp!r}")
        stamp, source = float(stamp), (shot.depth.shape, shot.depth_lens.tobytes())
        if stamp < self._stamp or source != self._source:
            self.reset()
        self._stamp, self._source = stamp, source

        followed = {track: self._follow(shot, track, stamp) for track in tracks.live[: self.max_faces]}
        tracks.keep({track: head for track, head in followed.items() if head}, stamp)
        self._until_search -= 1
        if len(tracks.live) < self.max_faces and (self._until_search <= 0 or tracks.lost or not tracks.live):
            tracks.admit(self._search(shot, [track.head for track in tracks.live]), stamp)
            self._until_search = SEARCH_EVERY
        describe = self._pipeline.describe
        return _nearest_first(
            [describe(shot, t.head, t.id, t.smoother if self.smoothing else None, stamp) for t in tracks.live]
        )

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

    def _accepts(self, head: Head | None) -> bool:
        return (
            head is not None
            and head.confidence >= self.min_confidence
            and head.pose[2, 3] <= self.max_distance
            and is_sound(head)
        )

    def _follow(self, shot: Shot, track: Track, stamp: float) -> Head | None:
        expected = track.expected_pose(stamp)
        head: Head | None = self._pipeline.follow(shot, track.head, expected)
        if head and head.confidence < 0.85:
            # A jerk can leave the fit behind; the detector's ferns reach further.
            fresh = self._pipeline.acquire(shot, expected, USUAL_MASS)
            head = fresh if fresh and fresh.confidence > head.confidence else head
        return head if self._accepts(head) else None

    def _search(self, shot: Shot, known: list[Head]) -> list[Head]:
        """New faces, the nearest candidates first, until there are `max_faces` in all."""
        forest = self._pipeline.forest
        poses, masses = find_heads(forest, shot.depth, shot.depth_lens, self.max_distance)
        if not len(poses):
            check_unit(shot.depth)
        heads = list(known)
        candidates = zip(poses[:MAX_CANDIDATES], masses.tolist(), strict=False)
        for pose, mass in sorted(candidates, key=lambda candidate: math.hypot(*candidate[0][:, 3].tolist())):
            if len(heads) == self.max_faces:
                break
            if all(gap(pose, other.pose) > SAME_HEAD for other in heads):
                head = self._pipeline.acquire(shot, pose, mass)
                if (
                    head
                    and self._accepts(head)
                    and all(gap(head.pose, other.pose) > SAME_HEAD for other in heads)
                ):
                    heads.append(head)
        return heads[len(known) :]


def _nearest_first(faces: list[Face]) -> list[Face]:
    return sorted(faces, key=lambda face: math.hypot(*face.position.tolist())) if len(faces) > 1 else faces
