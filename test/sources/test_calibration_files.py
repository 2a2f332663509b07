import codecs
import json
from contextlib import suppress

import cv2
import numpy as np
import pytest
from recordings import BIWI_CAL, CAMERA_YAML, damaged

from rgbd_face_landmarks import Camera
from rgbd_face_landmarks.sources.calibration.files import (
    read_biwi_calibration,
    read_camera_file,
    read_camera_files,
)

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


K, D = "52.5, 0, 31.5, 0, 53.5, 23.5, 0, 0, 1", "0.1, -0.2, 0.001, 0.002, 0.05"
ECHO = (
    "header:\n  stamp:\n    sec: 5\n    nanosec: 7\n  frame_id: c\nheight: 48\nwidth: 64\n"
    f"distortion_model: plumb_bob\nd:, {D}\nk:, {K}\n"
    "binning_x: 0\nroi:\n  x_offset: 0\n  height: 0\n  do_rectify: false\n---\n"
).replace(", ", "\n- ")
OST = (
    "# oST version 5.0 parameters\n\n\n[image]\n\nwidth\n64\n\nheight\n48\n\n[narrow_stereo/left]\n\n"
    "camera matrix\n52.5 0 31.5\n0 53.5 23.5\n0 0 1\n\ndistortion\n0.1 -0.2 0.001 0.002 0.05\n\n"
    "rectification\n1 0 0\n0 1 0\n0 0 1\n\nprojection\n50 0 31 0\n0 50 23 0\n0 0 1 0\n"
)
KALIBR = """\
cam0:
  camera_model: pinhole
  distortion_coeffs: [0.1, -0.2, 0.001, 0.002, 0.05]
  distortion_model: radtan
  intrinsics: [52.5, 53.5, 31.5, 23.5]
  resolution: [64, 48]
  rostopic: /ir/image_raw
"""
LISTING = """\
 Intrinsic of "Color" / 64x48 / {YUYV/RGB8}
  Width:      \t64
  Height:     \t48
  PPX:        \t31.5
  PPY:        \t23.5
  Fx:         \t52.5
  Fy:         \t53.5
  Distortion: \tInverse Brown Conrady
  Coeffs:     \t0.1  \t-0.2  \t0.001  \t0.002  \t0.05
  FOV (deg):  \t62.7 x 48.3

"""
SDK = {"width": 64, "height": 48, "fx": 52.5, "fy": 53.5, "ppx": 31.5, "ppy": 23.5}
TURN = [[0, -1, 0, 0.015], [1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]


@pytest.mark.parametrize(
    "text",
    [
        ECHO,
        "WARNING: topic [/c] does not appear to be published yet\n"
        + "".join(ECHO.replace("nanosec: 7", f"nanosec: {number}") for number in range(500))
        + "A message was lost!!!\n\ttotal count change:1\n\ttotal count: 1---\n"
        + ECHO[:150],
        f"height: 48\nwidth: 64\nD: [{D}]\nK: [{K}]\n---",
        OST,
        KALIBR,
        LISTING,
        json.dumps(
            {"color": SDK | {"model": "distortion.inverse_brown_conrady", "coeffs": CAMERA.distortion}}
        ),
    ],
    ids=["echo", "long echo", "ROS 1 echo", "ost", "Kalibr", "rs-enumerate-devices", "pyrealsense2"],
)
def test_other_tools_files_give_the_same_camera(read, text, caplog):
    for content in (text.encode(), codecs.BOM_UTF8 + text.replace("\n", " \r\n").encode()):
        assert read(content)[:2] == (CAMERA, (64, 48))
    assert not caplog.text
    rng = np.random.default_rng(0)
    for _ in range(60):
        with suppress(ValueError):
            assert np.isfinite(read(damaged(text.encode()[:800], rng)).camera.lens).all()


def test_files_without_distortion(tmp_path):
    columns = [52.5, 0, 0, 0, 53.5, 0, 31.5, 23.5, 1]
    texts = {
        "open3d.json": json.dumps(
            {"width": 64, "height": 48, "intrinsic_matrix": columns, "depth_scale": 4000}, indent="\t"
        ),
        "viewer.json": json.dumps(
            {
                f"rectified.{n}.{key}": str(value if n == 0 else 0)
                for key, value in SDK.items()
                for n in (0, 1)
            }
        ),
        "snapshot.csv": "Frame Info: \nType,Color\nResolution x,64\nResolution y,48\n\nIntrinsic:,\n"
        "Fx,52.5\nFy,53.5\nPPx,31.5\nPPy,23.5\nDistorsion,Brown Conrady\n",
        "resaved.csv": '"Frame Info: ";\n"Fx";52.5\n"Fy";53.5\n"PPx";31.5\n"PPy";23.5\n',
        "bare.txt": "52.5 0 31.5\n0 53.5 23.5\n0 0 1\n",
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
        assert read_camera_file(tmp_path / name).camera == Camera(52.5, 53.5, 31.5, 23.5)
    assert read_camera_file(tmp_path / "open3d.json").depth_scale == 0.00025


@pytest.mark.parametrize(
    ("text", "image", "depth"),
    [
        (KALIBR + KALIBR.replace("cam0", "cam1") + f"  T_cn_cnm1: {TURN}", "cam1", "cam0"),
        (
            LISTING.replace("Color", "Depth") + LISTING + 'Extrinsic from "Color"\t  To\t  "Depth" :\n'
            " Rotation Matrix:\n   0   1   0\n  -1   0   0\n   0   0   1\n\n"
            " Translation Vector: 0  0.015  0\n",
            "Color/64x48",
            "Depth/64x48",
        ),
    ],
)
def test_several_cameras_are_listed_and_make_a_rig(tmp_path, text, image, depth):
    (file := tmp_path / "rig.txt").write_text(text)
    with pytest.raises(ValueError, match=rf"several cameras.*\n  {depth}.*\n  {image}"):
        read_camera_file(file)
    np.testing.assert_allclose(
        read_camera_files(f"{file}:{image}", f"{file}:{depth}").depth_to_image, TURN, atol=1e-12
    )


def test_the_files_of_kinect2_bridge(tmp_path):
    def write(name, **matrices):
        file = cv2.FileStorage(str(tmp_path / f"calib_{name}.yaml"), cv2.FILE_STORAGE_WRITE)
        for key, matrix in matrices.items():
            file.write(key, np.array(matrix, float))
        file.release()
        return tmp_path / f"calib_{name}.yaml"

    rest = {"distortionCoefficients": [CAMERA.distortion], "rotation": np.eye(3), "projection": np.eye(4)}
    write("pose", rotation=np.array(TURN)[:3, :3], translation=np.array(TURN)[:3, 3:], essential=np.eye(3))
    files = read_camera_files(
        write("color", cameraMatrix=[[1060, 0, 956], [0, 1058, 519], [0, 0, 1]], **rest),
        write("ir", cameraMatrix=[[367, 0, 244], [0, 366, 207], [0, 0, 1]], **rest),
    )
    assert (files.image.size, files.depth.size, files.depth_to_image.tolist()) == (
        (1920, 1080),
        (512, 424),
        TURN,
    )
    assert files.depth.camera == Camera(367, 366, 244, 207, CAMERA.distortion)


def test_no_key_is_passed_over_in_silence(read, caplog):
    read(CLEAN + b"skew: 3\n")
    assert "not used: skew" in caplog.text
    with pytest.raises(ValueError, match="distortion_coefficients and D mean the same, but differ"):
        read(CLEAN + b"D: [0, 0, 0, 0]\n")
    with pytest.raises(ValueError, match="not 'omni'"):
        read(KALIBR.replace("pinhole", "omni").encode())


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
