"""What the parsers share: their result, their errors, and the quotes that a source has changed or dropped."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import structs

from quarterball.errors import InputError
from quarterball.events import Listing, Phase, Quote, Shot, Snapshot, checked, subject
from quarterball.registry import Registry

BAD_DATA = (ValueError, OverflowError, RecursionError)
_REFRESH_S = 30  # well within the minute after which a book's older lines count as replaced

_T = TypeVar("_T")


@dataclass
class Parsed:
    events: list[Snapshot | Quote | Shot] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # each cost only its own match, odds or shots
    listed: int = 0  # matches in the response, read or not

    @property
    def snapshots(self) -> list[Snapshot]:
        return [event for event in self.events if isinstance(event, Snapshot)]

    @property
    def quotes(self) -> list[Quote]:
        return [event for event in self.events if isinstance(event, Quote)]

    @property
    def shots(self) -> list[Shot]:
        return [event for event in self.events if isinstance(event, Shot)]


def decode(data: bytes | msgspec.Raw, decoder: msgspec.json.Decoder[_T], what: str) -> _T:
    try:
        return decoder.decode(data.removeprefix(b"\xef\xbb\xbf") if isinstance(data, bytes) else data)
    except BAD_DATA as error:
        raise InputError(f"not {what}: {error}") from None


@contextmanager
def noting(report: Callable[[str], None], place: object) -> Iterator[None]:
    """Bad data inside costs only what is inside."""
    try:
        yield
    except BAD_DATA as error:
        report(str(error) if str(error).startswith(str(place)) else f"{place}: {error}")


def decode_each(
    raws: Iterable[msgspec.Raw], decoder: msgspec.json.Decoder[_T], what: str, report: Callable[[str], None]
) -> list[_T]:
    items = []
    for number, raw in enumerate(raws, 1):
        with noting(report, f"{what} {number}"):
            items.append(decoder.decode(raw))
    return items


@dataclass
class Conversion:
    """Some saved responses, on their way to being events."""

    files: list[Path]
    registry: Registry
    received: datetime | None  # when they were fetched, if the user says
    warn: Callable[[str], None]
    fail: Callable[[str], None]  # a file is lost, and the rest go on


def scheduled(received: datetime, source: str, match: str, listing: Listing) -> list[Snapshot]:
    """Before kick-off an odds source knows the state of a match, so its prices can be replayed alone."""
    if received >= listing.kickoff:
        return []
    fixture = listing.competition, listing.kickoff, listing.home, listing.away
    return [checked(Snapshot(received, source, match, *fixture, Phase.SCHEDULED, 0, (0, 0), (0, 0)))]


def suspended(quote: Quote, now: datetime) -> Quote:
    return structs.replace(quote, received=now, at=None, prices=None, lays=None, sizes=None)


def withdrawn(before: Iterable[Quote], after: Iterable[Quote], now: datetime) -> list[Quote]:
    """A line that has gone from a source's answer is suspended."""
    standing = set(map(subject, after))
    return [suspended(quote, now) for quote in before if quote.prices and subject(quote) not in standing]


class Changes:
    """One match's quotes from a stream. Silence on a live stream means that they stand."""

    def __init__(self) -> None:
        self.sent: dict[object, Quote] = {}
        self._whole_at: datetime | None = None

    def is_due(self, now: datetime, every_s: float = _REFRESH_S) -> bool:
        return self._whole_at is None or (now - self._whole_at).total_seconds() >= every_s

    def news(self, quotes: Iterable[Quote], now: datetime, refresh: bool = True) -> list[Quote]:
        """Those that have changed, and from time to time all of them."""
        if whole := refresh and self.is_due(now):
            self._whole_at = now
        news = []
        for quote in quotes:
            known = self.sent.get(key := subject(quote))
            terms = (known.prices, known.lays, known.sizes) if known else (None, None, None)
            if terms != (quote.prices, quote.lays, quote.sizes) or (whole and quote.prices):
                news.append(quote)
                self.sent[key] = quote
        return news
