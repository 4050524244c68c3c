"""The `convert` command."""

import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from adapters.espn.parse import parse_file
from bot.cli.output import Config, Json, warn
from quarterball.errors import InputError
from quarterball.journal import ENCODER


def convert(
    source: Literal["espn"],
    /,
    *files: Path,
    received: datetime | None = None,
    config: Config = None,
    json: Json = True,
) -> None:
    """Turn a feed's saved responses into events, as JSON Lines.

    Parameters
    ----------
    source
        The feed that they came from.
    files
        Scoreboards or summaries, plain or gzipped.
    received
        When they were fetched (UTC). By default it is estimated from each match's clock.
    json
        The output is always JSON Lines.
    """
    if config:
        from bot.settings import load_settings

        load_settings(config)  # no setting applies here, but a mistake in the file should not pass unseen
    if not files:
        raise InputError(f"name at least one saved {source} response")
    if received:
        received = received.astimezone(UTC) if received.tzinfo else received.replace(tzinfo=UTC)
    failed = 0
    for file in files:
        try:
            parsed = parse_file(file, received)
        except InputError as error:
            warn(str(error), label="error")
            failed += 1
            continue
        for problem in parsed.problems if parsed.listed else ["it lists no matches"]:
            warn(f"{file}: {problem}")
        sys.stdout.buffer.write(ENCODER.encode_lines(sorted(parsed.events, key=lambda event: event.received)))
    if failed:
        sys.exit(1)
