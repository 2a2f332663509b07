"""The tracker's subscriptions to /tf_static and /tf."""

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from tf2_msgs.msg import TFMessage

from ..sources.messages.transforms import Transforms
from .receiver import Inbox

_STATIC_QUEUE, _MOVING_QUEUE = 100, 300


class TransformInput:
    """Nothing is parsed until it is read: one driver repeats /tf_static at 100 Hz, and robots fill /tf."""

    def __init__(self, node: Node) -> None:
        self.transforms = Transforms()
        self._node = node
        # A bag that was recorded without its QoS plays /tf_static as volatile, which only the second hears.
        self.static = [
            Inbox(node, TFMessage, "/tf_static", QoSProfile(depth=_STATIC_QUEUE, durability=durability))
            for durability in (DurabilityPolicy.TRANSIENT_LOCAL, DurabilityPolicy.VOLATILE)
        ]
        self._moving: Inbox | None = None

    def listen_to_moving(self, wanted: bool) -> None:
        if wanted and not self._moving:
            # Best effort hears every kind of publisher, and a lost transform is interpolated over.
            qos = QoSProfile(depth=_MOVING_QUEUE, reliability=ReliabilityPolicy.BEST_EFFORT)
            self._moving = Inbox(self._node, TFMessage, "/tf", qos, raw=True)
        elif self._moving and not wanted:
            self._moving.destroy()
            self._moving = None

    def read_static(self) -> None:
        for inbox in self.static:
            for message in inbox.take_all():
                self.transforms.add_static(message)

    def read_moving(self, between: tuple[str, str] | None = None) -> None:
        """Once the two frames of `between` are connected, what does not concern their path is passed over."""
        path = self.transforms.children_between(*between) if between else []
        names = [name.encode() + b"\0" for name in path]
        for data in self._moving.take_all() if self._moving else ():
            if not names or any(name in data for name in names):
                self.transforms.add(deserialize_message(data, TFMessage))

    def destroy(self) -> None:
        self.listen_to_moving(False)
        for inbox in self.static:
            inbox.destroy()
