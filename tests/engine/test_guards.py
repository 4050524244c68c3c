"""In play: late scores, late prices, frozen feeds and goals taken back."""

import pytest

from bot.engine.events import Forecast
from quarterball.events import Phase, Witness
from quarterball.inplay import Situation, in_play_grid
from quarterball.journal import Miss
from quarterball.markets import Basis
from quarterball.proposals import Reason
from risk.ledger import Ledger
from strategies.builtin import Model, Value
from strategies.settings import GuardSettings, StrategySettings
from tests.play import GENEROUS, RATES, SHARP, Play, at, fair, quote, snapshot, soft

GOAL = (1, 0)
ANY_EDGE = StrategySettings(max_edge=100)  # so that only the guard under test stands in the way


def started(bettor=None, until=600, **settings):
    return Play(bettor, strategy=ANY_EDGE, **settings).kick_off().until(until)


@pytest.mark.parametrize("bettor", [Value(), Model()])
@pytest.mark.parametrize("lag_s", [15, 60, 240])
def test_no_signal_while_the_score_lags_the_price(bettor, lag_s):
    play = started(bettor).until(600 + lag_s, sharp=GOAL)
    assert (play.signals, play.reason) == ([], Reason.UNEXPLAINED_MOVE)
    play.until(play.t + 60, GOAL, GOAL, GOAL)
    assert (play.signals, play.reason) == ([], Reason.NO_EDGE)


@pytest.mark.parametrize("bettor", [Value(), Model()])
def test_without_that_guard_the_phantom_edge_is_taken(bettor):
    assert started(bettor, guards=GuardSettings(max_move=1)).until(660, sharp=GOAL).signals


def test_a_goal_that_reaches_the_price_in_small_steps_still_blocks():
    play = started()
    for step in range(1, 11):
        mixed = [
            1 / (step / 10 / b + (1 - step / 10) / a) for a, b in zip(fair(600), fair(600, GOAL), strict=True)
        ]
        play.send(quote(600 + step / 10, "pinnacle", tuple(mixed)))
    assert play.reason == Reason.UNEXPLAINED_MOVE


def test_a_goal_that_moves_the_line_and_not_the_price_blocks():
    play = started(Model(), until=0).until(600, sharp=None, market="total", line=2.5)
    play.send(quote(605, "soft", soft(fair(605, GOAL, "total", 3.5), 0.95), "total", 3.5))
    assert (play.signals, play.reason) == ([], Reason.UNEXPLAINED_MOVE)


def test_a_move_that_comes_back_frees_the_match():
    assert started().until(660, sharp=GOAL).until(680).reason == Reason.NO_EDGE


def test_a_move_that_outlasts_any_lag_is_accepted():
    play = started().until(900, sharp=GOAL, slow=GOAL)
    assert play.reason == Reason.UNEXPLAINED_MOVE
    assert play.until(920, sharp=GOAL, slow=GOAL).reason == Reason.NO_EDGE


def test_a_second_jump_restarts_the_wait():
    play = started().until(880, sharp=GOAL, slow=GOAL).until(1000, sharp=(2, 0), slow=(2, 0))
    assert play.reason == Reason.UNEXPLAINED_MOVE


def test_before_kick_off_a_move_is_news():
    play = Play().send(snapshot(-900), quote(-900, "pinnacle", (3.0, 3.4, 2.6)))
    assert play.back_home().signals


def test_a_price_from_before_the_goal_is_refused_however_often_it_is_fetched():
    play = started()
    old = play.events[-1].prices
    play.until(640, sharp=GOAL, slow=None).until(680, GOAL, GOAL, None)
    play.send(quote(681, "soft", old), quote(682, "soft", old, at=at(682)))
    assert (play.signals, play.engine.refusals[Reason.REPEATED_PRICE]) == ([], 2)


