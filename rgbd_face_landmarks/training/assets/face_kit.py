"""ICT-FaceKit's OBJ files, packed into one file of arrays."""

import json
import shutil
from itertools import pairwise
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ...base.arrays import Array
from ...base.files import replacing

NEUTRAL = "generic_neutral_mesh.obj"
# Upstream's README gives the parts only as a table. Each ends where the next begins.
PART_STARTS = {
    "face": 0,
    "head_neck": 9409,
    "mouth_socket": 11248,
    "eye_socket_L": 13294,
    "eye_socket_R": 13678,
    "gums_tongue": 14062,
    "teeth": 17039,
    "eyeball_L": 21451,
    "eyeball_R": 23021,
    "lacrimal_L": 24591,
    "lacrimal_R": 24795,
    "eye_blend_L": 24999,
    "eye_blend_R": 25023,
    "eye_occlusion_L": 25047,
    "eye_occlusion_R": 25199,
    "eyelashes_L": 25351,
    "eyelashes_R": 26035,
}
# These have a mesh, but are not in upstream's list of expressions.
MORE_EXPRESSIONS = ["cheekRaiser_L", "cheekRaiser_R", "PupilDilate_L", "PupilDilate_R"]


def pack_face_kit(meshes: Path, out: Path) -> None:
    """`meshes` is upstream's FaceXModel folder. Its licence goes beside `out`."""
    indices = json.loads((meshes / "vertex_indices.json").read_bytes())
    neutral, expressions = _vertices(meshes / NEUTRAL), indices["expressions"] + MORE_EXPRESSIONS
    identities = sorted(path.stem for path in meshes.glob("identity*.obj"))
    if not identities or identities != [f"identity{number:03}" for number in range(len(identities))]:
        raise ValueError(f"{meshes}: some of identity000.obj, identity001.obj, ... are missing")

    def offsets(names: list[str]) -> Array:
        modes = np.empty((len(names), *neutral.shape), np.float16)
        for mode, name in zip(modes, tqdm(names, "meshes", disable=None, leave=False), strict=True):
            if (vertices := _vertices(meshes / f"{name}.obj")).shape != neutral.shape:
                raise ValueError(f"{meshes / name}.obj: has {len(vertices)} vertices, not {len(neutral)}")
            mode[:] = vertices - neutral
        return modes

    triangles, materials = _triangles(meshes / NEUTRAL)
    with replacing(out) as temporary:
        np.savez(
            temporary,
            neutral=neutral.astype(np.float32),
            triangles=triangles,
            triangle_material=materials,
            identity=offsets(identities),
            expression=offsets(expressions),
            expression_names=expressions,
            landmarks68=np.array(indices["idx_to_landmark_verts"], np.int32),
            part_names=list(PART_STARTS),
            part_vertex_range=list(pairwise([*PART_STARTS.values(), len(neutral)])),
        )
    if (licence := meshes.parent / "LICENSE").is_file():
        shutil.copyfile(licence, out.with_name(licence.name))


def _vertices(path: Path) -> Array:
    lines = [line for line in path.read_text(encoding="utf-8").splitlines() if line.startswith("v ")]
    if not lines:
        raise ValueError(f"{path}: has no vertices")
    return np.loadtxt(lines, usecols=(1, 2, 3), ndmin=2)


def _triangles(path: Path) -> tuple[Array, Array]:
    """Each polygon as a fan, and each triangle's material, numbered in the file's order."""
    triangles, materials, material = [], [], -1
    for kind, *words in filter(None, map(str.split, path.read_text(encoding="utf-8").splitlines())):
        material += kind == "usemtl"
        if kind == "f":
            first, *others = (int(word.partition("/")[0]) - 1 for word in words)
            triangles += [(first, *pair) for pair in pairwise(others)]
            materials += [material] * (len(others) - 1)
    return np.array(triangles, np.int32), np.array(materials, np.uint8)
