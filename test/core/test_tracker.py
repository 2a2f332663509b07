"""The public interface, on the bundled clip, whose true poses follow from how it was rendered."""

import subprocess
import sys

import cv2
import numpy as np
import pytest
from scenes import arrays, clip

from rgbd_face_landmarks import Camera, FaceTracker, ModelError, Rig
from rgbd_face_landmarks.base.geometry.rotations import from_angles
from rgbd_face_landmarks.model.stages import Model

NEAR, FAR = (-0.17, -0.05, 0.78), (0.33, -0.12, 1.2)


@pytest.mark.parametrize("lit", [True, False])
def test_both_people_are_followed_with_their_true_poses(tracker, lit):
    for index, frame in enumerate(clip()):
        near, far = tracker.track(frame.image if lit else None, frame.depth, frame.camera, frame.stamp)
        swing, nod = np.sin(2 * np.pi * index / 45), np.cos(2 * np.pi * index / 45)
        assert (near.id, far.id) == (1, 2)
        assert near.position == pytest.approx(NEAR, abs=0.008)
        assert far.position == pytest.approx(np.add(FAR, (0.02 * swing, 0, 0)), abs=0.01)
        assert (near.yaw, near.pitch, near.roll) == pytest.approx(
            (0.2 + 0.55 * swing, 0.12 * nod, 0.08 * swing), abs=0.07
        )


def test_a_faces_fields_agree(tracker):
    frame = clip()[11]  # turned 43 degrees to the person's left
    face = tracker.detect(*arrays(frame))[0]
    assert frame.camera.project(face.points) == pytest.approx(face.landmarks)
    assert face.points[27] == pytest.approx(face.position, abs=0.004)
    assert face.rotation == pytest.approx(from_angles(face.yaw, face.pitch, face.roll), abs=1e-6)
    assert face.covariance == pytest.approx(face.covariance.T)
    assert np.linalg.eigvalsh(face.covariance).min() > 0
    assert face.visible[[2, 30, 36, 48]].all()
    assert not face.visible[14:17].any()
    assert 0.9 < face.confidence <= 1


def test_arrays_of_any_layout_give_the_same_faces(tracker):
    image, depth, camera = arrays(clip()[0])
    expected = tracker.detect(image, depth, camera)
    locked = np.frombuffer(image.tobytes(), np.uint8).reshape(image.shape)
    metres = np.where(depth > 0, depth / 1000, np.nan)
    for variant in [
        (image[..., ::-1], metres),
        (np.dstack([image, image[..., :1]]), metres.astype(">f4")),
        (locked, depth.astype(">u2")),
        (np.asfortranarray(image), np.repeat(depth, 2, axis=1)[:, ::2]),
    ]:
        for face, other in zip(expected, tracker.detect(*variant, camera), strict=True):
            assert other.landmarks == pytest.approx(face.landmarks)


def test_grey_and_infrared_of_any_gain_give_nearly_the_same_faces(tracker):
    image, depth, camera = arrays(clip()[0])
    expected, grey = tracker.detect(image, depth, camera)[0], cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    for variant in (grey, (grey / 255.0) ** 2 * 1023, (grey / 255.0) ** 2 * 65535):
        face = tracker.detect(variant.astype(np.uint8 if variant is grey else np.uint16), depth, camera)[0]
        assert np.abs(face.landmarks - expected.landmarks)[17:].mean() < 0.7


def test_a_rig_gives_results_in_the_image_cameras_frame(tracker):
    image, depth, camera = arrays(clip()[0])
    expected = tracker.detect(image, depth, camera)[0]
    # A larger, distorted image camera in the same place, turned by 6 degrees.
    large, turn = Camera(900, 900, 640, 400, (0.1, -0.1)), cv2.Rodrigues(np.array([0.1, 0, 0.02]))[0]
    places = camera.project(large.rays(np.dstack(np.indices((800, 1280))[::-1])) @ turn).astype(np.float32)
    seen = cv2.remap(image, places[..., 0].copy(), places[..., 1].copy(), cv2.INTER_LINEAR)
    rig = Rig(large, camera, turn)
    face = tracker.detect(seen, depth, rig)[0]
    assert face.position == pytest.approx(turn @ expected.position, abs=0.002)
    assert np.linalg.norm(face.points - expected.points @ turn.T, axis=1)[17:].mean() < 0.0015
    assert tracker.detect(None, depth, rig)[0].position == pytest.approx(NEAR, abs=0.008)


