"""Which reviews, rows and remarks are one person's. It is decided once, while their name and words are still there."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from review_pipeline.reviews.day_rows import Card, closeness
from review_pipeline.reviews.erasure import traces
from review_pipeline.reviews.models import Review

_QUOTED_WORDS = 5
_ACCENT = re.compile("[\\u0300-\\u036f]")
_WORD = re.compile(r"[^\W_]+")


@dataclass(frozen=True, eq=False)
class StoredReview:
    """A review that the archive holds in any form."""

    place_id: str
    review_id: str
    versions: Sequence[Review]  # Oldest first.
    status: str  # live, missing, removed, entered, or retracted with its import.

    @property
    def latest(self) -> Review:
        return self.versions[-1]

    @cached_property
    def card(self) -> Card:
        return Card(self.versions)

    @cached_property
    def accounts(self) -> set[str]:
        return traces.account_traces(self.place_id, self.latest)


def may_share_a_name(one: Review, other: Review) -> bool:
    """Whether the names are the same, or one is the other cut short: `Ana B.` and `Ana` may be Ana Brown."""
    if not (traces.name_of(one) and traces.name_of(other)):
        return False
    ours, theirs = words_of(one.author_title), words_of(other.author_title)
    if not (ours and theirs):
        return False
    if sorted(ours) == sorted(theirs):
        return True
    if ours[0] != theirs[0]:
        return False
    if one.author_id and other.author_id:
        return False  # Two accounts on Google, which shortens no name.
    last, other_last = sorted((ours[-1], theirs[-1]), key=len)
    return 1 in (len(ours), len(theirs)) or last == other_last or (len(last) == 1 and other_last.startswith(last))


def author_of(row: Review, theirs: Sequence[StoredReview], others: Iterable[StoredReview]) -> StoredReview | None:
    """The one of `theirs` that a row of the same place shows, unless it fits one of the `others` as well."""
    card = Card([row])

    def fit(review: StoredReview) -> tuple[int, ...]:
        is_another = traces.has_ids(row) and traces.has_ids(review.latest) and card.ids.isdisjoint(review.card.ids)
        return () if is_another else closeness(card, review.card)

    best = max(theirs, key=fit, default=None)
    return best if best and (score := fit(best)) and all(fit(other) < score for other in others) else None


class Mentions:
    """Tells whether a text that someone typed names the person, or quotes them."""

    def __init__(self, theirs: Iterable[Review], others: Iterable[Review]) -> None:
        theirs = list(theirs)
        self._names = {" ".join(words_of(each.author_title)) for each in theirs if traces.name_of(each)}
        self._quotes = {run for each in theirs for run in _runs(each)}
        self._shared_names = set()
        for other in others:
            self._shared_names |= self._names & {" ".join(words_of(other.author_title))}
            self._quotes.difference_update(_runs(other))

    def quotes(self, text: str) -> bool:
        return not self._quotes.isdisjoint(_runs_in(text))

    def names(self, text: str) -> bool:
        """Whether it holds their whole name. A lone word, or a name that a namesake has too, may mean anyone."""
        words = f" {' '.join(words_of(text))} "
        unshared = self._names - self._shared_names
        return any(f" {name} " in words if " " in name else _is_unspaced(name) and name in words for name in unshared)

    def may_name(self, text: str) -> bool:
        """Whether it holds any word of their name. For a text that is known to be about them, among others."""
        parts = {word for name in self._names for word in name.split() if len(word) > 1}
        return not parts.isdisjoint(words_of(text)) or any(_is_unspaced(part) and part in text for part in parts)


def _is_unspaced(name: str) -> bool:
    """Whether it is in a script without capitals, such as Chinese, where a whole name is one word."""
    return len(name) > 1 and name.isalpha() and name.upper() == name


def words_of(text: str | None) -> list[str]:
    """The words without case or accents, since people type a name either way."""
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", (text or "").casefold()))
    return _WORD.findall(unicodedata.normalize("NFC", bare))


def _runs(review: Review) -> set[tuple[str, ...]]:
    return _runs_in(review.review_text) | _runs_in(review.review_text_translated)


def _runs_in(text: str | None) -> set[tuple[str, ...]]:
    words = words_of(text)
    return {tuple(words[at : at + _QUOTED_WORDS]) for at in range(len(words) - _QUOTED_WORDS + 1)}
