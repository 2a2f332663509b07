"""Label photographs with MediaPipe Face Mesh and YuNet. Runs as a script in MediaPipe's own environment.

Usage: python teacher.py LIST.txt OUT.npz [YUNET.onnx]
"""

import sys
from pathlib import Path
from typing import Any

import cv2
import numpy as np

MESH_POINTS = 478  # the last ten are the irises
MAX_BOXES, BOX_SIZE = 24, 15  # a box is YuNet's: left, top, width, height, five points, and a score
SIDE = 256
# Degrees, and zoom. Each is shown mirrored too, and the errors of the four partly cancel.
VIEWS = ((-7.0, 1.0), (7.0, 0.85))


def _boxes(yunet: Any, image: np.ndarray) -> np.ndarray:
    """Whatever may be a face, the surest first. Unused rows are zero."""
    boxes = np.zeros((MAX_BOXES, BOX_SIZE), np.float32)
    if yunet is not None:
        margin = 32 if image.shape[1] < 200 else 0
        padded = cv2.copyMakeBorder(
            image, margin, margin, margin, margin, cv2.BORDER_CONSTANT, value=(90,) * 3
        )
        yunet.setInputSize(padded.shape[1::-1])
        if (found := yunet.detect(padded)[1]) is not None:
            found[:, [0, 1, *range(4, 14)]] -= margin
            boxes[: len(found)] = found[:MAX_BOXES]
    return boxes


def _mesh(face_mesh: Any, image: np.ndarray, warp: np.ndarray) -> np.ndarray:
    """The mesh in one view of a photograph, in the photograph's pixels."""
    view = cv2.warpAffine(image, warp, (SIDE, SIDE), flags=cv2.INTER_CUBIC, borderValue=(90,) * 3)
    found = face_mesh.process(view[..., ::-1].copy()).multi_face_landmarks
    if not found:
        return np.full((MESH_POINTS, 3), np.nan)
    mesh = np.array([(point.x, point.y, point.z) for point in found[0].landmark]) * SIDE
    pixels = (mesh[:, :2] - 0.5 - warp[:, 2]) @ np.linalg.inv(warp[:, :2]).T
    return np.column_stack([pixels, mesh[:, 2] / np.hypot(*warp[0, :2])])


def _meshes(face_mesh: Any, image: np.ndarray, box: np.ndarray) -> np.ndarray:
    """(views, 2, MESH_POINTS, 3): of the face in the box, or else in the middle; direct and mirrored."""
    left, top, width, height = box[:4] if box[-1] else (0, 0, *image.shape[1::-1])
    centre, zoom = np.array([left + width / 2, top + height / 2]), 0.55 * SIDE / max(width, height)
    meshes = []
    for degrees, factor in VIEWS:
        warp = cv2.getRotationMatrix2D(centre.tolist(), degrees, float(zoom * factor))
        warp[:, 2] += SIDE / 2 - centre
        mirror = warp * [[-1], [1]] + [[0, 0, SIDE - 1], [0, 0, 0]]
        meshes.append([_mesh(face_mesh, image, view) for view in (warp, mirror)])
    return np.array(meshes, np.float32)


def main(listing: str, out: str, yunet_file: str = "") -> None:
    from mediapipe.python.solutions.face_mesh import FaceMesh

    cv2.setNumThreads(1)
    face_mesh = FaceMesh(static_image_mode=True, refine_landmarks=True, min_detection_confidence=0.3)
    yunet = cv2.FaceDetectorYN.create(yunet_file, "", (SIDE, SIDE), 0.25) if yunet_file else None
    boxes, meshes = [], []
    for path in Path(listing).read_text(encoding="utf-8").splitlines():
        image: Any = cv2.imread(path)
        boxes.append(_boxes(yunet, image))
        meshes.append(_meshes(face_mesh, image, boxes[-1][0]))
    np.savez(out, boxes=np.array(boxes), meshes=np.array(meshes))


if __name__ == "__main__":
    main(*sys.argv[1:])
