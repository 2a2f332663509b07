"""Finds the command, runs it, and turns what can go wrong into a message and an exit status."""

import argparse
import logging
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module

from tqdm import tqdm

from .signals import endings_as_interrupt
from .version import VERSION

# Each is a module here with a docstring, `add_arguments(parser)` and `run(arguments)`.
# It imports what is slow, or for training only, inside `run`.
COMMANDS = ("demo", "run", "train", "eval", "study", "bench", "compile", "assets")


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    try:
        with _messages_on_stderr(), endings_as_interrupt():
            arguments.command(arguments)
            sys.stdout.flush()
    except KeyboardInterrupt:
        with suppress(OSError):  # the terminal may be gone
            print("rgbd-faces: interrupted", file=sys.stderr)
        return 128 + signal.SIGINT
    except BrokenPipeError:
        # As after `| head`. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (ValueError, OSError) as error:
        print(f"rgbd-faces: error: {error}", file=sys.stderr)
        return 1
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="rgbd-faces", description="Head pose and facial landmarks from colour and depth."
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {VERSION}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in COMMANDS:
        module = import_module(f".{name}", __package__)
        summary = (module.__doc__ or name).splitlines()[0]
        command = commands.add_parser(name, help=summary, description=module.__doc__)
        command.set_defaults(command=module.run)
        module.add_arguments(command)
    return parser


class _BesideProgressBars(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        tqdm.write(prefix + record.getMessage(), file=sys.stderr)


@contextmanager
def _messages_on_stderr() -> Iterator[None]:
    logger, handler = logging.getLogger("rgbd_face_landmarks"), _BesideProgressBars()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
