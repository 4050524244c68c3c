"""Which prices have an edge."""

import pytest
from msgspec import structs

from bot.engine.events import Forecast
from quarterball.books import KNOWN_BOOKS, Book
from quarterball.grid import Rates, dixon_coles
from quarterball.markets import Basis, Market, payoffs
from quarterball.proposals import Reason
from strategies.builtin import Model
from strategies.settings import StrategySettings
from tests.play import GENEROUS, SHARP, Play, at, quote, snapshot


def offered(*quotes, **settings):
    return Play(**settings).send(snapshot(-600), *quotes)


def after_pinnacle(*arguments, **terms):
    return offered(quote(-600, "pinnacle", SHARP), quote(-590, *arguments, **terms), bet_at=(arguments[0],))


def test_a_slow_price_against_a_sharp_one_by_hand():
    (signal,) = Play().back_home().signals
    assert (signal.book, signal.selection, signal.price, signal.min_price) == ("soft", "home", 2.2, 2.04)
    assert (signal.fair_price, signal.edge) == pytest.approx((2.0, 0.1), abs=1e-4)
    assert float(signal.stake) == pytest.approx(1000 * 0.1 / 1.2 / 4, abs=0.011)


def test_a_1x2_prices_a_quarter_ball_handicap():
    (signal,) = after_pinnacle("soft", (1.9, 1.9), "handicap", -0.25, Basis.MATCH).signals
    assert signal.fair_price == pytest.approx(1 + (0.25 + 0.125) / 0.5, abs=1e-3)


def test_a_line_far_from_the_reference_needs_a_bigger_edge():
    play = offered(quote(-600, "pinnacle", SHARP))
    fair = play.engine.desks["m"].view(at(-600).timestamp()).market().grid.prices([-1.5], []).handicap[-1.5]
    play.send(quote(-590, "soft", (fair[0] * 1.08, 1.25), "handicap", -1.5, Basis.MATCH))
    assert play.reason == Reason.EDGE_IN_DOUBT


def test_a_1x2_alone_does_not_price_a_total():
    assert after_pinnacle("soft", (2.3, 1.6), "total", 2.5).reason == Reason.NO_REFERENCE


def test_a_standing_price_is_taken_when_the_reference_moves():
    play = offered(quote(-600, "pinnacle", (2.3, 3.5, 3.5)), quote(-590, "soft", GENEROUS))
    assert not play.signals
    assert play.send(quote(-300, "pinnacle", SHARP)).signals[0].book == "soft"


@pytest.mark.parametrize(
    ("prices", "reason"),
    [
        (None, Reason.SUSPENDED),
        ((2.2, None, 3.5), Reason.INCOMPLETE_BOOK),
        ((2.2, 1.0, 3.5), Reason.INCOMPLETE_BOOK),
        ((2.2, 1.5, 1.5), Reason.ABSURD_MARGIN),
        ((2.2, 9.0, 9.0), Reason.ABSURD_MARGIN),
        ((2.6, 3.0, 3.0), Reason.IMPLAUSIBLE_EDGE),
        ((2.03, 3.6, 3.6), Reason.NO_EDGE),
    ],
)
def test_refusals_are_named(prices, reason):
    play = after_pinnacle("soft", prices)
    assert (play.signals, play.reason, play.engine.refusals[reason]) == ([], reason, 1)


def test_no_price_of_six_or_more():
    play = offered(
        quote(-600, "pinnacle", (1 / 0.6, 1 / 0.21, 1 / 0.19)), quote(-590, "soft", (1.5, 4.0, 6.0))
    )
    assert (play.signals, play.reason) == ([], Reason.PRICE_TOO_LONG)


def test_a_book_is_never_its_own_reference():
    play = offered(quote(-600, "pinnacle", (2.2, 4.2, 4.2)))
    assert (play.signals, play.reason) == ([], Reason.NO_REFERENCE)