def test_a_quote_stamped_before_the_goal_is_refused():
    play = started().until(640, sharp=GOAL, slow=None).until(680, GOAL, GOAL, None)
    play.send(quote(681, "soft", soft(fair(620), 0.9), at=at(620)))
    assert (play.signals, play.engine.refusals[Reason.QUOTE_BEFORE_INCIDENT]) == ([], 1)


def test_a_red_card_cools_the_match_down():
    assert started().send(snapshot(610, reds=(0, 1))).reason == Reason.COOLING_DOWN


def test_a_silent_score_feed_is_stale():
    play = started().until(700, shown=None).until(720, shown=None, boost=1.07)
    assert (play.signals, play.reason) == ([], Reason.SCORE_STALE)


def test_a_feed_that_answers_with_a_stopped_clock_is_stale():
    play = started()
    for t in range(610, 800, 10):
        play.send(snapshot(t, clock=600))
    assert play.reason == Reason.SCORE_STALE


def test_a_feed_stuck_at_half_time_is_stale():
    play = Play().send(*(snapshot(t, phase=Phase.HALF_TIME, clock=2700) for t in range(2800, 3700, 20)))
    assert play.reason == Reason.NO_QUOTE
    play.send(*(snapshot(t, phase=Phase.HALF_TIME, clock=2700) for t in range(3700, 4000, 20)))
    assert play.reason == Reason.SCORE_STALE


def test_a_book_that_repeats_itself_for_minutes_is_frozen():
    play = started(bet_at=("soft",))
    frozen = play.events[-1].prices
    while play.t < 920:
        play.until(play.t + 10, slow=None).send(quote(play.t, "soft", frozen))
    assert play.reason == Reason.QUOTE_STALE


def backed_at_one_nil(until):
    """Signalled at 710 s, and filled at 740 s."""
    return started().until(700, GOAL, GOAL, GOAL, boost=1.03).until(until, GOAL, GOAL, GOAL, boost=1.06)


def test_a_missing_score_is_unknown_and_not_nil_nil():
    play = backed_at_one_nil(740)
    play.send(snapshot(745, None))
    assert play.reason == Reason.SCORE_UNKNOWN
    assert play.bets[0].status == "open"


def test_an_old_page_from_a_cache_is_not_a_reversal():
    play = backed_at_one_nil(740)
    assert play.send(snapshot(745, clock=540)).bets[0].status == "open"


def test_a_reversal_withdraws_the_signal_and_cools_down():
    play = backed_at_one_nil(710).send(snapshot(715))
    assert ([miss.reason for miss in play.all(Miss)], play.reason) == (["incident"], Reason.COOLING_DOWN)


@pytest.mark.parametrize(("book", "status"), [("soft", "void"), ("kalshi", "won")])
def test_a_bet_struck_on_a_goal_taken_back_follows_its_book(book, status):
    play = started(until=0).until(600, book=book, boost=1).until(700, GOAL, GOAL, None)
    play.until(740, GOAL, GOAL, GOAL, boost=1.08, book=book, fee=0.0)
    play.send(snapshot(745)).finish((2, 0))
    assert [bet.status for bet in play.bets if bet.signal.book == book][:1] == [status]


def test_a_quiet_reference_is_carried_for_five_minutes():
    assert started().until(800, sharp=None).until(810, sharp=None, boost=1.02).reason == Reason.NO_EDGE
    assert started().until(910, sharp=None).reason == Reason.NO_REFERENCE


def test_a_suspended_reference_is_not_carried():
    play = started().send(quote(601, "pinnacle", None)).until(610, sharp=None, boost=1.02)
    assert play.reason == Reason.NO_REFERENCE


def test_play_begins_at_the_scheduled_time_unless_a_delay_is_announced():
    def signal(delayed):
        late = snapshot(20, phase=Phase.SCHEDULED, delayed=delayed)
        play = Play().send(snapshot(-30), quote(-30, "pinnacle", SHARP))
        return play.send(late, quote(20, "pinnacle", SHARP), quote(20, "soft", GENEROUS)).signals[0]

    assert (signal(False).in_play, signal(True).in_play) == (True, False)


