"""What a filled bet is worth, given the match as it now stands."""

from datetime import datetime, timedelta
from decimal import Decimal

from quarterball.books import Book
from quarterball.events import CALLED_OFF, PLAYING, Phase, Snapshot
from quarterball.journal import Settlement, Status
from quarterball.markets import Outcome
from risk.ledger import Bet
from risk.money import ZERO, exact, round_off

_STATUS = {
    Outcome.WIN: Status.WON,
    Outcome.HALF_WIN: Status.HALF_WON,
    Outcome.PUSH: Status.PUSHED,
    Outcome.HALF_LOSS: Status.HALF_LOST,
    Outcome.LOSS: Status.LOST,
}


def unit_profit(outcome: Outcome, net_price: float) -> Decimal:
    return (exact(net_price) - 1 if outcome > 0 else Decimal(1)) * int(outcome) / 2


def settle(bet: Bet, match: Snapshot, book: Book, now: datetime) -> Settlement | None:
    """The entry that brings the bet up to date, if it is not. A void is final."""
    if not bet.fill or bet.status == Status.VOID:
        return None
    signal = bet.signal
    if reason := _void_reason(bet, match, book, now):
        status, profit = Status.VOID, ZERO
    elif match.phase == Phase.FULL_TIME and match.score is not None and not match.disputed:
        outcome = signal.payoff.outcome(match.score)
        status, profit = _STATUS[outcome], round_off(bet.stake * unit_profit(outcome, bet.net_price))
    else:
        return None
    if status == bet.status:
        return None
    change = profit - (bet.settlement.profit if bet.settlement else ZERO)
    return Settlement(now, signal.match, signal.id, status, profit, change, reason)


def _void_reason(bet: Bet, match: Snapshot, book: Book, now: datetime) -> str | None:
    signal = bet.signal
    played = match.phase in (*PLAYING, Phase.FULL_TIME)
    if played and match.score is not None and not match.disputed and book.voids_on_reversal:
        taken_back = match.score[0] < signal.score[0] or match.score[1] < signal.score[1]
        if taken_back:
            return "goal_taken_back"
    deadline = signal.kickoff + timedelta(hours=book.hold_hours)
    if now < deadline:
        return None
    if match.phase in CALLED_OFF:
        return str(match.phase)
    if match.kickoff > deadline:
        return "rescheduled"
    if match.phase == Phase.FULL_TIME and (match.disputed or match.score is None) and not bet.settlement:
        return "result_unclear"
    return None
