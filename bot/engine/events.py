"""Events that only the daemon makes. With them, a recording replays exactly."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import msgspec

from bot.engine.settings import EngineSettings
from quarterball.events import Event, Quote, Shot, Snapshot, Witness, with_id
from quarterball.grid import Rates
from risk.ledger import Ledger

RECORDING_VERSION = 1


class Header(Event, frozen=True, tag="header"):
    """A recording of feeds alone begins."""

    version: int

    def __post_init__(self) -> None:
        if self.version > RECORDING_VERSION:
            raise ValueError(
                f"recording format {self.version} is from a newer Quarterball; upgrade to read it"
            )


class Opening(Header, frozen=True, tag="opening"):
    """A run begins: the engine knows nothing but this."""

    settings: EngineSettings
    ledger: Ledger


class Reload(Event, frozen=True, tag="reload"):
    """The store went down, came back, or took another writer's entries. This is the ledger now."""

    ledger: Ledger
    store_up: bool


class Tick(Event, frozen=True, tag="tick"):
    """Time has passed, so that silence has effects."""


class Forecast(Event, frozen=True, tag="forecast"):
    """The ratings' goal rates for a fixture."""

    match: str
    rates: Rates
    error: float = 0.0  # the standard error of each rate's logarithm


EngineEvent = Snapshot | Quote | Shot | Witness | Header | Opening | Reload | Tick | Forecast

# Not strict, because spreadsheets and data frames write a score of 1 as 1.0 or "1".
_DECODER: msgspec.json.Decoder[EngineEvent] = msgspec.json.Decoder(EngineEvent, strict=False)


def decode_event(line: bytes) -> EngineEvent:
    try:
        return _DECODER.decode(line)
    except msgspec.ValidationError as error:
        if "match`" not in str(error):
            raise
        return _DECODER.decode(msgspec.json.encode(with_id(msgspec.json.decode(line))))


def moments(events: Iterable[EngineEvent]) -> Iterator[list[EngineEvent]]:
    """Events that arrived together, as one poll's do. An opening or a reload is a moment by itself."""
    for (_, alone), group in groupby(events, lambda e: (e.received, isinstance(e, Opening | Reload))):
        if alone:
            yield from ([event] for event in group)
        else:
            yield list(group)
