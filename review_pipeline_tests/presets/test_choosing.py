"""Giving places their presets: with `add`, a sheet and the app. And the lists of a mixed home."""

import pytest
from PIL import Image

from review_pipeline.actions.backup import back_up, choose_backup_folder
from review_pipeline.actions.restore import find_only_backup, restore
from review_pipeline.config.home import Home
from review_pipeline.config.settings import Settings
from review_pipeline.text.lists.presets import PRESETS
from review_pipeline_tests.app.filling import errors, files_of, form_in, soup
from review_pipeline_tests.support.browser import served
from review_pipeline_tests.support.fake_outscraper import make_reviews
from review_pipeline_tests.support.homes import cli, import_file, open_home, refresh_tables, write_answer, write_home

GROUPS = [{"name": "Smile", "preset": "dental"}, {"name": "Bistro", "preset": "restaurant"}]
PLACES = [{"place_id": "ChIJa", "groups": ["Smile"]}, {"place_id": "ChIJb", "groups": ["Bistro"]}]
SHEET = """\
Place ID,Group,Preset,Phone,Signature,Logo,Colour,Competitor of
ChIJd1,Grin,Dentist,555 0101,Dr. Lee,logos/grin.png,#0AF,
ChIJd2,grin,dental ,555 0102,Dr. Lee,,00aaff,
ChIJh,Stay,Hotel,,,https://example.com/a.png,,
ChIJr,Stay,Restaurant ,,,,,
ChIJx,,,,,,,ChIJr
"""


@pytest.fixture
def mixed(tmp_path):
    return write_home(tmp_path / "home", PLACES, groups=GROUPS)


def load(home, sheet, **options):
    (home / "logos").mkdir(exist_ok=True)
    Image.new("RGB", (8, 8), "red").save(home / "logos" / "grin.png")
    (file := home.parent / "sheet.csv").write_text(sheet)
    return cli(home, "add", "--from", file, **options).output


def keywords(home, place_id):
    return {each.keyword for each in open_home(home).reader.of(place_id).keywords.find("valet crown pizza")}


def test_add_sets_and_deletes_a_preset_and_refuses_a_clash(mixed):
    assert (
        "'Smile' (dental) and 'Bistro' (restaurant)"
        in cli(mixed, "add", "ChIJa", "--group", "Bistro", fails=True).output
    )
    assert "with the hotel preset" in cli(mixed, "add", "ChIJa", "--group", "Bistro", "--preset", "Motel").output
    cli(mixed, "add", "ChIJa", "--leave-group", "Smile", "--preset", "")
    assert Home(mixed).settings.preset_of("ChIJa") == "restaurant"
    assert "is no preset" in cli(mixed, "add", "ChIJa", "--preset", "Zoo", fails=True).output


def test_one_sheet_gives_all_of_it_and_a_backup_keeps_it(mixed, tmp_path):
    assert "not fetched from a web address" in load(mixed, SHEET)
    settings = Home(mixed).settings
    kinds = [settings.preset_of(f"ChIJ{each}") for each in ("d1", "d2", "h", "r", "x")]
    assert kinds == ["dental", "dental", "hotel", "restaurant", "restaurant"]
    given = {"name": "Grin", "preset": "dental", "signature": "Dr. Lee", "logo": "logos/grin.png", "color": "#00aaff"}
    assert settings.group_entry("Grin").model_dump(exclude_none=True) == given
    assert (settings.contact_of("ChIJd2").phone, settings.own_preset("ChIJd2")) == ("555 0102", None)
    assert "0 added, 0 changed, 5 unchanged" in load(mixed, SHEET)

    (drive := tmp_path / "drive").mkdir()
    (mixed / "keywords.hotel.csv").write_text("keyword\nvalet\n")
    old, new = open_home(mixed), open_home(write_home(tmp_path / "new"))
    back_up(choose_backup_folder(old.home, old.archive, drive), old.archive)
    restored = restore(new.home, new.archive, find_only_backup(drive)).home.settings
    assert (restored.group_entries, restored.places) == (settings.group_entries, settings.places)
    assert keywords(new.home.root, "ChIJh") == {"valet"}


