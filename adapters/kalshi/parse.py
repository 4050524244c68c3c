"""From Kalshi's markets and order books to contracts and their tops."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import timedelta
from typing import NamedTuple

import msgspec
from msgspec import Raw, Struct

from adapters.contracts import DRAW, Contract, Cost, Count, Game, Top, handicap, side_named, total
from adapters.parsing import decode_each, noting
from quarterball.events import Listing, Time
from quarterball.markets import Market
from quarterball.registry import Registry

KINDS = ("GAME", "SPREAD", "TOTAL")
# No field is the kick-off. A market is expected to expire three hours after it, or sometimes four.
_EXPIRY_AFTER = timedelta(hours=3)
_KICKOFF_WITHIN_S = 2 * 3600
_TICKER = re.compile(rf"(\w+)({'|'.join(KINDS)})-(\w+)-([A-Z0-9]*?[A-Z]|)\d*")
_TEAMS = re.compile(r".*\b(?:wins|of|in) the (.+?) vs\.? (.+?) (?:professional|FIFA|international|soccer)\b")
_TITLE = re.compile(r"(.+) vs\.? (.+) Winner\?")
_REGULATION = "Reg Time: "


class KalshiMarket(Struct, frozen=True):
    ticker: str
    status: str
    expected_expiration_time: Time
    title: str = ""
    yes_sub_title: str = ""
    rules_primary: str = ""
    floor_strike: float | None = None
    strike_type: str = "greater"
    yes_bid_dollars: Cost = 0.0
    yes_ask_dollars: Cost = 1.0
    yes_bid_size_fp: Count | None = None
    yes_ask_size_fp: Count | None = None
    updated_time: Time | None = None


class OrderBook(Struct, frozen=True):
    """Both lists are bids."""

    yes_dollars: list[tuple[Cost, Count]] | None = None
    no_dollars: list[tuple[Cost, Count]] | None = None

    @property
    def top(self) -> Top:
        bids = {cost: count for cost, count in self.yes_dollars or () if count}
        return Top.of(bids, {round(1 - cost, 6): count for cost, count in self.no_dollars or () if count})


class TickerBook(Struct, frozen=True):
    ticker: str
    orderbook_fp: OrderBook


class Listed(NamedTuple):
    games: list[Game]
    tops: dict[str, Top]  # by ticker; empty where a market is not trading
    trading: set[str]


_MARKET = msgspec.json.Decoder(KalshiMarket, strict=False)


def decode_markets(raws: Iterable[Raw], report: Callable[[str], None]) -> list[KalshiMarket]:
    return decode_each(raws, _MARKET, "market", report)


def read_markets(
    markets: Iterable[KalshiMarket], registry: Registry, report: Callable[[str], None]
) -> Listed:
    by_game: dict[tuple[str, str], list[tuple[str, str, KalshiMarket]]] = defaultdict(list)
    for market in markets:
        if parts := _TICKER.fullmatch(market.ticker):
            stem, kind, game_id, code = parts.groups()
            by_game[stem, game_id].append((kind, code, market))
        else:
            report(f"{market.ticker}: not a match, spread or total market")
    listed = Listed([], {}, set())
    for (stem, game_id), found in by_game.items():
        found.sort(key=lambda entry: KINDS.index(entry[0]))
        with noting(report, f"{stem}-{game_id}"):
            competition = registry.slug("kalshi", stem) or f"kalshi.{stem.lower()}"
            game = Game("kalshi", f"{stem}-{game_id}", _listing(competition, [entry[2] for entry in found]))
            sides: dict[str, int] = {}  # by the team's code
            for kind, code, market in found:
                with noting(report, market.ticker):
                    game.contracts[market.ticker] = _contract(kind, code, market, game.listing, sides)
                    listed.tops[market.ticker] = Top()
                    if market.status == "active":
                        listed.trading.add(market.ticker)
                        listed.tops[market.ticker] = Top(
                            market.yes_bid_dollars,
                            market.yes_ask_dollars,
                            market.yes_bid_size_fp,
                            market.yes_ask_size_fp,
                        )
            listed.games.append(game)
    return listed


def _listing(competition: str, markets: list[KalshiMarket]) -> Listing:
    for market in markets:
        if teams := _TITLE.fullmatch(market.title[:400]) or _TEAMS.match(market.rules_primary[:400]):
            kickoff = market.expected_expiration_time - _EXPIRY_AFTER
            return Listing(competition, kickoff, teams[1], teams[2], _KICKOFF_WITHIN_S)
    raise ValueError("neither its title nor its rules name two teams")


def _contract(
    kind: str, code: str, market: KalshiMarket, listing: Listing, sides: dict[str, int]
) -> Contract:
    if market.rules_primary and "90 minutes" not in market.rules_primary:
        raise ValueError("its rules do not say that it settles on 90 minutes")
    name = market.yes_sub_title.removeprefix(_REGULATION).partition(" wins")[0]
    side = side_named(name, listing)
    if kind == "GAME":
        if code == "TIE":
            return Contract(Market.MATCH_ODDS, None, DRAW)
        if side is None:
            raise ValueError(f"{name!r} is neither of its teams")
        sides[code] = side
        return Contract(Market.MATCH_ODDS, None, side)
    if market.floor_strike is None or market.strike_type not in ("greater", "structured"):
        raise ValueError("it has no `floor_strike` to beat")
    if kind == "TOTAL":
        return total(market.floor_strike)
    # A spread may spell its team otherwise than the match market does, but has the same code.
    found = {side, sides.get(code)} - {None}
    if len(found) != 1 or (side := found.pop()) is None:
        raise ValueError(f"cannot tell which side {name!r} is")
    return handicap(side, -market.floor_strike)
