from dataclasses import replace
from datetime import UTC, datetime

import pytest

from review_pipeline.reviews.history import replay
from review_pipeline_tests.reviews.listing import DAY, PLACE, START, WEEK, Listing, as_takeout, imported, review

ORIGINAL = review("a", START - 90 * DAY, review_text="Très bien.\nWe’ll be back & soon", author_title="Ana")
EDITED = replace(ORIGINAL, reviewed_at=START - DAY, review_rating=2, review_text="Not so good now.")


def history_of(*files):
    return replay(PLACE, [imported(rows, START + number * WEEK) for number, rows in enumerate(files)])


def without_ids(pulled):
    return replace(pulled, review_id=None, author_id=None)


@pytest.mark.parametrize(
    "drift",
    [
        {"review_text": "Très  bien. We’ll be back & soon "},
        {"review_text": "Très bien.<br>We'll be back &amp; soon"},
        {"review_text": "Tre\u0300s bien.\nWe’ll be back & soon"},
        {"review_text": ORIGINAL.review_text.encode().decode("cp1252")},
        {"review_text": "Tr\ufffds bien.\nWe?ll be back & soon"},
        {"review_text": "Très bien.\nWe’ll be…"},
        {"review_text": None},
        {"review_text_translated": "Very good. We'll be back & soon"},
        {"author_title": "Ana B.", "review_likes": 4, "review_link": "https://example.com/?hl=de"},
    ],
)
def test_drift_at_an_unchanged_timestamp_is_no_edit(drift):
    for files in ([ORIGINAL], [replace(ORIGINAL, **drift)]), ([replace(ORIGINAL, **drift)], [ORIGINAL]):
        history = history_of(*files)
        (version,) = history.versions
        assert version.version_id == history_of([ORIGINAL]).versions[0].version_id
        assert version.review.review_text.endswith("soon") or version.review.review_text.endswith("soon ")
        assert [each.kind for each in history.events] == ["new"]


def test_a_translation_alone_never_replaces_the_authors_words():
    both = replace(ORIGINAL, review_text_translated="Very good.")
    translation = replace(ORIGINAL, review_text="Very good.")
    for files in ([both], [translation]), ([translation], [both]):
        assert [each.review for each in history_of(*files).versions] == [both]


@pytest.mark.parametrize("change", [{"review_text": "Awful."}, {"review_rating": 1}, {"reviewed_at": START}])
def test_other_words_stars_or_time_are_a_new_version(change):
    changed = replace(ORIGINAL, **change)
    history = history_of([ORIGINAL], [changed])
    assert [(each.version_number, each.review) for each in history.versions] == [(1, ORIGINAL), (2, changed)]
    assert len({each.version_id for each in history.versions}) == 2
    assert [each.kind for each in history.events] == ["new", "edited"]


def test_a_stale_copy_adds_an_older_version_and_no_edit():
    history = history_of([EDITED], [ORIGINAL])
    assert [each.review for each in history.versions] == [ORIGINAL, EDITED]
    assert [each.kind for each in history.events] == ["new"]


def test_details_hold_their_latest_known_value():
    first = replace(ORIGINAL, review_likes=1, owner_answer="Second thoughts", owner_answered_at=START)
    later = replace(ORIGINAL, author_title="Ana B.", owner_answer="First thoughts", owner_answered_at=START - DAY)
    (version,) = history_of([first], [later]).versions
    assert version.review == replace(first, author_title="Ana B.")


def test_a_new_id_from_the_same_author_is_an_edit():
    history = history_of([ORIGINAL], [replace(EDITED, review_id="another")])
    assert [(each.review_id, each.version_number) for each in history.versions] == [("id-a", 1), ("id-a", 2)]


def test_two_reviews_of_one_second_and_rating_stay_two_and_do_not_swap():
    twin = review("b", ORIGINAL.reviewed_at, author_title="Bo")
    takeout = [as_takeout(twin), as_takeout(ORIGINAL)]
    for files in ([[ORIGINAL], [twin]], [takeout, [ORIGINAL, twin]], [[ORIGINAL, twin], takeout]):
        versions = history_of(*files).versions
        assert {each.review for each in versions} == {ORIGINAL, twin}
        assert len({each.version_id for each in versions}) == 2


