import re
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import pairwise
from typing import get_args

import pytest

from review_pipeline.actions.replies import remove_template, save_draft, save_template, template_list
from review_pipeline.archive.backup import Backup
from review_pipeline.archive.opening import open_archive, open_mirror, open_warehouse
from review_pipeline.archive.user_actions import UserActions
from review_pipeline.common.errors import FieldErrors
from review_pipeline.config.contact import Contact
from review_pipeline.config.home import Home
from review_pipeline.queries.answering import cite, dismissed_at
from review_pipeline.queries.drafts import read_replies, typed_draft
from review_pipeline.queries.inbox import Inbox
from review_pipeline.queries.view import View
from review_pipeline.reviews.user_actions import ActionKind
from review_pipeline.text.catalogue.entries import load_catalogue
from review_pipeline.text.catalogue.themes import find_mentions
from review_pipeline.text.grave.reading import read_grave
from review_pipeline.text.latest_review import LatestReview
from review_pipeline.text.reader import SENTIMENT, TextReader
from review_pipeline.text.replies.drafts import Business, Drafter, fill
from review_pipeline.text.replies.privacy import find_disclosures
from review_pipeline.text.replies.subject import Subject, Tone, subject_of, subjects
from review_pipeline.text.replies.templates import RETIRED_FILE
from review_pipeline.text.replies.wording import built_in, wordings
from review_pipeline.text.scoring.models import AspectOpinion
from review_pipeline.text.statements import statements_of
from review_pipeline.text.theme_mentions import ThemeMention
from review_pipeline.text.triage import kind_by_tone
from review_pipeline_tests.outputs.stories import told_in
from review_pipeline_tests.support.homes import Clock, cli, refresh_tables, write_home

NOW = Clock().now
OWN = "name,stars,topic,language,reply,notes\n"
CONTACT = Contact(phone="555 0100", email="jo@acme.example")
LAWYER = (
    "They gave my mother the wrong medication and she ended up in the emergency room. We are talking to a lawyer. "
    "We also waited two hours."
)
ON_HOLD = "On hold for 40 minutes and then the phone cut off."
COMPLAINTS = {
    "The receptionist was rude and I waited an hour.": (4, "how people are treated|waiting times"),
    "Billing charged me twice and nobody calls back.": (5, "billing|response times"),
    "Great job, guys. Loved sitting there for three hours.": (1, ""),
    "Dr. Moss was lovely and explained everything. The only downside is that nobody ever answers the phone.": (
        5,
        "phone",
    ),
}
PRAISE = "My previous dentist was rude and never listened. Dr. Moss is kind, and the whole team is wonderful."
NOT_GRAVE = [
    "I got into a bad scooter accident which resulted in a concussion, and nobody called me back.",
    "They got my insurance wrong, so the lab is sending me bills, and they told me I have to fix their mistake.",
]


def review(stars, text="It was what it was.", days_ago=1, **more):
    at = (NOW - timedelta(days=days_ago)).replace(tzinfo=None)
    made = LatestReview("A", "r", "v", at, at, stars, text, None, None, "ana lima", None, None, None, False, "live")
    return replace(made, **more)


def problem(theme_id, quote=""):
    entry = load_catalogue()[theme_id]
    return [ThemeMention(theme_id, entry.kind, "catalogue", entry.name, None, quote, 0.9)]


def drafter_of(home):
    return Drafter(home, TextReader(home, open_archive(home), open_warehouse(home)))


def best(home, of, **contact):
    return drafter_of(home).drafts(subject_of(of), Business("Acme", Contact(**contact)))[0]


