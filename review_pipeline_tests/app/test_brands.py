"""Each client gets its own brand and no other, and the agency sees them all on one page."""

import io
import shutil
import zipfile
from dataclasses import replace
from datetime import timedelta
from unittest import mock

import pytest

from review_pipeline.actions.backup import back_up, choose_backup_folder
from review_pipeline.actions.brands import save_brand
from review_pipeline.actions.cases import open_case
from review_pipeline.actions.places import remove_places
from review_pipeline.actions.restore import find_only_backup, restore
from review_pipeline.archive.budget import Budget
from review_pipeline.archive.opening import open_archive
from review_pipeline.archive.orders import order_prefix
from review_pipeline.config.home import Home
from review_pipeline.config.logos import clean_logo
from review_pipeline.outputs.messages.addresses import URLS_VARIABLE
from review_pipeline.outputs.messages.alerts import send_alerts
from review_pipeline.outputs.report.build import build_month
from review_pipeline.queries.brand import PLAIN, brand_of, group_brand, logo_problems
from review_pipeline.queries.group_costs import Unassigned, spent_cents
from review_pipeline.queries.months import Month
from review_pipeline.reviews.cases.models import Kind
from review_pipeline_tests.app.filling import errors, files_of, form_in, soup
from review_pipeline_tests.outputs.stories import told_in
from review_pipeline_tests.outputs.test_logos_and_colors import picture_in
from review_pipeline_tests.support.browser import served
from review_pipeline_tests.support.homes import Clock, health_of, open_home, report_of, write_home
from review_pipeline_tests.support.mail_server import mail_server, part

PLACES = [
    {"place_id": "quince", "groups": ["Acme"]},
    {"place_id": "shared", "groups": ["Acme", "Zebra"]},
    {"place_id": "walrus", "groups": ["Zebra"]},
    {"place_id": "rival", "competitor_of": ["quince", "walrus"]},
    {"place_id": "alone"},
]
GROUPS = [
    {"name": "Acme", "color": "#ffe600", "logo": "acme.png", "signature": "Ann <b>at</b> Acme"},
    {"name": "Zebra", "color": "#00695c", "logo": "logos/zebra.png", "signature": "Zed Okafor"},
]


def brand_home(folder):
    (folder / "logos").mkdir()
    (folder / "acme.png").write_bytes(picture_in("gold") + b"<script>")
    (folder / "logos/zebra.png").write_bytes(picture_in("teal"))
    return Home(folder)


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    with told_in(tmp_path_factory.mktemp("brands") / "home", PLACES, groups=GROUPS, color="#663399") as story:
        brand_home(story.folder)
        posted = {each["place_id"]: story.post(each["place_id"], 1, "Slow.") for each in PLACES}
        story.post("quince", 2, "Rude.", days_ago=9)
        story.check()
        story.case = open_case(story.opened.view, "shared", Kind.REPORT, [posted["shared"]["review_id"]], "spam")
        story.report()
        yield story


@pytest.fixture
def copied(story, tmp_path):
    return open_home(shutil.copytree(story.folder, tmp_path / "home"), story.clock)


@pytest.fixture
def unpulled(tmp_path):
    """With nothing pulled, no edit starts a run."""
    return brand_home(write_home(tmp_path / "home", PLACES, groups=GROUPS))


def marks_of(home, group):
    brand = group_brand(home, group)
    return {brand.color, brand.logo_url, brand.signature.replace("<", "&lt;").replace(">", "&gt;")}


def text_of(packet):
    return zipfile.ZipFile(io.BytesIO(packet.content)).read("index.html").decode()


def shown_in(text, marks):
    return {mark for mark in marks if mark.lower() in text.lower()}


def test_a_place_has_its_one_groups_brand_and_a_shared_one_its_readers(story):
    view = story.opened.view
    assert [brand_of(view, key).color for key in ("quince", "alone", None)] == ["#ffe600", "#663399", "#663399"]
    assert brand_of(view, "shared") == PLAIN
    assert brand_of(view.of_group("Zebra"), "shared").name == "Zebra"


def test_every_page_of_a_groups_folder_has_its_brand_and_no_other(story):
    home = story.opened.home
    own, others = marks_of(home, "Acme"), {*marks_of(home, "Zebra"), "#663399", "review pipeline", "review-pipeline"}
    pages = list((home.reports / "groups/acme").rglob("*.html"))
    assert {page.parent.name for page in pages} == {"acme", "locations", "competitors", "months"}
    for page in pages:
        assert shown_in(page.read_text("utf-8"), own | others) == own, page


