"""Notices when Linux throws DDS packets away because an image overflows a socket's buffer."""

import socket
import struct
from contextlib import suppress
from pathlib import Path

_SO_MEMINFO = 55  # from asm-generic/socket.h
_MEMINFO = struct.Struct("4xI24xI")  # of its nine numbers, the receive buffer's size and the drops


def overflows() -> tuple[int, int]:
    """How many packets this process's UDP sockets have lost, and the buffer in bytes of the worst one."""
    found = [(0, 0)]
    for descriptor in Path("/proc/self/fd").iterdir():
        with suppress(OSError, struct.error):
            if descriptor.is_socket():
                with socket.fromfd(int(descriptor.name), socket.AF_INET, socket.SOCK_DGRAM) as copy:
                    if copy.getsockopt(socket.SOL_SOCKET, socket.SO_TYPE) == socket.SOCK_DGRAM:
                        size, lost = _MEMINFO.unpack(copy.getsockopt(socket.SOL_SOCKET, _SO_MEMINFO, 36))
                        found.append((lost, size))
    return sum(lost for lost, _ in found), max(found)[1]


class OverflowWatch:
    """`complaint` gives the cause and its remedy, while every check finds more packets lost."""

    def __init__(self) -> None:
        self.complaint: str | None = None
        self._lost, self._losing = 0, False

    def check(self) -> None:
        before, (self._lost, size) = self._lost, overflows()
        was_losing, self._losing = self._losing, self._lost > before
        self.complaint = None
        if was_losing and self._losing:  # a single burst may be discovery's
            self.complaint = (
                f"images overflow a socket buffer of {size >> 10} KiB ({self._lost} UDP packets lost); run "
                "`sudo sysctl -w net.core.rmem_max=67108864 net.core.rmem_default=16777216`, and give "
                'Cyclone DDS the setting <Internal><SocketReceiveBufferSize min="16MB"/></Internal>'
            )
