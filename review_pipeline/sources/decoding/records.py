"""Review records and place fields, as models. What cannot be used is reported, never guessed."""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime, time, timedelta
from functools import cached_property, lru_cache
from typing import Any, TypeVar

from review_pipeline.reviews.glitches import is_placeholder
from review_pipeline.reviews.models import PlaceFacts, Pull, Review, Source
from review_pipeline.reviews.sites import GOOGLE, site_of
from review_pipeline.sources.decoding import values
from review_pipeline.sources.decoding.documents import REVIEW_PREFIXES, Element
from review_pipeline.sources.decoding.translations import split_translation
from review_pipeline.sources.decoding.values import (
    BadValue,
    is_blank,
    read_label,
    read_list,
    read_text,
    read_whole_number,
)

Value = TypeVar("Value")

_EARLIEST = datetime(1990, 1, 1, tzinfo=UTC).timestamp()
_CLOCK_SLACK = timedelta(days=1)
_STARS = {"ONE": 1, "TWO": 2, "THREE": 3, "FOUR": 4, "FIVE": 5}
_OLD_SPELLINGS = {"autor_name": "author_title", "autor_id": "author_id", "autor_link": "author_link"}
_QUESTION = "review_questions_"
# The readers of files write this in place of a time that they were not given.
DAY_FIELD = "review_day_in_any_zone"
LOCAL_TIME_FIELD = "review_time_in_any_zone"  # Beside that day. It only tells namesakes apart.
# The second of each pair serves where the epoch is blank, or a spreadsheet has rounded it.
_REVIEW_TIME = "review_timestamp", "review_datetime_utc"
_REPLY_TIME = "owner_answer_timestamp", "owner_answer_timestamp_datetime_utc"
_KNOWN = frozenset(
    {*Review.__slots__, *_OLD_SPELLINGS, *_REVIEW_TIME, *_REPLY_TIME, DAY_FIELD, LOCAL_TIME_FIELD}
    - {"other_fields", "is_day_only"}
)
_NOT_DETAILS = (*REVIEW_PREFIXES, "reviews_per_score", "reviews_data", "reviews_id")
_HEADLINES = ("name", "rating", "reviews")
_ROWS_SEARCHED_FOR_FACTS = 5
AUTHOR_IN_LINK = re.compile(r"/contrib/(\d{1,30})\b", re.ASCII)
_SPREADSHEET_ERRORS = frozenset({"#NAME?", "#VALUE!", "#REF!", "#ERROR!"})


