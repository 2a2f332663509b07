"""The tracker node's parameters: declared, described and checked from one table."""

import inspect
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
from ..sources.messages.registration import REGISTRATIONS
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
    autostart: bool = _setting(True, "Configure and activate without a lifecycle manager.", read_only=True)

    max_faces: int = _setting(_LIBRARY["max_faces"], "The most faces to track.", within=(1, MAX_FACES))
    min_confidence: float = _setting(_LIBRARY["min_confidence"], "Drop faces below this.", within=(0.0, 1.0))
    max_distance: float = _setting(_LIBRARY["max_distance"], "Ignore farther faces (m).", within=(0.3, 10.0))
    smoothing: bool = _setting(_LIBRARY["smoothing"], "Filter poses and landmarks over time.")
    max_rate: float = _setting(0.0, "The most frames a second to work on. 0: all.", within=(0.0, 1000.0))

    use_image: bool = _input(True, "False: use depth alone.")
    image_transport: str = _input("auto", "auto: raw where published.", choices=("auto", "raw", "compressed"))
    depth_transport: str = _input(
        "auto", "auto: raw where published.", choices=("auto", "raw", "compressedDepth", "compressed")
    )
    image_fallbacks: tuple[str, ...] = _topics("Topics to use while color/image has no publisher.")
    depth_fallbacks: tuple[str, ...] = _topics("Topics to use while depth/image has no publisher.")
    reliability: str = _input("auto", "Of the inputs. auto: the publisher's.", choices=RELIABILITIES)
    registration: str = _input(
        StreamSettings.registration, "auto: registered when the frame ids are equal.", choices=REGISTRATIONS
    )
    depth_to_image: tuple[float, ...] = _input(
        (),
        "The depth camera's x y z qx qy qz qw in the image's frame. Empty: from /tf_static.",
        of=float,
        check=pose_matrix,
    )
    depth_scale: float = _input(0.0, "Metres a depth unit. 0: by the encoding.", within=(0.0, 1.0))
    max_stamp_gap: float = _input(0.0, "Between image and depth (s). 0: half a frame.", within=(0.0, 1.0))
    pair_by_arrival: bool = _input(False, "Ignore stamps when pairing, for streams on different clocks.")

    frame_id: str = _setting("", "The optical frame to publish in. Empty: the one that the image names.")
    frame_prefix: str = _setting("", "Put before face_<id>. The default is the node's namespace.")
    publish_tf: bool = _setting(True, "Publish one TF frame a face.")
    marker_lifetime: float = _setting(0.5, "Seconds. 0: until deleted.", within=(0.0, 60.0))
    ros4hri: bool = _setting(False, "Also publish REP-155's /humans/faces topics, face images included.")

    def streams(self) -> StreamSettings:
        values = {entry.name: getattr(self, entry.name) for entry in fields(StreamSettings)}
        return StreamSettings(**{**values, "depth_to_image": self.depth_to_image or None})

    def inputs(self) -> list[Any]:
        """The values that cannot change without subscribing anew."""
        return [getattr(self, name) for name, entry in _FIELDS.items() if "reconnects" in entry.metadata]


_FIELDS = {entry.name: entry for entry in fields(Settings)}


class Parameters:
    """`on_change` gets the new settings after every valid change, and may refuse them with a ValueError."""

    def __init__(self, node: Node, on_change: Callable[[Settings], None]) -> None:
        defaults = Settings(frame_prefix=f"{node.get_namespace()}/".lstrip("/"))
        values = {}
        for name, entry in _FIELDS.items():
            default = getattr(defaults, name)
            try:
                declared = node.declare_parameter(name, None if default == () else default, _describe(entry))
                values[name] = _checked(entry, declared.value)
            except (ParameterException, ValueError) as error:
                raise StartupError(f"bad parameter: {error}") from error
        self.settings = Settings(**values)
        self._on_change = on_change
        node.add_on_set_parameters_callback(self._set)

    def _set(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            changes = {p.name: _checked(_FIELDS[p.name], p.value) for p in parameters if p.name in _FIELDS}
            settings = replace(self.settings, **changes)
            self._on_change(settings)
        except ValueError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self.settings = settings
        return SetParametersResult(successful=True)


def _describe(entry: Field[Any]) -> ParameterDescriptor:
    rules = entry.metadata
    descriptor = ParameterDescriptor(
        description=rules["description"],
        additional_constraints=" | ".join(rules.get("choices", ())),
        read_only="read_only" in rules,
        # People write 10 for 10.0, and an empty list has no type.
        dynamic_typing=isinstance(entry.default, float | tuple),
    )
    if "within" in rules:
        low, high = rules["within"]
        if isinstance(low, float):
            descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
        else:
            descriptor.integer_range = [IntegerRange(from_value=low, to_value=high)]
    return descriptor


def _checked(entry: Field[Any], value: Any) -> Any:
    rules = entry.metadata
    if "of" in rules:
        if isinstance(value, str | int | float):
            raise ValueError(f"{entry.name} must be a list, not {value!r}")
        items = tuple(_typed(entry.name, item, rules["of"]) for item in value or ())
        try:
            if items:
                rules["check"](items)
        except (NameValidationException, ValueError) as error:
            raise ValueError(f"{entry.name}: {error}") from error
        return items
    value = _typed(entry.name, value, type(entry.default))
    if "choices" in rules and value not in rules["choices"]:
        raise ValueError(f"{entry.name} must be one of {', '.join(rules['choices'])}, not '{value}'")
    if "within" in rules and not rules["within"][0] <= value <= rules["within"][1]:
        raise ValueError("{} must be {:g} to {:g}, not {}".format(entry.name, *rules["within"], value))
    return value


def _typed(name: str, value: Any, kind: type) -> Any:
    if type(value) is not kind and (type(value), kind) != (int, float):
        raise ValueError(f"{name} takes values of type {kind.__name__}, not {value!r}")
    return kind(value)
