"""The rows of `reply_checks`: what the privacy check finds in the replies that are at Google."""

from collections.abc import Sequence
from dataclasses import replace

from review_pipeline.archive.mirror import Mirror
from review_pipeline.archive.user_actions import UserActions
from review_pipeline.config.home import Home
from review_pipeline.derive.changed_places import ChangedPlaces, places_with_reviews
from review_pipeline.derive.windows import Derived
from review_pipeline.queries.answering import action_ids, clearances, is_cleared
from review_pipeline.queries.places import with_listings
from review_pipeline.reviews.user_actions import ActionKind
from review_pipeline.text.latest_review import LatestReview
from review_pipeline.text.reader import TextReader
from review_pipeline.text.replies.checking import PublicReply, check_public, store_verdicts, verdicts_key
from review_pipeline.text.replies.privacy import is_private
from review_pipeline.warehouse.schema import Row
from review_pipeline.warehouse.tables import REPLY_CHECKS


def reply_checks(home: Home, mirror: Mirror, reader: TextReader) -> Derived:
    """Checks the changed places' replies. If the model fails, only patterns are used, and `errors` says why."""

    def is_on(place_id: str) -> bool:
        return is_private(home.settings.preset_of(place_id))

    actions, model = UserActions(mirror.archive), verdicts_key(reader)
    competitors = dict.fromkeys(with_listings(home.settings.competitor_ids), "competitor")
    of_place = action_ids(actions, ActionKind.CLEARANCE) | competitors
    changed = ChangedPlaces(mirror.warehouse, REPLY_CHECKS, lambda key: (is_on(key), model), of_place=of_place)
    rows: list[Row] = []
    error = None
    for place, reviews in places_with_reviews(mirror.warehouse, [*filter(is_on, changed.ids - competitors.keys())]):
        replies = [PublicReply(each.owner_answer, place["place_name"]) for each in reviews if each.owner_answer]
        error = error or store_verdicts(reader, replies)
        rows += reply_rows(reader, actions, place, reviews)
    unfinished = {row["place_id"] for row in rows if reader.is_scoring and not row["is_read"]}
    return replace(changed.derived(home, rows, unfinished), errors=[error] if error else [])


def reply_rows(reader: TextReader, actions: UserActions, place: Row, reviews: Sequence[LatestReview]) -> list[Row]:
    """A row for each reply, even under a removed review, since the reply would come back with it."""
    replies = [(each, PublicReply(each.owner_answer, place["place_name"])) for each in reviews if each.owner_answer]
    checked, cleared = check_public(reader, {reply for _, reply in replies}), clearances(actions, place["place_id"])
    rows = []
    for review, reply in replies:
        kinds = {each.kind for each in checked[reply].disclosures}
        rows.append(
            {
                "place_id": review.place_id,
                "review_id": review.review_id,
                "reviewed_at": review.reviewed_at,
                "finding": "care" if "care" in kinds else "patient" if kinds else None,
                "is_cleared": is_cleared(review, cleared),
                "is_read": not checked[reply].shortfall,
            }
        )
    return rows
