"""Yes/No contracts, as Kalshi and Polymarket list them, read as 1X2, handicap and total quotes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Annotated, Any, NamedTuple

from msgspec import Meta

from quarterball.events import MAX_LINE, Listing, Quote, checked
from quarterball.markets import Basis, Market
from quarterball.teams import bare_key

Cost = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[float, Meta(ge=0, le=1e12)]
HOME, DRAW, AWAY = range(3)
_LEAST_COST = 1e-6
_SAMPLE_LASTS = timedelta(minutes=2)


class Top(NamedTuple):
    """The best bid and ask for Yes, with the contracts on offer at each. 0 and 1 mean that there is none."""

    bid: float = 0.0
    ask: float = 1.0
    bid_count: float | None = None
    ask_count: float | None = None

    @classmethod
    def of(cls, bids: Mapping[float, float], asks: Mapping[float, float]) -> "Top":
        bid, ask = max(bids, default=0.0), min(asks, default=1.0)
        return cls(bid, ask, bids.get(bid, 0.0), asks.get(ask, 0.0))

    @property
    def opposite(self) -> "Top":
        """The same orders, as a buyer of No sees them."""
        return Top(1 - self.ask, 1 - self.bid, self.ask_count, self.bid_count)


class Contract(NamedTuple):
    market: Market
    line: float | None
    place: int  # of the selection that Yes backs
    fee: float | None = None
    delay: float | None = None


def handicap(side: int, own_line: float) -> Contract:
    return _half_goal(Contract(Market.HANDICAP, own_line if side == HOME else -own_line, int(side != HOME)))


def total(line: float, yes_is_over: bool = True) -> Contract:
    return _half_goal(Contract(Market.TOTAL, line, int(not yes_is_over)))


def _half_goal(contract: Contract) -> Contract:
    # A contract cannot push, so on any other line it would be a different bet from the handicap or total.
    if contract.line is None or abs(contract.line) > MAX_LINE or contract.line % 1 != 0.5:
        raise ValueError(f"the line {contract.line} is not a half goal")
    return contract


def side_named(name: str, listing: Listing) -> int | None:
    sides = [
        side
        for side, team in zip((HOME, AWAY), listing.teams, strict=True)
        if bare_key(team) == bare_key(name)
    ]
    return sides[0] if len(sides) == 1 else None


def _price(cost: float) -> float | None:
    return round(1 / cost, 6) if _LEAST_COST <= cost <= 1 - _LEAST_COST else None


@dataclass
class Game:
    """One fixture's contracts, by the source's id for each."""

    source: str
    id: str
    listing: Listing
    contracts: dict[str, Contract] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.match = f"{self.source}:{self.id}"
        self._names: dict[str, Any] = self.listing._asdict()
        checked(
            Quote(
                self.listing.kickoff,
                self.source,
                self.match,
                self.source,
                Market.MATCH_ODDS,
                None,
                **self._names,
            )
        )

    def quotes(self, tops: Mapping[str, Top], received: datetime, at: datetime | None = None) -> list[Quote]:
        """For the contracts that have a top."""
        result: list[Top | None] = [None, None, None]
        books: dict[tuple[Market, float | None], tuple[Contract, Iterable[Top | None]]] = {}
        for key, contract in self.contracts.items():
            if (top := tops.get(key)) is None:
                continue
            if contract.market == Market.MATCH_ODDS:
                result[contract.place] = top
                dearest = books.get((Market.MATCH_ODDS, None), (contract,))[0]
                books[Market.MATCH_ODDS, None] = max(contract, dearest, key=lambda c: c.fee or 0), result
                if contract.place == DRAW:
                    continue
                # No on a win is the other side with half a goal's start.
                contract = handicap(contract.place, -0.5)._replace(fee=contract.fee, delay=contract.delay)
            sides = (top.opposite, top) if contract.place else (top, top.opposite)
            books.setdefault((contract.market, contract.line), (contract, sides))
        return [self._quote(contract, sides, received, at) for contract, sides in books.values()]

    def _quote(
        self, terms: Contract, sides: Iterable[Top | None], received: datetime, at: datetime | None
    ) -> Quote:
        tops = [top or Top() for top in sides]
        prices, lays = tuple([_price(top.ask) for top in tops]), tuple([_price(top.bid) for top in tops])
        sizes = tuple(
            [
                round(top.ask * top.ask_count, 2) if price and top.ask_count is not None else None
                for top, price in zip(tops, prices, strict=True)
            ]
        )
        is_open = any(prices) or any(lays)
        return Quote(
            received,
            self.source,
            self.match,
            self.source,
            terms.market,
            prices if is_open else None,
            terms.line,
            Basis.MATCH if terms.market == Market.HANDICAP else None,
            at,
            lays if is_open else None,
            sizes if sizes.count(None) < len(sizes) else None,
            terms.fee,
            terms.delay,
            **self._names,
        )


class Point(NamedTuple):
    """A contract's top from some time on."""

    time: datetime
    key: str
    top: Top


def history(game: Game, points: Iterable[Point], step_s: int = 0) -> Iterable[Quote]:
    """Quotes at each time when a price is known. With `step_s`, points within a step count as one look."""
    looks: dict[float, list[Point]] = {}
    for point in sorted((point for point in points if point.key in game.contracts), key=lambda p: p.time):
        seconds = point.time.timestamp()
        looks.setdefault(seconds // step_s if step_s else seconds, []).append(point)
    latest: dict[str, Point] = {}
    for look in looks.values():
        now = look[-1].time
        latest |= {point.key: point for point in look}
        # A book stands until it changes, but a single price is a trade or a sample, and soon says nothing.
        tops = {
            key: top for time, key, top in latest.values() if top.bid < top.ask or now - time < _SAMPLE_LASTS
        }
        yield from game.quotes(tops, now, now)
