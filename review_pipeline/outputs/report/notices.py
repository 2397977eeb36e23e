"""What a reader must know before trusting a page: old, failed, short or unscored data."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from review_pipeline.outputs.formats import counted, day, duration
from review_pipeline.outputs.report.records import PlaceRecords
from review_pipeline.outputs.report.sections.week import NEWS_SPAN, OLD_AFTER
from review_pipeline.warehouse.schema import Row

_MESSAGE_LENGTH = 400
_NO_LOSS = "No review is counted as vanished for that."


@dataclass(frozen=True)
class Notice:
    tone: Literal["alert", "warning", "info"]
    title: str
    text: str
    summary: str = ""  # The same for every place with this trouble, so that the overview can group them.


def place_notices(records: PlaceRecords, now: datetime, *, is_scorer_on: bool) -> list[Notice]:
    return [*_age(records, now), *_faults(records), *_gaps(records, is_scorer_on)]


def fault_of(check: Row) -> str | None:
    """An empty answer is right for a place with no reviews."""
    is_truly_empty = check["fault"] == "empty" and check["place_review_count"] == 0
    return None if is_truly_empty else check["fault"]


def _age(records: PlaceRecords, now: datetime) -> Iterator[Notice]:
    place = records.place
    how = "run “review-pipeline run”" if place.is_tracked else "import a newer file or track the place"
    if place.last_pulled_at is None:
        yield Notice("info", "No reviews have been collected yet", f"To fill this report, {how}.", "Not checked yet")
    elif now - place.last_pulled_at > OLD_AFTER:
        yield Notice(
            "warning",
            f"This data is {duration(now - place.last_pulled_at)} old",
            f"It ends on {day(place.local(place.last_pulled_at))}. To bring it up to date, {how}.",
            "Data more than a week old",
        )


def _faults(records: PlaceRecords) -> Iterator[Notice]:
    """The latest of each kind of fault, from the week up to the last good check onwards."""
    place = records.place
    start = place.last_pulled_at - NEWS_SPAN if place.last_pulled_at else datetime.min
    recent = {fault: check for check in records.checks if check["observed_at"] > start and (fault := fault_of(check))}
    for fault, check in recent.items():
        when = f"The {'check' if check['source'] == 'api' else 'import'} of {day(place.local(check['observed_at']))}"
        message = (check["message"] or "").partition("\n")[0][:_MESSAGE_LENGTH]
        if fault == "short":
            cause = f"It held {counted(check['returned_count'], 'review')}, fewer than it should have."
            yield Notice("warning", f"{when} came back short", f"{cause} {_NO_LOSS}", "A check came back short")
        elif place.last_pulled_at and place.last_pulled_at > check["observed_at"]:
            yield Notice("info", f"{when} failed, and a later one worked", message, "A check failed, then worked")
        else:
            yield Notice("alert", f"{when} failed", f"{message} {_NO_LOSS}".strip(), "The latest check failed")


def _gaps(records: PlaceRecords, is_scorer_on: bool) -> Iterator[Notice]:
    held_count = sum(review.is_current for review in records.reviews)
    if records.place.lacks_reviews(held_count):
        yield Notice(
            "warning",
            f"Only {held_count:,} of Google’s {records.place.review_count:,} reviews are here",
            "The figures below describe those, and may not hold for the rest.",
            "Only some of the reviews are here",
        )
    waiting = sum(1 for review in records.current if review.review_text and not review.label)
    if waiting and is_scorer_on:
        yield Notice(
            "info",
            f"{counted(waiting, 'written review is', 'written reviews are')} not yet scored",
            "Praise, complaints and sentiment leave them out until a later run scores them.",
            "Some reviews are not yet scored",
        )
