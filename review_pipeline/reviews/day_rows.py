"""Rows that give a review's day but not its time, each paired with at most one review that is known better."""

import hashlib
import json
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from difflib import SequenceMatcher
from itertools import islice

from review_pipeline.reviews.models import Review
from review_pipeline.reviews.versions import KnownReview, Wording, plain_words

# A row is dated at noon UTC, and its day may be that of any zone from UTC-12 to UTC+14.
_SAME_DAY = timedelta(hours=26)
_DAYS_AROUND = range(-2, 3)
_DISTINCTIVE_LETTERS = 40  # Two people do not write the same text of this length.
_COMPARED_LETTERS = 300
_RETYPED_LIKENESS = 0.8
_MAX_CANDIDATES = 200  # For each day and rating.
POSITION_FIELD = "review_position_before_erasure"


class Card:
    """What is compared of one review, in each of its versions."""

    def __init__(self, versions: Sequence[Review]) -> None:
        self.versions = [(each.reviewed_at, each.review_rating, _texts(each)) for each in versions]
        self.latest = versions[-1]
        self.name = [word for word in map(plain_words, (self.latest.author_title or "").split()) if word]
        self.ids = {self.latest.review_id or "", self.latest.author_id or ""} - {""}


def _texts(review: Review) -> set[str]:
    return {plain_words(review.review_text), plain_words(review.review_text_translated)} - {""}


class _Pool:
    """Finds the few cards that are worth comparing with one."""

    def __init__(self, cards: Iterable[Card] = ()) -> None:
        self._by_mark: defaultdict[object, list[Card]] = defaultdict(list)
        for card in cards:
            self.add(card)

    def add(self, card: Card) -> None:
        for mark in self._marks(card, days=(0,)):
            self._by_mark[mark].append(card)

    def around(self, card: Card) -> list[Card]:
        """The cards worth comparing with this one, nearest in time first."""
        marks = self._marks(card, _DAYS_AROUND)
        found = dict.fromkeys(other for mark in marks for other in islice(self._by_mark.get(mark, ()), _MAX_CANDIDATES))
        return sorted(found, key=lambda other: abs(other.latest.reviewed_at - card.latest.reviewed_at))

    @staticmethod
    def _marks(card: Card, days: Iterable[int]) -> Iterator[object]:
        yield from sorted(card.ids)
        for moment, stars, texts in card.versions:
            yield from ((moment.toordinal() + day, stars) for day in days)
            yield from ((text, *card.name[:1]) for text in sorted(texts) if card.name)
            yield from (text for text in sorted(texts) if len(text) >= _DISTINCTIVE_LETTERS)


def _shares_an_id(one: Card, other: Card) -> bool:
    return not one.ids.isdisjoint(other.ids)


def _says_the_same_that_day(one: Card, other: Card) -> bool:
    return any(
        bool(ours & theirs) or (not ours and not theirs and not _are_strangers(one, other))
        for ours, theirs in _texts_of_one_day(one, other)
    )


def _says_the_same_on_any_day(one: Card, other: Card) -> bool:
    """Whether a distinctive text matches on any day. A sheet may date the writing, where Google dates the edit."""
    shared = [text for _, _, ours in one.versions for _, _, theirs in other.versions for text in ours & theirs]
    is_by_one_author = len(one.name) > 1 and one.name == other.name
    is_telling = any(is_by_one_author or len(text) >= _DISTINCTIVE_LETTERS for text in shared)
    return is_telling and not _are_strangers(one, other)


def _could_be_retyped(one: Card, other: Card) -> bool:
    if _are_strangers(one, other):
        return False
    return any(
        bool(one.name and other.name)
        or (not ours and one.latest.is_day_only)
        or (not theirs and other.latest.is_day_only)
        or any(_are_alike(text, other_text) for text in ours for other_text in theirs)
        for ours, theirs in _texts_of_one_day(one, other)
    )


_TESTS_SUREST_FIRST = (_shares_an_id, _says_the_same_that_day, _says_the_same_on_any_day, _could_be_retyped)


def closeness(one: Card, other: Card) -> tuple[int, ...]:
    """How surely two cards show one review, as a key to compare by. Empty if they do not."""
    moments = {(at, stars) for at, stars, _ in one.versions if at.second} & {each[:2] for each in other.versions}
    fits = [fit(one, other) for fit in _TESTS_SUREST_FIRST]
    is_sure, is_alike = bool(moments) and fits[1], not _are_strangers(one, other)  # A name can change.
    if not (fits[0] or is_sure or (is_alike and (moments or any(fits)))):
        return ()
    return fits[0], is_sure, is_alike, bool(moments), *fits[1:], one.name == other.name


def in_order(rows: Sequence[Review]) -> list[Review]:
    """Sorts rows, so that a file's order changes nothing. Ids follow from this, so an erased row keeps its place."""
    ordered = sorted(rows, key=lambda row: (row.reviewed_at, repr(row)))
    erased = [row for row in ordered if _position(row) is not None]
    ordered = [row for row in ordered if _position(row) is None]
    for row in sorted(erased, key=lambda row: _position(row) or 0):
        ordered.insert(_position(row) or 0, row)
    return ordered


def _position(row: Review) -> int | None:
    position = json.loads(row.other_fields).get(POSITION_FIELD) if row.other_fields else None
    return position if isinstance(position, int) else None


def _texts_of_one_day(one: Card, other: Card) -> Iterator[tuple[set[str], set[str]]]:
    for moment, stars, ours in one.versions:
        for other_moment, other_stars, theirs in other.versions:
            if stars == other_stars and abs(moment - other_moment) <= _SAME_DAY:
                yield ours, theirs


