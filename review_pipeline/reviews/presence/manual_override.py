"""A manual override: the owner states that Google still shows a review which the pulls lack.

It does not touch the ledger, so it never changes what is bought. It ends when a pull has the review again, when
counts that fall afterwards confirm a removal, when the listing is emptied, or when the owner takes it back.
"""

import hashlib
import json
from datetime import datetime

from review_pipeline.reviews.cited import Cited
from review_pipeline.reviews.models import Pull, Source
from review_pipeline.reviews.presence.emptying import EmptyPeriod
from review_pipeline.reviews.presence.record import Presence


def override_mark(place_id: str, review: Cited, at: datetime, sequence: int, *, is_shown: bool) -> Pull:
    body = json.dumps({"review": review.to_json(), "is_shown": is_shown, "number": sequence}).encode()
    mark_id = hashlib.sha256(body).hexdigest()[:32]
    return Pull(mark_id, place_id, Source.SIGHTING, at, body, sequence, subject_id=review.review_id)


def read_override(mark: Pull) -> tuple[Cited, bool]:
    """The review, and whether the owner sees it. False takes an earlier mark back."""
    values = json.loads(mark.body)
    return Cited.from_json(values["review"]), values["is_shown"]


def is_overtaken(seen_at: datetime, presence: Presence, empty_period: EmptyPeriod | None) -> bool:
    """Whether the review is called removed because Google's counts fell after the owner saw it."""
    if presence.state != "removed" or not presence.agreement:
        return False
    return (empty_period.since if empty_period else presence.agreement.since) > seen_at
