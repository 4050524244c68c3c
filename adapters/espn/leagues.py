"""What ESPN's responses leave out about a competition."""

import re

from adapters.espn.payloads import Venue
from quarterball.registry import known_competitions

# For boards that mix competitions, which give only the numeric id.
_SLUGS = {
    "606": "fifa.world",
    "630": "bra.1",
    "700": "eng.1",
    "710": "fra.1",
    "720": "ger.1",
    "730": "ita.1",
    "740": "esp.1",
    "760": "mex.1",
    "770": "usa.1",
    "775": "uefa.champions",
    "780": "conmebol.america",
    "781": "uefa.euro",
    "2395": "uefa.nations",
    "3922": "fifa.friendly",
    "3946": "tur.1",
}
_TEAM_OF_COUNTRY = {"USA": "United States"}


def slug_from_uid(uid: str) -> str:
    league = re.search(r"l:(\d+)", uid)
    return _SLUGS.get(league[1], f"espn.{league[1]}") if league else "unknown"


def is_neutral(competition: str, home: str, venue: Venue, is_final: bool) -> bool | None:
    """ESPN's `neutralSite` is false even at World Cups, so it is worked out. None is unknown."""
    country = venue.address.country
    if _TEAM_OF_COUNTRY.get(country, country) == home or re.fullmatch(r"[a-z]{3}\.\d", competition):
        return False
    known = known_competitions().get(competition)
    if (known and known.neutral) or (is_final and competition.startswith("uefa.")):
        return True
    return None
