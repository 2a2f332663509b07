import os
from dataclasses import replace

import numpy as np
import pytest
from stand_ins import face_at

from rgbd_face_landmarks import Camera
from rgbd_face_landmarks.base.files import replacing
from rgbd_face_landmarks.drawing import draw_faces, to_picture

CAMERA = Camera(500, 500, 320, 240)


def test_a_replaced_file_keeps_its_permissions_and_links(tmp_path):
    (tmp_path / "real.npz").write_text("old")
    (tmp_path / "real.npz").chmod(0o600)
    (tmp_path / "link.npz").symlink_to("real.npz")
    with replacing(tmp_path / "link.npz") as temporary:
        temporary.write_text("new")
        assert temporary.suffix == ".npz" and (tmp_path / "real.npz").read_text() == "old"
    assert (tmp_path / "real.npz").read_text() == "new" and (tmp_path / "link.npz").is_symlink()
    assert (tmp_path / "real.npz").stat().st_mode & 0o777 == 0o600 and len(os.listdir(tmp_path)) == 2


def test_only_regular_files_are_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(ValueError, match="not a regular file"), replacing(tmp_path / "pipe"):
        pass


def test_every_landmark_is_drawn_where_it_is():
    face = face_at()
    face.landmarks = CAMERA.project(face.points)
    picture = draw_faces(np.zeros((480, 640, 3), np.uint8), [face], CAMERA)
    columns, rows = face.landmarks.round().astype(int).T
    assert picture[rows, columns].any(axis=1).all() and not picture[300:].any()


def test_a_face_far_outside_the_picture_leaves_only_its_label():
    face = face_at((50, 0, 0.07), landmarks=np.full((68, 2), 1e12))
    assert not draw_faces(np.zeros((480, 640, 3), np.uint8), [face], CAMERA)[:400].any()


@pytest.mark.filterwarnings("error")
def test_any_stream_becomes_a_picture():
    ramp = np.linspace(500, 4000, 64).reshape(8, 8).astype(np.uint16)
    metres = np.where(ramp > 3500, np.inf, ramp / 1000)
    metres[0, 0] = np.nan
    rgb = np.dstack([ramp // 16, ramp // 32, ramp // 64]).astype(np.uint8)
    for image, depth in (
        (ramp, None),
        (None, ramp),
        (None, metres),
        (rgb[..., ::-1], None),
        (rgb[..., 0], None),
    ):
        picture = to_picture(image, depth)
        assert picture.shape == (8, 8, 3) and picture.dtype == np.uint8 and picture.flags.c_contiguous
        assert np.ptp(picture) > 100 and not np.shares_memory(picture, rgb)


def test_pupils_and_gaze_are_drawn_only_where_they_are_known():
    camera, plain = Camera(500, 500, 100, 100), face_at(landmarks=np.full((68, 2), 100.0))
    seen = replace(plain, pupils=np.array([[40.0, 170], [60, 170]]), gaze=np.array([1.0, 0, 0]))
    without, picture = (
        draw_faces(np.zeros((200, 200, 3), np.uint8), [face], camera) for face in (plain, seen)
    )
    assert not without[160:].any()
    # The gaze is 0.15 m long, which is 75 pixels at 1 m.
    assert picture[170, 40].min() > 200 and picture[170, 125].any() and not picture[170, 145:].any()
