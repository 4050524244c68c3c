"""ESPN's status and clock."""

import re

from adapters.espn.payloads import Status
from quarterball.events import Phase
from quarterball.inplay import HALF_S

_PAST_REGULATION = re.compile("AET|PEN$|OVERTIME|EXTRATIME|SHOOTOUT|_ET$")
_FORFEIT_IDS = ("4", "9", "10")
_STOPPED_IDS = ("7", "8")


def went_past_regulation(status: Status) -> bool:
    """Whether the score may include extra time."""
    return status.period > 2 or bool(_PAST_REGULATION.search(status.type.name))


def is_delayed(status: Status) -> bool:
    return status.type.id in _STOPPED_IDS or status.type.name in ("STATUS_DELAYED", "STATUS_SUSPENDED")


def phase_of(status: Status) -> Phase:
    kind = status.type
    if kind.id in _FORFEIT_IDS or "FORFEIT" in kind.name or kind.name == "STATUS_ABANDONED":
        return Phase.ABANDONED
    if kind.name in ("STATUS_POSTPONED", "STATUS_CANCELED"):
        return Phase.POSTPONED
    if kind.state == "pre":
        return Phase.SCHEDULED
    if kind.state == "post":  # which alone does not mean that there is a result
        return Phase.FULL_TIME if kind.completed else Phase.ABANDONED
    if kind.state == "in":
        if kind.name == "STATUS_END_OF_REGULATION" or went_past_regulation(status):
            return Phase.FULL_TIME
        if kind.name == "STATUS_HALFTIME":
            return Phase.HALF_TIME
        if is_delayed(status) and status.period < 2 and not shown_seconds(status.display_clock):
            return Phase.SCHEDULED
        if status.period == 2 or kind.name == "STATUS_SECOND_HALF":
            return Phase.SECOND_HALF
        if status.period == 1 or kind.name == "STATUS_FIRST_HALF":
            return Phase.FIRST_HALF
    raise ValueError(f"unknown status {kind.name!r} in state {kind.state!r}, period {status.period:g}")


def shown_seconds(display: str) -> int | None:
    """From `63'` or `45'+5'`. The numeric clock stops at the end of each half; only the text runs on."""
    shown = re.fullmatch(r"(\d{1,3})'?\s*(?:\+\s*(\d{1,2})'?)?", display.strip())
    return 60 * (int(shown[1]) + int(shown[2] or 0)) if shown else None


def clock_of(status: Status, phase: Phase) -> float:
    match phase:
        case Phase.SCHEDULED | Phase.POSTPONED:
            return 0
        case Phase.HALF_TIME:
            return HALF_S
        case Phase.FULL_TIME:
            return 2 * HALF_S
    seconds = shown_seconds(status.display_clock)
    if seconds is None and status.clock is None and phase != Phase.ABANDONED:
        raise ValueError("a match in play has no clock")
    return int(status.clock or 0) if seconds is None else seconds