def test_three_other_books_make_a_reference_and_two_do_not():
    play = offered(*(quote(-600, name, SHARP) for name in "ab"), quote(-590, "soft", GENEROUS))
    assert not play.signals
    assert [signal.book for signal in play.send(quote(-580, "c", SHARP)).signals] == ["soft"]


def test_a_stale_reference_is_none():
    play = Play().send(snapshot(-3000), quote(-3000, "pinnacle", SHARP), quote(-2000, "soft", GENEROUS))
    assert (play.signals, play.reason) == ([], Reason.NO_REFERENCE)


def test_an_edge_must_hold_against_each_reference():
    junk = quote(-600, "betfair", (1 / 0.62, 1 / 0.19, 1 / 0.19))
    play = offered(
        quote(-600, "pinnacle", SHARP), junk, quote(-590, "soft", (1.95, 3.8, 3.8)), bet_at=("soft",)
    )
    assert (play.signals, play.reason) == ([], Reason.EDGE_IN_DOUBT)


def exchange(*cents):
    prices = [100 / cost if cost else None for cost in cents]
    return quote(-600, "kalshi", tuple(prices[1::2]), lays=tuple(prices[::2]))


def test_a_tight_exchange_gives_its_midpoint():
    play = offered(exchange(49, 51, 24, 26, 24, 26), quote(-590, "soft", GENEROUS))
    assert play.signals[0].fair_price == pytest.approx(2.0, abs=1e-3)


def test_a_wide_exchange_gives_only_its_unfavourable_bound():
    wide = exchange(45, 55, 20, 30, 20, 30)
    assert not offered(wide, quote(-590, "soft", GENEROUS)).signals
    (signal,) = offered(wide, quote(-590, "soft", (2.4, 3.2, 3.2))).signals
    assert signal.edge == pytest.approx(2.4 * 0.45 - 1, abs=1e-3)


def test_an_empty_exchange_is_no_reference():
    assert offered(exchange(1, 99, 1, 99, 1, 99), quote(-590, "soft", GENEROUS)).reason == Reason.NO_REFERENCE


@pytest.mark.parametrize(
    ("book", "terms", "net_price"),
    [
        ("betfair", {"fee": 0.05}, 2.14),
        ("kalshi", {}, 1 / (1 / 2.2 + 0.07 * (1 / 2.2) * (1.2 / 2.2))),
        ("smarkets", {"fee": 0.02}, 2.176),
    ],
)
def test_the_edge_is_after_fees(book, terms, net_price):
    (signal,) = after_pinnacle(book, (2.2, 3.6, 3.6), **terms).signals
    assert signal.edge == pytest.approx(net_price / 2 - 1, abs=1e-4)
    assert 2.04 < signal.min_price < 2.2


def test_an_exchange_with_an_unknown_fee_is_not_bet_at():
    assert after_pinnacle("newco", (2.2, 3.6, 3.6), lays=(2.24, 3.7, 3.7)).reason == Reason.UNKNOWN_FEE


def test_betfair_is_not_bet_at_until_its_commission_is_known():
    assert after_pinnacle("betfair", (2.2, 3.6, 3.6)).reason == Reason.UNKNOWN_FEE


@pytest.mark.parametrize("order", [1, -1])
def test_prices_that_arrive_together_are_never_set_against_those_they_replace(order):
    play = offered(quote(-600, "pinnacle", SHARP), quote(-600, "soft", (1.9, 3.8, 3.8)))
    moved = [quote(-500, "pinnacle", (1 / 0.44, 1 / 0.26, 1 / 0.3)), quote(-500, "soft", (2.16, 3.65, 3.17))]
    assert not play.send(*moved[::order]).signals


def test_swapped_sides_taint_the_draw_too():
    play = offered(
        quote(-600, "pinnacle", (1 / 0.66, 1 / 0.22, 1 / 0.12)), quote(-590, "soft", (7.5, 4.9, 1.4))
    )
    assert (play.signals, play.reason) == ([], Reason.IMPLAUSIBLE_EDGE)


