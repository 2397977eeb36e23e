"""Which known review a sighting is of: by review id, else author id, else the same second and stars."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, time, timedelta
from itertools import islice

from review_pipeline.reviews.cited import Cited
from review_pipeline.reviews.day_rows import DayRows
from review_pipeline.reviews.models import Review
from review_pipeline.reviews.sites import is_google
from review_pipeline.reviews.versions import Keys, KnownReview, Wording, keys_of, plain_words

# Reviews of one second and rating that are tried as a match; a file with dates but no times can hold thousands.
_MAX_LOOKALIKES = 50
# Answers that follow each other more closely are pages of one pull.
_PAUSE_BETWEEN_PULLS = timedelta(hours=12)

DERIVED_PREFIX = "derived-"

_Moment = tuple[datetime, int]
_Likeness = tuple[datetime, int, str, str | None]


@dataclass(frozen=True, slots=True)
class Sighting:
    known: KnownReview
    is_new: bool = False
    is_edit: bool = False
    is_reply: bool = False
    absorbed: KnownReview | None = None  # What had passed for another review until this sighting tied the two together.


class Registry:
    """Every review of one place."""

    def __init__(self, place_id: str) -> None:
        self._place_id = place_id
        self._all: list[KnownReview] = []
        self._by_id: dict[str, KnownReview] = {}
        self._by_author: dict[str, KnownReview] = {}
        self._by_moment: defaultdict[_Moment, list[KnownReview]] = defaultdict(list)
        self._by_likeness: defaultdict[_Likeness, list[KnownReview]] = defaultdict(list)
        self._wording_counts: Counter[_Moment] = Counter()
        self._day_rows = DayRows()
        self._stand_in_counts: Counter[_Moment] = Counter()
        self._last_answer_at: datetime | None = None
        self._previous_pull_at: datetime | None = None

    @property
    def reviews(self) -> list[KnownReview]:
        return [known for known in self._all if known.merged_into is None]

    def find(self, cited: Cited) -> KnownReview | None:
        if known := self._by_id.get(cited.review_id) or self._by_author.get(cited.author_id or ""):
            return known.survivor
        # One without ids has a name that we derived, and a merge of two listings derives another.
        alike = [
            each
            for each in self._all
            if each.details.author_title == cited.author
            and any((one.reviewed_at, one.stars) == (cited.reviewed_at, cited.stars) for one in each.wordings)
        ]
        alike.sort(key=lambda each: (each.review_id != cited.review_id, each.current.text != cited.text))
        return alike[0].survivor if alike else None

    def record(self, reviews: Sequence[Review], *, is_pulled: bool, observed_at: datetime) -> list[Sighting]:
        """Take in the reviews of one pull. One may be sighted twice; a day-only row of a known one is no sighting."""
        if is_pulled and reviews:
            if self._last_answer_at and observed_at - self._last_answer_at >= _PAUSE_BETWEEN_PULLS:
                self._previous_pull_at = self._last_answer_at
            self._last_answer_at = observed_at
        sightings = self._record_timed([review for review in reviews if not review.is_day_only], is_pulled)
        for sighting in sightings:
            sighting.known.survivor.seen_at = observed_at
        changed = [each.known.survivor for each in sightings if each.is_new or each.is_edit]
        for known, stand_in in self._day_rows.replace_stand_ins(changed):
            # The row's content is dropped: it may have been retyped, or be another's of that day.
            stand_in.merged_into = known
            sightings.append(Sighting(known, absorbed=stand_in))
        if rows := [review for review in reviews if review.is_day_only]:
            timed = [known for known in self.reviews if known.keys != Keys.DAY_ONLY]
            stand_ins = self._day_rows.add(rows, timed, self._create_stand_in)
            sightings += [Sighting(stand_in, is_new=True) for stand_in in stand_ins]
        return sightings

    def _record_timed(self, reviews: Sequence[Review], is_pulled: bool) -> list[Sighting]:
        matches = [self._find_by_key(review) for review in reviews]
        taken = {known for known in matches if known}
        # Rows with the same words choose first, so that two reviews of one second do not swap.
        unmatched = {_row_key(review): review for review, known in zip(reviews, matches, strict=True) if not known}
        by_row: dict[object, KnownReview] = {}
        for is_exact in (True, False):
            for key, review in unmatched.items():
                if key in by_row:
                    continue
                if known := self._find_lookalike(review, keys_of(review), taken, is_exact=is_exact):
                    by_row[key] = known
                    taken.add(known)

        sightings = []
        for review, match in zip(reviews, matches, strict=True):
            known = match or self._find_by_key(review) or by_row.get(_row_key(review))
            if known is None:
                known = by_row[_row_key(review)] = self._create(review)
                taken.add(known)
            sightings.append(self._update(known.survivor, review, taken, is_pulled))
        return sightings

    def _find_by_key(self, review: Review) -> KnownReview | None:
        known = self._by_id.get(review.review_id or "") or self._by_author.get(review.author_id or "")
        return known.survivor if known else None

    def _find_lookalike(
        self, review: Review, keys: Keys, taken: set[KnownReview], *, is_exact: bool
    ) -> KnownReview | None:
        candidates: Iterable[KnownReview]
        if is_exact:
            candidates = self._by_likeness.get(_likeness(review), ())
        else:
            candidates = self._by_moment.get((review.reviewed_at, review.review_rating), ())
        for candidate in islice(candidates, _MAX_LOOKALIKES):
            known = candidate.survivor
            if known in taken or known.keys & keys & ~Keys.NO_ID:
                continue  # Two ids of one kind that differ are two reviews.
            if is_exact or not (_shares_only_a_day(known, review) or _is_another(known, review)):
                return known
        return None

    def _create(self, review: Review) -> KnownReview:
        moment = review.reviewed_at, review.review_rating
        name = review.author_id or f"{moment[0].timestamp():.0f} {moment[1]} {self._wording_counts[moment]}"
        review_id = review.review_id or derived_id(self._place_id, name)
        known = KnownReview(len(self._all), review_id, keys_of(review), review)
        self._all.append(known)
        return known

    def _create_stand_in(self, row: Review) -> KnownReview:
        moment = row.reviewed_at, row.review_rating
        name = f"{row.reviewed_at.date()} {row.review_rating} {self._stand_in_counts[moment]}"
        self._stand_in_counts[moment] += 1
        wording = Wording.of(_digest(self._place_id, f"{name} version"), row)
        known = KnownReview(len(self._all), derived_id(self._place_id, name), Keys.DAY_ONLY, row, [wording])
        self._all.append(known)
        return known

    def _update(self, known: KnownReview, review: Review, taken: set[KnownReview], is_pulled: bool) -> Sighting:
        is_new, absorbed = not known.wordings, None
        if len(known.wordings) == 1 and review == known.details and known.current.matches(review):
            return Sighting(known)
        self._learn_keys(known, review)
        review = self._as_known(known, review, is_pulled)
        previous, wording = None if is_new else known.current, known.find_wording(review)
        is_unseen = wording is None
        # A source with other ids may have shown us this wording as a review of its own.
        may_be_known_twice = is_unseen and not is_new and known.keys != Keys.NO_ID
        if may_be_known_twice and (absorbed := self._find_lookalike(review, known.keys, taken, is_exact=False)):
            self._merge(known, absorbed)
        wording = wording or known.find_wording(review) or self._add_wording(known, review)
        wording.refresh(review, is_pulled=is_pulled)
        known.put_last_of_its_second(wording)
        is_edit = is_unseen and previous is not None and wording is known.current
        if is_edit and previous and previous.says_the_same(review):
            is_edit = not self._would_have_shown(known, review.reviewed_at)
        return Sighting(known, is_new, is_edit, known.update_details(review), absorbed)

    def _as_known(self, known: KnownReview, review: Review, is_pulled: bool) -> Review:
        """The sighting without the differences from a known wording that are the source's, and not the author's."""
        if not is_google(self._place_id):
            # Sources differ on the time there: the day or the second, of writing or of publishing.
            same = [each for each in known.wordings[-1:] if each.says_the_same(review)]
            review = replace(review, reviewed_at=same[0].reviewed_at) if same else review
        for wording in reversed(known.wordings):
            if (wording.reviewed_at, wording.stars) == (review.reviewed_at, review.review_rating):
                return wording.without_glitch(review, is_pulled=is_pulled)
        return review

    def _would_have_shown(self, known: KnownReview, moment: datetime) -> bool:
        """Whether a pull would have shown an edit made then. Sources switch between a review's first and last time."""
        return any(looked_at and moment < looked_at for looked_at in (known.seen_at, self._previous_pull_at))

    def _learn_keys(self, known: KnownReview, review: Review) -> None:
        if review.review_id:
            self._by_id.setdefault(review.review_id, known)
            _adopt_id(known, review.review_id, keys_of(review))
        if review.author_id:
            self._by_author.setdefault(review.author_id, known)
        known.keys |= keys_of(review)

    def _merge(self, known: KnownReview, other: KnownReview) -> None:
        other.merged_into = known
        _adopt_id(known, other.review_id, other.keys)
        known.keys |= other.keys
        known.update_details(other.details)
        held = {(wording.reviewed_at, wording.stars) for wording in known.wordings}
        known.wordings += [wording for wording in other.wordings if (wording.reviewed_at, wording.stars) not in held]

    def _add_wording(self, known: KnownReview, review: Review) -> Wording:
        # The id leaves out the review's own id and text, since a better source may replace either.
        moment = review.reviewed_at, review.review_rating
        name = f"{moment[0].timestamp():.0f} {moment[1]} {self._wording_counts[moment]} version"
        self._wording_counts[moment] += 1
        self._by_moment[moment].append(known)
        self._by_likeness[_likeness(review)].append(known)
        return Wording.of(_digest(self._place_id, name), review)


