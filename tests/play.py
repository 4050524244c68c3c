"""Made-up matches for the engine. Times are seconds from kick-off."""

from datetime import UTC, datetime, timedelta

from bot.engine.core import Engine
from bot.engine.events import Tick, moments
from bot.engine.settings import EngineSettings
from quarterball.events import Phase, Quote, Snapshot
from quarterball.grid import Rates
from quarterball.inplay import Situation, in_play_grid
from quarterball.journal import Signal
from quarterball.markets import Market, payoffs
from quarterball.proposals import Reason
from risk.ledger import Ledger
from strategies.builtin import Value

KICKOFF = datetime(2026, 9, 5, 14, tzinfo=UTC)
RATES = Rates(1.6, 1.1)
SHARP = (2.0, 4.0, 4.0)  # no margin: 50%, 25%, 25%
GENEROUS = (2.2, 3.5, 3.5)  # 10% on the home side


def at(seconds):
    return KICKOFF + timedelta(seconds=seconds)


def snapshot(t, score=(0, 0), phase=None, match="m", reds=(0, 0), clock=None, kickoff=0, **extra):
    phase = phase or (Phase.SCHEDULED if t < kickoff else Phase.FIRST_HALF)
    clock = min(max(t - kickoff, 0) // 60 * 60, 5400) if clock is None else clock
    return Snapshot(
        at(t), "test", match, "eng.1", at(kickoff), "Ash", "Elm", phase, clock, score, reds, **extra
    )


def quote(t, book, prices, market="1x2", line=None, basis=None, match="m", **extra):
    return Quote(at(t), "test", match, book, Market(market), prices, line, basis, **extra)


def fair(t, score=(0, 0), market="1x2", line=None, basis=None, reds=(0, 0)):
    grid = in_play_grid(RATES, Situation(score, reds, 1, max(t, 0)))
    return [chance.price_for() for chance in grid.chances(payoffs(Market(market), line, basis, score))]


def soft(prices, boost):
    """The first selection at `boost` times its fair price, and the others short."""
    return (round(prices[0] * boost, 4), *(round(1 + (price - 1) * 0.8, 4) for price in prices[1:]))


def fail(place, error):
    raise error


class Play:
    def __init__(self, bettor=None, ledger=None, on_error=fail, **settings):
        self.engine = Engine(EngineSettings(**settings), bettor or Value(), ledger or Ledger(), on_error)
        self.entries, self.events = [], []
        self.t = 0

    def send(self, *events):
        self.events += events
        for moment in moments(events):
            self.entries += self.engine.handle(*moment)
        return self

    def tick(self, t):
        return self.send(Tick(at(t)))

    def back_home(self, t=-600, match="m", kickoff=0, book="soft", prices=GENEROUS, **extra):
        """A pre-match bet on the home side."""
        return self.send(
            snapshot(t, match=match, kickoff=kickoff),
            quote(t, "pinnacle", SHARP, match=match),
            quote(t, book, prices, match=match, **extra),
        )

    def finish(self, score, t=7000, match="m", **extra):
        return self.send(snapshot(t, score, Phase.FULL_TIME, match, **extra))

    def kick_off(self):
        return self.send(snapshot(-30), quote(-30, "pinnacle", tuple(fair(0))))

    def until(self, end, shown=(0, 0), sharp=(0, 0), slow=(0, 0), boost=0.95, book="soft", **terms):
        """Every 10 s: the feed's score, and each book's prices at the score that it knows, if any."""
        market = {key: terms[key] for key in ("market", "line", "basis") if key in terms}
        while self.t < end:
            self.t = t = self.t + 10
            events = [
                shown and snapshot(t, shown),
                sharp and quote(t, "pinnacle", tuple(fair(t, sharp, **market)), **market),
                slow and quote(t, book, soft(fair(t, slow, **market), boost), **terms),
            ]
            self.send(*filter(None, events))
        return self

    def all(self, kind):
        return [entry for entry in self.entries if isinstance(entry, kind)]

    @property
    def signals(self):
        return self.all(Signal)

    @property
    def bets(self):
        return [self.engine.ledger.matches[signal.match].bets[signal.id] for signal in self.signals]

    @property
    def reason(self) -> Reason:
        return self.engine.desks["m"].reason(self.engine.now.timestamp())
