import struct
import zlib

import numpy as np
import pytest
from recordings import CAMERA_YAML, color, depth, save, write_folder

from rgbd_face_landmarks import Camera, Rig
from rgbd_face_landmarks.sources.folders.plain import read_folder
from rgbd_face_landmarks.sources.messages.assembler import StreamSettings
from rgbd_face_landmarks.sources.options import SourceOptions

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
    alone = read_folder(tmp_path, SourceOptions(depth_only=True))[0]
    assert alone.image is None and isinstance(alone.camera, Camera) and alone.camera.fx == 58


@pytest.mark.parametrize("name", ["{:.6f}", "frame_{:.6f}", "{:.0f}000"])
def test_each_stream_may_be_named_by_its_own_times(tmp_path, name):
    scale, warnings = 10**6 if name.endswith("000") else 1, []
    for number in range(5):
        time = 1305031102.175 + number / 30
        save(tmp_path / "depth" / f"{name.format((time - 0.012) * scale)}.png", depth(number))
        if number != 2:
            save(tmp_path / "rgb" / f"{name.format(time * scale)}.png", color(number))
    (tmp_path / "camera.yaml").write_text(CAMERA_YAML)
    frames = read_folder(tmp_path, warn=warnings.append)
    for frame, number in zip(frames, (0, 1, 3, 4), strict=True):
        assert np.array_equal(frame.image, color(number)) and np.array_equal(frame.depth, depth(number))
    assert frames[0].stamp_ns == 1305031102_175000000 and "1 of 5 depth images" in warnings[0]


def test_the_tum_benchmark_needs_no_options(tmp_path):
    save(tmp_path / "depth" / "1305031102.160407.png", np.full((480, 640), 5000, np.uint16))
    (tmp_path / "depth.txt").write_text("# depth maps\n# file: 'rgbd_dataset_freiburg1_xyz.bag'\n")
    (frame,) = read_folder(tmp_path)
    assert frame.camera == Camera(525, 525, 319.5, 239.5) and frame.depth[0, 0] == pytest.approx(1)


@pytest.mark.parametrize("kind", ["u2", ">u2", "i2", "i8", "f4", "f8"])
def test_depth_as_numpy_saves_it(tmp_path, kind):
    unit = 1000 if "f" in kind else 1
    np.save(write_folder(tmp_path, [0]) / "depth" / "0.npy", (depth(5) / unit).astype(kind)[..., None])
    (frame,) = read_folder(tmp_path)
    assert frame.depth.dtype in (np.uint16, np.float32) and np.allclose(frame.depth * unit, depth(5))


def test_options_hold_for_folders(tmp_path):
    (other := write_folder(tmp_path) / "other.yaml").write_text(CAMERA_YAML.replace("52.5", "58"))
    streams = StreamSettings(depth_to_image=(0.05, 0, 0, 0, 0, 0, 1), depth_scale=0.0002, rectified="image")
    frame = read_folder(tmp_path, SourceOptions(depth_camera_file=other, rate=10, streams=streams))[1]
    rig = frame.camera
    assert (rig.image_camera.distortion, rig.depth_camera.fx, rig.translation[0]) == ((), 58, 0.05)
    assert frame.stamp == 0.1 and np.allclose(frame.depth * 5000, depth(1))


def test_a_calibration_for_another_resolution_is_scaled_and_told(tmp_path):
    (write_folder(tmp_path) / "camera.yaml").write_text(
        "width: 128\nheight: 96\nK: [100,0,63.5,0,100,47.5,0,0,1]"
    )
    warnings = []
    assert read_folder(tmp_path, warn=warnings.append)[0].camera == Camera(50, 50, 31.5, 23.5)
    assert "128x96" in warnings[0]


def test_images_alone(tmp_path):
    save(tmp_path / "color" / "0.png", color(0))
    (frame,) = read_folder(tmp_path)
    assert frame.depth is None and np.array_equal(frame.image, color(0)) and frame.camera.cx == 31.5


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
        (
            lambda folder: save(folder / "color" / "1.png", color(1)[::2]),
            "is for 64x48, but the image is 64x24",
        ),
        (lambda folder: (folder / "depth" / "1.png").write_bytes(b""), "1.png: .* not a PNG"),
        (lambda folder: (folder / "depth" / "1.png").write_bytes(png_header(9000, 9000)), "the limit"),
        (lambda folder: (folder / "depth").rename(folder / "depth_raw"), "no depth/ folder; --image-only"),
        (lambda folder: np.save(folder / "depth" / "1.npy", np.array([None])), "1.npy: not a whole .npy"),
    ],
)
def test_a_bad_folder_names_the_cause(tmp_path, spoil, cause):
    spoil(write_folder(tmp_path))
    with pytest.raises(ValueError, match=cause):
        list(read_folder(tmp_path))


def test_real_folders(eval_data):
    frames = read_folder(eval_data / "standing")
    assert len(frames) == 20 and frames[0].image.shape == (480, 640, 3) and frames[0].depth.dtype == np.uint16