def every_draft(*languages):
    """Drafts that between them hold every built-in sentence, subject and way to get in touch."""
    contacts, found = [CONTACT, Contact(phone="555 0100"), Contact(email="jo@acme.example"), Contact()], set()
    for language in languages:
        for tone in get_args(Tone):
            keys = [*subjects()[tone]] if tone in ("complaint", "praise") else ["service"] * 7
            for turn, key in enumerate(keys):
                subject = Subject("complaint", tone, 1, [], [], [key], turn > 24, turn % 7 == 3, language, None)
                business = Business("Acme", contacts[turn % 4])
                found.add(fill(built_in(subject, language, business.contact, turn), "", business))
    return sorted(found)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    """A clinic, and reviews as its models read them, by their text."""
    home = Home(write_home(tmp_path_factory.mktemp("read"), preset="medical", scorer="local"))
    reader = TextReader(home, open_archive(home), open_warehouse(home))
    stars = {LAWYER: 1, ON_HOLD: 2, PRAISE: 5} | {text: row[0] for text, row in COMPLAINTS.items()}
    stars |= dict.fromkeys(NOT_GRAVE, 1)
    tones = reader.complete(SENTIMENT, [*stars]).known
    reviews = {text: review(stars[text], text, **vars(tones[text])) for text in stars}
    for each in reviews.values():
        each.themes = [mention for _, mention in find_mentions(statements_of([each], reader.passages), "medical")]
        (verdict,) = read_grave(reader, [each])
        each.kind = "grave" if verdict.topics else kind_by_tone(each, verdict.clauses)
    return home, reviews


def test_a_grave_review_gets_a_sober_draft_that_names_no_lesser_problem(read):
    home, reviews = read
    text = best(home, reviews[LAWYER]).text
    assert "sorry" in text and "seriously" in text
    assert not re.search("(?i)wait|schedule|thank|, Ana", text)
    assert [reviews[each].kind for each in (LAWYER, *NOT_GRAVE)] == ["grave", "complaint", "complaint"]


@pytest.mark.parametrize("text", COMPLAINTS)
def test_a_complaint_gets_a_draft_for_it_whatever_its_stars(read, text):
    home, reviews = read
    draft = best(home, reviews[text], phone="555 0100", signature="Jo").text
    assert reviews[text].kind in ("complaint", "mixed")
    assert "sorry" in draft and "thank" not in draft.lower() and draft.endswith("\n\nJo")
    assert re.search(COMPLAINTS[text][1], draft)


def test_a_complaint_about_another_business_is_praise(read):
    home, reviews = read
    assert best(home, reviews[PRAISE]).text.startswith("Thank you")


def test_a_complaint_about_the_phone_offers_another_way_and_asks_for_it(read):
    home, reviews = read
    with_email, without = (best(home, reviews[ON_HOLD], phone="555 0100", email=e).text for e in (CONTACT.email, None))
    assert CONTACT.email in with_email and "send us a message" in without
    assert not re.search("555|call", with_email + without)
    assert drafter_of(home).missing(subject_of(reviews[ON_HOLD]), Contact(phone="555 0100")) == ["email", "signature"]


def test_a_draft_is_in_the_reviewer_s_language_or_else_the_business_s(tmp_path):
    home = Home(write_home(tmp_path))
    for language, word in {"es": "Lamentamos", "fr": "désolés", "de": "leid", "ja": "sorry"}.items():
        assert word in best(home, review(1, label="negative", language=language)).text
    assert "désolés" in best(home, review(1, "Le service est vraiment très mauvais, je ne reviendrai pas.")).text
    (draft, *_) = drafter_of(home).drafts(subject_of(review(5, None)), Business("Acme", Contact(), "de"))
    assert draft.text.startswith("Vielen Dank")


def test_unread_words_are_never_thanked_for_and_harm_is_never_passed_over(tmp_path):
    home = Home(write_home(tmp_path))
    for stars in range(1, 6):
        assert not re.search("(?i)thank|kind words", best(home, review(stars, "The receptionist was rude.")).text)
    assert kind_by_tone(review(5, "Lovely. My only complaint is the stairs.", label="positive"), ()) == "mixed"
    assert kind_by_tone(review(5, "Nett. Jedoch langsame Kasse.", label="positive"), ()) == "mixed"
    harmed = review(4, label="mixed", themes=[*problem("wait"), *problem("misdiagnosis")])
    assert best(home, harmed).text == best(home, review(1, kind="grave")).text


