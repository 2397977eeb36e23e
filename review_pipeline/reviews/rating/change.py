"""Splits a change of the rating into its causes, which add up exactly.

A review that comes moves the rating by its distance from the old rating, divided by the new count; one that goes
does the opposite. That holds for any number of reviews in any order, so no cause is favoured by being counted first.

The rating is that of Google's own counts by stars, wherever a check gave them. What they hold beyond the reviews on
record is carried from one check to the next, and its change is a cause of its own.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import StrEnum
from fractions import Fraction

from review_pipeline.reviews.influx import HELD_BACK
from review_pipeline.reviews.presence.shortfall import falls_short
from review_pipeline.reviews.rating.history import Check, RatingHistory, ReviewHistory, Stars
from review_pipeline.reviews.rating.stars import Rating, added, rounded_to_add_up

_BURST_RECALLED_FOR = timedelta(weeks=13)  # For this long, the rating is also given without a burst.


class Cause(StrEnum):
    NEW = "new"
    BURST = "burst"
    OLDER = "older"  # Written long before it appeared, as when Google merges two listings.
    EDITED = "edited"
    REMOVED = "removed"
    BURST_REMOVED = "burst_removed"
    RETURNED = "returned"
    UNSEEN = "unseen"  # Google's counts changed, and no review on record explains it.


@dataclass(frozen=True)
class Part:
    cause: Cause
    exact: Fraction
    hundredths: int  # Rounded so that the parts add up to the change between the two rounded ratings.
    review_ids: Sequence[str] = ()
    is_confirmed: bool = True  # False if some of the reviews are only missing so far.


@dataclass(frozen=True)
class RatingChange:
    before: Rating
    after: Rating
    parts: Sequence[Part]  # The largest first.
    is_googles: bool  # False if it is only the average of the reviews on record.
    held_count: int
    lacks_reviews: bool  # Whether Google has more reviews than are on record.
    first_checked_at: datetime | None  # Set if that is after the start, so that edits and removals may be unknown.
    bursts: Sequence[datetime] = ()  # When each recent burst began, of those that still have a review shown.
    without_bursts: Rating | None = None


def explain_rating(history: RatingHistory, start: datetime, end: datetime) -> RatingChange | None:
    """Why the rating moved after `start` and up to `end`. None if the place had no rating at either time."""
    history = _with_likely_absences(history)
    held_before, held_after = history.held_at(start), history.held_at(end)
    counted = _counted_checks(history, start, end)
    unheld_before, unheld_after = (_not_held(history, check) for check in counted or (None, None))
    before, after = Rating.of(added(held_before, unheld_before)), Rating.of(added(held_after, unheld_after))
    if not before or not after:
        return None

    def effect(stars: int) -> Fraction:
        return (stars - before.exact) / after.count

    effects, reviews = defaultdict[Cause, Fraction](Fraction), defaultdict[Cause, dict[str, ReviewHistory]](dict)
    for review in history.reviews:
        for cause, old, new in _changes(review, start, end):
            effects[cause] += (effect(new.stars) if new else 0) - (effect(old.stars) if old else 0)
            reviews[cause][review.review_id] = review
    if unseen := sum(effect(stars) * count for stars, count in added(unheld_after, less=unheld_before).items()):
        effects[Cause.UNSEEN] += unseen
    causes = sorted(effects, key=lambda cause: (-abs(effects[cause]), cause))
    rounded = rounded_to_add_up([100 * effects[cause] for cause in causes], after.hundredths - before.hundredths)
    parts = [
        Part(cause, effects[cause], hundredths, [*reviews[cause]], _is_confirmed(cause, [*reviews[cause].values()]))
        for cause, hundredths in zip(causes, rounded, strict=True)
    ]
    bursts, undone = _undo_bursts(history, start, end)
    first_checked_at = history.checks[0].observed_at if history.checks else None
    return RatingChange(
        before,
        after,
        parts,
        is_googles=bool(counted),
        held_count=held_after.total(),
        lacks_reviews=_lacks_reviews(history, _nearest([c for c in history.checks if c.total is not None], end)),
        first_checked_at=first_checked_at if first_checked_at and first_checked_at > start else None,
        bursts=bursts,
        without_bursts=Rating.of(added(held_after, unheld_after, undone)) if bursts else None,
    )


def _changes(
    review: ReviewHistory, start: datetime, end: datetime
) -> Iterator[tuple[Cause, Stars | None, Stars | None]]:
    """Each change to what the review adds to the rating, with the version shown before and after it."""
    moments = {each.shown_at for each in review.versions}
    moments |= {at for each in review.absences for at in (each.since, each.until) if at}
    old = review.version_at(start)
    for moment in sorted(at for at in moments if start < at <= end):
        new = review.version_at(moment)
        if old and new and old.stars != new.stars:
            yield Cause.BURST if review.is_of_burst(new) and not review.is_of_burst(old) else Cause.EDITED, old, new
        elif old and not new:
            yield Cause.BURST_REMOVED if review.is_of_burst(old) else Cause.REMOVED, old, new
        elif new and not old:
            yield _arrival(review, new) if moment == review.versions[0].shown_at else Cause.RETURNED, old, new
        old = new


def _arrival(review: ReviewHistory, version: Stars) -> Cause:
    if review.is_of_burst(version):
        return Cause.BURST
    return Cause.OLDER if version.shown_at - version.written_at > HELD_BACK else Cause.NEW


def _is_confirmed(cause: Cause, reviews: Sequence[ReviewHistory]) -> bool:
    is_removal = cause in (Cause.REMOVED, Cause.BURST_REMOVED)
    return not is_removal or all(absence.is_confirmed for review in reviews for absence in review.absences)


def _counted_checks(history: RatingHistory, start: datetime, end: datetime) -> tuple[Check, Check] | None:
    """The checks whose counts hold at the start and at the end. None if Google's rating at the start is unknown."""
    counted = [check for check in history.checks if check.counts is not None and check.observed_at <= end]
    first = _nearest(counted, start)
    # A later check tells of the start only if the reviews in between are on record.
    if first is None or (first.observed_at > start and _lacks_reviews(history, first)):
        return None
    return first, counted[-1]


