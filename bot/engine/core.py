"""The engine. Its only clock is the events' `received`."""

import math
from collections import Counter
from collections.abc import Callable
from copy import deepcopy
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from bot.engine import broker
from bot.engine.closing import in_play_clv, pre_match_clv
from bot.engine.desk import Desk
from bot.engine.events import EngineEvent, Forecast, Reload
from bot.engine.settings import EngineSettings
from quarterball.events import CALLED_OFF, Phase, Quote, Snapshot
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

    def handle(self, event: EngineEvent) -> list[Entry]:
        """The entries that an event causes. An error is reported, and costs only that event."""
        self._entries = []
        if event.received > self.now:
            self.now = event.received.astimezone(UTC)
            self._at = self.now.timestamp()
        try:
            if isinstance(event, Snapshot):
                self._on_snapshot(event)
            elif isinstance(event, Quote):
                self._on_quote(event)
            elif isinstance(event, Forecast):
                desk = self._desk_for_event(event.match)
                desk.state.forecast = event.rates
                self._judge_standing(desk)
            elif isinstance(event, Reload):
                self._store_up = event.store_up
                self._load(event.ledger)
            if self._at >= self._next_sweep:
                self._sweep()
        except Exception as error:
            self._on_error(getattr(event, "match", "the clock"), error)
        return self._entries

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

    def _desk_for_event(self, match: str) -> Desk:
        desk = self._desk(match)
        desk.last_event_at = self._at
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

    def _on_snapshot(self, snapshot: Snapshot) -> None:
        desk = self._desk_for_event(snapshot.match)
        if desk.state.is_outdated(snapshot):
            return
        is_first = desk.state.snapshot is None
        incident = desk.state.update(snapshot, self._at)
        self._start_if_due(desk)
        if incident:
            desk.note_incident(self._at)
        if snapshot.phase == Phase.FULL_TIME and self._is_news(desk):
            self._record_result(snapshot)
        self._review_bets(desk)
        if is_first:
            self._judge_standing(desk)

    def _on_quote(self, quote: Quote) -> None:
        desk = self._desk_for_event(quote.match)
        self._start_if_due(desk)
        offers = desk.take_quote(quote, self._at)
        if not offers or not self._is_news(desk):
            return
        self._review_bets(desk)
        for offer in offers:
            self._judge(desk, offer)
        for bet in self.ledger.open_bets(desk.match):
            if bet.fill and not bet.clv and bet.signal.in_play and desk.state.in_play(self._at):
                self._emit(in_play_clv(bet, desk, offers[0], self.settings, self.now))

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
            if settlement := settle(bet, snapshot, self.settings.book(bet.signal.book), self.now):
                if not bet.clv:
                    score = None if settlement.status == Status.VOID else snapshot.score
                    self._emit(
                        clv_at_result(bet, score, self.now) if score else no_clv(bet, "void", self.now)
                    )
                self._emit(settlement)
                settled = True
        if settled:
            for stop in tripped_stops(
                self.ledger, self.settings.risk, self.now, ZoneInfo(self.settings.timezone)
            ):
                self._emit(stop)

    def _judge_standing(self, desk: Desk) -> None:
        # In play only a new quote is judged: an old one cannot show that the score still holds.
        if not desk.started and self._is_news(desk):
            for offer in desk.standing(self._at):
                self._judge(desk, offer)

    def _judge(self, desk: Desk, offer: Offer) -> None:
        verdict = desk.judge(offer, self._strategy, self._at, lambda error: self._on_error(desk.match, error))
        for bet in self.ledger.open_bets(desk.match):
            if not bet.fill:
                bets, min_stake = self.ledger.bets(desk.match), self.settings.risk.min_stake
                self._emit(broker.confirm(bet, offer, verdict, bets, min_stake, self.now))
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
