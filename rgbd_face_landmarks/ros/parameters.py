"""The tracker node's parameters: declared, described and checked from one table."""

import inspect
import math
from collections.abc import Callable
from dataclasses import Field, dataclass, field, fields, replace
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor, SetParametersResult
from rclpy.exceptions import NameValidationException, ParameterException
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.validate_topic_name import validate_topic_name

from .. import FaceTracker
from ..base.limits import MAX_FACES
from ..sources.messages.assembler import StreamSettings
from ..sources.messages.registration import RECTIFIED, REGISTRATIONS
from ..sources.messages.topics import TRANSPORTS
from ..sources.messages.transforms import pose_matrix
from .process import StartupError
from .subscription import RELIABILITIES

_LIBRARY = {name: argument.default for name, argument in inspect.signature(FaceTracker).parameters.items()}


def _setting(default: Any, description: str, **rules: Any) -> Any:
    return field(default=default, metadata={"description": description, **rules})


def _input(default: Any, description: str, **rules: Any) -> Any:
    return _setting(default, description, reconnects=True, **rules)


def _topics(description: str) -> Any:
    return _input((), description, of=str, check=lambda names: [validate_topic_name(name) for name in names])


@dataclass(frozen=True)
class Settings:
    model: str = _setting("", "Model file, read when the node is configured. Empty: the shipped model.")
    autostart: bool = _setting(True, "Configure and activate without a lifecycle manager.")

    max_faces: int = _setting(_LIBRARY["max_faces"], "The most faces to track.", within=(1, MAX_FACES))
    min_confidence: float = _setting(_LIBRARY["min_confidence"], "Drop faces below this.", within=(0.0, 1.0))
    max_distance: float = _setting(_LIBRARY["max_distance"], "Ignore farther faces (m).", within=(0.3, 10.0))
    smoothing: bool = _setting(_LIBRARY["smoothing"], "Filter poses and landmarks over time.")
    remember_for: float = _setting(
        _LIBRARY["remember_for"], "Seconds that a lost face keeps its id.", within=(0.0, 3600.0)
    )
    camera_roll: float | str = _setting(
        "auto", "Radians, clockwise seen from behind. auto: find it.", angle=True
    )
    max_rate: float = _setting(0.0, "The most frames a second to work on. 0: all.", within=(0.0, 1000.0))
    tracking_frame: str = _input("", "A fixed frame, such as odom, to follow faces in. Empty: the camera's.")

    use_image: bool = _input(True, "False: use depth alone.")
    use_depth: bool = _input(True, "False: use the image alone, and take range from the face's size.")
    queue_size: int = _input(1, "Frames that may wait while the node is busy.", within=(1, 300))
    image_transport: str = _input(
        "auto", "auto: raw where published.", choices=("auto", "raw", "compressed", "zstd")
    )
    depth_transport: str = _input("auto", "auto: raw where published.", choices=("auto", "raw", *TRANSPORTS))
    image_fallbacks: tuple[str, ...] = _topics("Topics to use while color/image has no publisher.")
    depth_fallbacks: tuple[str, ...] = _topics("Topics to use while depth/image has no publisher.")
    reliability: str = _input("auto", "Of the inputs. auto: the publisher's.", choices=RELIABILITIES)
    registration: str = _input(
        StreamSettings.registration, "auto: registered when the frame ids are equal.", choices=REGISTRATIONS
    )
    rectified: str = _input(
        StreamSettings.rectified, "Which images are rectified. auto: by the topics' names.", choices=RECTIFIED
    )
    depth_to_image: tuple[float, ...] = _input(
        (),
        "The depth camera's x y z qx qy qz qw in the image's frame. Empty: from TF.",
        of=float,
        check=pose_matrix,
    )
    depth_scale: float = _input(0.0, "Metres a depth unit. 0: by the encoding.", within=(0.0, 1.0))
    max_stamp_gap: float = _input(0.0, "Between image and depth (s). 0: half a frame.", within=(0.0, 1.0))
    pair_by_arrival: bool = _input(False, "Ignore stamps when pairing, for streams on different clocks.")

    frame_id: str = _input("", "The optical frame to publish in. Empty: the one that the image names.")
    frame_prefix: str = _setting("", "Put before face_<id>. The default is the node's namespace.")
    publish_tf: bool = _setting(True, "Publish one TF frame a face.")
    marker_lifetime: float = _setting(0.5, "Seconds. 0: until deleted.", within=(0.0, 60.0))
    publish_scene: bool = _setting(False, "Publish the coloured cloud with the faces on it, for rviz.")
    ros4hri: bool = _setting(False, "Also publish REP-155's /humans/faces topics, face images included.")
    deterministic_ids: bool = _setting(False, "ROS4HRI's ids count from f00000, in place of random ones.")
    face_width: int = _setting(128, "Of ROS4HRI's face images.", name="/humans/faces/width", within=(8, 2048))
    face_height: int = _setting(
        128, "Of ROS4HRI's face images.", name="/humans/faces/height", within=(8, 2048)
    )

    def __post_init__(self) -> None:
        if not (self.use_image or self.use_depth):
            raise ValueError("use_image and use_depth cannot both be false")

    def tracking(self) -> dict[str, Any]:
        """FaceTracker's arguments, which are also its attributes."""
        values = {name: getattr(self, name) for name in _LIBRARY.keys() & FIELDS.keys() - {"model"}}
        return values | {"camera_roll": None if self.camera_roll == "auto" else self.camera_roll}

    def streams(self) -> StreamSettings:
        values = {entry.name: getattr(self, entry.name) for entry in fields(StreamSettings)}
        return StreamSettings(**{**values, "depth_to_image": self.depth_to_image or None})

    def inputs(self) -> list[Any]:
        """The values that cannot change without subscribing anew."""
        return [getattr(self, entry.name) for entry in fields(self) if "reconnects" in entry.metadata]