def test_a_reference_far_under_round_sets_no_price():
    play = offered(quote(-600, "pinnacle", (2.0, 4.0, 6.0)), quote(-590, "soft", (2.0, 3.5, 3.6)))
    assert (play.signals, play.reason) == ([], Reason.NO_REFERENCE)


def test_bet_at_leaves_other_books_alone():
    assert not Play(bet_at=("elsewhere",)).back_home().signals


def test_model_takes_the_ratings_at_their_word_and_value_does_not():
    events = [snapshot(-600), Forecast(at(-600), "m", Rates(1.7, 1.1)), quote(-590, "soft", GENEROUS)]
    (signal,) = Play(Model()).send(*events).signals
    assert signal.fair_price == pytest.approx(1 / dixon_coles(1.7, 1.1).match_odds()[0])
    assert Play().send(*events).reason == Reason.NO_REFERENCE


def test_value_blends_by_its_weight():
    play = Play(strategy=StrategySettings(model_weight=0.5))
    play.send(Forecast(at(-600), "m", Rates(1.9, 1.1))).back_home()
    assert 1 / play.signals[0].fair_price == pytest.approx(
        (0.5 + dixon_coles(1.9, 1.1).match_odds()[0]) / 2, 1e-3
    )


def test_an_error_in_a_strategy_means_no_bet():
    class Broken:
        def propose(self, match, offer):
            raise KeyError("oops")

    errors = []
    play = Play(Broken(), on_error=lambda place, error: errors.append(place)).back_home()
    assert (play.signals, play.reason, errors[0]) == ([], Reason.STRATEGY_ERROR, "m")


def fair_home(*references):
    play = offered(*references, bet_at=("soft",))
    view = play.engine.desks["m"].view(at(-600).timestamp()).market()
    return view.grid.match_odds()[0], view.doubt(payoffs(Market.MATCH_ODDS)[0])


def around(book, home, half_spread, **terms):
    middles = home, 0.25, 0.75 - home
    backs, lays = (tuple(1 / (p + sign * half_spread) for p in middles) for sign in (1, -1))
    return quote(-600, book, backs, lays=lays, **terms)


def test_the_tighter_and_the_deeper_book_have_the_greater_say():
    assert fair_home(around("kalshi", 0.5, 0.01), around("betfair", 0.51, 0.01))[0] == pytest.approx(
        0.505, abs=1e-4
    )
    assert 0.506 < fair_home(around("kalshi", 0.5, 0.012), around("betfair", 0.51, 0.002))[0] < 0.51
    thin, deep = around("kalshi", 0.5, 0.01, sizes=(5, 5, 5)), around("betfair", 0.51, 0.01, sizes=(5e3,) * 3)
    assert 0.509 < fair_home(thin, deep)[0] < 0.51


@pytest.mark.parametrize(
    "junk",
    [
        around("kalshi", 0.65, 0.005),
        quote(-600, "kalshi", (1.01, 1.01, 1.01)),
        quote(-600, "kalshi", (1 / 0.99,) * 3, lays=(100, 100, 100)),
        quote(-600, "kalshi", (1.35, 3.8), "handicap", -0.25, Basis.MATCH, lays=(1.36, 3.85)),
    ],
)
def test_one_junk_book_does_not_move_a_consensus(junk):
    sound = quote(-600, "pinnacle", SHARP), around("betfair", 0.5, 0.005)
    assert fair_home(*sound, junk) == pytest.approx((0.5, 0), abs=1e-3)


def test_one_junk_book_does_not_move_a_crowd():
    crowd = [quote(-600, name, SHARP) for name in "abc"]
    assert fair_home(*crowd, quote(-600, "d", (1.01, 30, 60))) == pytest.approx((0.5, 0), abs=1e-3)


