"""What is picked, what drops out, and what the public can read."""

import json
from contextlib import contextmanager
from threading import Thread
from unittest import mock
from wsgiref.simple_server import make_server

import pytest
import requests
from axe_playwright_python.sync_playwright import Axe

from review_pipeline.actions.merging import merge_places
from review_pipeline.actions.places import remove_places, set_group
from review_pipeline.actions.showcase import pick, publish
from review_pipeline.common.errors import UserError
from review_pipeline.outputs.messages.troubles import dropped_pick_items
from review_pipeline.outputs.showcase.files import write_showcases
from review_pipeline.queries.showcase import Candidate, read_candidates, read_showcase
from review_pipeline.text.short_names import short_name
from review_pipeline_tests.outreach.conftest import OURS, REVIEWS
from review_pipeline_tests.support.browser import PHONE, audit, served, tab
from review_pipeline_tests.support.homes import cli, refresh_tables

NAMES = {
    "Maria de la Cruz": "Maria C.",
    "Dr. Jane Smith Jr.": "Jane S.",
    "Smith, John": "John S.",
    "Jane Smith, RN": "Jane S.",
    "J. Smith (Smithy)": "J. S.",
    "Kowalski": "K.",
    "john.smith@example.com": "J.",
    "Smith Plumbing LLC": "S.",
    "The Smith Family": "S.",
    "王小明": "王＊＊",
    "山田 太郎": "山＊＊",
    "김민수": "김＊＊",
    "राहुल किशोर": "राहुल कि.",
    "Un usuario de Google": "A Google user",
    "🙂": "A Google user",
    None: "A Google user",
}


def codes(story):
    return {each.review.author_title: each.code for each in read_candidates(story.opened.view, OURS)}


def written(story, name="feed.json"):
    return (story.folder / "reports" / "showcase" / OURS / name).read_text("utf-8")


def authors(story):
    return [each["author"] for each in json.loads(written(story))["reviews"]]


def make_clinical(story):
    set_group(story.opened.home, "Acme", "Acme", [OURS], {"preset": "dental"})


@contextmanager
def website(html):
    def answer(environ, start_response):
        start_response("200 OK", [("Content-Type", "text/html")])
        return [html.encode()]

    with make_server("127.0.0.1", 0, answer) as server:
        Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://localhost:{server.server_port}"
        server.shutdown()


def test_a_short_name_gives_no_whole_family_name():
    assert {name: short_name(name) for name in NAMES} == NAMES


def test_only_what_is_picked_is_written_word_for_word_beside_googles_rating(story):
    cli(story.folder, "showcase", OURS)
    assert (authors(story), written(story, "snippet.html")) == ([], "")
    listed = cli(story.folder, "showcase", OURS, "--list").stdout
    assert "Translated" not in listed and "Words of" not in listed
    code = next(line.split()[0] for line in listed.splitlines() if "Maria Garcia" in line)
    cli(story.folder, "showcase", OURS, "--pick", code)
    feed = json.loads(written(story))
    assert [feed[name] for name in ("rating", "review_count", "as_of", "is_selection")] == [4.4, 13, "2026-03-06", True]
    assert [each["text"] for each in feed["reviews"]] == [REVIEWS["Maria Garcia"].replace("<br>", "\n")]
    assert "Garcia" not in written(story) + written(story, "snippet.html")
    (picked,) = read_showcase(story.opened.view, OURS).picks
    assert "Maria" not in str(picked.action) and "quick" not in str(picked.action)
    cli(story.folder, "showcase", OURS, "--pick", code, "--full-name")
    assert authors(story) == ["Maria Garcia"]
    cli(story.folder, "showcase", OURS, "--unpick", code)
    assert "quick" not in written(story) + written(story, "snippet.html") + written(story, "page.html")


def test_a_round_drops_what_went_missing_or_was_edited_and_a_stale_code_picks_nothing(story):
    seen = codes(story)
    pick(story.opened.view, OURS, *seen.values())
    story.clock.advance(weeks=1)
    story.hide(OURS, story.posted["Vance Vanisher"])
    story.edit(OURS, story.posted["Edith Editor"], 1, "Rude people, and a long wait.")
    story.check()
    refresh_tables(story.opened, "showcase")
    assert authors(story) == ["Maria G.", "ليلى ح."]
    left_out = {each.problem: each.review for each in read_showcase(story.opened.view, OURS).picks if each.problem}
    assert left_out["vanished"].status == "missing" and left_out["edited"].author_title == "Edith Editor"
    assert len({item.keys[0] for item in dropped_pick_items(story.opened.view)}) == 2
    with pytest.raises(UserError, match="edited"):
        pick(story.opened.view, OURS, seen["Edith Editor"])
    pick(story.opened.view, OURS, Candidate(left_out["edited"]).code)
    assert authors(story)[0] == "Edith E."


def test_a_pick_outlasts_a_merge(story):
    pick(story.opened.view, OURS, codes(story)["Maria Garcia"])
    merge_places(story.opened.home, story.opened.archive, OURS, "moved")
    refresh_tables(story.opened, "showcase")
    (feed,) = story.folder.glob("reports/showcase/*/feed.json")
    assert feed.parent.name == "moved" and "Maria G." in feed.read_text("utf-8")


