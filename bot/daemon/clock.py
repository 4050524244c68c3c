"""The daemon's clock, and the ticks that let silence have effects."""

import asyncio
import time
from collections.abc import Callable
from datetime import UTC, datetime

from adapters.feed import Emit, Feed
from bot.engine.events import Tick


class SteadyClock:
    """Wall time that keeps going forward when the system clock is set back, so that quotes still age."""

    def __init__(self) -> None:
        self._offset = time.time() - time.monotonic()

    def __call__(self) -> datetime:
        self._offset = max(self._offset, time.time() - time.monotonic())
        return datetime.fromtimestamp(self._offset + time.monotonic(), UTC)


def ticker(clock: Callable[[], datetime], interval_s: float) -> Feed:
    async def tick(emit: Emit) -> None:
        while True:
            await asyncio.sleep(interval_s)
            await emit([Tick(clock())])

    return tick
