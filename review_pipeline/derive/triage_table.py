"""The rows of `review_triage`: the one judgement of each review that every page and message goes by."""

import json
from collections.abc import Sequence

from review_pipeline.archive.mirror import Mirror
from review_pipeline.archive.user_actions import UserActions
from review_pipeline.config.home import Home
from review_pipeline.derive.changed_places import ChangedPlaces, places_with_reviews
from review_pipeline.derive.windows import Derived
from review_pipeline.queries.answering import action_ids, dismissed_at, lacks_reply
from review_pipeline.queries.places import with_listings
from review_pipeline.reviews.user_actions import ActionKind
from review_pipeline.text.grave.reading import read_grave
from review_pipeline.text.latest_review import LatestReview
from review_pipeline.text.reader import PASSAGES, TextReader
from review_pipeline.text.triage import kind_by_tone
from review_pipeline.warehouse.base import Warehouse
from review_pipeline.warehouse.contents import Part
from review_pipeline.warehouse.schema import Row, Slice
from review_pipeline.warehouse.tables import ALARMS, REVIEW_EVENTS, REVIEW_TRIAGE

# An edit usually moves a review's date past its reply. These kept their date, so only the order of the pulls tells.
_EDITED_AFTER_REPLY = """
SELECT v.version_id FROM review_events AS e
JOIN parsed_reviews AS v ON v.place_id = e.place_id AND v.version_id = e.version_id
JOIN parsed_reviews AS old ON old.place_id = v.place_id AND old.review_id = v.review_id
    AND old.version_number = v.version_number - 1 AND old.reviewed_at = v.reviewed_at
LEFT JOIN review_events AS r ON r.place_id = e.place_id AND r.review_id = e.review_id
    AND r.kind = 'replied' AND r.observed_at >= e.observed_at
WHERE e.place_id = ? AND e.kind = 'edited' AND NOT e.is_backlog AND r.kind IS NULL"""


def review_triage(home: Home, mirror: Mirror, reader: TextReader) -> Derived:
    warehouse, actions = mirror.warehouse, UserActions(mirror.archive)
    competitors = dict.fromkeys(with_listings(home.settings.competitor_ids), "competitor")
    of_place = action_ids(actions, ActionKind.DISMISSAL) | competitors
    inputs = [
        Part(ALARMS, ["reviews"], "kind IN ('grave', 'burst')"),
        Part(REVIEW_EVENTS, ["version_id", "observed_at", "kind", "is_backlog"], "kind IN ('edited', 'replied')"),
    ]
    changed = ChangedPlaces(warehouse, REVIEW_TRIAGE, reader.cache_key(PASSAGES), inputs, of_place)
    rows: list[Row] = []
    unfinished = []
    for place, reviews in places_with_reviews(warehouse, changed.ids):
        found = triage_rows(home, warehouse, reader, actions, place["place_id"], reviews)
        rows += found
        unfinished += [place["place_id"]] * any(not row["is_final"] for row in found)
    return changed.derived(home, rows, unfinished)


def triage_rows(
    home: Home,
    warehouse: Warehouse,
    reader: TextReader,
    actions: UserActions,
    place_id: str,
    reviews: Sequence[LatestReview],
) -> list[Row]:
    """A row for each current one of `reviews`. `is_final` is not stored, and is false until the model reads it."""
    current = [review for review in reviews if review.is_current]
    bursts = warehouse.read_rows(ALARMS, Slice({"place_id": [place_id], "kind": ["burst"]}), ["reviews"])
    in_bursts = {review_id for burst in bursts for review_id in json.loads(burst["reviews"])}
    has_edits = any(review.is_edited and review.owner_answer for review in current)
    outdated = {row["version_id"] for row in warehouse.select(_EDITED_AFTER_REPLY, [place_id])} if has_edits else set()
    for review in current:
        review.is_reply_outdated = bool(review.owner_answer) and review.version_id in outdated
    unanswered = [] if home.settings.is_competitor(place_id) else list(filter(lacks_reply, current))
    dismissed = dismissed_at(actions, place_id, unanswered)
    waiting = {review.review_id for review in unanswered} - dismissed.keys()
    return [
        {
            "place_id": place_id,
            "review_id": review.review_id,
            "version_id": review.version_id,
            "reviewed_at": review.reviewed_at,
            "review_rating": review.review_rating,
            "kind": "grave"
            if verdict.topics
            else "burst"
            if review.review_id in in_bursts
            else kind_by_tone(review, verdict.clauses),
            "needs_reply": review.review_id in waiting,
            "is_dismissed": review.review_id in dismissed,
            "is_in_burst": review.review_id in in_bursts,
            "is_final": verdict.is_final,
        }
        for review, verdict in zip(current, read_grave(reader, current), strict=True)
    ]