def _are_strangers(one: Card, other: Card) -> bool:
    """Whether the authors' names differ. A shortened one does not: `Ana B.` may be Ana Brown."""
    return any(not (a.startswith(b) or b.startswith(a)) for a, b in zip(one.name[:2], other.name[:2], strict=False))


def _are_alike(one: str, other: str) -> bool:
    """Whether one is the start of the other, but for typing mistakes."""
    length = min(len(one), len(other), _COMPARED_LETTERS)
    matcher = SequenceMatcher(None, one[:length], other[:length], autojunk=False)
    return matcher.quick_ratio() >= _RETYPED_LIKENESS and matcher.ratio() >= _RETYPED_LIKENESS


@dataclass
class _Pairing:
    """Pairs as many cards as can be, moving earlier pairs aside: neighbouring days compete for the same reviews."""

    pool: _Pool
    seeker_of: dict[Card, Card]  # By the pool's card.
    _candidates: dict[Card, list[Card]] = field(default_factory=dict)

    def pair(self, seekers: Sequence[Card]) -> dict[Card, Card]:
        """For each seeker that found a partner, the card of the pool that stopped being free for it."""
        claimed: dict[Card, Card] = {}
        for fits in _TESTS_SUREST_FIRST:
            dead_ends: set[Card] = set()
            for seeker in seekers:
                if seeker not in claimed and (card := self._make_room(seeker, fits, dead_ends)):
                    claimed[seeker] = card
        return claimed

    def _make_room(self, seeker: Card, fits: Callable[[Card, Card], bool], dead_ends: set[Card]) -> Card | None:
        """A breadth-first search for a chain of moves that ends at a free card, which it returns."""
        wanted_by: dict[Card, tuple[Card, Card | None]] = {}  # Who wants a card, and which it would give up.
        queue: deque[tuple[Card, Card | None]] = deque([(seeker, None)])
        while queue:
            asker, held = queue.popleft()
            if asker not in self._candidates:
                self._candidates[asker] = self.pool.around(asker)
            for card in self._candidates[asker]:
                if card in wanted_by or card in dead_ends or not fits(asker, card):
                    continue
                wanted_by[card] = asker, held
                if card not in self.seeker_of:
                    self._pass_on(card, wanted_by)
                    return card
                if not _shares_an_id(self.seeker_of[card], card):
                    queue.append((self.seeker_of[card], card))
        dead_ends.update(wanted_by)
        return None

    def _pass_on(self, free: Card | None, wanted_by: dict[Card, tuple[Card, Card | None]]) -> None:
        """Whoever wants the free card takes it and frees the one that it held, back to the seeker, which held none."""
        while free:
            taker, given_up = wanted_by[free]
            self.seeker_of[free] = taker
            free = given_up


def _wording_for(stand_in: KnownReview, row: Review, is_sure: bool) -> Wording:
    """The version that a later copy of the row shows. Only an id proves that other stars or words are an edit."""
    if not is_sure:
        return stand_in.current
    if not (wording := next((each for each in stand_in.wordings if each.says_the_same(row)), None)):
        name = f"{min(each.version_id for each in stand_in.wordings)} {len(stand_in.wordings)}"
        wording = Wording.of(hashlib.sha256(name.encode()).hexdigest()[:24], row)
    stand_in.put_last_of_its_second(wording)
    return wording


class DayRows:
    """The day-only rows of one place. A row stands in for its review until a source gives that review's time."""

    def __init__(self) -> None:
        self._rows = _Pool()
        self._stand_ins: dict[Card, KnownReview] = {}  # By row.
        self._timed_of: dict[Card, Card] = {}  # By row.
        self._known_of: dict[Card, KnownReview] = {}  # By the card of a timed review.

    def add(
        self, rows: Sequence[Review], timed: Sequence[KnownReview], create: Callable[[Review], KnownReview]
    ) -> list[KnownReview]:
        """Take in the rows of one file, and create a stand-in for each that nothing known accounts for."""
        cards = [Card([row]) for row in in_order(rows)]
        earlier = _Pairing(self._rows, {})
        repeats = earlier.pair(cards)
        for row, repeat in earlier.seeker_of.items():
            if stand_in := self._stand_ins.get(row):
                _wording_for(stand_in, repeat.latest, _shares_an_id(row, repeat)).refresh(
                    repeat.latest, is_pulled=False
                )
                stand_in.update_details(repeat.latest)
        fresh = [card for card in cards if card not in repeats]
        for card in fresh:
            self._rows.add(card)

        paired = self._paired()
        timed_cards = [paired.get(known) or self._card(known) for known in timed]
        pairing = _Pairing(_Pool(timed_cards), {card: row for row, card in self._timed_of.items()})
        claimed = pairing.pair(fresh)
        self._timed_of = {row: card for card, row in pairing.seeker_of.items()}
        stand_ins = {card: create(card.latest) for card in fresh if card not in claimed}
        self._stand_ins |= stand_ins
        return list(stand_ins.values())

    def replace_stand_ins(self, timed: Sequence[KnownReview]) -> list[tuple[KnownReview, KnownReview]]:
        """Each of the timed reviews that a stand-in was waiting for, with that stand-in."""
        if not (self._stand_ins and timed):
            return []
        paired = self._paired()
        cards = [self._card(known) for known in dict.fromkeys(timed) if known not in paired]
        claimed = _Pairing(self._rows, self._timed_of).pair(cards)
        return [(self._known_of[card], self._stand_ins.pop(row)) for card, row in claimed.items()]

    def _paired(self) -> dict[KnownReview, Card]:
        return {self._known_of[card].survivor: card for card in self._timed_of.values()}

    def _card(self, known: KnownReview) -> Card:
        card = Card([version.review for version in known.versions()])
        self._known_of[card] = known
        return card
