"""The history of one place: a pure replay of its pulls in observation order."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from review_pipeline.reviews.identity import Registry, Sighting
from review_pipeline.reviews.models import Answer, Outcome, PlaceFacts, Pull, Source
from review_pipeline.reviews.presence.absences import Verdict
from review_pipeline.reviews.presence.ledger import Presence
from review_pipeline.reviews.presence.tracker import Tracker
from review_pipeline.reviews.versions import KnownReview, Version, Wording

SHORT = "short"
_MARKS = (Source.RETRACTION, Source.REINSTATEMENT)


@dataclass(frozen=True, slots=True)
class Status:
    review_id: str
    status: str
    first_seen_at: datetime
    last_seen_at: datetime
    last_seen_pull_id: str
    first_missing_at: datetime | None
    first_missing_pull_id: str | None
    removed_at: datetime | None
    removed_pull_id: str | None


@dataclass(frozen=True, slots=True)
class Event:
    review_id: str
    pull_id: str
    observed_at: datetime
    kind: str
    version_id: str
    is_backlog: bool


@dataclass(frozen=True, slots=True)
class Snapshot:
    pull_id: str
    observed_at: datetime
    facts: PlaceFacts | None
    returned_count: int
    live_count: int
    fault: str | None


class _Change(NamedTuple):
    """An event, held by reference because a later pull may give the review a better id."""

    known: KnownReview
    wording: Wording
    pull: Pull
    kind: str
    is_backlog: bool


def replay(place_id: str, answers: Iterable[Answer]) -> "PlaceHistory":
    return PlaceHistory(place_id, answers)


class PlaceHistory:
    def __init__(self, place_id: str, answers: Iterable[Answer]) -> None:
        self.place_id = place_id
        self._replay(answers)

    def add(self, answer: Answer) -> None:
        """Append a later answer. An earlier one, or a retraction, is taken too, at the price of a replay."""
        pull = answer.pull
        is_latest = not self._answers or pull.order > self._answers[-1].pull.order
        if is_latest and pull.source not in _MARKS and pull.pull_id not in self._retracted:
            self._answers.append(answer)
            self._apply(answer)
        else:
            self._replay([*self._answers, answer])

    @property
    def covered_until(self) -> datetime | None:
        return self.tracker.progress.covered_until

    @property
    def versions(self) -> Sequence[Version]:
        return [version for known in self._registry.reviews for version in known.versions()]

    @property
    def statuses(self) -> Sequence[Status]:
        return [_to_status(presence) for presence in self.tracker.ledger.of.values()]

    @property
    def events(self) -> Sequence[Event]:
        events: dict[object, Event] = {}
        for known, wording, pull, kind, is_backlog in self._changes:
            review = known.survivor
            if wording not in review.wordings:
                wording = review.current
            # Two reviews that proved to be one were new only once.
            key = (review, kind) if kind == "new" else (review, kind, pull.pull_id)
            events.setdefault(
                key, Event(review.review_id, pull.pull_id, pull.observed_at, kind, wording.version_id, is_backlog)
            )
        return list(events.values())

    @property
    def snapshots(self) -> Sequence[Snapshot]:
        return self._snapshots

    def _replay(self, answers: Iterable[Answer]) -> None:
        ordered = sorted(answers, key=lambda answer: answer.pull.order)
        self._answers = list({answer.pull.order: answer for answer in ordered}.values())
        marks = {each.pull.subject_id: each.pull.source for each in self._answers if each.pull.source in _MARKS}
        self._retracted = {pull_id for pull_id, source in marks.items() if source is Source.RETRACTION}
        self._registry = Registry(self.place_id)
        self._changes: list[_Change] = []
        self._snapshots: list[Snapshot] = []
        self._first_listed_at: datetime | None = None
        self.tracker = Tracker()
        for answer in self._answers:
            pull = answer.pull
            if pull.source is Source.API or (pull.source is Source.IMPORT and pull.pull_id not in self._retracted):
                self._apply(answer)

    def _apply(self, answer: Answer) -> None:
        pull, tracker = answer.pull, self.tracker
        verdict = Verdict()
        if answer.outcome in (Outcome.REFUSED, Outcome.INTERRUPTED):
            tracker.note_refusal(pull)
        elif pull.source is Source.IMPORT and not pull.is_complete:
            self._take_in(answer, is_listing=False)
            tracker.learn_shortfall(answer)
        else:
            plan, was_loaded = tracker.begin(pull), tracker.progress.is_loaded
            if answer.reviews:
                self._first_listed_at = self._first_listed_at or pull.observed_at
            verdict = tracker.judge(answer, plan, self._take_in(answer, is_listing=True))
            for presence in verdict.missing:
                self._note(presence.known, pull, "missing", not was_loaded)
            for presence in verdict.removed:
                self._note(presence.known, pull, "removed", False)
        if pull.source is Source.IMPORT:
            tracker.note_import()
        fault = SHORT if verdict.is_short else None
        if answer.outcome is not Outcome.OK and not verdict.is_at_end:
            fault = answer.outcome.value
        self._snapshots.append(
            Snapshot(
                pull.pull_id, pull.observed_at, answer.facts, len(answer.reviews), tracker.ledger.live_count, fault
            )
        )

    def _take_in(self, answer: Answer, *, is_listing: bool) -> set[Presence]:
        pull, ledger = answer.pull, self.tracker.ledger
        sightings = self._registry.record(
            answer.reviews, is_pulled=pull.source is Source.API, observed_at=pull.observed_at
        )
        for sighting in sightings:
            known = sighting.known.survivor
            if sighting.absorbed:
                ledger.merge(sighting.absorbed, known)
            if sighting.is_new or sighting.is_edit or sighting.is_reply:
                self._note_changes(sighting, pull, is_listing)
            if ledger.see(known, pull, is_listing=is_listing):
                self._note(known, pull, "restored", not is_listing)
        return {ledger.of[sighting.known.survivor] for sighting in sightings}

    def _note_changes(self, sighting: Sighting, pull: Pull, is_listing: bool) -> None:
        known = sighting.known.survivor
        before = self.tracker.ledger.of.get(known)
        if before and before.first_seen_at == pull.observed_at and before.last_seen is pull:
            return  # One file can hold a review twice, in two states.

        def is_backlog(happened_at: datetime | None) -> bool:
            if not is_listing or self._first_listed_at is None:
                return True
            is_old = happened_at is None or min(happened_at, pull.observed_at) <= self._first_listed_at
            return is_old and not self.tracker.progress.is_loaded

        if sighting.is_new or sighting.is_edit:
            self._note(known, pull, "new" if sighting.is_new else "edited", is_backlog(known.current.reviewed_at))
            if not known.details.is_day_only:
                self.tracker.ledger.note_arrival(known, is_new=sighting.is_new)
        if sighting.is_reply and before:
            answered_at = known.details.owner_answered_at
            # A reply from before the last sighting is one that the source left out then.
            was_left_out = answered_at is not None and answered_at < before.last_seen.observed_at
            self._note(known, pull, "replied", was_left_out or is_backlog(answered_at))

    def _note(self, known: KnownReview, pull: Pull, kind: str, is_backlog: bool) -> None:
        self._changes.append(_Change(known, known.current, pull, kind, is_backlog))


def _to_status(presence: Presence) -> Status:
    missing, removed = presence.first_missing, presence.removed_by
    return Status(
        review_id=presence.known.review_id,
        status="missing" if presence.state == "dormant" else presence.state,
        first_seen_at=presence.first_seen_at,
        last_seen_at=presence.last_seen.observed_at,
        last_seen_pull_id=presence.last_seen.pull_id,
        first_missing_at=missing.observed_at if missing else None,
        first_missing_pull_id=missing.pull_id if missing else None,
        removed_at=removed.observed_at if removed else None,
        removed_pull_id=removed.pull_id if removed else None,
    )