def test_a_handicap_of_unknown_basis_is_not_priced_at_an_uneven_score():
    play = started().until(700, GOAL, GOAL, GOAL).send(quote(701, "other", (1.9, 1.9), "handicap", -0.5))
    assert play.engine.refusals[Reason.UNKNOWN_BASIS] == 1


@pytest.mark.parametrize("basis", Basis)
def test_an_unknown_basis_is_read_from_the_books_own_1x2(basis):
    play = started().until(700, GOAL, GOAL, GOAL)
    play.send(quote(701, "soft", soft(fair(701, GOAL, "handicap", -0.5, basis), 0.95), "handicap", -0.5))
    offers = play.engine.desks["m"].state.offers.values()
    assert [(offer.key.basis, offer.fault) for offer in offers if offer.key.line] == [(basis, None)]


def test_a_handicap_that_fits_neither_basis_is_not_priced_and_replaces_the_one_that_did():
    play = started().until(700, GOAL, GOAL, GOAL)
    play.send(quote(701, "soft", soft(fair(701, GOAL, "handicap", -0.5, Basis.REST), 0.95), "handicap", -0.5))
    play.send(quote(702, "soft", (1.55, 2.5), "handicap", -0.5))
    offers = play.engine.desks["m"].state.offers.values()
    assert [offer.fault for offer in offers if offer.key.line] == [Reason.UNKNOWN_BASIS]


def test_a_goal_that_a_second_source_sees_first_blocks_until_the_feed_shows_it():
    play = started().send(Witness(at(601), "other", "m", (0, 1))).until(700, boost=1.06)
    assert (play.signals, play.reason) == ([], Reason.SCORE_BEHIND)
    assert play.until(760, GOAL, GOAL, GOAL).reason == Reason.NO_EDGE


def test_a_second_source_that_only_lags_blocks_nothing_and_one_that_takes_a_goal_back_does():
    play = started().until(700, GOAL, GOAL, GOAL)
    assert play.send(Witness(at(701), "other", "m", (0, 0))).reason == Reason.NO_EDGE
    play.send(Witness(at(702), "other", "m", GOAL), Witness(at(703), "other", "m", (0, 0)))
    assert play.reason == Reason.SCORE_BEHIND


@pytest.mark.parametrize(("basis", "status"), [(Basis.REST, "lost"), (Basis.MATCH, "won")])
def test_each_handicap_basis_is_priced_and_settled_as_its_own(basis, status):
    terms = {"market": "handicap", "line": -0.5, "basis": basis}
    play = (
        started().until(700, GOAL, GOAL, GOAL).until(740, GOAL, GOAL, GOAL, boost=1.07, **terms).finish(GOAL)
    )
    (bet,) = play.bets
    expected = in_play_grid(RATES, Situation(GOAL, (0, 0), 1, 710)).prices([-1.5, -0.5], [])
    assert bet.signal.fair_price == pytest.approx(
        expected.handicap[-1.5 if basis == "rest" else -0.5][0], 0.01
    )
    assert (bet.signal.score, bet.status) == (GOAL, status)


def test_one_frozen_market_is_stale_though_the_book_moves_the_others():
    play = started()
    frozen = soft(fair(600, market="total", line=2.5), 0.95)
    while play.t < 920:
        play.until(play.t + 10).send(quote(play.t, "soft", frozen, "total", 2.5))
    assert play.engine.refusals[Reason.QUOTE_STALE] == 1


def shifted(t, points):
    home, draw, away = (1 / price for price in fair(t))
    return 1 / (home + points), 1 / draw, 1 / (away - points)


