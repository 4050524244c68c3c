"""The score socket's frames, which cover every sport."""

import re
from collections.abc import Mapping
from datetime import datetime

import msgspec
from msgspec import Struct

from adapters.contracts import Game
from adapters.parsing import decode
from quarterball.events import MAX_GOALS, Witness


class ScoreFrame(Struct, rename="camel"):
    game_id: int | str | None = None  # as on the wire
    slug: str | None = None  # as documented
    score: str | None = None


_FRAME = msgspec.json.Decoder(ScoreFrame)


def read_score(data: bytes, games: Mapping[str, Game], received: datetime) -> Witness | None:
    """`games` are keyed by both game id and slug."""
    frame = decode(data, _FRAME, "a score")
    game = games.get(str(frame.game_id)) or games.get(frame.slug or "")
    goals = re.fullmatch(r"(\d\d?)\s*-\s*(\d\d?)", frame.score or "")
    if not (game and goals) or max(score := (int(goals[1]), int(goals[2]))) > MAX_GOALS:
        return None
    return Witness(received, game.source, game.match, score, **game.listing._asdict())
