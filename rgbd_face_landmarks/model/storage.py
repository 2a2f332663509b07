"""The model file: a versioned .npz whose keys are paths through the stages, as `detector.forest.gates`."""

import os
import tokenize
import types
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import numpy as np

from ..base.arrays import Array
from ..base.files import replacing
from ..base.limits import MAX_MODEL_BYTES
from .checks import check_model
from .scheme import COUNT
from .stages import Model, Shares, WholeModel

FORMAT_VERSION = 2
SHIPPED = Path(__file__).with_name("shipped.npz")

_CACHE_LINE, _HUGE_PAGE = 64, 2 << 20

Stage = TypeVar("Stage")

# What zipfile and numpy raise for damaged bytes.
_DAMAGE = (ValueError, EOFError, OSError, RuntimeError, MemoryError, SyntaxError, TypeError)
_DAMAGE_IN_LIBRARIES = (zipfile.BadZipFile, zlib.error, tokenize.TokenError)


class ModelError(ValueError):
    """A model file that is missing, damaged, or of another format."""


def flatten(stage: Any, path: str = "") -> dict[str, Array]:
    if stage is None:
        return {}
    if not isinstance(stage, tuple):
        return {path[:-1]: np.asarray(stage)}
    names = getattr(stage, "_fields", range(len(stage)))
    parts = [flatten(part, f"{path}{name}.") for name, part in zip(names, stage, strict=True)]
    return {key: array for part in parts for key, array in part.items()}


def unflatten(kind: type[Stage], arrays: Mapping[str, Array], path: str = "") -> Stage:
    """The inverse of `flatten`, guided by the stage's annotations."""

    def present(prefix: str) -> bool:
        return any(f"{key}.".startswith(prefix) for key in arrays)

    def build(kind: Any, path: str) -> Any:
        if get_origin(kind) is types.UnionType:
            return build(get_args(kind)[0], path) if present(path) else None
        if get_origin(kind) is tuple:
            items: list[Any] = []
            while present(f"{path}{len(items)}."):
                items.append(build(get_args(kind)[0], f"{path}{len(items)}."))
            return tuple(items)
        if hasattr(kind, "_fields"):
            return kind(*[build(hint, f"{path}{name}.") for name, hint in get_type_hints(kind).items()])
        if path[:-1] not in arrays:
            raise ValueError(f"{path[:-1]} is missing")
        array = arrays[path[:-1]]
        if array.dtype.kind not in "biuf" or not (array.dtype.kind != "f" or (np.abs(array) < 1e9).all()):
            raise ValueError(f"{path[:-1]} does not hold finite numbers")
        return kind(array.item()) if kind in (int, float, bool) else np.ascontiguousarray(array)

    stage: Stage = build(kind, path)
    return stage


def _packed(arrays: dict[str, Array]) -> dict[str, Array]:
    """Moved into one block, which numpy puts on huge pages: walks and leaves then miss the TLB far less."""
    starts = np.cumsum([0, *(array.nbytes + -array.nbytes % _CACHE_LINE for array in arrays.values())])
    block = np.empty(starts[-1] + 2 * _HUGE_PAGE, np.uint8)
    packed = {}
    for key, start in zip(list(arrays), starts + -block.ctypes.data % _HUGE_PAGE, strict=False):
        array = arrays.pop(key)  # so that the model is never in memory twice
        packed[key] = np.ndarray(array.shape, array.dtype, block, start)
        packed[key][...] = array
    return packed


def _from_format_1(arrays: dict[str, Array]) -> dict[str, Array]:
    """Format 1 had no networks.

    A model that finds faces takes the shipped ones, and its own ferns still count.
    """
    added = flatten(Shares(1.0, 1.0), "shares.")
    if "detector.forest.nodes" in arrays:
        with np.load(SHIPPED) as shipped:
            added |= {
                key: shipped[key] for key in shipped if key.startswith(("sight.", "features.", "decision."))
            }
    return added | arrays


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    """Check and write a model. An earlier file stays whole until the new one is."""
    check_model(model)
    arrays: dict[str, Any] = flatten(model)
    with replacing(Path(path)) as temporary, open(temporary, "wb") as file:
        np.savez_compressed(file, format_version=FORMAT_VERSION, **arrays)


def load_model(path: str | os.PathLike[str] | None = None) -> Model:
    """Read a model, by default the shipped one, and check every index that a kernel will follow."""
    path = SHIPPED if path is None else Path(path).expanduser()
    if not path.is_file():
        raise ModelError(f"there is no model file at {path}")
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_MODEL_BYTES:
                raise ValueError(f"it unpacks to more than the limit of {MAX_MODEL_BYTES // 10**6} MB")
            arrays = {
                name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name), allow_pickle=False)
                for name in archive.namelist()
            }
        version = unflatten(int, arrays, "format_version.")
        if not 1 <= version <= FORMAT_VERSION:
            raise ValueError(f"it has format {version}, and this release reads 1 to {FORMAT_VERSION}")
        if version == 1:
            arrays = _from_format_1(arrays)
        model = unflatten(Model, _packed(arrays))
        check_model(model)
    except _DAMAGE + _DAMAGE_IN_LIBRARIES as error:
        raise ModelError(f"{path} is not a usable model: {error}") from error
    return model


def whole(model: Model) -> WholeModel:
    """Raises ModelError for a model that cannot find faces."""
    if any(stage is None for stage in model):
        raise ModelError("this model has only landmarks, so it serves `align` but cannot find faces")
    if model.landmarker.starts.shape[1] != COUNT:
        raise ModelError(f"finding faces needs a model of {COUNT} landmarks")
    return WholeModel._make(model)
