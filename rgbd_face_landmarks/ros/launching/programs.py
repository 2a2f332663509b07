"""What a launch file may start, as plain values, and the nodes that both files start."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ...sources.presets import Mode, Preset, presets
from ..names import PACKAGE, scene_frame
from .arguments import CONFIG, Options, existing_path, flag, full_namespace, tracker_parameters


@dataclass(frozen=True)
class Program:
    package: str
    executable: str
    namespace: str = ""  # below the launch's own
    parameters: Sequence[str | dict[str, Any]] = ()  # files and values; the last wins
    remappings: Sequence[tuple[str, str]] = ()
    arguments: Sequence[str] = ()
    publishes_images: bool = False
    ends_launch: bool = False  # when it ends well
    fails_launch: bool = False  # when it does not


@dataclass(frozen=True)
class LaunchFile:
    """A driver's own."""

    path: Path
    arguments: dict[str, str] = field(default_factory=dict)
    publishes_images = True


class Streams(NamedTuple):
    """Each stream's topics, best first; none for a stream that is not used."""

    images: Sequence[str]
    depths: Sequence[str]


def preset_mode(options: Options) -> tuple[Preset, Mode]:
    name, mode = options["camera"], options["mode"]
    if name not in presets():
        raise ValueError(f"camera must be one of {', '.join(presets())}, not '{name}'")
    preset = presets()[name]
    if mode not in preset.modes:
        raise ValueError(f"{name} has no {mode} mode; it has {', '.join(preset.modes)}")
    return preset, preset.modes[mode]


def preset_streams(options: Options, tag: str = "") -> Streams:
    preset, mode = preset_mode(options)
    prefix = options["prefix"] or preset.prefix.format(tag=tag)

    def topics(given: str, listed: Sequence[str]) -> list[str]:
        return [given] if given else [f"{prefix.rstrip('/')}/{name}" if prefix else name for name in listed]

    return Streams(
        [] if options["mode"] == "depth" else topics(options["image_topic"], mode.image),
        [] if options["mode"] == "image" else topics(options["depth_topic"], mode.depth),
    )


def face_programs(options: Options, streams: Streams, sim_time: bool, **settings: Any) -> list[Program]:
    """The tracker, with `settings` as further parameters; and the overlay and rviz if they are wanted."""
    clock, rviz = {"use_sim_time": sim_time}, flag(options, "rviz")
    parameters = {**clock, **settings, **tracker_parameters(options)}
    parameters |= {"use_image": bool(streams.images), "use_depth": bool(streams.depths)}
    if rviz:
        parameters["publish_scene"] = True
    remappings = []
    for stream, name, topics in (("color", "image", streams.images), ("depth", "depth", streams.depths)):
        remappings += [(f"{stream}/image", topic) for topic in topics[:1]]
        if topics[1:]:
            parameters[f"{name}_fallbacks"] = list(topics[1:])
    files = [existing_path(options, "params_file")]
    # A preset's parameters come first, so that the user's file can correct them.
    known = [presets()[options["camera"]].parameters] if options["camera"] else []
    programs = [
        Program(
            PACKAGE,
            "face_tracker",
            parameters=[*filter(None, known), *files, parameters],
            remappings=remappings,
            publishes_images=rviz,
            ends_launch=True,
            fails_launch=True,
        )
    ]
    if flag(options, "overlay") or rviz:
        first, *others = streams.images or streams.depths
        fallbacks = {"image_fallbacks": others} if others else {}
        programs.append(
            Program(
                PACKAGE,
                "face_overlay",
                parameters=[{**clock, **fallbacks}],
                remappings=[("image", first)],
                publishes_images=True,
            )
        )
    if rviz:
        frame = options["fixed_frame"] or scene_frame(full_namespace(options))
        words = ["-d", str(CONFIG / "faces.rviz"), "-f", frame]
        programs.append(
            Program(
                "rviz2", "rviz2", parameters=[clock], arguments=words, ends_launch=True, fails_launch=True
            )
        )
    return programs
