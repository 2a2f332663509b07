"""The tracker's publishers. A message is built only while someone subscribes to it."""

from typing import Any, NamedTuple

from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from tf2_msgs.msg import TFMessage

from ..face import Face
from ..msg import FaceArray, FaceStateArray
from ..sources.frame import Frame
from . import serialising
from .attention import Attention
from .markers import MarkerOutput
from .parameters import Settings
from .publishing import advertise, header_message
from .scene.output import Scene
from .serialising import Link, Pose

_QUEUE = 100  # messages that wait for a slow subscriber, such as a recorder


class Result(NamedTuple):
    faces: list[Face]
    frame: Frame
    stamp: Any  # with sec and nanosec
    frame_id: str
    velocity_frame: str


class Outputs:
    def __init__(self, node: Node, settings: Settings) -> None:
        self._node = node
        self._humans: Any = None
        self._scene: Scene | None = None
        self._attention = Attention()
        self._last_stamp = (0, 0)
        self.configure(settings)
        self._faces = advertise(node, FaceArray, "~/faces", _QUEUE)
        self._states = advertise(node, FaceStateArray, "~/states", _QUEUE)
        self._head_pose = advertise(node, PoseStamped, "~/head_pose", _QUEUE)
        self._tf = advertise(node, TFMessage, "/tf", _QUEUE)
        self._markers = MarkerOutput(node)
        self._publishers = (self._faces, self._states, self._head_pose, self._tf, self._markers.publisher)

    def configure(self, settings: Settings) -> None:
        if settings.ros4hri and not self._humans:
            try:
                from .hri import HumansOutput
            except ImportError as error:
                raise ValueError(f"ros4hri needs hri_msgs 2 (apt: ros-<distro>-hri-msgs): {error}") from error
            self._humans = HumansOutput(self._node)
        elif not settings.ros4hri:
            self._drop_humans()
        if settings.publish_scene:
            self._scene = self._scene or Scene(self._node)
        else:
            self._drop_scene()
        self._settings = settings

    @property
    def watched(self) -> bool:
        return any(each.get_subscription_count() for each in self._publishers) or any(
            each and each.watched for each in (self._humans, self._scene)
        )

    def publish(self, result: Result) -> None:
        faces, frame, stamp, frame_id, velocity_frame = result
        poses = [serialising.pose_of(face) for face in faces]
        if self._humans:
            self._humans.follow(faces, stamp, frame_id, self._settings)
        # TF and states go first, so that whoever gets a face can look them up. tf2 would keep both of two
        # transforms with one stamp.
        last_stamp, self._last_stamp = self._last_stamp, (stamp.sec, stamp.nanosec)
        if faces and last_stamp != self._last_stamp and self._tf.get_subscription_count():
            self._publish_transforms(result, poses)
        if self._states.get_subscription_count():
            self._states.publish(serialising.state_array(stamp, frame_id, velocity_frame, faces))
        if self._faces.get_subscription_count():
            self._faces.publish(serialising.face_array(stamp, frame_id, faces, poses))
        if faces and self._head_pose.get_subscription_count():
            self._publish_head_pose(result, poses)
        self._markers.publish(faces, frame.camera, stamp, frame_id, self._settings)
        if self._humans:
            self._humans.publish(faces, frame, self._settings)
        if self._scene:
            self._scene.publish(faces, frame, header_message(stamp, frame_id))

    def clear(self) -> None:
        """Take back whatever says that a face is still there."""
        self._markers.clear()
        if self._humans:
            self._humans.clear()

    def destroy(self) -> None:
        self._drop_humans()
        self._drop_scene()
        for publisher in self._publishers:
            self._node.destroy_publisher(publisher)

    def _drop_humans(self) -> None:
        if self._humans:
            self._humans.destroy()
            self._humans = None

    def _drop_scene(self) -> None:
        if self._scene:
            self._scene.destroy()
            self._scene = None

    def _publish_head_pose(self, result: Result, poses: list[Pose]) -> None:
        by_id = {face.id: pose for face, pose in zip(result.faces, poses, strict=True)}
        chosen = self._attention.choose({key: pose[:3] for key, pose in by_id.items()}, result.frame.stamp)
        if chosen is not None:
            self._head_pose.publish(serialising.pose_stamped(result.stamp, result.frame_id, by_id[chosen]))

    def _publish_transforms(self, result: Result, poses: list[Pose]) -> None:
        links = []
        for face, pose in zip(result.faces, poses, strict=True):
            if self._settings.publish_tf:
                links.append(Link(result.frame_id, f"{self._settings.frame_prefix}face_{face.id}", pose))
            if self._humans:
                links += self._humans.links(face, pose)
        if links:
            self._tf.publish(serialising.tf_message(result.stamp, links))
