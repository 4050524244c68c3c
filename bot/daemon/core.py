"""The daemon: each event is recorded, handled, journalled, and only then announced."""

import asyncio
import contextlib
import signal
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import cast

import structlog
from msgspec import structs

from adapters.alerts import Alerts
from adapters.feed import Feed
from adapters.recordings import Recorder
from bot.daemon.feeds import LoggedJoiner
from bot.daemon.journal import JournalWriter
from bot.daemon.narrator import Narrator
from bot.daemon.publisher import Publisher
from bot.engine.core import Engine
from bot.engine.events import RECORDING_VERSION, EngineEvent, Opening, Reload, Tick, moments
from bot.forecaster import Forecaster
from bot.settings import Settings
from quarterball.events import Event, Listing
from quarterball.journal import without_signals
from risk.ledger import Ledger
from risk.staking import bankroll
from strategies.view import Strategy

_QUEUE_BATCHES = 1  # so that a backlog waits at its feed, which keeps only the newest prices
_INSTANT = timedelta(microseconds=1)

log = structlog.get_logger()


class Daemon:
    engine: Engine

    def __init__(
        self,
        settings: Settings,
        strategy: Strategy,
        journal: JournalWriter,
        recorder: Recorder | None,
        alerts: Alerts,
        clock: Callable[[], datetime],
        forecaster: Forecaster | None = None,
    ) -> None:
        self.events = 0
        self.joiner = LoggedJoiner(settings)
        self.publisher: Publisher | None = None
        self._settings, self._strategy, self._clock = settings, strategy, clock
        self._journal, self._recorder, self._alerts = journal, recorder, alerts
        self._narrator = Narrator(alerts, settings.odds_format, settings.timezone)
        self._forecaster = forecaster or Forecaster(settings)
        self._queue: asyncio.Queue[Sequence[Event] | None] = asyncio.Queue(_QUEUE_BATCHES)
        self._unrecorded: list[Event] = []
        self._recording_failed = False

    def open_matches(self) -> dict[str, str]:
        return {match: signal.competition for match, signal in self.engine.ledger.open_matches.items()}

    async def run(self, feeds: Sequence[Feed]) -> None:
        """Until SIGTERM or SIGINT, or until a feed ends. What is already queued is finished first."""
        stopped = asyncio.ensure_future(until_stopped())
        await self._open()
        self._alerts.start()
        consumer = asyncio.create_task(self._consume())
        producers = [asyncio.ensure_future(feed(self._queue.put)) for feed in feeds]
        producers.append(stopped)
        try:
            done, _ = await asyncio.wait([consumer, *producers], return_when=asyncio.FIRST_COMPLETED)
            for producer in producers:
                producer.cancel()
            await asyncio.wait(producers)
            if not consumer.done():
                await self._queue.put(None)
            for task in (consumer, *done):
                await task
            await self._check_store()
        finally:
            await self._alerts.close()
            if self._recorder:
                self._recorder.close()
        log.info("stopped", bankroll=str(bankroll(self._settings.risk, self.engine.ledger)))

    async def _open(self) -> None:
        """The bankroll, the open bets and the stops are back before any feed starts."""
        await self._journal.open()
        settings, now = self._settings.engine, self._clock()
        ledger = Ledger.of(self._journal.entries).recent(now)
        self._forecaster.learn(self._journal.entries)
        self.engine = Engine(settings, self._strategy, ledger, self._narrator.error)
        for match, bet in ledger.open_matches.items():
            self.joiner.remember(match, Listing(bet.competition, bet.kickoff, bet.home, bet.away), now)
        self._unrecorded.append(Opening(now, RECORDING_VERSION, settings, ledger))
        await self._handle(Tick(now))
        self._record()
        log.info(
            "started",
            strategy=settings.strategy.name,
            bankroll=str(bankroll(settings.risk, ledger)),
            open_bets=sum(len(ledger.open_bets(match)) for match in ledger.open_matches),
            bet_at="every book, since bet_at is not set"
            if settings.bet_at is None
            else ", ".join(settings.bet_at),
        )
        if stop := ledger.stopped(now):
            log.warning("stop", reason=str(stop), detail="still in force")

    async def _consume(self) -> None:
        while (batch := await self._queue.get()) is not None:
            for arrived in moments(cast(Sequence[EngineEvent], batch)):
                if not (moment := self._prepared(arrived)):
                    continue
                await self._handle(*moment)
                if any(isinstance(event, Tick) for event in moment):
                    await self._on_tick()
            self._record()

    def _prepared(self, arrived: list[EngineEvent]) -> list[EngineEvent]:
        moment: list[EngineEvent] = []
        with self._guarded("joining fixtures"):
            moment = self.joiner.join(arrived)
        # Each moment has a time of its own, so that a replay finds the same ones in the same order.
        if moment and moment[0].received <= self.engine.now:
            moment = [structs.replace(event, received=self.engine.now + _INSTANT) for event in moment]
        with self._guarded("ratings"):
            moment += self._forecaster.forecasts(moment)
        return moment

    @contextlib.contextmanager
    def _guarded(self, place: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._narrator.error(place, error)

    async def _on_tick(self) -> None:
        await self._check_store()
        with self._guarded("reporting"):
            self._narrator.statuses(self.engine)
            self.joiner.log_unmatched(self.engine.now)
            if self.publisher:
                self.publisher.prices(self.engine)

    async def _handle(self, *moment: EngineEvent) -> None:
        self.events += len(moment)
        self._unrecorded += moment
        if not (entries := self.engine.handle(*moment)):
            return
        self._record()
        self._forecaster.learn(entries)
        is_written = await self._journal.write(entries)
        entries = entries if is_written else without_signals(entries)
        self._narrator.entries(entries, self.engine)
        if self.publisher:
            self.publisher.entries(entries)
        if not is_written:
            await self._reload()

    async def _check_store(self) -> None:
        if not await self._journal.check():
            await self._reload()

    async def _reload(self) -> None:
        now = self.engine.now
        await self._handle(Reload(now, Ledger.of(self._journal.entries).recent(now), self._journal.store_up))
        self._record()

    def _record(self) -> None:
        events, self._unrecorded = self._unrecorded, []
        if not (events and self._recorder):
            return
        try:
            self._recorder.write(events)
            self._recording_failed = False
        except OSError as error:
            if not self._recording_failed:
                log.error("recording_failed", detail=f"{error}; this run will not replay exactly")
            self._recording_failed = True


async def until_stopped() -> None:
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        with contextlib.suppress(NotImplementedError):  # Windows raises KeyboardInterrupt instead
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
    await stop.wait()
