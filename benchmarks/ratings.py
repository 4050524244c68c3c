"""Ratings and backtests, beside penaltyblog and FiveThirtyEight: python benchmarks/ratings.py DATA

Figures are for the top five leagues. The blend was tuned on 2016/17 to 2019/20. Intervals are 95%.
"""

import csv
import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

import numpy as np

from adapters.history.read import read_history
from quarterball.devig import devig
from quarterball.markets import Market
from quarterball.registry import Registry
from quarterball.scoring import log_loss, rps

DATA, SCRATCH = Path(sys.argv[1]), tempfile.TemporaryDirectory()
COUNTRIES = {
    "eng.1": ("E0", "E1"),
    "esp.1": ("SP1", "SP2"),
    "ger.1": ("D1", "D2"),
    "ita.1": ("I1", "I2"),
    "fra.1": ("F1", "F2"),
}
XG = DATA / "understat/derived/matches.csv.gz"
LATE = date(2023, 7, 1)


def files(first, last, divisions=None):
    divisions = divisions or [division for pair in COUNTRIES.values() for division in pair]
    return [DATA / f"football-data/{y}{y + 1}/{d}.csv" for y in range(first, last + 1) for d in divisions]


def top_rows(paths, start):
    return [
        r for path in paths for r in read_history(path).rows if r.day >= start and r.competition in COUNTRIES
    ]


def backtest(paths, start, *options, settings=""):
    out, config = Path(SCRATCH.name, "forecasts.csv"), Path(SCRATCH.name, "settings.toml")
    config.write_text(settings)
    command = [
        Path(sys.executable).with_name("quarterball"),
        "backtest",
        *paths,
        "--from",
        str(start),
        *options,
    ]
    began = time.perf_counter()
    done = subprocess.run(
        [*command, "--json", "--forecasts", out, "--config", config], capture_output=True, check=True
    )
    seconds = time.perf_counter() - began
    lines = list(csv.reader(out.read_text(encoding="utf-8").splitlines()))[1:]
    return json.loads(done.stdout), {tuple(line[:3]): list(map(float, line[3:])) for line in lines}, seconds


def key(row):
    return str(row.day), row.home, row.away


def outcomes(rows):
    return np.eye(3)[[1 - np.sign(row.score[0] - row.score[1]) for row in rows]]


def mean(values, form="+.4f"):
    reach = 1.96 * np.std(values) / np.sqrt(len(values))
    return f"{np.mean(values):{form}} ± {reach:{form[1:]}}"


def penaltyblog_weekly():
    """Its fits and its 1X2 alone, with no bets. A side that it has never seen has no forecast."""
    from penaltyblog.models import DixonColesGoalModel

    forecasts = {}
    for divisions in COUNTRIES.values():
        rows = [row for path in files(19, 24, divisions) for row in read_history(path).rows]
        for monday in sorted({row.day - timedelta(row.day.weekday()) for row in rows if row.day >= LATE}):
            past = [row for row in rows if row.day < monday]
            columns = zip(*((*row.score, row.home, row.away) for row in past), strict=True)
            weights = np.exp([-0.0019 * (monday - row.day).days for row in past])
            model = DixonColesGoalModel(*map(np.array, columns), weights=weights)
            model.fit()
            for row in (row for row in rows if 0 <= (row.day - monday).days < 7):
                if {row.home, row.away} <= set(model.teams):
                    forecasts[key(row)] = model.predict(row.home, row.away).home_draw_away
    return forecasts


