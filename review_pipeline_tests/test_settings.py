from contextlib import suppress
from datetime import date

import pytest
import tomlkit
from hypothesis import given
from hypothesis import strategies as st

from review_pipeline.errors import UserError
from review_pipeline.home import Home
from review_pipeline.reviews.groups import group_folder_name, group_variable_suffix
from review_pipeline.settings import Place, Settings


def home_with(folder, text, encoding="utf-8"):
    (folder / "review_pipeline.toml").write_bytes(text.encode(encoding))
    return Home(folder)


def test_a_variable_overrides_dotenv_which_overrides_the_file(tmp_path, monkeypatch):
    (tmp_path / ".env").write_text("REVIEW_PIPELINE_SCORER=off\nREVIEW_PIPELINE_MONTHLY_BUDGET_USD=2\n")
    monkeypatch.setenv("REVIEW_PIPELINE_MONTHLY_BUDGET_USD", "3.5")
    settings = home_with(tmp_path, 'scorer = "local"\nmonthly_budget_usd = 1\npreset = "Dental"').settings
    assert (settings.scorer, settings.monthly_budget_usd, settings.preset) == ("off", 3.5, "dental")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    home = home_with(tmp_path, '[[places]]\r\nplace_id = "A"\r\nname = "Café Müller"\r\n', encoding)
    assert home.track([Place(place_id="B")]).settings.places[0].name == "Café Müller"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("monthly_budget = 5", "monthly_budget: no such setting"),
        ("monthly_budget_usd = nan", "monthly_budget_usd"),
        ("monthly_budget_usd = -1", "monthly_budget_usd"),
        ('timezone = "Pacific"', "not a time zone"),
        ('start_date = "01/02/2024"', "YYYY-MM-DD"),
        ("start_date = 2999-01-01", "between 2005 and today"),
        ('scorer = "cortex"', "snowflake"),
        ("scorer = off", "line 1"),
        ('[[places]]\nplace_id = "A"\nmonthly_budget_usd = 1', "above the first"),
        ('[[places]]\nplace_id = "A"\n[[places]]\nplace_id = "A"', "listed twice"),
        ('[[places]]\nplace_id = "A"\ngroup = "North"', "write groups ="),
        ('[[places]]\nplace_id = "A"\ngroups = 5', "a list in brackets"),
        ('[[places]]\nplace_id = "A"\ngroups = ["../"]', "needs a letter or a digit"),
        ('[[places]]\nplace_id = "A"\ngroups = ["North East", "north-east"]', "ALERT_URLS_NORTH_EAST"),
        ('[[places]]\nplace_id = "A"\ncompetitor_of = ["A"]', "its own competitor"),
        ('[[places]]\nplace_id = "A"\ncompetitor_of = ["B"]\ncompetitor = false', "is a competitor"),
        ('places = [{place_id = "A", competitor = true}, {place_id = "B", competitor_of = "A"}]', "competitor itself"),
        ('places = [{place_id = "A", name = "Main"}, {place_id = "B", competitor_of = "main"}]', "write A for"),
        ("a = " + "[" * 5000, "not valid TOML"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, cause):
    with pytest.raises(UserError, match=cause):
        home_with(tmp_path, text).settings  # noqa: B018


def test_a_secret_in_the_wrong_file_is_not_echoed(tmp_path):
    with pytest.raises(UserError, match=r"secrets go in \.env") as error:
        home_with(tmp_path, 'outscraper_api_key = "hunter2"').settings  # noqa: B018
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize("places", ['[[places]]\nplace_id = "A"', 'places = [{place_id = "A"}]'])
def test_tracking_keeps_comments_and_pins_the_start_date(tmp_path, places):
    home = home_with(tmp_path, f"# my note\n{places}\n")
    home = home.track([Place(place_id="A", competitor=True), Place(place_id="B", name='The "B" \\ place')])
    assert [(place.competitor, place.name) for place in home.settings.places] == [
        (True, None),
        (False, 'The "B" \\ place'),
    ]
    assert "# my note" in home.settings_file.read_text()
    assert "start_date" in home.settings.model_fields_set


def test_a_group_holds_the_places_that_name_it_and_their_competitors():
    settings = Settings(
        places=[
            Place(place_id="R", competitor_of=["A", "gone"]),
            Place(place_id="A", groups=["North", "Acme", "NORTH"]),
            Place(place_id="B", groups=" north "),
            Place(place_id="S", competitor=True),
        ]
    )
    assert settings.groups == {"Acme": ("R", "A"), "North": ("R", "A", "B")}
    assert settings.tracked["R"].competitor
    assert settings.find_group("nORTH") == "North"
    with pytest.raises(UserError, match="Try one of:\n  North"):
        settings.find_group("Nort")


@pytest.mark.parametrize(
    ("name", "suffix", "folder"),
    [("Côte-Nord", "COTE_NORD", "cote-nord"), ("東京 2", "U6771U4EAC_2", "u6771u4eac-2"), ("../Aux", "AUX", "aux_")],
)
def test_a_group_names_a_variable_and_a_folder(name, suffix, folder):
    assert (group_variable_suffix(name), group_folder_name(name)) == (suffix, folder)


VALUES = st.recursive(
    st.text(max_size=12) | st.integers() | st.floats() | st.booleans() | st.dates(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(list(Place.model_fields)), inner),
    max_leaves=4,
)


@given(st.binary(max_size=80) | st.dictionaries(st.sampled_from(list(Settings.model_fields)), VALUES, max_size=2))
def test_any_file_gives_settings_or_a_clear_error(tmp_path, content):
    home = Home(tmp_path)
    home.settings_file.write_bytes(content if isinstance(content, bytes) else tomlkit.dumps(content).encode())
    with suppress(UserError):
        assert home.settings.start_date <= date.today()
        assert 0 <= home.settings.monthly_budget_usd <= 1e9
