"""Measure speed beside MediaPipe and dlib, start-up time and memory.

Everything runs on one pinned core. Times a frame are mean CPU time, from the raw arrays to the faces.
"""

import argparse
import logging
import os
import platform
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..base.files import refuse_overwriting, write_json
from .options import DEMO_CLIP, positive_integer, user_path

if TYPE_CHECKING:
    from ..studies.speed.frames import Scenes

log = logging.getLogger(__name__)

Row = dict[str, Any]

# part: its default number of frames
PARTS = {"peers": 270, "streams": 180, "startup": 0, "offline": 200, "soak": 1_000_000}
USUAL_PARTS = ("peers", "streams", "startup")
RECORDING_FRAMES = 60
SECOND_PERSON = 370  # the column of the bundled clip beyond which their face is


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data",
        type=user_path,
        nargs="?",
        metavar="DATA",
        help="the folder with biwi/01 and kitchen, or any recording of one person "
        "(default: $RGBD_FACES_DATA/eval, or else the bundled clip)",
    )
    parser.add_argument(
        "--peers",
        type=user_path,
        metavar="PYTHON",
        help="the Python of an environment with mediapipe==0.10.21, dlib-bin and face_recognition_models",
    )
    parser.add_argument(
        "--part", action="append", choices=PARTS, help=f"may be repeated (default: {', '.join(USUAL_PARTS)})"
    )
    parser.add_argument("--frames", type=positive_integer, metavar="N", help="for each measurement")
    parser.add_argument("--core", type=int, help="default: the last one")
    parser.add_argument("--model", type=user_path, metavar="FILE", help="in place of the shipped one")
    parser.add_argument("-o", "--out", type=user_path, metavar="JSON", help="also write the figures here")


def run(arguments: argparse.Namespace) -> None:
    from ..studies.speed import per_frame, whole_runs
    from ..studies.speed.workers import one_core

    standard = os.environ.get("RGBD_FACES_DATA")
    data = arguments.data or (Path(standard, "eval") if standard else DEMO_CLIP)
    if arguments.out:
        refuse_overwriting([arguments.out], filter(None, [data, arguments.model, arguments.peers]))
    scenes, model = _scenes(data), arguments.model and str(arguments.model)
    report: Row = {"frames": scenes.source, "processor": _processor(), "python": platform.python_version()}
    measure: dict[str, Callable[[int], Iterable[Row]]] = {
        "peers": lambda count: _beside_peers(arguments.peers, scenes, count, model, report),
        "streams": lambda count: per_frame.streams(scenes, count, model),
        "startup": lambda count: whole_runs.start_up(scenes, model),
        "offline": lambda count: whole_runs.offline(scenes, count, model),
        "soak": lambda count: whole_runs.soak(scenes, count, model),
    }
    with one_core(arguments.core) as core:
        print(f"{scenes.source}, on core {core} of {report['processor']}")
        for part in arguments.part or USUAL_PARTS:
            print(f"\n{part}", flush=True)
            report[part] = _print_table(measure[part](arguments.frames or PARTS[part]))
    if arguments.out:
        write_json(report, arguments.out)


def _scenes(data: Path) -> "Scenes":
    from ..sources.options import SourceOptions
    from ..sources.recording import open_recording
    from ..studies.speed.frames import recorded_scenes, standard_scenes

    if (data / "biwi" / "01").is_dir():
        return standard_scenes(data)
    with open_recording(data, SourceOptions(), log.warning) as recording:
        frames = list(islice(recording, RECORDING_FRAMES))
    if data.resolve() != DEMO_CLIP.resolve():
        return recorded_scenes(str(data), frames)
    for frame in frames:
        # The cases are for one person, so the wall takes the second one's place.
        assert frame.image is not None
        frame.image[:, SECOND_PERSON:], frame.depth[:, SECOND_PERSON:] = frame.image[:, -1:], 0
    return recorded_scenes("the bundled, rendered clip", frames)


def _beside_peers(
    python: Path | None, scenes: "Scenes", count: int, model: str | None, report: Row
) -> Iterator[Row]:
    from ..studies.speed.per_frame import compare
    from ..studies.speed.workers import worker

    with ExitStack() as stack:
        contenders = {"ours": stack.enter_context(worker("ours"))}
        for name in ("mediapipe", "dlib"):
            ask = stack.enter_context(worker(name, python))
            try:
                report[name] = ask("version", module=name)["version"]
                contenders[name] = ask
            except ValueError as error:
                log.warning("leaving out %s; --peers names the Python that has it (%s)", name, error)
        for row in compare(contenders, scenes, count, model):
            yield row
            for name in contenders:
                if (right := row.get(f"{name}_right", 1)) < 0.95:
                    log.warning("%s had the right faces in only %.0f%% of these frames", name, 100 * right)


def _print_table(rows: Iterable[Row]) -> list[Row]:
    """Each row as soon as it is measured."""
    table: list[Row] = []
    for row in rows:
        widths = [
            (28 if name in ("case", "stream") else max(len(name), 12 * isinstance(value, str)))
            for name, value in row.items()
        ]
        cells = [f"{value:.3f}" if isinstance(value, float) else str(value) for value in row.values()]
        for line in [cells] if table else [list(row), cells]:
            print(
                "  ".join(
                    cell.ljust(max(width, 8)) for cell, width in zip(line, widths, strict=True)
                ).rstrip(),
                flush=True,
            )
        table.append(row)
    return table


def _processor() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.machine())