def test_a_problem_that_may_hide_harm_is_named_only_where_it_is_nearly_all_that_the_review_says(tmp_path):
    home, rude = Home(write_home(tmp_path)), "The guard was rude."
    alone, among_more = (
        subject_of(review(1, rude + more, label="negative", themes=problem("rude_staff", rude)))
        for more in ("", " He came after me, and backed me into a corner.")
    )
    first, second = (drafter_of(home).drafts(each, Business("Acme", CONTACT)) for each in (alone, among_more))
    assert "how people are treated" in first[0].text
    assert [each.name for each in second if "how people are treated" in each.text] == ["Naming the subject"]
    wait = "We waited two hours."
    told = review(1, f"{wait} My sister had driven up from the coast.", label="negative", themes=problem("wait", wait))
    assert "concerns seriously, including those about waiting times" in best(home, told).text


def test_a_draft_is_glad_only_of_five_stars_that_are_praise_throughout(tmp_path):
    home, clean = Home(write_home(tmp_path)), "The rooms are spotless."

    def draft(stars, more=""):
        return best(
            home, review(stars, clean + more, label="positive", themes=problem("clean", clean)), phone="555"
        ).text

    assert "kind words" in draft(5) and "555" not in draft(5)
    for text in (draft(4), draft(5, " My arm was blue for a week.")):
        assert text.startswith("Thank you for taking the time") and "555" in text and "pleasant" not in text


def test_every_language_has_every_sentence_and_none_discloses_or_leaves_a_gap():
    english = wordings()["en"]
    for words in wordings().values():
        assert all(words[part].keys() == english[part].keys() for part in english if part != "and")
    for kind in ("complaint", "praise"):
        assert english[kind].keys() == subjects()[kind].keys()
        assert {load_catalogue()[each].kind for ids in subjects()[kind].values() for each in ids} == {kind}
    assert {*subjects()["serious"], *subjects()["by_phone"]} <= load_catalogue().keys()
    assert [each for each in every_draft(*wordings()) if find_disclosures(each) or re.search("[{}]|,[,.!]", each)] == []


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    with told_in(tmp_path_factory.mktemp("busy"), ["A"]) as story:
        for number in range(175):
            stars, text = [(5, "Great."), (5, None), (1, "Awful."), (5, None), (4, "Good.")][number % 5]
            story.post("A", stars, text, 1 + 2 * number, author_title=f"X{number}")
        story.check()
        refresh_tables(story.opened, "review_triage")
        yield story


def test_no_draft_comes_twice_in_a_row_in_the_inbox_or_one_by_one(busy):
    view = busy.opened.view
    reviews = Inbox(view).waiting[:]
    texts = [each.text for each in read_replies(view, reviews)]
    assert len(texts) == 175
    assert all(len({*texts[start : start + 4]}) == 4 for start in range(172))
    assert all("sorry" in text for text, each in zip(texts, reviews, strict=True) if each.review_rating == 1)
    alone = [read_replies(view, [each])[0].text for each in reviews if each.review_rating == 1 and each in reviews[:8]]
    assert alone and all(one != other for one, other in pairwise(alone))


def test_a_typed_draft_follows_its_review_until_it_is_emptied_or_a_reply_is_posted(busy, tmp_path):
    view = busy.opened.view
    (first,) = Inbox(view).waiting[:1]
    for _ in range(2):
        save_draft(view, "A", first.review_id, "Mine,\r\nJo")
    saved, later = UserActions(view.archive).of("A", ActionKind.DRAFT), datetime(2099, 1, 1)
    assert (len(saved), read_replies(view, [first])[0].text) == (1, "Mine,\nJo")
    assert not typed_draft(saved, replace(first, review_id="better", version_id="other")).is_outdated
    assert typed_draft(saved, replace(first, review_text="Worse.", version_id="other")).is_outdated
    assert typed_draft(saved, replace(first, owner_answered_at=later)) is None
    cli(busy.folder, "backup", str(tmp_path))
    assert saved[0].path in Backup(next(tmp_path.iterdir())).index(view.archive).paths
    save_draft(view, "A", first.review_id, " ")
    assert read_replies(view, [first])[0].typed is None


