"""The `ratings` command."""

from datetime import date
from pathlib import Path

from bot.cli.output import Config, Json, StoreAddress, print_json, print_table, warn
from bot.forecaster import Forecaster, Results, load_history
from bot.settings import Settings, load_settings
from bot.wiring import read_journal
from quarterball.errors import InputError
from quarterball.ratings import Played, fit_ratings


def ratings(
    *files: Path,
    competition: str | None = None,
    as_of: date | None = None,
    store: StoreAddress = None,
    config: Config = None,
    json: Json = False,
) -> None:
    """Fit attack and defence ratings.

    Parameters
    ----------
    files
        Results: CSV files, saved ESPN responses or recordings. With none, what the daemon rates from.
    competition
        Which of the daemon's competitions, such as eng.1.
    as_of
        Use only matches before this day, YYYY-MM-DD.
    """
    settings = load_settings(config)
    if files and (competition or store):
        raise InputError("--competition and --store choose among the daemon's results, so they take no files")
    results = _from_files(files) if files else _from_daemon(settings, store, competition)
    fitted = fit_ratings(results, settings.ratings, as_of)
    days = [match.day for match in results if not as_of or match.day < as_of]
    ranked = sorted(fitted.teams.items(), key=lambda item: item[1].defence / item[1].attack)
    if json:
        teams = [
            {"team": name, **{key: round(n, 6) for key, n in team._asdict().items()}} for name, team in ranked
        ]
        league = {key: round(value, 6) for key, value in zip(fitted._fields[1:], fitted[1:], strict=True)}
        print_json({"matches": len(days), "from": min(days), "to": max(days), **league, "teams": teams})
        return
    print_table(
        f"Ratings from {len(days):,} matches, {min(days)} to {max(days)}",
        ("Team", "Attack", "Defence", "Weighted matches"),
        ((name, f"{team.attack:.2f}", f"{team.defence:.2f}", f"{team.matches:.1f}") for name, team in ranked),
    )
    print(
        f"An average side rates 1.00 and scores {fitted.average_goals:.2f}; a low defence is a good one.\n"
        f"Home advantage {fitted.home_advantage:.2f}, rho {fitted.rho:+.3f}."
    )


def _from_files(files: tuple[Path, ...]) -> list[Played]:
    results, read = Results(), 0
    for file in files:
        history = load_history(file)
        results.add(history.results)
        read += len(history.results)
        if history.unplayed:
            warn(f"{file}: left out {history.unplayed} with no sound result")
    if repeats := read - len(results.all()):
        warn(f"{repeats} repeated results count once")
    return results.all()


def _from_daemon(settings: Settings, store: str | None, competition: str | None) -> list[Played]:
    forecaster = Forecaster(settings)
    forecaster.learn(read_journal(settings, store))
    known = sorted(forecaster.results)
    if not known:
        raise InputError("the daemon has seen no result yet; name a results file, or set ratings.files")
    if competition is None and len(known) == 1:
        competition = known[0]
    if competition not in known:
        raise InputError(f"choose a --competition from {', '.join(known)}")
    return forecaster.results[competition].all()