def derived_id(place_id: str, name: str) -> str:
    """The id of a review that came without one. `name` is its author's id, or else its time and stars."""
    return DERIVED_PREFIX + _digest(place_id, name)


def _digest(place_id: str, name: str) -> str:
    return hashlib.sha256(f"{place_id} {name}".encode(errors="replace")).hexdigest()[:24]


def _adopt_id(known: KnownReview, review_id: str, keys: Keys) -> None:
    """Gives the review a better id. The first of Outscraper's is final; Takeout's serves until there is one."""
    if Keys.REVIEW_ID not in known.keys and keys & (Keys.REVIEW_ID | Keys.TAKEOUT_ID) & ~known.keys:
        known.review_id = review_id


def _shares_only_a_day(known: KnownReview, review: Review) -> bool:
    """Whether only a date links the two. Files without ids may lack times, and many reviews share a date."""
    if known.keys | keys_of(review) != Keys.NO_ID or review.reviewed_at.time() != time.min:
        return False
    return not review.review_text or plain_words(review.review_text) != plain_words(known.current.text)


def _is_another(known: KnownReview, review: Review) -> bool:
    """Whether the words and names show two reviews, although they share a second and a rating."""
    ours, theirs = plain_words(known.details.author_title), plain_words(review.author_title)
    if ours and ours == theirs:
        return False
    have_no_ids, have_names = known.keys | keys_of(review) == Keys.NO_ID, bool(ours and theirs)
    if have_no_ids and have_names:
        return len({plain_words(known.current.text), plain_words(review.review_text)} - {""}) == 2
    return (have_no_ids or have_names) and known.find_wording(review) is None


def _likeness(review: Review) -> _Likeness:
    return review.reviewed_at, review.review_rating, plain_words(review.review_text), review.author_title


def _row_key(review: Review) -> object:
    """A key that is equal for two rows of one pull only if they are the same review."""
    return (
        review.review_id
        or review.author_id
        or (review.reviewed_at, review.review_rating, review.review_text, review.author_title)
    )
