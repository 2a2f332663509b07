"""Track faces on a live camera: ros2 launch rgbd_face_landmarks camera.launch.py camera:=kinect2"""

from rgbd_face_landmarks.ros.launching.actions import describe
from rgbd_face_landmarks.ros.launching.arguments import CAMERA_ARGUMENTS
from rgbd_face_landmarks.ros.launching.camera import plan_camera


def generate_launch_description():
    return describe(CAMERA_ARGUMENTS, plan_camera)
