from dataclasses import replace

import numpy as np
import pytest
from geometry_msgs.msg import PoseStamped
from harness import PERIOD, assert_same_track
from rgbd_face_landmarks.msg import FaceLandmarks, FaceStateArray
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker, MarkerArray

from rgbd_face_landmarks import FaceTracker
from rgbd_face_landmarks.ros.messages import face_from_message
from rgbd_face_landmarks.sources.messages.stamps import seconds


def shown(marker_arrays):
    """What rviz would be showing."""
    markers = {}
    for marker in (marker for array in marker_arrays for marker in array.markers):
        assert marker.header.frame_id
        markers[marker.ns, marker.id] = marker
    return {key: marker for key, marker in markers.items() if marker.action == Marker.ADD}


@pytest.mark.parametrize(("source", "count"), [("clip", 2), ("standing", 1)])
def test_faces_pose_tf_and_markers(ros, request, source, count):
    frames = request.getfixturevalue(source)
    poses, tf = ros.listen(PoseStamped, "face_tracker/head_pose"), ros.listen(TFMessage, "/tf")
    markers = ros.listen(MarkerArray, "face_tracker/markers")
    states = ros.listen(FaceStateArray, "face_tracker/states")
    ros.tracker()
    camera = ros.camera().connect(frames[0])
    answers = camera.play(frames)

    library = FaceTracker()
    for frame, answer in zip(frames, answers, strict=True):
        expected = library.track(frame.image, frame.depth, frame.camera, seconds(answer.header.stamp))
        assert answer.header.frame_id == "optical" and len(answer.faces) == len(expected)
        for message, face in zip(answer.faces, expected, strict=True):
            got = face_from_message(message)
            assert_same_track(got.position, got.landmarks, face)
            np.testing.assert_allclose(got.rotation, face.rotation, atol=0.05)
    assert [len(answer.faces) for answer in answers[1:]] == [count] * (len(frames) - 1)
    assert len({answer.faces[0].id for answer in answers[1:]}) == 1

    header, face = answers[-1].header, answers[-1].faces[0]
    pose, points = face.head_pose.pose.pose, face.landmarks.points
    assert points[FaceLandmarks.RIGHT_EYE_OUTER].x < points[FaceLandmarks.LEFT_EYE_OUTER].x
    ros.until(
        lambda: poses[-1].header == tf[-1].transforms[0].header == markers[-1].markers[-1].header == header
    )
    assert poses[-1].pose == pose
    link = tf[-1].transforms[0]
    assert len(tf[-1].transforms) == count
    assert link.child_frame_id == f"{ros.namespace[1:]}/face_{face.id}"
    assert (link.transform.translation.z, link.transform.rotation) == (pose.position.z, pose.orientation)
    visible = shown(markers)
    always = ("outline", "landmarks", "axes", "facing", "id")
    assert visible.keys() >= {(namespace, each.id) for namespace in always for each in answers[-1].faces}
    assert visible["id", face.id].text == str(face.id) and visible["facing", face.id].pose == pose

    ros.until(lambda: states[-1].header == header)
    for answer, state in zip(answers, states[-len(answers) :], strict=True):
        assert (state.header, state.velocity_frame) == (answer.header, "optical")
        assert [each.id for each in state.faces] == [each.id for each in answer.faces]
    state = states[-1].faces[0]
    assert state.has_depth and state.angle_to_camera == pytest.approx(expected[0].angle_to_camera, abs=0.1)
    assert (("gaze", face.id) in visible) == state.has_gaze


def test_everything_vanishes_with_the_face(ros, clip):
    tf, markers = ros.listen(TFMessage, "/tf"), ros.listen(MarkerArray, "face_tracker/markers")
    ros.tracker()
    camera = ros.camera().connect(clip[0])
    camera.play(clip)
    assert ros.until(lambda: shown(markers))
    empty = replace(clip[0], image=np.full_like(clip[0].image, 90), depth=np.full_like(clip[0].depth, 2500))
    camera.play([empty] * 20)
    ros.until(lambda: not shown(markers))
    tf.clear()
    assert [answer.faces for answer in camera.play([empty] * 3)] == [[]] * 3
    assert not tf


@pytest.mark.parametrize("ending", ["camera unplugged", "node stopped"])
def test_no_stale_markers(ros, clip, ending):
    markers = ros.listen(MarkerArray, "face_tracker/markers")
    tracker = ros.tracker(marker_lifetime=0)
    camera = ros.camera().connect(clip[0])
    camera.play(clip)
    assert ros.until(lambda: shown(markers))
    camera.unplug() if ending == "camera unplugged" else tracker.terminate()
    assert ros.until(lambda: not shown(markers))


