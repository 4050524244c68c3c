"""The `price` command."""

import re
from typing import Annotated

from cyclopts import Parameter

from bot.cli.markets import every_market, print_markets
from bot.cli.output import Config, Json, print_json, warn
from bot.settings import load_settings
from quarterball.devig import DevigMethod
from quarterball.errors import InputError
from quarterball.events import MAX_GOALS
from quarterball.grid import DEFAULT_RHO, Rates, bounded_rho
from quarterball.implied import implied_rates
from quarterball.inplay import KICKOFF, Situation, in_play_grid
from quarterball.odds import OddsFormat, parse_price

_Signed = Parameter(allow_leading_hyphen=True)


def price(
    *,
    rates: tuple[float, float] | None = None,
    rho: float = DEFAULT_RHO,
    odds: Annotated[tuple[str, str, str] | None, _Signed] = None,
    handicap: Annotated[list[tuple[float, str, str]] | None, _Signed] = None,
    total: Annotated[list[tuple[float, str, str]] | None, _Signed] = None,
    devig: DevigMethod | None = None,
    minute: str | None = None,
    score: tuple[int, int] = (0, 0),
    reds: tuple[int, int] = (0, 0),
    odds_format: OddsFormat | None = None,
    config: Config = None,
    json: Json = False,
) -> None:
    """Give fair prices from expected goals or from odds.

    Parameters
    ----------
    rates
        HOME AWAY: expected goals over the whole match.
    rho
        Dixon and Coles's correction. Below zero it raises 0-0 and 1-1.
    odds
        HOME DRAW AWAY: pre-match 1X2 prices to take the rates from, such as 2.50, +150, 3/2 or 40c.
    handicap
        LINE HOME AWAY: pre-match handicap prices, on the home side's line.
    total
        LINE OVER UNDER: pre-match total prices.
    devig
        How the margin comes out of those prices. The default is power.
    minute
        Price in play after this many minutes: 63, 45+2, 90+4 or HT.
    score
        HOME AWAY: goals so far.
    reds
        HOME AWAY: red cards so far.
    odds_format
        For the tables. JSON is always decimal.
    """
    settings = load_settings(config)
    devig, style = devig or settings.strategy.devig, odds_format or settings.odds_format
    if bool(rates) == bool(odds or handicap or total):
        raise InputError("give either --rates HOME AWAY, or prices with --odds, --handicap or --total")
    if rates:
        at_kickoff = Rates(*rates, rho)
    else:
        books = [
            {line: list(map(parse_price, pair)) for line, *pair in lines or []} for lines in (handicap, total)
        ]
        at_kickoff = implied_rates(
            odds and list(map(parse_price, odds)), books[0], books[1], rho=rho, method=devig
        )
        if not odds and not (handicap and total):
            warn("one market fixes only the balance or only the total; the other is a typical match's")
    grid = in_play_grid(at_kickoff, _situation(minute, score, reds))
    if (bounded := bounded_rho(*at_kickoff)) != rho:
        warn(f"rho is held at {bounded:.4f}, since {rho} would make a score's chance negative")
    markets = every_market(grid)
    if json:
        print_json({"rates": at_kickoff[:2], "rho": bounded, **markets})
    else:
        print_markets(
            markets, f"Fair prices for {at_kickoff.home:.2f} v {at_kickoff.away:.2f} expected goals", style
        )


def _situation(minute: str | None, score: tuple[int, int], reds: tuple[int, int]) -> Situation:
    if not (min(score + reds) >= 0 and max(score) <= MAX_GOALS and max(reds) <= 4):
        raise InputError(f"goals run from 0 to {MAX_GOALS}, and red cards from 0 to 4")
    if minute is None:
        if any(score + reds):
            raise InputError("--score and --reds need --minute")
        return KICKOFF
    if minute.upper() == "HT":
        return Situation(score, reds, 2, 2700)
    parts = re.fullmatch(r"(\d\d?)'?(?:\+(\d\d?)'?)?", minute)
    if not parts or (parts[2] and parts[1] not in ("45", "90")):
        raise InputError(f"--minute {minute}: write it like 63, 45+2, 90+4 or HT")
    return Situation(score, reds, 1 if int(parts[1]) <= 45 else 2, 60 * (int(parts[1]) + int(parts[2] or 0)))