def _nearest(checks: Sequence[Check], moment: datetime) -> Check | None:
    """The last check up to the moment, or else the first after it."""
    return next((check for check in reversed(checks) if check.observed_at <= moment), checks[0] if checks else None)


def _lacks_reviews(history: RatingHistory, check: Check | None) -> bool:
    return bool(check and check.total and falls_short(history.held_at(check.observed_at).total(), check.total))


def _not_held(history: RatingHistory, check: Check | None) -> Counter[int]:
    """What Google counted beyond the reviews on record. It is below zero where we hold some that Google dropped."""
    return added(check.counts or {}, less=history.held_at(check.observed_at)) if check else Counter()


def _with_likely_absences(history: RatingHistory) -> RatingHistory:
    """The history in which a missing review has gone only if Google's count of its stars fell to match.

    Checks often skip a review, but a removal moves the rating a week or more before it can be confirmed.
    """
    missed = [(a.since, at) for at, each in enumerate(history.reviews) for a in each.absences if not a.is_confirmed]
    reviews = [replace(each, absences=[a for a in each.absences if a.is_confirmed]) for each in history.reviews]
    confirmed = replace(history, reviews=[*reviews])
    counted = [check for check in history.checks if check.counts is not None]
    earlier = {since: _nearest([c for c in counted if c.observed_at < since], since) for since, _ in missed}
    now = _not_held(confirmed, counted[-1]) if missed and counted else Counter()
    lost = {since: added(_not_held(confirmed, check), less=now) for since, check in earlier.items() if check}
    gone = Counter[int]()
    for since, at in sorted(missed, reverse=True):
        stars = reviews[at].versions[-1].stars
        if since in lost and gone[stars] < lost[since][stars]:
            gone[stars] += 1
            reviews[at] = history.reviews[at]
    return replace(history, reviews=reviews)


def _undo_bursts(history: RatingHistory, start: datetime, end: datetime) -> tuple[list[datetime], Counter[int]]:
    """The recent bursts that still count at the end, and the change by stars that would undo them."""
    bursts, undone = set(), Counter[int]()
    for review in history.reviews:
        began_at, shown = review.burst_began_at, review.version_at(end)
        if began_at and began_at > start - _BURST_RECALLED_FOR and shown and review.is_of_burst(shown):
            bursts.add(began_at)
            undone[shown.stars] -= 1
            undone.update([each.stars for each in review.versions if not review.is_of_burst(each)][-1:])
    return sorted(bursts), undone
