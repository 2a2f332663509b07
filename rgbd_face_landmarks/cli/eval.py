"""Score a model on labelled data.

DATA is a data set, a recording (with --people), or the folder of standard sets, which gives every score.
"""

import argparse
import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..base.files import refuse_overwriting, replacing, write_json
from . import options

if TYPE_CHECKING:
    from ..evaluation.cases import Case

log = logging.getLogger(__name__)

SCORES = (
    *("rooms", "image_alone", "counts", "prints", "range"),
    *("align", "lidf_unseen", "300w", "wide_angles", "points", "eyes"),
    *("pose", "pose_tracked", "lag", "jitter"),
    *("ids", "slow_streams", "panning", "fixed_frame", "rolled", "without_depth", "covered_mouth"),
)
PICTURES = ("curve.png", "worst.jpg", "missed.jpg", "false.jpg", "found.jpg")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=options.user_path, metavar="DATA")
    parser.add_argument(
        "--score",
        action="append",
        default=[],
        choices=SCORES,
        metavar="NAME",
        help="one of %(choices)s; may be repeated (default: those that suit the labels)",
    )
    parser.add_argument(
        "-o",
        "--out",
        type=options.user_path,
        metavar="FOLDER",
        help="write scores.json and error curves here",
    )
    parser.add_argument(
        "--worst",
        type=options.positive_integer,
        nargs="?",
        const=24,
        metavar="N",
        help="with --out, also write sheets of the N worst cases (24); these show faces",
    )
    parser.add_argument(
        "--every", type=options.positive_integer, default=1, metavar="N", help="score every Nth single frame"
    )
    parser.add_argument(
        "--people", type=int, metavar="N", help="how many people every frame of a recording shows"
    )
    parser.add_argument("--eyes", type=int, nargs=2, metavar="POINT", help="their distance is align's unit")
    parser.add_argument("--seed", type=int, default=0, help="of disturbed boxes and sensor noise")
    options.add_bag_options(parser)
    options.add_tracker_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from ..evaluation import headline
    from ..evaluation.cases import Choices, cases_for

    if arguments.worst and not arguments.out:
        raise ValueError("--worst needs --out FOLDER")
    if arguments.out and arguments.out.exists() and not arguments.out.is_dir():
        raise ValueError(f"{arguments.out}: is a file, but --out names a folder")
    choices = Choices(
        scores=arguments.score,
        every=arguments.every,
        seed=arguments.seed,
        eyes=arguments.eyes and tuple(arguments.eyes),
        people=arguments.people,
        recording=options.bag_options(arguments),
    )
    cases = cases_for(arguments.data, options.make_tracker(arguments), choices)
    if arguments.out:
        files = [_picture(arguments.out, case, ending) for case in cases for ending in PICTURES]
        inputs = [arguments.data, *options.input_files(arguments)]
        refuse_overwriting([arguments.out / "scores.json", *files], inputs)
    scores = {}
    for case in cases:
        scores[case.name] = case.run() | ({"note": case.note} if case.note else {})
        print(case.name, *_lines(headline(scores[case.name])), sep="\n", flush=True)
    if arguments.out:
        write_json(scores, arguments.out / "scores.json")
        for case in cases:
            _draw(case, scores[case.name], arguments.out, arguments.worst)
        log.info("Wrote the scores to %s", arguments.out)


def _picture(folder: Path, case: "Case", ending: str) -> Path:
    return folder / f"{case.name.replace('/', '_')}_{ending}"


def _draw(case: "Case", score: dict[str, Any], folder: Path, worst: int | None) -> None:
    from ..drawing import save_picture
    from ..evaluation.pictures import plot_cumulative

    if "samples" in score:
        with replacing(_picture(folder, case, "curve.png")) as temporary:
            plot_cumulative(score, case.name, temporary)
    for name, sheet in (case.sheets(score, worst) if worst else {}).items():
        save_picture(sheet, _picture(folder, case, f"{name}.jpg"))


def _lines(score: dict[str, Any]) -> list[str]:
    return [f"  {name:<18} {_text(value)}" for name, value in score.items()]


def _text(value: object) -> str:
    if isinstance(value, dict):
        return ",  ".join(f"{name}: {_text(entry)}" for name, entry in value.items())
    if isinstance(value, list):
        return " ".join([*map(_text, value[:20]), "..." * (len(value) > 20)]).strip() or "none"
    return "-" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)
