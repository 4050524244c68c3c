from datetime import date

import pytest

from adapters.history import read_results
from quarterball.errors import InputError
from quarterball.ratings import Played

HEADER = "date,home,away,home_goals,away_goals\n"
EXPECTED = [Played(date(2024, 8, 3), "Ash", "Elm", 2, 1), Played(date(2024, 8, 17), "Elm", "Ash", 0, 0)]


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "results.csv").write_bytes(text.encode(encoding))
        return read_results(tmp_path / "results.csv")

    return read


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "2024-08-03,Ash,Elm,2,1\n2024-08-17,Elm,Ash,0,0",
        "\ufeffMy results\r\n\r\nDate;Home Team;Away Team;Home Score;Away Score\r\n"
        "03.08.2024;Ash;Elm;2,0;1\r\n;;;;\r\n17.08.2024; Elm ;Ash;0;0\r\n",
        HEADER.replace(",", "\t") + "8/3/24\tAsh\tElm\t2\t1\n8/17/24\tElm\tAsh\t0\t0\n",
        HEADER + '"Aug 3, 2024",Ash,Elm,2,1\n' + HEADER + "17 August 2024,Elm,Ash,0,0\nTotal,,,2,1\n",
    ],
)
def test_files_as_people_save_them(read, text):
    assert read(text).results == EXPECTED


def test_unplayed_rows_are_counted(read):
    assert read(HEADER + "2024-08-03,Ash,Elm,,\n2024-08-04,Ash,Oak,NA,NA\n") == ([], 2)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("03/08/2024,Ash,Elm,2,1", "day or the month"),
        ("2024-08-03,Ash,Elm,2,", "line 2: '' is not a number of goals"),
        ("2024-08-03,Ash,Elm,-1,0", "line 2: '-1'"),
        ("\nAugust,Ash,Elm,1,0", "line 3: 'August' is not a date"),
        ("2024-08-03,Ash,,1,0", "line 2: a match needs two teams"),
        ("2024-08-03,Köln,Elm,1,0", "line 2: a team's name is not UTF-8"),
    ],
)
def test_what_cannot_be_read_is_named(read, rows, message):
    with pytest.raises(InputError, match=f"results.csv.*{message}"):
        read(HEADER + rows, "latin-1")


def test_awkward_old_season_files_load(shared):
    old = sorted((shared / "data/football-data/old").rglob("*.csv"))
    assert [len(read_results(path).results) for path in old] == [306, 240, 306, 380, 462]
