"""Each place's replay is cached, on disk and in the process, and continued with the pulls that are new."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from threading import Lock

from cachetools import LRUCache

from review_pipeline.archive.merges import Merges
from review_pipeline.archive.pulls import Stamps, pull_stamps, read_pull, read_pulls
from review_pipeline.archive.store import Archive, DamagedRecord
from review_pipeline.reviews.history import PlaceHistory
from review_pipeline.reviews.listings import replay_listings
from review_pipeline.reviews.models import Answer, Pull, Source
from review_pipeline.sources.decoding.parsing import parse_pull

_REVIEWS_IN_MEMORY = 80_000  # About 200 MB.


@dataclass
class Replay:
    """What the pulls of a place come to, with those of the ids that were merged into it."""

    history: PlaceHistory
    outlines: dict[str, Answer]  # By pull id, without bodies or reviews, which would grow with every week.
    stamps: Stamps = field(default_factory=dict)  # Of the files that it was made from.
    damage: list[DamagedRecord] = field(default_factory=list)

    @classmethod
    def of(cls, place_id: str, pulls: Iterable[Pull]) -> "Replay":
        answers = [_without_body(parse_pull(pull)) for pull in pulls]
        history = replay_listings(place_id, answers)
        # The history's own are used where it did not have to recast them, so that each is held once.
        held = {id(outline.pull): outline for outline in history.outlines}
        outlines = (held.get(id(answer.pull)) or answer.outline() for answer in answers)
        return cls(history, {outline.pull.pull_id: outline for outline in outlines})

    @property
    def pulls(self) -> list[Pull]:
        return [outline.pull for outline in self.outlines.values()]

    @property
    def bought_count(self) -> int:
        return sum(pull.source is Source.API for pull in self.pulls)

    def take(self, answer: Answer) -> bool:
        """Adds the answer. Returns False and changes nothing if it does not simply follow the others."""
        if not self.history.is_followed_by(answer.pull) or self.history.is_of_another_link(answer):
            return False
        self.outlines[answer.pull.pull_id] = self.history.add(_without_body(answer))
        return True


_lock = Lock()
_in_memory: LRUCache[tuple[str, str], Replay] = LRUCache(
    _REVIEWS_IN_MEMORY, getsizeof=lambda replay: replay.history.review_count + len(replay.outlines) + 1
)


def read_replay(archive: Archive, place_id: str, *, keep: bool = False) -> Replay:
    """The place's current replay. It is shared, so never add to it. `keep` also caches it on disk."""
    stamps = family_stamps(archive, place_id)
    replay = _recall(archive, place_id)
    if replay is None or replay.stamps != stamps:
        replay = _brought_up_to_date(archive, place_id, stamps)
    _share(archive, replay, keep=keep)
    return replay


def read_history(archive: Archive, place_id: str) -> PlaceHistory:
    return read_replay(archive, place_id).history


def replay_of_exactly(archive: Archive, place_id: str, pull_ids: Collection[str]) -> Replay | None:
    """The place's replay, if the archive holds exactly these pulls. Otherwise None."""
    replay = _recall(archive, place_id)
    if replay is None or replay.outlines.keys() != set(pull_ids):
        replay = read_replay(archive, place_id)
    return replay if replay.outlines.keys() == set(pull_ids) else None


def damage_in_changed_files(archive: Archive, place_id: str) -> list[DamagedRecord]:
    """The place's damaged pulls, among those whose size or date changed. `verification.py` reads the others."""
    if archive.cache.holds(_name(place_id), family_stamps(archive, place_id)):
        return []
    return read_replay(archive, place_id, keep=True).damage


def forget_replays(archive: Archive) -> None:
    """Clears the caches, which would hide a file that went bad without a change of size or date."""
    archive.cache.clear()
    clear_memory()


def clear_memory() -> None:
    """Drops the replays and headers that this process holds, and with them every reviewer's name and words."""
    Archive.cached_header.cache_clear()
    with _lock:
        _in_memory.clear()


def family_stamps(archive: Archive, place_id: str) -> Stamps:
    return pull_stamps(archive, Merges(archive).family(place_id))


class GrowingReplay:
    """A replay that new pulls can be added to. The caller holds the place's lock."""

    def __init__(self, archive: Archive, place_id: str) -> None:
        self._archive, self._place_id = archive, place_id
        self.replay = _brought_up_to_date(archive, place_id, family_stamps(archive, place_id))

    def add(self, answer: Answer) -> None:
        """Adds an answer whose pull is archived already."""
        if not self.replay.take(answer):
            self.replay = _from_the_start(self._archive, self._place_id, family_stamps(self._archive, self._place_id))

    def finish(self) -> None:
        """Shares the replay with other readers, unless files that it did not take in have changed meanwhile."""
        stamps = family_stamps(self._archive, self._place_id)
        if len(stamps) == len(self.replay.outlines) and self.replay.stamps.items() <= stamps.items():
            self.replay.stamps = stamps
            _share(self._archive, self.replay, keep=True)


def _brought_up_to_date(archive: Archive, place_id: str, stamps: Stamps) -> Replay:
    replay: Replay | None = archive.cache.get(_name(place_id))
    if replay and replay.stamps.items() <= stamps.items():
        with suppress(DamagedRecord):
            new = (read_pull(archive, path) for path in stamps.keys() - replay.stamps.keys())
            if all(replay.take(parse_pull(pull)) for pull in sorted(new, key=lambda pull: pull.order)):
                replay.stamps = stamps
                return replay
    return _from_the_start(archive, place_id, stamps)


def _from_the_start(archive: Archive, place_id: str, stamps: Stamps) -> Replay:
    damage: list[DamagedRecord] = []
    return replace(Replay.of(place_id, read_pulls(archive, stamps, damage)), stamps=stamps, damage=damage)


def _recall(archive: Archive, place_id: str) -> Replay | None:
    with _lock:
        return _in_memory.get((archive.url, place_id))


def _share(archive: Archive, replay: Replay, *, keep: bool) -> None:
    place_id = replay.history.place_id
    with _lock, suppress(ValueError):  # Too large to cache.
        _in_memory[archive.url, place_id] = replay
    if keep and not replay.damage and not archive.cache.holds(_name(place_id), replay.stamps):
        archive.cache.put(_name(place_id), replay.stamps, replay)


def _name(place_id: str) -> str:
    return f"replay of {place_id}"


def _without_body(answer: Answer) -> Answer:
    """Drops the body to save memory. A manual override keeps its own, which the replay reads."""
    return answer if answer.pull.source is Source.SIGHTING else replace(answer, pull=replace(answer.pull, body=b""))
