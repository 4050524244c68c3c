"""From prices back to goal rates, and to a grid that agrees with them."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from quarterball.devig import DEFAULT_METHOD, DevigMethod, devig
from quarterball.errors import InputError
from quarterball.grid import (
    AWAY_GOALS,
    DEFAULT_RHO,
    GOALS,
    HOME_GOALS,
    INVERSE_FACTORIALS,
    MAX_RATE,
    SIZE,
    Rates,
    ScoreGrid,
    bounded_rho,
    dixon_coles,
    stake_shares,
)
from quarterball.markets import Floats, Market, Payoff, payoffs

MIN_RATE = 0.02
TYPICAL_RATE = 1.35
TYPICAL_MATCH = Rates(TYPICAL_RATE, TYPICAL_RATE)

# Poisson terms, and their derivatives in the log rate, before the factor exp(-rate).
_TERMS = np.array([INVERSE_FACTORIALS, GOALS * INVERSE_FACTORIALS])
_GOALS_BY_CELL = np.array([HOME_GOALS, AWAY_GOALS], dtype=np.float64)


class Target(NamedTuple):
    """The market's de-vigged probability for one bet."""

    bet: Payoff
    probability: float


def targets(market: Market, line: float | None, probabilities: Sequence[float]) -> list[Target]:
    bets = payoffs(market, line)
    if len(bets) != len(probabilities):
        raise InputError(f"a {market} book has {len(bets)} prices, not {len(probabilities)}")
    return list(map(Target, bets, probabilities))


def implied_rates(
    match_odds: Sequence[float] | None = None,
    handicaps: Mapping[float, Sequence[float]] | None = None,
    totals: Mapping[float, Sequence[float]] | None = None,
    *,
    rho: float = DEFAULT_RHO,
    method: DevigMethod = DEFAULT_METHOD,
) -> Rates:
    """The rates that best explain any mix of pre-match decimal prices, keyed by line."""
    wanted = targets(Market.MATCH_ODDS, None, devig(match_odds, method)) if match_odds is not None else []
    for market, books in ((Market.HANDICAP, handicaps), (Market.TOTAL, totals)):
        for line, prices in (books or {}).items():
            wanted += targets(market, line, devig(prices, method))
    if not wanted:
        raise InputError("goal rates need at least one market's prices")
    return fit_rates(wanted, rho)


def rates_and_rho(match_odds: Sequence[float], total: Target) -> Rates:
    """From de-vigged probabilities. The balance and the total fix the rates, and then the draw fixes rho."""
    home, draw, away = match_odds
    wanted, rho = (Target(payoffs(Market.HANDICAP, 0.0)[0], home / (home + away)), total), DEFAULT_RHO
    for _ in range(2):
        rates = fit_rates(wanted, rho)
        per_rho = -2 * rates.home * rates.away * math.exp(-rates.home - rates.away)
        rho = min(max(rho + (draw - dixon_coles(*rates).match_odds()[1]) / per_rho, -0.3), 0.15)
    return Rates(rates.home, rates.away, rho)


@lru_cache(maxsize=256)
def _shares_by_side(bets: tuple[Payoff, ...]) -> tuple[Floats, list[float]]:
    """Stake shares laid out for a product with each side's terms, and how rho moves each of them."""
    shares = stake_shares(bets).reshape(-1, SIZE, SIZE)
    by_rho = shares[:, 0, 1] + shares[:, 1, 0] - shares[:, 0, 0] - shares[:, 1, 1]
    return shares.transpose(1, 0, 2).reshape(SIZE, -1).copy(), by_rho.tolist()


