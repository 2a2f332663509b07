"""What a reader of any kind of source hands over."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from .frame import Frame

Tell = Callable[[str], None]


class Reader(NamedTuple):
    description: str
    total: int | None  # how many frames to expect
    frames: Callable[[Tell], Iterator[Frame]]  # it tells the cause of each frame that it skips
    has_image: bool = True
    has_depth: bool = False
    live: bool = False  # it goes on until it is stopped
    still: bool = False  # a photograph
