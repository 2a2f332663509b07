from dataclasses import replace

import numpy as np
import pytest
import wire

from rgbd_face_landmarks import Camera, Rig
from rgbd_face_landmarks.sources.calibration.camera_info import CameraInfo
from rgbd_face_landmarks.sources.messages.assembler import FrameAssembler, StreamSettings
from rgbd_face_landmarks.sources.messages.registration import NotCalibrated
from rgbd_face_landmarks.sources.messages.topics import info_topic, is_rectified

SIZE = (64, 48)
COLOR = Camera(52.0, 52.0, 31.5, 23.5, (0.1, -0.2, 0, 0, 0))
DEPTH = Camera(58.0, 58.0, 30.0, 24.0)
BASELINE = (-0.05, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0)
WALL = np.full(SIZE[::-1], 1500, np.uint16)


class Bench:
    def __init__(
        self,
        frames=("rgb", "rgb"),
        topics=("rgb/image_raw", "depth_registered/image_raw"),
        infos=True,
        **settings,
    ):
        self.frames, self.warnings = frames, []
        self.assembler = FrameAssembler(*topics, StreamSettings(**settings), self.warnings.append)
        self.calibration = self.assembler.calibration
        if infos:
            self.calibration.add_image_info(wire.info(COLOR, SIZE, frame=frames[0]))
            self.calibration.add_depth_info(wire.info(DEPTH, SIZE, frame=frames[1]))

    def frame(self, depth=WALL, size=SIZE):
        self.assembler.add_image(wire.image(np.zeros(size[::-1], np.uint8), "mono8", frame=self.frames[0]), 0)
        encoding = "16UC1" if depth.dtype == np.uint16 else "32FC1"
        return self.assembler.decode(
            self.assembler.add_depth(wire.image(depth, encoding, frame=self.frames[1]), 0)
        )


def test_registered_depth_uses_the_colour_camera_whatever_its_own_info_says():
    frame = Bench().frame()
    assert (frame.camera, frame.frame_id, frame.stamp) == (COLOR, "rgb", 1.0)


def test_equal_frame_ids_do_not_overrule_two_fields_of_view():
    topics = ("rgb/image_raw", "depth/image_raw")
    bench = Bench(topics=topics)
    assert bench.frame().camera == Rig(COLOR, DEPTH) and "another field of view" in bench.warnings[0]
    assert Bench(topics=topics, registration="registered").frame().camera == COLOR


def test_the_users_calibrations_are_used_whatever_the_messages_say():
    other = replace(DEPTH, fx=70.0)
    given, bench = CameraInfo.from_message(wire.info(other, SIZE)), Bench()
    bench.calibration.overrule(None, given)
    assert bench.frame().camera == Rig(COLOR, other)
    # A better calibration of the image also holds for depth that is registered to it.
    bench = Bench(topics=("rgb/image_raw", "depth/image_raw"))
    bench.calibration.add_depth_info(wire.info(COLOR, SIZE))
    bench.calibration.overrule(given, None)
    assert bench.frame().camera == other and not bench.warnings


def test_a_matrix_for_another_size_is_pointed_out():
    bench = Bench()
    bench.calibration.add_image_info(wire.info(Camera(26, 26, 16, 12), SIZE))
    bench.frame()
    assert "another size, about 32x24" in bench.warnings[0]


@pytest.mark.parametrize("units_a_millimetre", [4, 5, 10])
def test_depth_in_fractions_of_a_millimetre_is_pointed_out(units_a_millimetre):
    bench = Bench()
    bench.frame(WALL * units_a_millimetre)
    assert "another unit" in bench.warnings[0]


def test_registered_depth_of_another_size():
    rig = Bench().frame(WALL[::2, ::2]).camera
    assert rig == Rig(COLOR, replace(COLOR, fx=26.0, fy=26.0, cx=15.5, cy=11.5))


@pytest.mark.parametrize("frames", [("rgb", "ir"), ("", ""), ("rgb", "")])
def test_unregistered_depth_is_never_taken_as_registered(frames):
    with pytest.raises(NotCalibrated, match="no transform"):
        Bench(frames).frame()


def test_the_transform_comes_from_tf_static_and_follows_it():
    bench = Bench(("rgb", "ir"))
    for shift in (-0.05, -0.06):
        bench.assembler.transforms.add_static(wire.transforms(("/rgb", "/ir", (shift, *BASELINE[1:]))))
        assert bench.frame().camera == Rig(COLOR, DEPTH, translation=[shift, 0, 0])
    assert not bench.warnings


def test_extrinsics_may_come_on_tf_at_any_time():
    bench = Bench(("rgb", "ir"))
    with pytest.raises(NotCalibrated):
        bench.frame()
    assert bench.assembler.needs_tf
    bench.assembler.transforms.add(wire.transforms(("rgb", "ir", BASELINE), stamp=500))
    assert bench.frame().camera == Rig(COLOR, DEPTH, translation=BASELINE[:3]) and bench.assembler.needs_tf
    bench.assembler.transforms.add_static(wire.transforms(("rgb", "ir", BASELINE)))
    assert not bench.assembler.needs_tf


def test_a_frame_comes_with_its_pose_or_without_it_and_a_cause():
    bench = Bench(tracking_frame="odom")
    assert bench.frame().camera_pose is None and "'odom'" in bench.assembler.pose_problem
    for stamp in (0.5, 1.5):
        bench.assembler.transforms.add(wire.transforms(("odom", "rgb", (stamp, *BASELINE[1:])), stamp=stamp))
    assert bench.frame().camera_pose[0, 3] == 1 and bench.assembler.pose_problem is None


