"""Reads a month's page: its figures from place_months, what moved the rating, and the reviews that they lead to."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, time, timedelta

from review_pipeline.outputs.rating import RatingWords
from review_pipeline.outputs.report.month.fixes import read_month_fixes
from review_pipeline.outputs.report.month.incidents import GRAVEST_FIRST, incidents_of, is_of_month
from review_pipeline.outputs.report.month.summary import Months, MonthSummary, PlaceMonth, PlaceRating
from review_pipeline.outputs.report.month.voices import people_of
from review_pipeline.queries.alarms import alarm_of
from review_pipeline.queries.latest_reviews import read_by_place, read_latest_reviews
from review_pipeline.queries.months import Month, MonthFigures, ReviewsByMonth, eve_of, whole_until
from review_pipeline.queries.places import ReportPlace, every_listing
from review_pipeline.queries.rating import read_rating_histories
from review_pipeline.queries.view import View
from review_pipeline.reviews.alarms.models import Alarm
from review_pipeline.reviews.health import Health
from review_pipeline.reviews.rating.change import explain_rating
from review_pipeline.warehouse import tables
from review_pipeline.warehouse.base import Warehouse
from review_pipeline.warehouse.rows import marks
from review_pipeline.warehouse.schema import Row, Slice, to_rows

_ANY_ZONE = timedelta(days=1)
_ALARMS = """
SELECT place_id, kind, details FROM alarms WHERE place_id IN ({places}) AND raised_at >= CAST(? AS TIMESTAMP)
ORDER BY raised_at, alarm_id"""


def summarise_month(
    view: View,
    month: Month,
    own: Sequence[ReportPlace],
    rivals: Sequence[ReportPlace],
    health: Mapping[ReportPlace, Health],
) -> MonthSummary:
    warehouse, listings = view.warehouse, every_listing(own)
    found = {
        place: PlaceMonth(place, Months(*figures), until, lacks_rows)
        for place, figures, until, lacks_rows in _read_months(
            warehouse, (month, month - 1, month - 12), [*listings, *rivals]
        )
    }
    ours = [PlaceMonth.pooled([found[each] for each in place.listings]) for place in own]
    own_ids = [each.place_id for each in listings]
    versions = [review.version_id for row in ours for review in row.months.now.reviews]
    of_month = Slice({"place_id": own_ids, "version_id": versions})
    mentions = read_by_place(warehouse, tables.PERSON_MENTIONS, of_month, tables.PERSON_MENTIONS.names[1:])

    def first_unwell(place: ReportPlace) -> ReportPlace | None:
        return next((each for each in place.listings if not health[each].is_fine), None)

    def mentions_at(place: ReportPlace) -> list[Row]:
        return [row for each in place.listings for row in mentions[each.place_id]]

    summary = MonthSummary(
        month,
        own=ours,
        competitors=[found[place] for place in rivals],
        unwell=[(each, health[each]) for each in map(first_unwell, own) if each],
        named=[person for row in ours for person in people_of(row.place, mentions_at(row.place), row.months.now)],
        fixes=read_month_fixes(warehouse, month, own),
    )
    if summary.is_quiet:
        summary = replace(summary, quarters=_read_quarters(warehouse, month, listings))
    return _with_causes(view, summary)


def _with_causes(view: View, summary: MonthSummary) -> MonthSummary:
    """The summary with its incidents and with why each rating moved."""
    rows = [row for business in summary.own for row in business.listings if row.months.now.has_data]
    places = [row.place for row in rows]
    alarms, ratings = _read_alarms(view.warehouse, summary.month, places), _read_ratings(view, summary, places)
    review_ids = {each.review_id for of_place in alarms.values() for alarm in of_place for each in alarm.reviews}
    review_ids |= {key for words in ratings.values() for piece in words.pieces for key in piece.review_ids}
    held = {row.place.place_id: {each.review_id: each for of in row.months for each in of.reviews} for row in rows}
    lacking = review_ids.difference(*held.values())
    for place_id, reviews in read_latest_reviews(view.warehouse, [*held], review_ids=lacking).items():
        held[place_id] |= {review.review_id: review for review in reviews}
    incidents = (incidents_of(r.place, r.months.now, alarms[r.place], held[r.place.place_id]) for r in rows)
    return replace(
        summary,
        incidents=sorted((each for of in incidents for each in of), key=lambda each: GRAVEST_FIRST.index(each.kind)),
        ratings=[PlaceRating(place, words, held[place.place_id]) for place, words in ratings.items()],
    )


def _read_alarms(warehouse: Warehouse, month: Month, places: Sequence[ReportPlace]) -> dict[ReportPlace, list[Alarm]]:
    by_id, since = {place.place_id: place for place in places}, datetime.combine(month.first_day, time.min) - _ANY_ZONE
    found: dict[ReportPlace, list[Alarm]] = {place: [] for place in places}
    for row in warehouse.select(_ALARMS.format(places=marks(by_id)), [*by_id, str(since)]):
        place, alarm = by_id[row["place_id"]], alarm_of(row)
        if is_of_month(alarm, place, month):
            found[place].append(alarm)
    return found


def _read_ratings(view: View, summary: MonthSummary, places: Sequence[ReportPlace]) -> dict[ReportPlace, RatingWords]:
    month, found = summary.month, {}
    first = month - 2 if summary.quarters else month
    since = datetime.combine(first.first_day, time.min) - _ANY_ZONE
    histories = read_rating_histories(view, [place.place_id for place in places], since)
    for place in (each for each in places if each.place_id in histories):
        history, end = histories[place.place_id], eve_of((month + 1).first_day, place)
        if change := explain_rating(history, eve_of(month.first_day, place), end):
            quarter = explain_rating(history, eve_of(first.first_day, place), end) if summary.quarters else None
            found[place] = RatingWords(change, place.zone, month.name, quarter)
    return found


def _read_quarters(warehouse: Warehouse, month: Month, places: Sequence[ReportPlace]) -> list[MonthFigures]:
    """The places together, in the three months that end with this one and in the three before."""
    by_place = [figures for _, figures, *_ in _read_months(warehouse, [month - n for n in range(6)], places)]
    return [
        MonthFigures.together(month - back, [each for figures in by_place for each in figures[back : back + 3]])
        for back in (0, 3)
    ]


def _read_months(
    warehouse: Warehouse, wanted: Sequence[Month], places: Sequence[ReportPlace]
) -> Iterator[tuple[ReportPlace, list[MonthFigures], datetime | None, bool]]:
    """Each place with its figures and reviews for these months, up to when it is whole, and whether rows lag."""
    place_ids = [place.place_id for place in places]
    table = warehouse.read(tables.PLACE_MONTHS, Slice.of_places(place_ids))
    held_counts = table.groupby("place_id")["review_count"].sum().to_dict()
    last_months = table.groupby("place_id")["month"].max().to_dict()
    of_wanted = table[table["month"].isin([each.first_day for each in wanted])]
    rows = {(row["place_id"], Month.of(row["month"])): row for row in to_rows(of_wanted)}

    removed = Slice({"place_id": place_ids, "status": ["removed"]})
    absences = read_by_place(warehouse, tables.REVIEW_STATUS, removed, ["review_id", "first_missing_at"])
    review_ids = [row["review_id"] for of_place in absences.values() for row in of_place]
    for each in wanted:
        start, end = (datetime.combine(one.first_day, time.min) for one in (each, each + 1))
        dated = Slice({"place_id": place_ids}, start - _ANY_ZONE, end + _ANY_ZONE)
        review_ids += (key for (key,) in warehouse.read_tuples(tables.PARSED_REVIEWS, dated, ["review_id"]))
    reviews = read_latest_reviews(warehouse, place_ids, review_ids=review_ids)

    for place_id, place in zip(place_ids, places, strict=True):
        behind = ReviewsByMonth(place, reviews[place_id], absences[place_id])
        until, last = whole_until(place, held_counts.get(place_id, 0)), last_months.get(place_id)
        figures = []
        for each in wanted:
            # The table starts with a place's first review, so the months before that are known to be empty.
            row = rows.get((place_id, each), {"is_complete": until is not None and each < Month.of(until)})
            has_data = last is not None and each <= Month.of(last)
            figures.append(MonthFigures.of_row(each, row, behind, has_data=has_data))
        pulled_in = place.last_pulled_at and Month.of(place.local(place.last_pulled_at)).first_day
        yield place, figures, until, bool(pulled_in and (not last or last < pulled_in))
