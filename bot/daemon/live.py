"""The daemon and the recorder, wired to the real feeds."""

import asyncio
import hashlib
from collections.abc import Sequence
from pathlib import Path

import structlog

from adapters.alerts import Alerts
from adapters.feed import FeedContext
from adapters.recordings import Recorder
from adapters.streaming import first_to_end
from bot.daemon.clock import SteadyClock, ticker
from bot.daemon.core import Daemon, until_stopped
from bot.daemon.feeds import LoggedJoiner, open_feeds
from bot.daemon.journal import JournalWriter
from bot.daemon.logs import set_up_logs
from bot.daemon.publisher import Publisher
from bot.daemon.ratings import LiveForecaster
from bot.engine.events import RECORDING_VERSION, Header, Tick
from bot.settings import Settings, alert_urls, home, secrets
from bot.wiring import load_strategy, open_store
from quarterball.events import Event

log = structlog.get_logger()


async def run_live(settings: Settings, store_address: str | None) -> None:
    clock, urls = SteadyClock(), alert_urls()
    store = open_store(settings, store_address)
    try:
        set_up_logs(settings.log_format, clock, secrets(store_address))
        spill = home() / f"unwritten-{hashlib.sha256(store.name.encode()).hexdigest()[:8]}.json"
        recorder = Recorder(home() / "recordings" / f"{clock():%Y%m%dT%H%M%S}Z")
        strategy = load_strategy(settings.strategy.name)
        ratings = LiveForecaster(settings, clock)
        daemon = Daemon(
            settings, strategy, JournalWriter(store, spill), recorder, Alerts(urls, clock), clock, ratings
        )
        joiner = daemon.joiner
        context = FeedContext(
            clock, joiner.registry, settings.competitions, joiner.schedule, daemon.open_matches
        )
        feeds = open_feeds(settings, context)
        daemon.publisher = Publisher(feeds.mqtt) if feeds.mqtt else None
        log.info(
            "paper_trading",
            feeds=", ".join(feeds.by_name),
            journal=store.name,
            recording=str(recorder.folder),
            alert_targets=len(urls),
        )
        if settings.strategy.name == "value" and feeds.by_name.keys() <= {"espn"}:
            log.warning(
                "no_reference_feed",
                detail="`value` needs a sharper price than ESPN's, so it will give no signal",
            )
        await daemon.run([*feeds.by_name.values(), ratings, ticker(clock, settings.tick_s)])
    finally:
        await store.close()


async def record_live(settings: Settings, folder: Path | None, seconds: float | None) -> tuple[Path, int]:
    """Events are saved as they came, so that a replay joins them with whatever aliases there are by then."""
    clock, joiner, count = SteadyClock(), LoggedJoiner(settings), 0
    set_up_logs(settings.log_format, clock, secrets())
    feeds = open_feeds(settings, FeedContext(clock, joiner.registry, settings.competitions, joiner.schedule))
    recorder = Recorder(folder or home() / "feeds" / f"{clock():%Y%m%dT%H%M%S}Z")

    async def emit(events: Sequence[Event]) -> None:
        nonlocal count
        if not events:
            return
        recorder.write(events)
        joiner.join(events)  # the odds feeds are paced by the schedule
        if isinstance(events[0], Tick):
            joiner.log_unmatched(events[0].received)
        else:
            count += len(events)

    try:
        recorder.write([Header(clock(), RECORDING_VERSION)])
        log.info("recording", feeds=", ".join(feeds.by_name), folder=str(recorder.folder))
        running = [feed(emit) for feed in (*feeds.by_name.values(), ticker(clock, settings.tick_s))]
        await first_to_end(*running, until_stopped(), *([asyncio.sleep(seconds)] if seconds else []))
    finally:
        recorder.close()
    return recorder.folder, count
