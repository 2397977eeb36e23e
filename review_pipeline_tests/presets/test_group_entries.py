"""`[[groups]]`, and which preset and contact each place gets."""

import tomllib
from pathlib import Path

import pytest

from review_pipeline.actions.places import set_group
from review_pipeline.common.errors import FieldErrors, UserError
from review_pipeline.config.home import Home
from review_pipeline.config.presets import ALL_PRESETS, preset_named
from review_pipeline.config.settings import parse_settings
from review_pipeline.reviews.sites import listing_id

AGENCY = """\
start_date = 2024-01-05
preset = "hotel"

# Our first client.
[[groups]]
name = "Smile"  # As on the invoice.
preset = "Dentist"
phone = "555-0100"
signature = "Dr. Lee"

# The bistro pays yearly.
[[groups]]
name = "Bistro"
preset = "restaurant"

# Opened in May.
[[places]]
place_id = "dentist"
name = "Smile Downtown"
groups = ["smile", "North"]
phone = "555-0199"

[[places]]
place_id = "bistro"
groups = ["Bistro"]

[[places]]
place_id = "inn"
groups = ["North"]
"""


def read(text):
    return parse_settings(text, {}, Path("review_pipeline.toml"))


def place(lines):
    return read(f'{AGENCY}\n[[places]]\nplace_id = "new"\n{lines}')


@pytest.fixture
def agency(tmp_path):
    (tmp_path / "review_pipeline.toml").write_text(AGENCY)
    return Home(tmp_path)


@pytest.mark.parametrize(
    ("lines", "preset"),
    [
        ("", "hotel"),
        ('groups = ["North", "SMILE"]', "dental"),
        ('groups = ["Smile", "Bistro"]\npreset = "medical"', "medical"),
        ('groups = ["Smile"]\nremoved = true', "dental"),
        ('competitor_of = ["bistro"]', "restaurant"),
        ('competitor_of = ["bistro"]\npreset = "general"', "general"),
        ('competitor_of = ["bistro", "dentist"]', "restaurant"),
        ('competitor = true\ngroups = ["Smile", "Bistro"]', "dental"),
        ("competitor = true", "hotel"),
    ],
)
def test_a_place_has_its_own_preset_or_else_its_groups_or_else_the_homes(lines, preset):
    settings = place(lines)
    assert settings.preset_of("new") == settings.preset_of(listing_id("yelp", "new")) == preset


def test_everyones_competitor_is_of_the_same_kind_as_they_are():
    settings = read('places = [{place_id = "own", preset = "dental"}, {place_id = "rival", competitor = true}]')
    assert settings.preset_of("rival") == "dental"


def test_a_clash_is_refused_by_name():
    with pytest.raises(UserError, match=r"Both \(new\) .* 'Smile' \(dental\) and 'Bistro' \(restaurant\).* its own"):
        place('name = "Both"\ngroups = ["Smile", "Bistro"]')


def test_groups_give_the_contact_that_a_place_lacks_unless_it_could_be_another_clients():
    def contact(lines):
        found = place(lines).contact_of(listing_id("yelp", "new"))
        return found.phone, found.signature

    assert contact('groups = ["Smile"]\nphone = "555-0111"') == ("555-0111", "Dr. Lee")
    assert contact('groups = ["North", "Smile"]') == ("555-0100", None)
    assert contact('groups = ["North", "Smile"]\n[[groups]]\nname = "North"\nphone = "555-0122"') == (None, None)


def test_presets_are_read_as_people_type_them():
    typed = ["Dentist", "Restaurant ", "HOTELS", "Café", "Dental office", "home-services", "Auto repair", "Clinic"]
    meant = ["dental", "restaurant", "hotel", "restaurant", "dental", "home_services", "auto_services", "medical"]
    assert [*map(preset_named, (*typed, *ALL_PRESETS))] == [*meant, *ALL_PRESETS]
    for unclear in ("Student housing", "Hotel restaurant", "Nursing home", "", "dentl"):
        with pytest.raises(ValueError, match="write one of general, dental"):
            preset_named(unclear)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('color = "red; background: url(x)"', "no hex color"),
        ('logo = "/etc/passwd"', "no file within the home"),
        ("logo = 'logos\\..\\..\\x.png'", "no file within the home"),
        ("logo = 'C:\\x.png'", "no file within the home"),
        ('timezone = "UTC"', r"above the first \[\[groups"),
        ('[[groups]]\nname = "north"', "two .* entries"),
    ],
)
def test_a_bad_entry_is_explained(line, said):
    with pytest.raises(UserError, match=said):
        read(f'{AGENCY}\n[[groups]]\nname = "North"\n{line}')


def test_an_entry_is_edited_renamed_and_deleted_around_the_comments(agency):
    home = set_group(agency, "Smile", "Grin", ["dentist"], {"color": "0AF", "phone": ""})
    home = set_group(home, "North", "North", ["dentist", "inn"], {"logo": "logos\\north.png"})
    grin = home.settings.group_entry("grin")
    assert (grin.preset, grin.color, grin.phone) == ("dental", "#00aaff", None)
    assert home.settings.group_entry("North").logo == "logos/north.png"
    assert home.settings.preset_of("dentist") == "dental"

    text = set_group(set_group(home, "Grin", None, ()), "Bistro", None, ()).settings_file.read_text()
    assert tomllib.loads(text)["groups"] == [{"name": "North", "logo": "logos/north.png"}]
    assert "# The bistro pays yearly.\n" in text
    assert "# Opened in May.\n" in text


def test_a_refused_change_of_a_group_changes_nothing(agency):
    with pytest.raises(FieldErrors):
        set_group(agency, "Smile", "Grin", ["dentist"], {"color": "blue"})
    with pytest.raises(UserError, match="only one preset"):
        set_group(agency, "North", "North", ["dentist", "inn"], {"preset": "hotel"})
    assert agency.settings_file.read_text() == AGENCY
