"""What a file holds for each place, and the list of past imports."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from review_pipeline.archive.imports import StoredImport, first_imported_at, stored_imports
from review_pipeline.archive.pulls import archived_places, read_pull
from review_pipeline.archive.store import Archive
from review_pipeline.queries.pull_summary import LONG_AGO
from review_pipeline.reviews.history import replay
from review_pipeline.reviews.models import Pull, Review
from review_pipeline.reviews.sites import business_of
from review_pipeline.sources.decoding.parsing import parse_pull


@dataclass(frozen=True)
class PlaceContents:
    """What one file holds about one place."""

    place_id: str
    name: str | None  # As the file gives it.
    reviews: Sequence[Review]  # Each once, newest first.
    repeat_count: int  # Rows that are another copy or version of one of those.

    @classmethod
    def of(cls, pulls: Sequence[Pull]) -> "PlaceContents":
        answers = [parse_pull(pull) for pull in pulls]
        reviews = list(answers[0].reviews)
        if len(answers) > 1:
            reviews = list(
                {each.review_id: each.review for each in replay(pulls[0].place_id, answers).versions}.values()
            )
        name = next((each.facts.name for each in answers if each.facts and each.facts.name), None)
        repeats = sum(each.returned_count - each.skipped_count for each in answers) - len(reviews)
        return cls(pulls[0].place_id, name, sorted(reviews, key=lambda each: each.reviewed_at, reverse=True), repeats)

    @property
    def facts(self) -> str:
        counts = {
            "with text": sum(
                any((each.review_text, each.review_title, each.review_text_translated)) for each in self.reviews
            ),
            "with a name": sum(bool(each.author_title) for each in self.reviews),
            "with a reply": sum(bool(each.owner_answer) for each in self.reviews),
            "with an exact time": sum(not each.is_day_only for each in self.reviews),
        }
        repeats = f"; repeats and earlier versions: {self.repeat_count:,}" * (self.repeat_count > 0)
        return ", ".join(f"{count:,} {words}" for words, count in counts.items()) + repeats


def contents_by_place(pulls: Iterable[Pull]) -> list[PlaceContents]:
    by_place = defaultdict(list)
    for pull in pulls:
        by_place[pull.place_id].append(pull)
    return [PlaceContents.of(each) for each in by_place.values()]


@dataclass(frozen=True)
class PastImport:
    """One file's pulls about one place."""

    archive: Archive
    stored: Sequence[StoredImport]

    @property
    def first(self) -> Pull:
        return self.stored[0].pull

    @property
    def business_id(self) -> str:
        return business_of(self.first.place_id)

    @property
    def pull_ids(self) -> list[str]:
        return [each.pull.pull_id for each in self.stored]

    @property
    def is_retracted(self) -> bool:
        return self.stored[0].is_retracted

    @cached_property
    def imported_at(self) -> datetime | None:
        return first_imported_at(self.archive, self.first.file_sha256 or "")

    @cached_property
    def review_count(self) -> int:
        paths = [each.path for each in self.stored]

        def count() -> int:
            return len(PlaceContents.of([read_pull(self.archive, path) for path in paths]).reviews)

        return self.archive.cache.remember(f"imports/{self.first.pull_id}", paths, count)


def past_imports(archive: Archive) -> list[list[PastImport]]:
    """For each file, newest first, its imports into each place. A reading that a later one replaced is left out."""
    files: dict[object, dict[str, list[StoredImport]]] = defaultdict(lambda: defaultdict(list))
    for each in stored_imports(archive, archived_places(archive)):
        files[each.pull.file_sha256, each.pull.file_name][each.pull.place_id].append(each)
    listed = [
        [
            PastImport(archive, [each for each in stored if not each.is_retracted] or stored)
            for stored in places.values()
        ]
        for places in files.values()
    ]
    return sorted(listed, key=lambda each: (each[0].imported_at or LONG_AGO, each[0].first.observed_at), reverse=True)
