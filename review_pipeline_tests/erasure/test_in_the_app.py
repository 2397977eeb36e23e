"""The app's pages for an erasure. The job that they start is the command, which the other files test."""

import re
from datetime import timedelta
from unittest import mock

from review_pipeline_tests.support.browser import served
from review_pipeline_tests.support.erased_person import NAME, NOW, OTHER_ID, REVIEW_ID, START, erase, hers
from review_pipeline_tests.support.fake_outscraper import review
from review_pipeline_tests.support.homes import Clock, open_home, pull, write_home

PATH = "/settings/erase"


def test_she_is_found_by_name_and_nothing_goes_that_was_not_shown(tmp_path, outscraper):
    at = NOW - timedelta(days=3)
    for place_id, review_id in (("A", REVIEW_ID), ("B", OTHER_ID)):
        reviews = outscraper.add_place(place_id, 2, NOW - timedelta(hours=5))
        reviews += [hers(place_id, review_id), review(place_id, 50, at, author_title=NAME)]
    pull(opened := open_home(write_home(tmp_path, "AB", outscraper, start_date=START), Clock()))
    with served(tmp_path, Clock()) as app, mock.patch.object(app.site.jobs, "start") as start:

        def confirm(page, **fields):
            shown = re.findall(r'name="shown" value="([^"]+)"', page.text)
            return app.post(f"{PATH}/review", {"place": "A", "review": REVIEW_ID, "shown": shown, **fields})

        assert app.post(PATH, {"name": "ZOE"}).text.count(">Choose<") == 4
        page = app.get(f"{PATH}/review", params={"place": "A", "review": REVIEW_ID})
        assert (page.text.count('name="shown"'), page.text.count('name="also"')) == (2, 2)
        assert "Tick this to go on" in confirm(page).text
        page = confirm(page, also="A ChZAr50", sure="on")  # That account has a review at B too.
        assert "more reviews than were shown" in page.text
        assert app.as_user("Mo").post(f"{PATH}/review", {"place": "A", "review": REVIEW_ID}).status_code == 403
        start.assert_not_called()
        confirm(page, also="A ChZAr50", sure="on")
        assert " ".join(start.call_args.args[2:]) == f"forget --yes --actor=owner --also A ChZAr50 -- A {REVIEW_ID}"
        tombstone = erase(opened, ("A", REVIEW_ID))
        assert f"Erasure {tombstone.erasure_id}: unfinished" in app.get(PATH).text
