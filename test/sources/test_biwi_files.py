import struct
from contextlib import suppress

import numpy as np
import pytest
from recordings import biwi_bytes, color, damaged, depth, write_biwi

from rgbd_face_landmarks import Camera, Rig
from rgbd_face_landmarks.sources.folders.biwi import read_biwi
from rgbd_face_landmarks.sources.folders.image_files import decode_biwi_depth


@pytest.mark.parametrize("share", [0, 0.05, 0.5, 1])
def test_depth_survives_the_run_length_coding(share):
    rng = np.random.default_rng(1)
    for shape in ((1, 1), (3, 7), (48, 64)):
        pixels = rng.integers(1, 9000, shape) * (rng.random(shape) < share)
        assert np.array_equal(decode_biwi_depth(biwi_bytes(pixels)), pixels)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "cut short"),
        (biwi_bytes(depth(0))[:-1], "cut short"),
        (struct.pack("<4i", -1, 480, 0, 0), "the limit"),
        (struct.pack("<4i", 4, 4, 17, 0), "damaged"),
        (struct.pack("<4i", 4, 4, -1, 1), "damaged"),
        (struct.pack("<2i", 4, 4) + bytes(1000), "damaged"),
    ],
    ids=range(6),
)
def test_bad_depth_is_refused(content, cause):
    with pytest.raises(ValueError, match=cause):
        decode_biwi_depth(content)


def test_damaged_depth_gives_an_image_or_a_value_error():
    rng, clean = np.random.default_rng(0), biwi_bytes(depth(0)[:6, :8])
    for _ in range(2000):
        with suppress(ValueError):
            assert decode_biwi_depth(damaged(clean, rng)).dtype == np.uint16


def test_a_sequence_keeps_its_gaps_and_is_not_registered(tmp_path):
    frames = read_biwi(write_biwi(tmp_path / "01", (3, 4, 9)))
    assert [frame.stamp for frame in frames] == [3 / 30, 4 / 30, 9 / 30]
    assert isinstance(frames[2].camera, Rig)
    assert np.array_equal(frames[2].image, color(9)) and np.array_equal(frames[2].depth, depth(9))


def test_without_colour_the_camera_is_the_depth_camera(tmp_path):
    frame = read_biwi(write_biwi(tmp_path / "01", with_color=False))[0]
    assert frame.image is None and frame.camera == Camera(57.5, 57.5, 32, 24, (0, 0, 0, 0))
