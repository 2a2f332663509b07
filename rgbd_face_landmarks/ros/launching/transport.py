"""The environment that keeps a publisher's images fast."""

import os
from collections.abc import Mapping

from ..names import HUMBLE, JAZZY, MMAP_THRESHOLD, PROFILE_VARIABLE, PROFILE_VARIABLES, RCLPY, TRIM_THRESHOLD
from .arguments import CONFIG

_MALLOC = {"MALLOC_MMAP_THRESHOLD_": str(MMAP_THRESHOLD), "MALLOC_TRIM_THRESHOLD_": str(TRIM_THRESHOLD)}


def stays_on_localhost(environment: Mapping[str, str], rclpy: int = RCLPY) -> bool:
    """Humble reads only the first variable, Jazzy both, and later distros only the second."""
    return (rclpy <= JAZZY and environment.get("ROS_LOCALHOST_ONLY") == "1") or (
        rclpy > HUMBLE and environment.get("ROS_AUTOMATIC_DISCOVERY_RANGE") == "LOCALHOST"
    )


def fast_transport(environment: Mapping[str, str]) -> dict[str, str]:
    """The variables to add to `environment`. The user's own settings win."""
    variables = {name: value for name, value in _MALLOC.items() if not environment.get(name)}
    own_profile = any(environment.get(name) for name in (*PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS"))
    own_profile |= any(os.path.exists(f"DEFAULT_{name}_PROFILES.xml") for name in ("FASTRTPS", "FASTDDS"))
    if not own_profile:
        profile = "fastdds_localhost.xml" if stays_on_localhost(environment) else "fastdds.xml"
        variables[PROFILE_VARIABLE] = str(CONFIG / profile)
    return variables
