import bz2
import csv
import gzip
import json
import re
from collections import Counter, defaultdict
from itertools import combinations

import pytest

from quarterball.errors import InputError
from quarterball.registry import Registry, known_competitions, known_teams
from quarterball.teams import team_key

# The `all` scoreboard names a league only by the number in each event's uid.
ESPN_LEAGUES = {
    "606": "fifa.world",
    "700": "eng.1",
    "710": "fra.1",
    "715": "por.1",
    "720": "ger.1",
    "730": "ita.1",
    "740": "esp.1",
    "760": "mex.1",
    "770": "usa.1",
    "3914": "eng.2",
    "3921": "esp.2",
    "3926": "fra.2",
    "3927": "ger.2",
    "3931": "ita.2",
}
COVERED = {slug for slug, competition in known_competitions().items() if set(competition.teams) - {"Europe"}}
PLACEHOLDER = re.compile(r"(Winner|Loser|2nd Place)$|^Third Place Group")


@pytest.fixture(scope="module")
def registry():
    return Registry()


def text(path):
    data = path.read_bytes()
    unpack = {".gz": gzip.decompress, ".bz2": bz2.decompress}.get(path.suffix, bytes)
    return unpack(data).decode("utf-8-sig", errors="replace")


def rows(path):
    # One of football-data's files has its byte order mark encoded twice.
    return csv.DictReader(text(path).removeprefix("ï»¿").splitlines())


def unknown(registry, names):
    """Of some (name, competition) pairs, of which there must be some, those that do not resolve."""
    names = set(names)
    assert names
    return {pair for pair in names if registry.team(*pair) is None}


def espn_teams(folder):
    for row in rows(folder / "summaries/index.csv"):
        yield from ((row[side], row["league"]) for side in ("home", "away"))
    for path in folder.glob("**/*.json*"):
        if path.relative_to(folder).parts[0] in ("summaries", "core"):
            continue
        body = json.loads(text(path))
        if isinstance(body, list):
            body = {"events": body}
        for event in [body["header"]] if "header" in body else body.get("events", []):
            slug = event.get("league", body.get("leagues", [{}])[0]).get("slug")
            slug = slug or ESPN_LEAGUES.get(re.search(r"l:(\d+)", event["uid"])[1])
            if path.parent.name == "lossy":
                yield from ((name, slug) for name in event["name"].split(" at "))
            else:
                sides = event["competitions"][0]["competitors"]
                yield from ((side["team"]["displayName"], slug) for side in sides)


def test_no_source_key_is_used_by_two_competitions(registry):
    for slug, competition in known_competitions().items():
        for source in ("football_data", "the_odds_api", "polymarket", "kalshi"):
            if key := getattr(competition, source):
                assert registry.slug(source, key) == slug


def test_every_competition_has_teams_and_every_table_a_competition():
    competitions = known_competitions().values()
    assert all(
        competition.name and (competition.teams or competition.football_data) for competition in competitions
    )
    assert {table for competition in competitions for table in competition.teams} == set(known_teams())


@pytest.mark.parametrize("table", known_teams())
def test_no_spelling_is_listed_twice_in_a_table(table):
    names = [name for team, spellings in known_teams()[table].items() for name in (team, *spellings)]
    assert [key for key, count in Counter(map(team_key, names)).items() if count > 1] == []


def test_every_team_goes_by_its_own_name_in_each_of_its_competitions(registry):
    for slug, competition in known_competitions().items():
        teams = [team for table in competition.teams for team in known_teams()[table]]
        assert len(set(teams)) == len(teams), "two tables with one name would make one team of two"
        assert [team for team in teams if registry.team(team, slug) != team] == []


def test_espn_teams_resolve(registry, shared):
    names = {
        (name, slug)
        for name, slug in espn_teams(shared / "feeds/espn")
        if slug in COVERED and not PLACEHOLDER.search(name)
    }
    assert len(names) > 500
    assert unknown(registry, names) == set()


def test_recorded_teams_resolve(registry, shared):
    names = []
    for path in shared.glob("data/recordings/*/*.jsonl.gz"):
        with gzip.open(path) as lines:
            match = next(event for event in map(json.loads, lines) if event["type"] == "match")
        names += [(match[side], match["competition"]) for side in ("home", "away")]
    assert unknown(registry, names) == set()