class RecordReader:
    """Reads the records of one pull, and gathers a line for each thing that it had to leave out."""

    def __init__(self, pull: Pull, elements: Sequence[Element]) -> None:
        self.problems: list[str] = []
        self.skipped_count = 0
        self._elements, self._site = elements, site_of(pull.place_id)
        self._latest = pull.observed_at.timestamp() + _CLOCK_SLACK.total_seconds()
        self._may_be_resaved = pull.source is Source.IMPORT and any(element.is_flat for element in elements)
        self._subject = ""
        self._times: dict[int, datetime] = {}  # Of the last review read from the element at each position.

    def read_reviews(self) -> tuple[Review, ...]:
        """The reviews, in the order given. Of the repeats of one review, only the newest is returned."""
        reviews: dict[object, Review] = {}
        records = ((position, record) for position, element in enumerate(self._elements) for record in element.records)
        for number, (position, record) in enumerate(records, start=1):
            self._subject = f"Review {number}"
            try:
                review = self.read_review(record, self._elements[position].is_flat)
            except BadValue as error:
                self.problems.append(f"{self._subject}: skipped because {error}.")
                self.skipped_count += 1
                continue
            self._times[position] = review.reviewed_at
            key = _repeat_key(review, number, str(record.get(LOCAL_TIME_FIELD)))
            if key in reviews and reviews[key].reviewed_at < review.reviewed_at:
                del reviews[key]
            reviews.setdefault(key, review)
        return tuple(reviews.values())

    def read_facts(self) -> PlaceFacts | None:
        self._subject = "The place"
        # Flat files repeat the place in every row, and any one row may have lost a cell.
        rows = [element.fields for element in reversed(self._newest_first()[:_ROWS_SEARCHED_FOR_FACTS])]
        fields = {name: value for row in rows for name, value in row.items() if not is_blank(value)}
        if fields.keys().isdisjoint(_HEADLINES):
            return None
        details = {
            name: value
            for name, value in fields.items()
            if name not in _HEADLINES and not name.startswith(_NOT_DETAILS)
        }
        for theirs, ours in (("address", "full_address"), ("website", "site")):  # Outscraper has used both names.
            if theirs in details:
                details.setdefault(ours, details.pop(theirs))
        cid, _ = _place_numbers(str(fields.get("google_id")))
        for name, true_id in (("cid", cid), ("owner_id", None)):
            if details.pop(name, None) is not None and (long_id := self._long_id(fields, name, true_id)):
                details[name] = long_id
        return PlaceFacts(
            name=self._optional(fields, "name", _read_name),
            rating=self._optional(fields, "rating", values.read_average),
            review_count=self._optional(fields, "reviews", read_whole_number),
            star_counts=self._star_counts(fields),
            details=details,
        )

    def _newest_first(self) -> Sequence[Element]:
        """The elements, newest first if their totals differ: a table that grew over time has each day's own."""
        if not self._may_be_resaved or len({str(element.fields.get("reviews")) for element in self._elements}) == 1:
            return self._elements
        positions = sorted(self._times, key=lambda position: (self._times[position], position), reverse=True)
        return [self._elements[position] for position in positions] or self._elements

    def read_review(self, record: Any, is_flat: bool) -> Review:
        """Reads one record, or raises BadValue."""
        if not isinstance(record, dict):
            raise BadValue("it is not a review record")
        if is_takeout := "starRating" in record:
            record = _from_google(record)
        elif not record.keys().isdisjoint(_OLD_SPELLINGS):
            record = {new: record.get(old) for old, new in _OLD_SPELLINGS.items()} | record
        stars = _required(record, "review_rating", _read_stars)
        is_day_only = DAY_FIELD in record
        reviewed_at = self._noon(record[DAY_FIELD]) if is_day_only else self._time(record, *_REVIEW_TIME)
        if reviewed_at is None:
            raise BadValue("it has no review_timestamp")
        text, translation = _required(record, "review_text", _read_words)
        optional = self._optional
        author_link = optional(record, "author_link", read_label)
        linked_author = AUTHOR_IN_LINK.search(author_link or "")
        google_id = optional(record, "google_id", read_label)
        reply = optional(record, "owner_answer", _read_words)
        extra = {name: record[name] for name in record.keys() - _KNOWN if record[name] not in (None, "")}
        review_id = optional(record, "review_id", _read_review_id)
        if self._site == GOOGLE:
            author_id = self._long_id(record, "author_id", linked_author[1] if linked_author else None)
        else:
            # Only on Google has an author one review of a place, so elsewhere their id must not identify it.
            author_id = None
            extra |= {name: record[name] for name in ("author_id",) if record.get(name)}
            review_id = review_id and f"{self._site}-{review_id}"  # Two sites may both number theirs from 1.
        return Review(
            reviewed_at=reviewed_at,
            review_rating=stars,
            review_id=review_id,
            author_id=author_id,
            is_takeout=is_takeout or record.get("is_takeout") is True,
            is_day_only=is_day_only,
            review_text=text,
            review_text_translated=translation or optional(record, "review_text_translated", read_text),
            owner_answer=reply[0] if reply else None,
            owner_answered_at=self._reply_time(record),
            author_title=optional(record, "author_title", _read_name),
            author_link=author_link,
            author_image=optional(record, "author_image", read_label),
            author_reviews_count=optional(record, "author_reviews_count", read_whole_number),
            author_ratings_count=optional(record, "author_ratings_count", read_whole_number),
            review_link=optional(record, "review_link", read_label),
            review_likes=optional(record, "review_likes", read_whole_number),
            review_img_url=optional(record, "review_img_url", read_label),
            review_img_urls=optional(record, "review_img_urls", read_list),
            review_photo_ids=optional(record, "review_photo_ids", read_list),
            review_questions=self._questions(record, extra),
            other_fields=_other_fields(extra, is_flat),
            review_pagination_id=optional(record, "review_pagination_id", read_label),
            google_id=google_id,
            reviews_id=self._long_id(record, "reviews_id", _place_numbers(google_id or "")[1]),
            review_title=optional(record, "review_title", _read_name),
            original_rating=optional(record, "original_rating", _read_name),
        )

    def _optional(self, record: dict[str, Any], name: str, read: Callable[[Any], Value]) -> Value | None:
        if (value := record.get(name)) is None:
            return None
        try:
            return read(value)
        except BadValue as error:
            self.problems.append(f"{self._subject}: {name} {error}, and was left out.")
            return None

    def _long_id(self, record: dict[str, Any], name: str, true_id: str | None) -> str | None:
        value = record.get(name)
        if value == true_id:
            return true_id
        if isinstance(value, str):
            # The two ways in which people make a spreadsheet keep digits as text.
            value = value.strip().lstrip("'=").strip('"').removesuffix(".0")
        if is_blank(value):
            return None
        if not values.is_rounded(value, true_id, may_be_resaved=self._may_be_resaved):
            return self._optional({name: value}, name, read_label)
        remedy = "was recovered from another column" if true_id else "was left out"
        self.problems.append(f"{self._subject}: {name} was rounded, as spreadsheets do to long numbers, and {remedy}.")
        return true_id

    def _time(self, record: dict[str, Any], epoch_name: str, date_name: str) -> datetime | None:
        name, seconds = epoch_name, self._optional(record, epoch_name, read_whole_number)
        if seconds is None:
            if is_blank(record.get(date_name)):
                return None
            name = date_name
            seconds = int(_required(record, name, lambda text: values.read_date(text, self._day_first)).timestamp())
        elif seconds >= 10**12:
            seconds //= 1000  # Milliseconds, as pandas and JavaScript write them.
        if not _EARLIEST <= seconds <= self._latest:
            raise BadValue(f"{name} {values.quote(record[name])} is before 1990 or after the pull")
        return datetime.fromtimestamp(seconds, UTC)

    def _noon(self, day: object) -> datetime:
        """Noon UTC of the day, which falls on that same day nearly everywhere."""
        try:
            noon = datetime.combine(date.fromisoformat(str(day)), time(12), UTC)
        except ValueError:
            problem = "is blank" if is_blank(day) else f"{values.quote(day)} is not a day such as 2025-03-17"
            raise BadValue(f"its date {problem}") from None
        if not _EARLIEST <= noon.timestamp() <= self._latest + _CLOCK_SLACK.total_seconds():
            raise BadValue(f"its date {values.quote(day)} is before 1990 or in the future")
        return noon

    def _reply_time(self, record: dict[str, Any]) -> datetime | None:
        try:
            return self._time(record, *_REPLY_TIME)
        except BadValue as error:
            self.problems.append(f"{self._subject}: {error}, and was left out.")
            return None

    @cached_property
    def _day_first(self) -> bool | None:
        records = [record for element in self._elements for record in element.records if isinstance(record, dict)]
        return values.find_day_first(record.get(name) for record in records for _, name in (_REVIEW_TIME, _REPLY_TIME))

    def _questions(self, record: dict[str, Any], extra: dict[str, Any]) -> str | None:
        answers = self._optional(record, "review_questions", values.read_object) or {}
        spread = {name.removeprefix(_QUESTION): extra[name] for name in extra if name.startswith(_QUESTION)}
        answers = answers | {"null" if key == "None" else key: self._optional(spread, key, read_text) for key in spread}
        answers = {question: answer for question, answer in answers.items() if answer is not None}
        return values.to_json(answers) if answers else None

    def _star_counts(self, fields: dict[str, Any]) -> tuple[int, int, int, int, int] | None:
        spread = {str(stars): fields.get(f"reviews_per_score_{stars}") for stars in range(1, 6)}
        if is_blank(fields.get("reviews_per_score")) and not all(map(is_blank, spread.values())):
            fields = {"reviews_per_score": spread}
        return self._optional(fields, "reviews_per_score", _read_star_counts)


