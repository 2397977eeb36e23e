"""Parsing and replaying, remembered within the process, since several assets of a run need the same ones."""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from threading import Lock

import pandas as pd
from cachetools import LRUCache

from review_pipeline.archive.merges import Merges
from review_pipeline.archive.pulls import Holdings, read_holdings
from review_pipeline.archive.raw_rows import pull_from_row
from review_pipeline.archive.store import Archive
from review_pipeline.reviews.decoding.parsing import parse_pull
from review_pipeline.reviews.history import PlaceHistory
from review_pipeline.reviews.listings import replay_listings
from review_pipeline.reviews.models import Answer, Pull
from review_pipeline.warehouse.schema import to_rows

Replayed = tuple[str, list[str], PlaceHistory]  # A place, the ids of its pulls, and what they come to.
_CACHED_BODY_BYTES = 100_000_000
_answers: LRUCache[Pull, Answer] = LRUCache(_CACHED_BODY_BYTES, getsizeof=lambda answer: len(answer.pull.body) + 1000)
_histories: LRUCache[Hashable, tuple[PlaceHistory, int]] = LRUCache(_CACHED_BODY_BYTES, getsizeof=lambda kept: kept[1])
_lock = Lock()


def answer_of(pull: Pull) -> Answer:
    with _lock:
        answer = _answers.get(pull)
    if answer is None:
        answer = parse_pull(pull)
        with _lock, suppress(ValueError):  # Too large to keep.
            _answers[pull] = answer
    return answer


def history_of(place_id: str, pulls: Collection[Pull]) -> PlaceHistory:
    """Shared with other callers: never add to it."""
    return _history(place_id, ((pull.pull_id, pull.sha256) for pull in pulls), lambda: pulls)


def read_family(archive: Archive, place_id: str) -> Holdings:
    """The pulls of a place, with those of the ids that were merged into it."""
    parts = [read_holdings(archive, each) for each in Merges(archive).family(place_id)]
    return Holdings([pull for part in parts for pull in part.pulls], [each for part in parts for each in part.damage])


def read_history(archive: Archive, place_id: str) -> PlaceHistory:
    return history_of(place_id, read_family(archive, place_id).pulls)


def histories_in(raw_pulls: pd.DataFrame, families: Mapping[str, Sequence[str]]) -> Iterator[Replayed]:
    """One at a time, to bound memory."""
    positions = raw_pulls.groupby("place_id").indices
    for place_id, family in families.items():
        rows = [row for each in family for row in to_rows(raw_pulls.iloc[positions.get(each, [])])]
        keys = ((row["pull_id"], row["sha256"]) for row in rows)
        history = _history(place_id, keys, lambda: [pull_from_row(row) for row in rows])  # noqa: B023
        yield place_id, [row["pull_id"] for row in rows], history


def _history(place_id: str, keys: Iterable[tuple[str, str]], load: Callable[[], Collection[Pull]]) -> PlaceHistory:
    key = (place_id, frozenset(keys))
    with _lock:
        kept = _histories.get(key)
    if kept is None:
        pulls = load()
        kept = replay_listings(place_id, map(answer_of, pulls)), sum(len(pull.body) + 1000 for pull in pulls) + 1000
        with _lock, suppress(ValueError):
            _histories[key] = kept
    return kept[0]