def test_a_new_brand_redraws_a_dated_month_and_a_lost_logo_stops_nothing(copied):
    home, month = copied.home, Month.of(copied.clock.now)
    acme, zebra = (build_month(copied.view.of_group(name), health_of(copied), month) for name in ("Acme", "Zebra"))
    written_at = zebra.stat().st_mtime_ns
    save_brand(home, "Acme", {"color": "123456"})
    (home.root / "acme.png").unlink()
    report_of(open_home(home.root, copied.clock))
    assert shown_in(acme.read_text("utf-8"), ["#123456", "#ffe600", "image/png", "acme.png"]) == {"#123456"}
    assert zebra.stat().st_mtime_ns == written_at
    (problem,) = logo_problems(home)
    assert problem.startswith("Acme goes without its logo. The logo acme.png is missing")


def test_an_email_has_the_groups_name_and_its_logo_inline_beside_the_report(copied):
    with mail_server() as box:
        home = replace(copied.home, overrides={f"{URLS_VARIABLE}_ACME": box.url()})
        send_alerts(home, copied.mirror, health_of(copied))
    (mail,) = box.mails
    assert mail["From"] == "Acme <reviews@example.com>"
    related, report = mail.iter_parts()
    assert (mail.get_content_type(), report.get_filename()) == ("multipart/mixed", "review-report.html")
    _, logo = related.iter_parts()
    assert (logo["Content-ID"], logo.get_content()) == ("<logo.png>", clean_logo(picture_in("gold")))
    wanted = {'src="cid:logo.png"', "#ffe600", "Ann &lt;b&gt;at"}
    assert shown_in(part(mail, "html"), {*wanted, "data:", "#00695c", "pipeline"}) == wanted


def test_a_broken_logo_is_told_to_the_operator_and_the_clients_email_goes_without_it(copied):
    (copied.home.root / "acme.png").write_text("<svg/>")
    with mail_server() as box:
        addresses = {URLS_VARIABLE: box.url(), f"{URLS_VARIABLE}_ACME": box.url("ann@example.com")}
        send_alerts(replace(copied.home, overrides=addresses), copied.mirror, health_of(copied))
    to_operator, to_client = (part(mail, "html") for mail in box.mails)
    assert "Acme goes without its logo. The logo is an SVG" in to_operator
    assert "logo" not in to_client


def test_logos_come_back_from_the_backup_even_if_one_was_lost_meanwhile(unpulled, tmp_path):
    (drive := tmp_path / "drive").mkdir()
    home = choose_backup_folder(unpulled, archive := open_archive(unpulled), drive)
    before = [group_brand(home, name) for name in ("Acme", "Zebra")]
    back_up(home, archive)
    (home.root / "acme.png").write_text("spoilt")
    back_up(home, archive)
    new = Home(tmp_path / "new").create()
    restored = restore(new, open_archive(new), find_only_backup(drive)).home
    assert [group_brand(restored, name) for name in ("Acme", "Zebra")] == before


def test_the_editors_save_all_or_nothing_and_leave_no_unused_upload(unpulled):
    def brand(group):
        return group_brand(unpulled.reread(), group)

    with served(unpulled.root) as app:
        before, red = files_of(unpulled.root), {"logo": ("a.png", picture_in("red"))}
        form = form_in(app, "/settings/groups/acme")
        assert "SVG" in errors(form.send(color="#000", files={"logo": ("a.png", b"<svg/>")}))["logo"]
        assert "hex" in errors(form.send(color="red;}", files=red))["color"]
        assert files_of(unpulled.root) == before
        form.send(name="Apex", preset="hotel", phone="555 0100", color="0AF", files=red)
        entry = unpulled.reread().settings.group_entry("Apex")
        assert (entry.preset, entry.phone, entry.color) == ("hotel", "555 0100", "#00aaff")
        assert brand("Apex").logo == clean_logo(picture_in("red"))
        form_in(app, "/settings/brand").send(color="#111", files=red)
        form_in(app, "/settings/brand/apex").send(no_logo="on")
        assert (brand("Apex").logo, brand(None).color, bool(brand(None).logo)) == (None, "#111111", True)
        form_in(app, "/settings/brand").send(color="", no_logo="on")
    assert brand(None) == PLAIN
    assert sorted(path.name for path in unpulled.root.rglob("*.png")) == ["acme.png", "zebra.png"]


