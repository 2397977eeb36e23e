"""Which slices of each table no longer match their inputs. Nothing is written, but to the cache."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from review_pipeline.archive.listed import once_listed
from review_pipeline.archive.mirror import Mirror
from review_pipeline.archive.replays import Replay, read_replay
from review_pipeline.config.home import Home
from review_pipeline.derive import fingerprints
from review_pipeline.derive.fingerprints import WHOLE_PLACE
from review_pipeline.derive.windows import Fingerprints, Window
from review_pipeline.reviews.versions import Version
from review_pipeline.text.reader import TextReader
from review_pipeline.warehouse import tables
from review_pipeline.warehouse.schema import Row, Slice


@dataclass(frozen=True)
class PlaceState:
    place_id: str
    stale: dict[str, set[date]]  # Weeks, by table. One that holds the place whole is stale in its last covered week.
    covered: frozenset[date]  # The weeks that the archive knows of.


def examine_places(home: Home, mirror: Mirror, reader: TextReader, place_ids: Sequence[str]) -> Iterator[PlaceState]:
    where = Slice.of_places(place_ids)
    stored: dict[tuple[str, str], Fingerprints] = defaultdict(dict)  # By table and place.
    with mirror.warehouse.at_work():
        for row in mirror.warehouse.read_rows(tables.SLICE_INPUTS, where):
            stored[row["table_name"], row["place_id"]][row["place_id"], row["week_start"]] = row["fingerprint"]
        loaded_ids = mirror.family_ids(place_ids)
    listed = once_listed(mirror.archive, place_ids)
    for place_id in place_ids:
        replay = read_replay(mirror.archive, place_id, keep=True)
        window = Window.whole([place_id], home.settings.calendar, home.clock())
        covered = window.covered_weeks(replay.history.covered_spans)
        latest = max(covered, default=window.open_week)
        weeks = {start: week for week, start in window.week_starts.items()} | {WHOLE_PLACE: latest}
        stale: dict[str, set[date]] = {}
        for name, expected in _expected(home, reader, window, replay, listed).items():
            known = stored[name, place_id]
            stale[name] = {
                weeks[key[1]]
                for key, value in expected.items()
                if value != known.get(key, None if weeks[key[1]] in covered else fingerprints.EMPTY_WEEK)
            }
            # Weeks that a later start date left behind now belong to the first partition.
            if any(WHOLE_PLACE < start < window.week_starts[window.first_week] for _, start in known):
                stale[name].add(window.first_week)
        if replay.damage or loaded_ids[place_id] != replay.outlines.keys():
            stale[tables.RAW_PULLS.name] = {latest}
        yield PlaceState(place_id, {name: weeks for name, weeks in stale.items() if weeks}, covered)


def _expected(
    home: Home, reader: TextReader, window: Window, replay: Replay, listed: set[str]
) -> dict[str, Fingerprints]:
    (place_id,), pull_ids = window.place_ids, list(replay.outlines)
    versions = replay.history.versions
    texts = fingerprints.texts_by_week(window, (_text_row(window, place_id, each) for each in versions))
    whole = (tables.REVIEW_STATUS, tables.REVIEW_EVENTS, tables.PLACE_SNAPSHOTS, tables.PLACES)
    of_texts = (tables.KEYWORD_MENTIONS, tables.REVIEW_SENTIMENT, tables.REVIEW_ASPECTS)
    return {
        tables.PARSED_REVIEWS.name: fingerprints.of_versions(window, place_id, versions),
        **{table.name: fingerprints.of_pulls(table, place_id, pull_ids, home.settings, listed) for table in whole},
        **{table.name: fingerprints.of_texts(table, reader.of(place_id), window, texts) for table in of_texts},
    }


def _text_row(window: Window, place_id: str, version: Version) -> Row:
    return {
        "place_id": place_id,
        "week": window.calendar.week_of(version.review.reviewed_at),
        "version_id": version.version_id,
        "review_id": version.review_id,
        "review_text": version.review.review_text,
    }
