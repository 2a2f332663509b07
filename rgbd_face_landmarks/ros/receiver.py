"""Waits for messages beside rclpy's executor, which costs more for each message than tracking a face does.

At every wake-up the executor gathers all of a node's services, timers and subscriptions anew, in Python.
"""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.guard_condition import GuardCondition
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node, SubscriptionEventCallbacks
from rclpy.qos import QoSProfile
from rclpy.utilities import get_default_context


class _NotForTheExecutor(ReentrantCallbackGroup):
    def can_execute(self, entity: Any) -> bool:
        return False


class Inbox:
    """A subscription whose messages stay with the middleware, at no cost in Python, until they are taken."""

    def __init__(
        self, node: Node, message_type: type, topic: str, qos: QoSProfile, raw: bool = False
    ) -> None:
        self._node, self._type, self._raw, self._depth = node, message_type, raw, qos.depth
        self._subscription = node.create_subscription(
            message_type,
            topic,
            lambda message: None,
            qos,
            callback_group=_NotForTheExecutor(),
            event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
        )
        self.handle = self._subscription.handle

    def take(self) -> Any:
        """The oldest message, or None."""
        taken = self.handle.take_message(self._type, self._raw)
        return taken[0] if taken else None

    def take_all(self) -> Iterator[Any]:
        for _ in range(self._depth):  # a fast publisher must not keep us here
            if (message := self.take()) is None:
                return
            yield message

    def destroy(self) -> None:
        self._node.destroy_subscription(self._subscription)


class Receiver:
    """Calls back when a watched inbox has a message. Whoever else touches the node holds `lock`."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self._context = get_default_context()
        self._changed = GuardCondition(None, None, self._context)
        self._watched: Mapping[Inbox, Callable[[], None]] = {}
        self._running = True

    def watch(self, callbacks: Mapping[Inbox, Callable[[], None]]) -> None:
        """Watch these in place of the earlier ones. Each callback must take from its inbox."""
        if callbacks.keys() != self._watched.keys():
            self._watched = callbacks
            self._changed.trigger()

    def stop(self) -> None:
        self._running, self._watched = False, {}
        self._changed.trigger()

    def run(self) -> None:
        while self._running:
            with ExitStack() as in_use:  # which puts off their destruction while we wait on them
                with self.lock:
                    watched = self._watched
                    for inbox in watched:
                        in_use.enter_context(inbox.handle)
                self._serve(watched)

    def _serve(self, watched: Mapping[Inbox, Callable[[], None]]) -> None:
        waiting = rclpy_implementation.WaitSet(len(watched), 1, 0, 0, 0, 0, self._context.handle)
        while self._running and watched is self._watched:
            waiting.clear_entities()
            waiting.add_guard_condition(self._changed.handle)
            for inbox in watched:
                waiting.add_subscription(inbox.handle)
            waiting.wait(-1)
            with self.lock:
                for index, callback in enumerate(watched.values()):
                    if watched is self._watched and waiting.is_ready("subscription", index):
                        callback()