@pytest.mark.parametrize("other_source", [as_takeout, without_ids])
def test_a_version_keeps_its_id_when_a_pull_gives_the_review_a_better_one(other_source):
    row = replace(other_source(ORIGINAL), author_title="A Google user")
    (before,), (after,) = history_of([row]).versions, history_of([row], [ORIGINAL]).versions
    assert before.review_id != after.review_id == "id-a"
    assert before.version_id == after.version_id


@pytest.mark.parametrize(
    "files",
    [
        ([as_takeout(ORIGINAL)], [EDITED], [as_takeout(EDITED)]),
        ([ORIGINAL], [as_takeout(EDITED)], [EDITED]),
    ],
)
def test_two_reviews_become_one_when_a_later_sighting_ties_them_together(files):
    history = history_of(*files)
    assert [each.review for each in history.versions] == [ORIGINAL, EDITED]
    assert [(each.review_id, each.first_seen_at) for each in history.statuses] == [("id-a", START)]
    assert [(each.review_id, each.kind) for each in history.events] == [("id-a", "new"), ("id-a", "edited")]
    assert history.snapshots[-1].live_count == 1


def test_rows_with_a_date_but_no_time_or_id_are_told_apart_by_their_words():
    day = datetime(2022, 5, 1, tzinfo=UTC)
    one, two, three = (without_ids(review(name, day)) for name in "abc")
    history = history_of([one, two, one], [three, replace(two, author_title="Bo")])
    assert len({each.review_id for each in history.versions}) == len(history.versions) == 3


def test_a_file_that_repeats_a_review_gives_one_event():
    history = history_of([ORIGINAL, ORIGINAL, replace(EDITED, owner_answer="Sorry")])
    assert [each.kind for each in history.events] == ["new"]
    assert len(history.versions) == 2


def test_ids_differ_between_places():
    answers = [imported([without_ids(ORIGINAL)], START)]
    (here,), (there,) = replay("here", answers).versions, replay("there", answers).versions
    assert here.version_id != there.version_id


@pytest.mark.parametrize("names", [("王伟", "Ольга"), ("Ana", None), (None, None)])
@pytest.mark.parametrize(
    "texts", [("服务很好", "等了很久"), ("Всё отлично, 10", "Долго ждали, 10"), ("Долго", "很好"), ("Kind.", "Slow.")]
)
def test_two_files_without_ids_hold_two_reviews_where_the_words_differ(texts, names):
    rows = [
        replace(without_ids(ORIGINAL), review_text=text, author_title=name)
        for text, name in zip(texts, names, strict=True)
    ]
    history = history_of(rows[:1], rows[1:], rows)
    assert [each.review for each in history.versions] == rows
    assert [each.kind for each in history.events] == ["new", "new"]


@pytest.mark.parametrize("source", [lambda pulled: pulled, without_ids])
@pytest.mark.parametrize(
    "copy", ["Всё  отлично 10", "??? ???????, 10", "Всё от\ufffdично, 10", "Всё отл…", "Ð’Ñ\x81Ñ‘ Ð¾Ñ‚, 10"]
)
def test_a_damaged_copy_in_another_script_is_the_same_review(copy, source):
    whole = replace(source(ORIGINAL), review_text="Всё отлично, 10")
    assert len(history_of([whole], [replace(whole, review_text=copy)]).versions) == 1


@pytest.mark.parametrize(
    ("days_ago", "change", "is_news"),
    [(40, {}, False), (10, {}, False), (3, {}, True), (10, {"review_rating": 1}, True)],
)
def test_a_new_time_alone_is_news_only_if_it_follows_the_previous_pull(days_ago, change, is_news):
    place = Listing(60)
    for _ in range(3):
        place.run()
    moved = replace(place.remove(55), reviewed_at=place.now - days_ago * DAY, **change)
    place.put(moved)
    place.run(always_full=True)
    assert place.news() == [("edited", "id-55")] * is_news
    assert [each.review.reviewed_at for each in place.history.versions if each.review_id == "id-55"][1:] == [
        moved.reviewed_at
    ]
