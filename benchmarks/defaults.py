"""The evidence behind the pricing defaults: python benchmarks/defaults.py FOOTBALL_DATA_FOLDER

Each choice is made on seasons up to 2022/23 and judged on 2023/24 and 2024/25. Intervals are 95%.
"""

import csv
import sys
from datetime import timedelta
from functools import cache
from pathlib import Path

import numpy as np

from adapters.history.read import read_history
from quarterball.devig import DevigMethod, devig, margin
from quarterball.grid import DEFAULT_RHO, dixon_coles
from quarterball.implied import fit_grid, fit_rates, targets
from quarterball.markets import Market
from quarterball.ratings import FitSettings, Fitter, Model, fit_ratings

FOLDER = Path(sys.argv[1])
EARLY = [f"{year}{year + 1}" for year in range(12, 23)]
LATE = ["2324", "2425"]
TOP_FIVE = ["E0", "SP1", "I1", "D1", "F1"]


def mean(values, digits=5):
    return f"{np.mean(values):+.{digits}f} ± {1.96 * np.std(values) / np.sqrt(len(values)):.{digits}f}"


def rows(seasons, columns, division="*"):
    """Each match that has all these numeric columns, with them."""
    for path in sorted(path for season in seasons for path in (FOLDER / season).glob(f"{division}.csv")):
        for row in csv.DictReader(path.read_text("utf-8-sig", "replace").splitlines()):
            try:
                numbers = [float(row[column]) for column in columns]
            except (KeyError, TypeError, ValueError):
                continue
            if row["FTR"] and min(n for n, c in zip(numbers, columns, strict=True) if c != "AHCh") > 1:
                yield row, numbers


def devig_methods():
    print("De-vig: log loss of the closing 1X2, less multiplicative's")
    for book in ("PSC", "B365C"):
        for label, seasons in (("early", EARLY), ("late", LATE)):
            books = [("HDA".index(r["FTR"]), p) for r, p in rows(seasons, [book + s for s in "HDA"])]
            loss = {m: -np.log([devig(p, m)[won] for won, p in books]) for m in DevigMethod}
            base = loss.pop(DevigMethod.MULTIPLICATIVE)
            print(f"  {book} {label}, n={len(base)}, multiplicative {base.mean():.5f}")
            for method, losses in loss.items():
                print(f"    {method}: {mean(losses - base)}")


def carrying():
    print("Carrying Pinnacle's closing prices to its other markets: error in probability")
    columns = ["PSCH", "PSCD", "PSCA", "PC>2.5", "PC<2.5", "PCAHH", "PCAHA", "AHCh"]
    for label, seasons in (("early", EARLY), ("late", LATE)):
        books = [
            {
                "1x2": targets(Market.MATCH_ODDS, None, devig(n[:3])),
                "total": targets(Market.TOTAL, 2.5, devig(n[3:5])),
                "handicap": targets(Market.HANDICAP, n[7], devig(n[5:7])),
            }
            for _, n in rows(seasons, columns)
            if (4 * n[7]).is_integer()
        ]
        print(f" {label}")
        for rho in (-0.04, -0.06, -0.08, -0.1):
            carry_errors(books, ["1x2"], "total", f", rho {rho}", rho)
        for known in (["1x2"], ["1x2", "total"]):
            for quarters in (3, 4, 6, 8):
                chosen = [book for book in books if abs(book["handicap"][0].bet.quarters) == quarters]
                carry_errors(chosen, known, "handicap", f" {quarters / 4}")
        for known in (["handicap"], ["handicap", "total"]):
            carry_errors(books, known, "1x2", " draw")


def carry_errors(books, known, asked, note, rho=DEFAULT_RHO):
    errors = []
    for book in books:
        wanted = [target for market in known for target in book[market]]
        grid, _ = fit_grid(dixon_coles(*fit_rates(wanted, rho)), wanted)
        bet, probability = book[asked][1 if asked == "1x2" else 0]
        errors.append(grid.chance(bet).probability - probability)
    print(
        f"  {'+'.join(known)} to {asked}{note}, n={len(errors)}: mean {mean(errors, 4)},"
        f" four in five within {np.quantile(np.abs(errors), 0.8):.4f}"
    )


def forecasts(seasons, settings):
    """Weekly walk-forward: the chance that the ratings gave each result."""
    found = []
    for division in TOP_FIVE:
        history = {s: read_history(FOLDER / s / f"{division}.csv").results() for s in EARLY}
        fit = cache(Fitter([match for matches in history.values() for match in matches], settings).fit)
        for match in (match for season in seasons for match in history[season]):
            (table,) = fit(match.day - timedelta(match.day.weekday()))
            chances = dixon_coles(*table.rates(match.home, match.away)).match_odds()
            found.append(chances[1 - np.sign(match.home_goals - match.away_goals)])
    return np.array(found)


def ratings():
    print("Ratings on goals, top five leagues: log loss")
    for shrinkage in (1, 3, 6, 10, 20):
        model = forecasts(EARLY[6:], FitSettings(Model.GOALS, shrinkage=shrinkage))
        print(f"  2018/19 to 2022/23, shrinkage {shrinkage}, n={len(model)}: {-np.log(model).mean():.5f}")


def newcomers():
    seen = []
    for division in TOP_FIVE:
        before = None
        for season in EARLY:
            results = read_history(FOLDER / season / f"{division}.csv").results()
            teams = fit_ratings(results, FitSettings(decay_per_day=0, shrinkage=0)).teams
            seen += [rating[:2] for name, rating in teams.items() if before and name not in before]
            before = teams
    attack, defence = zip(*seen, strict=True)
    print(f"Promoted sides, early, n={len(seen)}: attack {mean(attack, 2)}, defence {mean(defence, 2)}")


def stale_pinnacle():
    print("Best early 1X2 at a 2% edge on each reference: CLV against Betfair's tight close")
    for season in ("2425", "2526"):
        for book in ("PS", "BFE"):
            columns = [prefix + side for prefix in ("Max", book, "BFEC", "PSC") for side in "HDA"]
            values = [
                price * close - 1
                for _, n in rows([season], columns)
                if margin(n[6:9]) < 0.03 and (book == "PS" or margin(n[3:6]) < 0.03)
                for price, fair, close in zip(n[:3], devig(n[3:6]), devig(n[6:9]), strict=True)
                if price < 6 and 0.02 < price * fair - 1 < 0.25
            ]
            print(f"  {season} {book}, n={len(values)}: {mean(values, 3)}")


for study in (devig_methods, stale_pinnacle, carrying, ratings, newcomers):
    study()
