"""Why a source's fixture joined none of the score feed's, and the settings line that would fix it."""

import json
from collections.abc import Sequence
from datetime import UTC, timedelta
from difflib import SequenceMatcher
from typing import NamedTuple

from quarterball.events import UNKNOWN_COMPETITION, Listing, Snapshot
from quarterball.registry import Registry
from quarterball.teams import bare_key, squad

_MIN_LIKENESS = 0.6  # over both teams
_SAME_ROUND = timedelta(days=3)


class Unmatched(NamedTuple):
    source: str
    listing: Listing
    cause: str
    aliases: tuple[str, ...] = ()  # lines for the settings' [aliases] table

    @property
    def fixture(self) -> str:
        competition, kickoff, home, away, _ = self.listing
        return f"{home} v {away} ({competition}, {kickoff.astimezone(UTC):%d %b %H:%M} UTC)"

    @property
    def advice(self) -> str:
        if not self.aliases:
            return self.cause
        return f"{self.cause}; if so, add under [aliases] in the settings: {' and '.join(self.aliases)}"


def explain(source: str, listing: Listing, schedule: Sequence[Snapshot], registry: Registry) -> Unmatched:
    """Likeness only suggests: Dundee is very like Dundee United."""
    best, best_likeness, cause = None, _MIN_LIKENESS, "the score feed lists no such match"
    for match in schedule:
        competition = match.competition
        if listing.competition not in (competition, UNKNOWN_COMPETITION):
            continue
        for sides in ((match.home, match.away), (match.away, match.home)):
            differing = [
                (ours, theirs)
                for ours, theirs in zip(listing.teams, sides, strict=True)
                if registry.identity(ours, competition) != registry.identity(theirs, competition)
            ]
            if not differing and abs(match.kickoff - listing.kickoff) < _SAME_ROUND:
                cause = f"the score feed has it at {match.kickoff.astimezone(UTC):%d %b %H:%M} UTC"
                return Unmatched(
                    source,
                    listing,
                    "the score feed lists it twice" if listing.is_near(match.listing) else cause,
                )
            if not listing.is_near(match.listing) or any(
                squad(ours) != squad(theirs) or registry.are_rivals(ours, theirs, competition)
                for ours, theirs in differing
            ):
                continue
            ratios = [SequenceMatcher(None, bare_key(a), bare_key(b)).ratio() for a, b in differing]
            # One side that is certain says more than any likeness of the other.
            likeness = 1 + ratios[0] if len(ratios) == 1 else sum(ratios) / 2
            if likeness > best_likeness:
                best, best_likeness = (match, differing), likeness
    if best is None:
        return Unmatched(source, listing, cause)
    match, differing = best
    lines = tuple(" = ".join(json.dumps(name, ensure_ascii=False) for name in pair) for pair in differing)
    return Unmatched(source, listing, f"it may be {match.home} v {match.away}", lines)
