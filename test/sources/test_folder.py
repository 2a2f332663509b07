import struct
import zlib

import numpy as np
import pytest
from recordings import CAMERA_YAML, color, depth, save, write_folder

from rgbd_face_landmarks import Camera, Rig
from rgbd_face_landmarks.sources.folders.plain import read_folder

TRANSFORM = "rotation: [1, 0, 0, 0, 1, 0, 0, 0, 1]\ntranslation: [0.025, 0, 0]\n"


def test_frames_come_in_the_order_of_their_numbers(tmp_path):
    frames = list(read_folder(write_folder(tmp_path / "my café", (10, 9, 100))))
    assert [frame.stamp for frame in frames] == [0, 1 / 30, 2 / 30]
    for frame, number in zip(frames, (9, 10, 100), strict=True):
        assert np.array_equal(frame.image, color(number)) and np.array_equal(frame.depth, depth(number))
        assert frame.camera.fx == 52.5


def test_other_names_and_stray_files(tmp_path):
    save(tmp_path / "RGB" / "Color_7.PNG", np.dstack([color(7), np.full((48, 64), 255, np.uint8)]))
    save(tmp_path / "Depth" / "depth_0007.tiff", depth(7).astype(np.float32) / 1000)
    for stray in ("RGB/._Color_7.PNG", "RGB/Thumbs.db", "Depth/.DS_Store"):
        (tmp_path / stray).write_text("x")
    (tmp_path / "Camera.YML").write_text(CAMERA_YAML)
    (frame,) = read_folder(tmp_path)
    assert np.array_equal(frame.image, color(7)) and np.allclose(frame.depth * 1000, depth(7))


def test_a_missing_image_does_not_shift_the_others(tmp_path, caplog):
    (write_folder(tmp_path) / "color" / "1.png").unlink()
    (tmp_path / "stamps.txt").write_text("5.0\r\n5.5\r\n\r\n6.25\r\n")
    frames = read_folder(tmp_path)
    assert [frame.stamp for frame in frames] == [5.0, 6.25]
    assert np.array_equal(frames[1].image, color(2)) and np.array_equal(frames[1].depth, depth(2))
    assert "1.png" in caplog.text


def test_names_that_are_times_keep_their_order(tmp_path):
    for name, number in (("10.5", 2), ("10.25", 1), ("10.125", 0), ("11.0", 3)):
        save(tmp_path / "depth" / f"{name}.png", depth(number))
    (tmp_path / "camera.yaml").write_text(CAMERA_YAML)
    assert all(
        np.array_equal(frame.depth, depth(number)) for number, frame in enumerate(read_folder(tmp_path))
    )


def test_unregistered_depth(tmp_path):
    (write_folder(tmp_path) / "depth_camera.yaml").write_text(CAMERA_YAML.replace("52.5", "58") + TRANSFORM)
    rig = read_folder(tmp_path)[0].camera
    assert isinstance(rig, Rig) and (rig.depth_camera.fx, rig.translation[0]) == (58, 0.025)
    alone = read_folder(tmp_path, color=False)[0]
    assert alone.image is None and isinstance(alone.camera, Camera) and alone.camera.fx == 58


def png_header(width, height):
    chunks = [b"IHDR" + struct.pack(">IIBBBBB", width, height, 16, 0, 0, 0, 0), b"IDAT"]
    packed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(packed)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda folder: (folder / "camera.yaml").unlink(), "has no camera.yaml"),
        (lambda folder: (folder / "depth_camera.yaml").write_text(CAMERA_YAML), "rotation is missing"),
        (lambda folder: (folder / "stamps.txt").write_text("1\n2\n"), "2 stamps for 3 depth images"),
        (lambda folder: (folder / "stamps.txt").write_text("1e18\n2e18\n3e18\n"), "in seconds"),
        (lambda folder: save(folder / "color" / "01.jpg", color(1)), "have the same frame number"),
        (lambda folder: save(folder / "depth" / "1.png", color(1)), "1.png: depth must be one channel"),
        (lambda folder: save(folder / "color" / "1.png", color(1)[::2, ::2]), "32x24, but its calibration"),
        (lambda folder: (folder / "depth" / "1.png").write_bytes(b""), "1.png: .* not a PNG"),
        (lambda folder: (folder / "depth" / "1.png").write_bytes(png_header(9000, 9000)), "past the limit"),
    ],
)
def test_a_bad_folder_names_the_cause(tmp_path, spoil, cause):
    spoil(write_folder(tmp_path))
    with pytest.raises(ValueError, match=cause):
        list(read_folder(tmp_path))


def test_real_folders(eval_data):
    frames = read_folder(eval_data / "standing")
    assert len(frames) == 20 and frames[0].image.shape == (480, 640, 3) and frames[0].depth.dtype == np.uint16
