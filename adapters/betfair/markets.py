"""Betfair's market changes, applied in order, and the quotes that they give."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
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


class _Runner(Struct, rename="camel", gc=False):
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


class _RunnerChange(Struct, gc=False):
    id: int
    hc: float = 0.0  # left out when it is 0
    ltp: _Price | None = None
    atb: list[tuple[_Price, _Number]] | None = None
    atl: list[tuple[_Price, _Number]] | None = None
    batb: list[tuple[float, _Price, _Number]] | None = None
    batl: list[tuple[float, _Price, _Number]] | None = None
    bdatb: list[tuple[float, _Price, _Number]] | None = None
    bdatl: list[tuple[float, _Price, _Number]] | None = None


class _MarketChange(Struct, rename="camel", gc=False):
    id: str
    img: bool = False
    market_definition: _Definition | None = None
    rc: list[_RunnerChange] = []


class Message(Struct, rename="camel", gc=False):
    op: str
    pt: Annotated[int, Meta(ge=0, le=2**42)] = 0
    ct: str | None = None
    segment_type: str | None = None
    mc: list[_MarketChange] = []


MESSAGE = msgspec.json.Decoder(Message)


class _Ladder:
    """One side of a runner. A file holds it whole, by price, or as the best few, by level."""

    __slots__ = ("_best", "_by_price", "_has_levels", "price", "size")

    def __init__(self, best: Callable[..., float | None]) -> None:
        self.price: float | None = None
        self.size: float | None = None
        self._best, self._has_levels = best, False
        self._by_price: dict[float, float] = {}

    def by_price(self, changes: list[tuple[float, float]]) -> bool:
        """Returns whether the best offer changed, as does `by_level`."""
        sizes = self._by_price
        for price, size in changes:
            if size and price > 1:
                sizes[price] = size
            else:
                sizes.pop(price, None)
        best = self._best(sizes) if sizes else None
        return self._set(best, best and sizes[best])

    def by_level(self, changes: list[tuple[float, float, float]], is_cross_matched: bool) -> bool:
        self._has_levels |= not is_cross_matched
        if self._by_price or (is_cross_matched and self._has_levels):
            return False
        top = next(((price, size) for level, price, size in reversed(changes) if level == 0), None)
        return top is not None and (self._set(*top) if top[1] and top[0] > 1 else self._set(None, None))

    def _set(self, price: float | None, size: float | None) -> bool:
        if price == self.price and size == self.size:
            return False
        self.price, self.size = price, size
        return True


class _Prices:
    __slots__ = ("backs", "lays", "traded")

    def __init__(self) -> None:
        self.backs, self.lays = _Ladder(max), _Ladder(min)
        self.traded: float | None = None


_UNQUOTED = _Prices()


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
        self.quoted: dict[float | None, None] = {}  # most handicap lines never are
        self.define(definition, listing)

    def define(self, definition: _Definition, listing: Listing | None) -> None:
        self.definition, self.listing = definition, listing
        self.names: dict[str, Any] = listing._asdict() if listing else {}
        self.kind, self.lines = _lines(definition) or (Market.MATCH_ODDS, {})
        self.line_of = {(r.id, r.hc): line for line, runners in self.lines.items() for r in runners}
        self.match = f"{SOURCE}:{definition.event_id}"
        self.open_lines = {
            line: [(runner.id, runner.hc) for runner in runners]
            for line, runners in self.lines.items()
            if definition.status == "OPEN" and all(runner.status == "ACTIVE" for runner in runners)
        }
        if definition.status != "OPEN":  # a price traded before a goal must not be paired with a later one
            for prices in self.prices.values():
                prices.traded = None

    def apply(self, changes: Iterable[_RunnerChange]) -> Collection[float | None]:
        """Returns the lines whose best offers changed."""
        touched: dict[float | None, None] = {}
        for change in changes:
            if (key := (change.id, change.hc)) not in self.line_of:
                continue
            prices = self.prices.get(key) or self.prices.setdefault(key, _Prices())
            moved = change.atb is not None and prices.backs.by_price(change.atb)
            moved |= change.atl is not None and prices.lays.by_price(change.atl)
            if change.batb or change.batl or change.bdatb or change.bdatl:
                for ladder, plain, cross_matched in (
                    (prices.backs, change.batb, change.bdatb),
                    (prices.lays, change.batl, change.bdatl),
                ):
                    moved |= ladder.by_level(plain or cross_matched or [], not plain)
            self.has_ladders |= moved
            if change.ltp is not None and not self.has_ladders:
                prices.traded, moved = change.ltp if change.ltp > 1 else None, True
            if moved:
                touched[self.line_of[key]] = None
        self.quoted |= touched
        return touched

    def quotes(self, lines: Iterable[float | None], now: datetime) -> list[Quote]:
        terms, quotes = self.definition, []
        basis = Basis.MATCH if self.kind == Market.HANDICAP else None
        fee = None if terms.market_base_rate is None else terms.market_base_rate / 100
        delay = terms.bet_delay if terms.in_play else None
        for line in lines:
            prices = lays = sizes = None
            found = [self.prices.get(key, _UNQUOTED) for key in self.open_lines.get(line, ())]
            if self.has_ladders and found:
                prices, sizes, lays = zip(
                    *[(x.backs.price, x.backs.size, x.lays.price) for x in found], strict=True
                )
            elif found:
                prices = tuple([x.traded for x in found])
            if not (any(prices or ()) or any(lays or ())):
                prices = lays = sizes = None
            quotes.append(
                Quote(
                    now,
                    SOURCE,
                    self.match,
                    SOURCE,
                    self.kind,
                    prices,
                    line,
                    basis,
                    now,
                    lays,
                    sizes,
                    fee,
                    delay,
                    **self.names,
                )
            )
        return quotes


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
            listing = market.listing
            if listing and self._announced.get(market.match) != listing and not market.definition.in_play:
                self._announced[market.match] = listing
                yield from scheduled(now, SOURCE, market.match, listing)
            # A ladder stands until it is changed, but an old trade says nothing of the price now.
            if change.market_definition or change.img or (market.has_ladders and market.changes.is_due(now)):
                yield from market.changes.news(market.quotes(market.quoted, now), now, market.has_ladders)
            elif touched:
                yield from market.changes.news(market.quotes(touched, now), now, refresh=False)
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
