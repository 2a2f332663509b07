"""Starts processes, plays a camera, and listens."""

import os
import shutil
import signal
import subprocess
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import drivers
import numpy as np
import pytest
import rclpy
import wire
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rgbd_face_landmarks.msg import FaceArray
from sensor_msgs import msg as sensor_msgs
from tf2_msgs.msg import TFMessage

from rgbd_face_landmarks.ros.local_dds import executable
from rgbd_face_landmarks.ros.names import PACKAGE
from rgbd_face_landmarks.sources.messages.stamps import seconds

PATIENCE = 30.0  # these are limits for a test that is failing, not expectations
COMPILE_PATIENCE = 300.0
RELIABLE = QoSProfile(depth=5)
BEST_EFFORT = QoSProfile(depth=5, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
PERIOD = 1 / 30

needs_launch = pytest.mark.skipif(not shutil.which("ros2"), reason="needs ros2 launch")


def assert_same_track(position, landmarks, face):
    """Freshly compiled kernels round unlike cached ones, and along a track that changes some ferns' votes."""
    assert np.linalg.norm(position - face.position) < 0.004
    assert np.linalg.norm(landmarks - face.landmarks, axis=1).mean() < 1.0


class Process(subprocess.Popen):
    def __init__(self, command, log_path, **options):
        self._log_path = log_path
        with open(log_path, "w") as log:
            super().__init__(command, stdout=log, stderr=log, start_new_session=True, **options)

    @property
    def log(self):
        return self._log_path.read_text()

    def segments(self):
        """This process's own shared memory. The small queues of its ports last while a peer has them open."""
        locks = [path.resolve() for path in Path(f"/proc/{self.pid}/fd").iterdir()]
        return [Path(str(lock)[:-3]) for lock in locks if lock.match("/dev/shm/fast*_[0-9a-f]*_el")]

    def end(self):
        self.send_signal(signal.SIGINT)
        with suppress(subprocess.TimeoutExpired):
            self.wait(PATIENCE)
        with suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
        print(self.log)  # pytest shows it for a failed test


class Harness(ExitStack):
    def __init__(self, namespace, folder):
        super().__init__()
        self.namespace, self._folder = namespace, folder
        self._processes = []
        self.node = rclpy.create_node("harness", namespace=namespace)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)
        self.callback(self.node.destroy_node)
        self.callback(self._executor.shutdown)
        self.faces = self.listen(FaceArray, "face_tracker/faces")

    def run(self, command, **options):
        process = Process(command, self._folder / f"{time.monotonic_ns()}.log", **options)
        self.callback(process.end)
        self._processes.append(process)
        return process

    def start(self, name="face_tracker", remaps=(), env=None, **parameters):
        arguments = ["--ros-args", "-r", f"__ns:={self.namespace}"]
        arguments += [word for remap in remaps for word in ("-r", remap)]
        arguments += [word for key, value in parameters.items() for word in ("-p", f"{key}:={value}")]
        return self.run([executable(name), *arguments], env=env)

    def hiding(self, module):
        """An environment in which `module` cannot be imported."""
        (self._folder / f"{module}.py").write_text(f"raise ImportError('No module named {module}')")
        return {**os.environ, "PYTHONPATH": f"{self._folder}:{os.environ['PYTHONPATH']}"}

    def tracker(self, remaps=(), **parameters):
        return self.ready(self.start(remaps=remaps, **parameters))

    def launch(self, file, env=None, **arguments):
        words = [f"{key}:={value}" for key, value in {"namespace": self.namespace, **arguments}.items()]
        return self.run(["ros2", "launch", PACKAGE, file, *words], env=env)

    def ready(self, process):
        self.until(lambda: "listening to" in process.log or process.poll() is not None, COMPILE_PATIENCE)
        assert process.poll() is None, process.log
        return process

    def listen(self, message_type, topic):
        inbox = []
        self.node.create_subscription(message_type, topic, inbox.append, 100)
        return inbox

    def spin(self, duration, done=lambda: False):
        deadline = time.monotonic() + duration
        while not (result := done()) and (remaining := deadline - time.monotonic()) > 0:
            self._executor.spin_once(min(remaining, 0.02))
        return result

    def until(self, done, patience=PATIENCE, meanwhile=lambda: None):
        deadline = time.monotonic() + patience
        while time.monotonic() < deadline:
            meanwhile()
            if result := self.spin(0.1, done):
                return result
            assert not any("Traceback" in process.log for process in self._processes)
        pytest.fail("it never happened")

    def diagnosis(self, words, meanwhile=lambda: None):
        """The tracker's next status that says `words`."""
        inbox = self.listen(DiagnosticArray, "/diagnostics")

        def found():
            ours = [
                s for array in inbox for s in array.status if s.name == f"{self.namespace[1:]}/face_tracker"
            ]
            return next((status for status in ours if words in status.message), None)

        return self.until(found, meanwhile=meanwhile)

    def call(self, service_type, name, **request):
        client = self.node.create_client(service_type, f"face_tracker/{name}")
        self.until(client.service_is_ready, COMPILE_PATIENCE)
        self.spin(0.2)  # the reply's route may be matched later than the request's
        future = client.call_async(service_type.Request(**request))
        self.until(future.done, COMPILE_PATIENCE)
        return future.result()

    def set(self, name, value):
        parameters = [Parameter(name, value=value).to_parameter_msg()]
        return self.call(SetParameters, "set_parameters", parameters=parameters).results[0]

    def camera(self, driver=drivers.PLAIN, qos=RELIABLE):
        return FakeCamera(self, driver, qos)


class FakeCamera:
    """Sends exactly the bytes that a bag of the same frames would hold."""

    def __init__(self, harness, driver, qos):
        self.driver, self.stamp, self.publishers = driver, 1000.0, {}
        self._harness, self._qos = harness, qos
        self.publish(driver.static(), LATCHED)

    def advertise(self, messages, qos=None):
        for topic, message in messages:
            if topic not in self.publishers:
                kind = getattr(sensor_msgs, message.__msgtype__.rpartition("/")[2], TFMessage)
                self.publishers[topic] = self._harness.node.create_publisher(kind, topic, qos or self._qos)

    def publish(self, messages, qos=None):
        self.advertise(messages, qos)
        for topic, data in [(topic, wire.serialized(message)) for topic, message in messages]:
            self.publishers[topic].publish(data)

    def messages(self, frame):
        self.stamp += PERIOD
        return self.driver.messages(frame, self.stamp)

    def send(self, frame, without=()):
        self.publish([(topic, message) for topic, message in self.messages(frame) if topic not in without])

    def exchange(self, frame):
        """Send a frame, and return the tracker's answer to it."""
        faces = self._harness.faces
        faces.clear()
        self.send(frame)
        answers = self._harness.until(
            lambda: [m for m in faces if abs(seconds(m.header.stamp) - self.stamp) < 0.015]
        )
        return answers[0]

    def connect(self, frame):
        """Send until the tracker answers, then go back in time so that it starts afresh."""
        self._harness.faces.clear()
        start = self.stamp = self.stamp + 1000
        self._harness.until(lambda: self._harness.faces, meanwhile=lambda: self.send(frame))
        self._harness.spin(0.2)
        self.stamp = start - 500
        return self

    def play(self, frames):
        return [self.exchange(frame) for frame in frames]

    def unplug(self):
        while self.publishers:
            self._harness.node.destroy_publisher(self.publishers.popitem()[1])
