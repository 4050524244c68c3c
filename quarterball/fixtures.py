"""Joining each source's events to the one fixture that they are about."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple, TypeVar

from msgspec import structs

from quarterball.events import (
    CALLED_OFF,
    UNKNOWN_COMPETITION,
    Event,
    Listing,
    Phase,
    Quote,
    Shot,
    Side,
    Snapshot,
    Witness,
    subject,
)
from quarterball.markets import Market
from quarterball.registry import Registry
from quarterball.teams import squad
from quarterball.unmatched import Unmatched, explain

MAX_FIXTURES = 5000
MAX_HELD = 50_000  # events that wait for their fixture
_FORGET_FIXTURE = timedelta(days=3)
_FORGET_HELD = timedelta(minutes=30)
_TAKE_OVER = timedelta(seconds=90)
_NAMELESS: dict[str, Any] = dict.fromkeys(("competition", "kickoff", "home", "away", "kickoff_within_s"))

_E = TypeVar("_E", bound=Event)
_Joinable = Quote | Shot | Witness


@dataclass(slots=True)
class _Fixture:
    match: str
    listing: Listing
    heard: datetime
    sources: set[str]  # those that have an id for it
    snapshot: Snapshot | None = None  # from the one source that gives its score


class _Link(NamedTuple):
    fixture: _Fixture
    swapped: bool


@dataclass(slots=True)
class Waiting:
    since: datetime
    heard: datetime
    events: dict[object, _Joinable]  # the newest on each subject


class Joiner:
    """A fixture keeps the id and the sides of the first `match` event that names it.

    Events that name their teams and find no fixture are held back, so they are never priced.
    """

    def __init__(self, registry: Registry, warn: Callable[[str], None]) -> None:
        self.registry = registry
        self.waiting: dict[tuple[str, Listing], Waiting] = {}  # by source
        self._warn = warn
        self._fixtures: dict[str, _Fixture] = {}
        self._by_id: dict[str, _Link] = {}
        self._by_listing: dict[Listing, _Fixture] = {}
        self._held = 0
        self._next_sweep: datetime | None = None

    def remember(self, match: str, listing: Listing, now: datetime) -> None:
        """A fixture with open bets keeps its id over a restart, whichever source speaks first."""
        fixture = self._fixtures[match] = _Fixture(match, listing, now, set())
        self._by_id[match] = _Link(fixture, False)

    def schedule(self) -> list[Snapshot]:
        return [fixture.snapshot for fixture in self._fixtures.values() if fixture.snapshot]

    def unmatched(self, keys: Iterable[tuple[str, Listing]] | None = None) -> list[Unmatched]:
        schedule = self.schedule()
        return [explain(*key, schedule, self.registry) for key in (self.waiting if keys is None else keys)]

    def join(self, moment: Sequence[_E]) -> list[_E]:
        if self._next_sweep is None or moment[0].received >= self._next_sweep:
            self._forget(moment[0].received)
        joined: list[Any] = []
        for event in moment:
            if isinstance(event, Snapshot):
                joined += self._on_snapshot(event)
        for event in moment:
            if isinstance(event, _Joinable):
                joined += self._on_other(event)
            elif not isinstance(event, Snapshot):
                joined.append(event)
        return joined

    def _forget(self, now: datetime) -> None:
        self._next_sweep = now + _FORGET_HELD
        kept = self._fixtures = {k: f for k, f in self._fixtures.items() if now - f.heard < _FORGET_FIXTURE}
        self._by_id = {key: link for key, link in self._by_id.items() if link.fixture.match in kept}
        self._by_listing = {}
        self.waiting = {key: held for key, held in self.waiting.items() if now - held.heard < _FORGET_HELD}
        self._held = sum(len(held.events) for held in self.waiting.values())

    def _swapped(self, listing: Listing, known: Listing) -> bool | None:
        """None where they are not one fixture."""
        if not listing.is_near(known):
            return None
        competition = listing.competition
        if UNKNOWN_COMPETITION in (competition, known.competition):
            competition = known.competition if competition == UNKNOWN_COMPETITION else competition
            if squad(competition):
                return None  # there a bare club name is the women's or youth side
        elif competition != known.competition:
            return None
        home, away, *sides = (
            self.registry.identity(name, competition) for name in listing.teams + known.teams
        )
        return False if sides == [home, away] else True if sides == [away, home] else None

    def _find(self, listing: Listing, among: Iterable[_Fixture]) -> _Link | None:
        links = [
            _Link(f, swapped) for f in among if (swapped := self._swapped(listing, f.listing)) is not None
        ]
        if len(links) > 1:
            links = [x for x in links if not (x.fixture.snapshot and x.fixture.snapshot.phase in CALLED_OFF)]
        return links[0] if len(links) == 1 else None

    def _on_snapshot(self, snapshot: Snapshot) -> list[Event]:
        link = self._by_id.get(snapshot.match)
        if link is None:
            if len(self._by_id) >= MAX_FIXTURES:
                self._warn(f"{snapshot.match}: over the limit of {MAX_FIXTURES} fixtures in three days")
                return []
            # Two ids from one source are two matches, however alike.
            others = (
                fixture for fixture in self._fixtures.values() if snapshot.source not in fixture.sources
            )
            if link := self._find(snapshot.listing, others):
                self._by_id[snapshot.match] = link
            else:
                self.remember(snapshot.match, snapshot.listing, snapshot.received)
                link = self._by_id[snapshot.match]
        fixture, known = link.fixture, link.fixture.snapshot
        fixture.sources.add(snapshot.source)
        fixture.heard = snapshot.received
        same_names = known and (known.home, known.away) == (snapshot.home, snapshot.away)
        if not same_names and (swapped := self._swapped(snapshot.listing, fixture.listing)) is not None:
            link = _Link(fixture, swapped)
        if link.swapped or snapshot.match != fixture.match:
            snapshot = _relabel(snapshot, link)
        if known and known.source != snapshot.source and not _takes_over(snapshot, known):
            if snapshot.score is None or snapshot.phase == Phase.SCHEDULED:
                return []
            return [Witness(snapshot.received, snapshot.source, fixture.match, snapshot.score)]
        fixture.snapshot = snapshot
        if known and same_names and known.kickoff == snapshot.kickoff:
            return [snapshot]
        fixture.listing = snapshot.listing
        return [snapshot, *self._release(fixture, snapshot.received)]

    def _on_other(self, event: _Joinable) -> list[_Joinable]:
        link, listing = self._by_id.get(event.match), event.listing
        if listing is None:
            return [_relabel(event, link) if link and link.fixture.match != event.match else event]
        known = link.fixture if link else self._by_listing.get(listing)
        found = self._find(listing, [known] if known else ())
        if not found and (event.source, listing) not in self.waiting:
            found = self._find(listing, self._fixtures.values())
        if found := found or link:  # an id that is known is enough, however the teams are spelt
            self._by_listing[listing] = found.fixture
            return [_relabel(event, found)]
        if self._held >= MAX_HELD:
            self._warn(f"{event.match}: over the limit of {MAX_HELD} events with no fixture")
            return []
        held = self.waiting.setdefault((event.source, listing), Waiting(event.received, event.received, {}))
        self._held += subject(event) not in held.events
        held.heard, held.events[subject(event)] = event.received, event
        return []

    def _release(self, fixture: _Fixture, now: datetime) -> list[Quote]:
        """Quotes that came before their fixture did, each with its true age."""
        released = []
        for key in [key for key in self.waiting if self._find(key[1], [fixture])]:
            if link := self._find(key[1], self._fixtures.values()):
                events = self.waiting.pop(key).events.values()
                self._held -= len(events)
                released += [
                    _relabel(structs.replace(event, received=now, at=event.at or event.received), link)
                    for event in events
                    if isinstance(event, Quote)
                ]
        return released


def _takes_over(new: Snapshot, known: Snapshot) -> bool:
    """Sources lag differently, so one gives the score: the first to show play, until it falls silent."""
    has_news, had_news = (match.phase != Phase.SCHEDULED or match.delayed for match in (new, known))
    return has_news > had_news or (has_news == had_news and new.received - known.received > _TAKE_OVER)


_J = TypeVar("_J", bound=Snapshot | _Joinable)


def _relabel(event: _J, link: _Link) -> _J:
    """The event under the fixture's id, and from its home side's view."""
    changes = {"match": link.fixture.match} | ({} if isinstance(event, Snapshot) else _NAMELESS)
    if link.swapped:
        pairs: tuple[str, ...] = ()
        if isinstance(event, Snapshot):
            # Sources that differ on who is at home are describing a neutral ground.
            pairs, changes = (
                ("score", "reds"),
                changes | {"home": event.away, "away": event.home, "neutral": True},
            )
        elif isinstance(event, Shot):
            changes["side"] = Side.AWAY if event.side == Side.HOME else Side.HOME
        elif isinstance(event, Witness):
            pairs = ("score",)
        elif isinstance(event, Quote) and event.market != Market.TOTAL:
            pairs, changes["line"] = ("prices", "lays", "sizes"), event.line and -event.line
        changes |= {name: values[::-1] for name in pairs if (values := getattr(event, name))}
    return structs.replace(event, **changes)