def test_the_contact_comes_from_add_or_the_places_file_and_never_starts_a_pull(tmp_path):
    folder = write_home(tmp_path, ["A", "B"])
    cli(folder, "add", "A", "--phone", "555  0100", "--signature", "Jo")
    cli(folder, "add", "A", "--signature", "")
    assert "no email address" in cli(folder, "add", "A", "--email", "jo", fails=True).stderr
    (sheet := tmp_path / "places.csv").write_text('place_id,Phone number,email_1,signature\nB,555 0199,x,"Bo\nOwner"\n')
    cli(folder, "add", "--from", str(sheet))
    (export := tmp_path / "old.csv").write_text("author,rating,text,date\nAl,1,Bad.,2026-01-05\n")
    cli(folder, "import", str(export), "--place", imported := "ChIJimportedimportedimported")
    assert "Saved for the imported" in cli(folder, "add", imported, "--phone", "555 0111").stdout
    settings = Home(folder).settings
    assert [*map(settings.contact_of, ("A", "B", imported))] == [
        Contact(phone="555 0100"),
        Contact(phone="555 0199", signature="Bo\nOwner"),
        Contact(phone="555 0111"),
    ]
    assert [*settings.tracked] == ["A", "B"]


def test_a_template_keeps_its_lines_and_greets_someone_without_a_name(tmp_path):
    home = Home(write_home(tmp_path))
    reply = "Dear {name},\n\nPlease call {phone}.\n\nYours,\n{signature}"
    values = {"name": "Letter", "stars": "1", "topic": "", "language": "", "reply": reply}
    save_template(View.whole(home, open_mirror(home)), None, values)
    assert best(home, review(1), phone="555", signature="Jo").text == "Dear Ana,\n\nPlease call 555.\n\nYours,\nJo"
    assert best(home, review(1, author_title=None), phone="555").text == "Hello,\n\nPlease call 555.\n\nYours,\nAcme"
    assert best(home, review(1)).name == "Suggested"


def test_a_template_is_aimed_at_a_problem_or_a_kind_and_thanks_never_fit_a_complaint(tmp_path):
    home = Home(write_home(tmp_path))
    rows = "Thanks,4 to 5,,,Ta.\nTeam,4 to 5,staff,,Ta!\nLow,1 to 2,,,Oh.\n"
    rows += "Slow,any,Long waits,,Slow.\nBills,5,billing,,Oops."
    (tmp_path / "replies.csv").write_text(f"{OWN}{rows}\nMixed,any,mixed,,Hm.\n")
    rude = [AspectOpinion("staff", "negative", "Rude")]
    chosen = {
        "Thanks": review(5, label="positive"),
        "Low": review(4, label="negative", opinions=rude),
        "Slow": review(4, label="mixed", themes=problem("wait")),
        "Bills": review(5, label="negative", themes=problem("billing")),
        "Mixed": review(4, label="mixed", opinions=rude),
        "Suggested": review(1, kind="grave", themes=problem("wait")),
    }
    assert [best(home, each).name for each in chosen.values()] == [*chosen]
    assert best(home, review(1, label="negative", language="de")).name == "Suggested"
    assert best(home, review(4, "The receptionist was rude.")).name == "Suggested"


