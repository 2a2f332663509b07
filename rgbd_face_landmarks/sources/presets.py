"""Reads presets.yaml: each supported driver's topics, and how to start it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import yaml


@dataclass(frozen=True)
class Mode:
    """Topics relative to the preset's prefix, best first, and the driver arguments that turn them on."""

    depth: Sequence[str] = ()
    image: Sequence[str] = ()
    arguments: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Preset:
    """See presets.yaml for the fields."""

    prefix: str
    modes: dict[str, Mode]
    parameters: dict[str, Any] = field(default_factory=dict)
    driver: dict[str, Any] | None = None
    nominal_transform: dict[str, Any] | None = None
    use_sim_time: bool = False


@cache
def presets() -> dict[str, Preset]:
    entries = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8"))
    return {name: Preset(**{**entry, "modes": _modes(entry["modes"])}) for name, entry in entries.items()}


def _modes(entries: dict[str, Any]) -> dict[str, Mode]:
    modes = {name: Mode(**entry) for name, entry in entries.items()}
    return {**modes, "image": replace(modes["color"], depth=())}


def nominal_transform(image_frame: str, depth_frame: str) -> Sequence[float] | None:
    """The depth-to-image pose of the camera model that uses these frame names, if one does."""
    for preset in presets().values():
        known = preset.nominal_transform
        if (
            known
            and image_frame.endswith(known["image_frame"])
            and depth_frame.endswith(known["depth_frame"])
        ):
            return known["pose"]
    return None
