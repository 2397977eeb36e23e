"""Why the rating moved, in an owner's words. The week, the Friday message and the month all say it this way."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from fractions import Fraction

from review_pipeline.outputs.alarms import Piece
from review_pipeline.outputs.formats import counted, day, listed, signed
from review_pipeline.reviews.rating.change import Cause, Part, RatingChange
from review_pipeline.reviews.rating.stars import Rating

# For each cause: the words before the count, what is counted, the words after it, and the title of those reviews.
_OF_CAUSE = {
    Cause.NEW: ("", "new review", "", "new"),
    Cause.BURST: ("a burst of ", "low-star review", "", "came in a burst"),
    Cause.OLDER: ("", "older review", " that appeared late", "appeared late"),
    Cause.EDITED: ("", "edited review", "", "stars were edited"),
    Cause.REMOVED: ("", "review", " no longer shown", "went"),
    Cause.BURST_REMOVED: ("", "burst review", " that came down", "came down after a burst"),
    Cause.RETURNED: ("", "review", " that came back", "came back"),
}


@dataclass(frozen=True)
class RatingWords:
    change: RatingChange
    zone: tzinfo
    period: str  # Such as "the latest week". It names the lists of reviews that a page links to.
    quarter: RatingChange | None = None  # Over the three months that end with a month, for a quiet place.

    @property
    def has_moved(self) -> bool:
        return any(part.hundredths for part in self.change.parts)

    @property
    def is_news(self) -> bool:
        """Whether there is more to say than that it stayed."""
        return self.has_moved or bool(self._without_bursts)

    @property
    def text(self) -> str:
        return "".join(piece.text for piece in self.pieces)

    @property
    def pieces(self) -> list[Piece]:
        """The sentences, cut where a page makes a count a link."""
        pieces = [*_why(self.change, "The", self.period)]
        before, after = self.change.before, self.change.after
        # A tile beside it then says "no change".
        if before.hundredths != after.hundredths and before.tenths == after.tenths:
            pieces.append(Piece(f" Rounded, it is still {after.tenths / 10:.1f}."))
        pieces += [Piece(f" {self._without_bursts}")] if self._without_bursts else []
        if self.quarter:
            pieces += _why(self.quarter, " Over three months, the", f"the three months to {self.period}")
        changes = filter(None, (self.change, self.quarter))
        return [*pieces, *map(Piece, dict.fromkeys(text for each in changes for text in self._caveats(each)))]

    def _caveats(self, change: RatingChange) -> Iterator[str]:
        if change.lacks_reviews and not change.is_googles:
            yield " Google has more reviews than are on record, so its own rating may differ."
        if change.first_checked_at:
            yield f" Edits and removals before {self._day(change.first_checked_at)} are not known."

    @property
    def _without_bursts(self) -> str:
        change, without = self.change, self.change.without_bursts
        if not without or without.hundredths <= change.after.hundredths:
            return ""
        days = [*dict.fromkeys(map(self._day, change.bursts))]
        bursts = f"the burst{'s' * (len(days) > 1)} of {listed(days)}"
        needed = counted(change.after.five_stars_to_restore(without), "new five-star review")
        return f"Without {bursts} it would be {_figure(without)}; {needed} would restore that."

    def _day(self, moment: datetime) -> str:
        return day(moment.replace(tzinfo=UTC).astimezone(self.zone))


def distance_moved(change: RatingChange) -> Fraction:
    """How far the rating moved, up or down. Lists of places give the furthest first."""
    return abs(change.after.exact - change.before.exact)


def _why(change: RatingChange, opening: str, period: str) -> Iterator[Piece]:
    what = "rating on Google" if change.is_googles else "average of the Google reviews on record"
    moved, parts = change.after.hundredths - change.before.hundredths, [p for p in change.parts if p.hundredths]
    verb = f"{'rose' if moved > 0 else 'fell'} from {_figure(change.before)} to" if moved else "stayed at"
    yield Piece(f"{opening} {what} {verb} {_figure(change.after)}")
    for at, part in enumerate(parts):
        joint = ": " if at == 0 else " and " if part is parts[-1] else ", "
        yield Piece(f"{joint}{signed(part.hundredths / 100)} from ")
        yield from _cause(part, period)
    yield Piece(".")


def _cause(part: Part, period: str) -> Iterator[Piece]:
    if part.cause is Cause.UNSEEN:
        yield Piece("changes in Google’s counts that no review on record explains")
        return
    before, noun, after, title = _OF_CAUSE[part.cause]
    yield Piece(before)
    yield Piece(counted(len(part.review_ids), noun), f"The rating in {period}: {title}", part.review_ids)
    yield Piece(after if part.is_confirmed else f"{after} (not confirmed yet)")


def _figure(rating: Rating) -> str:
    return f"{rating.hundredths / 100:.2f}"
