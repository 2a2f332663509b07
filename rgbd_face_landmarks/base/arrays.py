"""The types of arrays in signatures. They stand alone so that naming them loads no compiler."""

from typing import Annotated, Any

from numpy.typing import NDArray

Array = NDArray[Any]

# A kernel is compiled once for all the arrays that these stand for, so a caller's array never makes it wait.
ReadOnly = Annotated[Array, {"readonly": True}]  # contiguous, and writable or not
View = Annotated[Array, {"readonly": True, "layout": "A"}]  # also strided or unaligned