def test_among_many_books_the_one_generous_price_is_still_found():
    crowd = [quote(-600, name, (1.9, 3.8, 3.8)) for name in "abcdefgh"]
    play = offered(quote(-600, "pinnacle", SHARP), *crowd, quote(-590, "soft", (2.06, 3.6, 3.6)))
    assert [(signal.book, round(signal.edge, 2)) for signal in play.signals] == [("soft", 0.03)]


def test_one_firms_sites_are_not_a_crowd():
    sites = [quote(-600, name, SHARP) for name in ("unibet", "unibet_uk", "unibet_nl")]
    assert offered(*sites, quote(-590, "soft", GENEROUS)).reason == Reason.NO_REFERENCE


def test_a_sharp_book_that_has_just_moved_is_news_until_the_others_speak_again():
    play = offered(quote(-600, "pinnacle", SHARP), around("kalshi", 0.5, 0.005, fee=0), bet_at=("kalshi",))
    play.send(structs.replace(around("kalshi", 0.45, 0.005, fee=0), received=at(-300)))
    assert (play.signals, play.reason) == ([], Reason.REFERENCE_BEHIND)
    assert play.send(quote(-200, "pinnacle", SHARP)).signals


def test_with_bet_at_other_books_inform_prices_and_take_no_part_of_a_limit():
    better = [quote(-595, name, (2.3, 3.3, 3.3)) for name in ("a", "b")]
    events = [quote(-600, "pinnacle", SHARP), *better, quote(-590, "soft", GENEROUS)]
    assert "soft" not in [signal.book for signal in offered(*events).signals]
    (signal,) = offered(*events, bet_at=("soft",)).signals
    assert (signal.book, signal.stake) == ("soft", Play().back_home().signals[0].stake)


def test_a_book_that_moves_long_after_the_reference_spoke_waits_for_it():
    play = offered(
        quote(-600, "pinnacle", SHARP), quote(-600, "soft", (1.9, 3.8, 3.8)), quote(-200, "soft", GENEROUS)
    )
    assert (play.signals, play.reason) == ([], Reason.REFERENCE_BEHIND)
    assert play.send(quote(-100, "pinnacle", SHARP)).signals


def test_moving_the_line_is_moving():
    play = offered(around("kalshi", 0.5, 0.005), quote(-600, "pinnacle", (1.96, 1.96), "handicap", -0.5))
    moved = (
        quote(-550, "pinnacle", None, "handicap", -0.5),
        quote(-550, "pinnacle", (1.96, 1.96), "handicap", -0.25),
    )
    assert not play.send(*moved).signals


@pytest.mark.parametrize(("home", "signals"), [(0.42, 0), (0.49, 1)])
def test_a_wide_book_that_has_since_moved_bounds_a_tight_one(home, signals):
    moved = structs.replace(around("kalshi", home, 0.015), received=at(-300))
    events = (
        quote(-600, "pinnacle", SHARP),
        around("kalshi", 0.5, 0.015),
        moved,
        quote(-200, "soft", GENEROUS),
    )
    assert len(offered(*events, bet_at=("soft",)).signals) == signals


def test_the_users_own_commission_comes_before_the_markets_base_rate():
    events = quote(-600, "pinnacle", SHARP), quote(-590, "betfair", (2.2, 3.6, 3.6), fee=0.02)
    books = KNOWN_BOOKS | {"betfair": Book(exchange=True, fee=0.08)}
    assert offered(*events, books=books).signals[0].net_price == pytest.approx(1 + 1.2 * 0.92)


def test_less_certain_ratings_lower_the_stake_and_leave_the_edge():
    def signal(error):
        return (
            Play(Model())
            .send(
                snapshot(-600), Forecast(at(-600), "m", Rates(1.7, 1.1), error), quote(-590, "soft", GENEROUS)
            )
            .signals[0]
        )

    sure, fair, vague = map(signal, (0, 0.05, 0.15))
    assert (sure.edge, sure.stake > fair.stake > 1.5 * float(vague.stake)) == (vague.edge, True)
