"""Step 2: what the image shows where a head may be."""

from ..base.arrays import Array, ReadOnly
from ..base.kernels import inline, kernel
from ..model.decision import SHOWN
from ..model.network import Network
from .detection.judge import judge_around
from .landmarks.reader import Reading, read_face
from .networks.frames import upright_frame
from .pose.evidence import HOPELESS, SURE, USUAL_MASS, promise

MAX_READINGS = 3  # each from where the one before points
# Grey levels: an image that is darker, or has less contrast, may be hiding a face.
BLACK, DIM, PLAIN = 5.0, 25.0, 5.0


@inline
def _is_unreadable(picture: Array, light: float, contrast: float) -> bool:
    """In a lively image, a dark or plain spot is a coat or a wall, unless it is black."""
    if light < BLACK or (light >= DIM and contrast >= PLAIN):
        return light < BLACK
    height, width, channels = picture.shape
    count = total = squares = 0.0
    for y in range(0, height, 32):
        for x in range(0, width, 32):
            level = float(picture[y, x, 1 if channels > 1 else 0])
            count, total, squares = count + 1, total + level, squares + level * level
    return total / count < DIM or squares / count - (total / count) ** 2 < PLAIN**2


@kernel
def judge_frame(judge: Network, picture: ReadOnly, lens: Array, frame: Array) -> tuple[float, Array, bool]:
    """The log-odds and the frame of the likeliest face nearby, and whether the image could be hiding one."""
    judged, found, light, contrast = judge_around(picture, judge, lens, frame)
    return judged, found, _is_unreadable(picture, light, contrast)


@kernel
def judge_proposal(
    judge: Network, picture: ReadOnly, lens: Array, depth_to_image: Array, pose: Array, roll: float
) -> tuple[float, tuple[Array, Array], bool]:
    """The same for a head in the depth camera's frame, with the proposal's own frame after the judge's."""
    proposed = upright_frame(pose, depth_to_image, roll)
    judged, found, unreadable = judge_frame(judge, picture, lens, proposed)
    return judged, (found, proposed), unreadable


@kernel
def centred_reading(reader: Network, picture: ReadOnly, lens: Array, frame: Array) -> Reading:
    reading, count = read_face(picture, reader, lens, frame), 1
    while count < MAX_READINGS and not (reading.offset < 1 or reading.odds < HOPELESS):
        reading, count = read_face(picture, reader, lens, reading.frame), count + 1
    return reading


@kernel
def best_reading(
    reader: Network,
    picture: ReadOnly,
    lens: Array,
    frames: tuple[Array, Array],
    weights: Array,
    pose: Array,
    mass: float,
    judged: float,
) -> tuple[Reading, float]:
    """Of a proposal, from the frames that `judge_proposal` gave; and the log-odds that it promises."""
    first = centred_reading(reader, picture, lens, frames[0])
    most = promise(weights, SHOWN, pose[2, 3], (judged, first.odds, first.error), mass, 0.0)
    # Many votes place a head as well as the judge does.
    if mass > USUAL_MASS / 2 and not (most > SURE and first.offset < 1):
        second = centred_reading(reader, picture, lens, frames[1])
        odds = promise(weights, SHOWN, pose[2, 3], (judged, second.odds, second.error), mass, 0.0)
        if odds > most:
            return second, odds
    return first, most
