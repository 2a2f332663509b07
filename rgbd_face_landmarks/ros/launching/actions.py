"""Turns a plan into what `launch` runs."""

import signal
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from launch import LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    EmitEvent,
    GroupAction,
    IncludeLaunchDescription,
    OpaqueFunction,
    SetEnvironmentVariable,
    UnsetLaunchConfiguration,
)
from launch.events import Shutdown
from launch.launch_description_sources import AnyLaunchDescriptionSource
from launch_ros.actions import Node, PushRosNamespace

from .arguments import Argument, Options
from .programs import LaunchFile, Program
from .transport import fast_transport

Planner = Callable[[Options], Sequence[Program | LaunchFile]]


def describe(arguments: Mapping[str, Argument], plan: Planner) -> LaunchDescription:
    def start(context: Any) -> list[GroupAction]:
        options = dict(context.launch_configurations)
        pushed = [options["namespace"]] if options["namespace"] else []
        groups = []
        for each in plan(options):
            variables = fast_transport(context.environment) if each.publishes_images else {}
            # Each group keeps what a parent file has set: its namespace, parameters and environment.
            actions = [SetEnvironmentVariable(name, value) for name, value in variables.items()]
            actions += map(PushRosNamespace, pushed)
            actions += [_node(each)] if isinstance(each, Program) else _include(each, arguments)
            groups.append(GroupAction(actions))
        return groups

    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description, choices=choices)
        for name, (description, default, choices) in arguments.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=start)])


def _node(program: Program) -> Node:
    return Node(
        package=program.package,
        executable=program.executable,
        namespace=program.namespace or None,
        parameters=list(program.parameters) or None,
        remappings=list(program.remappings),
        arguments=list(program.arguments),
        output="screen",
        on_exit=partial(_on_exit, program),
    )


def _include(file: LaunchFile, ours: Mapping[str, Argument]) -> list[Any]:
    """Drivers use names such as `namespace` and `params_file` for arguments of their own."""
    source = AnyLaunchDescriptionSource(str(file.path))
    included = IncludeLaunchDescription(source, launch_arguments=file.arguments.items())
    return [*map(UnsetLaunchConfiguration, ours), included]


def _on_exit(program: Program, event: Any, context: Any) -> EmitEvent | None:
    if context.is_shutdown:
        return None
    if event.returncode in (0, -signal.SIGINT):
        ending = Shutdown(reason=f"{program.executable} has ended")
        return EmitEvent(event=ending) if program.ends_launch else None
    if program.fails_launch:
        # Only an exception gives `ros2 launch` a status other than 0.
        raise RuntimeError(f"{program.executable} failed; its messages above say why")
    return None
