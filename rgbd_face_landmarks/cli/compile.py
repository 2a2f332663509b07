"""Compile for this processor now, so that the first start is quick.

The machine code is stored inside the installed package, where every user finds it. colcon runs this.
"""

import argparse
import logging

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(arguments: argparse.Namespace) -> None:
    from ..base.compiling.cache import BUNDLED, bundling
    from ..base.compiling.workers import run_compiled
    from ..tracker import FaceTracker

    with bundling():
        FaceTracker()
        run_compiled([_decode_compressed_depth])
    log.info("Stored the kernels in %s", BUNDLED)


def _decode_compressed_depth() -> None:
    from ..sources.messages.rvl import decode_rvl

    decode_rvl(bytes([0, 0, 0, 0x10]), 1, 1)
