"""The market's view: one grid that agrees with a set of offers, and the doubt in each price read from it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from statistics import median
from typing import NamedTuple

from quarterball.grid import Rates, ScoreGrid, dixon_coles
from quarterball.implied import Target, fit_grid, fit_rates
from quarterball.inplay import Situation, in_play_grid
from quarterball.markets import Market, Payoff
from quarterball.match import Offer, Reading
from strategies.offers import carry

CROWD = 3  # other books that together count as one reference
_SUPERSEDED_S = 60
_TOLERATED_MISFIT = 0.015  # as far as references ordinarily sit from their average

# Four times in five, Pinnacle's prices carried to a line that they do not quote miss its own by less
# than this for each quarter-goal of distance (benchmarks/defaults.py).
_DOUBT_PER_QUARTER = 0.012
_DRAW_QUARTERS = 3  # the error in a draw taken from a handicap, as a distance


class MarketView(NamedTuple):
    grid: ScoreGrid
    slack: dict[Payoff, float]  # for each bet that was quoted
    general_doubt: float = 0.0

    def doubt(self, bet: Payoff) -> float:
        """How much lower the bet's probability may be; infinite where the quotes say nothing of it."""
        if bet in self.slack:
            return self.slack[bet] + self.general_doubt
        # A 1X2 does imply a total, but so loosely that nearly every edge found that way is false.
        lines = [known.quarters for known in self.slack if known[:2] == bet[:2] and not known.exact]
        if not lines:
            return math.inf
        if bet.home != bet.away and any(known.exact for known in self.slack):
            lines += range(-2, 3)  # a 1X2 fixes every handicap from -0.5 to +0.5
        quarters = min(abs(bet.quarters - line) for line in lines) + _DRAW_QUARTERS * bet.exact
        return _DOUBT_PER_QUARTER * quarters + max(self.slack.values()) + self.general_doubt


def current(offers: Sequence[Offer]) -> list[Offer]:
    """Drop lines that a book has moved on from, and wide books where a tight one quotes the market."""
    if len(offers) < 2:
        return list(offers)
    newest: dict[tuple[str, bool], float] = defaultdict(float)
    groups = [(offer.key.book, offer.key.market == Market.TOTAL) for offer in offers]
    for group, offer in zip(groups, offers, strict=True):
        newest[group] = max(newest[group], offer.time)
    kept = [
        offer
        for group, offer in zip(groups, offers, strict=True)
        if newest[group] - offer.time < _SUPERSEDED_S
    ]
    tight = [offer.reading is not None and not any(offer.reading.slack) for offer in kept]
    covered = {offer.key.market for offer, is_tight in zip(kept, tight, strict=True) if is_tight}
    return [
        offer
        for offer, is_tight in zip(kept, tight, strict=True)
        if is_tight or offer.key.market not in covered
    ]


def references(offers: Sequence[Offer]) -> list[Offer]:
    """The references among some readable offers, and the median of each crowd of other books."""
    chosen = []
    crowds: dict[tuple[Payoff, ...], dict[str, Offer]] = defaultdict(dict)
    for offer in offers:
        if not offer.weight:
            continue
        if offer.is_reference:
            chosen.append(offer)
        elif offer.reading and not any(offer.reading.slack):
            crowds[offer.payoffs][offer.key.book] = offer
    for crowd in crowds.values():
        if len(crowd) >= CROWD:
            readings = [offer.reading.probabilities for offer in crowd.values() if offer.reading]
            middle = [median(column) for column in zip(*readings, strict=True)]
            typical = sorted(crowd.values(), key=lambda offer: offer.time)[len(crowd) // 2]
            reading = Reading(tuple(p / sum(middle) for p in middle), (0.0,) * len(middle))
            chosen.append(typical._replace(key=typical.key._replace(book=""), reading=reading))
    return current(chosen)


def view_of(offers: Sequence[Offer], rates: Rates | None, situation: Situation) -> MarketView:
    """In play, `rates` are those at kick-off, and carry each offer to the situation; before, None."""
    quoted: list[tuple[Target, float]] = []
    for offer in offers:
        assert offer.reading
        bets, fair = carry(offer, rates, situation) if rates else (offer.payoffs, offer.reading.probabilities)
        quoted += zip(map(Target, bets, fair), offer.reading.slack, strict=True)
    return _fit(tuple(quoted), rates, situation)


@lru_cache(maxsize=1024)
def _fit(quoted: tuple[tuple[Target, float], ...], rates: Rates | None, situation: Situation) -> MarketView:
    wanted = [target for target, _ in quoted]
    start = in_play_grid(rates, situation) if rates else dixon_coles(*fit_rates(wanted))
    grid, misfit = fit_grid(start, wanted)
    grid.cells.flags.writeable = grid.flat.flags.writeable = False  # callers share the cached grid
    slack: dict[Payoff, float] = {}
    for target, room in quoted:
        slack[target.bet] = max(room, slack.get(target.bet, 0.0))
    # Where references disagree, an edge has to hold against each of them.
    return MarketView(grid, slack, misfit if misfit > _TOLERATED_MISFIT else 0.0)
