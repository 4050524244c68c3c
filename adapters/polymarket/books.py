"""Order books, kept from snapshots and changes."""

from collections.abc import Container
from datetime import UTC, datetime
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta, Struct

from adapters.contracts import Cost, Count, Top
from adapters.parsing import decode
from quarterball.errors import InputError

_MAX_LEVELS = 10_000


class _Level(Struct):
    price: Cost
    size: Count


class _Change(Struct):
    asset_id: str
    price: Cost
    size: Count  # the level's new total
    side: str
    best_bid: str | None = None
    best_ask: str | None = None


class Frame(Struct):
    event_type: str = "book"  # a book fetched over HTTP has no type
    asset_id: str = ""
    timestamp: Annotated[int, Meta(ge=0, le=2**42)] | None = None
    bids: list[_Level] | None = None
    asks: list[_Level] | None = None
    price_changes: list[_Change] = []
    best_bid: str | None = None
    best_ask: str | None = None

    @property
    def time(self) -> datetime | None:
        return None if self.timestamp is None else datetime.fromtimestamp(self.timestamp / 1000, UTC)


_FRAMES: msgspec.json.Decoder[Frame | list[Frame]] = msgspec.json.Decoder(Frame | list[Frame], strict=False)


def decode_frames(data: bytes) -> list[Frame]:
    frames = decode(data, _FRAMES, "an order book message")
    return frames if isinstance(frames, list) else [frames]


class _Book(NamedTuple):
    bids: dict[float, float]
    asks: dict[float, float]

    def correct(self, best_bid: str | None, best_ask: str | None) -> None:
        """Messages have no sequence numbers, but state the best prices, which mends one that was lost."""
        for levels, text, sign in ((self.bids, best_bid, 1), (self.asks, best_ask, -1)):
            if not text:
                continue
            try:
                best: float = msgspec.convert(text, Cost, strict=False)
            except ValueError:
                raise InputError(f"a best price of {text[:20]!r} is not between 0 and 1") from None
            for cost in [cost for cost in levels if sign * cost > sign * best]:
                del levels[cost]
            if 0 < best < 1:
                levels.setdefault(best, 0.0)


class Books:
    def __init__(self) -> None:
        self._books: dict[str, _Book] = {}

    def top(self, token: str) -> Top | None:
        book = self._books.get(token)
        return Top.of(*book) if book else None

    def drop(self, token: str) -> None:
        self._books.pop(token, None)

    def apply(self, frame: Frame, wanted: Container[str]) -> list[str]:
        """Returns the tokens that it touched. A change means nothing until there has been a snapshot."""
        if frame.event_type == "book" and frame.asset_id in wanted:
            bids, asks = (
                {x.price: x.size for x in levels or () if x.size} for levels in (frame.bids, frame.asks)
            )
            self._books[frame.asset_id] = _Book(bids, asks)
            return [frame.asset_id]
        if frame.event_type == "best_bid_ask" and (book := self._books.get(frame.asset_id)):
            book.correct(frame.best_bid, frame.best_ask)
            return [frame.asset_id]
        changes = [change for change in frame.price_changes if change.asset_id in self._books]
        for change in changes:
            book = self._books[change.asset_id]
            levels = {"BUY": book.bids, "SELL": book.asks}.get(change.side)
            if levels is None or len(levels) > _MAX_LEVELS:
                raise InputError(f"a change is on no side, or its book has over {_MAX_LEVELS} levels")
            levels[change.price] = change.size
            if not change.size:
                del levels[change.price]
        for change in {change.asset_id: change for change in changes}.values():
            self._books[change.asset_id].correct(change.best_bid, change.best_ask)
        return [change.asset_id for change in changes]
