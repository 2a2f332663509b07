import cv2
from harness import COMPILE_PATIENCE

from rgbd_face_landmarks.ros.local_dds import executable


def test_the_demo_prints_poses_and_writes_a_picture(ros, tmp_path):
    demo = ros.run([executable("demo")], cwd=tmp_path)
    assert demo.wait(COMPILE_PATIENCE) == 0
    assert demo.log.count("yaw") >= 10
    assert cv2.imread(str(tmp_path / "demo.jpg")).std() > 10
