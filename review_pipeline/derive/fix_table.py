"""The rows of `fixes`: each recorded change, with its complaint before and since. A business's sites count together."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import date, timedelta

from review_pipeline.archive.user_actions import UserActions
from review_pipeline.config.home import Home
from review_pipeline.derive.changed_places import ChangedPlaces, places_with_reviews
from review_pipeline.derive.windows import Derived
from review_pipeline.queries.corrections import Corrections
from review_pipeline.queries.fixes import Change, Side, read_changes
from review_pipeline.queries.months import whole_until
from review_pipeline.queries.places import ReportPlace, list_places
from review_pipeline.reviews.fixes import ASKING, LATELY, Written, judge, judge_asking, paces
from review_pipeline.reviews.sites import business_of
from review_pipeline.reviews.user_actions import ActionKind
from review_pipeline.text.catalogue.entries import catalogue_digest, load_catalogue
from review_pipeline.text.catalogue.opposites import opposites
from review_pipeline.text.latest_review import LatestReview
from review_pipeline.warehouse.base import Warehouse
from review_pipeline.warehouse.contents import Part
from review_pipeline.warehouse.schema import Row, Slice
from review_pipeline.warehouse.tables import FIXES, PARSED_REVIEWS, REVIEW_TRIAGE, THEME_MENTIONS


def fixes(home: Home, warehouse: Warehouse, actions: UserActions) -> Derived:
    of_place: dict[str, object] = {
        place_id: [each.action_id for each in actions.of(place_id, ActionKind.FIX, ActionKind.PROBLEM)]
        for place_id in actions.places_with(ActionKind.FIX)
    }
    ask = [key for key in of_place if any(each.theme_id == ASKING for each in read_changes(actions, key).values())]
    asking = {place.place_id: place for place in list_places(home.settings, warehouse, ask)} if ask else {}
    for key, each in asking.items():  # A week without reviews changes their pace too.
        of_place[key] = of_place[key], each.last_pulled_at, each.covered_until, each.review_count
    parts = [Part(THEME_MENTIONS), Part(REVIEW_TRIAGE, ["review_id"], "is_in_burst")]
    changed = ChangedPlaces(warehouse, FIXES, (catalogue_digest(), opposites()), parts, of_place, by_business=True)
    wanted = [place_id for place_id in changed.ids if not of_place.keys().isdisjoint((place_id, business_of(place_id)))]
    rows = [
        row
        for place, reviews in places_with_reviews(warehouse, wanted, by_business=True)
        for row in _fix_rows(warehouse, actions, place["place_id"], reviews, asking)
    ]
    return changed.derived(home, rows)


def _fix_rows(
    warehouse: Warehouse,
    actions: UserActions,
    place_id: str,
    reviews: Sequence[LatestReview],
    asking: Mapping[str, ReportPlace],
) -> Iterator[Row]:
    changes = [change for change in read_changes(actions, place_id).values() if not change.is_removed]
    corrections = Corrections(actions, place_id)
    # A review that has not been read yet says nothing either way.
    read = [each for each in reviews if each.is_current and not each.is_in_burst and (each.label or each.themes)]
    for change in changes:
        if change.theme_id == ASKING:
            yield {"place_id": place_id, **vars(change), **_asked(warehouse, asking[place_id], change, reviews)}
            continue
        later = (each.fixed_on for each in changes if each.theme_id == change.theme_id)
        ends_on = min((day for day in later if day > change.fixed_on), default=None)
        own = corrections.ever_added.get(change.theme_id)
        examples = {each.review_id for each in own.examples} if own else ()
        names = {"origin": "own", "label": own.name} if own else _names(change.theme_id, reviews)
        yield {"place_id": place_id, **vars(change), **names, **compared(change, read, ends_on, examples)}


def compared(
    change: Change, reviews: Sequence[LatestReview], ends_on: date | None = None, examples: Collection[str] = ()
) -> Row:
    """The columns that come from the reviews. The next fix of the same complaint, on `ends_on`, ends the count."""
    day, praise_id = change.fixed_on, opposites().get(change.theme_id)
    row: Row = {}
    sides, written = {}, {}
    for name, start, end in (("before", day - LATELY, day), ("since", day, ends_on or date.max)):
        days = {each.review_id: at for each in reviews if start <= (at := each.reviewed_at_local.date()) < end}
        said = [(each.review_id, theme) for each in reviews if each.review_id in days for theme in each.themes]
        complaints, praise = (
            {key: theme.quote for key, theme in said if theme.theme_id == one} for one in (change.theme_id, praise_id)
        )
        sides[name] = Side([*days], complaints, praise)._asdict()
        written[name] = [Written(at, key in complaints, key in examples) for key, at in days.items()]
        row |= {
            f"{name}_review_count": len(days),
            f"{name}_complaint_count": len(complaints),
            f"{name}_praise_count": len(praise) if praise_id else None,
        }
    return row | {
        "praise_label": praise_id and load_catalogue()[praise_id].name,
        "counted_until": max((each.day for each in written["since"]), default=None),
        "verdict": judge(day, written["before"], written["since"], is_over=bool(ends_on)),
        "reviews": json.dumps(sides, ensure_ascii=False),
    }


def _asked(warehouse: Warehouse, place: ReportPlace, change: Change, reviews: Sequence[LatestReview]) -> Row:
    """The columns of a start of asking. A review counts on the day of its first known version: an edit is not new."""
    current = {each.review_id: each for each in reviews if each.is_current and each.place_id == place.place_id}
    versions = warehouse.read_tuples(PARSED_REVIEWS, Slice.of_places([place.place_id]), ["reviewed_at", "review_id"])
    posted_on = {key: place.local(at).date() for at, key in sorted(versions, reverse=True) if key in current}
    until = whole_until(place, len(current))
    days = {key: day for key, day in posted_on.items() if not current[key].is_in_burst}
    return {"label": "Asking for reviews"} | counted_by_day(change.fixed_on, days, until.date() if until else None)


def counted_by_day(fixed_on: date, posted_on: Mapping[str, date], ends_on: date | None) -> Row:
    """Counts only the days from the oldest review on record up to `ends_on`, the day within which the data ends."""
    first = last = None
    if posted_on and ends_on:
        first, last = max(fixed_on - LATELY, min(posted_on.values())), ends_on - timedelta(days=1)
    counted = sorted(key for key, day in posted_on.items() if first and last and first <= day <= last)
    before = [key for key in counted if posted_on[key] < fixed_on]
    since = [key for key in counted if posted_on[key] >= fixed_on]
    return {
        "before_review_count": len(before),
        "since_review_count": len(since),
        "counted_from": first,
        "counted_until": last,
        "verdict": judge_asking(*paces(fixed_on, first, last, len(before), len(since))),
        "reviews": json.dumps({"before": Side(before, {}, {})._asdict(), "since": Side(since, {}, {})._asdict()}),
    }


def _names(theme_id: str, reviews: Sequence[LatestReview]) -> Row:
    if entry := load_catalogue().get(theme_id):
        return {"origin": "catalogue", "label": entry.name}
    labels = (theme.label for review in reviews for theme in review.themes if theme.theme_id == theme_id)
    label = next(labels, None)
    return {"origin": label and "discovered", "label": label or "A complaint that is no longer found"}