def test_align_agrees_with_detect(tracker):
    image, depth, camera = arrays(clip()[5])
    face = tracker.detect(image, depth, camera)[0]
    for given in (None, depth):
        points = tracker.align(image, np.add(face.box, (4, -4, 5, 3)), given)
        assert np.linalg.norm(points - face.landmarks, axis=1)[17:].mean() < 1.8


def test_limits_keep_the_nearest(model):
    for settings in ({"max_faces": 1}, {"max_distance": 1.0}):
        (face,) = FaceTracker(model, **settings).detect(*arrays(clip()[0]))
        assert face.position == pytest.approx(NEAR, abs=0.008)


def test_results_are_the_callers_own(tracker):
    first = tracker.track(*arrays(clip()[0]), 0.0)[0]
    kept = first.points.copy()
    first.position[:] = first.rotation[:] = 99
    assert tracker.track(*arrays(clip()[1]), 0.033)[0].position == pytest.approx(NEAR, abs=0.008)
    assert (first.points == kept).all()


IMAGE, DEPTH, CAMERA = np.zeros((48, 64, 3), np.uint8), np.zeros((48, 64), np.uint16), Camera(50, 50, 32, 24)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda t: t.detect(IMAGE / 255, DEPTH, CAMERA), "image must be"),
        (lambda t: t.detect(IMAGE, DEPTH.astype(np.uint8), CAMERA), "uint16 millimetres or float metres"),
        (lambda t: t.detect(None, None, CAMERA), "both be None"),
        (lambda t: t.detect(IMAGE, DEPTH[:24], CAMERA), "registered"),
        (lambda t: t.detect(None, DEPTH[:0], CAMERA), "64x0"),
        (lambda t: t.detect(None, np.broadcast_to(np.uint16(1), (9000, 9000)), CAMERA), "9000x9000"),
        (lambda t: t.detect(None, DEPTH + 900.0, CAMERA), "millimetres"),
        (lambda t: t.detect(IMAGE, DEPTH, np.eye(3)), "Camera or a Rig"),
        (lambda t: t.track(IMAGE, DEPTH, CAMERA, np.nan), "stamp"),
        (lambda t: t.align(IMAGE, (30, 10, 10, 30)), "left, top, right, bottom"),
        (lambda t: t.align(IMAGE, (100, 10, 120, 30)), "outside"),
        (lambda t: t.align(None, (10, 10, 30, 30), DEPTH), "needs an image"),
        (lambda t: FaceTracker(t.model, max_faces=0), "max_faces"),
    ],
)
def test_unusable_input_names_its_cause(tracker, call, cause):
    with pytest.raises(ValueError, match=cause):
        call(tracker)


def test_a_landmarks_only_model_aligns_but_does_not_detect(model):
    tracker = FaceTracker(Model(model.landmarker))
    assert tracker.align(clip()[0].image, (150, 185, 245, 285)).shape == (68, 2)
    with pytest.raises(ModelError, match="only landmarks"):
        tracker.detect(*arrays(clip()[0]))


def test_nothing_compiles_and_no_training_code_loads_after_the_constructor():
    script = """
import sys, numpy as np
from rgbd_face_landmarks import FaceTracker, Rig
from rgbd_face_landmarks.base.compiling import dispatch
from rgbd_face_landmarks.cli.options import DEMO_CLIP
from rgbd_face_landmarks.sources.folders.plain import read_folder
frames, tracker = list(read_folder(DEMO_CLIP))[:8], FaceTracker()
def refuse(function, types):
    raise SystemExit(f"{function} was not ready for {types}")
dispatch._widened = refuse
for stamp, frame in enumerate(frames):
    image = (frame.image, frame.image[..., ::-1], frame.image[..., 0].astype("u2"), None)[stamp % 4]
    depth = (frame.depth, np.asfortranarray(frame.depth / 1000), frame.depth.astype("f4") / 1000)[stamp % 3]
    camera = (frame.camera, Rig(frame.camera, frame.camera))[stamp % 2]
    assert len(tracker.track(image, depth, camera, stamp)) == len(tracker.detect(image, depth, camera)) == 2
    assert tracker.detect(None, depth[:1, :1], camera) == []
    tracker.align(frame.image[::2, ::2], (5, 5, 60, 60), depth[::2, ::2])
image, depth, camera = frames[0].image, frames[0].depth, frames[0].camera
for shot in [(image, depth), (image, None), (image, 4 * depth), (image, 0 * depth),
             (image[::-1], depth[::-1])]:
    tracker.reset()
    for n in range(20):
        tracker.track(*(shot if n < 18 else (0 * image, 0 * depth)), camera, n / 30, camera_pose=np.eye(4))
assert not [name for name in sys.modules if name.startswith("rgbd_face_landmarks.training")]
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
