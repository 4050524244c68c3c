"""Kelly staking over the score grid."""

import numpy as np

from quarterball.grid import AWAY_GOALS, HOME_GOALS, stake_shares
from quarterball.markets import Floats, Payoff, Score


def unit_returns(bet: Payoff, net_price: float, score: Score = (0, 0)) -> Floats:
    """The profit on one unit in each cell of a grid at `score`."""
    wins, losses = stake_shares((bet,), score)
    returns: Floats = wins * (net_price - 1) - losses
    return returns


def confidence(probabilities: Floats, returns: Floats, rate_error: float) -> float:
    """The share of Kelly to stake when the goal rates are uncertain (after Baker and McHale, 2013)."""
    edge = float(probabilities.dot(returns))
    # The slope of the edge in a side's log rate is its covariance with that side's goals.
    slopes = (float((probabilities * (returns - edge)).dot(goals)) for goals in (HOME_GOALS, AWAY_GOALS))
    variance = rate_error**2 * sum(slope**2 for slope in slopes)
    return edge**2 / (edge**2 + variance) if variance else 1.0


def kelly_stake(probabilities: Floats, returns: Floats, wealth: Floats) -> float:
    """The stake that maximises expected log wealth, given the wealth that each outcome already leaves."""
    wealth = np.maximum(wealth, 1e-9)
    losing = returns < 0
    low, high = 0.0, float((wealth[losing] / -returns[losing]).min() if losing.any() else wealth.min())
    stake = 0.0
    for _ in range(100):
        marginal = returns / (wealth + stake * returns)
        slope = float(probabilities.dot(marginal))
        if slope <= 0 and stake == 0:
            return 0.0
        low, high = (stake, high) if slope > 0 else (low, stake)
        step = slope / float(probabilities.dot(marginal * marginal))
        if min(abs(step), high - low) <= 1e-11 * high:
            break
        stake = stake + step if low < stake + step < high else (low + high) / 2
    return stake
