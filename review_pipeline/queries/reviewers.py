"""Finding a reviewer in the whole archive: by name, or from one of their reviews. It needs no warehouse."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from review_pipeline.archive.merges import Merges
from review_pipeline.archive.pulls import archived_places, pull_id_in, read_pull
from review_pipeline.archive.replays import Replay, read_replay
from review_pipeline.archive.store import Archive
from review_pipeline.archive.user_actions import UserActions
from review_pipeline.common.errors import UserError
from review_pipeline.reviews.cases.entries import find_pulled, replay_entries
from review_pipeline.reviews.erasure.citations import as_review
from review_pipeline.reviews.erasure.person import StoredReview, may_share_a_name, words_of
from review_pipeline.reviews.erasure.tombstones import is_erased
from review_pipeline.reviews.history import PlaceHistory
from review_pipeline.reviews.models import Source
from review_pipeline.reviews.user_actions import ActionKind

Key = tuple[str, str]  # A place and a review's id.


@dataclass(frozen=True)
class Reviewer:
    reviews: Sequence[StoredReview]  # The chosen ones, and all others of the same accounts.
    namesakes: Sequence[StoredReview]  # Only a person can tell whether these are theirs.


def stored_reviews(archive: Archive, place_ids: Collection[str] | None = None) -> Iterator[StoredReview]:
    """Every review that is not erased, one place at a time. Removed places count too."""
    actions = UserActions(archive)
    places = {*map(Merges(archive).successor, archived_places(archive)), *actions.places_with(ActionKind.ENTRY)}
    for place_id in sorted(places if place_ids is None else place_ids):
        yield from (each for each in _of_place(archive, actions, place_id) if not is_erased(each.latest.author_title))


def find_by_name(archive: Archive, name: str) -> list[StoredReview]:
    """The reviews whose author has any word of the name, those with most words first. Sites shorten names."""
    words = set(words_of(name))

    def score(review: StoredReview) -> int:
        parts = words_of(review.latest.author_title)
        return sum(any(part.startswith(word) for part in parts) for word in words)

    return sorted(filter(score, stored_reviews(archive)), key=score, reverse=True)


def find_reviewer(archive: Archive, chosen: Collection[Key]) -> Reviewer:
    """The author of the chosen reviews, which the user says are one person's."""
    keys = set(chosen)
    named = [r for r in stored_reviews(archive, {key[0] for key in keys}) if (r.place_id, r.review_id) in keys]
    if unknown := keys - {(each.place_id, each.review_id) for each in named}:
        raise UserError(f"There is no review {min(unknown)[1][:80]!r} at that place, or it is erased already.")
    accounts = set().union(*(each.accounts for each in named))
    reviews, namesakes = [], []
    for each in stored_reviews(archive):
        if (each.place_id, each.review_id) in keys or each.accounts & accounts:
            reviews.append(each)
        elif any(may_share_a_name(each.latest, other.latest) for other in named):
            namesakes.append(each)
    # A screenshot of one of their reviews is theirs.
    shown = [each for each in namesakes if each.status == "entered" and _is_screenshot_of(archive, each, reviews)]
    return Reviewer([*reviews, *shown], [each for each in namesakes if each not in shown])


def _is_screenshot_of(archive: Archive, entered: StoredReview, reviews: Sequence[StoredReview]) -> bool:
    entry = replay_entries(UserActions(archive).of(entered.place_id, ActionKind.ENTRY))[entered.review_id]
    held = find_pulled(entry.review, read_replay(archive, entered.place_id).history)
    return bool(held and any((r.place_id, r.review_id) == (entered.place_id, held.review.review_id) for r in reviews))


def _of_place(archive: Archive, actions: UserActions, place_id: str) -> list[StoredReview]:
    replay = read_replay(archive, place_id)
    found = list(_in_history(replay.history))
    retracted = {pull.subject_id for pull in replay.pulls if pull.source is Source.RETRACTION}
    if paths := [path for path in replay.stamps if pull_id_in(path) in retracted]:
        known = {version.version_id: version.review.author_title for version in replay.history.versions}
        ids = {each.review_id for each in found}
        history = Replay.of(place_id, (read_pull(archive, path) for path in paths)).history
        seen = {v.review_id for v in history.versions if known.get(v.version_id, ...) == v.review.author_title}
        for each in _in_history(history, "retracted"):
            if each.review_id not in seen and not (each.latest.review_id and each.review_id in ids):
                # An id that we derived from its day may be that of another review which still counts.
                found.append(StoredReview(place_id, f"retracted-{each.review_id}", each.versions, each.status))
    entries = replay_entries(actions.of(place_id, ActionKind.ENTRY)).items()
    return found + [StoredReview(place_id, key, [as_review(each.review)], "entered") for key, each in entries]


def _in_history(history: PlaceHistory, status: str = "") -> Iterator[StoredReview]:
    statuses = {each.review_id: status or each.status for each in history.statuses}
    for review_id, versions in groupby(history.versions, key=lambda version: version.review_id):
        yield StoredReview(history.place_id, review_id, [each.review for each in versions], statuses[review_id])
