"""Ratings for coming fixtures, refitted as matches finish."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import UTC, date, timedelta
from pathlib import Path

from adapters.espn.parse import parse_file
from adapters.history import History, read_results
from adapters.recordings import Reader, is_recording
from bot.engine.events import Forecast, decode_event
from bot.settings import Settings
from quarterball.events import PLAYING, Phase, Snapshot
from quarterball.grid import Rates
from quarterball.journal import Entry, Result
from quarterball.ratings import Played, Ratings, fit_ratings
from quarterball.teams import team_key

# A file may date an evening match in the Americas a day before its UTC kick-off.
_ZONE_MARGIN = timedelta(hours=12)


def played(match: Snapshot | Result) -> Played:
    assert match.score is not None
    return Played(
        match.kickoff.astimezone(UTC).date(), match.home, match.away, *match.score, bool(match.neutral)
    )


def load_history(path: Path) -> History:
    """Results from a CSV file, a saved ESPN response or a recording."""
    events: Iterable[object]
    if is_recording(path):
        events = Reader(decode_event, warn=lambda _: None).merge([path])
    elif ".json" in map(str.lower, path.suffixes):
        events = parse_file(path).events
    else:
        return read_results(path)
    latest = {event.match: event for event in events if isinstance(event, Snapshot)}
    finished = [
        m for m in latest.values() if m.phase == Phase.FULL_TIME and m.score is not None and not m.disputed
    ]
    return History(list(map(played, finished)), len(latest) - len(finished))


class Results:
    """Results in which each match counts once, as last reported, though sources date it a day apart."""

    def __init__(self, identity: Callable[[str], str] = team_key) -> None:
        self._identity = identity
        self._matches: dict[tuple[str, str, int], Played] = {}
        self._spellings: dict[str, str] = {}

    def spelling(self, name: str) -> str:
        """The first spelling seen of this team."""
        return self._spellings.setdefault(self._identity(name), name)

    def add(self, matches: Iterable[Played]) -> None:
        matches = [m._replace(home=self.spelling(m.home), away=self.spelling(m.away)) for m in matches]
        added = {(match.home, match.away, match.day.toordinal()): match for match in matches}
        for (home, away, day), match in added.items():
            for near in (day - 1, day + 1):
                if (known := self._matches.get((home, away, near))) and known[1:5] == match[1:5]:
                    del self._matches[home, away, near]
        self._matches |= added

    def all(self) -> list[Played]:
        return list(self._matches.values())


class Forecaster:
    def __init__(self, settings: Settings) -> None:
        self.results: dict[str, Results] = {}  # by competition
        self._settings, self._registry = settings.ratings, settings.known()
        self._fits: dict[str, dict[date, Ratings | None]] = defaultdict(dict)
        self._told: dict[str, Rates] = {}
        for competition, names in settings.ratings.files.items():
            for name in names:
                self._add(competition, load_history(Path(name)).results)

    def _add(self, competition: str, matches: Iterable[Played]) -> None:
        if competition not in self.results:
            self.results[competition] = Results(lambda name: self._registry.identity(name, competition))
        self.results[competition].add(matches)

    def learn(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            if isinstance(entry, Result):
                self._add(entry.competition, [played(entry)])
                self._fits.pop(entry.competition, None)

    def forecasts(self, events: Iterable[object]) -> list[Forecast]:
        """News for the engine, where events show a fixture whose teams are both known well enough."""
        return [news for event in events if isinstance(event, Snapshot) and (news := self._forecast(event))]

    def _forecast(self, event: Snapshot) -> Forecast | None:
        if event.competition not in self.results:
            return None
        if event.phase not in (Phase.SCHEDULED, *PLAYING):
            self._told.pop(event.match, None)
            return None
        ratings = self._ratings(event.competition, (event.kickoff.astimezone(UTC) - _ZONE_MARGIN).date())
        home, away = map(self.results[event.competition].spelling, (event.home, event.away))
        if not ratings or not all(
            name in ratings.teams and ratings.teams[name].matches >= self._settings.min_matches
            for name in (home, away)
        ):
            return None
        rates = ratings.rates(home, away, bool(event.neutral))
        if self._told.get(event.match) == rates:
            return None
        self._told[event.match] = rates
        return Forecast(event.received, event.match, rates)

    def _ratings(self, competition: str, as_of: date) -> Ratings | None:
        fits = self._fits[competition]
        if as_of not in fits:
            results = self.results[competition].all()
            has_past = any(match.day < as_of for match in results)
            fits[as_of] = fit_ratings(results, self._settings, as_of) if has_past else None
        return fits[as_of]
