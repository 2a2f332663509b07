"""Steps 1 to 7 for one head: from a rough pose, or from where it was a frame ago."""

import math

import numpy as np

from ..base.arrays import Array
from ..base.geometry.depth import Window, window_around
from ..base.kernels import kernel
from ..face import Face
from ..model.scheme import COUNT
from ..model.stages import DEPTH, FACE_SIZE, HeadModel, Model
from ..model.storage import ModelError
from .detection.refiner import face_score, refine_pose, turned
from .landmarks.cascade import judge
from .landmarks.crop import Crop, crop_around, is_lit, sample_depth
from .landmarks.starts import aligned_starts
from .landmarks.views import locate, view_yaw
from .pose import evidence
from .pose.head import CATCH_UP, FIRST_FIT, KEEP_UP, NO_LANDMARKS, SETTLE, Head, new_head
from .pose.head_fit import Sight
from .pose.image_pose import depth_weight, fuse, image_rotation
from .pose.points import expected_view, face_points, place_points, seen_pose
from .shot import Shot
from .tracking.smoothing import OneEuro

# Votes lean towards a frontal face in the middle of the hair, so a head that shows no face is tried again.
# Yaw and pitch to the viewing ray, and metres to the side:
OTHER_STARTS = ((0, 0.7, 0), (0, -0.7, 0), (0.4, 0, 0.02), (-0.4, 0, -0.02), (0.9, 0, 0), (-0.9, 0, 0))
# A fringe or a veil of hair shifts the depth fit, so landmarks that score badly start again beside it.
OTHER_SHIFTS = np.array([(0, 1), (1, 0), (-1, 0), (0, -1)], np.float32) * np.float32(0.13 * FACE_SIZE)
HEAD_LIKE_MASS = 1.5
FIT_GAINS = 0.1  # the most that a fit usually adds to a depth score
NEW_FACE_STARTS = 2
TRACKING_SKIPS_STAGES = 2
GOOD_COVERAGE = 0.7  # with depth on this share of a face, the fit places the starts well
USABLE_IMAGE_SCORE = 0.3  # landmarks that score less are left out of the fit
NEGLIGIBLE_IMAGE_WEIGHT = 0.02
MAX_MEMORY = 60.0


