"""What every feed has in common: how it delivers events, and how it shows its health."""

from collections.abc import Awaitable, Callable, Sequence
from enum import StrEnum

import structlog

from quarterball.events import Event

Emit = Callable[[Sequence[Event]], Awaitable[None]]
Feed = Callable[[Emit], Awaitable[None]]

log = structlog.get_logger()


class FeedState(StrEnum):
    OK = "ok"
    EMPTY = "empty"  # a sound answer with no matches in it
    REFUSED = "refused"
    MALFORMED = "malformed"
    UNREACHABLE = "unreachable"


class FeedError(Exception):
    def __init__(self, state: FeedState, detail: str, retry_after_s: float = 0.0) -> None:
        super().__init__(detail)
        self.state, self.retry_after_s = state, retry_after_s


class Health:
    """Logs changes of state and counts repeats."""

    def __init__(self, feed: str) -> None:
        self.state: FeedState | None = None
        self.failures = 0
        self._feed = feed

    def failed(self, error: FeedError) -> None:
        if error.state != self.state:
            log.warning(f"feed_{error.state}", feed=self._feed, detail=str(error))
        self.state = error.state
        self.failures += 1

    def answered(self, state: FeedState, detail: str) -> None:
        if self.failures:
            log.info("feed_recovered", feed=self._feed, failed_requests=self.failures)
        if state != self.state:
            log.info(f"feed_{state}", feed=self._feed, detail=detail)
        self.state, self.failures = state, 0
