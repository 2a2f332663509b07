"""These tests run the installed nodes as processes, over real DDS on loopback."""

import importlib.util
import uuid
from itertools import islice
from pathlib import Path

import pytest

import rgbd_face_landmarks
from rgbd_face_landmarks.sources.folders.plain import read_folder

BUILT = all(importlib.util.find_spec(name) for name in ("rclpy", "rgbd_face_landmarks.msg"))


class NotBuilt(pytest.Module):
    def collect(self):
        pytest.skip("needs ROS and the colcon-built package: run `make test`")


def pytest_pycollect_makemodule(module_path, parent):
    return None if BUILT else NotBuilt.from_parent(parent, path=module_path)


@pytest.fixture(scope="session")
def dds():
    import rclpy

    from rgbd_face_landmarks.ros.local_dds import keep_dds_local

    keep_dds_local()
    rclpy.init(args=[])
    yield
    rclpy.shutdown()


@pytest.fixture
def ros(dds, tmp_path, monkeypatch):
    """A namespace of this test's own, with a node in it to play the camera and the listeners."""
    from harness import Harness

    monkeypatch.setenv("ROS_LOG_DIR", str(tmp_path / "log"))
    with Harness(f"/t{uuid.uuid4().hex[:8]}", tmp_path) as harness:
        yield harness


@pytest.fixture(scope="session")
def clip():
    """The first frames of the bundled clip, which show two faces."""
    return list(islice(read_folder(Path(rgbd_face_landmarks.__file__).with_name("demo_clip")), 8))


@pytest.fixture(scope="session")
def standing(eval_data):
    return list(read_folder(eval_data / "standing"))
