"""The `price` command."""

import re
from collections.abc import Sequence
from typing import Annotated, Any

from cyclopts import Parameter

from bot.cli.output import Config, Json, print_json, print_table, warn
from bot.settings import load_settings
from quarterball.devig import DevigMethod
from quarterball.errors import InputError
from quarterball.events import MAX_GOALS
from quarterball.grid import DEFAULT_RHO, HANDICAP_LINES, TOTAL_LINES, Rates, ScoreGrid, bounded_rho
from quarterball.implied import implied_rates
from quarterball.inplay import KICKOFF, Situation, in_play_grid
from quarterball.odds import OddsFormat, format_price, parse_price

_Signed = Parameter(allow_leading_hyphen=True)
_CORRECT_SCORES = 7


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
    markets = _markets(grid)
    if json:
        print_json({"rates": at_kickoff[:2], "rho": bounded, **markets})
    else:
        _print_markets(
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


def _fair(probabilities: Sequence[float]) -> list[float]:
    return [1 / p if p > 0 else float("inf") for p in probabilities]


def _markets(grid: ScoreGrid) -> dict[str, Any]:
    """Decimal prices. One that cannot win is infinite, which JSON gives as null."""
    home, away = grid.score
    ladder = grid.prices(
        [line - home + away for line in HANDICAP_LINES], [line + home + away for line in TOTAL_LINES]
    )
    scores = [
        (home + more // _CORRECT_SCORES, away + more % _CORRECT_SCORES) for more in range(_CORRECT_SCORES**2)
    ]
    both = grid.both_teams_to_score()
    return {
        "1x2": ladder.match_odds,
        "handicap": {f"{line + 0.0:g}": prices for line, prices in ladder.handicap.items()},
        "total": {f"{line:g}": prices for line, prices in ladder.total.items()},
        "both_teams_to_score": _fair([both, round(1 - both, 12)]),
        "double_chance": _fair(grid.double_chance()),
        "draw_no_bet": _fair(grid.draw_no_bet()),
        "correct_score": {f"{h}-{a}": _fair([grid.correct_score(h, a)])[0] for h, a in scores},
    }


def _print_markets(markets: dict[str, Any], title: str, style: OddsFormat) -> None:
    rows = [
        (label, format_price(fair, style), f"{1 / fair:.1%}")
        for market, labels in (
            ("1x2", ("Home", "Draw", "Away")),
            ("double_chance", ("Home or draw", "Home or away", "Draw or away")),
            ("draw_no_bet", ("Home, draw no bet", "Away, draw no bet")),
            ("both_teams_to_score", ("Both teams to score", "Not both")),
        )
        for label, fair in zip(labels, markets[market], strict=True)
    ]
    print_table(title, ("Bet", "Price", "Chance"), rows)
    for market, heading, columns in (
        ("handicap", "Asian handicap, on the final score", ("Home line", "Home", "Away")),
        ("total", "Total goals", ("Line", "Over", "Under")),
    ):
        near_evens = ((line, prices) for line, prices in markets[market].items() if max(prices) < 10)
        print_table(
            heading, columns, ([line, *(format_price(p, style) for p in pair)] for line, pair in near_evens)
        )
    likeliest = sorted(markets["correct_score"].items(), key=lambda item: item[1])[:8]
    print_table("Likeliest scores", ("Score", "Price"), ((s, format_price(p, style)) for s, p in likeliest))