def fit_rates(wanted: Sequence[Target], rho: float = DEFAULT_RHO, last_step: float = 1e-4) -> Rates:
    """Gauss-Newton on the log rates. What the prices leave open stays near a typical match."""
    bets, probabilities = zip(*wanted, strict=True)
    shares, by_rho = _shares_by_side(bets)
    count = len(bets)
    home = away = TYPICAL_RATE
    for _ in range(40):
        sums = (_TERMS * home**GOALS).dot(shares).reshape(-1, SIZE).dot((_TERMS * away**GOALS).T).tolist()
        shift = home * away * bounded_rho(home, away, rho)
        # A little damping keeps the step finite where the prices fix only one of the two rates.
        hh = aa = 1e-7
        ha = home_pull = away_pull = 0.0
        for win, probability in enumerate(probabilities):
            loss = win + count
            win_shift, loss_shift = shift * by_rho[win], shift * by_rho[loss]
            (wins, wins_by_away), (losses, losses_by_away) = sums[win], sums[loss]
            decided = wins + losses + win_shift + loss_shift
            if decided <= 0:
                continue
            # The factor exp(-home - away) cancels in this ratio and in its derivatives.
            fitted = (wins + win_shift) / decided
            both = win_shift * (1 - fitted) - loss_shift * fitted
            wins_by_home, losses_by_home = sums[win + 2 * count][0], sums[loss + 2 * count][0]
            by_home = (wins_by_home * (1 - fitted) - losses_by_home * fitted + both) / decided
            by_away = (wins_by_away * (1 - fitted) - losses_by_away * fitted + both) / decided
            hh += by_home * by_home
            ha += by_home * by_away
            aa += by_away * by_away
            home_pull += by_home * (probability - fitted)
            away_pull += by_away * (probability - fitted)
        determinant = hh * aa - ha * ha
        home_step = (aa * home_pull - ha * away_pull) / determinant
        away_step = (hh * away_pull - ha * home_pull) / determinant
        longest = max(abs(home_step), abs(away_step))
        scale = min(1.0, 0.8 / longest) if longest else 1.0
        home = min(max(home * math.exp(scale * home_step), MIN_RATE), MAX_RATE)
        away = min(max(away * math.exp(scale * away_step), MIN_RATE), MAX_RATE)
        if longest < last_step:
            break
    return Rates(home, away, rho)


def fit_grid(
    start: ScoreGrid, wanted: Sequence[Target], weights: Sequence[float] | None = None
) -> tuple[ScoreGrid, float]:
    """The grid nearest to `start` that gives the wanted probabilities, and the largest miss.

    Two rates cannot match a 1X2 and a total at once, and a miss of one point is a false edge of two
    or three. So the grid is tilted exponentially: freely in each side's goals, which is a change of
    rates, and reluctantly in the bets themselves. The penalty keeps contradictory prices from diverging.
    Those are met by least squares, with `weights` of up to 1.
    """
    bets, probabilities = zip(*wanted, strict=True)
    count = len(bets)
    shares = stake_shares(bets, start.score)
    decided = shares[:count] + shares[count:]
    profits = shares[:count] - np.array(probabilities)[:, None] * decided  # zero on average when fair
    features = np.concatenate([_GOALS_BY_CELL, profits])
    freedom = np.array([1.0, 1.0] + [0.01] * count)
    noise = np.diag(1e-7 / np.array(weights or [1.0] * count))
    tilt = np.zeros(count + 2)
    cells = start.flat
    for _ in range(25):
        means = features.dot(cells)
        slopes = (profits * cells).dot(features.T) - means[2:, None] * means
        weighted = slopes * freedom
        step = np.linalg.solve(weighted.dot(slopes.T) + noise, slopes.dot(tilt) - means[2:]).dot(weighted)
        step -= tilt
        longest = float(np.abs(step).max())
        tilt += step * min(1.0, 0.7 / longest) if longest else 0.0
        exponents = tilt.dot(features)
        cells = start.flat * np.exp(exponents - exponents.max()) + 1e-300
        cells /= cells.sum()
        if longest < 2e-3:
            break
    return ScoreGrid(cells, start.score), float(np.abs(profits.dot(cells) / decided.dot(cells)).max())
