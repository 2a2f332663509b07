"""How a command ends when it is told to."""

import signal
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

_ENDINGS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT") if hasattr(signal, name)
]


def endings_as_interrupt() -> AbstractContextManager[None]:
    """So that half-written files are removed, however the command is ended."""

    def interrupt(number: int, _: Any) -> None:
        # A closing terminal sends more than one, and the second must not break off the cleaning up.
        if number != signal.SIGINT:
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    return _handling(interrupt)


@contextmanager
def stopping_gently() -> Iterator[list[int]]:
    """A live camera has no other end, so the first signal only goes into this list. A second interrupts."""
    received: list[int] = []

    def note(number: int, _: Any) -> None:
        if received and number == signal.SIGINT:
            raise KeyboardInterrupt
        received.append(number)

    with _handling(note):
        yield received


@contextmanager
def _handling(handler: Callable[[int, Any], None]) -> Iterator[None]:
    # What is ignored stays so, as under nohup.
    previous = {
        number: signal.signal(number, handler)
        for number in _ENDINGS
        if signal.getsignal(number) != signal.SIG_IGN
    }
    try:
        yield
    finally:
        for number, earlier in previous.items():
            signal.signal(number, earlier)
