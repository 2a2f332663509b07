"""Head pose and 68 facial landmarks from colour and depth."""

from .base.geometry.camera import Camera, Rig
from .face import Face
from .model.storage import ModelError
from .tracker import FaceTracker

__all__ = ["Camera", "Face", "FaceTracker", "ModelError", "Rig"]
