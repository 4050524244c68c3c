"""One past match as a recording: ESPN's summary played out, with another source's price history."""

from collections.abc import Iterable
from datetime import timedelta
from pathlib import Path

from adapters.espn.rebuild import rebuild
from adapters.parsing import Conversion
from quarterball.errors import InputError
from quarterball.events import Event, Quote, Snapshot
from quarterball.fixtures import Joiner


def rebuild_match(summary: Path, lag: timedelta, prices: Iterable[Event], job: Conversion) -> list[Event]:
    events = list(rebuild(summary, lag, job.warn))
    shown = [event for event in events if isinstance(event, Snapshot)]
    start, end, match = shown[0].received, shown[-1].received, shown[0]
    joiner = Joiner(job.registry, lambda _: None)
    joiner.join([match])
    found = [
        joined
        for event in prices
        if isinstance(event, Quote) and start <= event.received <= end
        for joined in joiner.join([event])
        if joined.match == match.match
    ]
    if not found:
        nearest = max(joiner.unmatched(), key=lambda other: bool(other.aliases), default=None)
        raise InputError(
            f"the files hold no price for {match.home} v {match.away}"
            f" from {start:%d %b %Y %H:%M} to {end:%H:%M} UTC"
            + (f". They have {nearest.fixture}: {nearest.advice}" if nearest else "")
        )
    return sorted([*events, *found], key=lambda event: event.received)
