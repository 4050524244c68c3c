"""Telling when two spellings are one team, without guessing."""

import re
import unicodedata
from functools import lru_cache

# Letters that carry no separate accent for Unicode to take off.
_PLAIN = str.maketrans(
    {"ø": "o", "æ": "ae", "œ": "oe", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "\u0131": "i", "&": " and "}
    | dict.fromkeys(".'\u2019", "")
)
# These say only that the team is a club. Words such as United, City, Women, II and U21 tell teams apart.
_CLUB_FORMS = frozenset(
    {"fc", "afc", "cf", "sc", "ac", "cd", "fk", "sk", "sv", "ec", "calcio", "club", "and"}
)
_SQUAD = re.compile(
    r"w|wfc|wom[ae]ns?|ladies|fem\w*|frauen|w?u\d\d|youth|ii|iii|b|res|reserves|jong|nwsl|w(wc|euro|champions)\w*"
)


def _words(name: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", name.casefold().translate(_PLAIN))
    return re.findall(r"[^\W_]+", "".join(c for c in letters if not unicodedata.combining(c)))


@lru_cache(maxsize=4096)
def team_key(name: str) -> str:
    """A name without its case, accents, spacing and punctuation, none of which tells two teams apart."""
    return "".join(_words(name)) or name


def bare_key(name: str) -> str:
    """Without FC and the like as well. That is safe only among the teams of one competition."""
    return "".join(word for word in _words(name) if word not in _CLUB_FORMS) or team_key(name)


def squad(name: str) -> frozenset[str]:
    """The words that mark a women's, youth or reserve side, in a team's name or a competition's slug."""
    return frozenset(filter(_SQUAD.fullmatch, _words(name.replace(".", " "))))
