"""Which slices no longer match their inputs, and the fewest runs that bring them up to date."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import groupby

from review_pipeline.archive.mirror import Holdings, gather_holdings
from review_pipeline.archive.replays import history_of
from review_pipeline.derive.review_tables import version_rows, whole_place_fingerprints
from review_pipeline.derive.text_tables import text_fingerprints
from review_pipeline.derive.windows import WHOLE_PLACE, Fingerprints, Window
from review_pipeline.errors import UserError
from review_pipeline.pipeline.steps import STEPS, TEXTS
from review_pipeline.pipeline.workspace import Workspace
from review_pipeline.warehouse import tables
from review_pipeline.warehouse.schema import Slice, to_rows

PLACES_PER_RUN = 10
# Starting a run costs about as much as recording this many partitions that did not change.
_PARTITIONS_WORTH_A_RUN = 30


@dataclass(frozen=True)
class Work:
    place_ids: tuple[str, ...]
    first_week: date
    last_week: date
    assets: frozenset[str]

    @property
    def partition_count(self) -> int:
        return len(self.place_ids) * ((self.last_week - self.first_week).days // 7 + 1)


def find_work(workspace: Workspace, place_ids: Sequence[str]) -> list[Work]:
    """A run covers a range of places, so only neighbours in `place_ids` share one."""
    stored: dict[tuple[str, str], Fingerprints] = defaultdict(dict)  # By table and place.
    for row in to_rows(workspace.warehouse.read(tables.SLICE_INPUTS, Slice.of_places(place_ids))):
        stored[row["table_name"], row["place_id"]][row["place_id"], row["week_start"]] = row["fingerprint"]
    runs: list[Work] = []
    follows_a_run = False
    for holdings in gather_holdings(workspace, place_ids):
        work = _work_for_place(workspace, holdings, stored)
        if work and follows_a_run and (merged := _merge(runs[-1], work)):
            runs[-1] = merged
        elif work:
            runs.append(work)
        follows_a_run = work is not None
    return runs


def batches(place_ids: Sequence[str], only: Container[str] | None = None) -> Iterator[Sequence[str]]:
    """Small groups of neighbours, which bound a run's memory."""
    for is_wanted, group in groupby(place_ids, key=lambda place_id: only is None or place_id in only):
        neighbours = list(group) if is_wanted else []
        yield from (neighbours[start : start + PLACES_PER_RUN] for start in range(0, len(neighbours), PLACES_PER_RUN))


def _work_for_place(
    workspace: Workspace, holdings: Holdings, stored: dict[tuple[str, str], Fingerprints]
) -> Work | None:
    place_id = holdings.place_id
    window = Window.whole([place_id], workspace.calendar, workspace.clock())
    if not holdings.pulls and not holdings.damage:
        # Nothing is known of its weeks yet, so none is marked as done.
        expected = whole_place_fingerprints(tables.PLACES, workspace.settings, place_id, ())
        is_listed = expected.items() <= stored[tables.PLACES.name, place_id].items()
        return (
            None if is_listed else Work((place_id,), window.open_week, window.open_week, frozenset({"reviews_local"}))
        )
    weeks = {start: week for week, start in window.week_starts.items()} | {WHOLE_PLACE: window.open_week}
    stale: dict[str, set[date]] = {}
    for table_name, expected in _expected(workspace, window, holdings).items():
        known = stored[table_name, place_id]
        stale[table_name] = {weeks[key[1]] for key, value in expected.items() if known.get(key) != value}
        # Weeks that a later start date left behind now belong to the first partition.
        if any(WHOLE_PLACE < start < window.week_starts[window.first_week] for _, start in known):
            stale[table_name].add(window.first_week)
    needs_loading = bool(holdings.unloaded or holdings.damage)
    stale_weeks = set().union(*stale.values(), [window.open_week] if needs_loading else [])
    if not stale_weeks:
        return None
    assets = {step.name for step in STEPS if stale[step.writes.name]}
    if needs_loading or "parsed_reviews" in assets:
        assets |= {"raw_pulls", *(step.name for step in STEPS)}
    return Work((place_id,), min(stale_weeks), max(stale_weeks), frozenset(assets))


def _expected(workspace: Workspace, window: Window, holdings: Holdings) -> dict[str, Fingerprints]:
    place_id = holdings.place_id
    versions = list(version_rows(window, place_id, history_of(place_id, holdings.pulls)))
    pull_ids = [pull.pull_id for pull in holdings.pulls]
    expected: dict[str, Fingerprints] = {}
    for step in STEPS:
        table = step.writes
        if step.reads is TEXTS:
            try:
                expected[table.name] = text_fingerprints(workspace, window, table, versions)
            except UserError:
                # A broken keyword or aspect list: its asset reports it, and the others go on.
                expected[table.name] = window.fingerprints(versions, (), "broken")
        elif table.time_column:
            expected[table.name] = window.fingerprints(versions, table.names)
        else:
            expected[table.name] = whole_place_fingerprints(table, workspace.settings, place_id, pull_ids)
    return expected


def _merge(run: Work, work: Work) -> Work | None:
    merged = replace(
        run,
        place_ids=run.place_ids + work.place_ids,
        first_week=min(run.first_week, work.first_week),
        last_week=max(run.last_week, work.last_week),
    )
    waste = merged.partition_count - run.partition_count - work.partition_count
    fits = run.assets == work.assets and waste <= _PARTITIONS_WORTH_A_RUN
    return merged if fits else None
