"""Labelled faces, in the layouts in which data sets are distributed."""

from .layouts import layout_of, read_dataset
from .sample import Sample

__all__ = ["Sample", "layout_of", "read_dataset"]
