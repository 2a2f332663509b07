import codecs
from contextlib import suppress

import cv2
import numpy as np
import pytest
from recordings import BIWI_CAL, CAMERA_YAML, damaged

from rgbd_face_landmarks import Camera
from rgbd_face_landmarks.sources.calibration.files import read_biwi_calibration, read_camera_file

CAMERA = Camera(52.5, 53.5, 31.5, 23.5, (0.1, -0.2, 0.001, 0.002, 0.05))
CLEAN = CAMERA_YAML.encode()


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "camera.yaml").write_bytes(content)
        return read_camera_file(tmp_path / "camera.yaml")

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        codecs.BOM_UTF8 + CLEAN.replace(b"\n", b"\r\n"),
        b"\n# caf\xc3\xa9\n" + CLEAN.replace(b"\n", b"  \n\n"),
        CLEAN.upper(),
        CLEAN.replace(b"0.001", b"1e-3").replace(b"52.5", b"'52.5'"),
        CLEAN.replace(b"distortion_model: plumb_bob\n", b""),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_camera(read, content):
    assert read(content)[:2] == (CAMERA, (64, 48))


def test_a_file_that_opencv_wrote(tmp_path):
    file = cv2.FileStorage(str(tmp_path / "c.yaml"), cv2.FILE_STORAGE_WRITE)
    file.write("camera_matrix", np.array([[52.5, 0, 31.5], [0, 53.5, 23.5], [0, 0, 1]]))
    file.write("distortion_coefficients", np.array([CAMERA.distortion]))
    file.release()
    assert read_camera_file(tmp_path / "c.yaml")[:2] == (CAMERA, None)


def test_equidistant_is_a_fisheye(read):
    assert read(CLEAN.replace(b"plumb_bob", b"equidistant").replace(b", 0.05]", b"]")).camera.fisheye


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "expected the keys"),
        (CAMERA_YAML.encode("utf-16"), "save it as UTF-8"),
        (CLEAN.replace(b"camera_matrix", b"camera_matrx"), "camera_matrix is missing"),
        (
            CLEAN.replace(b"distortion_coefficients", b"distortion_coeficients"),
            "distortion_coefficients is missing",
        ),
        (CLEAN.replace(b"52.5", b"52,5"), "expected 9 numbers, found 10"),
        (CLEAN.replace(b"52.5", b".nan"), "'.nan' is not a number"),
        (CLEAN.replace(b"52.5", b"0"), "is the camera calibrated"),
        (CLEAN.replace(b"0.0, 31.5", b"0.0, 0").replace(b"0.0, 0.0, 1.0", b"31.5, 23.5, 1"), "row by row"),
        (CLEAN.replace(b"plumb_bob", b"omni"), "distortion_model must be one of"),
        (CLEAN.replace(b"  rows: 1", b"\trows: 1"), r"camera.yaml:10: not valid YAML"),
        (CLEAN.replace(b"0.1, -0.2, 0.001, 0.002, 0.05", b"0,1, -0,2, 0,001, 0,002, 0,05"), "distortion"),
        (b"camera_matrix: " + b"[" * 5000, "not valid YAML"),
        (CLEAN + b"#" * 70_000, "larger than the limit"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(read, content, cause):
    with pytest.raises(ValueError, match=cause) as error:
        read(content)
    assert "camera.yaml" in str(error.value)


def test_biwi_calibration_is_a_rig_in_metres(tmp_path):
    (tmp_path / "depth.cal").write_text(BIWI_CAL.format(575.8, 0))
    (tmp_path / "rgb.cal").write_text(BIWI_CAL.format(517.7, -24).replace("\n", " \r\n"))
    rig = read_biwi_calibration(tmp_path / "depth.cal", tmp_path / "rgb.cal").camera
    assert (rig.depth_camera.fx, rig.image_camera.fx) == (575.8, 517.7)
    assert rig.translation.tolist() == [-0.024, 0, 0]


def test_a_bad_biwi_calibration_names_its_line(tmp_path):
    (tmp_path / "depth.cal").write_text(BIWI_CAL.format(575.8, "2,5"))
    with pytest.raises(ValueError, match=r"depth.cal:11: '2,5' is not a number; write decimals with a point"):
        read_biwi_calibration(tmp_path / "depth.cal")


def test_damaged_files_give_a_finite_camera_or_a_value_error(read):
    rng = np.random.default_rng(0)
    for _ in range(300):
        with suppress(ValueError):
            assert np.isfinite(read(damaged(CLEAN, rng)).camera.lens).all()
