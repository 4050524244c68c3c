"""Fills and closing line value."""

from decimal import Decimal

import pytest

from quarterball.events import Phase
from quarterball.journal import Clv, Fill, Miss
from quarterball.markets import Basis
from quarterball.proposals import Reason
from risk.ledger import Ledger
from strategies.builtin import Model
from tests.play import GENEROUS, SHARP, Play, at, fair, quote, snapshot, soft

GOAL = (1, 0)


def signalled(**terms):
    """An in-play signal at 610 s."""
    play = Play().kick_off().until(600, boost=1.01).until(610, boost=1.08, **terms)
    assert [signal.time for signal in play.signals] == [at(610)]
    return play


def missed(play):
    assert not play.all(Fill)
    return [miss.reason for miss in play.all(Miss)]


def test_a_pre_match_bet_fills_at_once_at_the_quoted_price():
    (fill,) = Play().back_home().all(Fill)
    assert (fill.time, fill.price) == (at(-600), 2.2)


def test_an_in_play_bet_fills_after_the_delay_at_the_later_price():
    play = signalled().until(630, boost=1.08)
    assert not play.all(Fill)
    (fill,) = play.until(640, boost=1.06).all(Fill)
    assert (fill.time, fill.price) == (at(640), soft(fair(640), 1.06)[0])


def test_a_markets_own_delay_counts():
    assert signalled(delay=30).until(700, boost=1.08).all(Fill)[0].time == at(660)


def test_a_quote_made_before_the_delay_ended_confirms_nothing():
    play = signalled().send(quote(640, "soft", soft(fair(620), 1.08), at=at(620)))
    assert play.bets[0].is_open
    assert not play.all(Fill)


def test_a_price_that_has_lost_its_edge_is_missed_and_not_signalled_again_at_once():
    play = signalled().until(640, boost=1.02).until(700, boost=1.08)
    assert (missed(play), len(play.signals), play.reason) == (["no_edge"], 1, Reason.RECENTLY_MISSED)


def test_no_fill_through_a_suspension():
    assert missed(signalled().send(quote(615, "soft", None)).until(700, boost=1.08)) == ["suspended"]


def test_no_fill_once_the_match_is_blocked():
    assert missed(signalled().until(700, sharp=GOAL, boost=1.08)) == ["unexplained_move"]


def test_no_fill_without_a_later_quote():
    assert missed(signalled().until(720, slow=None)) == ["unconfirmed"]


def test_a_later_quote_in_another_market_confirms_an_unchanged_price():
    play = (
        signalled()
        .until(640, slow=None)
        .send(quote(641, "soft", tuple(fair(641, market="total", line=2.5)), "total", 2.5))
    )
    assert [(fill.time, fill.price) for fill in play.all(Fill)] == [(at(641), play.signals[0].price)]


def test_a_fill_stays_within_the_size_then_on_offer():
    play = signalled().until(640, boost=1.08, sizes=(1.13, 50, 50)).finish((0, 1))
    assert (play.bets[0].stake, play.engine.ledger.profit) == (Decimal("1.13"), Decimal("-1.13"))


def test_pre_match_clv_is_at_the_last_view_before_the_scheduled_kick_off():
    play = Play(bet_at=("soft",)).back_home()
    play.send(quote(-60, "pinnacle", (1 / 0.55, 1 / 0.25, 1 / 0.2)), quote(-5, "pinnacle", None))
    clv = play.send(quote(5, "pinnacle", (1.2, 8, 20))).bets[0].clv
    assert (clv.clv, clv.against) == (pytest.approx(0.55 * 2.2 - 1, abs=1e-3), "market")


def test_clv_is_converted_to_the_line_taken():
    play = Play(bet_at=("soft",)).send(snapshot(-600))
    play.send(quote(-600, "pinnacle", (2.0, 2.0), "handicap", -0.25, Basis.MATCH))
    play.send(quote(-600, "soft", (2.15, 1.75), "handicap", -0.25, Basis.MATCH))
    play.send(quote(-60, "pinnacle", (1 / 0.55, 1 / 0.25, 1 / 0.2)), snapshot(1))
    assert play.all(Clv)[0].clv == pytest.approx(0.55 * 1.15 - 0.25 / 2 - 0.2, abs=1e-3)


def test_clv_against_the_book_bet_at_is_marked():
    (clv,) = Play().back_home(-3000).send(quote(-60, "soft", SHARP), snapshot(1)).all(Clv)
    assert (clv.clv, clv.against) == (pytest.approx(0.1, abs=1e-3), "own_book")


def test_missing_clv_has_a_reason():
    assert Play().back_home(-3000).finish((1, 0)).bets[0].clv.reason == "no_fresh_close"
    called_off = Play().back_home().send(snapshot(-60, phase=Phase.POSTPONED)).tick(200_000)
    assert called_off.bets[0].clv.reason == "void"


def test_in_play_clv_is_five_minutes_after_the_fill_whatever_happened():
    play = signalled().until(640, boost=1.08).until(800, boost=1.01).until(930, GOAL, GOAL, GOAL)
    assert not play.all(Clv)
    (clv,) = play.until(1000, GOAL, GOAL, GOAL).all(Clv)
    assert (clv.time, clv.against) == (at(940), "market")
    assert clv.clv == pytest.approx(play.all(Fill)[0].price / fair(940, GOAL)[0] - 1, abs=2e-3)


def test_in_play_clv_is_the_result_if_the_match_ends_first():
    (clv,) = signalled().until(640, boost=1.08).finish((0, 0), 800).all(Clv)
    assert (clv.clv, clv.against) == (-1, "result")


def test_a_restart_gives_the_ledger_of_an_unbroken_run():
    whole = Play(Model()).kick_off().until(600, boost=1.01).until(1200, boost=1.08).finish((2, 1))
    cut = next(index for index, event in enumerate(whole.events) if event.received == at(700))
    first = Play(Model()).send(*whole.events[:cut])
    second = Play(Model(), Ledger.of(first.entries)).send(*whole.events[cut:])
    assert whole.all(Fill)
    assert first.entries + second.entries == whole.entries


def test_events_that_the_journal_already_holds_have_no_effect():
    first = Play().back_home().finish((1, 0))
    assert Play(ledger=Ledger.of(first.entries)).send(*first.events).entries == []


def test_finished_matches_are_forgotten():
    play = Play().back_home().finish((1, 0)).send(quote(7000, "soft", GENEROUS, match="stray")).tick(40_000)
    assert play.engine.desks == {}
