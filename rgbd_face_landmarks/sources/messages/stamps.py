"""builtin_interfaces Time as a number."""

from typing import Any

SECOND = 10**9  # nanoseconds


def nanoseconds(stamp: Any) -> int:
    return stamp.sec * SECOND + stamp.nanosec


def seconds(stamp: Any) -> float:
    return stamp.sec + stamp.nanosec / 1e9