def test_polymarket_and_kalshi_teams_resolve(registry, shared):
    gamma = text(shared / "feeds/polymarket/gamma_events_mls_2026-07-29.json")
    kalshi = text(shared / "feeds/kalshi/markets_epl_2026-03-16.json")
    titles = re.findall(r'"groupItemTitle": "(?!Draw)(.+?)"', gamma)
    assert unknown(registry, ((name, "usa.1") for name in titles)) == set()
    titles = re.findall(r'"yes_sub_title": "(?!Tie)(.+?)"', kalshi)
    assert unknown(registry, ((name, "eng.1") for name in titles)) == set()

    files = shared.glob("data/inplay/polymarket-clubs-2026/*_vs_*.csv")
    names = {name for path in files for name in path.stem.partition("_")[2].split("_vs_")}
    uncovered = re.compile("Saudi|Hermannstadt|Arges")
    assert (
        unknown(registry, ((name, "uefa.champions") for name in names if not uncovered.search(name))) == set()
    )


def test_betfair_teams_resolve(registry, shared):
    polled = rows(shared / "data/inplay/betfair-polled-2015/matches.csv")
    fixtures = [(row["home"], row["away"]) for row in polled]
    streams = [path for path in shared.glob("data/inplay/betfair-stream/*") if "W_" not in path.name]
    fixtures += [re.search(r'"eventName":"(.+?) v (.+?)"', text(path)).groups() for path in streams]
    for fixture in fixtures:
        slugs = ("uefa.champions", "fifa.friendly")
        assert any(all(registry.team(name, slug) for name in fixture) for slug in slugs), fixture

    # The catalogue mixes all four Scottish divisions.
    runners = re.findall(r'"runnerName": "(.+?)"', text(shared / "feeds/betfair/catalogue_2026-01.json"))
    found = {registry.team(name, "sco.1") for name in runners} - {None}
    assert found == {
        "Aberdeen",
        "Dundee",
        "Kilmarnock",
        "Partick Thistle",
        "Ross County",
        "St Johnstone",
        "St Mirren",
    }


def test_football_data_names_resolve_and_stay_apart_within_a_season(registry, shared):
    folder = shared / "data/football-data"
    seasons = defaultdict(set)
    for slug in COVERED:
        competition = known_competitions()[slug]
        for path in folder.glob(f"*/{competition.football_data}.csv"):
            if path.parent.name != "old":
                for row in rows(path):
                    sides = row.get("HomeTeam") or row.get("Home"), row.get("AwayTeam") or row.get("Away")
                    seasons[slug, row.get("Season", path.parent.name)].update(filter(None, sides))
    assert {slug for slug, _ in seasons} == {s for s in COVERED if known_competitions()[s].football_data}
    assert (
        unknown(registry, ((name, slug) for (slug, _), names in seasons.items() for name in names)) == set()
    )
    seasons["esp.1", "2627"].remove("Vallecano")  # this file also calls it Rayo Vallecano
    for (slug, season), names in seasons.items():
        teams = Counter(registry.team(name, slug) for name in names)
        assert [team for team, count in teams.items() if count > 1] == [], (slug, season)


def test_football_data_fixtures_resolve(registry, shared):
    countries = {"Brazil": "BRA", "Mexico": "MEX", "USA": "USA"}
    names = []
    for path in shared.glob("data/football-data/fixtures/*.csv"):
        for row in rows(path):
            code = row.get("Div") or countries.get(row.get("Country"))
            if code and (slug := registry.slug("football_data", code)) in COVERED:
                names += [(row.get(f"{side}Team") or row[side], slug) for side in ("Home", "Away")]
    assert unknown(registry, names) == set()


def test_understat_teams_resolve(registry, shared):
    slugs = {
        "EPL": "eng.1",
        "La_liga": "esp.1",
        "Bundesliga": "ger.1",
        "Serie_A": "ita.1",
        "Ligue_1": "fra.1",
    }
    matches = rows(shared / "data/understat/derived/matches.csv.gz")
    assert unknown(registry, ((row["home"], slugs[row["league"]]) for row in matches)) == set()


