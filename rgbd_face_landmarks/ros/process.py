"""Runs a node as a process that Ctrl-C and SIGTERM end at once, even while kernels compile."""

import ctypes
import gc
import os
import re
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any, NoReturn

import cv2
import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.logging import get_logger, get_logging_directory
from rclpy.signals import SignalHandlerOptions

from .names import MMAP_THRESHOLD, TRIM_THRESHOLD
from .receiver import Receiver

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # from malloc.h
_SECONDS_TO_FINISH = 0.7
_SEGMENT_LOCK = re.compile(r"/dev/shm/(fast(?:rtps|dds)_[0-9a-f]+)_el")  # held open by its one owner


class StartupError(Exception):
    """The node cannot run, for a reason that the user can mend."""


def keep_freed_memory() -> None:
    """Without this, glibc maps fresh pages for every image, which triples the cost of passing it on."""
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_MMAP_THRESHOLD, MMAP_THRESHOLD)
    libc.mallopt(_M_TRIM_THRESHOLD, TRIM_THRESHOLD)
    libc.mallopt(_M_ARENA_MAX, 1)  # or each thread would keep its own images' worth


def settle_memory() -> None:
    """After start-up: return what the compiler used, and spare the collector from walking numba's objects.

    That walk takes longer than a frame.
    """
    gc.collect()
    gc.freeze()
    ctypes.CDLL(None).malloc_trim(0)


def logging_arguments() -> list[str]:
    """ROS refuses to start if it cannot write its log file, as on a robot with no writable home."""
    try:
        folder = get_logging_directory()
        folder.mkdir(parents=True, exist_ok=True)
        writable = os.access(folder, os.W_OK)
    except (OSError, RuntimeError):
        writable = False
    return [] if writable else ["--ros-args", "--disable-external-lib-logs"]


def remove_own_segments() -> None:
    """Fast DDS frees its shared memory only with the last node, and nothing reclaims it afterwards.

    A node that failed to start, or was stopped while it compiled, would leave up to 64 MB behind each time.
    """
    for descriptor in Path("/proc/self/fd").glob("*"):
        with suppress(OSError):
            if lock := _SEGMENT_LOCK.fullmatch(os.readlink(descriptor)):
                for name in (lock[1], f"{lock[1]}_el", f"sem.{lock[1]}_mutex"):
                    Path("/dev/shm", name).unlink(missing_ok=True)


def run_node(create: Callable[[Receiver], Any]) -> NoReturn:
    """Spin the node that `create` returns, call its `stop` at the end, and exit."""
    keep_freed_memory()
    cv2.setNumThreads(1)

    statuses: SimpleQueue[int] = SimpleQueue()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: statuses.put(0))
    rclpy.init(args=[*sys.argv, *logging_arguments()], signal_handler_options=SignalHandlerOptions.NO)
    executor, receiver = SingleThreadedExecutor(), Receiver()
    stopping = threading.Event()

    def spin() -> None:
        with receiver.lock:
            node = create(receiver)
        executor.add_node(node)
        while not stopping.is_set():
            task, _, _ = executor.wait_for_ready_callbacks()
            with receiver.lock:
                task()
            task.result()  # raises what the callback raised
        receiver.stop()
        receiving.join()
        node.stop()
        node.destroy_node()

    def start(work: Callable[[], None]) -> threading.Thread:
        def run() -> None:
            try:
                work()
            except StartupError as error:
                get_logger("rgbd_face_landmarks").fatal(str(error))
            except Exception:
                traceback.print_exc()
            statuses.put(1)

        thread = threading.Thread(target=run)
        thread.start()
        return thread

    # Python runs signal handlers in the main thread only, so that one does nothing but wait.
    receiving = start(receiver.run)
    spinner = start(spin)
    status = statuses.get()
    stopping.set()
    executor.create_task(lambda: None)  # a mere wake-up does not end the executor's wait
    spinner.join(_SECONDS_TO_FINISH)
    still_starting = spinner.is_alive() and not executor.get_nodes()
    if not still_starting:  # shutting down destroys the node, which that thread is using
        rclpy.shutdown()
    remove_own_segments()
    os._exit(status)  # LLVM cannot be interrupted, and takes long to unload
