"""Polling a source: often around play, rarely otherwise, and more slowly while it fails."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from time import monotonic
from typing import Generic, TypeVar

from adapters.feed import FeedError, FeedState, Health
from adapters.pace import FeedSettings

_K = TypeVar("_K")


@dataclass
class _Job:
    read_at: float = -math.inf
    retry_at: float = -math.inf
    failures: int = 0  # by job, so that one bad board cannot hold up a live one
    matches: int = 0


class Poller(Generic[_K]):
    def __init__(self, settings: FeedSettings, health: Health) -> None:
        self.looked = asyncio.Event()  # every job has been tried
        self._settings, self._health = settings, health

    async def run(
        self,
        keys: Callable[[], Iterable[_K]],
        is_due: Callable[[_K, float], bool],
        read: Callable[[_K], Awaitable[int]],
        check_s: float,
    ) -> None:
        """`is_due` is given the seconds since the job was last read; `read` returns a count of matches."""
        jobs: dict[_K, _Job] = {}
        while True:
            jobs = {key: jobs.get(key) or _Job() for key in keys()}
            answered = False
            for key, job in jobs.items():
                if monotonic() < job.retry_at:
                    continue
                if is_due(key, monotonic() - job.read_at):
                    answered |= await self._read(key, job, read)
                elif job.failures and self._health.state != FeedState.FROZEN:
                    job.failures = 0  # what failed is no longer wanted
            self.looked.set()
            if answered and not any(job.failures for job in jobs.values()):
                count = sum(job.matches for job in jobs.values())
                self._health.answered(
                    FeedState.OK if count else FeedState.EMPTY, f"matches listed so far: {count}"
                )
            await asyncio.sleep(min(check_s, 1))

    async def _read(self, key: _K, job: _Job, read: Callable[[_K], Awaitable[int]]) -> bool:
        try:
            job.matches = await read(key)
        except FeedError as error:
            self._health.failed(error)
            job.failures += 1
            if error.state == FeedState.FROZEN:
                job.read_at = monotonic()  # it answers, so there is nothing to back off from
            else:
                job.retry_at = monotonic() + self._settings.backoff_s(job.failures)
            if error.status == 429 or error.retry_after_s:  # that covers the other jobs too
                await asyncio.sleep(error.retry_after_s or self._settings.backoff_s(1))
            return False
        job.read_at, job.failures = monotonic(), 0
        return True
