"""Which layout a folder has."""

from pathlib import Path

from ..base.files import PathLike, listing
from . import biwi, lidf, pts, table
from .sample import Sample

READERS = {"table": table.read, "lidf": lidf.read, "biwi": biwi.read, "pts": pts.read}


def layout_of(path: PathLike) -> str:
    """One of the names in `READERS`."""
    folder = Path(path)
    entries = listing(folder)
    if table.LABELS in entries:
        return "table"
    if lidf.LABELS in entries:
        return "lidf"
    if biwi.sequences(folder):
        return "biwi"
    if pts.label_files(folder):
        return "pts"
    splits = [
        str(sub) for sub in entries.values() if sub.is_dir() and {table.LABELS, lidf.LABELS} & {*listing(sub)}
    ]
    if splits:
        raise ValueError(f"{folder}: holds several parts; name one of {', '.join(splits)}")
    raise ValueError(
        f"{folder}: no labels found (labels.csv, LIDF's labels.txt, BIWI sequences or .pts files)"
    )


def read_dataset(path: PathLike) -> list[Sample]:
    """Every sample, with its labels and files checked. A ValueError names the files and lines at fault."""
    samples = READERS[layout_of(path)](Path(path))
    if not samples:
        raise ValueError(f"{path}: the label file lists no faces")
    counts = {len(sample.landmarks): sample.name for sample in samples if sample.landmarks is not None}
    if len(counts) > 1:
        examples = ", ".join(f"{name} has {count}" for count, name in counts.items())
        raise ValueError(f"{path}: the faces differ in their number of landmarks: {examples}")
    return samples
