"""Head pose and 68 facial landmarks from colour and depth."""

from .face import Face
from .geometry.camera import Camera, Rig

__all__ = ["Camera", "Face", "Rig"]
