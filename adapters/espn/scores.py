"""The score and red cards of regulation time, checked against the response's own list of goals."""

from collections.abc import Iterable
from typing import NamedTuple

from adapters.espn.payloads import Competitor, Detail, Play
from quarterball.inplay import HALF_S
from quarterball.markets import Score

_RED_CARD = "93"


class Incident(NamedTuple):
    team: str
    is_goal: bool
    is_red: bool
    in_regulation: bool


class Tally(NamedTuple):
    score: Score | None
    reds: Score
    disputed: str | None = None


def from_details(details: Iterable[Detail]) -> list[Incident]:
    # Stoppage time is capped at 5400, so a later clock is extra time.
    return [
        Incident(detail.team.id, detail.scoring_play, detail.red_card, detail.clock.value <= 2 * HALF_S)
        for detail in details
        if not detail.shootout
    ]


def from_key_events(plays: Iterable[Play]) -> list[Incident]:
    return [
        Incident(play.team.id, play.scoring_play, play.type.id == _RED_CARD, play.period.number <= 2)
        for play in plays
        if not play.shootout and play.period.number <= 4
    ]


def _sum(home: list[str], away: list[str]) -> Score | None:
    if home and away and all(text.isdecimal() for text in home + away):
        return sum(map(int, home)), sum(map(int, away))
    return None


def _text(score: Score) -> str:
    return f"{score[0]}-{score[1]}"


def tally(
    home: Competitor, away: Competitor, incidents: list[Incident], finished: bool, extra_time: bool
) -> Tally:
    def count(chosen: Iterable[Incident]) -> Score:
        teams = [incident.team for incident in chosen]
        return teams.count(home.team.id), teams.count(away.team.id)

    stated = _sum([str(home.score)], [str(away.score)])
    reds = count(i for i in incidents if i.is_red and i.in_regulation)
    if not finished:
        return Tally(stated, reds)  # in play the score changes before its goal is listed
    if stated is None:
        return Tally(None, reds, "the match is over and has no score")

    listed = count(i for i in incidents if i.is_goal)
    listed_in_90 = count(i for i in incidents if i.is_goal and i.in_regulation)
    by_period = [[period.display_value for period in side.linescores] for side in (home, away)]
    halves, all_periods = (_sum(by_period[0][:periods], by_period[1][:periods]) for periods in (2, 4))
    # Some competitions list nothing at all, which contradicts nothing.
    disputed = None
    if all_periods not in (None, stated):
        disputed = f"the score is {_text(stated)}, but its periods do not add up to that"
    elif incidents and listed != stated:
        disputed = f"the score is {_text(stated)}, but the goals listed make {_text(listed)}"
    elif incidents and halves not in (None, listed_in_90):
        disputed = f"the goals listed make {_text(listed_in_90)} after 90 minutes, but the halves do not"
    if halves or not (extra_time or listed != listed_in_90):
        return Tally(halves or stated, reds, disputed)
    if listed == stated:
        return Tally(listed_in_90, reds)
    return Tally(None, reds, disputed or "the score includes extra time, and no goals are listed")
