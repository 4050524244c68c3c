"""Telling when two spellings are one team."""

import unicodedata
from functools import lru_cache


@lru_cache(maxsize=4096)
def team_key(name: str) -> str:
    """A name without its case, accents, spacing and punctuation, none of which tells two teams apart."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold())) or name
