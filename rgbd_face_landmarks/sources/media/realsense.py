"""A RealSense camera through its SDK, which can also play a recording as if it were one."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from ..bags.realsense import extrinsics, stamp_gap
from ..calibration.camera_info import CameraInfo, pinhole_matrix
from ..calibration.files import read_camera_files
from ..frame import Frame
from ..messages.assembler import FrameAssembler
from ..messages.losses import losses
from ..messages.stamps import SECOND
from ..options import SourceOptions, with_files
from ..reader import Reader, Tell

# The SDK's formats as sensor_msgs encodings, where their names differ.
_ENCODINGS = {"z16": "16UC1", "y16": "mono16", "y8": "mono8"}
_QUEUE_LENGTH = 8  # beyond it a camera's frames are dropped, and counted; playback waits
_POLL_MILLISECONDS = 100
_LONGEST_SILENCE = 5.0  # seconds


@contextmanager
def open_realsense(which: str, options: SourceOptions, warn: Tell) -> Iterator[Reader]:
    """`which` is a serial number, a recording, or empty for the first camera."""
    try:
        import pyrealsense2 as rs
    except ImportError as error:
        raise ValueError(
            f"a live RealSense needs libusb and its SDK: pip install pyrealsense2 ({error})"
        ) from None

    wanted = {"Color": not options.depth_only, "Depth": not options.image_only}
    queue, sensors = rs.frame_queue(_QUEUE_LENGTH, keep_frames=True), []
    try:
        device = _device(rs, which)
        chosen = {name: _profile(device, name, options.rate) for name, used in wanted.items() if used}
        profiles = {name: profile for name, (_, profile) in chosen.items()}
        assembler, playback = (
            _assembler(rs, profiles, options, warn),
            device.as_playback() if device.is_playback() else None,
        )
        if playback:
            playback.set_real_time(False)
            playback.pause()  # or the first sensor would run ahead of the second
        every = device.query_sensors()
        for index in {index for index, _ in chosen.values()}:
            every[index].open([profile for at, profile in chosen.values() if at == index])
            sensors.append(every[index])
            # By keyword, or the SDK takes it for a callback, and waits on a full queue while holding the GIL.
            every[index].start(queue=queue)

        def frames(skipped: Tell) -> Iterator[Frame]:
            if playback:
                playback.resume()
            try:
                yield from _assembled(_delivered(rs, queue, playback, warn), assembler, skipped)
            finally:
                if lost := losses(assembler.pairer, "Color", "Depth"):
                    warn(lost)

        name = device.get_info(rs.camera_info.name) if device.supports(rs.camera_info.name) else "a RealSense"
        modes = " and ".join(f"{key} {p.width()}x{p.height()} at {p.fps()} Hz" for key, p in profiles.items())
        yield Reader(f"{name}: {modes}", None, frames, wanted["Color"], wanted["Depth"], live=not playback)
    except RuntimeError as error:
        raise ValueError(f"RealSense: {error}") from None
    finally:
        # Playback cannot stop while it waits for room in the queue.
        (stopping := threading.Thread(target=_stop, args=(sensors,), daemon=True)).start()
        while stopping.is_alive():
            queue.try_wait_for_frame(10)


def _stop(sensors: list[Any]) -> None:
    for sensor in sensors:
        with suppress(RuntimeError):  # it was unplugged, or its recording has ended
            sensor.stop()
            sensor.close()


def _device(rs: Any, which: str) -> Any:
    context = rs.context()
    if which and not which.isalnum():
        return context.load_device(str(Path(which).expanduser()))
    devices = {device.get_info(rs.camera_info.serial_number): device for device in context.query_devices()}
    if not devices:
        raise ValueError("no RealSense is connected")
    if which not in devices and (which or len(devices) > 1):
        raise ValueError(f"choose one of {', '.join(f'realsense:{serial}' for serial in devices)}")
    return devices[which or next(iter(devices))]


def _profile(device: Any, stream: str, rate: float | None) -> tuple[int, Any]:
    """A sensor's index and its mode: the device's own choice, as far as `rate` allows."""
    offered = [
        (index, profile.as_video_stream_profile())
        for index, sensor in enumerate(device.query_sensors())
        for profile in sensor.get_stream_profiles()
        if profile.stream_name() == stream
    ]
    if not offered:
        other = "--depth-only" if stream == "Color" else "--image-only"
        raise ValueError(f"this RealSense has no {stream} stream; say {other}")
    usual = next((profile for _, profile in offered if profile.is_default()), offered[0][1])
    fitting = [
        each
        for each in offered
        if each[1].format() == usual.format() and each[1].fps() == (rate or usual.fps())
    ]
    if not fitting:
        rates = ", ".join(map(str, sorted({profile.fps() for _, profile in offered})))
        raise ValueError(f"this RealSense's {stream} stream runs at {rates} Hz, not {rate:g}")
    return min(
        fitting,
        key=lambda each: math.hypot(each[1].width() - usual.width(), each[1].height() - usual.height()),
    )


def _assembler(rs: Any, profiles: dict[str, Any], options: SourceOptions, warn: Tell) -> FrameAssembler:
    files = read_camera_files(options.camera_file, options.depth_camera_file)
    settings = with_files(options.streams, files)
    if len(profiles) == 2 and settings.depth_to_image is None:
        between = profiles["Depth"].get_extrinsics_to(profiles["Color"])
        settings = replace(settings, depth_to_image=extrinsics(between.rotation, between.translation))
    gap = settings.max_stamp_gap or stamp_gap([profile.fps() for profile in profiles.values()])
    image, depth = (name if name in profiles else None for name in ("Color", "Depth"))
    assembler = FrameAssembler(image, depth, replace(settings, max_stamp_gap=gap), warn)

    def info(profile: Any) -> CameraInfo:
        lens = profile.get_intrinsics()
        model = "equidistant" if lens.model == rs.distortion.kannala_brandt4 else "plumb_bob"
        matrix = pinhole_matrix(lens.fx, lens.fy, lens.ppx, lens.ppy)
        return CameraInfo("", (lens.width, lens.height), matrix, distortion=tuple(lens.coeffs), model=model)

    assembler.calibration.state(*(info(profiles[name]) if name else None for name in (image, depth)))
    assembler.calibration.overrule(*files.infos)
    return assembler


def _delivered(rs: Any, queue: Any, playback: Any, warn: Tell) -> Iterator[Any]:
    last = time.monotonic()
    while time.monotonic() - last < _LONGEST_SILENCE:
        ended = playback and playback.current_status() == rs.playback_status.stopped
        arrived, frame = queue.try_wait_for_frame(_POLL_MILLISECONDS)
        if arrived:
            yield frame
            last = time.monotonic()
        elif ended:
            return
    warn(f"the RealSense has sent nothing for {_LONGEST_SILENCE:g} s")


def _assembled(delivered: Iterator[Any], assembler: FrameAssembler, skipped: Tell) -> Iterator[Frame]:
    numbers: dict[str, int] = {}
    clocks = {}
    for frame in delivered:
        name, number = frame.profile.stream_name(), frame.frame_number
        if name == next(iter(numbers), None):
            for _ in range(min(number - numbers[name] - 1, 1000)):
                skipped("the camera sent it, but it never arrived, or came too fast")
        numbers[name], clocks[name] = number, frame.frame_timestamp_domain
        # Without the kernel's metadata, the SDK may stamp one sensor by the device and one by the host.
        assembler.pairer.by_arrival |= (
            len(clocks) == 2 and sum(c.name == "hardware_clock" for c in clocks.values()) == 1
        )
        add = assembler.add_depth if name == "Depth" else assembler.add_image
        try:
            pair = add(_message(frame, name), time.monotonic())
            made = pair and assembler.decode(pair)
        except ValueError as error:
            skipped(str(error))
            continue
        if made:
            yield made


def _message(frame: Any, name: str) -> Any:
    """The frame as a sensor_msgs Image. Its pixels are copied, since the SDK has few buffers to lend."""
    video, kind = frame.as_video_frame(), frame.profile.format().name
    sec, nanosec = divmod(round(frame.timestamp * 1000) * 1000, SECOND)
    return SimpleNamespace(
        header=SimpleNamespace(stamp=SimpleNamespace(sec=sec, nanosec=nanosec), frame_id=name),
        width=video.width,
        height=video.height,
        step=video.stride_in_bytes,
        encoding=_ENCODINGS.get(kind, kind),
        is_bigendian=False,
        data=bytes(frame.get_data()),
        depth_unit=frame.as_depth_frame().get_units() if name == "Depth" else 0.0,
    )
