"""Closing line value: a bet's expected profit per unit at a later view of the market."""

from datetime import datetime

from quarterball.grid import ScoreGrid
from quarterball.journal import Clv, ClvAgainst
from quarterball.markets import Score
from risk.ledger import Bet
from risk.settlement import unit_profit


def clv_at_view(bet: Bet, grid: ScoreGrid, against: ClvAgainst, now: datetime) -> Clv:
    chance = grid.chance(bet.signal.payoff)
    fair_price = round(chance.price_for(), 6) if chance.win > 1e-6 else None
    return Clv(
        now, bet.signal.match, bet.signal.id, round(chance.edge(bet.net_price), 6), fair_price, against
    )


def clv_at_result(bet: Bet, score: Score, now: datetime) -> Clv:
    profit = unit_profit(bet.signal.payoff.outcome(score), bet.net_price)
    return Clv(now, bet.signal.match, bet.signal.id, round(float(profit), 6), against=ClvAgainst.RESULT)


def no_clv(bet: Bet, reason: str, now: datetime) -> Clv:
    return Clv(now, bet.signal.match, bet.signal.id, None, reason=reason)
