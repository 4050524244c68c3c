"""How well the guards hide the late score feed: python benchmarks/guards.py RECORDINGS_FOLDER

The folder holds recordings and `incidents.csv`, the true time of each goal and red card.
"""

import csv
import sys
from collections import defaultdict
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np

from adapters.recordings import Reader, find_recordings
from bot.engine.core import Engine
from bot.engine.events import decode_event, moments
from bot.engine.settings import EngineSettings
from quarterball.events import Phase, Snapshot
from quarterball.proposals import Reason
from risk.ledger import Ledger
from strategies.builtin import Model
from strategies.settings import GuardSettings, StrategySettings

LAG_S = 50
GUARDS_OFF = EngineSettings(
    strategy=StrategySettings(max_edge=1000), guards=GuardSettings(max_move=1, cool_down_s=0)
)


class Score(NamedTuple):
    goals: int
    proposals: int
    in_lag: int  # made after a goal and before the feed showed it
    blocked: np.ndarray  # by match: looks at other playing time that the move guard blocked, and all of them


class Witness:
    """Stands where the risk limits would, and notes every bet that reaches them."""

    def __init__(self):
        self.seen = []

    def stake(self, candidate, match, ledger, now):
        self.seen.append((match, now.timestamp()))
        return Reason.STAKE_TOO_SMALL


def fail(place, error=None):
    raise RuntimeError(place) from error


def measure(folder, settings, files=None):
    files = files or find_recordings([folder])
    goals, incidents = defaultdict(list), defaultdict(list)
    with (folder / "incidents.csv").open() as file:
        for row in csv.DictReader(file):
            time = datetime.fromisoformat(row["happened"]).timestamp()
            incidents[row["match"]].append(time)
            if row["kind"] == "goal":
                goals[row["match"]].append(time)
    witness = Witness()
    engine = Engine(settings, Model(), Ledger(), fail, witness)
    looks = defaultdict(lambda: [0, 0])
    for moment in moments(Reader(decode_event, fail).merge(files)):
        engine.handle(*moment)
        for event in moment:
            if not (isinstance(event, Snapshot) and event.phase in (Phase.FIRST_HALF, Phase.SECOND_HALF)):
                continue
            now = event.received.timestamp()
            if not any(0 <= now - time <= LAG_S for time in incidents[event.match]):
                looks[event.match][0] += engine.desks[event.match].moves.blocks(now)
                looks[event.match][1] += 1
    in_lag = sum(any(0 <= now - time <= LAG_S for time in goals[match]) for match, now in witness.seen)
    return Score(
        sum(len(goals[match]) for match in looks), len(witness.seen), in_lag, np.array([*looks.values()])
    )


def main(folder):
    files = find_recordings([folder])
    half = len(files) // 2
    for label, settings, chosen in (
        ("guards on", EngineSettings(), files),
        ("  first half of the files", EngineSettings(), files[:half]),
        ("  second half", EngineSettings(), files[half:]),
        ("guards off", GUARDS_OFF, files),
    ):
        score = measure(folder, settings, chosen)
        count = len(score.blocked)
        resampled = score.blocked[np.random.default_rng(1).integers(count, size=(2000, count))].sum(axis=1)
        low, high = np.quantile(resampled[:, 0] / resampled[:, 1], [0.025, 0.975])
        blocked, looks = score.blocked.sum(axis=0)
        print(
            f"{label}: {count} matches, {score.goals} goals, {score.proposals} proposals,"
            f" {score.in_lag} in the lag;"
            f" {blocked / looks:.1%} of other play blocked (95%: {low:.1%} to {high:.1%})"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
