import tomllib
from contextlib import suppress
from datetime import date

import pytest
import tomlkit
from hypothesis import given
from hypothesis import strategies as st

from review_pipeline.common.errors import UserError
from review_pipeline.config.home import Home
from review_pipeline.config.place_entries import with_places
from review_pipeline.config.settings import Place, Settings
from review_pipeline.reviews.groups import group_folder_name, group_variable_suffix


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


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("REVIEW_PIPELINE_MONTHLY_BUDGET=271828", "to REVIEW_PIPELINE_MONTHLY_BUDGET_USD"),
        ("monthly_budget_usd = 271828", "rename monthly_budget_usd to REVIEW_PIPELINE_MONTHLY_BUDGET_USD"),
        ("export BUDGET=271828", "to REVIEW_PIPELINE_MONTHLY_BUDGET_USD"),
        ("review_pipeline_offline=271828", "to REVIEW_PIPELINE_OFFLINE"),
        ("REVIEW_PIPLINE_SCORER=271828", "to REVIEW_PIPELINE_SCORER"),
        ("REVIEW_PIPELINE_ALERT_URL=json://271828", "to REVIEW_PIPELINE_ALERT_URLS"),
        ("REVIEW_PIPELINE_ALERT_URLS_North=json://271828", "to REVIEW_PIPELINE_ALERT_URLS_NORTH"),
        ("REVIEW_PIPELINE_ALERT_URLS:json://271828", "as REVIEW_PIPELINE_ALERT_URLS=value"),
        ("REVIEW_PIPELINE_MONTHLY_BUDGET_USD: 271828", "as REVIEW_PIPELINE_MONTHLY_BUDGET_USD=value"),
        ("REVIEW_PIPELINE_FLAVOUR=271828", "REVIEW_PIPELINE_FLAVOUR is no setting"),
    ],
)
def test_a_near_miss_in_dotenv_is_refused_by_name_and_alerts_can_still_be_sent(tmp_path, line, advice):
    (tmp_path / ".env").write_text(f"# A note\nREVIEW_PIPELINE_ALERT_URLS=json://hook\n\n{line}\n")
    home = Home(tmp_path)
    with pytest.raises(UserError, match=advice) as error:
        home.settings  # noqa: B018
    assert "271828" not in str(error.value).replace(str(tmp_path), "")
    assert home.environment["REVIEW_PIPELINE_ALERT_URLS"] == "json://hook"


@pytest.mark.parametrize("name", ["MONTHLY_BUDGET", "BUDGET", "MAX_SPEND", "MONTLY_BUDGET_USD"])
def test_a_near_miss_in_the_environment_is_refused(tmp_path, monkeypatch, name):
    monkeypatch.setenv(f"REVIEW_PIPELINE_{name}", "2")
    with pytest.raises(UserError, match=f"REVIEW_PIPELINE_{name} to REVIEW_PIPELINE_MONTHLY_BUDGET_USD"):
        Home(tmp_path).settings  # noqa: B018


def test_other_variables_stop_nothing(tmp_path, monkeypatch):
    injected = "PORT SERVICE_HOST SERVICE_PORT_HTTP PORT_3000_TCP_ADDR WAREHOUSE_SERVICE_HOST VERSION URL"
    for name in injected.split():
        monkeypatch.setenv(f"REVIEW_PIPELINE_{name}", "x")
    monkeypatch.setenv("TIMEZONE", "x")
    ours = "HOME LOCK_DATABASE_URL HEARTBEAT_URL ALERT_URLS ALERT_URLS_NORTH_2"
    others = "DAGSTER_HOME SNOWFLAKE_WAREHOUSE OUTSCRAPER_API_KEY OUTSCRAPER_API_URL DATABASE_URL TZ ADS_BUDGET"
    names = [*(f"REVIEW_PIPELINE_{name}" for name in ours.split()), *others.split()]
    (tmp_path / ".env").write_text("# monthly_budget_usd=2\n" + "".join(f"{name}=x\n" for name in names))
    assert Home(tmp_path).settings.monthly_budget_usd == 10


def test_a_comment_stays_beside_what_it_is_about(tmp_path):
    text = '[[places]]\nplace_id = "A"\ngroups = ["x"] # why\n\n# The new one\n[[places]]\nplace_id = "B"\n'
    home = home_with(tmp_path, text).track([Place(place_id="A", groups=["y"], removed=True)])
    assert 'groups = ["y"] # why\nremoved = true\n\n# The new one\n[[places]]' in home.settings_file.read_text()
    assert (list(home.settings.tracked), list(home.settings.removed)) == (["B"], ["A"])
    home = home.track([Place(place_id="A", groups=["x"])])
    assert home.settings_file.read_text().endswith(text)


def test_a_change_that_would_break_the_settings_is_not_written(tmp_path):
    home = Home(tmp_path).track([Place(place_id="A", groups=["a b"])])
    with pytest.raises(UserError, match="Nothing was changed"):
        home.track([Place(place_id="B"), Place(place_id="C", groups=["a-b"])])
    assert list(home.reread().settings.tracked) == ["A"]


@given(st.text(st.characters(codec="utf-8") | st.sampled_from('"\\\n\x1b\x7f#]')))
def test_any_name_stays_text(name):
    text = with_places("", [Place(place_id="A", name=name)])
    assert tomllib.loads(text) == {"places": [{"place_id": "A", "name": name}]}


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
