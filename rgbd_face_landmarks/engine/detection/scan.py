"""Search the image itself with the judge, where depth proposes nothing."""

import math
from collections.abc import Iterator

import numpy as np

from ...base.arrays import Array, ReadOnly
from ...base.geometry.lens import FX, FY, to_pixel, to_ray
from ...base.kernels import kernel
from ...model.network import Network
from ...model.sight import CELL, CELL_SIGHT, JUDGE_PIXEL
from ..networks.frames import frame_at
from ..networks.sampling import COLOUR_CHANNELS, sample
from .judge import ODDS, PER_METRE, TURN, X, Y, sightings
from .patches import NO_DEPTH, Grid

SCALE_STEP = 1.8  # the judge knows faces of 1/1.35 to 1.35 times its size
WHOLE_VIEW = 30_000  # pixels: the finest view of a whole image that one search can afford
MOST_PRIOR = 2.5
FACE_WIDTH = 0.14  # metres
TOO_NEAR = 0.5  # metres: within this, a sensor may give no depth for a real face


@kernel
def _scan(
    image: ReadOnly, judge: Network, lens: Array, box: Array, step: float, quarters: int, least_odds: float
) -> tuple[Array, Array]:
    """Frames (n, 3, 4) and log-odds of the faces in a `box`: left, top, width, height.

    `step` is pixels a cm.
    """
    turned = quarters % 2
    columns = CELL_SIGHT + CELL * max(int((box[2 + turned] / step - 8) / CELL), 0)
    rows = CELL_SIGHT + CELL * max(int((box[3 - turned] / step - 8) / CELL), 0)
    view, warp = np.empty((rows, columns, COLOUR_CHANNELS), np.float32), np.empty((2, 3))
    warp[0, 0] = warp[1, 1] = step * math.cos(quarters * math.pi / 2)
    warp[1, 0] = step * math.sin(quarters * math.pi / 2)
    warp[0, 1] = -warp[1, 0]
    for k in range(2):
        warp[k, 2] = box[k] + (box[2 + k] - 1 - warp[k, 0] * (columns - 1) - warp[k, 1] * (rows - 1)) / 2
    sample(image, warp, view)
    found = sightings(judge, view, warp, least_odds)
    frames, odds = np.empty((len(found), 3, 4)), np.empty(len(found))
    for i in range(len(found)):
        x, y = to_ray(lens, found[i, X], found[i, Y])
        # Off the axis, perspective stretches a face.
        z = lens[FX] / found[i, PER_METRE] * (1 + x * x + y * y) ** 0.25
        frame, odds[i] = frame_at(x * z, y * z, z, found[i, TURN]), found[i, ODDS]
        for k in range(12):
            frames[i, k // 4, k % 4] = frame[k // 4, k % 4]
    return frames, odds


def scan(
    image: Array,
    judge: Network,
    lens: Array,
    farthest: float,
    quarters: int,
    least_odds: float,
    turn: int = -1,
) -> Iterator[tuple[Array, float]]:
    """The frames and log-odds of what may be faces: the largest first, and of one size the surest first.

    Small faces cost most, so each `turn` from 0 up looks for them in one quarter of the image only.
    """
    height, width = image.shape[:2]
    finest = max(math.sqrt(height * width / WHOLE_VIEW), 0.7)
    wanted = lens[FX] * JUDGE_PIXEL / farthest * 1.3
    first, views = max(finest, wanted), list[tuple[float, Array]]()
    while not views or views[0][0] * FACE_WIDTH / JUDGE_PIXEL * 1.35 < min(height, width):
        views.insert(0, (first * SCALE_STEP ** len(views), np.array([0.0, 0.0, width, height])))
    if turn >= 0 and wanted < finest:
        corner = (turn % 2 * width / 2, turn // 2 % 2 * height / 2)
        views.append((finest / SCALE_STEP, np.array([*corner, width / 2, height / 2])))
    for step, box in views:
        # A large face can be in few places, so each is the likelier to hold one.
        prior = min(2 * math.log(max(step / first, 1.0)), MOST_PRIOR)
        frames, odds = _scan(image, judge, lens, box, step, quarters, least_odds - prior)
        yield from sorted(zip(frames, (odds + prior).tolist(), strict=True), key=lambda found: -found[1])


@kernel
def has_room_for_a_near_face(grid: Grid) -> bool:
    """Whether some patch, as wide as the middle of a face at TOO_NEAR, has no depth from beyond that."""
    depth, step = grid.depth, max(int(0.02 * min(grid.lens[FX], grid.lens[FY]) / TOO_NEAR), 1)
    runs = np.zeros(depth.shape[1], np.int64)
    for y in range(step // 2, depth.shape[0] - 1, step):
        wide = 0
        for x in range(step // 2, depth.shape[1] - 1, step):
            runs[x] = runs[x] + 1 if depth[y, x] == NO_DEPTH or depth[y, x] < 1000 * TOO_NEAR else 0
            wide = wide + 1 if runs[x] >= 5 else 0
            if wide >= 4:
                return True
    return False


@kernel
def may_be_too_near(grid: Grid, place: Array) -> bool:
    """Whether most of the middle of a face at a pose has no depth from well beyond TOO_NEAR."""
    beyond = 0
    for i in range(25):
        u, v = to_pixel(
            grid.lens, place[0, 3] + 0.015 * (i % 5 - 2), place[1, 3] + 0.015 * (i // 5 - 2), place[2, 3]
        )
        if 0 <= u < grid.depth.shape[1] - 1 and 0 <= v < grid.depth.shape[0] - 1:
            beyond += 1200 * TOO_NEAR < grid.depth[int(v + 0.5), int(u + 0.5)] < NO_DEPTH
    return beyond < 12
