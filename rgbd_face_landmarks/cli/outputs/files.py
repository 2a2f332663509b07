"""Which file each source's results go to, and writing them all or none."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from pathlib import Path

from ...base.files import replacing
from . import pictures, tables
from .result import Write
from .viewer import viewer

SOURCE = "{source}"
TABLES = {".jsonl": tables.json_lines, ".csv": tables.csv_table}
WRITERS: dict[str, Callable[[Path], AbstractContextManager[Write]]] = {
    **TABLES,
    ".mp4": partial(pictures.video, pictures.MP4),
    ".avi": partial(pictures.video, pictures.AVI),
    ".png": pictures.picture,
    ".jpg": pictures.picture,
    ".rrd": viewer,
}


def plan(sources: Sequence[Path], outputs: Sequence[Path]) -> tuple[list[Path], list[list[Path]]]:
    """The files that all sources share, and each source's own."""
    for path in outputs:
        if path.suffix.lower() not in WRITERS:
            raise ValueError(
                f"{path}: an output must end in {', '.join(WRITERS)}, or be - for standard output"
            )
        if len(sources) > 1 and path.suffix.lower() not in TABLES and SOURCE not in str(path):
            raise ValueError(f"{path}: each source needs its own; name it like '{SOURCE}{path.suffix}'")
    each = [str(path) for path in outputs if SOURCE in str(path)]
    own = [[Path(pattern.replace(SOURCE, name)) for pattern in each] for name in _names(sources)]
    return [path for path in outputs if SOURCE not in str(path)], own


@contextmanager
def writing(paths: Sequence[Path]) -> Iterator[list[Write]]:
    """No file is replaced until all of them are complete."""
    with ExitStack() as stack:
        temporaries = [stack.enter_context(replacing(path)) for path in paths]
        yield [stack.enter_context(WRITERS[path.suffix.lower()](path)) for path in temporaries]


def _names(sources: Sequence[Path]) -> list[str]:
    """Their names without suffixes; where two would be alike, their paths from where they part."""
    paths = [Path(os.path.abspath(source)) for source in sources]
    paths = [path.parent if path.name == "metadata.yaml" else path for path in paths]
    names = [path.stem if path.is_file() else path.name.replace(":", "_") for path in paths]
    if len(set(names)) == len(names):
        return names
    shared = os.path.commonpath([path.parent for path in paths])
    return ["_".join(path.relative_to(shared).parts) for path in paths]
