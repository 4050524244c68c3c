"""Joining sources' events to fixtures."""

import pytest
from msgspec import structs

from quarterball.events import Listing, Phase, Snapshot, Witness
from quarterball.fixtures import Joiner
from quarterball.markets import Basis
from quarterball.registry import Registry
from tests.play import SHARP, at, quote, snapshot


def match(
    home="Tottenham Hotspur", away="Nottingham Forest", competition="eng.1", source="espn", t=-600, **more
):
    base = snapshot(t, match=more.pop("id", f"{source}:1"), **more)
    return structs.replace(base, home=home, away=away, competition=competition, source=source)


def listed(
    home="Tottenham", away="Nottingham", competition="eng.1", kickoff=0, terms=(SHARP,), t=-500, **more
):
    return quote(
        t,
        "kalshi",
        *terms,
        match="k",
        competition=competition,
        kickoff=at(kickoff),
        home=home,
        away=away,
        **more,
    )


def joined(*events, aliases=None):
    joiner = Joiner(Registry(aliases), pytest.fail)
    return [out for event in events for out in joiner.join([event])], joiner


def test_a_quote_takes_the_fixtures_id():
    assert joined(match(), listed())[0][1] == quote(-500, "kalshi", SHARP, match="espn:1")


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (((2, 3, 4),), ((4, 3, 2), None)),
        (((1.8, 2.1), "handicap", -0.75, Basis.REST), ((2.1, 1.8), 0.75)),
        (((1.8, 2.1), "total", 2.5), ((1.8, 2.1), 2.5)),
    ],
)
def test_swapped_sides_are_turned_round(given, expected):
    _, turned = joined(
        match(), listed("Nottingham", "Tottenham", terms=given, lays=given[0], sizes=given[0])
    )[0]
    assert (turned.prices, turned.line) == expected
    assert turned.lays == turned.sizes == turned.prices


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (match("Dundee", "Celtic", "sco.1"), listed("Dundee United", "Celtic", "sco.1")),
        (match("Inter Miami CF", "Toronto FC", "usa.1"), listed("Inter Milan", "Toronto FC", "usa.1")),
        (match("Internazionale", "Roma", "ita.1"), listed("Inter Miami", "Roma", "ita.1")),
        (match("Arsenal", "Chelsea"), listed("Arsenal Women", "Chelsea Women")),
        (match("Arsenal", "Chelsea"), listed("Arsenal (W)", "Chelsea (W)", None)),
        (match("Arsenal", "Chelsea"), listed("Arsenal U21", "Chelsea")),
        (match("Arsenal", "Chelsea"), listed("Arsenal", "Chelsea", "eng.w.1")),
        (match("Arsenal", "Chelsea", "eng.w.1"), listed("Arsenal", "Chelsea", None)),
        (match(), listed(kickoff=3600)),
    ],
)
def test_look_alikes_are_neither_joined_nor_suggested(ours, theirs):
    events, joiner = joined(ours, theirs)
    (unmatched,) = joiner.unmatched()
    assert events == [ours]
    assert not unmatched.aliases


def test_a_rough_kick_off_or_no_competition_still_joins():
    events, _ = joined(match(), listed(kickoff=3600, kickoff_within_s=7200), listed(competition=None))
    assert [event.match for event in events] == ["espn:1"] * 3


def test_an_unknown_spelling_gets_the_line_that_fixes_it():
    (unmatched,) = joined(match(), listed("The Lilywhites"))[1].unmatched()
    assert unmatched.aliases == ('"The Lilywhites" = "Tottenham Hotspur"',)
    for aliases in ({"The Lilywhites": "Tottenham Hotspur"}, {"Tottenham Hotspur": "The Lilywhites"}):
        assert len(joined(match(), listed("The Lilywhites"), aliases=aliases)[0]) == 2


def test_a_kick_off_that_differs_is_named():
    assert "05 Sep 14:00" in joined(match(), listed(kickoff=86_400))[1].unmatched()[0].advice


def test_a_quote_that_comes_before_its_fixture_waits_and_keeps_its_age():
    events, joiner = joined(listed(t=-900), listed(t=-800), match())
    assert [(e.match, e.received, e.at) for e in events[1:]] == [("espn:1", at(-600), at(-800))]
    assert not joiner.waiting


def test_two_fixtures_that_fit_are_neither_unless_one_is_called_off():
    assert len(joined(match(), match(id="espn:2"), listed())[0]) == 2
    assert joined(match(phase=Phase.POSTPONED), match(id="espn:2"), listed())[0][-1].match == "espn:2"


def test_one_source_gives_the_score_and_another_is_a_witness_until_the_first_falls_silent():
    def other(t):
        return match("Nottingham", "Tottenham", source="mine", t=t, score=(0, 1))

    events, _ = joined(match(t=600), other(610), other(700))
    assert [(type(e), e.match, e.score) for e in events[1:]] == [
        (Witness, "espn:1", (1, 0)),
        (Snapshot, "espn:1", (1, 0)),
    ]


def test_the_first_source_to_show_play_gives_the_score():
    events, _ = joined(match(source="odds"), match(t=-590), match(t=10), match(source="odds", t=-1))
    assert [(event.source, event.match) for event in events] == [("odds", "odds:1"), ("espn", "odds:1")]


def test_a_match_with_open_bets_keeps_its_id_after_a_restart():
    joiner = Joiner(Registry(), pytest.fail)
    joiner.remember("mine:7", Listing("eng.1", at(0), "Tottenham", "Nottingham"), at(-700))
    assert joiner.join([match()])[0].match == "mine:7"


def test_old_fixtures_and_quotes_are_forgotten_and_a_flood_is_refused(monkeypatch):
    _, joiner = joined(match(), listed("Nobody"), quote(400_000, "x", SHARP))
    assert (joiner.schedule(), joiner.waiting) == ([], {})
    monkeypatch.setattr("quarterball.fixtures.MAX_FIXTURES", 1)
    monkeypatch.setattr("quarterball.fixtures.MAX_HELD", 1)
    refusals = []
    joiner = Joiner(Registry(), refusals.append)
    joiner.join([match(), match(id="2"), listed("A"), listed("B")])
    assert (len(joiner.schedule()), len(joiner.waiting), len(refusals)) == (1, 1, 2)


@pytest.mark.parametrize("kickoff", [0, 7200])
def test_a_source_that_turns_its_own_sides_round_has_its_scores_and_quotes_turned_back(kickoff):
    turned = match("Nottingham Forest", "Tottenham Hotspur", t=9000, score=(0, 2), kickoff=kickoff)
    priced = quote(9001, "draftkings", (9, 5, 1.3), match="espn:1")
    events, _ = joined(match(), turned, priced, match(t=9002, kickoff=kickoff), priced)
    assert (events[1].home, events[1].score) == ("Tottenham Hotspur", (2, 0))
    assert (events[2].prices, events[4].prices) == ((1.3, 5, 9), (9, 5, 1.3))


def test_a_second_sources_misspelt_match_is_listed_and_is_no_second_fixture():
    events, joiner = joined(match(), match("The Lilywhites", source="mine"))
    assert (len(events), joiner.unmatched()[0].aliases) == (1, ('"The Lilywhites" = "Tottenham Hotspur"',))
