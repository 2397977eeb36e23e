"""An invented reviewer who asks to be erased, and the words by which any trace of her is found."""

from datetime import date, timedelta

from review_pipeline.actions.erasing import begin_erasure
from review_pipeline.archive.replays import read_history
from review_pipeline.queries.reviewers import find_reviewer
from review_pipeline_tests.support.fake_outscraper import review
from review_pipeline_tests.support.homes import Clock

NOW, START = Clock().now, date(2026, 2, 27)
NAME, AUTHOR_ID = "Zoë Quillfeather", "117654321987654321987"
WORDS = "The hygienist scraped my gums like a marmalade jar, and I waited an hour for it."
EDITED = "My crown fell out at a xylophone recital. Nobody ever rang back."
REPLY = "We are sorry about your periodontal ordeal."
REVIEW_ID, OTHER_ID = "ChZDSUhNMG9nS0VJQ0FnSUNxenp6enpREAE", "ChdDSUhNMG9nS0VJQ0FnSUR5eXl5eXlREAE"
SECRETS = ("Quillfeather", "Zoë", "marmalade", "xylophone", "periodontal", AUTHOR_ID, REVIEW_ID, OTHER_ID, "herphoto")


def hers(place_id="A", review_id=REVIEW_ID, at=NOW - timedelta(days=9, seconds=77), stars=2, text=WORDS, **more):
    details = {
        "review_id": review_id,
        "author_id": AUTHOR_ID,
        "author_title": NAME,
        "author_link": f"https://www.google.com/maps/contrib/{AUTHOR_ID}?hl=en",
        "author_image": "https://pictures.example/herphoto",
        "review_link": f"https://maps.example/reviews/{review_id}",
        "review_img_urls": ["https://pictures.example/herphoto2"],
        "owner_answer": REPLY,
        "owner_answer_timestamp": int(at.timestamp()) + 3600,
    }
    return review(place_id, 900, at, stars, text, **details | more)


def erase(opened, *keys):
    """Only the archive's part."""
    return begin_erasure(opened.home, opened.mirror, find_reviewer(opened.archive, keys).reviews)


def id_of(opened, place_id, name=NAME, text=None):
    versions = read_history(opened.archive, place_id).versions
    return next(v.review_id for v in versions if v.review.author_title == name and text in (None, v.review.review_text))
