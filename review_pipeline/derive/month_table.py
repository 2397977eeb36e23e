"""The rows of place_months."""

from collections import Counter
from collections.abc import Iterator
from datetime import timedelta

import pandas as pd

from review_pipeline.queries.latest_reviews import read_by_place, read_latest_reviews, sized_batches
from review_pipeline.queries.months import MonthFigures, PlaceMonths
from review_pipeline.queries.places import list_places
from review_pipeline.settings import Settings
from review_pipeline.warehouse.base import Warehouse
from review_pipeline.warehouse.schema import Row, Slice
from review_pipeline.warehouse.tables import PLACE_MONTHS, PLACE_SNAPSHOTS, PLACES, REVIEW_STATUS

_OF_CHECKS = ("pull_id", "observed_at", "fault", "place_rating", "place_review_count")


def all_months(settings: Settings, warehouse: Warehouse) -> pd.DataFrame:
    return PLACE_MONTHS.frame(
        _row(months.place.place_id, figures) for months in _read(settings, warehouse) for figures in months
    )


def _read(settings: Settings, warehouse: Warehouse) -> Iterator[PlaceMonths]:
    place_ids = list(warehouse.read(PLACES, columns=["place_id"])["place_id"])
    places = {place.place_id: place for place in list_places(settings, warehouse, place_ids)}
    for batch in sized_batches({place_id: place.review_count for place_id, place in places.items()}):
        removed = Slice({"place_id": batch, "status": ["removed"]})
        absences = read_by_place(warehouse, REVIEW_STATUS, removed, ["review_id", "first_missing_at"])
        checks = read_by_place(warehouse, PLACE_SNAPSHOTS, Slice.of_places(batch), _OF_CHECKS)
        for place_id, reviews in read_latest_reviews(warehouse, batch).items():
            yield PlaceMonths(places[place_id], reviews, absences[place_id], checks[place_id])


def _row(place_id: str, figures: MonthFigures) -> Row:
    reviews, reply_time = figures.reviews, figures.reply_time
    stars, labels = Counter(review.review_rating for review in reviews), Counter(r.label for r in reviews if r.label)
    return {
        "place_id": place_id,
        "month": figures.month.first_day,
        "is_complete": figures.is_complete,
        "review_count": len(reviews),
        "average_rating": figures.average,
        **{f"stars_{n}_count": stars[n] for n in range(1, 6)},
        "text_count": sum(1 for review in reviews if review.review_text),
        "scored_count": labels.total(),
        "positive_count": labels["positive"],
        "negative_count": labels["negative"],
        "replied_count": len(figures.replied),
        "median_reply_hours": None if reply_time is None else reply_time / timedelta(hours=1),
        "removed_count": None if figures.removed is None else len(figures.removed),
        "place_rating": figures.google_rating,
        "place_review_count": figures.google_total,
    }
