import numpy as np
import pytest
import wire

from rgbd_face_landmarks.base.geometry.rotations import blend, from_vector
from rgbd_face_landmarks.sources.messages import transforms as limits
from rgbd_face_landmarks.sources.messages.transforms import MissingTransform, Transforms, pose_matrix

STILL = (0, 0, 0, 0, 0, 0, 1)


def ns(seconds):
    return round(seconds * 1e9)


def driving(time):
    """At half a metre and one radian a second."""
    return 0.5 * time, 0, 0, 0, 0, np.sin(time / 2), np.cos(time / 2)


def robot(times, pose=driving):
    tree = Transforms()
    tree.add_static(wire.transforms(("base", "camera", (0.1, 0, 1, *STILL[3:]))))
    for time in times:
        tree.add(wire.transforms(("odom", "base", pose(time)), stamp=time))
    return tree


def camera_at(time):
    expected = np.eye(4)
    expected[:3, :3] = from_vector([0, 0, time])
    expected[:3, 3] = 0.5 * time + 0.1 * np.cos(time), 0.1 * np.sin(time), 1
    return expected


def random_pose(random):
    turn = random.normal(size=4)
    return tuple(np.r_[random.normal(size=3), turn / np.linalg.norm(turn)].tolist())


def test_transforms_compose_through_a_common_ancestor():
    random, tree = np.random.default_rng(0), Transforms()
    poses = [random_pose(random) for _ in range(4)]
    tree.add_static(
        wire.transforms(*zip("aabc", "bcde", poses, strict=True), ("x", "y", STILL), ("y", "x", STILL))
    )
    b, c, d, e = map(pose_matrix, poses)
    np.testing.assert_allclose(tree.lookup("/d", "e"), np.linalg.inv(b @ d) @ c @ e, atol=1e-12)
    assert tree.is_static("d", "e") and not tree.is_static("d", "x")


def test_interpolation_takes_the_shortest_arc_whatever_the_order_of_arrival():
    random = np.random.default_rng(1)
    for _ in range(20):
        poses = {10.5: random_pose(random), 10.0: random_pose(random)}
        first, second = pose_matrix(poses[10.0]), pose_matrix(poses[10.5])
        found = robot(poses, poses.get).lookup("odom", "base", ns(10.1))
        np.testing.assert_allclose(found[:3, :3], blend(first[:3, :3], second[:3, :3], 0.2), atol=1e-7)
        np.testing.assert_allclose(found[:3, 3], 0.8 * first[:3, 3] + 0.2 * second[:3, 3], atol=1e-12)


@pytest.mark.parametrize("time", [9.95, 10.0, 10.51, 11.0, 11.013, 11.19])
def test_motion_is_carried_a_little_past_the_known_stamps(time):
    found = robot(np.linspace(10, 11, 51)).lookup("odom", "camera", ns(time))
    np.testing.assert_allclose(found, camera_at(time), atol=1e-7)


def test_a_link_at_rest_may_be_sent_rarely_but_not_never():
    tree = robot([10, 11], lambda _: STILL)
    assert tree.lookup("odom", "camera", ns(12.5))[2, 3] == 1
    with pytest.raises(MissingTransform, match="late"):
        tree.lookup("odom", "camera", ns(13.5))


@pytest.mark.parametrize(
    ("target", "time", "cause"),
    [
        ("odom", 11.5, "from 'odom' to 'base' is late: its newest stamp is 0.500 s before"),
        ("odom", 1e9, "same clock"),
        ("odom", 9, "only begins 1.000 s after"),
        ("odon", 10, r"no frame 'odon' \(its trees start at map, odom\)"),
        ("dock", 10, "separate trees, under 'map' and 'odom'"),
        ("arm", 10, "from 'base' to 'arm' is broken"),
    ],
)
def test_what_is_missing_is_named(target, time, cause):
    tree = robot(np.linspace(10, 11, 11))
    tree.add_static(wire.transforms(("map", "dock", STILL), ("base", "arm", (np.nan, *STILL[1:]))))
    with pytest.raises(MissingTransform, match=cause):
        tree.lookup(target, "camera", ns(time))


def test_a_rewind_forgets_the_future_and_keeps_static_links():
    tree = robot([50, 51, 10, 10.1])
    np.testing.assert_allclose(tree.lookup("odom", "camera"), camera_at(10.1), atol=1e-9)


def test_memory_is_bounded(monkeypatch):
    monkeypatch.setattr(limits, "MOST_LINKS", 20)
    tree = robot([])
    for step in range(1000):
        links = ("odom", "base", STILL), ("camera", f"face_{step}", STILL)
        tree.add(wire.transforms(*links, stamp=1 + step / 10))
    assert len(tree._links) == 20 and len(tree._links["base"].stamps) < 105
    assert tree.lookup("odom", "camera", ns(95))[2, 3] == 1


def test_lookups_agree_with_tf2():
    tf2_ros = pytest.importorskip("tf2_ros")
    from rclpy.serialization import deserialize_message
    from rclpy.time import Time
    from tf2_msgs.msg import TFMessage

    random, ours, theirs = np.random.default_rng(2), Transforms(), tf2_ros.Buffer()
    for index, (parent, child) in enumerate(zip("aabcdf", "bcdefg", strict=True)):
        static = index % 3 == 2
        for time in [100] if static else random.permutation([100, *random.uniform(100, 101, 30), 101]):
            message = wire.transforms((parent, child, random_pose(random)), stamp=time)
            message = deserialize_message(wire.serialized(message), TFMessage)
            ours.add(message, static)
            (theirs.set_transform_static if static else theirs.set_transform)(message.transforms[0], "test")
    for _ in range(300):
        (target, source), stamp = random.choice([*"abcdefg"], 2).tolist(), ns(random.uniform(100, 101))
        found = theirs.lookup_transform(target, source, Time(nanoseconds=stamp)).transform
        shift, turn = found.translation, found.rotation
        expected = pose_matrix([shift.x, shift.y, shift.z, turn.x, turn.y, turn.z, turn.w])
        np.testing.assert_allclose(ours.lookup(target, source, stamp), expected, atol=1e-7)
