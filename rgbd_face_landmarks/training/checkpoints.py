"""Finished stages are kept on disk, so that an interrupted or changed run repeats only what it must."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..model.storage import Stage, flatten, unflatten
from .workshop import Random, cached


@dataclass(frozen=True)
class Checkpoints:
    folder: Path
    seed: int
    inputs: str = ""  # all that the stages depend on; a stage with other inputs gets another file

    def given(self, *inputs: object) -> "Checkpoints":
        return Checkpoints(self.folder, self.seed, self.inputs + repr(inputs))

    def stage(self, name: str, kind: type[Stage], learn: Callable[[Random], Stage]) -> Stage:
        """Each stage has random numbers of its own, so a resumed run ends with the same model."""
        digest = hashlib.sha256(f"{self.seed}{self.inputs}".encode()).hexdigest()[:12]
        rng = np.random.default_rng([self.seed, *name.encode()])
        return unflatten(kind, cached(self.folder / f"{name}-{digest}.npz", lambda: flatten(learn(rng))))
