"""The face_overlay node: draws `~/faces` on the image. It is also the example of how to use that topic."""

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

from cv_bridge import CvBridge, CvBridgeError
from message_filters import SimpleFilter, TimeSynchronizer
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from ..base.arrays import Array
from ..drawing import draw_faces, to_picture
from ..msg import FaceArray, FaceStateArray
from ..sources.calibration import camera_info
from ..sources.messages.stamps import seconds
from ..sources.messages.topics import is_rectified
from .health import ThrottledLog
from .messages import face_from_message
from .process import run_node
from .publishing import advertise
from .receiver import Receiver
from .subscription import MatchedSubscription, choose_info_topic, choose_topic, image_type

QUEUE_LENGTH = 10


class OverlayNode(Node):
    """Subscribes only while someone reads `~/image`."""

    def __init__(self, receiver: Receiver) -> None:
        super().__init__("face_overlay")
        self._receiver = receiver
        described = ParameterDescriptor(
            description="Topics to use while `image` has no publisher.", dynamic_typing=True, read_only=True
        )
        self._candidates = [
            "image",
            *(self.declare_parameter("image_fallbacks", "", described).value or ()),
        ]
        self._bridge = CvBridge()
        self._log = ThrottledLog(self)
        self._publisher = advertise(self, Image, "~/image", depth=1)
        self._subscriptions_in_use: dict[MatchedSubscription, Callable[[Any], None]] = {}
        self._topic = ""
        self._info: camera_info.CameraInfo | None = None
        self._unstamped: Any = None
        self._newest_stamp = 0.0
        # The tracker sends these just before the faces. They are not waited for: a bag may lack them.
        self._states: deque[FaceStateArray] = deque(maxlen=QUEUE_LENGTH)
        self._restart_joining()
        self.create_timer(0.25, self._poll, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def stop(self) -> None:
        self._receiver.watch({})
        for subscription in self._subscriptions_in_use:
            subscription.destroy()
        self._subscriptions_in_use, self._topic, self._unstamped = {}, "", None
        self._restart_joining()

    def _poll(self) -> None:
        watched = self._publisher.get_subscription_count()
        topic = choose_topic(self, self._candidates, ["raw", "compressed"]) if watched else ""
        if topic != self._topic:
            self.stop()
            if topic:
                self._subscribe(topic)
        for subscription in self._subscriptions_in_use:
            subscription.match()
        self._receiver.watch(
            {
                each.inbox: partial(_take, each, callback)
                for each, callback in self._subscriptions_in_use.items()
            }
        )

    def _subscribe(self, topic: str) -> None:
        self._topic = topic
        faces = self.resolve_topic_name("face_tracker/faces")
        states = f"{faces.rpartition('/')[0]}/states"
        self._subscriptions_in_use = {
            MatchedSubscription(self, kind, name): callback
            for kind, name, callback in (
                (CameraInfo, choose_info_topic(self, "camera_info", topic), self._on_info),
                (FaceStateArray, states, self._states.append),
                (image_type(topic), topic, self._on_image),
                (FaceArray, faces, self._on_faces),
            )
        }

    def _restart_joining(self) -> None:
        self._images, self._faces = SimpleFilter(), SimpleFilter()
        # Faces carry their image's own stamp, so the exact synchronizer is the right one.
        synchronizer = TimeSynchronizer([self._images, self._faces], queue_size=QUEUE_LENGTH)
        synchronizer.registerCallback(self._draw)

    def _on_info(self, message: CameraInfo) -> None:
        self._info = camera_info.CameraInfo.from_message(message)

    def _on_image(self, message: Any) -> None:
        stamp = seconds(message.header.stamp)
        if stamp < self._newest_stamp:  # after a bag loops, the synchronizer would keep only its leftovers
            self._restart_joining()
        self._newest_stamp = stamp
        self._unstamped = None if stamp else message
        if stamp:
            self._images.signalMessage(message)

    def _on_faces(self, message: FaceArray) -> None:
        if self._unstamped is None:
            self._faces.signalMessage(message)
        else:
            self._draw(self._unstamped, message)

    def _draw(self, image: Any, found: FaceArray) -> None:
        try:
            if self._info is None:
                raise ValueError(f"no camera info has arrived for {self._topic}")
            picture = self._picture(image)
            camera = self._info.camera((picture.shape[1], picture.shape[0]), is_rectified(self._topic))
            states = {s.id: s for each in self._states if each.header == found.header for s in each.faces}
            draw_faces(
                picture, [face_from_message(face, states.get(face.id)) for face in found.faces], camera
            )
        except (CvBridgeError, TypeError, ValueError) as error:
            self._log.warn(f"skipping a frame: {error}")
            return
        message = self._bridge.cv2_to_imgmsg(picture, "bgr8")
        message.header = found.header
        self._publisher.publish(message)

    def _picture(self, image: Any) -> Array:
        if isinstance(image, CompressedImage):
            pixels = self._bridge.compressed_imgmsg_to_cv2(image)
            if pixels is None:
                raise ValueError(f"'{image.format}' cannot be decoded")
        else:
            color = image.encoding.startswith(("rgb", "bayer", "yuv"))
            pixels = self._bridge.imgmsg_to_cv2(image, "bgr8" if color else "passthrough")
        return to_picture(None, pixels) if pixels.dtype.kind == "f" else to_picture(pixels)


def _take(subscription: MatchedSubscription, callback: Callable[[Any], None]) -> None:
    if message := subscription.take():
        callback(message)


def main() -> None:
    run_node(OverlayNode)