def test_each_bad_row_of_a_sheet_is_named_and_nothing_changes(mixed, tmp_path):
    Image.new("RGB", (8, 8)).save(tmp_path / "outside.png")
    (mixed / "link.png").symlink_to(tmp_path / "outside.png")
    rows = {
        "ChIJ1,Grin,,,#111,": "",
        "ChIJ2,Grin,,,#222,": "row 2 gives Grin the color '#111111', and this row '#222222'",
        "ChIJ3,Smile; Bistro,,,,": "ChIJ3 is in the groups 'Smile' (dental) and 'Bistro' (restaurant)",
        "ChIJ4,Grin,Dentist,,,": "",
        "ChIJ4,Stay,Hotel,,,": "ChIJ4 is given as Dentist in Grin and as Hotel in Stay",
        "ChIJ5,Grin,Zoo,,,": "'Zoo' is no preset",
        "ChIJ6,Grin,,../outside.png,,": "'../outside.png' is no file within the home",
        "ChIJ7,Grin,,link.png,,": "The logo link.png is not in the home's folder",
        "ChIJ8,Grin,,review_pipeline.toml,,": "The logo is damaged",
        "ChIJ9,Grin; Stay,,,#111,": "color is for one group, and this row has 2",
        "ChIJ10,North,,,,hotel": "ChIJa is in the groups 'Smile' (dental) and 'North' (hotel)",
    }
    cli(mixed, "add", "ChIJa", "--group", "North")
    before = Home(mixed).settings_file.read_text()
    said = load(mixed, "\n".join(["place_id,group,preset,logo,color,group preset", *rows]), fails=True)
    for number, problem in enumerate(rows.values(), start=2):
        assert (f"row {number}: {problem}" in said) == bool(problem), said
    assert Home(mixed).settings_file.read_text() == before


def test_the_app_edits_a_places_preset_and_one_kinds_keywords(mixed):
    with served(mixed) as app:
        before = files_of(mixed)
        refused = form_in(app, "/settings/places/ChIJa").send(groups=["Smile", "Bistro"])
        assert "only one preset" in errors(refused)["preset"]
        assert files_of(mixed) == before
        form_in(app, "/settings/places/ChIJa").send(groups=["Smile", "Bistro"], preset="medical")
        assert Home(mixed).settings.preset_of("ChIJa") == "medical"
        assert errors(form_in(app, "/settings/places/ChIJa").send(preset=""))["preset"]
        form_in(app, "/settings/places/ChIJa").send(groups=["Smile"], preset="")

        form_in(app, "/settings/keywords/row?preset=general").send(keyword="pizza")
        form_in(app, "/settings/keywords/row?preset=restaurant").send(keyword="valet")
        assert keywords(mixed, "ChIJa") == {"crown"}
        assert "valet" in keywords(mixed, "ChIJb") - {"crown"}
        assert (mixed / "keywords.csv").read_bytes() == (PRESETS / "general" / "keywords.csv").read_bytes()


def test_a_list_that_was_edited_applies_to_every_kind_and_says_so(mixed):
    (mixed / "keywords.csv").write_text("keyword\nvalet\n")
    assert "keywords.csv applies to the hotel places too" in cli(mixed, "add", "ChIJc", "--preset", "hotel").output
    assert keywords(mixed, "ChIJa") == keywords(mixed, "ChIJb") == {"valet"}
    with served(mixed) as app:
        page = app.get("/settings/keywords?preset=dental")
        assert "A change applies to them all" in soup(page).text
        form_in(app, page, "/settings/keywords/separate?preset=dental").send()
    assert (keywords(mixed, "ChIJa"), keywords(mixed, "ChIJb")) == ({"crown"}, {"valet"})


def test_doctor_names_an_entry_that_no_place_is_in(tmp_path):
    home = write_home(tmp_path, PLACES, offline=True, groups=[{"name": "Smiel", "preset": "dental"}])
    assert "No place is in 'Smiel'" in cli(home, "doctor").output


def test_a_preset_for_a_business_from_a_file_starts_no_pulls(mixed):
    opened, place_id = open_home(mixed), "ChIJold"
    import_file(opened, write_answer(mixed.parent / "old.json", place_id, make_reviews(place_id, 1, opened.clock())))
    refresh_tables(opened)
    cli(mixed, "add", place_id, "--preset", "hotel")
    settings = Home(mixed).settings
    assert (settings.preset_of(place_id), place_id in settings.tracked) == ("hotel", False)


def test_a_place_of_the_homes_preset_has_the_fingerprint_that_it_had_before_places_had_presets():
    assert "preset" not in repr(inputs := Settings(places=[{"place_id": "A"}]).inputs_of("A"))
    assert Settings(places=[{"place_id": "A"}], groups=GROUPS, preset="hotel").inputs_of("A") == inputs
    assert repr(Settings(places=[{"place_id": "A", "preset": "hotel"}]).inputs_of("A")) != repr(inputs)
