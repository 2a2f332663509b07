"""Training settings: their defaults, and YAML files that change some of them."""

import difflib
import math
from dataclasses import dataclass, field, fields, is_dataclass, replace
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

import yaml

from .features.learning import FeatureSettings
from .labelled import Augmentation
from .learners.decision import DecisionSettings
from .learners.depth_ferns import DepthFernSettings
from .learners.forest import ForestSettings
from .learners.head_model import HeadSettings
from .learners.image_pose import PoseSettings
from .learners.image_verifier import VerifierSettings
from .learners.landmarker import LandmarkSettings
from .learners.sight import SightSettings

CONFIGS = Path(__file__).with_name("configs")

# Numbers are never negative. These have narrower ranges, by name.
_RANGES = {
    "tests": (1, 8),
    "max_nodes": (3, 32_000),
    "trees": (1, 64),
    "starts": (1, 100),
    "cascades": (1, 8),
    "width": (1, 1024),
    "batch": (2, 4096),
}
_RANGES |= dict.fromkeys(("probes", "verifier_probes", "rectangles"), (8, 4000))
_RANGES |= dict.fromkeys(
    ("intensity_share", "local_share", "recall", "first_recall", "largest", "missed"), (0, 1)
)
_POSITIVE = {
    "ferns",
    "subsets",
    "selection_rows",
    "attempts",
    "faces",
    "scenes",
    "patches",
    "attempts_per_crop",
    "candidates",
}
_POSITIVE |= {
    "reach",
    "nearness",
    "bandwidth",
    "view_range",
    "min_mass",
    "steepness",
    "skin_points",
    "min_patches",
    "portraits",
    "tiles",
    "steps",
}


@dataclass
class Settings:
    seed: int = 0
    scenes: int = 24_000  # rendered for the shipped model
    faces: int = 240_000
    augmentation: Augmentation = field(default_factory=Augmentation)  # of labelled data
    forest: ForestSettings = field(default_factory=ForestSettings)
    head: HeadSettings = field(default_factory=HeadSettings)
    depth_ferns: DepthFernSettings = field(default_factory=DepthFernSettings)
    pose: PoseSettings = field(default_factory=PoseSettings)
    landmarks: LandmarkSettings = field(default_factory=LandmarkSettings)
    image_verifier: VerifierSettings = field(default_factory=VerifierSettings)
    sight: SightSettings = field(default_factory=SightSettings)
    features: FeatureSettings = field(default_factory=FeatureSettings)
    decision: DecisionSettings = field(default_factory=DecisionSettings)


class _Mistake(ValueError):
    def __init__(self, node: yaml.Node, problem: str) -> None:
        super().__init__(f"{node.start_mark.line + 1}: {problem}")


def _number(kind: type, node: yaml.Node, name: str) -> Any:
    try:
        value = kind(node.value)
    except (TypeError, ValueError):
        raise _Mistake(node, f"{name} must be a {'whole ' * (kind is int)}number") from None
    low, high = _RANGES.get(name, (0, math.inf))
    if not (math.isfinite(value) and low <= value <= high):
        raise _Mistake(node, f"{name} must be from {low} to {high}, not {value}")
    if name in _POSITIVE and value == 0:
        raise _Mistake(node, f"{name} must be above 0")
    return value


def _value(kind: Any, node: yaml.Node, name: str) -> Any:
    choices = get_args(kind)
    if get_origin(kind) is Literal or kind is bool:
        words = {"true": True, "false": False} if kind is bool else {choice: choice for choice in choices}
        if str(node.value).lower() not in words:
            raise _Mistake(node, f"{name} must be one of {', '.join(words)}")
        return words[node.value.lower()]
    if get_origin(kind) in (list, tuple):
        if not isinstance(node, yaml.SequenceNode) or (
            get_origin(kind) is tuple and len(node.value) != len(choices)
        ):
            raise _Mistake(
                node, f"{name} must be a list" + f" of {len(choices)}" * (get_origin(kind) is tuple)
            )
        return get_origin(kind)(_value(choices[0], item, name) for item in node.value)
    return _number(kind, node, name)


def _changed(settings: Any, node: yaml.Node) -> Any:
    if not isinstance(node, yaml.MappingNode):
        raise _Mistake(node, f"expected `key: value` lines, such as {fields(settings)[0].name}")
    kinds, changes = get_type_hints(type(settings)), {}
    for key, value in node.value:
        name = str(key.value).lower()
        if name not in kinds:
            close = difflib.get_close_matches(name, kinds, 1)
            hint = f"did you mean '{close[0]}'?" if close else f"the keys here are {', '.join(kinds)}"
            raise _Mistake(key, f"unknown key '{key.value}'; {hint}")
        if name in changes:
            raise _Mistake(key, f"'{name}' is given twice")
        nested = is_dataclass(kinds[name])
        changes[name] = (
            _changed(getattr(settings, name), value) if nested else _value(kinds[name], value, name)
        )
    return replace(settings, **changes)


def read_settings(*configs: str | Path) -> Settings:
    """The defaults, changed by each config in turn: a YAML file, or the name of a bundled one."""
    settings = Settings()
    for config in configs:
        path = Path(config) if Path(config).is_file() else CONFIGS / f"{config}.yaml"
        if not path.is_file():
            bundled = ", ".join(sorted(file.stem for file in CONFIGS.glob("*.yaml")))
            raise ValueError(f"there is no config {config}; the bundled ones are {bundled}")
        try:
            root = yaml.compose(path.read_bytes(), yaml.SafeLoader)
            settings = _changed(settings, root) if root else settings
        except yaml.YAMLError as error:
            raise ValueError(f"{path} is not valid YAML: {error}") from None
        except _Mistake as error:
            raise ValueError(f"{path}:{error}") from None
    return settings
