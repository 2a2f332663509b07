"""Train one stage on labelled data, or rebuild the whole shipped model.

`landmarks`, `pose` and `forest` take a labelled data set. `all` takes the folder of source assets.
Finished steps are kept in the cache folder, so the same command resumes an interrupted run.
"""

import argparse
import logging
from dataclasses import replace

from ..base.files import refuse_overwriting
from ..model.storage import load_model, save_model
from . import options

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    path = options.user_path
    parser.add_argument("stage", choices=("landmarks", "pose", "forest", "all"))
    parser.add_argument("data", type=path, metavar="DATA")
    parser.add_argument("-o", "--out", type=path, required=True, metavar="MODEL.npz")
    parser.add_argument(
        "--config",
        action="append",
        type=path,
        default=[],
        metavar="YAML",
        help="a file, or one of cao2015, zhang2014, quick; may be repeated, and later ones win",
    )
    parser.add_argument(
        "--base", type=path, metavar="MODEL.npz", help="gives the other stages (default: shipped)"
    )
    parser.add_argument("--seed", type=int, help="default: the config's, or 0")
    options.add_cache_option(parser)


def run(arguments: argparse.Namespace) -> None:
    from ..datasets import read_dataset
    from ..training.recipes import train_from_assets
    from ..training.retraining import STAGES
    from ..training.settings import read_settings

    whole = arguments.stage == "all"
    settings = read_settings(*(["shipped"] if whole else []), *arguments.config)
    if arguments.seed is not None:
        if arguments.seed < 0:
            raise ValueError("--seed must be 0 or more")
        settings = replace(settings, seed=arguments.seed)
    if arguments.out.is_dir():
        raise ValueError(f"{arguments.out}: is a folder, but --out names the model file")
    # Only an earlier model may be replaced inside the data folder, and never the base.
    data = [] if arguments.out.suffix == ".npz" and not whole else [arguments.data]
    refuse_overwriting([arguments.out], [*data, *arguments.config, *filter(None, [arguments.base])])
    arguments.out.parent.mkdir(parents=True, exist_ok=True)
    if whole:
        model = train_from_assets(arguments.data, settings, arguments.cache)
    else:
        base, samples = load_model(arguments.base), read_dataset(arguments.data)
        model = STAGES[arguments.stage](samples, base, settings, arguments.cache / "checkpoints")
    save_model(model, arguments.out)
    log.info("Wrote %s (%.1f MB)", arguments.out, arguments.out.stat().st_size / 1e6)
