"""The face_tracker node."""

import math
import time
import traceback
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn

from .. import FaceTracker
from ..base.compiling.workers import run_compiled
from ..model.storage import whole
from ..sources.frame import Frame
from ..sources.messages.rvl import decode_rvl
from .camera_input import CameraInput
from .camera_topics import CameraTopics
from .health import Health
from .outputs import Outputs, Result
from .parameters import Parameters, Settings
from .process import StartupError, run_node, settle_memory
from .publishing import LatchedFlag
from .receiver import Receiver
from .socket_buffers import OverflowWatch
from .subscription import SILENT_SECONDS
from .transform_input import TransformInput

POLL_SECONDS = 0.5
# How long the first frame may take before that is a fault: discovery and a driver each take seconds.
STARTING_SECONDS, PLAYER_SECONDS = 10.0, 20.0  # the second, while simulated time has not begun
_POLLS_WHILE_FLOWING = 6  # between looks at the graph and the sockets, which rarely change then
_HARMLESS_NOTES = {"roll"}
_UNNAMED_FRAME = "camera_optical_frame"


class TrackerNode(LifecycleNode):
    """Configuring loads the model and compiles; only activating subscribes."""

    def __init__(self, receiver: Receiver) -> None:
        super().__init__("face_tracker")
        self._receiver = receiver
        self._tracker: Any = None
        self._outputs: Any = None
        self._tf: Any = None
        self._input: CameraInput | None = None
        self._flowing = False
        self._waiting_since = -math.inf  # for the first frame
        self._polls = 0
        self._health, self._overflows = Health(self), OverflowWatch()
        self._ready = LatchedFlag(self, "~/ready")
        self._options = Parameters(self, self._apply)
        # A steady clock, since a paused bag stops the node's own.
        self.create_timer(POLL_SECONDS, self._poll, clock=Clock(clock_type=ClockType.STEADY_TIME))
        if self._options.settings.autostart:
            if self.trigger_configure() != TransitionCallbackReturn.SUCCESS:
                raise StartupError("face_tracker could not start")
            self.trigger_activate()

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        settings = self._options.settings
        self.get_logger().info("loading the model; the first start also compiles its kernels, which is slow")
        try:
            tracker = FaceTracker(model=settings.model or None, **settings.tracking())
            whole(tracker.model)  # one that cannot find faces says so now, and not at every frame
            run_compiled([_warm_up_decoding])
            self._outputs = Outputs(self, settings)
        except Exception as error:  # rclpy would swallow it without a word
            self.get_logger().error(str(error) if isinstance(error, ValueError) else traceback.format_exc())
            return TransitionCallbackReturn.FAILURE
        self._tracker = tracker
        settle_memory()
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._tf = TransformInput(self)
        self._connect(self._options.settings)
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.stop()
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.stop()
        if self._outputs:
            self._outputs.destroy()
        self._tracker = self._outputs = None
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_cleanup

    def stop(self) -> None:
        if self._input:
            self._disconnect()
            self._tf.destroy()

    def destroy_node(self) -> None:
        super().destroy_node()
        # rclpy forgets this one, which keeps the node on the graph for 20 s after the process has gone.
        self._state_machine.destroy_when_not_in_use()

    def _connect(self, settings: Settings) -> None:
        self._disconnect()
        topics = CameraTopics(self, settings)
        self._input = CameraInput(topics, self._tf, self._receiver, settings, self._health, self._track)
        self._waiting_since = time.monotonic()
        self.get_logger().info(f"listening to {' and '.join(topics.counts())}")

    def _disconnect(self) -> None:
        if self._input:
            self._ready.set(False)
            self._input.destroy()
            self._input = None
            self._tracker.reset()
            self._withdraw_faces()

    def _withdraw_faces(self) -> None:
        self._flowing = False
        self._outputs.clear()

    def _apply(self, settings: Settings) -> None:
        before = self._options.settings
        if self._tracker is None:
            return
        if settings.model != before.model:
            raise ValueError("the model can be changed only while the node is unconfigured")
        self._outputs.configure(settings)
        for name, value in settings.tracking().items():
            setattr(self._tracker, name, value)
        if self._input and settings.inputs() != before.inputs():
            self._connect(settings)
        elif self._input:
            self._input.limit.rate = settings.max_rate

    def _track(self, frame: Frame, stamp: Any) -> None:
        started, settings, health = time.monotonic(), self._options.settings, self._health
        faces = []
        if self._outputs.watched or health.watched:
            faces = self._tracker.track(
                frame.image, frame.depth, frame.camera, frame.stamp, frame.camera_pose
            )
        frame_id = frame.frame_id
        if not frame_id:
            frame_id = settings.frame_prefix + _UNNAMED_FRAME
            health.warn(f"the camera names no frame; using '{frame_id}'. Set frame_id to choose one")
        stamp = stamp or self.get_clock().now().to_msg()
        velocity_frame = frame_id if frame.camera_pose is None else settings.tracking_frame
        self._outputs.publish(Result(faces, frame, stamp, frame_id, velocity_frame))
        health.count_frame(len(faces), started, stamp)
        if not self._flowing:
            self._flowing, self._waiting_since = True, -math.inf
            self.get_logger().info(f"frames are arriving; faces are published in '{frame_id}'")

    def _poll(self) -> None:
        self._polls += 1
        steady = self._ready.value and time.monotonic() - self._health.last_frame < POLL_SECONDS
        if self._input and (not steady or self._polls % _POLLS_WHILE_FLOWING == 0):
            self._follow_graph()
        if self._input:
            self._input.poll()
        if self._flowing:
            self._health.note(self._tracker.notes)
        if self._polls * POLL_SECONDS % 1 == 0:
            counts = (self._input.topics.counts(), self._input.unpaired) if self._input else ({}, 0)
            self._health.report(*self._status(), *counts)

    def _follow_graph(self) -> None:
        assert self._input
        if self._input.topics.outdated:
            self._connect(self._options.settings)
        topics = self._input.topics
        topics.match()
        if topics.connected and not (self._ready.value or self._flowing):
            self._waiting_since = time.monotonic()
        self._ready.set(topics.connected)
        self._overflows.check()

    def _status(self) -> tuple[bytes, str]:
        if self._input is None:
            return DiagnosticStatus.WARN, "not active: waiting for a lifecycle transition"
        now, rate = time.monotonic(), self._options.settings.max_rate
        if self._overflows.complaint:
            self._health.note({"socket buffer": self._overflows.complaint})
        patience = STARTING_SECONDS if self.get_clock().now().nanoseconds else PLAYER_SECONDS
        if now - self._waiting_since < patience:
            return DiagnosticStatus.WARN, f"starting: {self._input.explain_silence()}"
        if now - self._health.last_frame > SILENT_SECONDS + (1 / rate if rate else 0):
            if self._flowing:
                self._withdraw_faces()
            cause = f"no output: {self._input.explain_silence()}"
            self._health.warn(cause)
            return DiagnosticStatus.ERROR, cause
        notes = self._health.notes
        level = DiagnosticStatus.WARN if notes.keys() - _HARMLESS_NOTES else DiagnosticStatus.OK
        return level, "; ".join(["tracking", *notes.values()])


def _warm_up_decoding() -> None:
    decode_rvl(bytes([0, 0, 0, 0x10]), 1, 1)


def main() -> None:
    run_node(TrackerNode)
