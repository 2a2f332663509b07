"""The image, the cloud and the faces in Rerun: live, or as a file for it to open."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ...base.arrays import Array
from ...base.geometry.camera import Rig
from ...base.geometry.depth import millimetres
from ...drawing import (
    AXIS_COLORS,
    AXIS_LENGTH,
    GAZE_COLOR,
    GAZE_LENGTH,
    ID_COLORS,
    STROKES,
    draw_faces,
    to_picture,
)
from ...face import Face
from ...sources.calibration.files import depth_camera
from ...sources.frame import Frame
from .result import Result, Write

_CLOUD_POINTS = 40_000  # about as many as a laptop shows at 30 Hz
_CAMERA = "world/camera"

log = logging.getLogger(__name__)


@contextmanager
def viewer(path: Path | None = None) -> Iterator[Write]:
    """The window listens on this machine alone, and stays open afterwards."""
    try:
        import rerun as rr
        import rerun.blueprint as rrb
    except ImportError:
        raise ValueError("--show and .rrd need the Rerun viewer: pip install rerun-sdk") from None

    eye = rrb.EyeControls3D(position=(0.5, -0.4, -0.3), look_target=(0, 0, 1.3), eye_up=(0, -1, 0))
    layout = rrb.Blueprint(
        rrb.Horizontal(
            rrb.Spatial2DView(origin="image", name="Image"),
            rrb.Vertical(
                rrb.Spatial3DView(origin=_CAMERA, name="Cloud and faces", eye_controls=eye),
                rrb.TimeSeriesView(origin="signals", name="Eyes (0 shut, 1 open) and mouth (cm)"),
                row_shares=[3, 1],
            ),
        ),
        collapse_panels=True,
    )
    stream = rr.RecordingStream("rgbd_face_landmarks")
    try:
        if path:
            stream.save(path, default_blueprint=layout)
        elif sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
            raise ValueError("--show needs a screen; write --out view.rrd, and open that in Rerun elsewhere")
        else:
            stream.spawn(default_blueprint=layout, hide_welcome_screen=True, memory_limit="25%")
    except RuntimeError as error:
        raise OSError(f"Rerun: {error}") from None
    try:
        stream.log(_CAMERA, rr.ViewCoordinates.RDF, static=True)
        yield partial(_log, rr, stream)
        _flush(stream, path)
    finally:
        stream.disconnect()


def _flush(stream: Any, path: Path | None) -> None:
    try:
        stream.flush()
    except RuntimeError as error:
        if path:
            raise OSError(f"Rerun: {error}") from None
        log.warning("the viewer was closed, or could not be reached")  # which must not cost the other outputs


def _log(rr: Any, stream: Any, result: Result) -> None:
    frame, faces = result.frame, result.faces
    stream.set_time("stamp", duration=np.timedelta64(frame.stamp_ns, "ns"))
    picture = to_picture(frame.image, frame.depth)
    if frame.depth is not None:
        points, colors = _cloud(frame, picture)
        stream.log(f"{_CAMERA}/cloud", rr.Points3D(points, colors=colors, radii=rr.Radius.ui_points(1.2)))
    jpeg = cv2.imencode(".jpg", draw_faces(picture, faces, frame.camera))[1]
    stream.log("image", rr.EncodedImage(contents=jpeg.tobytes(), media_type="image/jpeg"))
    id_colors = [ID_COLORS[face.id % len(ID_COLORS)][::-1] for face in faces for _ in STROKES]
    lines = [face.points[stroke] for face in faces for stroke in STROKES]
    stream.log(f"{_CAMERA}/faces", rr.LineStrips3D(lines, colors=id_colors, radii=0.0015))
    arrows = [arrow for face in faces for arrow in _arrows(face)]
    origins, vectors, tints = ([arrow[part] for arrow in arrows] for part in range(3))
    stream.log(f"{_CAMERA}/axes", rr.Arrows3D(origins=origins, vectors=vectors, colors=tints, radii=0.002))
    for face in faces:
        if face.eye_openness is not None:
            stream.log(f"signals/{face.id}/eyes", rr.Scalars(float(face.eye_openness.mean())))
        if face.mouth_opening is not None:
            stream.log(f"signals/{face.id}/mouth", rr.Scalars(100 * face.mouth_opening))


def _arrows(face: Face) -> Iterator[tuple[Array, Array, tuple[int, ...]]]:
    for axis, color in zip(face.rotation.T, AXIS_COLORS, strict=True):
        yield face.position, AXIS_LENGTH * axis, color[::-1]
    if face.gaze is not None:
        yield face.position, GAZE_LENGTH * face.gaze, GAZE_COLOR[::-1]


def _cloud(frame: Frame, picture: Array) -> tuple[Array, Array]:
    """Points in the faces' frame, and their colours as RGB."""
    stride = max(round((frame.depth.size / _CLOUD_POINTS) ** 0.5), 1)
    depth = millimetres(frame.depth[::stride, ::stride])
    rows, columns = np.nonzero((depth > 0) & (depth < 10_000))
    pixels = stride * np.column_stack([columns, rows])
    points = depth_camera(frame.camera).rays(pixels) * depth[rows, columns, None] / 1000
    if isinstance(rig := frame.camera, Rig):
        points = points @ rig.rotation.T + rig.translation
        pixels = np.nan_to_num(rig.image_camera.project(points)).round().clip(-1, 2**20).astype(int)
    seen = ((pixels >= 0) & (pixels < picture.shape[1::-1])).all(axis=1)
    colors = np.full((len(points), 3), 110, np.uint8)
    colors[seen] = picture[pixels[seen, 1], pixels[seen, 0], ::-1]
    return points.astype(np.float32), colors
