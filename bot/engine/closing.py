"""Choosing the view of the market that scores each bet."""

import math
from datetime import datetime

from bot.engine.desk import Desk
from bot.engine.settings import EngineSettings
from quarterball.inplay import KICKOFF
from quarterball.journal import Clv, ClvAgainst
from risk.clv import clv_at_view, no_clv
from risk.ledger import Bet
from strategies.market import current, references, view_of


def pre_match_clv(bet: Bet, desk: Desk, settings: EngineSettings, now: datetime) -> Clv:
    """At the close: against the other references, or failing them the book bet at."""
    closing = desk.closing_offers(settings.guards.stale_pre_match_s)
    book = bet.signal.book
    for against, offers in (
        (ClvAgainst.MARKET, references(closing, without=book)),
        (ClvAgainst.OWN_BOOK, current([offer for offer in closing if offer.key.book == book])),
    ):
        if offers and (view := view_of(offers, None, KICKOFF)).doubt(bet.signal.payoff) < math.inf:
            return clv_at_view(bet, view.grid, against, now)
    return no_clv(bet, "no_fresh_close", now)


def in_play_clv(bet: Bet, desk: Desk, settings: EngineSettings, now: datetime) -> Clv | None:
    """On new quotes: the first view from five minutes after the fill, if this completes one."""
    assert bet.fill
    at, book, payoff = now.timestamp(), bet.signal.book, bet.signal.payoff
    due = bet.fill.time.timestamp() + settings.paper.clv_after_s
    if at < due:
        return None
    match = desk.view_since(due, at)
    against, view = ClvAgainst.MARKET, match.market(without=book, carried=False)
    if view is None or view.doubt(payoff) == math.inf:
        if references(desk.state.offers.values(), without=book) and at < due + settings.guards.carry_s:
            return None  # a reference may yet speak
        against, view = ClvAgainst.OWN_BOOK, match.book(book)
    if view is None or view.doubt(payoff) == math.inf:
        return None
    # While the score is in question, a price cannot be carried to another line.
    if payoff not in view.slack and desk.block(at):
        return None
    return clv_at_view(bet, view.grid, against, now)
