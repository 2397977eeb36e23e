import csv
import io
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from review_pipeline.actions.place_list import read_places
from review_pipeline.common.errors import UserError
from review_pipeline.config.home import Home
from review_pipeline.config.settings import Place, Settings
from review_pipeline.queries.directory import Directory
from review_pipeline_tests.support.homes import cli, write_home

HEADER = ["place_id", "name", "group", "competitor_of", "competitor", "timezone"]
ROWS = [
    ["ChIJr", "Rival", "", "café, main st; ChIJb", "", ""],
    ["ChIJa", "Café, Main St", "North, Acme", "", "no", "America/New_York"],
    ["ChIJb", 101, "North", "", False, "europe/oslo"],
    ["ChIJb", "", 2024, "", "", ""],
    ["ChIJs", "", "", "", True, ""],
]
EXPECTED = {
    "ChIJr": ("Rival", set(), {"ChIJa", "ChIJb"}, True, None),
    "ChIJa": ("Café, Main St", {"North", "Acme"}, set(), False, "America/New_York"),
    "ChIJb": ("101", {"North", "2024"}, set(), False, "Europe/Oslo"),
    "ChIJs": (None, set(), set(), True, None),
}


def as_csv(rows, encoding="utf-8", **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue().encode(encoding)


def as_xlsx(rows):
    book, content = Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.create_sheet("Notes").append(["name", "phone"])
    book.save(content)
    return content.getvalue()


def read(content, *places):
    settings = Settings(places=places)
    content = content.encode() if isinstance(content, str) else content
    return {
        place.place_id: (place.name, set(place.groups), set(place.competitor_of), place.competitor, place.timezone)
        for place in read_places(
            content, "places.csv", SimpleNamespace(settings=settings), Directory(settings), str
        ).places
    }


@given(
    st.permutations(ROWS),
    st.permutations(range(len(HEADER))),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from([str.lower, str.upper, lambda name: name.replace("_", " ").title()]),
    st.sampled_from([[], [["Our places"], []]]),
)
def test_a_list_reads_the_same_however_it_was_saved(rows, order, delimiter, encoding, empty_period, title):
    table = [[row[column] for column in order] for row in (list(map(empty_period, HEADER)), *rows)]
    assert read(as_csv([*title, *table], encoding, delimiter=delimiter)) == EXPECTED


def test_a_workbook_reads_the_same():
    assert read(as_xlsx([["Our places"], HEADER, *ROWS])) == EXPECTED


def test_every_bad_row_is_named_and_nothing_is_changed(tmp_path, outscraper):
    home = write_home(tmp_path, [{"place_id": "ChIJold", "groups": ["North East"]}], outscraper)
    bad = [
        ["Main Street Dental", "Main", "", "", "", "Mars"],
        ["", "Nameless"],
        ["ChIJc", "", "", "Nobody", "maybe"],
        ["ChIJa", "Another name"],
        ["ChIJd", "", "north-east"],
        ["ChIJe", "", "", "ChIJs"],
        ["ChIJf", "", "", "ChIJa", "no"],
        ["https://maps.google.com/?cid=123456789"],
        ["ChIJfine", "", "", "Main"],
    ]
    (tmp_path / "places.csv").write_bytes(as_csv([HEADER, *ROWS, *bad]))
    before = Home(home).settings_file.read_bytes()
    lines = cli(home, "add", "--from", tmp_path / "places.csv", fails=True).stderr.splitlines()[1:]
    expected = [
        (7, "neither a place id"),
        (7, "not a time zone"),
        (8, "is empty"),
        (9, "'Nobody' is neither"),
        (9, "yes or no"),
        (10, "another name"),
        (11, "would share"),
        (12, "competitor itself"),
        (13, "is a competitor"),
        (14, "holds no place id"),
    ]
    for line, (row, problem) in zip(lines, expected, strict=True):
        assert line.startswith(f"  row {row}: ") and problem in line
    assert (Home(home).settings_file.read_bytes(), outscraper.calls) == (before, [])


@pytest.mark.parametrize(
    ("content", "advice"),
    [("", "header row"), ("name\nA", "place_id"), ("place_id\n", "no place"), ("place_id,competiter\nA,x", "Rename")],
)
def test_a_file_that_is_no_list_is_refused(content, advice):
    with pytest.raises(UserError, match=advice):
        read(content)


def test_a_name_matches_however_its_quotes_and_letters_were_typed():
    assert read("place_id,name,competitor_of\nA,Joe’s,\nR,,ＪＯＥ's")["R"][2] == {"A"}


def test_a_filled_cell_replaces_and_a_blank_one_keeps():
    before = [Place(place_id=key, name=key, groups=["Lee, Kim"]) for key in "ABCD"]
    after = read('place_id,group\nA,South\nB,\nC,none\nD,"lee, kim"\nE,"Fox, Ray;"', *before)
    assert [place[:2] for place in after.values()] == [
        ("A", {"South"}),
        ("B", {"Lee, Kim"}),
        ("C", set()),
        ("D", {"lee, kim"}),
        (None, {"Fox, Ray"}),
    ]


def test_short_links_are_followed_once_and_not_at_all_while_google_is_down(google):
    google.redirects["g.page/a"] = "https://search.google.com/local/writereview?placeid=ChIJa"
    assert read("place_id,group\ng.page/a,x\ng.page/a,y")["ChIJa"][1] == {"x", "y"}
    google.is_down = True
    with pytest.raises(UserError, match="row 3: its link was not tried"):
        read("place_id\ng.page/b\ng.page/c")
    assert google.calls == ["g.page/a", "g.page/b"]


def test_200_places_in_10_groups_load_and_load_again_unchanged(tmp_path, outscraper):
    home = write_home(tmp_path, [], outscraper)
    settings_file, sheet = Home(home).settings_file, tmp_path / "places.xlsx"
    settings_file.write_text("# Ask Sam first\n" + settings_file.read_text())
    sheet.write_bytes(as_xlsx([HEADER, *([f"ChIJ{n}", f"Shop {n}", f"Client {n % 10}"] for n in range(200))]))
    output = cli(home, "add", "--from", sheet).stdout
    assert "200 added" in output and "Tracking 200 places costs about $" in output
    assert [len(members) for members in Home(home).settings.groups.values()] == [20] * 10
    text = settings_file.read_text()
    assert "200 unchanged" in cli(home, "add", "--from", sheet).stdout
    assert settings_file.read_text() == text and text.startswith("# Ask Sam first")
    assert outscraper.calls == []


def test_options_put_a_place_in_and_take_it_out(tmp_path):
    cli(tmp_path, "add", "ChIJa", "--name", "Main", "--group", "North", "--group", "Acme")
    cli(tmp_path, "add", "ChIJr", "--competitor-of", "main")
    cli(tmp_path, "add", "Main", "--leave-group", "north", "--group", "South")
    assert Home(tmp_path).settings.groups == {"Acme": ("ChIJa", "ChIJr"), "South": ("ChIJa", "ChIJr")}
    assert "never put in" in cli(tmp_path, "add", "ChIJr", "--leave-group", "Acme", fails=True).stderr
    assert "Nothing was changed" in cli(tmp_path, "add", "Main", "--competitor", fails=True).stderr
    assert "of all your places" in cli(tmp_path, "add", "ChIJr", "--not-competitor-of", "Main").stdout
    cli(tmp_path, "add", "ChIJr", "--competitor-of", "main")
    cli(tmp_path, "add", "ChIJr", "--own")
    assert Home(tmp_path).settings.tracked["ChIJr"] == Place(place_id="ChIJr")


def listed(content):
    return read_places(content, "sheet.csv", SimpleNamespace(settings=Settings()), Directory(Settings()), str).places


def test_a_scrapers_list_gives_its_places_by_url_and_title():
    link = "https://www.google.com/maps/search/?api=1&query=Lantern&query_place_id=ChIJa"
    assert [(each.place_id, each.name) for each in listed(f"title,url\nLantern,{link}\n".encode())] == [
        ("ChIJa", "Lantern")
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"Store_ID,place_id\nS1,ChIJa\nS2,\n", "row 3: place_id is empty"),
        (
            b"place_id\nhttps://www.google.com/maps/place/A/data=!1s0x0:0x8fed\n",
            "paid search; run `review-pipeline add .*cid=36845",
        ),
        (b"name,url\nLantern,https://lantern.example\n", "needs a header row with the column place_id"),
    ],
)
def test_a_row_that_names_no_place_is_reported_with_its_cause(content, message):
    with pytest.raises(UserError, match=message):
        listed(content)