def test_a_client_sees_only_their_own_brand_in_the_app_and_in_a_shared_places_packet(story):
    home, case = story.opened.home, f"/cases/{story.case.case_id}"
    own, others = marks_of(home, "Zebra"), {*marks_of(home, "Acme"), "Acme", "review pipeline", "review-pipeline"}
    with served(story.folder, story.clock) as app:
        zed = app.as_user("Zed", "viewer", ["Zebra"])
        month = f"/report/months/{Month.of(story.clock.now)}.html"
        for path in ("/report/index.html", month, "/inbox", "/todo", case, "/cases/0123abcd", "/settings/groups"):
            answer = zed.get(path)
            sheet = zed.get(soup(answer).select("link[rel=stylesheet]")[-1]["href"])
            assert shown_in(answer.text + sheet.text, own | others) == own, path
        assert shown_in(text_of(zed.get(f"{case}/packet.zip")), own | others) == own
        assert shown_in(text_of(app.get(f"{case}/packet.zip")), own | marks_of(home, "Acme")) == set()


def test_a_groups_owner_changes_its_brand_and_nothing_else_and_starts_no_run(unpulled):
    with served(unpulled.root) as app, mock.patch.object(app.site.jobs, "refresh") as refresh:
        owner, manager = (app.as_user(f"A {role}", role, ["Acme"]) for role in ("owner", "manager"))
        form, before = form_in(owner, "/settings/brand"), files_of(unpulled.root)
        elsewhere = ("/settings/brand/zebra", "/settings/brand", "/settings/groups/acme")
        assert [form.send(path, color="#000").status_code for path in elsewhere] == [404, 403, 403]
        assert manager.post("/settings/brand/acme", {"color": "#000"}).status_code == 403
        assert files_of(unpulled.root) == before
        form.send(color="#000", members=["walrus"], preset="hotel", name="Zebra", logo="logos/zebra.png")
        assert not refresh.called  # On Cortex, a run pays for any reviews that are still unread.
        form_in(app, "/settings/brand").send(color="#111")
        assert refresh.called
    after = unpulled.reread().settings
    assert after.group_entry("Acme") == unpulled.settings.group_entry("Acme").model_copy(update={"color": "#000000"})
    assert after.groups == {"Acme": ("quince", "shared", "rival"), "Zebra": ("shared", "walrus", "rival")}


def test_spend_is_shared_out_to_the_cent(tmp_path):
    home = Home(write_home(tmp_path, [*PLACES, {"place_id": "left", "groups": ["Acme"]}]), clock := Clock())
    budget = Budget(home, archive := open_archive(home))
    usd = {"quince": 1, "shared": 0.05, "rival": 0.4, "yelp~walrus": 0.3, "alone": 0.07, "left": 0.5, "unknown": 0.01}
    for key, amount in ({order_prefix(k): v for k, v in usd.items()} | {"search1": 0.03, "cortex1": 0.2}).items():
        budget.settle(budget.reserve(f"{key}a", "weekly", 1, 0.001), amount)
    cents = spent_cents(remove_places(home, ["left"]), archive, clock.now)
    assert sum(cents.values()) == 256 == round(budget.spent_usd() * 100)
    assert (cents.pop("Acme"), cents.pop("Zebra")) in ((173, 52), (172, 53))
    assert cents == {Unassigned.NO_GROUP: 8, Unassigned.SEARCHES: 3, Unassigned.CORTEX: 20}
    assert spent_cents(home, archive, clock.now + timedelta(days=31)) == {}


def test_the_agencys_page_agrees_with_the_lists_and_the_budget(story):
    def rows_on(app):
        return {row.th.get_text(" ").split()[0]: row for row in soup(app.get("/settings/groups")).select("tbody tr")}

    spent = f"${story.opened.budget.spent_usd():.2f}"
    with served(story.folder, Clock()) as app:
        rows = rows_on(app)
        assert (list(rows), rows["Total"].td.get_text()) == (["Acme", "Zebra", "Places", "Total"], spent)
        assert spent != "$0.00"
        link = rows["Acme"].select_one(".open-cell a")
        assert link.get_text() == "4 items"
        assert "1 case to act on" in (listed := app.get(link["href"]).text)
        assert "3 complaints to answer" in listed
        assert shown_in(rows["Acme"].get_text(), ["Up to date", "Most urgent: A case to report", "9 days old"]) == {
            "Up to date",
            "Most urgent: A case to report",
            "9 days old",
        }
    (later := Clock()).advance(days=31)
    with served(story.folder, later) as app:
        rows = rows_on(app)
        assert [cell.get_text() for cell in rows["Total"].select("td")[:2]] == ["$0.00", spent]
        assert "3 to check" in rows["Acme"].get_text()
