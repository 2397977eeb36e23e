"""Importing in the app and on the command line: the preview, names, the list, undo, and reading a file anew."""

from dataclasses import replace

import pytest

from review_pipeline.actions import imports
from review_pipeline.archive.imports import stored_imports
from review_pipeline.archive.pulls import archived_places, store_pull
from review_pipeline.sources.files.known_places import Target
from review_pipeline_tests.app.filling import form_in, soup
from review_pipeline_tests.support.browser import served
from review_pipeline_tests.support.export_files import as_json
from review_pipeline_tests.support.homes import cli, import_file, open_home, query, write_home
from review_pipeline_tests.support.input_files import PLACE, answers, read
from review_pipeline_tests.support.other_exports import EXPORTS

SHEET = "date,stars,text,Wir\n2025-01-05,5,Very kind people,Danke\n2025-01-16,1,Far too slow,\n"


@pytest.fixture
def app(tmp_path):
    with served(write_home(tmp_path, [], weeks=1)) as app:
        app.site.jobs.stop()
        yield app


def counted_imports(folder):
    archive = open_home(folder).archive
    return sorted(
        each.pull.place_id for each in stored_imports(archive, archived_places(archive)) if not each.is_retracted
    )


def preview(app, content=SHEET, **fields):
    return form_in(app, "/settings/import").send(files={"files": ("ours.csv", content)}, **fields)


def words(page):
    return " ".join(soup(page).get_text(" ").split())


def test_only_what_a_preview_has_shown_is_stored_and_it_can_be_undone(app, tmp_path):
    page = preview(app)
    assert "does not say which business" in words(page) and not soup(page).select("[value=import]")
    page = form_in(app, page).send(business="東京歯科", go="preview")
    assert "2 reviews of 東京歯科" in words(page) and "Not read: Wir" in words(page) and "0 with a reply" in words(page)
    page = form_in(app, page).send(go="import", **{"column-0": "reply"})
    assert "1 with a reply" in words(page) and "Not read:" not in words(page) and counted_imports(tmp_path) == []
    page = form_in(olga := app.as_user("Olga", "owner"), page).send(go="import")
    archive = open_home(tmp_path).archive
    (original,) = archive.names("imports")
    assert archive.read(f"imports/{original}").header["actor"] == f"Olga <{olga.user.id}>"
    assert "2 reviews imported" in words(page) and soup(page).select('form[action="/settings/import/undo"]')
    listed = app.get("/settings/import")
    assert "ours.csv 2 reviews of 東京歯科 on Google" in words(listed) and len(counted_imports(tmp_path)) == 1
    assert "Undone" in words(form_in(app, listed, "/settings/import/undo").send())
    assert counted_imports(tmp_path) == []


def test_several_businesses_and_an_unknown_site_are_settled_in_the_preview(app, tmp_path):
    page = preview(app, "date,score,gym\n2025-01-05,9,North\n2025-01-16,4,South\n")
    assert "Choose its site below" in words(page)
    page = form_in(app, page).send(site="booking")
    assert "Choose one of them below" in words(page) and "--" not in words(page)
    form_in(app, form_in(app, page).send(pick="*")).send(go="import")
    assert counted_imports(tmp_path) == ["booking~North", "booking~South"]


@pytest.mark.round_of
def test_a_name_stays_as_typed_and_can_be_changed_and_a_mapped_column_replaces_the_first_reading(app, tmp_path):
    (file := tmp_path / "ours.csv").write_text(SHEET)
    first = cli(tmp_path, "import", file, "--place", "Dr. Müller & Söhne")
    assert "read date, stars, text." in first.stdout and "not read: Wir" in first.output
    assert query(tmp_path, "select place_name from places") == [("Dr. Müller & Söhne",)]
    form_in(app, "/settings/places/Dr-Muller-Sohne", "/settings/import/name").send(name="Müller")
    second = cli(tmp_path, "import", file, "--place", "müller", "--column", "reply=Wir")
    assert "is retracted" in second.stdout and counted_imports(tmp_path) == ["Dr-Muller-Sohne"]
    assert query(tmp_path, "select place_name, count(*), count(owner_answer) from reviews_local group by 1") == [
        ("Müller", 2, 1)
    ]
    listing = cli(tmp_path, "import", "--list").stdout
    assert "2 reviews of Müller (Dr-Muller-Sohne) on Google\n" in listing
    imports.retract(open_home(tmp_path).archive, [listing.split()[0]], None, app.site.home.clock())
    assert "on Google, retracted" in cli(tmp_path, "import", "--list").stdout


@pytest.mark.parametrize("is_retracted", [True, False])
def test_a_file_that_an_earlier_release_pooled_as_googles_is_read_anew(tmp_path, is_retracted):
    mixed = b"date,stars,Social Media Source\n2025-01-05,5,Google\n2025-01-16,1,Facebook\n"
    (path := tmp_path / "mixed.csv").write_bytes(mixed)
    opened = open_home(write_home(tmp_path))
    (pooled,) = read(mixed, columns=[("ignore", "Social Media Source")]).pulls
    store_pull(opened.archive, replace(pooled, file_name=path.name))
    if is_retracted:
        imports.retract(opened.archive, [str(path)], None, opened.clock())
    for is_new in (True, False):
        results = import_file(opened, path, target=Target(PLACE))
        assert [each.is_new for each in results] == [is_new] * 2
        assert counted_imports(tmp_path) == [PLACE, f"facebook~{PLACE}"]
    old = next(each for each in stored_imports(opened.archive, [PLACE]) if each.pull.pull_id == pooled.pull_id)
    assert old.is_retracted and [each.pull.body for each in results] == [each.pull.body for each in answers(mixed)]


def test_an_export_imports_with_its_own_name_typed(app, tmp_path):
    page = preview(app, as_json(EXPORTS["google: Bright Data"][1]), business="Lantern")
    form_in(app, page).send(go="import")
    assert counted_imports(tmp_path) == [PLACE]