def _repeat_key(review: Review, number: int, local_time: str) -> object:
    if known_by := review.review_id or review.author_id:
        return known_by
    likeness = review.reviewed_at, review.author_title, review.review_text
    if not review.is_day_only:
        return likeness
    # Two nameless ratings of one day look the same, and are two.
    if review.review_text:
        return (*likeness, review.review_rating)
    is_named = review.author_title and not is_placeholder(review.author_title)
    return (*likeness, review.review_rating, local_time) if is_named else number


def _required(record: dict[str, Any], name: str, read: Callable[[Any], Value]) -> Value:
    try:
        return read(record.get(name))
    except BadValue as error:
        raise BadValue(f"{name} {error}") from None


def _read_stars(value: object) -> int:
    stars = read_whole_number(value)
    if stars is None or not 1 <= stars <= 5:
        raise BadValue("is blank" if stars is None else f"{values.quote(value)} is not 1 to 5 stars")
    return stars


def _read_words(value: object) -> tuple[str | None, str | None]:
    text = read_text(value)
    if text in _SPREADSHEET_ERRORS:
        raise BadValue(f"was replaced with {text} by a spreadsheet")
    return split_translation(text) if text else (None, None)


def _read_name(value: object) -> str | None:
    return (read_text(value) or "").strip() or None