FIELDS = {entry.metadata.get("name", entry.name): entry for entry in fields(Settings)}  # by parameter
# `ros2 param dump` writes an empty list as [] and an unset one as null, and ROS can load neither.
NO_ITEMS = ""


class Parameters:
    """`on_change` gets the new settings after every valid change, and may refuse them with a ValueError."""

    def __init__(self, node: Node, on_change: Callable[[Settings], None]) -> None:
        defaults = Settings(frame_prefix=f"{node.get_namespace()}/".lstrip("/"))
        try:
            declared = []
            for name, entry in FIELDS.items():
                default = NO_ITEMS if "of" in entry.metadata else getattr(defaults, entry.name)
                declared.append(node.declare_parameter(name, default, _describe(entry)))
            self.settings = _changed(defaults, declared)
        except (ParameterException, ValueError) as error:
            raise StartupError(f"bad parameter: {error}") from error
        self._on_change = on_change
        node.add_on_set_parameters_callback(self._set)

    def _set(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            settings = _changed(self.settings, parameters)
            # Not declared read-only, since loading a dump sets every parameter, if only to what it is.
            if settings.autostart != self.settings.autostart:
                raise ValueError("autostart is read at start-up only")
            self._on_change(settings)
        except ValueError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self.settings = settings
        return SetParametersResult(successful=True)


def _changed(settings: Settings, parameters: list[Parameter]) -> Settings:
    ours = [parameter for parameter in parameters if parameter.name in FIELDS]
    return replace(settings, **{FIELDS[each.name].name: _checked(each.name, each.value) for each in ours})


def _describe(entry: Field[Any]) -> ParameterDescriptor:
    rules = entry.metadata
    descriptor = ParameterDescriptor(
        description=rules["description"],
        additional_constraints=" | ".join(rules.get("choices", ())),
        # People write 10 for 10.0, and an empty list is a string.
        dynamic_typing=isinstance(entry.default, float | tuple) or "angle" in rules,
    )
    if "within" in rules:
        low, high = rules["within"]
        if isinstance(low, float):
            descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
        else:
            descriptor.integer_range = [IntegerRange(from_value=low, to_value=high)]
    return descriptor


def _checked(name: str, value: Any) -> Any:
    rules, default = FIELDS[name].metadata, FIELDS[name].default
    if "angle" in rules:
        if value == "auto":
            return value
        if type(value) not in (int, float) or not abs(value) <= 2 * math.pi:
            raise ValueError(f"{name} must be 'auto' or an angle in radians, not {value!r}")
        return float(value)
    if "of" in rules:
        if value != NO_ITEMS and isinstance(value, str | int | float):
            raise ValueError(f"{name} must be a list, not {value!r}")
        items = tuple(_typed(name, item, rules["of"]) for item in value or ())
        try:
            if items:
                rules["check"](items)
        except (NameValidationException, ValueError) as error:
            raise ValueError(f"{name}: {error}") from error
        return items
    value = _typed(name, value, type(default))
    if "choices" in rules and value not in rules["choices"]:
        raise ValueError(f"{name} must be one of {', '.join(rules['choices'])}, not '{value}'")
    if "within" in rules and not rules["within"][0] <= value <= rules["within"][1]:
        raise ValueError("{} must be {:g} to {:g}, not {}".format(name, *rules["within"], value))
    return value


def _typed(name: str, value: Any, kind: type) -> Any:
    if type(value) is not kind and (type(value), kind) != (int, float):
        raise ValueError(f"{name} takes values of type {kind.__name__}, not {value!r}")
    return kind(value)
