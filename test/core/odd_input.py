"""Seeded odd input through every run-time kernel. test_odd_input.py runs this with bounds checking on."""

import sys
from pathlib import Path

import numpy as np
import pytest

from rgbd_face_landmarks import Camera, FaceTracker, Rig
from rgbd_face_landmarks.base.geometry.rotations import from_vector
from rgbd_face_landmarks.base.kernels import kernel
from rgbd_face_landmarks.base.vectors import counting, load, total
from rgbd_face_landmarks.engine.pipeline import settle
from rgbd_face_landmarks.engine.shot import checked_shot
from rgbd_face_landmarks.engine.starts import at_track

sys.path.insert(0, str(Path(__file__).parent.parent))
from scenes import clip, moved


def odd_frame(rng):
    image, depth = moved(
        clip()[rng.integers(45)], *rng.normal(0, rng.choice([5, 200]), 2), rng.choice([0.4, 1, 1, 3])
    )
    kind = rng.integers(12)
    if kind == 0:
        depth = rng.integers(0, rng.choice([2, 1500, 65536]), depth.shape, dtype=np.uint16)
    elif kind == 1:
        depth[:] = rng.choice([0, 1, 300, 65535])
    elif kind == 2:
        odd = rng.choice([np.nan, np.inf, -np.inf, -1, 1e38, 1e-30], depth.shape)
        depth = np.where(rng.random(depth.shape) < rng.random(), odd, depth / 1000)
    elif kind == 3:
        rows, columns = (
            slice(start, start + rng.choice([1, 2, 3, 4, 5, 40, 150])) for start in rng.integers(100, 250, 2)
        )
        image, depth = image[rows, columns], depth[rows, columns]
    elif kind == 4:
        image, depth = image[::-1, ::2], depth[::-1, ::2]
    elif kind == 5:
        image = rng.integers(0, rng.choice([1, 2, 65536]), depth.shape, dtype=np.uint16)
    image.flags.writeable = depth.flags.writeable = False
    return None if kind == 6 else image, None if kind == 7 else depth


def odd_camera(rng):
    focal = rng.choice([10, 60, 525, 525, 5000, 100_000], 2)
    centre = rng.choice([-100_000, 0, 320, 240, 100_000], 2)
    distortion = rng.normal(0, rng.choice([0, 0.1, 1000]), 8)
    return Camera(*focal, *centre, distortion, fisheye=rng.random() < 0.3)


def check(faces):
    for face in faces:
        numbers = (
            face.position,
            face.rotation,
            face.covariance,
            face.landmarks,
            face.points,
            face.quaternion,
            face.velocity,
            face.angle_to_camera,
            *(
                value
                for value in (face.eye_openness, face.mouth_centre, face.pupils, face.gaze)
                if value is not None
            ),
        )
        assert all(np.isfinite(part).all() for part in numbers), face
        assert 0 <= face.confidence <= 1
    return len(faces)


@kernel
def overrun(values):
    return total(load(values, counting(0)))


def main(seed, rounds):
    with pytest.raises(IndexError):
        overrun(np.zeros(15))
    rng, tracker, usual = np.random.default_rng(seed), FaceTracker(min_confidence=0), clip()[0].camera
    stamp, found, refused = 0.0, 0, 0
    for _ in range(rounds):
        image, depth = odd_frame(rng)
        turn = from_vector(rng.normal(0, rng.choice([0.01, 2]), 3))
        camera = (usual, usual, odd_camera(rng), Rig(odd_camera(rng), usual, turn, rng.normal(0, 0.3, 3)))[
            rng.integers(4)
        ]
        stamp += rng.choice([0.033, 0.033, 0.033, 0, 1e-9, -1, 1e9])
        corner = rng.uniform(-300, 0, 2)
        try:
            found += check(tracker.track(image, depth, camera, stamp)) + check(
                tracker.detect(image, depth, camera)
            )
        except ValueError as error:
            assert "millimetres" in str(error)
            refused += 1
            continue
        # The search seldom lands on nonsense, so the later steps are also sent there directly.
        pose = np.column_stack(
            [from_vector(rng.normal(0, 2, 3)), rng.normal(0, rng.choice([0.01, 1, 1e6]), 3)]
        )
        for track in tracker._stream.tracks.live:
            model, shot = tracker._stream.model, checked_shot(image, depth, camera)
            settle(model, shot, at_track(model, shot, track.head, pose, 0.0), track.head)
        if image is not None:
            box = (*corner, *rng.uniform(0, rng.choice([1, 700, 30_000]), 2))
            assert np.isfinite(tracker.align(image, box, depth)).all()
    assert found > rounds / 4 and refused < rounds / 10, (found, refused)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
