"""The type of an array in signatures. It stands alone so that naming it loads no compiler."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
