"""The guard against the late score feed: prices that move further than the known match explains."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from quarterball.grid import Rates
from quarterball.implied import Target, fit_grid
from quarterball.inplay import Situation, in_play_grid
from quarterball.match import MatchState, Offer, OfferKey
from strategies.offers import carry
from strategies.settings import GuardSettings

_WINDOW_S = 60  # a goal may reach a streamed price in many small steps
_MODEL_ERROR = 0.25  # the share of an expected move by which the model may be out
_GOAL_SIZED = 2.5  # times `max_move`: beyond what books ordinarily disagree by
_WITNESS_AFTER_S = 10


@dataclass(slots=True)
class _Track:
    agreed: deque[Offer] = field(default_factory=deque)  # recent offers that the match explained
    moved: Offer | None = None  # the offer that made the jump now blocking the match
    latest: Offer | None = None
    since: float = 0.0
    gap: float = 0.0

    def accept(self) -> None:
        assert self.latest
        self.agreed, self.moved = deque([self.latest]), None


class MoveGuard:
    """Follows every book's markets in one match."""

    def __init__(self, guards: GuardSettings) -> None:
        self._guards = guards
        self._tracks: dict[OfferKey, _Track] = {}
        self._blocked_until = 0.0

    def blocks(self, now: float) -> bool:
        return now < self._blocked_until

    def start(self, closing: Iterable[Offer]) -> None:
        """Before kick-off a move is news, so the guard begins from the closing prices."""
        self._tracks = {offer.key: _Track(deque([offer]), latest=offer) for offer in closing}
        self._blocked_until = 0.0

    def observe(self, offer: Offer, rates: Rates, now: float) -> None:
        """Take in a readable offer that is newer than the latest incident."""
        limit = self._guards.max_move
        track = self._tracks.get(offer.key) or self._tracks.setdefault(offer.key, _Track())
        if track.moved and now >= track.since + self._guards.max_lag_s:
            track.accept()
        agreed = track.agreed
        while len(agreed) > 1 and agreed[1].time <= offer.time - _WINDOW_S:
            agreed.popleft()
        gap = self._gap(offer, track, rates, offer.situation)
        track.latest = offer
        if gap <= limit:
            if track.moved or not agreed or agreed[0].situation[:2] != offer.situation[:2]:
                track.accept()
            else:
                agreed.append(offer)
            if offer.is_reference and self.blocks(now):
                self._witness(offer)
        elif not track.moved or _gap_from(track.moved, offer, rates, offer.situation) > limit * _GOAL_SIZED:
            # A second jump restarts the wait, or the end of the first would swallow a new goal.
            track.moved, track.since, track.gap = offer, now, gap
        else:
            track.gap = max(track.gap, gap)
        if track.moved or self.blocks(now):
            self._update_block()

    def explain(self, state: MatchState, now: float) -> None:
        """After an incident: note the prices from before it, and release the moves that it explains."""
        state.old_prices = {key: {offer.quote.prices} for key, offer in state.offers.items()}
        situation = state.situation(now)
        for key, track in self._tracks.items():
            old = state.old_prices.setdefault(key, set())
            if track.moved and now < track.since + self._guards.max_lag_s:
                old.clear()  # this book saw the incident before the feed did
            old.update(offer.quote.prices for offer in track.agreed)
            if not (track.moved and track.latest and state.kickoff_rates):
                continue
            if self._gap(track.latest, track, state.kickoff_rates, situation) <= self._guards.max_move:
                bets, _ = carry(track.latest, state.kickoff_rates, situation)
                track.latest = track.latest._replace(situation=situation, payoffs=bets)
                track.accept()
        self._update_block()

    def _gap(self, offer: Offer, track: _Track, rates: Rates, situation: Situation) -> float:
        if track.agreed:
            return _gap_from(track.agreed[0], offer, rates, situation)
        # A new line has no past of its own, so it is held, more loosely, to the other markets'.
        grid = in_play_grid(rates, situation)
        others = [
            carry(other.agreed[-1], rates, situation) for other in self._tracks.values() if other.agreed
        ]
        if wanted := [Target(*pair) for bets, fair in others for pair in zip(bets, fair, strict=True)]:
            grid, _ = fit_grid(grid, wanted)
        expected = [chance.probability for chance in grid.chances(offer.payoffs)]
        return _distance(offer, expected) / _GOAL_SIZED

    def _witness(self, calm: Offer) -> None:
        """A reference that has since stood still shows that another book's modest move was no goal."""
        for track in self._tracks.values():
            if (
                track.moved
                and track.agreed
                and not track.moved.is_reference
                and track.gap <= self._guards.max_move * _GOAL_SIZED
                and calm.time >= track.since + _WITNESS_AFTER_S
            ):
                track.accept()

    def _update_block(self) -> None:
        ends = [track.since + self._guards.max_lag_s for track in self._tracks.values() if track.moved]
        self._blocked_until = max(ends, default=0.0)


def _distance(offer: Offer, expected: Iterable[float]) -> float:
    assert offer.reading
    return max([abs(p - e) - slack for p, slack, e in zip(*offer.reading, expected, strict=True)])


def _gap_from(earlier: Offer, offer: Offer, rates: Rates, situation: Situation) -> float:
    """How far an offer is from where the model would have taken an earlier one, in probability."""
    assert earlier.reading
    _, expected = carry(earlier, rates, situation)
    expected_move = max(_distance(earlier, expected), 0.0)
    return _distance(offer, expected) - _MODEL_ERROR * expected_move - max(earlier.reading.slack)
