"""Events that only the daemon makes. With them, a recording replays exactly."""

import msgspec

from bot.engine.settings import EngineSettings
from quarterball.events import Event, Quote, Shot, Snapshot
from quarterball.grid import Rates
from risk.ledger import Ledger

RECORDING_VERSION = 1


class Opening(Event, frozen=True, tag="opening"):
    """A run begins: the engine knows nothing but this."""

    version: int
    settings: EngineSettings
    ledger: Ledger

    def __post_init__(self) -> None:
        if self.version > RECORDING_VERSION:
            raise ValueError(
                f"recording format {self.version} is from a newer Quarterball; upgrade to read it"
            )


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


EngineEvent = Snapshot | Quote | Shot | Opening | Reload | Tick | Forecast

# Not strict, because spreadsheets and data frames write a score of 1 as 1.0 or "1".
DECODER: msgspec.json.Decoder[EngineEvent] = msgspec.json.Decoder(EngineEvent, strict=False)