def test_a_repeated_stamp_gives_no_second_transform(ros, clip):
    tf = ros.listen(TFMessage, "/tf")
    ros.tracker(frame_id="left_optical", frame_prefix="left_")
    camera = ros.camera().connect(clip[0])
    camera.play(clip)
    camera.stamp -= PERIOD
    camera.exchange(clip[-1])
    last = camera.exchange(clip[-1])
    ros.until(lambda: tf[-1].transforms[0].header == last.header)
    stamps = [seconds(each.transforms[0].header.stamp) for each in tf]
    assert len(stamps) == len(set(stamps))
    link = tf[-1].transforms[0]
    assert (link.header.frame_id, link.child_frame_id) == ("left_optical", f"left_face_{last.faces[0].id}")


def test_smoothing_steadies_a_noisy_still_head_and_can_be_turned_off(ros, clip):
    noise = np.random.default_rng(0).normal(0, 4, (30, *clip[0].depth.shape)) * (clip[0].depth > 0)
    frames = [replace(clip[0], depth=np.rint(clip[0].depth + each).astype(np.uint16)) for each in noise]
    ros.tracker()
    camera = ros.camera().connect(clip[0])

    def jitter():
        points = [face_from_message(answer.faces[0]).points for answer in camera.play(frames)[10:]]
        return np.linalg.norm(np.diff(points, axis=0), axis=2).mean()

    smoothed = jitter()
    assert ros.set("smoothing", False).successful
    assert smoothed < 0.7 * jitter()


def test_depth_alone(ros, clip):
    ros.tracker(use_image=False)
    camera = ros.camera().connect(clip[0])
    assert len(camera.play(clip)[-1].faces[0].landmarks.points) == 68
    assert camera.publishers["color/image"].get_subscription_count() == 0


def test_head_pose_stays_with_one_of_two_people_who_take_turns_at_being_nearest(ros, clip):
    frame, middle = clip[0], clip[0].image.shape[1] // 2

    def twins(lead):
        image, depth = (
            np.hstack([a[:, :middle], a[:, middle - 1 :: -1]]) for a in (frame.image, frame.depth)
        )
        depth[:, middle:] = np.where(depth[:, middle:], depth[:, middle:].astype(int) + lead, 0)
        return replace(frame, image=image, depth=depth)

    poses = ros.listen(PoseStamped, "face_tracker/head_pose")
    ros.tracker(smoothing=False)
    camera = ros.camera().connect(twins(0))
    answers = camera.play([twins(lead) for lead in [0, 0, 15, 15, -15, -15, 15, 15, -15, -15]])[2:]
    assert len({answer.faces[0].id for answer in answers}) == 2
    ros.until(lambda: poses[-1].header == answers[-1].header)
    assert len({pose.pose.position.x > 0 for pose in poses[-len(answers) :]}) == 1


def test_the_image_alone_only_when_asked_for(ros, clip):
    states = ros.listen(FaceStateArray, "face_tracker/states")
    ros.tracker()
    camera, no_depth = ros.camera(), ["depth/image", "depth/camera_info"]
    ros.diagnosis("set use_depth to false", lambda: camera.send(clip[0], no_depth))
    assert not ros.faces
    assert ros.set("use_depth", False).successful
    assert "both" in ros.set("use_image", False).reason
    ros.until(
        lambda: all(inbox and inbox[-1].faces for inbox in (states, ros.faces)),
        meanwhile=lambda: camera.send(clip[0], no_depth),
    )
    measured = FaceTracker().detect(clip[0].image, clip[0].depth, clip[0].camera)[0]
    assert not states[-1].faces[0].has_depth
    assert np.linalg.norm(face_from_message(ros.faces[-1].faces[0]).position - measured.position) < 0.15


def test_an_upside_down_camera_is_found_and_noted_or_can_be_stated(ros, clip):
    frame = replace(clip[0], image=clip[0].image[::-1, ::-1], depth=clip[0].depth[::-1, ::-1])
    tracker = ros.tracker(camera_roll=0)
    camera = ros.camera().connect(frame)
    assert ros.set("camera_roll", 3.1416).successful
    assert abs(camera.play([frame] * 6)[-1].faces[0].head_pose.roll) > 2.8
    assert ros.set("camera_roll", "auto").successful
    status = ros.diagnosis("roll", lambda: camera.exchange(frame))
    note = {pair.key: pair.value for pair in status.values}["note: roll"]
    assert status.level == status.OK and tracker.log.count(note) == 1
