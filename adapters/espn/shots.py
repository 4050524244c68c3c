"""Shots, from a summary's commentary."""

from collections.abc import Sequence

from adapters.espn.payloads import Comment, Play
from adapters.espn.status import shown_seconds
from quarterball.events import Shot, ShotOutcome, ShotSituation, Side, Snapshot, checked
from quarterball.inplay import HALF_S

# Own goals and shoot-out kicks are not shots.
_OUTCOMES = {
    **dict.fromkeys(("70", "98", "137", "138", "173"), ShotOutcome.GOAL),
    **dict.fromkeys(("106", "114"), ShotOutcome.SAVED),
    **dict.fromkeys(("113", "117", "174"), ShotOutcome.OFF_TARGET),
    **dict.fromkeys(("136", "140", "156"), ShotOutcome.POST),
    "135": ShotOutcome.BLOCKED,
}
_PENALTIES = ("98", "113", "114", "140", "174")
_PENALTY_SPOT = (88.5, 50.0)


def _situation(play: Play) -> ShotSituation:
    text = play.text.lower()
    if play.type.id in _PENALTIES:
        return ShotSituation.PENALTY
    if play.type.id in ("138", "156") or "free kick" in text:
        return ShotSituation.FREE_KICK
    if "fast break" in text:
        return ShotSituation.FAST_BREAK
    if "following a corner" in text or "set piece" in text:
        return ShotSituation.SET_PIECE
    return ShotSituation.OPEN_PLAY


def seconds_played(play: Play, comment_s: float = 0) -> int:
    """A play's clock stops at the end of the half; the comment's often runs on, and its text always does."""
    seconds = max(play.clock.value, comment_s)
    shown = shown_seconds(play.clock.display_value) or 0
    return int(shown - 30 if seconds in (HALF_S, 2 * HALF_S) and shown > seconds else seconds)


def read_shots(commentary: Sequence[Comment], match: Snapshot) -> list[Shot]:
    """The shots of regulation time whose position is known."""
    plays = [(comment, comment.play) for comment in commentary if comment.play]
    # The old frame runs from 0 at the goal to 2 at the far end, and from 0 to 1 across.
    in_percent = any(play.field_position_x > 2.5 or play.field_position_y > 2.5 for _, play in plays)
    sides = {match.home: Side.HOME, match.away: Side.AWAY}
    shots: dict[str, Shot] = {}
    for comment, play in plays:
        outcome, side = _OUTCOMES.get(play.type.id), sides.get(play.team.display_name)
        if not outcome or not side or play.period.number > 2:
            continue
        situation, x, y = _situation(play), play.field_position_x, play.field_position_y
        if not (x or y):
            if situation != ShotSituation.PENALTY:
                continue
            x, y = _PENALTY_SPOT
        elif not in_percent:
            x, y = 100 - 50 * x, 100 - 100 * y
        x, y = (round(min(max(value, 0.0), 100.0), 2) for value in (x, y))
        header = play.type.id == "137" or " header " in play.text
        clock = seconds_played(play, comment.time.value)
        shots[play.id] = checked(
            Shot(match.received, "espn", match.match, play.id, side, clock, x, y, header, situation, outcome)
        )
    return list(shots.values())
