"""From Gamma's events to games and their contracts."""

import re
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta, Raw, Struct

from adapters.contracts import DRAW, Contract, Cost, Game, Top, handicap, side_named, total
from adapters.parsing import decode_each, noting
from quarterball.events import Listing, Time
from quarterball.markets import Market
from quarterball.registry import Registry

MORE_MARKETS = "-more-markets"  # the child event that holds spreads and totals
_TYPES = ("moneyline", "spreads", "totals")
_SPREAD = re.compile(r"Spread: (.+) \(([+-]?[\d.]+)\)")


class _Payload(Struct, frozen=True, rename="camel"):
    pass


class _FeeSchedule(_Payload, frozen=True):
    rate: Annotated[float, Meta(ge=0, le=0.5)]
    exponent: float = 1


class _Market(_Payload, frozen=True):
    slug: str = ""
    question: str = ""
    sports_market_type: str | None = None
    group_item_title: str = ""
    outcomes: str = "[]"
    line: float | None = None
    version: str | None = None
    clob_token_ids: str = "[]"
    position_ids: list[str] = []
    closed: bool = False
    accepting_orders: bool = True
    fees_enabled: bool | None = None
    fee_schedule: _FeeSchedule | None = None
    seconds_delay: Annotated[float, Meta(ge=0, le=600)] | None = None
    best_bid: Cost | None = None
    best_ask: Cost | None = None
    game_start_time: str | None = None


class _Team(_Payload, frozen=True):
    name: str
    ordering: str = ""


class GammaEvent(_Payload, frozen=True):
    id: str | int
    slug: str
    title: str = ""
    start_time: Time | None = None
    updated_at: Time | None = None
    game_id: int | str | None = None
    parent_event_id: int | str | None = None
    ended: bool = False
    teams: list[_Team] = []
    markets: list[Raw] = []

    @property
    def is_match(self) -> bool:
        return self.parent_event_id is None and re.search(r"-\d{4}-\d\d-\d\d$", self.slug) is not None


class Listed(NamedTuple):
    game: Game
    event: GammaEvent
    tops: dict[str, Top]  # of the contracts still trading, as Gamma last saw them
    slugs: dict[str, str]  # each contract's


_EVENT, _MARKET = msgspec.json.Decoder(GammaEvent), msgspec.json.Decoder(_Market)
_STRINGS = msgspec.json.Decoder(list[str])


def decode_events(raws: Iterable[Raw], report: Callable[[str], None]) -> list[GammaEvent]:
    return decode_each(raws, _EVENT, "event", report)


def read_games(
    events: Iterable[GammaEvent], registry: Registry, report: Callable[[str], None]
) -> list[Listed]:
    by_slug = {event.slug: event for event in events}
    games = []
    for event in by_slug.values():
        if not event.is_match:
            continue
        child = by_slug.get(event.slug + MORE_MARKETS)
        raws = event.markets + (child.markets if child else [])
        markets = decode_each(raws, _MARKET, f"{event.slug}, market", report)
        with noting(report, event.slug):
            listed = Listed(Game("polymarket", event.slug, _listing(event, markets, registry)), event, {}, {})
            for market in markets:
                if market.sports_market_type in _TYPES:  # exactly: there are totals of halves and of corners
                    with noting(report, market.slug):
                        _add(market, listed)
            games.append(listed)
    return games


def _listing(event: GammaEvent, markets: list[_Market], registry: Registry) -> Listing:
    # The slug and `endDate` keep the old date after a postponement.
    starts = (datetime.fromisoformat(m.game_start_time) for m in markets if m.game_start_time)
    kickoff = event.start_time or next(starts, None)
    if kickoff is None or kickoff.tzinfo is None:
        raise ValueError("it has no kick-off")
    named = {team.ordering: team.name for team in event.teams}
    teams = [named["home"], named["away"]] if named.keys() == {"home", "away"} else event.title.split(" vs. ")
    if len(teams) != 2:
        raise ValueError("it does not name two teams")
    sport = event.slug.partition("-")[0]
    return Listing(registry.slug("polymarket", sport) or f"polymarket.{sport}", kickoff, teams[0], teams[1])


def _add(market: _Market, listed: Listed) -> None:
    # A v1 market carries both kinds of id, with different numbers.
    if market.version not in ("v1", "v2", None) or (market.version is None and market.position_ids):
        raise ValueError(f"version {market.version!r} is unknown, and with it the ids of its outcomes")
    tokens = market.position_ids if market.version == "v2" else _STRINGS.decode(market.clob_token_ids)
    outcomes = _STRINGS.decode(market.outcomes)
    if len(tokens) != 2 or len(outcomes) != 2:
        raise ValueError("it needs two outcomes, each with an id")
    fee = market.fee_schedule
    if market.fees_enabled is not False and fee and fee.exponent != 1:
        raise ValueError(f"its fee has the exponent {fee.exponent:g}, which is not supported")
    # The second outcome's book mirrors the first's.
    listed.game.contracts[tokens[0]] = _contract(market, outcomes, listed.game.listing)._replace(
        fee=0.0 if market.fees_enabled is False else fee.rate if fee else None, delay=market.seconds_delay
    )
    listed.slugs[tokens[0]] = market.slug
    if market.accepting_orders and not (market.closed or listed.event.ended):
        listed.tops[tokens[0]] = Top(market.best_bid or 0.0, market.best_ask or 1.0)


def _contract(market: _Market, outcomes: list[str], listing: Listing) -> Contract:
    if market.sports_market_type == "moneyline":
        place = DRAW if market.slug.endswith("-draw") else side_named(market.group_item_title, listing)
        if outcomes != ["Yes", "No"] or place is None:
            raise ValueError(f"cannot tell which result {market.group_item_title!r} is")
        return Contract(Market.MATCH_ODDS, None, place)
    if market.line is None:
        raise ValueError("it has no line")
    if market.sports_market_type == "totals":
        if sorted(outcomes) != ["Over", "Under"]:
            raise ValueError("its outcomes are not Over and Under")
        return total(market.line, outcomes[0] == "Over")
    # That the line is the first outcome's is not documented, so the question has to say the same.
    side, asked = side_named(outcomes[0], listing), _SPREAD.fullmatch(market.question)
    if side is None or not asked or (side_named(asked[1], listing), float(asked[2])) != (side, market.line):
        raise ValueError("its question, outcomes and line do not agree on one team's handicap")
    return handicap(side, market.line)
