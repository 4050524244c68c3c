"""The `data` command."""

import asyncio
import sys
from typing import Literal

from adapters.history.downloads import plan_downloads
from adapters.history.update import update
from bot.cli.output import Config, Json, print_json, print_table, progress, warn
from bot.settings import home, load_settings


def data(action: Literal["update"], /, *competitions: str, config: Config = None, json: Json = False) -> None:
    """Download the results and odds that ratings are fitted on.

    Parameters
    ----------
    action
        `update` fetches what is missing or may have changed.
    competitions
        ESPN's slugs, such as eng.1. By default, `competitions` in the settings.
    """
    settings, folder = load_settings(config), home() / "history"
    registry, chosen = settings.known(), competitions or settings.competitions
    for slug in chosen:
        if not plan_downloads(settings.data, registry, [slug]):
            warn(f"{slug}: no source of history is known; give your own under [ratings.files]")
    planned = plan_downloads(settings.data, registry, chosen)
    with progress("Downloading", len(planned)) as advance:
        outcomes = asyncio.run(update(planned, folder, settings.data, registry, lambda _: advance(1)))
    if json:
        print_json({"folder": str(folder), "files": [outcome._asdict() for outcome in outcomes]})
    else:
        print_table(f"History in {folder}", ("File", "Status", "Detail"), outcomes, 3)
    if any(outcome.status == "failed" for outcome in outcomes):
        sys.exit(1)
