"""Track the faces in bags, folders of frames, photographs, videos, a webcam or a RealSense.

Writes JSON Lines, CSV, pictures or videos. With no output named, JSON Lines go to standard output.
"""

import argparse
import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from ..base.files import refuse_overwriting
from ..face import Face
from ..model.storage import ModelError
from ..sources.frame import Frame
from ..tracker import FaceTracker
from . import options
from .outputs.files import SOURCE, WRITERS, plan, writing
from .outputs.result import Result, Write
from .outputs.tables import write_json_line
from .outputs.viewer import viewer
from .signals import stopping_gently

if TYPE_CHECKING:
    from ..sources.recording import Recording

log = logging.getLogger(__name__)


class _SharedOutputFailed(Exception):
    """Not the fault of one source, so it ends them all. Its cause is what went wrong."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    text = "a bag, a folder, a photograph, a video, webcam[:N] or realsense[:SERIAL]"
    parser.add_argument("sources", type=options.user_path, nargs="+", metavar="SOURCE", help=text)
    parser.add_argument(
        "-o",
        "--out",
        type=options.user_path,
        action="append",
        default=[],
        metavar="FILE",
        help=f"its suffix chooses the format ({', '.join(WRITERS)}), and {SOURCE} in it stands for each "
        "source's name; may be repeated",
    )
    parser.add_argument(
        "--show", action="store_true", help="watch the image, the cloud and the faces in Rerun"
    )
    parser.add_argument(
        "--single-frames", action="store_true", help="search each frame alone, with no tracking"
    )
    parser.add_argument("--image-only", action="store_true", help="ignore the depth")
    parser.add_argument(
        "--rate",
        type=options.positive_number,
        metavar="HZ",
        help="of a folder with no stamps (default: 30), a video or a camera",
    )
    parser.add_argument(
        "--tracking-frame",
        default="",
        metavar="FRAME",
        help="a fixed frame of the bag's TF, such as odom, to follow faces in",
    )
    options.add_bag_options(parser)
    options.add_tracker_options(parser)


def run(arguments: argparse.Namespace) -> None:
    sources: list[Path] = arguments.sources
    outputs: list[Path] = [path for path in arguments.out if str(path) != "-"]
    shared, own = plan(sources, outputs)
    inputs = [file for source in sources for file in _files_of(source)] + options.input_files(arguments)
    refuse_overwriting([*shared, *(path for paths in own for path in paths)], inputs)
    runner, failed = _Runner(arguments), 0
    with writing(shared) as writers:
        if len(outputs) < len(arguments.out) or not (outputs or arguments.show):
            writers.append(partial(write_json_line, sys.stdout))
        for source, paths in zip(sources, own, strict=True):
            try:
                runner.process(source, paths, partial(_write_shared, writers))
            except _SharedOutputFailed as failure:
                raise failure.__cause__ or failure from None
            except (ValueError, OSError) as error:
                if len(sources) == 1 or isinstance(error, ModelError):
                    raise
                failed += 1
                log.error("%s", error if str(source) in str(error) else f"{source}: {error}")
        if failed == len(sources):
            raise ValueError(f"none of the {failed} sources could be used, so nothing was written")
    if failed:
        raise ValueError(f"{failed} of {len(sources)} sources failed; the others' results were written")


class _Runner:
    """Takes one source at a time through a tracker and into the outputs."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self._arguments, self._options = arguments, options.bag_options(arguments)
        self._several = len(arguments.sources) > 1
        self._unused_tracker: FaceTracker | None = None

    def process(self, source: Path, outputs: list[Path], write_shared: Write) -> None:
        from ..sources.recording import open_recording

        name = str(source) if self._several else None
        warn = partial(_tell, logging.WARNING, name)
        with writing(outputs) as writers, ExitStack() as stack:
            recording = stack.enter_context(open_recording(source, self._options, warn))
            _tell(
                logging.INFO,
                None,
                f"Reading {f'{name}: ' if name else ''}{recording.description}"
                + "; Ctrl-C ends it" * recording.live,
            )
            writers += [stack.enter_context(viewer())] if self._arguments.show else []
            find = stack.enter_context(self._finder(recording.still or self._arguments.single_frames, warn))
            stopped = stack.enter_context(stopping_gently()) if recording.live else []
            started, frames, with_faces = time.perf_counter(), 0, 0
            for frame in _with_progress(recording):
                try:
                    result = Result(name, frames, frame, find(frame))
                except ModelError:
                    raise
                except ValueError as error:
                    recording.skip(str(error))
                else:
                    for write in (write_shared, *writers):
                        write(result)
                    frames, with_faces = frames + 1, with_faces + bool(result.faces)
                if stopped:
                    break
            if not frames:
                raise ValueError(f"{source}: no frame could be used, so nothing was written")
        skipped = f", {recording.skipped} skipped" if recording.skipped else ""
        log.info(
            "%d frames in %.1f s, %d with a face%s",
            frames,
            time.perf_counter() - started,
            with_faces,
            skipped,
        )

    @contextmanager
    def _finder(
        self, single_frames: bool, warn: Callable[[str], None]
    ) -> Iterator[Callable[[Frame], list[Face]]]:
        """What a tracker has learnt of one source must not reach the next, so each gets its own."""
        tracker = self._unused_tracker or options.make_tracker(self._arguments)
        self._unused_tracker = None
        told: set[str] = set()

        def find(frame: Frame) -> list[Face]:
            if single_frames:
                faces = tracker.detect(frame.image, frame.depth, frame.camera)
            else:
                faces = tracker.track(frame.image, frame.depth, frame.camera, frame.stamp, frame.camera_pose)
            for kind, note in tracker.notes.items():
                if kind not in told:
                    told.add(kind)
                    warn(note)
            return faces

        yield find
        if correction := tracker.notes.get("registration"):
            warn(f"in the end: {correction}")
        if single_frames:
            self._unused_tracker = tracker  # `detect` keeps no state, and photographs come in hundreds


def _with_progress(recording: "Recording") -> Iterator[Frame]:
    return iter(tqdm(iter(recording), total=recording.count, unit="frame", leave=False, disable=None))


def _tell(level: int, source: str | None, text: str) -> None:
    log.log(level, "%s", text if source is None or source in text else f"{source}: {text}")


def _write_shared(writers: list[Write], result: Result) -> None:
    try:
        for write in writers:
            write(result)
    except (ValueError, OSError) as error:
        raise _SharedOutputFailed from error


def _files_of(source: Path) -> list[Path]:
    """Results may be kept in a recording's folder, and renewed there. A data set's own files may not."""
    if not source.is_dir():
        return [source]
    renewable = (".jsonl", ".csv", ".mp4", ".avi", ".rrd")
    return [
        path
        for path in source.iterdir()
        if path.suffix.lower() not in renewable or path.name.lower() == "labels.csv"
    ]
