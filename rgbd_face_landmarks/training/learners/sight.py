"""Learn the judge and the reader from portraits, and from scraps of rooms that look like faces."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from tqdm import tqdm

from ...base.arrays import Array
from ...base.geometry.rotations import from_vector
from ...engine.detection.judge import ODDS, sightings
from ...engine.networks.sampling import COLOUR_CHANNELS, compress, sample, standardise
from ...model import sight
from ...model.network import Network
from ...model.scheme import COUNT, JAW, LEFT_EYE, MIRROR, RIGHT_EYE
from ...model.sight import CELL, CELL_SIGHT, JUDGE_PIXEL, JUDGE_SIDE, READER_PIXEL, READER_SIDE, SHIFT_UNIT
from ..synthesis.faces import MIRROR_FACE, MIRROR_OPTICAL
from ..synthesis.portraits import BOXED, FITTED, NO_FACE
from ..synthesis.views import Framing, Spot, Studio, placing
from ..workshop import Arrays, Random, stack
from .network import Learner, Schedule, import_torch

JUDGE_LAYERS = ((3, 3, 2, 16), (3, 3, 2, 32), (3, 3, 2, 48), (3, 3, 1, 48), (1, 1, 1, 48), (1, 1, 1, 16))
READER_LAYERS = ((4, 4, 2, 16), (3, 3, 2, 32), (3, 3, 1, 32), (3, 3, 2, 64), (3, 3, 1, 64))
READER_LAYERS += ((4, 4, 1, 128), (1, 1, 1, 128), (1, 1, 1, 160))  # type: ignore[assignment]
MAYBE_A_FACE = 0.45  # YuNet's score, above which a place is no safe example of no face
FLIP = np.array([-1, 1], np.float32)
FIVE_MIRROR = np.r_[1, 0, 2, 4, 3, 5:COUNT]  # of YuNet's points


@dataclass
class SightSettings:
    portraits: int = 46_000
    judge: Schedule = field(default_factory=lambda: Schedule(steps=19_000, batch=128, rate=0.006))
    reader: Schedule = field(default_factory=lambda: Schedule(steps=53_000, batch=64, rate=0.004))


@dataclass
class Rooms:
    """Photographs that give examples of no face, anywhere but in their `boxes` (n, 15)."""

    photos: list[Array]
    boxes: list[Array]

    @property
    def empty(self) -> list[Array]:
        return [photo for photo, boxes in zip(self.photos, self.boxes, strict=True) if not len(boxes)]

    def is_clear(self, spot: Spot) -> bool:
        boxes = self.boxes[spot.photo]
        if not len(boxes):
            return True
        apart = np.abs(boxes[:, :2] + boxes[:, 2:4] / 2 - (spot.x, spot.y)).max(1)
        return not (
            (boxes[:, -1] > MAYBE_A_FACE) & (apart < 0.35 * boxes[:, 3] + 0.09 * spot.per_metre)
        ).any()

    def any_spot(self, rng: Random) -> Spot:
        while True:
            photo = int(rng.integers(len(self.photos)))
            y, x = rng.random(2) * self.photos[photo].shape[:2]
            if self.is_clear(spot := Spot(photo, x, y, 90 * 5 ** rng.random(), rng.normal(0, 0.3))):
                return spot

    def mistakes(self, judge: Network, count: int, rng: Random) -> list[Spot]:
        """The spots with no face that the judge is surest of."""
        found = []
        for index, photo in enumerate(tqdm(self.photos, "mining", mininterval=10)):
            roll = rng.choice([0, 0, 0, 1, 2, 3]) * np.pi / 2
            for step in np.array([1.5, 2.5, 4.2]) * rng.uniform(0.8, 1.25):
                shape = (np.roll(photo.shape[:2], round(roll / (np.pi / 2))) / step).astype(
                    int
                ) + CELL_SIGHT // 2
                view = np.empty((*np.maximum(shape, CELL_SIGHT), COLOUR_CHANNELS), np.float32)
                warp = placing(tuple(shape[::-1] / 2), np.array(photo.shape[1::-1]) / 2, step, roll)
                sample(photo, warp, view)
                found += [
                    (row[ODDS], Spot(index, *row[:ODDS])) for row in sightings(judge, view, warp, -4).tolist()
                ]
        spots = [spot for _, spot in sorted(found, reverse=True)[: 3 * count] if self.is_clear(spot)]
        return spots[:count] or [self.any_spot(rng)]


def _no_face(studio: Studio, rooms: Rooms, hard: list[Spot], shake: float) -> Array:
    rng = studio.rng
    if hard and rng.random() < 0.8:
        spot, (x, y, size, roll) = hard[int(len(hard) * rng.random() ** 2)], rng.standard_normal(4).tolist()
        x, y = spot.x + x * shake * spot.per_metre, spot.y + y * shake * spot.per_metre
        spot = Spot(spot.photo, x, y, spot.per_metre * math.exp(0.1 * size), spot.roll + 0.15 * roll)
    else:
        spot = rooms.any_spot(rng)
    return studio.scrap(rooms.photos[spot.photo], spot)


def _wrong_way_up(rng: Random) -> float:
    return rng.uniform(1.6, 2 * np.pi - 1.6)


def _with_mirrors(
    draw: Callable[[], Arrays], mirror: Callable[[Arrays], Arrays], count: int
) -> Iterator[Arrays]:
    """Each batch comes again a little later, mirrored: that halves the cost of making them."""
    while True:
        batches = [stack([draw() for _ in range(count)]) for _ in range(8)]
        yield from batches
        for batch in batches:
            flipped = batch | {
                "pixels": batch["pixels"][:, :, ::-1],
                "centre": batch["centre"] * FLIP,
            }
            yield {key: np.ascontiguousarray(values) for key, values in mirror(flipped).items()}


def _odds_loss(odds: Any, is_face: Any, counts: Any) -> Any:
    entropy = import_torch().nn.functional.binary_cross_entropy_with_logits(
        odds, is_face.float(), reduction="none"
    )
    return (entropy * counts).mean()


def _judge_loss(outputs: Any, batch: dict[str, Any]) -> dict[str, Any]:
    torch = import_torch()
    steps = CELL * (torch.arange(outputs.shape[1]) - (outputs.shape[1] - 1) / 2)
    offsets = batch["centre"][:, None, None] - torch.stack(torch.meshgrid(steps, steps, indexing="xy"), -1)
    apart, is_face = offsets.abs().amax(-1), (batch["kind"] != NO_FACE)[:, None, None]
    on_face, near = is_face & (apart < 5), is_face & (apart < 7.5)
    # A head that shows no face is the hard case, so it counts as much as a face does.
    counts = (on_face | ~near) * (1 + 2.0 * (apart < 5))
    misses = (outputs[..., sight.ACROSS : sight.DOWN + 1] - offsets / SHIFT_UNIT).abs().sum(-1)
    misses += 2 * (outputs[..., sight.LOG_SIZE] - batch["log_size"][:, None, None]).abs()
    misses += 1.5 * (outputs[..., sight.ROLL] - batch["roll"][:, None, None]).abs()
    return {
        "odds": 3 * _odds_loss(outputs[..., sight.SCORE], on_face, counts),
        "place": (misses * near).mean(),
    }


def learn_judge(tiles: Arrays, rooms: Rooms, schedule: Schedule, rng: Random) -> Network:
    studio = Studio(tiles, rooms.empty, Framing(JUDGE_SIDE, JUDGE_PIXEL, 40, 64), rng)
    hard: list[Spot] = []

    def draw() -> Arrays:
        centre, kind = rng.uniform(-11, 11, 2), NO_FACE
        log_size, roll = np.clip(rng.normal(0, (0.2, 0.38)), (-0.45, -1.15), (0.45, 1.15))
        if rng.random() < 0.36:
            view = _no_face(studio, rooms, hard, 0.05)
        else:
            tile = int(rng.integers(len(tiles["kind"])))
            kind, roll = (NO_FACE, _wrong_way_up(rng)) if rng.random() < 0.05 else (tiles["kind"][tile], roll)
            view = studio.portrait(tile, centre + (JUDGE_SIDE - 1) / 2, math.exp(log_size), roll, False)[0]
        compress(view)
        labels = {"centre": centre, "log_size": log_size, "roll": roll}
        return {"pixels": view, "kind": np.array(kind)} | {
            key: np.array(v, np.float32) for key, v in labels.items()
        }

    learner = Learner((JUDGE_SIDE, JUDGE_SIDE, COLOUR_CHANNELS), JUDGE_LAYERS, int(rng.integers(2**31)))
    batches = _with_mirrors(draw, lambda batch: batch | {"roll": -batch["roll"]}, schedule.batch)
    for share in (0.1, 0.25):
        judge = learner.learn(
            batches, _judge_loss, replace(schedule, steps=math.ceil(share * schedule.steps)), "judge"
        )
        found = rooms.mistakes(judge, 20_000, rng)
        hard[:] = [spot for pair in zip(found, hard or found, strict=False) for spot in pair]
    return learner.learn(
        batches, _judge_loss, replace(schedule, steps=math.ceil(0.65 * schedule.steps)), "judge"
    )


def _reader_loss(outputs: Any, batch: dict[str, Any]) -> dict[str, Any]:
    torch, outputs = import_torch(), outputs[:, 0, 0]
    fitted, boxed = batch["kind"] == FITTED, batch["kind"] == BOXED
    points = outputs[:, sight.LANDMARKS : sight.READER_OUTPUTS].reshape(-1, COUNT, 2) * (
        sight.POINT_UNIT / SHIFT_UNIT
    )
    truth = batch["landmarks"] / SHIFT_UNIT
    misses = ((points - truth).square().sum(-1) + 1e-4).sqrt()
    error = (misses[:, len(JAW) :].mean(1) + 0.15 * misses[:, : len(JAW)].mean(1)) / 1.15
    five = torch.stack(
        [points[:, RIGHT_EYE].mean(1), points[:, LEFT_EYE].mean(1), *points[:, (30, 48, 54)].unbind(1)], 1
    )
    rough = (((five - truth[:, :5]).square().sum(-1) + 1e-4).sqrt() - 0.7).relu().mean(1)  # YuNet is 8 mm off
    place = (outputs[:, sight.ACROSS : sight.DOWN + 1] - batch["centre"] / SHIFT_UNIT).abs().sum(1)
    place += 4 * (outputs[:, sight.LOG_SIZE] - batch["log_size"]).abs()
    turn = (outputs[:, sight.ROTATION : sight.LANDMARKS] - batch["rotation"].flatten(1)).norm(dim=1)
    doubt = (outputs[:, sight.LOG_ERROR] - error.detach().log()).abs()
    return {
        "odds": 0.6 * _odds_loss(outputs[:, sight.SCORE], fitted | boxed, 1.0),
        # The root keeps the views that cannot be read from drowning those that can.
        "points": 2 * ((error + 0.2).sqrt() * fitted).mean() + 0.3 * (rough * boxed).mean(),
        "place": 0.08 * (place * (fitted + 0.3 * boxed)).mean(),
        "turn": 0.6 * (turn * fitted).mean(),
        "doubt": 0.05 * (doubt * fitted).mean(),
    }


def _mirrored_reading(batch: Arrays) -> Arrays:
    order = np.where((batch["kind"] == BOXED)[:, None], FIVE_MIRROR, MIRROR)
    landmarks = np.take_along_axis(batch["landmarks"], order[..., None], 1) * FLIP
    return batch | {
        "landmarks": landmarks,
        "rotation": np.float32(MIRROR_OPTICAL @ batch["rotation"] @ MIRROR_FACE),
    }


def learn_reader(tiles: Arrays, rooms: Rooms, judge: Network, schedule: Schedule, rng: Random) -> Network:
    studio = Studio(tiles, rooms.empty, Framing(READER_SIDE, READER_PIXEL, 22, 64), rng)
    hard, middle = rooms.mistakes(judge, 20_000, rng), (READER_SIDE - 1) / 2

    def draw() -> Arrays:
        # Most views are framed well, as when a face is tracked or read a second time.
        spread = np.array([2.0, 2.0, 0.06, 0.11]) * (1 if rng.random() < 0.6 else 2.5)
        spread[:2] *= 1 + (rng.random() < 0.1)
        *centre, log_size, roll = spread * rng.standard_normal(4)
        tile, kind, warp = int(rng.integers(len(tiles["kind"]))), NO_FACE, np.eye(2, 3)
        if rng.random() < 0.15:
            view = _no_face(studio, rooms, hard, 0.012)
        else:
            kind, roll = (NO_FACE, _wrong_way_up(rng)) if rng.random() < 0.02 else (tiles["kind"][tile], roll)
            gentle = kind == FITTED and rng.random() < 0.35
            view, warp = studio.portrait(tile, np.add(centre, middle), math.exp(log_size), roll, gentle)
        standardise(view)
        labels = {
            "centre": centre,
            "log_size": log_size,
            "landmarks": tiles["landmarks"][tile] @ warp[:, :2].T + warp[:, 2] - middle,
            "rotation": from_vector(np.array([0, 0, roll])) @ tiles["rotation"][tile],
        }
        return {"pixels": view, "kind": np.array(kind)} | {
            key: np.array(v, np.float32) for key, v in labels.items()
        }

    learner = Learner((READER_SIDE, READER_SIDE, COLOUR_CHANNELS), READER_LAYERS, int(rng.integers(2**31)))
    return learner.learn(
        _with_mirrors(draw, _mirrored_reading, schedule.batch), _reader_loss, schedule, "reader"
    )
