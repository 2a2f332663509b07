"""Head pose and 68 facial landmarks from colour and depth."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .base.geometry.camera import Camera, Rig
    from .face import Face
    from .model.storage import ModelError
    from .tracker import FaceTracker

__all__ = ["Camera", "Face", "FaceTracker", "ModelError", "Rig"]

# Each name loads when it is first used, so that a program that only reads our messages needs no compiler.
_HOMES = {
    "Camera": ".base.geometry.camera",
    "Face": ".face",
    "FaceTracker": ".tracker",
    "ModelError": ".model.storage",
    "Rig": ".base.geometry.camera",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(_HOMES[name], __name__), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
