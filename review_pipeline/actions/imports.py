"""Archiving the files that users bring, and retracting them without deleting anything."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import tomlkit

from review_pipeline.archive.imports import PlaceImports, StoredImport, store_file, stored_imports
from review_pipeline.archive.merges import Merges
from review_pipeline.archive.pulls import archived_places, as_archived, read_pull, store_pull
from review_pipeline.archive.store import Archive
from review_pipeline.common.errors import UserError
from review_pipeline.config.home import Home
from review_pipeline.queries.view import View
from review_pipeline.reviews.models import Pull, Source
from review_pipeline.reviews.sites import business_of
from review_pipeline.reviews.user_actions import COMMAND_LINE
from review_pipeline.sources.decoding.parsing import parse_pull
from review_pipeline.sources.files.exports import MAX_FILE_BYTES, Export
from review_pipeline.sources.files.known_places import KnownPlaces, Target

MAX_NAME_LENGTH = 200
_SHORTEST_ID = 8
_SHARED_ID_LENGTH = 24  # A second reading of one file has an id that starts as the first one's does.


@dataclass(frozen=True)
class Imported:
    pull: Pull
    is_new: bool
    replaced: Sequence[Pull] = ()  # Earlier readings of the same file, which are now retracted.


def known_places(view: View) -> KnownPlaces:
    names, settings = view.directory.names, view.home.settings
    links = {key: entry.link for key in names if (entry := settings.entry_of(key)) and entry.link}
    return KnownPlaces({**settings.place_names, **names}, links, Merges(view.archive).successor)


def target_named(name: str, known: KnownPlaces) -> Target:
    """The business of that name, which may be new."""
    name = checked_name(name)
    return Target(known.successor(known.id_for(name)), name)


def checked_name(text: str) -> str:
    name = " ".join(text.encode(errors="replace").decode().split())
    if len(name) > MAX_NAME_LENGTH or not any(map(str.isalnum, name)) or any(each < " " for each in name):
        raise UserError(f"Give the business a name with some letters, of at most {MAX_NAME_LENGTH} characters.")
    return name


def save_names(home: Home, names: Mapping[str, str]) -> Home:
    """Saves the names of businesses that are known only from files. An entry under `places` would have them pulled."""

    def change(text: str) -> str:
        document = tomlkit.parse(text)
        document.setdefault("place_names", tomlkit.table()).update(changed)
        return tomlkit.dumps(document)

    changed = {key: name for key, name in names.items() if name != home.settings.place_names.get(key, key)}
    return home.edit_settings(change) if changed else home


def archive_files(
    archive: Archive, files: Sequence[Export], now: datetime, actor: str = COMMAND_LINE
) -> list[Imported]:
    """Archives each file and its pulls. An earlier import of the same file that was read otherwise is retracted."""
    return [each for file in files for each in _archive_file(archive, file, now, actor)]


def _archive_file(archive: Archive, file: Export, now: datetime, actor: str) -> list[Imported]:
    pulls = [as_archived(archive, pull) for pull in file.pulls]
    store_file(archive, file.file_name, file.content, now, actor, {key for pull in pulls for key in pull.erasures})
    held = {place_id: PlaceImports(archive, place_id) for place_id in file.other_readings}
    readings: dict[str, list[StoredImport]] = defaultdict(list)
    for place_id, ids in file.other_readings.items():
        starts = {each[:_SHARED_ID_LENGTH] for each in ids}
        for stored in held[place_id].stored:
            if (start := stored.pull.pull_id[:_SHARED_ID_LENGTH]) in starts:
                readings[start].append(stored)
    imported, kept = [], set()
    for pull in pulls:
        earlier = readings.get(pull.pull_id[:_SHARED_ID_LENGTH], [])
        if same := next((each.pull for each in earlier if _says_the_same(read_pull(archive, each.path), pull)), None):
            pull = replace(pull, pull_id=same.pull_id)
        else:
            if earlier:
                pull = replace(pull, pull_id=pull.pull_id[:_SHARED_ID_LENGTH] + pull.sha256[:8])
            store_pull(archive, pull)
        kept.add(pull.pull_id)
        imported.append(Imported(pull, held[pull.place_id].switch(pull, Source.REINSTATEMENT, now) or not same))
    # Last, so that a crash leaves both readings rather than neither.
    stale = (each.pull for stored in readings.values() for each in stored if each.pull.pull_id not in kept)
    replaced = [pull for pull in stale if held[pull.place_id].switch(pull, Source.RETRACTION, now)]
    return [replace(imported[0], replaced=replaced), *imported[1:]]


def _says_the_same(one: Pull, other: Pull) -> bool:
    if one.body == other.body:
        return True
    first, second = parse_pull(one), parse_pull(other)
    return (first.reviews, first.facts) == (second.reviews, second.facts)


def retract(archive: Archive, targets: Sequence[str], place_id: str | None, now: datetime) -> list[Imported]:
    """Retracts imports, each named by its file, file name or an id's start. Does nothing unless all are found."""
    digests = {t: hashlib.sha256(content_of(Path(t))).hexdigest() for t in targets if Path(t).is_file()}

    def matches(target: str, pull: Pull) -> bool:
        if target in digests:
            return pull.file_sha256 == digests[target]
        ids = (pull.pull_id, pull.file_sha256 or "")
        return target == pull.file_name or (
            len(target) >= _SHORTEST_ID and any(each.startswith(target) for each in ids)
        )

    successor = Merges(archive).successor
    place_ids = [
        each
        for each in archived_places(archive)
        if place_id in (None, each, successor(each), business_of(successor(each)))
    ]
    held, found = stored_imports(archive, place_ids), []
    for target in targets:
        if not (stored := [each for each in held if matches(target, each.pull)]):
            raise UserError(f"No import matches {target}. `review-pipeline import --list` lists them.")
        # Two weeks' exports of a quiet place can hold the same bytes.
        stored = [each for each in stored if each.pull.file_name == Path(target).name] or stored
        stored = [each for each in stored if not each.is_retracted] or stored
        if len({(each.pull.file_sha256, each.pull.file_name) for each in stored}) > 1:
            raise UserError(f"Several imports match {target}. Give one's id or name, which `import --list` shows.")
        found += stored
    return _retract(archive, found, now)


def retract_pulls(archive: Archive, pull_ids: Collection[str], now: datetime) -> list[Imported]:
    held = stored_imports(archive, archived_places(archive))
    return _retract(archive, (each for each in held if each.pull.pull_id in pull_ids), now)


def _retract(archive: Archive, found: Iterable[StoredImport], now: datetime) -> list[Imported]:
    pulls = [read_pull(archive, path) for path in dict.fromkeys(each.path for each in found)]
    held = {place_id: PlaceImports(archive, place_id) for place_id in {pull.place_id for pull in pulls}}
    return [Imported(pull, held[pull.place_id].switch(pull, Source.RETRACTION, now)) for pull in pulls]


def content_of(path: Path) -> bytes:
    """Reads the file up to one byte past the limit, which is enough for the reader to refuse it."""
    with path.open("rb") as file:
        return file.read(MAX_FILE_BYTES + 1)
