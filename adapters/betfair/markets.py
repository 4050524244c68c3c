"""Betfair's market changes, applied in order, and the quotes that they give."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from adapters.parsing import Changes, scheduled
from quarterball.events import MAX_LINE, UNKNOWN_COMPETITION, Listing, Quote, Snapshot, Time
from quarterball.markets import Basis, Market

SOURCE = "betfair"
_FOOTBALL = "1"
_Number = Annotated[float, Meta(ge=0, le=1e12)]
_Price = Annotated[float, Meta(ge=0, le=1e6)]
_RunnerKey = tuple[int, float]


class _Runner(Struct, rename="camel"):
    id: int
    sort_priority: int
    hc: float = 0.0
    status: str = "ACTIVE"


class _Definition(Struct, rename="camel"):
    status: str
    runners: list[_Runner] = []
    market_type: str = ""
    event_type_id: str = _FOOTBALL
    event_id: Annotated[str, Meta(max_length=100)] = ""
    event_name: Annotated[str, Meta(max_length=200)] = ""
    market_time: Time | None = None
    in_play: bool = False
    bet_delay: Annotated[float, Meta(ge=0, le=600)] = 0
    market_base_rate: Annotated[float, Meta(ge=0, le=50)] | None = None
    version: int = 0


class _RunnerChange(Struct):
    id: int
    hc: float = 0.0  # left out when it is 0
    ltp: _Price | None = None
    atb: list[tuple[_Price, _Number]] | None = None
    atl: list[tuple[_Price, _Number]] | None = None
    batb: list[tuple[float, _Price, _Number]] | None = None
    batl: list[tuple[float, _Price, _Number]] | None = None
    bdatb: list[tuple[float, _Price, _Number]] | None = None
    bdatl: list[tuple[float, _Price, _Number]] | None = None


class _MarketChange(Struct, rename="camel"):
    id: str
    img: bool = False
    market_definition: _Definition | None = None
    rc: list[_RunnerChange] = []


class Message(Struct, rename="camel"):
    op: str
    pt: Annotated[int, Meta(ge=0, le=2**42)] = 0
    ct: str | None = None
    segment_type: str | None = None
    mc: list[_MarketChange] = []


MESSAGE = msgspec.json.Decoder(Message)


@dataclass(slots=True)
class _Ladder:
    """One side of a runner. A file holds it whole, by price, or as the best few, by level."""

    by_price: dict[float, float] = field(default_factory=dict)
    best: tuple[float, float] | None = None
    shown: tuple[float, float] | None = None  # with cross-matched offers

    def apply(
        self,
        whole: list[tuple[float, float]] | None,
        best: list[tuple[float, float, float]] | None,
        shown: list[tuple[float, float, float]] | None,
    ) -> None:
        for price, size in whole or ():
            self.by_price[price] = size
            if not size or price <= 1:
                del self.by_price[price]
        for name, levels in (("best", best), ("shown", shown)):
            for level, price, size in levels or ():
                if level == 0:
                    setattr(self, name, (price, size) if size and price > 1 else None)

    def top(self, is_back: bool) -> tuple[float, float] | tuple[None, None]:
        if self.by_price:
            price = max(self.by_price) if is_back else min(self.by_price)
            return price, self.by_price[price]
        return self.best or self.shown or (None, None)


@dataclass(slots=True)
class _Prices:
    backs: _Ladder = field(default_factory=_Ladder)
    lays: _Ladder = field(default_factory=_Ladder)
    traded: float | None = None


def _lines(definition: _Definition) -> tuple[Market, dict[float | None, list[_Runner]]] | None:
    """Each line's runners, in the order of a quote's prices."""
    runners = sorted(definition.runners, key=lambda runner: runner.sort_priority)
    if definition.event_type_id != _FOOTBALL or not runners:
        return None
    if definition.market_type == "MATCH_ODDS" and len(runners) == 3:
        return Market.MATCH_ODDS, {None: [runners[0], runners[2], runners[1]]}
    if (goals := re.fullmatch(r"OVER_UNDER_(\d)5", definition.market_type)) and len(runners) == 2:
        return Market.TOTAL, {int(goals[1]) + 0.5: runners[::-1]}
    if definition.market_type == "ASIAN_HANDICAP":
        away = {-runner.hc: runner for runner in runners if runner.id != runners[0].id}
        home = [r for r in runners if r.id == runners[0].id and not r.hc % 0.25 and abs(r.hc) <= MAX_LINE]
        return Market.HANDICAP, {r.hc + 0.0: [r, away[r.hc]] for r in home if r.hc in away}
    return None


class _Market:
    def __init__(self, definition: _Definition, listing: Listing | None) -> None:
        self.prices: dict[_RunnerKey, _Prices] = {}
        self.changes = Changes()
        self.has_ladders = False
        self.define(definition, listing)

    def define(self, definition: _Definition, listing: Listing | None) -> None:
        self.definition, self.listing = definition, listing
        self.names: dict[str, Any] = listing._asdict() if listing else {}
        self.kind, self.lines = _lines(definition) or (Market.MATCH_ODDS, {})
        self.line_of = {(r.id, r.hc): line for line, runners in self.lines.items() for r in runners}
        if definition.status != "OPEN":  # a price traded before a goal must not be paired with a later one
            for prices in self.prices.values():
                prices.traded = None

    def apply(self, changes: Iterable[_RunnerChange]) -> set[float | None]:
        touched = set()
        for change in changes:
            if (key := (change.id, change.hc)) in self.line_of:
                prices = self.prices.get(key) or self.prices.setdefault(key, _Prices())
                prices.backs.apply(change.atb, change.batb, change.bdatb)
                prices.lays.apply(change.atl, change.batl, change.bdatl)
                self.has_ladders |= any(
                    (change.atb, change.atl, change.batb, change.batl, change.bdatb, change.bdatl)
                )
                if change.ltp is not None:
                    prices.traded = change.ltp if change.ltp > 1 else None
                touched.add(self.line_of[key])
        return touched

    def quote(self, line: float | None, now: datetime) -> Quote:
        terms, runners = self.definition, self.lines[line]
        found = [self.prices.get((runner.id, runner.hc)) or _Prices() for runner in runners]
        lays = sizes = None
        if self.has_ladders:
            prices, sizes = zip(*[own.backs.top(True) for own in found], strict=True)
            lays = tuple([own.lays.top(False)[0] for own in found])
        else:
            prices = tuple([own.traded for own in found])
        is_open = terms.status == "OPEN" and all(runner.status == "ACTIVE" for runner in runners)
        is_open &= any(prices) or any(lays or ())
        return Quote(
            now,
            SOURCE,
            f"{SOURCE}:{terms.event_id}",
            SOURCE,
            self.kind,
            prices if is_open else None,
            line,
            Basis.MATCH if self.kind == Market.HANDICAP else None,
            now,
            lays if is_open else None,
            sizes if is_open else None,
            None if terms.market_base_rate is None else terms.market_base_rate / 100,
            terms.bet_delay if terms.in_play else None,
            **self.names,
        )


class Stream:
    def __init__(self, names: Mapping[str, str]) -> None:
        """`names` are events', from catalogues. Historical files carry their own."""
        self.unnamed: set[str] = set()
        self._names = names
        self._markets: dict[str, _Market] = {}
        self._announced: dict[str, Listing] = {}

    def apply(self, message: Message) -> Iterator[Quote | Snapshot]:
        now = datetime.fromtimestamp(message.pt / 1000, UTC)
        if message.ct == "SUB_IMAGE" and message.segment_type in (None, "SEG_START"):
            for known in self._markets.values():
                known.prices.clear()
        for change in _newest(message.mc):
            if not (market := self._market(change)):
                continue
            touched = market.apply(change.rc)
            match = f"{SOURCE}:{market.definition.event_id}"
            if (
                market.listing
                and self._announced.get(match) != market.listing
                and not market.definition.in_play
            ):
                self._announced[match] = market.listing
                yield from scheduled(now, SOURCE, match, market.listing)
            # A ladder stands until it is changed, but an old trade says nothing of the price now.
            whole = (
                change.market_definition or change.img or (market.has_ladders and market.changes.is_due(now))
            )
            lines = [line for line in market.lines if whole or line in touched]
            yield from market.changes.news(
                [market.quote(line, now) for line in lines], now, market.has_ladders
            )
            if market.definition.status == "CLOSED":
                del self._markets[change.id]

    def _market(self, change: _MarketChange) -> _Market | None:
        market, definition = self._markets.get(change.id), change.market_definition
        if market and change.img:
            market.prices.clear()
        if definition and market:
            market.define(definition, self._listing(definition))
        elif definition and _lines(definition):
            market = self._markets[change.id] = _Market(definition, self._listing(definition))
        return market

    def _listing(self, definition: _Definition) -> Listing | None:
        teams = (definition.event_name or self._names.get(definition.event_id, "")).split(" v ")
        if len(teams) != 2 or not all(map(str.strip, teams)) or not definition.market_time:
            self.unnamed.add(definition.event_id)
            return None
        return Listing(UNKNOWN_COMPETITION, definition.market_time, teams[0].strip(), teams[1].strip())


def _newest(changes: list[_MarketChange]) -> Iterable[_MarketChange]:
    """An image can hold one market twice."""
    if not any(change.img for change in changes):
        return changes
    ordered = sorted(
        changes, key=lambda change: change.market_definition.version if change.market_definition else 0
    )
    kept = {change.id: change for change in ordered if change.img}
    return [change for change in changes if not change.img or kept[change.id] is change]
