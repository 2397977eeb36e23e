"""A place's reviews as the data that static/reviews.js searches and filters."""

from datetime import date

from review_pipeline.outputs.formats import day
from review_pipeline.outputs.pages import safe_url
from review_pipeline.outputs.report.records import PlaceRecords
from review_pipeline.outputs.report.sections.opinions import disagrees
from review_pipeline.outputs.report.sections.replies import needs_reply
from review_pipeline.warehouse.schema import Row


def list_reviews(records: PlaceRecords) -> list[Row]:
    """Newest first. Empty fields are left out, and mentions count code points."""
    entries = (
        {
            "author": review.author_title,
            "stars": review.review_rating,
            "day": day(review.reviewed_at_local),
            "text": review.review_text,
            "translation": review.review_text_translated,
            "reply": review.owner_answer,
            "link": safe_url(review.review_link),
            "status": review.status,
            "isEdited": review.is_edited,
            "needsReply": needs_reply(review),
            "disagrees": review.is_current and disagrees(review),
            "aspects": [(opinion.aspect, opinion.label, opinion.quote) for opinion in review.opinions],
            "mentions": [
                (mention["keyword"], mention["start_offset"], mention["end_offset"], mention["label"])
                for mention in records.mentions_by_version.get(review.version_id, ())
            ],
        }
        for review in records.reviews
        if review.reviewed_at_local.date() >= (records.since or date.min)
    )
    return [{name: value for name, value in entry.items() if value} for entry in entries]