def test_a_clinic_needs_consent_even_for_earlier_picks(story, browser):
    maria, edith = map(codes(story).get, ("Maria Garcia", "Edith Editor"))
    pick(story.opened.view, OURS, maria)
    make_clinical(story)
    write_showcases(story.opened.view)
    assert authors(story) == []
    assert "--consent" in cli(story.folder, "showcase", OURS, "--pick", edith, fails=True).output
    assert "by someone at the command line" in cli(story.folder, "showcase", OURS, "--pick", edith, "--consent").output
    with served(story.folder, story.clock) as app:
        manager = app.as_user("Max", "manager", ["Acme"])
        assert manager.post(f"/showcase/{OURS}", {"pick": maria, "consent": "on"}).status_code == 403
        with tab(browser, app.as_user("Olga", "owner", ["Acme"]), f"/showcase/{OURS}", PHONE) as page:
            page.get_by_text("consent has not been confirmed").wait_for()
            page.get_by_role("button", name="Pick again").click()
            page.get_by_text("Confirm that the patient").wait_for()
            audit(page)
            page.locator("#picked").get_by_label("has agreed in writing").check()
            page.get_by_role("button", name="Pick again").click()
            page.get_by_text("Consent confirmed by you on Mar 6, 2026").wait_for()
        assert "Consent confirmed by Olga" in manager.get(f"/showcase/{OURS}").text
    assert authors(story) == ["Maria G.", "Edith E."]


def test_the_snippet_and_its_page_leave_each_other_alone(story, browser):
    pick(story.opened.view, OURS, *codes(story).values())
    loud = """<style>body, #site *, #site ::before { color: red !important; font: italic 30px serif !important;
        margin: 9px !important; text-transform: uppercase } #site blockquote::before { content: "“" }</style>"""
    looks = """selector => [...document.querySelectorAll(selector)].flatMap(each => [null, "::before"].map(part => {
        const style = getComputedStyle(each, part);
        return part ? style.content : [style.color, style.font, style.margin, style.textTransform].join();
    }))"""

    def host(style, snippet):
        own = "<h1>Us</h1><blockquote>Ours</blockquote><ul><li><a href='#'>Home</a></ul>"
        page.set_content(f"<!doctype html><html lang=en><title>Us</title>{style}<main id=site>{own}{snippet}</main>")
        return page.evaluate(looks, "#site > :not(section), #site > ul *"), page.evaluate(looks, "section *")

    with browser.new_page(viewport={"width": PHONE, "height": 800}) as page:
        asked, snippet = [], written(story, "snippet.html")
        page.on("request", lambda request: asked.append(request.url))
        alone, in_loud_page, in_plain_page = host("", ""), host(loud, snippet), host("", snippet)
        assert in_plain_page == (alone[0], in_loud_page[1])
        assert not asked and not page.locator("script").count()
        assert "<script>alert(1)</script>" in page.locator("section blockquote[lang=en][dir=ltr]").first.inner_text()
        assert page.locator("blockquote[dir=rtl]").get_attribute("lang") == "ar"
        assert Axe().run(page).response["violations"] == []


def test_the_public_reads_a_published_feed_and_learns_nothing_else(story, browser):
    pick(story.opened.view, OURS, codes(story)["Maria Garcia"])
    with pytest.raises(UserError, match="server"):
        publish(story.opened.view, OURS)
    with (story.folder / ".env").open("a") as file:
        file.write("REVIEW_PIPELINE_PUBLIC_URL=https://reviews.example\n")

    def ask(key, name="feed.json"):
        with (
            mock.patch("duckdb.connect", side_effect=AssertionError),
            mock.patch.object(app.site, "borrowed_warehouse", None),
        ):
            answer = requests.get(f"{app.url}/feed/{key}/{name}", headers={"Host": "reviews.example"})
        return answer.status_code, answer.text, {**answer.headers, "date": ""}

    with served(story.folder, story.clock) as app:
        nothing = ask("0" * 32)
        assert nothing[0] == 404 and ask(OURS) == nothing
        revoked = publish(story.opened.view, OURS).feed_key
        assert ask(revoked)[:2] == (200, written(story)) and ask(revoked, "snippet.html") == nothing
        publish(story.opened.view, OURS, is_public=False)
        key = publish(story.opened.view, OURS).feed_key
        assert ask(revoked) == nothing
        with website(f'<iframe src="{app.url}/feed/{key}/page.html"></iframe>') as address, browser.new_page() as page:
            page.goto(address)
            page.frame_locator("iframe").get_by_text("Maria G.").wait_for()
            assert (
                page.evaluate(
                    "async url => (await (await fetch(url)).json()).rating", f"{app.url}/feed/{key}/feed.json"
                )
                == 4.4
            )
        make_clinical(story)
        assert ask(key) == nothing  # At once, though the files still hold a pick without consent.
        write_showcases(story.opened.view)
        assert json.loads(ask(key)[1])["reviews"] == []
        remove_places(story.opened.home, [OURS])
        assert ask(key) == nothing
    write_showcases(story.opened.view)
    assert not (story.folder / "reports" / "showcase" / OURS).exists()
