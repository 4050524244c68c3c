"""Results from CSV files: football-data.co.uk's layouts, and ordinary column names."""

import csv
import io
import re
from collections.abc import Iterator
from datetime import date, datetime
from pathlib import Path
from typing import NamedTuple

from dateutil import parser as dates

from adapters.files import read_bytes
from quarterball.errors import InputError
from quarterball.events import MAX_GOALS
from quarterball.ratings import Played
from quarterball.teams import team_key

_COLUMNS = {
    "date": ("date", "matchdate", "day", "kickoff"),
    "home": ("hometeam", "home", "ht"),
    "away": ("awayteam", "away", "at"),
    "home_goals": ("fthg", "hg", "homegoals", "homescore"),
    "away_goals": ("ftag", "ag", "awaygoals", "awayscore"),
    "neutral": ("neutral",),
}
_NO_SCORE = ("", "-", "na", "n/a", "#n/a", "nan", "null", "none")
_TRUTH = dict.fromkeys(("true", "yes", "y", "1"), True) | dict.fromkeys(("false", "no", "n", "0", ""), False)
_HEADER_WITHIN_LINES = 30
_DAY_AND_MONTH = re.compile(r"(\d\d?)[/.-](\d\d?)[/.-]\d{2,4}\b")


class History(NamedTuple):
    results: list[Played]
    unplayed: int  # rows with no score


def _key(cell: str) -> str:
    return re.sub("[^a-z0-9]", "", cell.lower())


def _table(path: Path) -> tuple[list[str], Iterator[tuple[int, list[str]]]]:
    """The header's keys and the numbered rows under it, whatever the separator or title."""
    # Old season files hold stray Latin-1 bytes in columns that are not read.
    text = read_bytes(path).decode("utf-8-sig", errors="replace")
    lines = io.StringIO(text, newline=None).readlines()
    for number, line in enumerate(lines[:_HEADER_WITHIN_LINES], 1):
        for separator in ",;\t|":
            header = [_key(cell) for cell in line.split(separator)]
            if "\0" not in line and all(
                set(names) & set(header) for column, names in _COLUMNS.items() if column != "neutral"
            ):
                reader = csv.reader(lines[number:], delimiter=separator, skipinitialspace=True, strict=True)
                return header, ((number + reader.line_num, row) for row in reader)
    raise InputError(
        f"{path}: no header found; a results file is UTF-8 CSV with the columns "
        "date, home, away, home_goals and away_goals, or football-data.co.uk's"
    )


def _is_day_first(texts: set[str], football_data: bool) -> bool:
    parts = [(int(found[1]), int(found[2])) for text in texts if (found := _DAY_AND_MONTH.match(text))]
    day_first, month_first = (any(pair[place] > 12 for pair in parts) for place in (0, 1))
    if day_first != month_first:
        return day_first
    if day_first:
        raise InputError("some dates put the day first and some the month; write them as YYYY-MM-DD")
    if football_data or all(first == second for first, second in parts):
        return True
    example = min(text for text in texts if _DAY_AND_MONTH.match(text))
    raise InputError(f"dates such as {example} could put the day or the month first; write YYYY-MM-DD")


def _day(text: str, day_first: bool) -> date:
    day_first = day_first and bool(_DAY_AND_MONTH.match(text))
    try:
        # dateutil fills a missing part from its default, so two defaults must agree.
        (day,) = {
            dates.parse(text, default=datetime.fromordinal(filler), dayfirst=day_first, ignoretz=True).date()
            for filler in (730120, 730520)
        }
    except (ValueError, OverflowError):
        raise InputError(f"{text!r} is not a date; write it as YYYY-MM-DD") from None
    return day


def _goals(text: str) -> int:
    if not (whole := re.fullmatch(r"(\d\d?)(?:[.,]0+)?", text)) or int(whole[1]) > MAX_GOALS:
        raise InputError(f"{text!r} is not a number of goals")
    return int(whole[1])


def read_results(path: Path) -> History:
    header, numbered = _table(path)
    places = [next((header.index(n) for n in names if n in header), None) for names in _COLUMNS.values()]
    for place in places:
        if place is not None and header.count(header[place]) > 1:
            raise InputError(f"{path}: two columns are named {header[place]!r}")
    rows: list[tuple[int, list[str]]] = []
    number = unplayed = 0
    try:
        for number, row in numbered:
            cells = [" ".join(row[at].split()) if at is not None and at < len(row) else "" for at in places]
            if not any(cells[1:3]):
                continue  # an empty row, a note or a total
            if _key(cells[3]) in _COLUMNS["home_goals"]:
                continue  # the header again, where files were joined
            if cells[3].lower() in _NO_SCORE and cells[4].lower() in _NO_SCORE:
                unplayed += 1
            else:
                rows.append((number, cells))
        day_first = _is_day_first({cells[0] for _, cells in rows}, bool({"fthg", "hg"} & set(header)))
    except csv.Error as error:
        raise InputError(f"{path}, after line {number}: {error}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None

    results = []
    days: dict[str, date] = {}
    for number, (day, home, away, home_goals, away_goals, neutral) in rows:
        try:
            if not home or not away or team_key(home) == team_key(away):
                raise InputError("a match needs two teams")
            if "\N{REPLACEMENT CHARACTER}" in home + away:
                raise InputError("a team's name is not UTF-8; save the file as CSV UTF-8")
            if neutral.lower() not in _TRUTH:
                raise InputError(f"neutral must be true or false, not {neutral!r}")
            if day not in days:
                days[day] = _day(day, day_first)
            score = _goals(home_goals), _goals(away_goals)
            results.append(Played(days[day], home, away, *score, _TRUTH[neutral.lower()]))
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
    return History(results, unplayed)