class Pipeline:
    def __init__(self, model: Model) -> None:
        if not (model.detector and model.image_pose and model.image_verifier):
            raise ModelError("this model has only landmarks, so it serves `align` but cannot find faces")
        if model.landmarker.starts.shape[1] != COUNT:
            raise ModelError(f"finding faces needs a model of {COUNT} landmarks")
        self.forest, self.refiner, self.head_model, self.depth_verifier = model.detector
        self.landmarker, self.image_pose, self.image_verifier = (
            model.landmarker,
            model.image_pose,
            model.image_verifier,
        )

    def acquire(self, shot: Shot, rough_pose: Array, mass: float) -> Head | None:
        """The face near a rough pose, or None if there is none. More vote `mass` earns more tries."""
        window = window_around(shot.depth, shot.depth_lens, rough_pose)
        prior = evidence.vote_score(mass, rough_pose.item(2, 3))
        score, pose = self._refined(window, rough_pose.copy())
        for start in OTHER_STARTS if mass > HEAD_LIKE_MASS else ():
            if score < evidence.SURE_DEPTH_SCORE:
                other = self._refined(window, turned(rough_pose, *start))
                score, pose = other if other[0] > score else (score, pose)
        head = None
        if score + prior > evidence.LEAST_DEPTH_SCORE - FIT_GAINS:
            head = self._led_by_depth(shot, new_head(self.head_model, window, pose), prior)
        if mass > HEAD_LIKE_MASS and not (head and len(head.sight.landmarks) and head.confidence > 0.5):
            second = self._led_by_image(shot, new_head(self.head_model, window, rough_pose.copy()), prior)
            head = second if second and (not head or second.confidence > head.confidence) else head
        return head

    def _led_by_depth(self, shot: Shot, head: Head, prior: float) -> Head | None:
        head.fit(self.head_model, FIRST_FIT)
        depth_score = face_score(self.depth_verifier, head.window, head.pose) + prior
        if not depth_score >= evidence.LEAST_DEPTH_SCORE:
            return None
        image_score = self._look(shot, head, tracked=False)
        head.fit(self.head_model, SETTLE)
        head.confidence = evidence.confidence(depth_score, image_score, head.coverage, tracked=False)
        return head

    def _led_by_image(self, shot: Shot, head: Head, prior: float) -> Head | None:
        """Hair or a hand around a face can mislead the depth ferns, while the image still shows it."""
        image_score = self._look(shot, head, tracked=False)
        if image_score is None or image_score < evidence.IMAGE_BAR:
            return None
        head.fit(self.head_model, FIRST_FIT)
        return self._led_by_depth(shot, head, prior)

    def follow(self, shot: Shot, last: Head, expected_pose: Array) -> Head:
        """The same head a frame later. Its confidence says whether it is still there."""
        window = window_around(shot.depth, shot.depth_lens, expected_pose)
        head = Head(expected_pose.copy(), last.state.copy(), window, memory=min(last.memory + 2, MAX_MEMORY))
        head.fit(self.head_model, CATCH_UP)
        image_score = self._look(shot, head, tracked=True)
        head.fit(self.head_model, KEEP_UP)
        depth_score = face_score(self.depth_verifier, window, head.pose)
        head.confidence = evidence.confidence(depth_score, image_score, head.coverage, tracked=True)
        return head

    def _refined(self, window: Window, pose: Array) -> tuple[float, Array]:
        refine_pose(self.refiner, window, pose)
        return face_score(self.depth_verifier, window, pose), pose

    def _located(self, pixels: Array, starts: Array, rotation: Array, skipped: int) -> tuple[float, Array]:
        shape = locate(self.landmarker, pixels, starts, view_yaw(rotation), skipped)
        return judge(self.image_verifier, pixels, shape), shape

    def _look(self, shot: Shot, head: Head, tracked: bool) -> float | None:
        """Steps 2 to 6: give the head its landmarks. Returns their score, or None in the dark."""
        head.sight = Sight(NO_LANDMARKS, shot.image_lens, shot.depth_to_image)
        if shot.image is None:
            return None
        crop, guide, rotation = crop_head(self.head_model, shot, head)
        pixels = crop.pixels
        if not is_lit(pixels):
            return None
        if not tracked:
            weight = depth_weight(head.covariance[3:, 3:])
            if weight < 1 - NEGLIGIBLE_IMAGE_WEIGHT:
                rotation = fuse(rotation, image_rotation(self.image_pose, pixels), weight)
        starts = aligned_starts(self.landmarker, 1 if tracked else NEW_FACE_STARTS, rotation, guide)
        skipped = TRACKING_SKIPS_STAGES if tracked and head.coverage > GOOD_COVERAGE else 0
        score, shape = self._located(pixels, starts, rotation, skipped)
        for shift in OTHER_SHIFTS if head.coverage and not tracked else ():
            if score < evidence.SURE_IMAGE_SCORE:
                other = self._located(pixels, starts[:1] + shift, rotation, skipped)
                score, shape = other if other[0] > max(score, evidence.IMAGE_BAR) else (score, shape)
        if score > USABLE_IMAGE_SCORE:
            head.sight = Sight(crop.to_image(shape), shot.image_lens, shot.depth_to_image)
        return score

    def describe(
        self, shot: Shot, head: Head, identity: int, smoother: OneEuro | None = None, stamp: float = 0.0
    ) -> Face:
        pose, local = head.pose, face_points(self.head_model, head.state, head.pose, head.sight)
        if smoother:
            pose, local = smoother.update(pose, local, stamp)
        seen = seen_pose(pose, head.state, shot.depth_to_image)
        height, width = shot.image_size
        landmarks, points, visible = place_points(
            self.head_model, local, pose, seen, shot.image_lens, height, width, head.window
        )
        covariance = evidence.published_covariance(head.covariance, shot.depth_to_image)
        return Face(
            identity,
            head.confidence,
            seen[:, 3].copy(),
            seen[:, :3].copy(),
            covariance,
            landmarks,
            points,
            visible,
        )


def crop_head(model: HeadModel, shot: Shot, head: Head) -> tuple[Crop, Array, Array]:
    """The crop around a head, its landmarks there as the model expects them, and its rotation to the ray.

    This is the only registration that depth needs: over a face, it is a shift and a scale.
    """
    sight = Sight(NO_LANDMARKS, shot.image_lens, shot.depth_to_image)
    guide, rotation, x, y, scale = expected_view(model, head.state, head.pose, sight, head.window.lens)
    crop = crop_around(shot.image, guide)
    left, top = crop.origin.tolist()
    sample_depth(head.window.depth, x + scale * left, y + scale * top, scale * crop.step, crop.pixels[DEPTH])
    return crop, crop.from_image(guide), rotation


def is_sound(head: Head) -> bool:
    """Absurd input can drive a fit out of the numbers, or behind the camera."""
    return _is_sound(head.pose, head.state, head.covariance)


@kernel
def _is_sound(pose: Array, state: Array, covariance: Array) -> bool:
    return math.isfinite(pose.sum() + state.sum() + covariance.sum()) and pose[2, 3] > 0.1
