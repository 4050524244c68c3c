"""The engine. Its only clock is the events' `received`."""

import math
from collections import Counter
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import ParamSpec
from zoneinfo import ZoneInfo

from bot.engine import broker
from bot.engine.closing import in_play_clv, pre_match_clv
from bot.engine.desk import Desk
from bot.engine.events import EngineEvent, Forecast, Reload
from bot.engine.settings import EngineSettings
from quarterball.events import CALLED_OFF, Phase, Quote, Snapshot, Witness
from quarterball.grid import Rates
from quarterball.journal import Entry, Kickoff, Result, Status
from quarterball.match import Offer
from quarterball.proposals import Candidate, Reason
from risk.clv import clv_at_result, no_clv
from risk.ledger import Ledger
from risk.settlement import settle
from risk.staking import KellyStaker, Staker
from risk.stops import tripped_stops
from strategies.view import Strategy

_SWEEP_S = 5
_FORGET_FINISHED_S = 600
_FORGET_SILENT_S = 6 * 3600

_P = ParamSpec("_P")


@dataclass(slots=True)
class _News:
    """What one moment says of one match."""

    snapshots: list[Snapshot]
    quotes: list[Quote]
    witnesses: list[Witness]
    forecast: Rates | None = None


class Engine:
    def __init__(
        self,
        settings: EngineSettings,
        strategy: Strategy,
        ledger: Ledger,
        on_error: Callable[[str, Exception], None],
        staker: Staker | None = None,
    ) -> None:
        self.settings = settings
        self.desks: dict[str, Desk] = {}
        self.refusals: Counter[Reason] = Counter()
        self.now = datetime.fromtimestamp(0, UTC)
        self._at = 0.0
        self._next_sweep = 0.0
        self._strategy, self._on_error = strategy, on_error
        self._staker = staker or KellyStaker(settings.risk)
        self._store_up = True
        self._entries: list[Entry] = []
        self._load(ledger)

    def handle(self, *moment: EngineEvent) -> list[Entry]:
        """The entries caused by events that arrived together. An error costs only its event or match.

        All are taken in before any is judged, or a new price would be set against one that it replaces.
        """
        self._entries = []
        if moment[0].received > self.now:
            self.now = moment[0].received.astimezone(UTC)
            self._at = self.now.timestamp()
        if self._at >= self._next_sweep:
            self._guarded("the clock", self._sweep)
        news: dict[str, _News] = {}
        for event in moment:
            if isinstance(event, Reload):
                self._store_up = event.store_up
                self._load(event.ledger)
                self._check_stops()  # another writer's losses count too
            elif isinstance(event, Snapshot | Quote | Witness | Forecast):
                told = news.get(event.match) or news.setdefault(event.match, _News([], [], []))
                if isinstance(event, Snapshot):
                    told.snapshots.append(event)
                elif isinstance(event, Quote):
                    told.quotes.append(event)
                elif isinstance(event, Witness):
                    told.witnesses.append(event)
                else:
                    told.forecast = event.rates
        for match, told in news.items():
            self._guarded(match, self._take_in, match, told)
        return self._entries

    def _guarded(self, place: str, step: Callable[_P, object], *args: _P.args, **kwargs: _P.kwargs) -> None:
        try:
            step(*args, **kwargs)
        except Exception as error:
            self._on_error(place, error)

    def _load(self, ledger: Ledger) -> None:
        self.ledger = deepcopy(ledger)  # the event that brought it stays as it was
        for match in ledger.open_matches:
            self._desk(match)

    def _emit(self, entry: Entry | None) -> None:
        if entry:
            self.ledger.apply(entry)
            self._entries.append(entry)

    def _desk(self, match: str) -> Desk:
        if not (desk := self.desks.get(match)):
            record = self.ledger.matches.get(match)
            journalled_until = record.last_entry.timestamp() if record else -math.inf
            desk = self.desks[match] = Desk(match, self.settings, journalled_until)
        return desk

    def _is_news(self, desk: Desk) -> bool:
        return self._at > desk.journalled_until

    def _sweep(self) -> None:
        self._next_sweep = self._at + _SWEEP_S
        for desk in list(self.desks.values()):
            self._start_if_due(desk)
            if desk.match in self.ledger.open_matches:
                self._review_bets(desk)
            elif (idle_s := self._at - desk.last_event_at) > _FORGET_FINISHED_S:
                snapshot = desk.state.snapshot
                finished = snapshot is not None and snapshot.phase in (Phase.FULL_TIME, *CALLED_OFF)
                awaited = snapshot is not None and self._at < desk.state.kickoff + _FORGET_SILENT_S
                if finished or (idle_s > _FORGET_SILENT_S and not awaited):
                    del self.desks[desk.match]
                    self.ledger = self.ledger.recent(self.now)

    def _take_in(self, match: str, told: _News) -> None:
        desk = self._desk(match)
        desk.last_event_at = self._at
        newly_priced = told.forecast is not None or desk.state.snapshot is None
        desk.state.forecast = told.forecast or desk.state.forecast
        for snapshot in told.snapshots:
            self._on_snapshot(desk, snapshot)
        for witness in told.witnesses:
            desk.state.witness(witness.source, sum(witness.score), self._at)
        self._start_if_due(desk)
        offers = desk.take_quotes(told.quotes, self._at, partial(self._on_error, match))
        if not self._is_news(desk):
            return
        self._review_bets(desk)
        # In play only new quotes are judged: an old one cannot show that the score still holds.
        if newly_priced and desk.state.snapshot and not desk.started:
            offers = list({offer.key: offer for offer in (*offers, *desk.standing(self._at))}.values())
        if told.quotes:
            self._follow_bets(desk)
        for offer in offers:
            self._judge(desk, offer)

    def _on_snapshot(self, desk: Desk, snapshot: Snapshot) -> None:
        record, is_over = self.ledger.matches.get(desk.match), snapshot.phase == Phase.FULL_TIME
        # The journal remembers that a match ended, when a cache serves an old page long after.
        ended = record is not None and record.result is not None and self._is_news(desk)
        if desk.state.is_outdated(snapshot) or (ended and not is_over):
            return
        incident = desk.state.update(snapshot, self._at)
        self._start_if_due(desk)
        if incident:
            desk.note_incident(self._at)
        if is_over and self._is_news(desk):
            self._record_result(snapshot)

    def _follow_bets(self, desk: Desk) -> None:
        """New quotes may confirm a fill, or give a bet its CLV."""
        for bet in self.ledger.open_bets(desk.match):
            if not bet.fill:
                if offer := broker.confirmed_offer(bet, desk):
                    bets, min_stake = self.ledger.bets(desk.match), self.settings.risk.min_stake
                    self._emit(broker.fill(bet, self._verdict(desk, offer), bets, min_stake, self.now))
            elif not bet.clv and bet.signal.in_play and desk.state.in_play(self._at):
                self._emit(in_play_clv(bet, desk, self.settings, self.now))

    def _start_if_due(self, desk: Desk) -> None:
        in_play = desk.state.in_play(self._at)
        if in_play and not desk.started:
            record = self.ledger.matches.get(desk.match)
            rates = desk.start(record.kickoff_rates if record else None)
            if rates and self._is_news(desk):
                self._emit(Kickoff(self.now, desk.match, rates))
        desk.started = in_play  # a delay announced late takes the start back

    def _record_result(self, match: Snapshot) -> None:
        record = self.ledger.matches.get(match.match)
        if match.score is not None and not match.disputed and match.score != (record and record.result):
            fixture = match.competition, match.kickoff, match.home, match.away, bool(match.neutral)
            self._emit(Result(self.now, match.match, *fixture, match.score))

    def _review_bets(self, desk: Desk) -> None:
        """Bring each bet into line with the match. Doing so again changes nothing."""
        if desk.match not in self.ledger.matches or not self._is_news(desk):
            return
        snapshot, settled = desk.state.snapshot, False
        for bet in self.ledger.bets(desk.match):
            if bet.is_open and not bet.fill:
                self._emit(broker.withdraw(bet, desk, self.now))
            if not bet.fill or snapshot is None:
                continue
            closed = desk.started or snapshot.phase in (Phase.FULL_TIME, Phase.ABANDONED)
            if not bet.clv and not bet.signal.in_play and closed:
                self._emit(pre_match_clv(bet, desk, self.settings, self.now))
            if settlement := settle(bet, desk.state, self.settings.book(bet.signal.book), self.now):
                if not bet.clv:
                    score = None if settlement.status == Status.VOID else snapshot.score
                    self._emit(
                        clv_at_result(bet, score, self.now) if score else no_clv(bet, "void", self.now)
                    )
                self._emit(settlement)
                settled = True
        if settled:
            self._check_stops()

    def _check_stops(self) -> None:
        for stop in tripped_stops(
            self.ledger, self.settings.risk, self.now, ZoneInfo(self.settings.timezone)
        ):
            self._emit(stop)

    def _verdict(self, desk: Desk, offer: Offer) -> list[Candidate] | Reason:
        return desk.judge(offer, self._strategy, self._at, partial(self._on_error, desk.match))

    def _judge(self, desk: Desk, offer: Offer) -> None:
        verdict = self._verdict(desk, offer)
        refusal: Reason | None
        if isinstance(verdict, Reason):
            refusal = verdict
        else:
            refusals = [self._signal(desk, offer, candidate) for candidate in verdict]
            refusal = refusals[0] if all(refusals) else None
        desk.verdicts[offer.key] = refusal
        if refusal:
            self.refusals[refusal] += 1

    def _signal(self, desk: Desk, offer: Offer, candidate: Candidate) -> Reason | None:
        if not self._store_up:
            return Reason.STORE_DOWN
        bets = self.ledger.bets(desk.match)
        if broker.recently_missed(candidate, bets, self.settings.paper.retry_after_s, self.now):
            return Reason.RECENTLY_MISSED
        stake = self._staker.stake(candidate, desk.match, self.ledger, self.now)
        if isinstance(stake, Reason):
            return stake
        signal = broker.write_signal(desk, offer, candidate, stake, bets, self.settings, self.now)
        self._emit(signal)
        if not signal.in_play:
            self._emit(broker.fill_at_once(signal))
        return None
