"""Text from feeds and files, made safe for a terminal or a spreadsheet."""

import re

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    return _CONTROL.sub(" ", text)


def cell(text: str) -> str:
    """A leading quote keeps a spreadsheet from running text as a formula."""
    return f"'{text}" if text[:1] in ("=", "+", "-", "@", "\t", "\r") else text