def test_national_teams_resolve_and_stay_apart(registry, shared):
    names = {
        row[side]
        for row in rows(shared / "data/international/results.csv.gz")
        if row["date"] > "2007" and row["tournament"] == "FIFA World Cup qualification"
        for side in ("home_team", "away_team")
    }
    assert unknown(registry, ((name, "fifa.world") for name in names)) == set()
    assert len({registry.team(name, "fifa.world") for name in names}) == len(names) >= 211


def test_uefa_cup_clubs_resolve_and_no_team_has_two_countries(registry, shared):
    club = re.compile(r"(?:^ +(?:\d\d\.\d\d +)?| v )(\S.*?) \(([A-Z]{3})\)", re.MULTILINE)
    files = [path for path in shared.glob("data/uefa/*/*.txt") if path.parent.name >= "2023-24"]
    clubs = {found for path in files for found in club.findall(text(path))}
    # The Faroese Víkingur has no more of a name here, and Reykjavík has one too.
    assert unknown(registry, ((name, "uefa.europa") for name, _ in clubs)) == {("Víkingur", "uefa.europa")}
    countries = defaultdict(set)
    for name, country in clubs:
        countries[registry.identity(name, "uefa.europa")].add(country)
    assert {team: found for team, found in countries.items() if len(found) > 1} == {}


@pytest.mark.parametrize(
    ("slug", "team", "spellings"),
    [
        ("eng.1", "Brighton & Hove Albion", ["Brighton and Hove Albion", "Brighton & Hove Albion FC"]),
        ("eng.1", "Nottingham Forest", ["Nottingham", "Nottm Forest", "Nottingham Forest FC"]),
        ("eng.2", "Wolverhampton Wanderers", ["Wolves", "Wolverhampton Wanderers FC"]),
        ("esp.1", "Athletic Club", ["Bilbao", "Athletic Bilbao"]),
        ("ger.1", "Borussia Mönchengladbach", ["M\u00b4gladbach", "Mgladbach", "Borussia Monchengladbach"]),
        ("ita.1", "Internazionale", ["FC Internazionale Milano", "Inter Milan", "Inter"]),
        ("fra.1", "Paris Saint-Germain", ["Paris St-G", "PSG", "Paris Saint-Germain FC"]),
        ("por.1", "Vitória de Guimaraes", ["Vitória SC", "Guimaraes"]),
        ("usa.1", "LA Galaxy", ["Los Angeles G", "Los Angeles Galaxy"]),
        ("usa.1", "LAFC", ["Los Angeles F", "Los Angeles FC"]),
        ("mex.1", "Santos", ["Club Santos Laguna"]),
        ("ned.1", "Sparta Rotterdam", ["Sparta"]),
        ("uefa.champions", "Bodo/Glimt", ["Bodoe/Glimt", "FK Bodø/Glimt", "Bodo Glimt"]),
        ("fifa.world", "Ivory Coast", ["Côte d'Ivoire"]),
    ],
)
def test_spellings_of_the_live_sources_resolve(registry, slug, team, spellings):
    assert {registry.team(name, slug) for name in spellings} == {team}


