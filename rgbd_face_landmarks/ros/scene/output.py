"""Publishes the scene. It is latched and never taken back, so the last picture stays when a bag ends."""

import array

import numpy as np
from geometry_msgs.msg import Point, Pose, Quaternion, TransformStamped, Vector3
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import ColorRGBA, Header
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker, MarkerArray

from ...base.arrays import Array
from ...base.geometry.rotations import quaternion
from ...face import Face
from ...sources.frame import Frame
from ...sources.messages.transforms import pose_matrix
from ..markers import face_markers, points
from ..names import scene_frame
from .cloud import coloured_points, image_camera
from .framing import Framing
from .vertical import Vertical

_FIELDS = [
    PointField(name=name, offset=4 * index, datatype=PointField.FLOAT32, count=1)
    for index, name in enumerate(("x", "y", "z", "rgb"))
]
_FRUSTUM_LENGTH = 0.1


class Scene:
    """Everything is sent in the scene's own frame, so rviz has no transform to wait for."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._frame_id = scene_frame(node.get_namespace())
        self._vertical, self._framing = Vertical(), Framing()
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._cloud = node.create_publisher(PointCloud2, "~/scene/cloud", latched)
        self._markers = node.create_publisher(MarkerArray, "~/scene/markers", latched)
        self._tf = node.create_publisher(TFMessage, "/tf", 10)

    @property
    def watched(self) -> bool:
        return bool(self._cloud.get_subscription_count() or self._markers.get_subscription_count())

    def publish(self, faces: list[Face], frame: Frame, header: Header) -> None:
        if not self.watched:
            return
        grid, colours = (None, None) if frame.depth is None else coloured_points(frame)
        up = self._vertical.update(faces, grid) if frame.camera_pose is None else frame.camera_pose[2, :3]
        to_scene = self._framing.update(up, np.reshape([face.position for face in faces], (-1, 3)))
        self._publish_link(_pose(np.linalg.inv(to_scene)), header)

        header = Header(stamp=header.stamp, frame_id=self._frame_id)
        if grid is not None and colours is not None:
            self._cloud.publish(_cloud_message(grid, colours, to_scene, header))
        markers = _camera_markers(frame, header)
        for face in faces:
            markers += face_markers(face, frame.camera, header, 0.0)
        for marker in markers:
            marker.pose = _pose(to_scene @ _matrix(marker.pose))
        self._markers.publish(MarkerArray(markers=[Marker(header=header, action=Marker.DELETEALL), *markers]))

    def destroy(self) -> None:
        for publisher in (self._cloud, self._markers, self._tf):
            self._node.destroy_publisher(publisher)

    def _publish_link(self, pose: Pose, header: Header) -> None:
        """The scene hangs below the camera, so that it fits into any robot's tree."""
        link, at = TransformStamped(header=header, child_frame_id=self._frame_id), pose.position
        link.transform.translation = Vector3(x=at.x, y=at.y, z=at.z)
        link.transform.rotation = pose.orientation
        self._tf.publish(TFMessage(transforms=[link]))


def _cloud_message(grid: Array, colours: Array, to_scene: Array, header: Header) -> PointCloud2:
    records = np.empty((*grid.shape[:2], 4), np.float32)
    records[..., :3] = grid @ to_scene[:3, :3].T.astype(np.float32) + to_scene[:3, 3].astype(np.float32)
    packed = records.view(np.uint8)
    packed[..., 12:15], packed[..., 15] = colours, 255
    height, width = grid.shape[:2]
    message = PointCloud2(header=header, height=height, width=width, fields=_FIELDS, is_dense=False)
    message.point_step, message.row_step = 16, 16 * width
    message.data = array.array("B", packed.tobytes())
    return message


def _camera_markers(frame: Frame, header: Header) -> list[Marker]:
    """A body, and the pyramid of what it sees."""
    height, width = (frame.depth if frame.image is None else frame.image).shape[:2]
    camera = image_camera(frame)
    corners = np.array([(0, 0), (width, 0), (width, height), (0, height)]) - (camera.cx, camera.cy)
    corners = _FRUSTUM_LENGTH * np.column_stack([corners / (camera.fx, camera.fy), np.ones(4)])
    ends = np.hstack([np.zeros((4, 3)), corners, corners, np.roll(corners, 1, axis=0)]).reshape(-1, 3)
    common = {"header": header, "ns": "camera", "color": ColorRGBA(r=0.8, g=0.82, b=0.86, a=1.0)}
    behind = Pose(position=Point(z=-0.012))
    return [
        Marker(id=0, type=Marker.CUBE, pose=behind, scale=Vector3(x=0.09, y=0.025, z=0.025), **common),
        Marker(id=1, type=Marker.LINE_LIST, points=points(ends), scale=Vector3(x=0.002), **common),
    ]


def _pose(matrix: Array) -> Pose:
    x, y, z, w = quaternion(matrix[:3, :3]).tolist()
    return Pose(position=points(matrix[None, :3, 3])[0], orientation=Quaternion(x=x, y=y, z=z, w=w))


def _matrix(pose: Pose) -> Array:
    at, turn = pose.position, pose.orientation
    return pose_matrix([at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w])
