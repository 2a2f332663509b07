"""Track the faces in a bag, a folder of frames or a BIWI sequence.

Writes JSON Lines, CSV or an annotated video. With no output named, JSON Lines go to standard output.
"""

import argparse
import logging
import time
from pathlib import Path

from tqdm import tqdm

from ..base.files import listing, refuse_overwriting
from ..model.storage import ModelError
from ..sources.folders.frame_files import KINECT_RATE
from . import options
from .writers import WRITERS, writing

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", type=options.user_path, metavar="SOURCE", help="a bag or a folder")
    parser.add_argument(
        "-o",
        "--out",
        type=options.user_path,
        action="append",
        default=[],
        metavar="FILE",
        help=f"its suffix chooses the format ({', '.join(WRITERS)}); may be repeated",
    )
    parser.add_argument(
        "--single-frames", action="store_true", help="search each frame alone, with no tracking"
    )
    parser.add_argument(
        "--rate",
        type=options.positive_number,
        default=KINECT_RATE,
        metavar="HZ",
        help="of a folder with no stamps.txt (default: %(default)g)",
    )
    options.add_bag_options(parser)
    options.add_tracker_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from ..sources.recording import open_recording

    outputs: list[Path] = [path for path in arguments.out if str(path) != "-"]
    to_stdout = not outputs or len(outputs) < len(arguments.out)
    source = arguments.source
    inputs = (
        [entry for entry in listing(source).values() if not _is_result(entry)]
        if source.is_dir()
        else [source]
    )
    refuse_overwriting(outputs, [*inputs, *options.input_files(arguments)])
    with (
        writing(outputs, to_stdout) as write,
        open_recording(
            arguments.source, options.bag_options(arguments), log.warning, arguments.rate
        ) as recording,
    ):
        log.info("Reading %s", recording.description)
        tracker = options.make_tracker(arguments)
        started, frames, with_faces = time.perf_counter(), 0, 0
        for frame in tqdm(recording, total=recording.count, unit="frame", leave=False, disable=None):
            try:
                if arguments.single_frames:
                    faces = tracker.detect(frame.image, frame.depth, frame.camera)
                else:
                    faces = tracker.track(frame.image, frame.depth, frame.camera, frame.stamp)
            except ModelError:
                raise
            except ValueError as error:
                recording.skip(str(error))
                continue
            write(frame, faces)
            frames, with_faces = frames + 1, with_faces + bool(faces)
        if not frames:
            raise ValueError(f"{arguments.source}: no frame could be used, so nothing was written")
    skipped = f", {recording.skipped} skipped" if recording.skipped else ""
    log.info(
        "%d frames in %.1f s, %d with a face%s", frames, time.perf_counter() - started, with_faces, skipped
    )


def _is_result(path: Path) -> bool:
    """Results may be kept in a recording's folder, and renewed there. A data set's labels may not."""
    return path.suffix.lower() in WRITERS and path.name.lower() != "labels.csv"
