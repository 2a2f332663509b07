"""The tracker's publishers. A message is built only while someone subscribes to it."""

from typing import Any

from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from ..face import Face
from ..msg import FaceArray
from ..sources.frame import Frame
from . import markers
from .messages import FaceMessages
from .parameters import Settings
from .publishing import advertise


class Outputs:
    def __init__(self, node: Node, settings: Settings) -> None:
        self._node = node
        self._humans: Any = None
        self._last_header = Header()
        self._marked: set[int] = set()
        self._reused: list[FaceMessages] = []
        self._face_array, self._nearest = FaceArray(), PoseStamped()
        self.configure(settings)
        self._faces = advertise(node, FaceArray, "~/faces")
        self._head_pose = advertise(node, PoseStamped, "~/head_pose")
        self._markers = advertise(node, MarkerArray, "~/markers")
        self._tf = advertise(node, TFMessage, "/tf", depth=100)
        self._publishers = (self._faces, self._head_pose, self._markers, self._tf)

    def configure(self, settings: Settings) -> None:
        if settings.ros4hri and not self._humans:
            try:
                from .hri import HumansOutput
            except ImportError as error:
                raise ValueError(f"ros4hri needs hri_msgs 2 (apt: ros-<distro>-hri-msgs): {error}") from error
            self._humans = HumansOutput(self._node)
        elif not settings.ros4hri:
            self._drop_humans()
        self._settings = settings

    @property
    def watched(self) -> bool:
        return any(each.get_subscription_count() for each in self._publishers) or bool(
            self._humans and self._humans.watched
        )

    def publish(self, faces: list[Face], frame: Frame, header: Header) -> None:
        self._reused += [FaceMessages() for _ in faces[len(self._reused) :]]
        posed = list(zip(faces, self._reused, strict=False))
        for face, messages in posed:
            messages.place(face)
        # TF goes first, so that whoever gets a face can look its frame up. tf2 would keep both of two
        # transforms with one stamp.
        if faces and self._tf.get_subscription_count() and header.stamp != self._last_header.stamp:
            self._publish_transforms(posed, header)
        self._last_header = self._face_array.header = self._nearest.header = header
        if self._faces.get_subscription_count():
            self._face_array.faces = [messages.describe(face) for face, messages in posed]
            self._faces.publish(self._face_array)
        if faces and self._head_pose.get_subscription_count():
            self._nearest.pose = self._reused[0].pose
            self._head_pose.publish(self._nearest)
        self._publish_markers(posed if self._markers.get_subscription_count() else [])
        if self._humans:
            self._humans.publish(faces, frame, header)

    def clear(self) -> None:
        """Take back whatever says that a face is still there."""
        self._publish_markers([])
        if self._humans:
            self._humans.announce([], self._last_header)

    def destroy(self) -> None:
        self._drop_humans()
        for publisher in self._publishers:
            self._node.destroy_publisher(publisher)

    def _drop_humans(self) -> None:
        if self._humans:
            self._humans.destroy(self._last_header)
            self._humans = None

    def _publish_transforms(self, posed: list[tuple[Face, FaceMessages]], header: Header) -> None:
        transforms = []
        for face, messages in posed:
            link = messages.transform
            if self._settings.publish_tf:
                link.header, link.child_frame_id = header, f"{self._settings.frame_prefix}face_{face.id}"
                transforms.append(link)
            if self._humans:
                transforms += self._humans.transforms(face, link.transform, header)
        if transforms:
            self._tf.publish(TFMessage(transforms=transforms))

    def _publish_markers(self, posed: list[tuple[Face, FaceMessages]]) -> None:
        lifetime, rate = self._settings.marker_lifetime, self._settings.max_rate
        if lifetime and rate:
            lifetime = min(lifetime + 1 / rate, 3600)
        ids = {face.id for face, _ in posed}
        changes = markers.deletions(self._marked - ids, self._last_header)
        self._marked = ids
        for face, messages in posed:
            changes += markers.face_markers(face, messages.pose, self._last_header, lifetime)
        if changes:
            self._markers.publish(MarkerArray(markers=changes))
