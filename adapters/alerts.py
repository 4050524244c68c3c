"""Alerts through Apprise, each target on a queue of its own so that none holds up pricing or another."""

import asyncio
import contextlib
import logging
import unicodedata
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import NamedTuple

import structlog

from quarterball.errors import InputError

_QUEUE_SIZE = 1000
_DRAIN_S = 5
# Look-alikes, so that a name from a feed cannot become markup, a link or a mention.
_DEFUSE = {ord(character): ord(character) + 0xFEE0 for character in "@<>[]*_`~|&"}

log = structlog.get_logger()


class Alert(NamedTuple):
    title: str
    body: str
    expires: datetime | None = None


def plain(text: str) -> str:
    text = "".join(c for c in text if unicodedata.category(c)[0] != "C")
    return text.translate(_DEFUSE).replace("://", " ")


class Alerts:
    def __init__(self, urls: Sequence[str], clock: Callable[[], datetime]) -> None:
        self._clock = clock
        self._targets = [alert_target(url, number) for number, url in enumerate(urls, 1)]
        self._queues: list[asyncio.Queue[Alert]] = [asyncio.Queue(_QUEUE_SIZE) for _ in urls]
        self._workers: list[asyncio.Task[None]] = []

    def start(self) -> None:
        self._workers = [asyncio.create_task(self._deliver(index)) for index in range(len(self._targets))]

    def send(self, alert: Alert) -> None:
        for number, queue in enumerate(self._queues, 1):
            if queue.full():
                log.warning("alert_dropped", target=number, detail="too many are waiting")
            else:
                queue.put_nowait(alert)

    async def close(self) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_DRAIN_S):
                for queue in self._queues:
                    await queue.join()
        for worker in self._workers:
            worker.cancel()

    async def _deliver(self, index: int) -> None:
        queue = self._queues[index]
        while True:
            alert = await queue.get()
            if alert.expires and self._clock() > alert.expires:
                log.warning("alert_dropped", target=index + 1, title=alert.title, detail="it expired")
            elif not await asyncio.to_thread(self._targets[index], alert):
                log.warning("alert_failed", target=index + 1, title=alert.title)
            queue.task_done()


def alert_target(url: str, number: int) -> Callable[[Alert], bool]:
    import apprise  # slow to import, and most commands send nothing

    logging.getLogger("apprise").disabled = True  # its messages can quote a token
    target = apprise.Apprise()
    if not target.add(url):
        raise InputError(f"QUARTERBALL_ALERTS: address {number} is not one that Apprise knows")
    text = apprise.NotifyFormat.TEXT
    return lambda alert: bool(target.notify(body=alert.body, title=alert.title, body_format=text))
