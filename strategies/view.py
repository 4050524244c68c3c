"""The strategy interface, and the read-only view of a match that a strategy is given."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from quarterball.events import Snapshot
from quarterball.grid import MAX_RATE, Rates, ScoreGrid, dixon_coles
from quarterball.implied import MIN_RATE, TYPICAL_MATCH, Target, fit_rates
from quarterball.inplay import KICKOFF, in_play_grid, rate_shares
from quarterball.match import MatchState, Offer
from quarterball.proposals import Proposal, Reason
from strategies.freshness import check_offer
from strategies.market import MarketView, current, references, tightest, view_of
from strategies.settings import GuardSettings, StrategySettings

_DOUBT_PER_QUIET_S = 0.005 / 60


class MatchView:
    """One match at one moment, from the quotes made `since` a time."""

    def __init__(
        self, state: MatchState, now: float, settings: StrategySettings, guards: GuardSettings, since: float
    ) -> None:
        self._state, self._guards = state, guards
        self._since = max(since, state.alarm_at)  # a reference that suspends may have seen a goal
        self.now, self.settings = now, settings
        self.in_play = state.in_play(now)
        self.situation = state.situation(now)
        self.books = len(state.books)
        self.min_edge = settings.min_edge_in_play if self.in_play else settings.min_edge
        self._markets: dict[tuple[str | None, bool], MarketView | None] = {}
        self._views: dict[object, MarketView] = {}
        self._offers: dict[float | None, list[Offer]] = {}

    @property
    def snapshot(self) -> Snapshot | None:
        return self._state.snapshot

    @property
    def forecast(self) -> Rates | None:
        """The ratings' goal rates, where both teams are rated."""
        return self._state.forecast

    @property
    def forecast_error(self) -> float:
        """The standard error of their logarithms, while the model is the ratings."""
        return 0.0 if self.in_play else self._state.forecast_error

    def model(self) -> ScoreGrid | None:
        """The ratings before kick-off, or the market for unrated teams; in play, the goal process."""
        if self.in_play:
            rates = self._state.kickoff_rates
            return in_play_grid(rates, self.situation) if rates else None
        if self.forecast:
            return dixon_coles(*self.forecast)
        offers = _best_informed(self._usable())
        return view_of(offers, None, KICKOFF).grid if offers else None

    def market(self, without: str | None = None, *, carried: bool = True) -> MarketView | None:
        """The references' view, leaving out one book. In play a quiet reference is carried for a while."""
        if (without, carried) not in self._markets:
            self._markets[without, carried] = self._market(without, carried)
        return self._markets[without, carried]

    def _market(self, without: str | None, carried: bool) -> MarketView | None:
        if offers := references(self._usable(), without):
            return self._view(offers)
        if not (carried and self.in_play):
            return None
        offers = references(self._usable(self._guards.carry_s), without)
        if not offers or not (view := self._view(offers)):
            return None
        oldest = min(offer.time for offer in offers)
        # Suspending is not the same as going quiet.
        if any(o.is_reference and not o.reading and o.time >= oldest for o in self._state.offers.values()):
            return None
        return view._replace(general_doubt=view.general_doubt + _DOUBT_PER_QUIET_S * (self.now - oldest))

    def book(self, name: str) -> MarketView | None:
        """One book's own view."""
        offers = current([offer for offer in self._usable() if offer.key.book == name])
        return self._view(offers) if offers else None

    def fair(self, market: MarketView) -> ScoreGrid:
        """The market's view blended with the model."""
        weight = self.settings.model_weight_in_play if self.in_play else self.settings.model_weight
        model = self.model() if weight and (self.in_play or self.forecast) else None
        return market.grid.blend(model, weight) if model else market.grid

    def _usable(self, max_age_s: float | None = None) -> list[Offer]:
        if max_age_s not in self._offers:
            self._offers[max_age_s] = [
                offer
                for offer in self._state.offers.values()
                if offer.reading
                and offer.time >= self._since
                and not check_offer(offer, self._state, self.now, self._guards, max_age_s)
            ]
        return self._offers[max_age_s]

    def _view(self, offers: Sequence[Offer]) -> MarketView | None:
        rates = self._state.kickoff_rates if self.in_play else None
        if self.in_play and not rates:
            return None
        # Leaving out one ordinary book or another most often leaves the same references.
        key = tuple([(offer.key, offer.reading) for offer in offers])
        if key not in self._views:
            self._views[key] = view_of(offers, rates, self.situation if rates else KICKOFF)
        return self._views[key]


class Strategy(Protocol):
    def propose(self, match: MatchView, offer: Offer) -> Iterable[Proposal] | Reason:
        """Price the selections worth a look in a sound, fresh offer, or say why there are none.

        The guards on edge and price come after, and the stake after them.
        """


def _best_informed(offers: Sequence[Offer]) -> list[Offer]:
    """The references, with other books for the total if they give none; failing them, every book."""
    chosen = references(offers)
    if not chosen:
        return current(offers)
    covered = {offer.key.is_total for offer in chosen}
    return chosen + current([offer for offer in offers if offer.key.is_total not in covered])


def rates_at_close(offers: Sequence[Offer]) -> Rates:
    return fit_rates(
        [
            Target(*pair)
            for offer in tightest(_best_informed(offers))[0]
            if offer.reading
            for pair in zip(offer.payoffs, offer.reading.probabilities, strict=True)
        ]
    )


def rates_from_play(offers: Sequence[Offer]) -> Rates:
    """Kick-off rates worked back from one moment's in-play offers, for a match joined late."""
    situation = offers[0].situation
    to_come = view_of(_best_informed(offers), TYPICAL_MATCH, situation).grid.goals_to_come()
    home, away = (goals / share for goals, share in zip(to_come, rate_shares(situation), strict=True))
    return Rates(min(max(home, MIN_RATE), MAX_RATE), min(max(away, MIN_RATE), MAX_RATE))
