"""Every market of one score grid, as JSON and as tables."""

from collections.abc import Sequence
from typing import Any

from bot.cli.output import print_table
from quarterball.grid import HANDICAP_LINES, TOTAL_LINES, ScoreGrid
from quarterball.odds import OddsFormat, format_price

_CORRECT_SCORES = 7


def _fair(probabilities: Sequence[float]) -> list[float]:
    return [1 / p if p > 0 else float("inf") for p in probabilities]


def every_market(grid: ScoreGrid) -> dict[str, Any]:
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


def print_markets(markets: dict[str, Any], title: str, style: OddsFormat) -> None:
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
