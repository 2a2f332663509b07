"""Track faces in a recording, on simulated time: ros2 launch rgbd_face_landmarks bag.launch.py bag:=PATH"""

from functools import partial

from launch.logging import get_logger

from rgbd_face_landmarks.ros.launching.actions import describe
from rgbd_face_landmarks.ros.launching.arguments import BAG_ARGUMENTS
from rgbd_face_landmarks.ros.launching.bag import plan_bag


def generate_launch_description():
    return describe(BAG_ARGUMENTS, partial(plan_bag, warn=get_logger("bag.launch.py").warning))
