"""When nothing comes out, the log and /diagnostics say why; and the remedy that they name works."""

import socket
from dataclasses import replace
from functools import partial

import drivers
import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from harness import BEST_EFFORT, LATCHED

from rgbd_face_landmarks.ros.socket_buffers import OverflowWatch
from rgbd_face_landmarks.ros.subscription import SILENT_SECONDS


def test_no_publisher_lists_the_topics_that_exist(ros, clip):
    tracker = ros.tracker(use_sim_time=True)  # with no /clock, as when a bag is paused
    ros.camera(drivers.DRIVERS["gazebo"]).send(clip[0])
    status = ros.diagnosis(f"{ros.namespace}/rgbd_camera/depth_image")
    assert "color/image has no publisher" in status.message
    # Drivers and players take seconds to appear, so the log keeps quiet at first.
    ros.spin(1.5 * SILENT_SECONDS)
    assert status.level == DiagnosticStatus.WARN and "no output" not in tracker.log
    assert ros.set("use_sim_time", False).successful
    assert ros.diagnosis("no output").level == DiagnosticStatus.ERROR
    assert "has no publisher" in tracker.log


def test_best_effort_is_matched_unless_told_otherwise(ros, clip):
    ros.tracker(reliability="reliable")
    camera = ros.camera(qos=BEST_EFFORT)
    ros.diagnosis("QoS mismatch", lambda: camera.send(clip[0]))
    assert ros.set("reliability", "auto").successful
    assert camera.connect(clip[0]).play(clip)[-1].faces


def test_a_reliable_camera_gets_a_reliable_subscriber(ros, clip):
    ros.tracker()
    ros.camera().connect(clip[0])
    (subscriber,) = ros.node.get_subscriptions_info_by_topic(f"{ros.namespace}/color/image")
    assert subscriber.qos_profile.reliability.name == "RELIABLE"


def test_stamps_too_far_apart(ros, clip):
    ros.tracker()
    camera = ros.camera(replace(drivers.PLAIN, depth_delay=60.0))
    status = ros.diagnosis("stamps too far apart", lambda: camera.send(clip[0]))
    assert "differ by 59." in status.message or "differ by 60." in status.message
    assert ros.set("pair_by_arrival", True).successful
    assert ros.until(lambda: ros.faces, meanwhile=lambda: camera.send(clip[0]))


def test_no_camera_info_then_a_latched_one(ros, clip):
    ros.tracker()
    camera = ros.camera()
    infos = ("color/camera_info", "depth/camera_info")
    status = ros.diagnosis("no camera info", lambda: camera.send(clip[0], without=infos))
    assert "color/camera_info has no publisher" in status.message
    camera.publish(camera.messages(clip[0])[:2], LATCHED)
    assert ros.until(lambda: ros.faces, meanwhile=lambda: camera.send(clip[0], without=infos))


def test_no_transform(ros, clip):
    ros.tracker()
    camera = ros.camera(replace(drivers.PLAIN, frames=("a_rgb", "a_depth")))
    ros.diagnosis("no transform from 'a_depth' to 'a_rgb'", lambda: camera.send(clip[0]))
    assert not ros.faces
    assert ros.set("depth_to_image", list(drivers.IDENTITY)).successful
    assert camera.connect(clip[0]).play(clip)[-1].faces


def test_depth_in_the_wrong_unit(ros, clip):
    tracker = ros.tracker()
    camera = ros.camera(replace(drivers.PLAIN, float_depth=True))
    frames = [replace(frame, depth=frame.depth * np.float32(1000)) for frame in clip]
    send = partial(camera.send, frames[0])
    ros.diagnosis("wrong unit", send)
    for _ in range(10):  # the watchdog must not replace the remedy with a vaguer cause
        send()
        ros.spin(SILENT_SECONDS / 10)
    status = ros.diagnosis("wrong unit", send)
    assert status.level != DiagnosticStatus.OK and "depth_scale" in status.message
    assert "depth_scale" in tracker.log
    assert ros.set("depth_scale", 0.001).successful
    assert camera.connect(frames[0]).play(frames)[-1].faces


def test_rates_latency_and_drops(ros, clip):
    ros.tracker()
    camera = ros.camera().connect(clip[0])
    camera.play(clip)
    camera.messages(clip[-1])  # one frame that is never sent
    camera.play(clip[::-1])
    ros.spin(1.1)
    status = ros.diagnosis("tracking", lambda: camera.exchange(clip[0]) and ros.spin(0.1))
    values = {pair.key: float(pair.value) for pair in status.values}
    assert status.level == DiagnosticStatus.OK and values["frames dropped"] >= 1
    assert values["frames processed"] > 2 * len(clip) and values["output (Hz)"] > 0
    assert values[f"{ros.namespace}/depth/image (Hz)"] > 0 and "latency, median (ms)" in values


def test_a_socket_that_keeps_overflowing_is_named_with_its_size():
    watch = OverflowWatch()
    with socket.socket(type=socket.SOCK_DGRAM) as small, socket.socket(type=socket.SOCK_DGRAM) as sender:
        small.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 104 << 10)  # which Linux doubles
        small.bind(("127.0.0.1", 0))
        complaints = []
        for packets in (5000, 5000, 0):
            for _ in range(packets):
                sender.sendto(bytes(1400), small.getsockname())
            watch.check()
            complaints.append(watch.complaint)
    assert complaints[0] is None and complaints[2] is None
    assert "208 KiB" in complaints[1] and "net.core.rmem_max" in complaints[1]
