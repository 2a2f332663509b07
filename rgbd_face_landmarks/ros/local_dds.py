"""Keeps the demo, the tests and the benchmarks on this machine, in their own domain."""

import os
import random
from pathlib import Path

from ament_index_python.packages import get_package_prefix, get_package_share_path, get_packages_with_prefixes

from .names import HUMBLE, PACKAGE, PROFILE_VARIABLE, PROFILE_VARIABLES, RCLPY

_FAST_DDS = "rmw_fastrtps_cpp"


def keep_dds_local() -> None:
    """Call before `rclpy.init`. Child processes inherit it."""
    for name in (
        "ROS_DISCOVERY_SERVER",
        "ROS_STATIC_PEERS",
        "ROS_LOCALHOST_ONLY",
        "CYCLONEDDS_URI",
        *PROFILE_VARIABLES,
    ):
        os.environ.pop(name, None)
    # Zenoh would wait for a router, and Cyclone loses images at Linux's usual socket buffer.
    if _FAST_DDS in get_packages_with_prefixes():
        os.environ["RMW_IMPLEMENTATION"] = _FAST_DDS
    elif "zenoh" in os.environ.get("RMW_IMPLEMENTATION", ""):
        raise SystemExit("this runs on DDS, not on Zenoh: install ros-$ROS_DISTRO-rmw-fastrtps-cpp")
    if RCLPY <= HUMBLE:
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    os.environ["ROS_DOMAIN_ID"] = str(random.SystemRandom().randint(50, 101))
    profile = get_package_share_path(PACKAGE) / "config" / "fastdds_localhost.xml"
    os.environ[PROFILE_VARIABLE] = str(profile)


def executable(name: str) -> Path:
    return Path(get_package_prefix(PACKAGE), "lib", PACKAGE, name)