def _read_review_id(value: object) -> str | None:
    review_id = read_label(value)
    if review_id and (len(review_id) > 500 or values.is_rounded(value, None, may_be_resaved=False)):
        raise BadValue(f"{values.quote(value)} is not an id")
    return review_id


def _read_star_counts(value: object) -> tuple[int, int, int, int, int] | None:
    if is_blank(value) or value == {}:
        return None
    counts = dict(re.findall(r"\b([1-5])[\"']?: ?[\"']?(\d+)", value)) if isinstance(value, str) else value
    if not isinstance(counts, dict) or counts.keys().isdisjoint("12345"):
        raise BadValue("does not count the reviews of each star")
    one, two, three, four, five = (read_whole_number(counts.get(stars)) or 0 for stars in "12345")
    return one, two, three, four, five


def _other_fields(extra: dict[str, Any], is_flat: bool) -> str | None:
    # The other columns of a flat row describe the place.
    others = {
        name: value
        for name, value in extra.items()
        if not name.startswith(_QUESTION) and (not is_flat or name.startswith(REVIEW_PREFIXES))
    }
    return values.to_json(others) if others else None


@lru_cache(maxsize=256)
def _place_numbers(google_id: str) -> tuple[str | None, str | None]:
    """The `cid` and the `reviews_id`: the second half of the `google_id`, unsigned and signed."""
    half = re.fullmatch(r"0x[0-9a-f]+:0x([0-9a-f]{1,16})", google_id)
    if not half:
        return None, None
    number = int(half[1], 16)
    return str(number), str(number - 2**64 if number >= 2**63 else number)


def _from_google(record: dict[str, Any]) -> dict[str, Any]:
    """A record of Takeout or the Business Profile API, under Outscraper's names."""
    reviewer, reply = (part if isinstance(part := record.get(n), dict) else {} for n in ("reviewer", "reviewReply"))
    return {
        "review_id": record.get("reviewId") or str(record.get("name") or "").rpartition("/")[2],
        "review_rating": _STARS.get(str(record["starRating"]).strip().upper(), record["starRating"]),
        "review_text": record.get("comment"),
        "review_datetime_utc": record.get("updateTime") or record.get("createTime"),
        "author_title": reviewer.get("displayName"),
        "author_image": reviewer.get("profilePhotoUrl"),
        "owner_answer": reply.get("comment"),
        "owner_answer_timestamp_datetime_utc": reply.get("updateTime"),
        "createTime": record.get("createTime"),
    }
