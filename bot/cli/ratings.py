"""The `ratings` and `leagues` commands."""

from datetime import date
from pathlib import Path

from bot.cli.output import Config, Json, StoreAddress, print_json, print_table, warn
from bot.cli.sources import ModelName, chosen_rater
from bot.research.standings import LeagueRow, TeamRow, league_rows, team_rows
from bot.settings import load_settings, with_model
from quarterball.errors import InputError


def ratings(
    *files: Path,
    competition: str | None = None,
    as_of: date | None = None,
    model: ModelName = None,
    store: StoreAddress = None,
    config: Config = None,
    json: Json = False,
) -> None:
    """Fit attack and defence ratings.

    Parameters
    ----------
    files
        Results files, or folders of them. With none, what the daemon rates from.
    competition
        Show only this one, such as eng.1.
    as_of
        Use only matches before this day, YYYY-MM-DD.
    """
    settings = with_model(load_settings(config), model)
    rater = chosen_rater(settings, files, store, warn)
    leagues, teams = league_rows(rater, as_of), team_rows(rater, as_of)
    if competition:
        slug = settings.known().competition_named(competition).lstrip(".")
        if slug not in (known := [league.league for league in leagues]):
            raise InputError(f"choose a --competition from {', '.join(known)}")
        leagues, teams = [leagues[known.index(slug)]], team_rows(rater, as_of, slug)
    days = [match.day for match in rater.results.all() if not as_of or match.day < as_of]
    if json:
        print_json(
            {
                "model": settings.ratings.model,
                "matches": len(days),
                "from": min(days),
                "to": max(days),
                "leagues": leagues,
                "teams": teams,
            }
        )
        return
    print(f"Ratings from {len(days):,} matches, {min(days)} to {max(days)}, by {settings.ratings.model}\n")
    for league in leagues:
        if own := [team for team in teams if team.league == league.league]:
            has_xg = any(team.goals_above_xg is not None for team in own)
            columns = ["Team", "Attack", "Defence", "Error", "Matches"] + ["Goals less xG"] * has_xg
            title = f"{league.league or 'Teams'}: home advantage {league.home_advantage:.2f}"
            print_table(title, columns, (_team(team)[: len(columns)] for team in own))
    print("A league's average side rates 1.00, and a low defence is a good one. Error is one standard error.")
    if any(team.goals_above_xg is not None for team in teams):
        print("Goals less xG is the goal difference less the xG difference, per match over the last 20.")


def _team(team: TeamRow) -> list[str]:
    luck = "-" if team.goals_above_xg is None else f"{team.goals_above_xg:+.2f}"
    luck += f" {team.running}" if team.running else ""
    return [
        team.team,
        f"{team.attack:.2f}",
        f"{team.defence:.2f}",
        f"±{team.error:.0%}",
        f"{team.matches:.1f}",
        luck,
    ]


def leagues(
    *files: Path,
    as_of: date | None = None,
    model: ModelName = None,
    store: StoreAddress = None,
    config: Config = None,
    json: Json = False,
) -> None:
    """Compare leagues' scoring, home advantage and draw rates.

    Parameters
    ----------
    files
        Results files, or folders of them. With none, what the daemon rates from.
    as_of
        Use only matches before this day, YYYY-MM-DD.
    """
    rows = league_rows(chosen_rater(with_model(load_settings(config), model), files, store, warn), as_of)
    if json:
        print_json({"leagues": rows})
        return
    columns = (
        "League",
        "Matches",
        "Goals",
        "Home",
        "Draw",
        "Away",
        "Home advantage",
        "Rho",
        "Strength",
        "Linked",
    )
    print_table("Leagues, each over its last year", columns, map(_league, rows))
    print("Intervals are 95%. Home advantage, rho and strength are fitted; strength needs leagues linked.")


def _league(row: LeagueRow) -> list[object]:
    return [
        row.league or "-",
        row.matches,
        f"{row.goals:.2f} ±{row.goals_reach:.2f}",
        f"{row.home_wins:.0%}",
        f"{row.draws:.0%} ±{row.draws_reach:.0%}",
        f"{row.away_wins:.0%}",
        f"{row.home_advantage:.2f}",
        f"{row.rho:+.3f}",
        f"{row.strength:.2f}",
        row.linked_set,
    ]
