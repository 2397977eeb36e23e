"""Which slices of each table no longer match their inputs. Nothing is written."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from review_pipeline.archive.listed import once_listed
from review_pipeline.archive.merges import Merges
from review_pipeline.archive.mirror import Mirror
from review_pipeline.archive.replays import history_of, read_family
from review_pipeline.derive import fingerprints
from review_pipeline.derive.fingerprints import WHOLE_PLACE
from review_pipeline.derive.review_tables import version_rows
from review_pipeline.derive.windows import Fingerprints, Window
from review_pipeline.home import Home
from review_pipeline.reviews.models import Pull
from review_pipeline.text.reader import TextReader
from review_pipeline.warehouse import tables
from review_pipeline.warehouse.schema import Slice, to_rows


@dataclass(frozen=True)
class PlaceState:
    place_id: str
    stale: dict[str, set[date]]  # Weeks, by table. One that holds the place whole is stale in its last covered week.
    covered: frozenset[date]  # The weeks that the archive knows of.


def examine_places(home: Home, mirror: Mirror, reader: TextReader, place_ids: Sequence[str]) -> Iterator[PlaceState]:
    where = Slice.of_places(place_ids)
    stored: dict[tuple[str, str], Fingerprints] = defaultdict(dict)  # By table and place.
    for row in to_rows(mirror.warehouse.read(tables.SLICE_INPUTS, where)):
        stored[row["table_name"], row["place_id"]][row["place_id"], row["week_start"]] = row["fingerprint"]
    merges = Merges(mirror.archive)
    loaded_ids = mirror.loaded_ids(Slice.of_places(merges.with_families(place_ids)))
    listed = once_listed(mirror.archive, place_ids)
    for place_id in place_ids:
        holdings = read_family(mirror.archive, place_id)
        window = Window.whole([place_id], home.settings.calendar, home.clock())
        covered = window.covered_weeks(history_of(place_id, holdings.pulls).covered_spans)
        latest = max(covered, default=window.open_week)
        weeks = {start: week for week, start in window.week_starts.items()} | {WHOLE_PLACE: latest}
        stale: dict[str, set[date]] = {}
        for name, expected in _expected(home, reader, window, holdings.pulls, listed).items():
            known = stored[name, place_id]
            stale[name] = {
                weeks[key[1]]
                for key, value in expected.items()
                if value != known.get(key, None if weeks[key[1]] in covered else fingerprints.EMPTY_WEEK)
            }
            # Weeks that a later start date left behind now belong to the first partition.
            if any(WHOLE_PLACE < start < window.week_starts[window.first_week] for _, start in known):
                stale[name].add(window.first_week)
        loaded = {pull_id for each in merges.family(place_id) for pull_id in loaded_ids[each]}
        if holdings.damage or loaded != {pull.pull_id for pull in holdings.pulls}:
            stale[tables.RAW_PULLS.name] = {latest}
        yield PlaceState(place_id, {name: weeks for name, weeks in stale.items() if weeks}, covered)


def _expected(
    home: Home, reader: TextReader, window: Window, pulls: Sequence[Pull], listed: set[str]
) -> dict[str, Fingerprints]:
    (place_id,), pull_ids = window.place_ids, [pull.pull_id for pull in pulls]
    versions = list(version_rows(window, place_id, history_of(place_id, pulls)))
    whole = (tables.REVIEW_STATUS, tables.REVIEW_EVENTS, tables.PLACE_SNAPSHOTS, tables.PLACES)
    of_texts = (tables.KEYWORD_MENTIONS, tables.REVIEW_SENTIMENT, tables.REVIEW_ASPECTS)
    return {
        tables.PARSED_REVIEWS.name: fingerprints.of_versions(window, versions),
        **{table.name: fingerprints.of_pulls(table, place_id, pull_ids, home.settings, listed) for table in whole},
        **{table.name: fingerprints.of_texts(table, reader, window, versions) for table in of_texts},
    }
