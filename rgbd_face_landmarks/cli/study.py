"""Check the two papers' claims, or score a model on held-out rendered people.

DATA holds eval/ (the standard sets) and train/ (the source assets). `papers` is `cao` and then `zhang`.
"""

import argparse
import json
from importlib import import_module

from ..base.files import refuse_overwriting, write_json
from ..model.storage import load_model
from . import options

STUDIES = {
    "papers": ("cao", "zhang"),
    "cao": ("cao",),
    "zhang": ("zhang",),
    "held-out": ("held_out",),
    "features": ("features",),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", choices=STUDIES)
    parser.add_argument("data", type=options.user_path, metavar="DATA")
    parser.add_argument("-o", "--out", type=options.user_path, metavar="FILE.json")
    parser.add_argument("--model", type=options.user_path, metavar="FILE", help="in place of the shipped one")
    parser.add_argument(
        "--amount",
        type=options.positive_number,
        default=1.0,
        help="scales the number of rendered test samples",
    )
    options.add_cache_option(parser)


def run(arguments: argparse.Namespace) -> None:
    from ..studies.lab import Lab

    refuse_overwriting(filter(None, [arguments.out]), [arguments.data, *options.input_files(arguments)])
    lab, results = Lab(arguments.data, load_model(arguments.model), arguments.cache, arguments.amount), {}
    for study in STUDIES[arguments.study]:
        for name, score in import_module(f"..studies.{study}", __package__).run(lab):
            results[f"{study}/{name}"] = score
            rounded = json.loads(json.dumps(score), parse_float=lambda text: float(f"{float(text):.4g}"))
            print(f"{study}/{name}", json.dumps(rounded), flush=True)
    if arguments.out:
        write_json(results, arguments.out)
