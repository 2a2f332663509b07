"""The frames that speed is measured on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from ...base.arrays import Array
from ...base.geometry.camera import Camera, Rig
from ...base.geometry.depth import millimetres
from ...datasets import read_dataset
from ...datasets.rooms import read_rooms
from ...evaluation.scenes import still_frames
from ...sources.calibration.camera_info import Size
from ...sources.folders.biwi import read_biwi
from ...sources.folders.plain import read_folder
from ...sources.frame import Frame

WALL_MM = 2000
ROOM_FRAMES = 45
CROWD = "class_crowd"

_KINECT2_COLOR = Camera(1060, 1060, 959.5, 539.5), (1920, 1080)
_KINECT2_DEPTH = Camera(365, 365, 255.5, 211.5, (0.09, -0.27, 0, 0, 0.09)), (512, 424)
_AZURE_COLOR = Camera(975, 975, 1023.5, 767.5, (0.5, -2.6, 0, 0, 1.5, 0.4, -2.4, 1.4)), (2048, 1536)
_AZURE_DEPTH = Camera(504, 504, 319.5, 287.5, (0.6, 0.1, 0, 0, 0, 0.95, 0.2, 0.02)), (640, 576)


@dataclass(frozen=True)
class Scenes:
    source: str
    recorded: Sequence[Frame]  # one person, as the camera gave it
    one: Sequence[Frame]  # the same, registered
    four: Sequence[Frame] = ()
    nobody: Sequence[Frame] = ()
    rooms: Sequence[Frame] = ()  # unrelated frames of several cameras
    crowd: Sequence[Frame] = ()


def standard_scenes(root: Path) -> Scenes:
    """BIWI's sequence 01 before a wall, four copies of its head and shoulders, and a kitchen."""
    samples = read_dataset(root / "biwi" / "01")[:3]
    recorded = [frame for frame, _ in zip(read_biwi(root / "biwi" / "01"), samples, strict=False)]
    one = [_before_wall(registered(frame)) for frame in recorded]
    rig, sellion = recorded[0].camera, samples[0].position
    if not isinstance(rig, Rig):
        raise ValueError(f"{root / 'biwi' / '01'}: has no colour images")
    centre = rig.image_camera.project(rig.rotation @ sellion + rig.translation)
    rooms = read_rooms(root / "rooms") if (root / "rooms").is_dir() else []
    return Scenes(
        "biwi/01, kitchen and rooms" if rooms else "biwi/01 and kitchen",
        [_before_wall(frame) for frame in recorded],
        one,
        [four_times(frame, centre) for frame in one],
        list(read_folder(root / "kitchen")),
        [rooms[index * len(rooms) // ROOM_FRAMES].load() for index in range(ROOM_FRAMES if rooms else 0)],
        _forth_and_back([frame.load() for frame in rooms if frame.room == CROWD]),
    )


def recorded_scenes(source: str, frames: Sequence[Frame]) -> Scenes:
    """Any recording, played forth and back so that the loop has no jump."""
    if not frames:
        raise ValueError(f"{source}: no frame could be used")
    one = [registered(frame) for frame in frames]
    return Scenes(source, _forth_and_back(frames), _forth_and_back(one))


def _forth_and_back(frames: Sequence[Frame]) -> list[Frame]:
    return [*frames, *frames[-2:0:-1]]


def dim_and_noisy(frame: Frame, count: int = 30) -> list[Frame]:
    """Weak tracks: a quarter of the light under heavy grain, and noisy depth with a third of it missing."""
    rng, frames = np.random.default_rng(0), []
    for noisy in still_frames(frame, count):
        assert noisy.image is not None
        image = cv2.add(noisy.image // 4, rng.integers(0, 24, noisy.image.shape, np.uint8))
        height, width = noisy.depth.shape
        holes = cv2.resize(rng.random((height // 6, width // 6), np.float32), (width, height)) < 0.4
        frames.append(replace(noisy, image=image, depth=noisy.depth * ~holes))
    return frames


def registered(frame: Frame) -> Frame:
    """Depth as the image camera would see it, as a driver registers it."""
    rig = frame.camera
    if not isinstance(rig, Rig) or frame.image is None:
        return frame
    # Points at least as dense as the image's pixels, so that the surface has no gaps.
    density = int(np.ceil(rig.image_camera.fx / rig.depth_camera.fx))
    metres = np.kron(millimetres(frame.depth) / 1000, np.ones((density, density), np.float32))
    rows, columns = np.nonzero(metres)
    rays = rig.depth_camera.rays((np.column_stack([columns, rows]) + 0.5) / density - 0.5)
    points = rays * metres[rows, columns, None] @ rig.rotation.T + rig.translation
    pixels = np.rint(rig.image_camera.project(points)).astype(np.intp)
    inside = ((pixels >= 0) & (pixels < frame.image.shape[1::-1])).all(axis=1) & (points[:, 2] > 0)
    nearest = np.full(frame.image.shape[:2], np.inf)
    np.minimum.at(nearest, (pixels[inside, 1], pixels[inside, 0]), points[inside, 2])
    return replace(frame, depth=millimetres(nearest), camera=rig.image_camera)


def four_times(frame: Frame, centre: Array) -> Frame:
    """The quarter of the frame around a pixel, in all four quarters."""
    assert frame.image is not None
    half = np.array(frame.depth.shape[::-1]) // 2
    left, top = np.clip(np.rint(centre - half * (0.5, 0.4)), 0, half).astype(int)
    window = np.s_[top : top + half[1], left : left + half[0]]
    return replace(
        frame, image=np.tile(frame.image[window], (2, 2, 1)), depth=np.tile(frame.depth[window], (2, 2))
    )


def awkward_streams(scenes: Scenes) -> dict[str, list[Frame]]:
    """The same person through other cameras' lenses and formats."""
    recorded, one = scenes.recorded[:3], scenes.one[:3]
    return {
        "as recorded, registered": list(one),
        "unregistered depth": [_through(frame, None, None) for frame in recorded],
        "Kinect v2 1080p, registered": [_through(frame, _KINECT2_COLOR, _KINECT2_COLOR) for frame in one],
        "Kinect v2 1080p, raw depth": [_through(frame, _KINECT2_COLOR, _KINECT2_DEPTH) for frame in recorded],
        "Azure 1536p, registered": [_bgra(_through(frame, _AZURE_COLOR, _AZURE_COLOR)) for frame in one],
        "Azure 1536p, raw depth": [_bgra(_through(frame, _AZURE_COLOR, _AZURE_DEPTH)) for frame in recorded],
    }


def _before_wall(frame: Frame) -> Frame:
    return replace(frame, depth=np.where(frame.depth > 0, frame.depth, WALL_MM).astype(np.uint16))


def _through(frame: Frame, image: tuple[Camera, Size] | None, depth: tuple[Camera, Size] | None) -> Frame:
    old = frame.camera if isinstance(frame.camera, Rig) else Rig(frame.camera, frame.camera)
    if image is None or depth is None or frame.image is None:
        return replace(frame, camera=old if frame.image is not None else frame.camera)
    return Frame(
        frame.stamp,
        _resample(frame.image, old.image_camera, *image, cv2.INTER_LINEAR),
        _resample(frame.depth, old.depth_camera, *depth, cv2.INTER_NEAREST),
        image[0] if image == depth else replace(old, image_camera=image[0], depth_camera=depth[0]),
    )


def _resample(pixels: Array, old: Camera, new: Camera, size: Size, interpolation: int) -> Array:
    grid = np.indices(size).T
    sources = old.project(new.rays(grid)).astype(np.float32)
    return cv2.remap(
        np.ascontiguousarray(pixels), sources, None, interpolation, borderMode=cv2.BORDER_REPLICATE
    )


def _bgra(frame: Frame) -> Frame:
    if frame.image is None or frame.image.ndim == 2:
        return frame
    return replace(frame, image=cv2.cvtColor(frame.image, cv2.COLOR_BGR2BGRA))
