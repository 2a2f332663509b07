"""The picture for rviz: upright, coloured, and with everyone in view."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
import yaml
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import PointCloud2
from visualization_msgs.msg import MarkerArray

from rgbd_face_landmarks import Camera, Rig
from rgbd_face_landmarks.base.geometry.rotations import from_vector
from rgbd_face_landmarks.ros.launching.arguments import CONFIG
from rgbd_face_landmarks.ros.scene.cloud import coloured_points
from rgbd_face_landmarks.ros.scene.framing import Framing
from rgbd_face_landmarks.ros.scene.vertical import Vertical
from rgbd_face_landmarks.sources.frame import Frame

CAMERA = Camera(250, 250, 160, 120)


def room(turn):
    """A floor and two walls, seen by a camera that is turned by this much from level."""
    rays = CAMERA.rays(np.dstack(np.meshgrid(np.arange(320), np.arange(240)))) @ turn.T
    reach = (rays / [2.0, 1.2, 4.0]).max(2)
    noise = np.random.default_rng(0).normal(0, 0.004, reach.shape)
    return Frame(0.0, None, (1 / reach + noise).astype(np.float32), CAMERA)


@pytest.mark.parametrize("turn", [(0, 0, 0), (-0.45, 0.2, 0.1), (0, 0, 1.5), (0.1, 0.2, 3.0)])
def test_up_is_found_however_the_camera_is_turned(turn):
    rotation = from_vector(np.array(turn, float))
    up = rotation.T @ [0, -1, 0]
    leaning = SimpleNamespace(rotation=np.column_stack([up, up, from_vector(np.array([0, 0, 0.3])) @ up]))
    vertical, points = Vertical(), coloured_points(room(rotation))[0]
    vertical.update([], points)
    assert math.degrees(math.acos(min(1, vertical.update([leaning], points) @ up))) < 2


def test_unregistered_depth_takes_the_colour_that_the_image_has_there():
    image = np.zeros((240, 320, 3), np.uint8)
    image[:, 160:] = (0, 0, 255)
    rig = Rig(CAMERA, Camera(100, 100, 80, 60), translation=np.array([0.2, 0, 0]))
    points, colours = coloured_points(Frame(0.0, image, np.full((120, 160), 1000, np.uint16), rig))
    x, red = points[..., 0], colours[..., 2] > 0
    assert red[x > 0.01].all() and not red[x < -0.01].any()
    assert np.nanmax(x) == pytest.approx(160 / 250, abs=0.02)  # the image shows no more


@pytest.mark.parametrize("seed", range(10))
def test_rvizs_view_holds_everyone_and_the_camera(seed):
    view = yaml.safe_load((CONFIG / "faces.rviz").read_text())["Visualization Manager"]["Views"]["Current"]
    yaw, pitch = view["Yaw"], view["Pitch"]
    back = np.array([math.cos(yaw) * math.cos(pitch), math.sin(yaw) * math.cos(pitch), math.sin(pitch)])
    right = np.cross([0, 0, 1], back) / math.cos(pitch)
    random, framing, up = np.random.default_rng(seed), Framing(), np.array([0, -0.96, -0.28])
    for people in (1, 4):  # the second lot comes later
        faces = random.uniform([-0.7, -0.5, 1], [0.7, 0.5, 1], (people, 3)) * random.uniform(
            0.4, 4, (people, 1)
        )
        for _ in range(30):
            pose = framing.update(up, faces)
        seen = np.vstack([faces, np.zeros(3)]) @ pose[:3, :3].T + pose[:3, 3] - view["Distance"] * back
        on_screen = seen @ np.array([right, np.cross(back, right)]).T / (seen @ -back)[:, None]
        assert (seen @ -back).min() > 0 and 0.1 < abs(on_screen).max() < math.tan(math.radians(22.5))
    assert np.allclose(pose[:3, :3] @ up, [0, 0, 1])


def test_the_last_scene_waits_for_an_rviz_that_comes_late(ros, clip):
    ros.tracker(publish_scene=True)
    clouds = ros.listen(PointCloud2, "face_tracker/scene/cloud")
    camera = ros.camera().connect(clip[0])
    answer = camera.play(clip)[-1]
    camera.unplug()
    scenes, latched = [], QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    ros.node.create_subscription(MarkerArray, "face_tracker/scene/markers", scenes.append, latched)
    ros.until(lambda: scenes and clouds and scenes[-1].markers[0].header == clouds[-1].header)

    heads = [marker for marker in scenes[-1].markers if marker.ns == "axes"]
    cloud = np.frombuffer(clouds[-1].data, np.float32).reshape(-1, 4)[:, :3]
    assert len(heads) == len(answer.faces) > 0
    for head in heads:
        at, turn = head.pose.position, head.pose.orientation
        assert head.header.frame_id == f"{ros.namespace[1:]}/faces_scene"
        assert np.nanmin(np.linalg.norm(cloud - (at.x, at.y, at.z), axis=1)) < 0.03
        assert 1 - 2 * (turn.x**2 + turn.y**2) > 0.7  # its z is up
