"""What every output is given for a frame."""

from collections.abc import Callable
from typing import NamedTuple

from ...face import Face
from ...sources.frame import Frame


class Result(NamedTuple):
    source: str | None  # named only where there are several
    number: int  # of the frame in its source's results
    frame: Frame
    faces: list[Face]


Write = Callable[[Result], None]
