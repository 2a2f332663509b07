"""The largest input that is accepted. Each limit is well above what real cameras send."""

import os

MAX_IMAGE_SIDE = 8192
MAX_IMAGE_PIXELS = 32_000_000
MAX_FACES = 64
MAX_MODEL_BYTES = 512_000_000
MAX_CANDIDATES = 96  # examined in one frame, the strongest first


def cores() -> int:
    """How many this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def check_size(name: str, width: int, height: int) -> None:
    """Refuse a picture that is empty or too large. `name` is "image" or "depth"."""
    if not (
        0 < height <= MAX_IMAGE_SIDE and 0 < width <= MAX_IMAGE_SIDE and height * width <= MAX_IMAGE_PIXELS
    ):
        raise ValueError(
            f"the {name} is {width}x{height}; the limit is 1 to {MAX_IMAGE_SIDE} pixels a side, "
            f"and {MAX_IMAGE_PIXELS:,} in all"
        )
