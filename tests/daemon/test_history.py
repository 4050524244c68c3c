"""`data update` and the daemon's ratings, against a local copy of the sites."""

import asyncio
import gzip
import json
import os
import threading
from datetime import date

import pytest
from aiohttp import web
from structlog.testing import capture_logs

from adapters.history.downloads import DataSettings, plan_downloads
from bot.daemon.ratings import LiveForecaster
from bot.settings import Settings
from quarterball.grid import Rates
from quarterball.journal import Kickoff, Result
from quarterball.registry import Registry
from tests.espn_server import Espn, until
from tests.feeds import Running, now
from tests.odds_servers import Server
from tests.play import at, snapshot
from tests.support import run, run_json


class Sites(Server):
    """Whichever season is asked for, it serves 2024/25."""

    redirects = False

    def routes(self):
        return {
            "/mmz4281/{season}/{name}": self._season,
            "/getLeagueData/EPL/{year}": self._xg,
            "/results.csv": self._nations,
        }

    async def _season(self, request):
        name = "E1.csv" if self.redirects else request.match_info["name"]
        return web.Response(body=(self.shared / "data/football-data/2425" / name).read_bytes())

    def _unpacked(self, name):
        return web.Response(body=gzip.decompress((self.shared / "data" / name).read_bytes()))

    async def _xg(self, request):
        assert request.headers["X-Requested-With"] == "XMLHttpRequest"
        return self._unpacked("understat/league/EPL/2024.json.gz")

    async def _nations(self, _):
        return self._unpacked("international/results.csv.gz")

    @property
    def settings(self):
        sites = "football_data", "understat", "openfootball", "internationals"
        return "[data]\nseasons = 1\n" + "".join(f'{site}_url = "{self.url}"\n' for site in sites)


@pytest.fixture
async def sites(shared):
    async with Sites(shared, None) as server:
        yield server


def test_what_each_competition_needs():
    def paths(slug):
        return {
            download.path
            for download in plan_downloads(DataSettings(seasons=2), Registry(), [slug], date(2027, 1, 4))
        }

    assert paths("eng.2") == {f"mmz4281/{s}/E{d}.csv" for s in ("2526", "2627") for d in "01"} | {
        "getLeagueData/EPL/2025",
        "getLeagueData/EPL/2026",
    }
    assert (paths("usa.1"), paths("fifa.world"), paths("xyz.1")) == ({"new/USA.csv"}, {"results.csv"}, set())
    assert paths("uefa.champions") >= {"2026-27/cl.txt", "2025-26/el.txt", "mmz4281/2627/N1.csv"}


async def test_files_are_cached_and_a_wrong_answer_replaces_none(sites, home):
    home.mkdir()
    (home / "settings.toml").write_text('competitions = ["eng.1"]\n' + sites.settings)

    async def update(code=0):
        done = await asyncio.to_thread(run, "data", "update", "--json", code=code)
        return [file["status"] for file in json.loads(done.stdout)["files"]]

    assert (await update(), await update(), len(sites.requests)) == (["downloaded"] * 3, ["cached"] * 3, 3)
    for path in home.rglob("*.csv"):
        os.utime(path, (0, 0))
    sites.redirects = True
    assert await update(code=1) == ["failed", "downloaded", "cached"]
    rated = run_json("ratings", "--competition", "eng.1")
    assert (rated["matches"], len(rated["teams"]), rated["teams"][0]["goals_above_xg"] is not None) == (
        932,
        20,
        True,
    )


@pytest.mark.parametrize("fault", [None, 403])
async def test_run_rates_from_what_it_downloads_or_says_that_it_cannot(shared, sites, home, tmp_path, fault):
    sites.fault = fault
    async with Espn(shared) as espn:
        settings = [
            'log_format = "json"\ntick_s = 0.05\ncompetitions = ["fifa.world"]',
            "polymarket.enabled = false\nkalshi.enabled = false",
            f'[espn]\nurl = "{espn.url}"\nin_play_poll_s = 0.05\npre_match_poll_s = 0.05',
        ]
        daemon = Running(tmp_path, "\n".join([*settings, sites.settings]))
        await daemon.start()
        try:
            (said,) = await until(lambda: daemon.logs("history_unavailable" if fault else "ratings_fitted"))
            polls = len(espn.requests)
            await until(lambda: len(espn.requests) > polls + 3)
        finally:
            await daemon.stop()
    recorded = b"".join(gzip.decompress(path.read_bytes()) for path in home.rglob("*.gz"))
    assert (b'"forecast"' in recorded, "market alone" in said.get("detail", "")) == (not fault, bool(fault))


async def test_a_result_and_its_closing_price_refit_the_ratings_and_no_quote_waits(monkeypatch):
    forecaster, fitting, release = (
        LiveForecaster(Settings(tick_s=0.01, data=DataSettings(enabled=False)), now),
        threading.Event(),
        threading.Event(),
    )
    fit = forecaster._fit

    def slowly(*arguments):
        fitting.set()
        release.wait(20)
        return fit(*arguments)

    monkeypatch.setattr(forecaster, "_fit", slowly)
    for week in range(1, 12):
        time = now() - (at(604_800 * week) - at(0))
        forecaster.learn(
            [
                Kickoff(time, str(week), Rates(2.6, 0.6)),
                Result(time, str(week), "eng.1", time, "Ash", "Elm", False, (1, 1)),
            ]
        )
    with capture_logs():
        task = asyncio.create_task(forecaster(None))
        await until(fitting.is_set)
        assert forecaster.forecasts([snapshot(-600)]) == []
        release.set()
        (forecast,) = await until(lambda: forecaster.forecasts([snapshot(-600)]))
        task.cancel()
    assert forecast.rates.home > 3 * forecast.rates.away
