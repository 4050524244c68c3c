"""Running a feed in this process, or the daemon in another, and watching what it says."""

import asyncio
import contextlib
import json
import signal
import subprocess
from datetime import UTC, datetime

import pytest
from structlog.testing import capture_logs

from adapters.feed import FeedContext
from quarterball.events import Quote
from quarterball.registry import Registry
from tests.espn_server import until
from tests.support import COMMAND


def now():
    return datetime.now(UTC)


def context(competitions=("fifa.world",), schedule=(), open_matches=None):
    return FeedContext(now, Registry(), competitions, lambda: schedule, lambda: open_matches or {})


class Seen:
    def __init__(self, logs):
        self.events, self.logs = [], logs

    def states(self, feed):
        return [log["event"] for log in self.logs if log["feed"] == feed]

    def quote(self, market="1x2", line=None):
        found = (
            e for e in reversed(self.events) if isinstance(e, Quote) and (e.market, e.line) == (market, line)
        )
        return next(found, None)


@contextlib.asynccontextmanager
async def running(feed):
    async def emit(batch):
        seen.events.extend(batch)

    with capture_logs() as logs:
        seen, task = Seen(logs), asyncio.create_task(feed(emit))
        try:
            yield seen
        finally:
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task


class Running:
    def __init__(self, folder, settings):
        self.config, self.log_file = folder / "settings.toml", folder / "log"
        self.config.write_text(settings)
        self.process = None

    async def start(self, *options):
        starts = len(self.logs("started"))
        with self.log_file.open("a") as log:
            command = [COMMAND, "run", "--config", self.config, *options]
            self.process = await asyncio.create_subprocess_exec(
                *command, stderr=log, stdout=subprocess.DEVNULL
            )
        await until(lambda: len(self.logs("started")) > starts)

    async def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        assert await asyncio.wait_for(self.process.wait(), 20) == (0 if how == signal.SIGTERM else -how)

    def logs(self, event=None):
        lines = self.log_file.read_text().splitlines(keepends=True) if self.log_file.exists() else []
        logs = [json.loads(line) for line in lines if line.endswith("\n")]
        return [log for log in logs if event in (None, log["event"])]
