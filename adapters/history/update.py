"""Downloading history files. One replaces its cached copy only once it reads as what was asked for."""

import asyncio
import os
import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, NamedTuple

from adapters.feed import FeedError, FeedState
from adapters.history.downloads import DataSettings, Download
from adapters.history.read import read_history
from adapters.http import Http
from quarterball.errors import InputError
from quarterball.registry import NATIONAL, Registry


class Outcome(NamedTuple):
    name: str
    status: Literal["downloaded", "cached", "absent", "failed"]
    detail: str = ""


async def update(
    planned: Sequence[Download],
    folder: Path,
    settings: DataSettings,
    registry: Registry,
    on_done: Callable[[Outcome], None] = lambda _: None,
) -> list[Outcome]:
    """The sites are read side by side, and each a file at a time."""
    http, outcomes = Http("data", settings), []
    http.session.headers["X-Requested-With"] = "XMLHttpRequest"  # Understat gives its data only with this

    async def read_site(base: str) -> None:
        refusal: FeedError | None = None
        for download in (download for download in planned if download.base == base):
            outcome = Outcome(download.name, "cached")
            try:
                if not _is_fresh(folder / download.name, download, settings):
                    if refusal:
                        raise refusal  # a site that is down, or says no, is not asked again and again
                    content = await http.get(base, download.path, {}, bytes)
                    outcome = await asyncio.to_thread(_keep, content, download, folder, registry)
            except FeedError as error:
                is_missing = error.status in (300, 404)
                refusal = None if is_missing or error.state == FeedState.MALFORMED else error
                is_absent = is_missing and download.may_be_absent
                outcome = Outcome(
                    download.name,
                    "absent" if is_absent else "failed",
                    "not published" if is_absent else str(error),
                )
            except (InputError, OSError) as error:
                outcome = Outcome(download.name, "failed", str(error))
            outcomes.append(outcome)
            on_done(outcome)

    async with http.session:
        await asyncio.gather(*map(read_site, dict.fromkeys(download.base for download in planned)))
    return sorted(outcomes)


def _is_fresh(path: Path, download: Download, settings: DataSettings) -> bool:
    if not path.exists():
        return False
    saved = path.stat().st_mtime
    return (
        datetime.fromtimestamp(saved, UTC).date() >= download.final_from
        or time.time() - saved < settings.refresh_s / 2
    )


def _keep(content: bytes, download: Download, folder: Path, registry: Registry) -> Outcome:
    path = folder / download.name
    draft = path.with_name(f".{os.getpid()}-{path.name}")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        draft.write_bytes(content)
        history = read_history(draft, registry, download.competition)
        # A season that is not published yet has been seen to redirect to another division's file.
        if download.competition != NATIONAL and {row.competition for row in history.rows} != {
            download.competition
        }:
            raise InputError(f"it does not hold the matches of {download.competition}")
        draft.replace(path)
    except InputError as error:
        raise InputError(str(error).removeprefix(f"{draft}: ")) from None
    finally:
        draft.unlink(missing_ok=True)
    played = len(history.rows) - history.unplayed
    return Outcome(
        download.name,
        "downloaded",
        f"{played} results, {history.unplayed} unplayed, {len(history.junk)} junk cells",
    )