@pytest.mark.parametrize("preset", ["general", "dental"])
def test_of_an_earlier_release_s_file_only_the_edited_templates_apply_and_only_if_safe(tmp_path, preset):
    home = Home(write_home(tmp_path, preset=preset))
    edited = RETIRED_FILE.read_text("utf-8").replace("we aim to run on schedule", "we are hiring")
    (tmp_path / "replies.csv").write_text(edited + "Mine,5,,,See you soon {name}\n", "utf-8")
    waited = review(2, label="negative", opinions=[AspectOpinion("waiting", "negative", "Slow")])
    assert "we are hiring" in best(home, waited).text
    assert best(home, review(2)).name == "Suggested"
    assert ("Ana" in best(home, review(5, label="positive")).text) == (preset == "general")


@pytest.mark.parametrize(
    "content",
    [
        f'{OWN}Mine,1 to 2,,,"{{name}}, désolé. — {{business}}",\n'.encode(),
        "Name;Stars;Topics;Language;Reply\r\nMine;1-2 stars;Any;English;{ Name }, désolé. — {Business}\r\n".encode(
            "cp1252"
        ),
        "name\tstars\treply\nMine\t1, 2\t{name}, désolé. — {business}\n".encode("utf-16"),
    ],
    ids=["clean", "European Excel", "Unicode text"],
)
def test_the_owner_s_templates_as_they_are_really_saved(tmp_path, content):
    home = Home(write_home(tmp_path))
    (tmp_path / "replies.csv").write_bytes(content)
    assert best(home, review(2)).text == "Ana, désolé. — Acme"
    assert best(home, review(2, author_title="{business} 99")).text == "Désolé. — Acme"
    assert best(home, review(5)).name == "Suggested"


@pytest.mark.parametrize(("row", "problem"), [("Mine,2-Jan,,,Hi", "not `2-Jan`"), ("Mine,5,,,Hi {nmae}", "`{nmae}`")])
def test_a_broken_template_is_named_and_the_built_in_ones_stand_in(tmp_path, row, problem):
    home = Home(write_home(tmp_path))
    (tmp_path / "replies.csv").write_text(f"{OWN}{row}\n")
    assert "line 2" in drafter_of(home).problem
    assert problem in drafter_of(home).problem
    assert best(home, review(1)).name == "Suggested"


def test_editing_keeps_the_owner_s_notes_and_refuses_what_is_private(tmp_path):
    home = Home(write_home(tmp_path, preset="dental"))
    (tmp_path / "replies.csv").write_text(f"Our replies\n{OWN}Mine,5,,,Thanks.,Approved by Jo\nOld,1,,,Sorry.,\n")
    values, view = template_list(home).rows["Mine"].values, View.whole(home, open_mirror(home))
    for _ in range(2):
        save_template(view, "Mine", values | {"reply": "Thank you."})
        remove_template(view, "Old")
    with pytest.raises(FieldErrors, match="your new crown"):
        save_template(view, "Mine", values | {"reply": "Enjoy your new crown!"})
    assert (tmp_path / "replies.csv").read_text() == f"Our replies\n{OWN}Mine,5,,,Thank you.,Approved by Jo\n"


def test_a_dismissal_ends_with_an_edit_and_with_nothing_else(tmp_path):
    archive, seen = open_archive(Home(write_home(tmp_path))), review(2, "Slow, and rather…")
    UserActions(archive).add("A", ActionKind.DISMISSAL, NOW, {"reviews": [cite(seen).to_json()], "is_dismissed": True})
    later = datetime(2026, 3, 9)
    same = [{}, {"review_id": "better id"}, {"reviewed_at": later}, {"review_text": "Slow, and rather dear."}]
    edited = [{"review_rating": 1}, {"review_text": "Rude too.", "reviewed_at": later}, {"review_text": "Rude too."}]
    reviews = [replace(seen, **change) for change in (*same, *edited, {"review_id": "x", "author_title": "Bo"})]
    assert [bool(dismissed_at(UserActions(archive), "A", [each])) for each in reviews] == [True] * 4 + [False] * 4
