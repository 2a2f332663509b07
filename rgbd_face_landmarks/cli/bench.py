"""Measure speed beside MediaPipe, YuNet and dlib, start-up time and memory.

Times a frame are mean CPU time on one pinned core, from the raw arrays to the faces.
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
PARTS = {"ratios": 45, "peers": 270, "streams": 180, "startup": 0, "offline": 200, "soak": 1_000_000}
USUAL_PARTS = ("peers", "streams", "startup")
RECORDING_FRAMES = 60
SECOND_PERSON = 370  # the column of the bundled clip beyond which their face is


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data",
        type=user_path,
        nargs="?",
        metavar="DATA",
        help="the folder with biwi/01, kitchen and rooms, or any recording of one person "
        "(default: $RGBD_FACES_DATA/eval, or else the bundled clip)",
    )
    parser.add_argument(
        "--peers",
        type=user_path,
        metavar="PYTHON",
        help="the Python of an environment with mediapipe==0.10.21, dlib-bin and face_recognition_models",
    )
    parser.add_argument("--yunet", type=user_path, metavar="ONNX", help="YuNet's model, the peer in rooms")
    parser.add_argument(
        "--case", default="", metavar="WORD", help="of the peers' cases, only those with this"
    )
    parser.add_argument(
        "--cpu", metavar="NAME", help="compile for this processor, such as generic or x86-64-v3"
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
        refuse_overwriting(
            [arguments.out], filter(None, [data, arguments.model, arguments.peers, arguments.yunet])
        )
    scenes, model = _scenes(data), arguments.model and str(arguments.model)
    report: Row = {"frames": scenes.source, "processor": _processor(), "python": platform.python_version()}
    all_cores = os.sched_getaffinity(0)
    measure: dict[str, Callable[[int], Iterable[Row]]] = {
        "ratios": lambda count: _beside_peers(arguments, scenes, count, report, quick=True),
        "peers": lambda count: _beside_peers(arguments, scenes, count, report, quick=False),
        "streams": lambda count: per_frame.streams(scenes, count, model),
        "startup": lambda count: whole_runs.start_up(scenes, model, all_cores),
        "offline": lambda count: whole_runs.offline(scenes, count, model),
        "soak": lambda count: whole_runs.soak(scenes, count, model),
    }
    if arguments.cpu:
        # For the workers. Without the second, numba would keep this processor's instructions.
        os.environ.update(NUMBA_CPU_NAME=arguments.cpu, NUMBA_CPU_FEATURES="")
        report["compiled_for"] = arguments.cpu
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
    arguments: argparse.Namespace, scenes: "Scenes", count: int, report: Row, quick: bool
) -> Iterator[Row]:
    """`quick` leaves out dlib, and the times back to back."""
    from ..studies.speed.per_frame import PACINGS, cases, compare
    from ..studies.speed.workers import worker

    chosen = {name: case for name, case in cases(scenes).items() if arguments.case in name}
    if not chosen:
        raise ValueError(f"--case must be part of one of: {'; '.join(cases(scenes))}")
    modules = {"mediapipe": "mediapipe"} | ({} if quick else {"dlib": "dlib"})
    modules |= {"yunet": "cv2"} if arguments.yunet else {}
    files = {name: str(path) for name in ("model", "yunet") if (path := getattr(arguments, name))}
    with ExitStack() as stack:
        contenders = {"ours": stack.enter_context(worker("ours"))}
        for name, module in modules.items():
            ask = stack.enter_context(worker(name, arguments.peers))
            try:
                report[name] = ask("version", module=module)["version"]
                contenders[name] = ask
            except ValueError as error:
                log.warning("leaving out %s; --peers names the Python that has it (%s)", name, error)
        yield from compare(contenders, chosen, list(PACINGS)[: 1 if quick else None], count, **files)


def _print_table(rows: Iterable[Row]) -> list[Row]:
    """Each row as soon as it is measured."""
    table: list[Row] = []
    for row in rows:
        widths = [
            (28 if name in ("case", "stream") else max(len(name), 12 * isinstance(value, str)))
            for name, value in row.items()
        ]
        cells = [
            f"{value:.3f}" if isinstance(value, float) else "-" if value is None else str(value)
            for value in row.values()
        ]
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
