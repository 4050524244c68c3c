"""Understat's league data. Its `forecast` is made after the match, and is never read."""

from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from adapters.history.rows import History, Row
from adapters.history.table import read_day
from adapters.parsing import decode
from quarterball.events import MAX_GOALS
from quarterball.registry import Registry

_Amount = Annotated[float, Meta(ge=0, le=MAX_GOALS)]


class _Team(Struct):
    title: str


class _Pair(Struct):
    h: _Amount | None = None
    a: _Amount | None = None

    @property
    def values(self) -> tuple[float, float] | None:
        return None if self.h is None or self.a is None else (self.h, self.a)


class _Match(Struct, rename={"xg": "xG"}):
    h: _Team
    a: _Team
    datetime: str
    goals: _Pair
    xg: _Pair


class _League(Struct):
    dates: list[_Match]


_LEAGUE = msgspec.json.Decoder(_League, strict=False)


def read_league(path: Path, content: bytes, registry: Registry, competition: str) -> History:
    matches, history = decode(content, _LEAGUE, "Understat's league data").dates, History(path)
    # The data does not name its league, but its teams do.
    teams = {match.h.title for match in matches}
    leagues = [slug for slug, known in registry.competitions.items() if known.understat]
    competition = next((s for s in leagues if teams and all(registry.team(t, s) for t in teams)), competition)
    for match in matches:
        goals = match.goals.values
        score = (int(goals[0]), int(goals[1])) if goals else None
        day = read_day(match.datetime, day_first=True)
        history.rows.append(Row(competition, day, match.h.title, match.a.title, score, xg=match.xg.values))
    return history
