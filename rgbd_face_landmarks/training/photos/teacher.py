"""Label photographs with MediaPipe Face Mesh. Runs as a script in MediaPipe's own environment.

Usage: python teacher.py LIST.txt OUT.npy
"""

import sys
from pathlib import Path
from typing import Any

import cv2
import numpy as np

MESH_POINTS = 468


def _mesh(face_mesh: Any, image: np.ndarray) -> np.ndarray:
    # Tight crops need a margin before the teacher's detector sees a face in them.
    margin = image.shape[1] // 3 if image.shape[1] < 200 else 0
    padded = cv2.copyMakeBorder(
        image, margin, margin, margin, margin, cv2.BORDER_CONSTANT, value=(90, 90, 90)
    )
    found = face_mesh.process(padded[..., ::-1].copy()).multi_face_landmarks
    if not found:
        return np.full((MESH_POINTS, 3), np.nan)
    height, width = padded.shape[:2]
    mesh = np.array([(point.x, point.y, point.z) for point in found[0].landmark[:MESH_POINTS]])
    return mesh * (width, height, width) - (margin + 0.5, margin + 0.5, 0)


def main(listing: str, out: str) -> None:
    """Save (photos, 2, 468, 3): each photograph's mesh, and its mirror image's, flipped back."""
    from mediapipe.python.solutions.face_mesh import FaceMesh

    face_mesh = FaceMesh(static_image_mode=True, refine_landmarks=True, min_detection_confidence=0.3)
    meshes = []
    for path in Path(listing).read_text(encoding="utf-8").splitlines():
        image: Any = cv2.imread(path)
        mirrored = _mesh(face_mesh, cv2.flip(image, 1))
        mirrored[:, 0] = image.shape[1] - 1 - mirrored[:, 0]
        meshes.append((_mesh(face_mesh, image), mirrored))
    np.save(out, np.array(meshes, dtype=np.float32))


if __name__ == "__main__":
    main(*sys.argv[1:])
