"""The tools that give figures. Each docstring is what the assistant reads of its tool."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from typing import Annotated

from pydantic import Field

from review_pipeline.assistants.answers import Answer, citation, present, rounded
from review_pipeline.assistants.arguments import Limit, Offset, Place, Since, Until, check_days
from review_pipeline.assistants.places import Places
from review_pipeline.common.errors import UserError
from review_pipeline.common.problems import for_owner
from review_pipeline.outputs.rating import RatingWords, distance_moved
from review_pipeline.outputs.report.month.paths import FIRST_MONTH
from review_pipeline.outputs.report.month.reading import summarise_month
from review_pipeline.outputs.report.month.summary import Months, MonthSummary, PlaceMonth
from review_pipeline.queries.inbox import read_reviews
from review_pipeline.queries.months import Month, MonthFigures, eve_of
from review_pipeline.queries.places import ReportPlace
from review_pipeline.queries.rating import read_google_rating, read_rating_changes
from review_pipeline.queries.view import View
from review_pipeline.reviews.health import Health
from review_pipeline.reviews.rating.change import Cause, Part, RatingChange
from review_pipeline.warehouse.schema import Row

_USUAL_SPAN = timedelta(days=29)  # Thirty days, with both ends.
_CITED, _INCIDENTS = 3, 8


def list_places(view: View, offset: Offset = 0, limit: Limit = 50) -> Answer:
    """The user's own places and then their competitors, a row for each site that lists them: the rating, the counts of
    reviews, and health. Health says whether the data is up to date, not whether the reviews are good.
    """
    places = Places.all(view)
    page = places.listings[offset : offset + limit]
    health = view.health([each.place_id for each in page])
    rows = [_listing(view, each, health[each.place_id], places.counts[each.place_id]) for each in page]
    return Answer.of_page(places.facts(), "places", rows, offset, len(places.listings))


def explain_rating(
    view: View, place: Place = None, since: Since = None, until: Until = None, offset: Offset = 0, limit: Limit = 10
) -> Answer:
    """Why the Google rating moved, split into causes that add up: new, edited, removed and returned reviews, and
    bursts. Also how many five-star reviews would raise the last rating by a tenth. By default it covers the last 30
    days. The place that moved furthest comes first.
    """
    check_days(since, until)
    places = Places.named(view, place)
    today = view.today_at(places.ids[0])
    until = min(until or today, today)
    check_days(since := since or until - _USUAL_SPAN, until)
    spans = {
        each.place_id: (eve_of(since, each), eve_of(until + timedelta(days=1), each)) for each in places.businesses
    }
    changes = read_rating_changes(view, spans)
    moves = {key: distance_moved(change) for key, change in changes.items()}
    page = sorted(places.businesses, key=lambda each: -moves.get(each.place_id, 0))[offset : offset + limit]
    rows = [_rating(view, each, since, changes.get(each.place_id)) for each in page]
    return Answer.of_page(places.facts(since=since, until=until), "ratings", rows, offset, len(spans))


def month_figures(
    view: View,
    month: Annotated[
        str | None,
        Field(pattern=r"^[1-9][0-9]{3}-(0[1-9]|1[0-2])$", description="YYYY-MM. Default: the last that ended."),
    ] = None,
    place: Place = None,
    offset: Offset = 0,
    limit: Limit = 10,
) -> Answer:
    """A month's reviews, stars, replies and removals, beside the month before and the same month a year before, with
    what happened in it. Of several places, the lowest average comes first, and `together` adds them up.
    """
    places = Places.named(view, place)
    present_month = Month.of(view.today_at(places.ids[0]))
    wanted = Month.of(date.fromisoformat(f"{month}-01")) if month else present_month - 1
    if not FIRST_MONTH <= wanted <= present_month:
        raise UserError(f"Give a month between {FIRST_MONTH} and this one, {present_month}.")
    health = view.health(places.ids)
    summary = summarise_month(
        view, wanted, places.businesses, [], {each: health[each.place_id] for each in places.listings}
    )
    lag = ["These figures lag behind the reviews until the next run."] if summary.is_outdated else []
    facts = places.facts(lag, month=str(wanted), together=_months(summary.months) if summary.own[1:] else None)
    rows = [_place_month(summary, row) for row in summary.locations[offset : offset + limit]]
    return Answer.of_page(facts, "places", rows, offset, len(summary.own))


def _listing(view: View, listing: ReportPlace, health: Health, counts: Mapping[str, int]) -> Row:
    return present(
        place_id=listing.place_id,
        name=listing.name,
        role="competitor" if listing.is_competitor else "own",
        site=listing.site_name,
        groups=list(view.groups_of(listing.place_id)),
        rating_on_site=listing.rating,
        review_count_on_site=listing.review_count,
        current_reviews_on_record=counts["held"],
        of_those_with_a_reply=counts["answered"],
        data_until=listing.last_pulled_at and listing.local(listing.last_pulled_at).date(),
        health=health.state.value,
        problem=for_owner(health.text),
    )


def _rating(view: View, place: ReportPlace, since: date, change: RatingChange | None) -> Row:
    row: Row = {"place": place.name}
    if place.is_google and (now := read_google_rating(view, place.place_id)):
        row |= present(last_shown_on_google=now.rating, five_star_reviews_to_next_tenth=now.five_stars_to_next_tenth)
    if not (change and place.last_pulled_at and place.last_pulled_at > eve_of(since, place)):
        return row | {"warning": "No Google rating is on record for these days, so whether it moved is unknown."}
    causes = [_cause(view, place, part) for part in change.parts]
    ends = {"before": change.before.hundredths / 100, "after": change.after.hundredths / 100}
    return row | ends | {"explanation": RatingWords(change, place.zone, "these days").text, "causes": causes}


def _cause(view: View, place: ReportPlace, part: Part) -> Row:
    """A cause, with the reviews that moved the rating most. It falls when low stars come, or high ones go."""
    reviews = read_reviews(view, [(place.place_id, key) for key in part.review_ids])
    have_gone = part.cause in (Cause.REMOVED, Cause.BURST_REMOVED)
    reviews.sort(key=lambda each: each.review_rating, reverse=(part.exact < 0) == have_gone)
    return present(
        cause=part.cause.value,
        effect=part.hundredths / 100,
        review_count=len(part.review_ids),
        count_by_stars=dict(Counter(each.review_rating for each in reviews)),
        examples=[citation(each, each.review_text) for each in reviews[:_CITED]],
    )


def _place_month(summary: MonthSummary, row: PlaceMonth) -> Row:
    listings: Sequence[ReportPlace] = row.place.listings
    incidents = [each for each in summary.incidents if each.place in listings]
    return present(
        place=row.place.name,
        **_months(row.months),
        rating=next((each.words.text for each in summary.ratings if each.place in listings), None),
        incident_count=len(incidents) if row.months.now.has_data else None,
        incidents=[
            present(when=each.when, what=each.what, note=each.note, examples=[*map(citation, each.reviews[:_CITED])])
            for each in incidents[:_INCIDENTS]
        ],
    )


def _months(months: Months) -> Row:
    return dict(zip(("this_month", "month_before", "year_before"), map(_figures, months), strict=True))


def _figures(of: MonthFigures) -> Row:
    if not of.has_data:
        return {"month": str(of.month), "warning": "The data does not reach this month, so its figures are unknown."}
    return present(
        month=str(of.month),
        warning=None if of.is_complete else "The data does not cover all of this month, so reviews may be lacking.",
        review_count=of.review_count,
        average_stars=rounded(of.average),
        count_by_stars=dict(of.stars),
        replied_count=of.replied_count,
        median_reply_hours=None if of.reply_time is None else round(of.reply_time / timedelta(hours=1)),
        removed_count="unknown" if of.removed_count is None else of.removed_count,
    )
