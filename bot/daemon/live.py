"""The daemon, wired to the real feeds."""

import hashlib

import structlog

from adapters.alerts import Alerts
from adapters.espn.poller import EspnFeed
from adapters.recordings import Recorder
from bot.daemon.clock import SteadyClock, ticker
from bot.daemon.core import Daemon
from bot.daemon.journal import JournalWriter
from bot.daemon.logs import set_up_logs
from bot.settings import Settings, alert_urls, home, passwords_in, store_password
from bot.wiring import load_strategy, open_store
from quarterball.books import Role

log = structlog.get_logger()


async def run_live(settings: Settings, store_address: str | None) -> None:
    clock, urls = SteadyClock(), alert_urls()
    store = open_store(settings, store_address)
    try:
        set_up_logs(
            settings.log_format, clock, [*urls, store_password() or "", *passwords_in(store_address or "")]
        )
        spill = home() / f"unwritten-{hashlib.sha256(store.name.encode()).hexdigest()[:8]}.json"
        recorder = Recorder(home() / "recordings" / f"{clock():%Y%m%dT%H%M%S}Z")
        strategy = load_strategy(settings.strategy.name)
        daemon = Daemon(settings, strategy, JournalWriter(store, spill), recorder, Alerts(urls, clock), clock)
        log.info("paper_trading", journal=store.name, recording=str(recorder.folder), alert_targets=len(urls))
        if settings.strategy.name == "value" and settings.book("draftkings").role != Role.REFERENCE:
            log.warning(
                "no_reference_feed",
                detail="ESPN carries one bookmaker and `value` needs a sharper one to compare it with, "
                "so it will follow and record matches but give no signal",
            )
        await daemon.run(
            [EspnFeed(settings.espn, clock, daemon.open_matches), ticker(clock, settings.tick_s)]
        )
    finally:
        await store.close()