def accuracy():
    paths, xg = files(19, 24), XG
    rows = top_rows(paths, LATE)
    won = outcomes(rows)
    close, early = (
        np.array([devig(row.odds(closing=late).benchmark(Market.MATCH_ODDS).prices) for row in rows])
        for late in (True, False)
    )
    began = time.perf_counter()
    runs = {"penaltyblog": penaltyblog_weekly()}
    peer_s = time.perf_counter() - began
    _, runs["dixon-coles"], our_s = backtest(paths, LATE, "--model", "dixon-coles")
    runs["dixon-coles-xg"] = backtest([*paths, xg], LATE, "--model", "dixon-coles-xg")[1]
    runs["blend"] = backtest(paths, LATE)[1]
    runs["blend, with Understat's xG"] = backtest([*paths, xg], LATE)[1]
    runs["blend, top divisions alone"] = backtest(
        files(19, 24, [pair[0] for pair in COUNTRIES.values()]), LATE
    )[1]
    print(f"2023/24 and 2024/25, n={len(rows)}: the close's RPS is {rps(close, won).mean():.4f}")
    for name, forecasts in runs.items():
        made = np.array([forecasts[key(row)] for row in rows])  # fails if any match has none
        print(f"  {name}: RPS {rps(made, won).mean():.4f}, gap {mean(rps(made, won) - rps(close, won))}")
    made = np.array([runs["blend"][key(row)] for row in rows])
    for weight in (0.05, 0.1, 0.25):
        added = log_loss(early + weight * (made - early), won) - log_loss(early, won)
        print(f"  log loss added to the early price by the blend at {weight}: {mean(added, '+.5f')}")
    print(
        f"backtest --model dixon-coles {our_s:.1f} s, penaltyblog {peer_s:.1f} s: {peer_s / our_s:.1f} times"
    )


def five_thirty_eight():
    registry, theirs = Registry(), {}
    leagues = {"2411": "eng.1", "1869": "esp.1", "1845": "ger.1", "1854": "ita.1", "1843": "fra.1"}
    for path in sorted((DATA / "fivethirtyeight").glob("*latest*")):
        for row in csv.DictReader(gzip.decompress(path.read_bytes()).decode().splitlines()):
            if (slug := leagues.get(row["league_id"])) and row["score1"] not in ("", "NA"):
                teams = (registry.identity(row[side], slug) for side in ("team1", "team2"))
                theirs[row["date"], *teams] = [float(row[name]) for name in ("prob1", "probtie", "prob2")]
    paths, start = files(16, 22), date(2020, 9, 1)

    def their_key(row):
        return str(row.day), *(registry.identity(team, row.competition) for team in (row.home, row.away))

    rows = [row for row in top_rows(paths, start) if their_key(row) in theirs]
    other = rps(np.array([theirs[their_key(row)] for row in rows]), outcomes(rows))
    print(f"2020/21 to 2022/23, n={len(rows)}: FiveThirtyEight's RPS is {other.mean():.4f}")
    for name, extra in (("blend", []), ("blend, with Understat's xG", [XG])):
        ours = backtest(paths + extra, start)[1]
        mine = rps(np.array([ours[key(row)] for row in rows]), outcomes(rows))
        print(f"  {name}: RPS {mine.mean():.4f}, difference {mean(mine - other)}")


def without_pinnacle(path):
    header, *rows = csv.reader(path.read_text("utf-8-sig", "replace").splitlines())
    kept = [n for n, name in enumerate(header) if not name.startswith(("PS", "P>", "P<", "PC", "PAH"))]
    copy = Path(SCRATCH.name, f"{path.parent.name}-{path.name}")
    with copy.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(
            [row[n] for n in kept] for row in (header, *rows) if len(row) >= len(header)
        )
    return copy


def value():
    paths = files(19, 24, [pair[0] for pair in COUNTRIES.values()])
    last = sorted(DATA.glob("football-data/2[3-5]2[4-6]/*.csv"))
    for name, chosen, start, options in (
        ("value, best price", paths, LATE, ()),
        ("value, best price, without Pinnacle", list(map(without_pinnacle, paths)), LATE, ()),
        ("value, Bet365", paths, LATE, ("--bet-at", "bet365")),
        ("model, best price", paths, LATE, ("--strategy", "model")),
        ("model, Bet365", paths, LATE, ("--strategy", "model", "--bet-at", "bet365")),
        ("value, best price, 2025/26, every league", last, date(2025, 7, 23), ()),
    ):
        report = backtest(chosen, start, *options)[0]
        flat = report["flat"]["all"]["all"]
        for label, own in (
            ("CLV", flat["clv"]),
            ("return", flat["roi"]),
            ("Kelly's CLV", report["summary"]["clv"]["pre_match"]),
        ):
            reach = "" if own["low"] is None else f" ({own['low']:+.1%} to {own['high']:+.1%})"
            print(f"{name}: {label} {own['mean']:+.1%}{reach}, n={own['bets']}")


os.environ["QUARTERBALL_HOME"] = SCRATCH.name
for study in (value, five_thirty_eight, accuracy):
    study()
