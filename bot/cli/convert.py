"""The `convert` command."""

import sys
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter, validators

from adapters.parsing import Conversion
from bot.cli.output import Config, Json, warn
from bot.settings import load_settings
from quarterball.errors import InputError
from quarterball.events import Event
from quarterball.journal import ENCODER

_MODULES = {
    "espn": "adapters.espn.parse",
    "polymarket": "adapters.polymarket.convert",
    "kalshi": "adapters.kalshi.convert",
    "the-odds-api": "adapters.the_odds_api.parse",
    "betfair": "adapters.betfair.convert",
}


def convert(
    source: Literal["espn", "polymarket", "kalshi", "the-odds-api", "betfair"],
    /,
    *files: Path,
    received: datetime | None = None,
    summary: Path | None = None,
    lag: Annotated[float, Parameter(validator=validators.Number(gte=0, lte=3600))] = 50,
    config: Config = None,
    json: Json = True,
) -> None:
    """Turn a feed's saved responses into events, as JSON Lines.

    Parameters
    ----------
    source
        The feed that they came from.
    files
        Its responses or stream files, plain or compressed.
    received
        When they were fetched (UTC). By default it is estimated from the times that they hold.
    summary
        A finished match's ESPN summary. That match is rebuilt, with the prices in the files.
    lag
        The seconds by which a rebuilt match's score comes late.
    json
        The output is always JSON Lines.
    """
    if not files:
        raise InputError(f"name at least one saved {source} response")
    if received:
        received = received.astimezone(UTC) if received.tzinfo else received.replace(tzinfo=UTC)
    failures = []

    def fail(problem: str) -> None:
        failures.append(problem)
        warn(problem, label="error")

    job = Conversion(list(files), load_settings(config).known(), received, warn, fail)
    events: Iterable[Event] = import_module(_MODULES[source]).convert(job)
    if summary:
        from bot.research.rebuild import rebuild_match

        events = rebuild_match(summary, timedelta(seconds=lag), events, job)
    remaining = iter(events)
    while batch := list(islice(remaining, 1000)):
        sys.stdout.buffer.write(ENCODER.encode_lines(batch))
    if failures:
        sys.exit(1)
