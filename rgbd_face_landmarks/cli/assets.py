"""Prepare the assets that the shipped model learns from, out of their downloads.

DOWNLOADS has a folder for each source, as docs/assets.md lists them. Run it again to add what was missing.
"""

import argparse
import logging

from .options import user_path

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("downloads", type=user_path, metavar="DOWNLOADS")
    parser.add_argument("out", type=user_path, metavar="OUT", help="the folder to give to `train all`")


def run(arguments: argparse.Namespace) -> None:
    from ..training.assets.preparing import prepare_assets

    if missing := prepare_assets(arguments.downloads, arguments.out):
        counts = ", ".join(f"{count} in {name}/" for name, count in missing.items())
        raise ValueError(f"the rest is in {arguments.out}, but {arguments.downloads} lacks files: {counts}")
    log.info("Every asset is in %s, with the credits in credits.csv", arguments.out)
