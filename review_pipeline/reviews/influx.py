"""Old reviews that turn up together, as when Google merges another listing into a place. They are not news."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date, datetime, timedelta

# Google holds a new review back for up to two months. An older one that turns up came with another listing.
HELD_BACK = timedelta(days=60)
_AT_LEAST = 5


def find_influx(arrivals: Iterable[tuple[str, datetime, datetime]]) -> dict[date, set[str]]:
    """From one place's new reviews, each with when it was written and first seen: the old ones, by the day seen."""
    by_day: defaultdict[date, set[str]] = defaultdict(set)
    for review_id, reviewed_at, seen_at in arrivals:
        if seen_at - reviewed_at > HELD_BACK:
            by_day[seen_at.date()].add(review_id)
    return {day: review_ids for day, review_ids in by_day.items() if len(review_ids) >= _AT_LEAST}
