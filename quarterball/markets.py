"""Markets, and the one payoff function behind edge, Kelly, exposure, CLV and settlement."""

from enum import IntEnum, StrEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from quarterball.errors import InputError

Score = tuple[int, int]
Floats = NDArray[np.float64]


class Market(StrEnum):
    MATCH_ODDS = "1x2"
    HANDICAP = "handicap"
    TOTAL = "total"


class Selection(StrEnum):
    HOME = "home"
    DRAW = "draw"
    AWAY = "away"
    OVER = "over"
    UNDER = "under"


class Basis(StrEnum):
    MATCH = "match"  # the final score counts
    REST = "rest"  # only goals after the bet count


class Outcome(IntEnum):
    """Halves of the stake won or lost."""

    LOSS = -2
    HALF_LOSS = -1
    PUSH = 0
    HALF_WIN = 1
    WIN = 2


SELECTIONS = {
    Market.MATCH_ODDS: (Selection.HOME, Selection.DRAW, Selection.AWAY),
    Market.HANDICAP: (Selection.HOME, Selection.AWAY),
    Market.TOTAL: (Selection.OVER, Selection.UNDER),
}


class Payoff(NamedTuple):
    """What a bet pays on, stripped of its name: a home win and home -0.5 are equal.

    The bet is `4 * (home * home goals + away * away goals) + quarters` quarter-goals ahead.
    """

    home: int
    away: int
    quarters: int
    exact: bool = False  # wins only when level, as a draw does

    @property
    def is_total(self) -> bool:
        return self.home == self.away

    def halves(self, home_goals: NDArray[np.int64], away_goals: NDArray[np.int64]) -> NDArray[np.int64]:
        """The `Outcome` at each final score."""
        ahead = 4 * (self.home * home_goals + self.away * away_goals) + self.quarters
        if self.exact:
            return np.where(ahead == 0, Outcome.WIN, Outcome.LOSS)
        return np.asarray(np.clip(ahead, Outcome.LOSS, Outcome.WIN))

    def outcome(self, score: Score) -> Outcome:
        return Outcome(int(self.halves(np.array(score[0]), np.array(score[1]))))


@lru_cache(maxsize=4096)
def payoffs(
    market: Market, line: float | None = None, basis: Basis | None = None, struck_at: Score = (0, 0)
) -> tuple[Payoff, ...]:
    """The payoff of each of a market's selections, in the order of `SELECTIONS`."""
    if market == Market.MATCH_ODDS:
        return Payoff(1, -1, -2), Payoff(1, -1, 0, exact=True), Payoff(-1, 1, -2)
    if line is None or not float(line * 4).is_integer():
        raise InputError(f"a {market} line must be a multiple of 0.25, not {line}")
    quarters = int(line * 4)
    if market == Market.TOTAL:
        return Payoff(1, 1, -quarters), Payoff(-1, -1, quarters)
    if basis == Basis.REST:
        quarters -= 4 * (struck_at[0] - struck_at[1])
    return Payoff(1, -1, quarters), Payoff(-1, 1, -quarters)


class Chance(NamedTuple):
    """The expected shares of a stake that win and lose. The rest is pushed."""

    win: float
    loss: float

    def edge(self, net_price: float) -> float:
        """Expected profit per unit staked."""
        return self.win * (net_price - 1) - self.loss

    def price_for(self, edge: float = 0.0) -> float:
        """The price, after fees, that gives this edge; by default the fair price."""
        return 1 + (self.loss + edge) / self.win if self.win > 0 else float("inf")

    @property
    def probability(self) -> float:
        """One over the fair price, which is what de-vigging a market with pushes gives."""
        return self.win / (self.win + self.loss) if self.win > 0 else 0.0


def describe(market: Market, selection: Selection, line: float | None, basis: Basis | None) -> str:
    """A bet as a slip shows it, where an away handicap is the home line negated."""
    if line is None:
        return str(selection)
    if market == Market.TOTAL:
        return f"{selection} {line:g}"
    own_line = (line if selection == Selection.HOME else -line) + 0.0
    return f"{selection} {own_line:+g}" + (" (rest of match)" if basis == Basis.REST else "")