@pytest.mark.parametrize(
    ("slug", "names"),
    [
        ("eng.1", ["Arsenal", "Arsenal Women", "Arsenal (W)", "Arsenal U21"]),
        ("eng.2", ["AFC Wimbledon", "MK Dons"]),
        ("eng.2", ["Bristol City", "Bristol Rovers"]),
        ("eng.2", ["Nottingham", "Notts County"]),
        ("esp.1", ["Athletic Club", "Atletico", "Bilbao Athletic"]),
        ("esp.1", ["Deportivo", "Deportivo Alavés"]),
        ("esp.2", ["Real Sociedad", "Real Sociedad B"]),
        ("esp.2", ["Celta", "Celta Fortuna"]),
        ("esp.2", ["Murcia", "UCAM Murcia"]),
        ("ger.2", ["Frankfurt", "Frankfurt FSV"]),
        ("ita.1", ["Inter Milan", "AC Milan", "Inter Miami", "Inter U23"]),
        ("ita.2", ["Reggiana", "Reggina"]),
        ("ita.2", ["Verona", "Chievo Verona"]),
        ("fra.1", ["Paris FC", "Paris Saint-Germain"]),
        ("fra.1", ["Paris", "PSG"]),
        ("fra.2", ["Ajaccio", "Ajaccio GFCO"]),
        ("fra.2", ["SC Bastia", "CA Bastia"]),
        ("ned.1", ["Eindhoven", "FC Eindhoven", "Jong PSV"]),
        ("por.1", ["Vitória SC", "Vitória FC"]),
        ("por.1", ["AVS", "Aves"]),
        ("sco.1", ["Dundee", "Dundee United"]),
        ("sco.1", ["Rangers", "Cove Rangers"]),
        ("usa.1", ["Inter", "Inter Miami"]),
        ("usa.1", ["Los Angeles FC", "Los Angeles G"]),
        ("usa.1", ["New York City", "New York RB"]),
        ("bra.1", ["Atletico-MG", "Athletico-PR", "Atletico GO", "America MG"]),
        ("bra.1", ["Botafogo", "Botafogo SP"]),
        ("uefa.champions", ["Inter", "Inter Club d'Escaldes"]),
        ("uefa.champions", ["Club Brugge", "Cercle Brugge"]),
        ("uefa.europa", ["Red Star FC 93", "Red Star Belgrade"]),
        ("uefa.europa.conf", ["Hibernian FC", "Hibernians FC"]),
        ("uefa.europa.conf", ["FC Santa Coloma", "UE Santa Coloma"]),
        ("uefa.europa.conf", ["FK Partizan", "FK Partizani"]),
        ("uefa.europa.conf", ["SK Rapid", "FC Rapid"]),
        ("uefa.europa.conf", ["Linfield", "Linfield (W)"]),
        ("fifa.friendly", ["Congo", "DR Congo"]),
        ("fifa.friendly", ["Ireland", "Northern Ireland"]),
        ("fifa.friendly", ["Korea Republic", "Korea DPR"]),
        ("fifa.friendly", ["Guinea", "Guinea-Bissau", "Equatorial Guinea", "Papua New Guinea"]),
        ("fifa.friendly", ["Saint Martin", "Sint Maarten"]),
        ("fifa.friendly", ["Spain", "Spain U19", "Spain Women"]),
    ],
)
def test_look_alikes_never_share_an_identity(registry, slug, names):
    for one, other in combinations(names, 2):
        assert registry.identity(one, slug) != registry.identity(other, slug)


@pytest.mark.parametrize(
    ("slug", "names"),
    [
        ("eng.1", ["Manchester", "Sheffield", "United", "City"]),
        ("esp.1", ["Madrid", "Real", "Racing"]),
        ("ger.1", ["Borussia", "Berlin", "Eintracht"]),
        ("por.1", ["Vitória", "Madeira", "Sporting"]),
        ("usa.1", ["New York", "LA"]),
        ("bra.1", ["Atletico"]),
        ("uefa.europa", ["Sparta", "Red Star", "Lincoln", "Rapid", "Dinamo", "AEK"]),
        ("fifa.world", ["Korea", "Virgin Islands"]),
    ],
)
def test_a_name_that_could_mean_two_teams_names_neither(registry, slug, names):
    assert [name for name in names if registry.team(name, slug)] == []


@pytest.mark.parametrize("aliases", [{"The Gunners": "Arsenal"}, {"Arsenal": "The Gunners"}])
def test_an_alias_works_either_way_round(aliases):
    registry = Registry(aliases)
    assert registry.identity("The Gunners", "eng.1") == registry.identity("Arsenal FC", "eng.1")
    assert registry.identity("The Gunners", "eng.1") != registry.identity("Chelsea", "eng.1")


@pytest.mark.parametrize(
    "aliases",
    [
        {"Dundee": "Dundee United"},
        {"Man Utd": "Man City"},
        {"Manchester": "Man Utd", "Man City": "Manchester"},
    ],
)
def test_aliases_that_would_merge_two_known_teams_are_an_error(aliases):
    with pytest.raises(InputError, match="one team"):
        Registry(aliases)