@pytest.mark.parametrize(
    ("witness", "blocked"),
    [
        (lambda: quote(625, "pinnacle", tuple(fair(625))), False),
        (lambda: quote(625, "pinnacle", tuple(fair(600))), True),  # only fetched again
        (lambda: quote(625, "pinnacle", tuple(fair(625, market="total", line=2.5)), "total", 2.5), True),
    ],
)
def test_only_a_live_reference_in_a_like_market_clears_a_modest_move(witness, blocked):
    play = started().send(quote(610, "soft", shifted(610, 0.06)), witness())
    assert (play.reason == Reason.UNEXPLAINED_MOVE) == blocked


@pytest.mark.parametrize("order", [1, -1])
def test_books_that_disagree_when_a_match_is_joined_wait_out_the_usual_lag(order):
    play = Play()
    for t in range(600, 690, 10):
        quotes = [quote(t, "pinnacle", shifted(t, 0.08)), quote(t, "soft", shifted(t, 0))]
        play.send(snapshot(t), *quotes[::order])
    assert (play.signals, play.reason) == ([], Reason.UNEXPLAINED_MOVE)
    assert play.send(snapshot(695), quote(695, "soft", shifted(695, 0))).signals


def test_a_match_joined_late_starts_from_the_ratings_or_else_from_every_market():
    rated = Play().send(snapshot(600), Forecast(at(600), "m", RATES))
    assert rated.engine.desks["m"].state.kickoff_rates == RATES
    total = quote(600, "soft", tuple(fair(600, market="total", line=2.5)), "total", 2.5)
    unrated = Play().send(snapshot(600), total, quote(600, "soft", tuple(fair(600))))
    assert unrated.engine.desks["m"].state.kickoff_rates[:2] == pytest.approx(RATES[:2], abs=0.06)


def test_a_score_that_blips_voids_nothing_and_one_that_stays_down_does():
    assert backed_at_one_nil(740).until(750).until(900, GOAL, GOAL, None).bets[0].status == "open"
    assert backed_at_one_nil(740).until(820).until(900, GOAL, GOAL, None).bets[0].status == "void"


def test_an_old_page_after_a_restart_leaves_a_settled_bet_alone():
    ledger = Ledger.of(backed_at_one_nil(740).finish(GOAL).entries)
    assert not Play(ledger=ledger).send(snapshot(8000, clock=60)).tick(8100).entries


def test_a_rest_handicap_is_void_if_a_goal_may_have_come_before_it():
    terms = {"market": "handicap", "line": -0.5, "basis": Basis.REST}
    play = started().until(640, boost=1.07, **terms).until(650, GOAL, None, None).finish(GOAL)
    assert [bet.settlement.reason for bet in play.bets] == ["score_unclear"]


def test_when_one_reference_suspends_the_others_must_speak_again():
    play = started(bet_at=("soft",)).send(
        quote(600, "kalshi", tuple(fair(600))), quote(605, "pinnacle", None)
    )
    assert play.until(610, sharp=None, boost=1.02).reason == Reason.NO_REFERENCE
    assert play.send(quote(615, "kalshi", tuple(fair(615)))).reason == Reason.NO_EDGE


def test_a_second_half_does_not_go_back_to_before_kick_off():
    late = snapshot(4000, phase=Phase.SECOND_HALF, clock=3000)
    play = Play().send(late, snapshot(4010, phase=Phase.SCHEDULED, clock=0, delayed=True))
    assert play.engine.desks["m"].state.snapshot == late


@pytest.mark.parametrize(("clock", "status"), [(60, "void"), (1860, "won")])
def test_an_abandoned_match_that_starts_again_voids_its_bets_and_one_resumed_does_not(clock, status):
    play = Play().back_home().send(snapshot(1800), snapshot(2000, phase=Phase.ABANDONED))
    play.send(snapshot(90_000, clock=clock, kickoff=89_900)).finish(GOAL, 97_000, kickoff=89_900)
    assert play.bets[0].status == status