def test_the_image_alone():
    assembler = FrameAssembler("rgb/image", None, StreamSettings(), print)
    assembler.calibration.add_image_info(wire.info(COLOR, SIZE))
    message = wire.image(WALL, "mono16", stamp=1_700_000_000)
    message.header.stamp.nanosec = 123_456_789
    frame = assembler.decode(assembler.add_image(message, 0))
    assert (frame.depth, frame.camera, frame.stamp_ns) == (None, COLOR, 1_700_000_000_123_456_789)


def test_a_known_camera_without_tf_gets_its_nominal_transform_and_one_warning():
    bench = Bench(("kinect_rgb", "kinect_depth"))
    bench.frames = ("", "kinect_depth")  # this driver's images name no frame, but its camera_info does
    frames = [bench.frame(), bench.frame()]
    assert frames[1].camera.translation.tolist() == [-0.025, 0, 0] and frames[1].frame_id == "kinect_rgb"
    assert len(bench.warnings) == 1 and "nominal" in bench.warnings[0]


def test_an_uncalibrated_kinect2_is_pointed_out():
    bench = Bench(("kinect2_rgb_optical_frame", "kinect2_ir_optical_frame"))
    bench.assembler.transforms.add_static(wire.transforms((*bench.frames, (0, 0, 0, 0, 0, 0, 1))))
    bench.frame()
    assert "not been calibrated" in bench.warnings[0]


def test_overrides():
    assert Bench(("rgb", "ir"), registration="registered").frame().camera == COLOR
    assert Bench(depth_to_image=BASELINE).frame().camera == Rig(COLOR, DEPTH, translation=BASELINE[:3])
    with pytest.raises(NotCalibrated):
        Bench(registration="unregistered").frame()
    with pytest.raises(ValueError, match="unit quaternion"):
        Bench(depth_to_image=(0, 0, 0, 0, 0, 0, 0))


def test_rectified_images_are_not_undistorted_twice():
    plain = replace(COLOR, distortion=())
    assert Bench(topics=("qhd/image_color_rect", "registered/image_depth_rect")).frame().camera == plain
    assert Bench(topics=("qhd/image_color", "registered/image_depth_rect")).frame().camera == Rig(
        COLOR, plain
    )
    assert Bench(rectified="both").frame().camera == plain
    assert Bench(topics=("image_rect", "aligned_rect"), rectified="neither").frame().camera == COLOR


def test_depth_alone():
    assembler = FrameAssembler(None, "depth/image", StreamSettings(), print)
    assembler.calibration.add_depth_info(wire.info(DEPTH, SIZE))
    frame = assembler.decode(assembler.add_depth(wire.image(WALL, "16UC1", frame="ir"), 0))
    assert (frame.image, frame.camera, frame.frame_id) == (None, DEPTH, "ir")


def test_missing_and_wrong_camera_info():
    bench = Bench(infos=False)
    with pytest.raises(NotCalibrated, match="no camera info"):
        bench.frame()
    bench.calibration.add_image_info(replace(wire.info(COLOR, SIZE), k=np.zeros(9)))
    with pytest.raises(ValueError, match=r"rgb/camera_info: .*calibrated"):
        bench.frame()
    with pytest.raises(ValueError, match="is for 64x48, but the image is 64x36"):
        Bench().frame(size=(64, 36))


def test_distortion_goes_by_length_and_fisheye_by_name():
    eight = replace(COLOR, distortion=np.linspace(0.1, 0.8, 8))
    assert CameraInfo.from_message(wire.info(eight, SIZE)).camera(SIZE, False) == eight
    assert CameraInfo.from_message(wire.info(DEPTH, SIZE, model="equidistant")).camera(SIZE, False).fisheye


def test_region_of_interest_and_binning():
    message = replace(wire.info(DEPTH, SIZE), roi=wire.TYPES["RegionOfInterest"](10, 4, 20, 40, False))
    assert CameraInfo.from_message(message).camera((20, 10), False) == Camera(29.0, 29.0, 9.75, 9.75)


def test_depth_in_the_wrong_unit_is_pointed_out_and_can_be_scaled():
    bench = Bench()
    bench.frame(WALL.astype(np.float32))
    assert "wrong unit" in bench.assembler.unit_doubt and bench.warnings == [bench.assembler.unit_doubt]
    scaled = Bench(depth_scale=0.001)
    np.testing.assert_allclose(scaled.frame(WALL.astype(np.float32)).depth, 1.5, rtol=1e-6)
    assert not scaled.warnings


@pytest.mark.parametrize("depth", [WALL, WALL * 0, WALL / np.float32(1000), WALL * np.float32("inf")])
def test_ordinary_and_empty_depth_raise_no_doubt(depth):
    bench = Bench()
    bench.frame(depth)
    assert not bench.warnings


def test_topic_names():
    assert info_topic("/a/depth/image_raw/compressedDepth") == "/a/depth/camera_info"
    assert is_rectified("/sd/image_ir_rect/compressed") and not is_rectified("/rect/directional_image")
    assert is_rectified("/zed/rgb/color/rect/image") and not is_rectified("/d405/color/image_rect_raw")
