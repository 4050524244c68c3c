"""Time whole commands on small and large inputs: python benchmarks/commands.py SHARED_FOLDER"""

import subprocess
import sys
import time
from pathlib import Path

SHARED = Path(sys.argv[1])
QUARTERBALL = str(Path(sys.executable).with_name("quarterball"))


def best_s(*command):
    times = []
    for _ in range(3):
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return min(times)


recordings = sorted((SHARED / "data/recordings/wc2026").glob("*.gz"))
summaries = sorted((SHARED / "feeds/espn/summaries").rglob("*.gz"))
seasons = sorted((SHARED / "data/football-data").glob("[12]*/E[01].csv"))
jobs = {
    "`price`": ["price", "--rates", "1.6", "1.1"],
    "`predict`, from 1 season file": ["predict", "Arsenal", "Chelsea", "--history", seasons[0]],
    f"`predict`, from {len(seasons)} season files": ["predict", "Arsenal", "Chelsea", "--history", *seasons],
    "`backtest`, 1 season file": ["backtest", seasons[0]],
    f"`backtest`, {len(seasons)} season files": ["backtest", *seasons],
    "`ratings`, 1 season file": ["ratings", seasons[0]],
    f"`ratings`, {len(seasons)} season files": ["ratings", *seasons],
    "`convert espn`, 150 summaries": ["convert", "espn", *summaries[::10][:150]],
    f"`convert espn`, {len(summaries):,} summaries": ["convert", "espn", *summaries],
    "`replay`, 6 matches": ["replay", *recordings[:6]],
    f"`replay`, {len(recordings)} matches": ["replay", *recordings],
    "`demo`, 4 matches at full speed": ["demo"],
}
peer_s = best_s(sys.executable, "-c", "import penaltyblog")
print(
    f"| Command, with `--json` | Seconds | Share of importing penaltyblog ({peer_s:.2f} s) |\n|---|---|---|"
)
for label, arguments in jobs.items():
    seconds = best_s(QUARTERBALL, *arguments, "--json")
    print(f"| {label} | {seconds:.2f} | {seconds / peer_s:.2f} |")
