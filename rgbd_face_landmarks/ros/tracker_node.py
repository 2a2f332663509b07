"""The face_tracker node."""

import time
import traceback
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from std_msgs.msg import Header

from .. import FaceTracker
from ..sources.frame import Frame
from ..sources.messages.pairing import seconds
from ..sources.messages.rvl import decode_rvl
from .camera_input import CameraInput, choose_topics
from .health import Health
from .names import LISTENING
from .outputs import Outputs
from .parameters import Parameters, Settings
from .process import StartupError, run_node, settle_memory
from .subscription import SILENT_SECONDS

POLL_SECONDS = 0.5
_TRACKER_SETTINGS = ("max_faces", "min_confidence", "max_distance", "smoothing")
_UNNAMED_FRAME = "camera_optical_frame"


class TrackerNode(LifecycleNode):
    """Configuring loads the model and compiles; only activating subscribes."""

    def __init__(self) -> None:
        super().__init__("face_tracker")
        self._tracker: Any = None
        self._outputs: Any = None
        self._input: CameraInput | None = None
        self._flowing = False
        self._polls = 0
        self._health = Health(self)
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
            options = {name: getattr(settings, name) for name in _TRACKER_SETTINGS}
            tracker = FaceTracker(model=settings.model or None, **options)
            decode_rvl(bytes([0, 0, 0, 0x10]), 1, 1)  # compiles it
            self._outputs = Outputs(self, settings)
        except Exception as error:  # rclpy would swallow it without a word
            self.get_logger().error(str(error) if isinstance(error, ValueError) else traceback.format_exc())
            return TransitionCallbackReturn.FAILURE
        self._tracker = tracker
        settle_memory()
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._connect(self._options.settings)
        self._health.last_frame = time.monotonic()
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
            self._input.destroy()
            self._input = None
            self._forget_faces()

    def destroy_node(self) -> None:
        super().destroy_node()
        # rclpy forgets this one, which keeps the node on the graph for 20 s after the process has gone.
        self._state_machine.destroy_when_not_in_use()

    def _connect(self, settings: Settings) -> None:
        self.stop()
        self._input = CameraInput(self, settings, self._health, self._track)
        self.get_logger().info(f"{LISTENING} {' and '.join(self._input.counts())}")

    def _forget_faces(self) -> None:
        self._flowing = False
        self._tracker.reset()
        self._outputs.clear()

    def _apply(self, settings: Settings) -> None:
        before = self._options.settings
        if self._tracker is None:
            return
        if settings.model != before.model:
            raise ValueError("the model can be changed only while the node is unconfigured")
        self._outputs.configure(settings)
        for name in _TRACKER_SETTINGS:
            setattr(self._tracker, name, getattr(settings, name))
        if self._input and settings.inputs() != before.inputs():
            self._connect(settings)
        elif self._input:
            self._input.max_rate = settings.max_rate

    def _track(self, frame: Frame, stamp: Any) -> None:
        started = time.perf_counter()
        settings = self._options.settings
        faces = []
        if self._outputs.watched or self._health.watched:
            faces = self._tracker.track(frame.image, frame.depth, frame.camera, frame.stamp)
        frame_id = settings.frame_id or frame.frame_id
        if not frame_id:
            frame_id = settings.frame_prefix + _UNNAMED_FRAME
            self._health.warn(f"the camera names no frame; using '{frame_id}'. Set frame_id to choose one")
        header = Header(stamp=stamp or self.get_clock().now().to_msg(), frame_id=frame_id)
        self._outputs.publish(faces, frame, header)
        latency = self.get_clock().now().nanoseconds / 1e9 - seconds(header.stamp)
        self._health.count_frame(len(faces), time.perf_counter() - started, latency)
        if not self._flowing:
            self._flowing = True
            self.get_logger().info(f"frames are arriving; faces are published in '{frame_id}'")

    def _poll(self) -> None:
        if self._input:
            chosen = choose_topics(self, self._options.settings)
            if chosen != self._input.topics and all(self.count_publishers(t) for t in chosen if t):
                self._connect(self._options.settings)
            self._input.poll()
        self._polls += 1
        if self._polls * POLL_SECONDS % 1 == 0:
            self._health.report(*self._status(), self._input.counts() if self._input else {})

    def _status(self) -> tuple[bytes, str]:
        if self._input is None:
            return DiagnosticStatus.WARN, "not active: waiting for a lifecycle transition"
        rate = self._options.settings.max_rate
        if time.monotonic() - self._health.last_frame > SILENT_SECONDS + (1 / rate if rate else 0):
            if self._flowing:
                self._forget_faces()
            cause = f"no output: {self._input.explain_silence()}"
            self._health.warn(cause)
            return DiagnosticStatus.ERROR, cause
        if self._input.unit_doubt:
            self._health.warn(self._input.unit_doubt)
            return DiagnosticStatus.WARN, self._input.unit_doubt
        return (DiagnosticStatus.OK, "tracking") if self._flowing else (DiagnosticStatus.WARN, "starting")


def main() -> None:
    run_node(TrackerNode)
