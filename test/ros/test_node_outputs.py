from dataclasses import replace

import numpy as np
import pytest
from geometry_msgs.msg import PoseStamped
from harness import PERIOD, assert_same_track
from rgbd_face_landmarks.msg import FaceLandmarks
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker, MarkerArray

from rgbd_face_landmarks import FaceTracker
from rgbd_face_landmarks.ros.markers import NAMESPACES
from rgbd_face_landmarks.ros.messages import face_from_message
from rgbd_face_landmarks.sources.messages.pairing import seconds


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
    assert visible.keys() == {(namespace, each.id) for namespace in NAMESPACES for each in answers[-1].faces}
    assert visible["id", face.id].text == str(face.id) and visible["facing", face.id].pose == pose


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
