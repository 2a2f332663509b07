"""Why depth gives no face where the image plainly shows one.

A cause is named only if undoing it finds a face.
"""

import math

import numpy as np

from ..base.geometry.depth import millimetres
from ..base.geometry.lens import CY
from ..base.geometry.linear import origin, undo
from ..base.geometry.window import window_around
from ..model.stages import WholeModel
from .finding import Wanted, find_faces
from .pose.head import Head
from .pose.relief import compare_depth
from .shot import NO_DEPTH, SAME_PLACE, Shot

SURE = 0.9
ODD_RATIO = 1.4  # between the range that depth gives a face and the range that its size gives
UNITS = (0.1, 0.125, 0.2, 0.25, 0.5, 2.0, 10.0)  # millimetres, as cameras and data sets store depth
DISAGREEMENT = (
    "Image and depth each show a face, but {:.0f} cm apart, so it is not published. "
    "Depth is not registered to the image, or the transform between them is wrong."
)
FAR_ENOUGH = 30.0  # metres; a wrong camera matrix can make a near face seem far


def _finds_a_face(model: WholeModel, shot: Shot, roll: float) -> bool:
    return any(
        head.lit and head.has_depth for head in find_faces(model, shot, Wanted(1, SURE, FAR_ENOUGH, roll))
    )


def _wrong_scale(model: WholeModel, shot: Shot, seen: Head, roll: float) -> str | None:
    pose = undo(shot.depth_to_image, seen.pose)
    window = window_around(shot.depth, shot.depth_lens, pose)
    present, behind, _ = compare_depth(model.detector.head, window, pose, 1.0)
    ratio = 1 + behind / pose[2, 3]
    if present < 0.5 or ratio <= 0 or 1 / ODD_RATIO < ratio < ODD_RATIO:
        return None
    cause = f"Depth puts the face in the image {ratio:.1f} times as far away as its size does: "
    unit = min(UNITS, key=lambda unit: abs(np.log(unit * ratio)))
    rescaled = np.minimum(millimetres(shot.depth) * np.float32(unit), 65_000).astype(np.uint16)
    lenses = shot.image_lens.copy(), shot.depth_lens.copy()
    for lens in lenses:
        lens[: CY + 1] *= ratio
    matrix = "the camera matrix is for another image size (check camera_info or the calibration)"
    if _finds_a_face(model, shot._replace(depth=rescaled), roll):
        if 0.4 < ratio < 2.5:
            return f"{cause}either {matrix}, or depth's unit is {unit:g} of what it is read as."
        return f"{cause}its unit seems to be {unit:g} of what it is read as. Set the depth scale."
    if _finds_a_face(model, shot._replace(image_lens=lenses[0], depth_lens=lenses[1]), roll):
        return f"{cause}{matrix}."
    return None


def diagnose(model: WholeModel, shot: Shot, roll: float) -> dict[str, str]:
    """Notes on a frame with image and depth, in which the two agree on no face."""
    alone = shot._replace(depth=NO_DEPTH, depth_lens=shot.image_lens, depth_to_image=SAME_PLACE)
    for seen in find_faces(model, alone, Wanted(1, SURE, FAR_ENOUGH, roll)):
        in_the_dark = shot._replace(picture=None, depth_to_image=SAME_PLACE)
        for head in find_faces(model, in_the_dark, Wanted(4, SURE, 1.3 * seen.pose[2, 3], roll)):
            apart = math.dist(head.position, origin(undo(shot.depth_to_image, seen.pose)))
            if head.distance > 0.75 * seen.distance and apart > 0.1 + 0.1 * seen.distance:
                return {"disagreement": DISAGREEMENT.format(100 * apart)}
        if cause := _wrong_scale(model, shot, seen, roll):
            return {"scale": cause}
    return {}
