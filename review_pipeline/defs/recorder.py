"""What each asset works with, and what it records besides its rows: the run's places, figures and checks."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date
from functools import cached_property, update_wrapper
from inspect import signature
from typing import Any

import dagster as dg
import pandas as pd

from review_pipeline.archive.mirror import Mirror, Replayed
from review_pipeline.archive.pulls import archived_places, known_places
from review_pipeline.archive.user_actions import USER_ACTIONS_FOLDER
from review_pipeline.common.errors import UserError
from review_pipeline.common.problems import Problem, find_problem, joined
from review_pipeline.config.home import Home
from review_pipeline.defs.automation.status import record_whether_stopped
from review_pipeline.defs.checks import Check, Offender, checks_of
from review_pipeline.defs.failures import explained
from review_pipeline.defs.internals.calls import add_figures
from review_pipeline.defs.partitions import split_key, take_range_as, window_of
from review_pipeline.defs.runs import BUSINESS_TAG, CATCH_UP_TAG, name_places
from review_pipeline.defs.samples import sample_of, sample_query
from review_pipeline.derive.windows import Derived, Window
from review_pipeline.ingest.due import next_purchase
from review_pipeline.queries.directory import Directory
from review_pipeline.queries.health import read_health
from review_pipeline.reviews.health import Health
from review_pipeline.text.reader import TextReader
from review_pipeline.warehouse.schema import Table, values_of
from review_pipeline.warehouse.tables import REVIEWS_LOCAL

Events = Iterator[dg.Output[Any] | dg.MaterializeResult[None] | dg.AssetCheckResult]
Figures = Mapping[tuple[str, date], dict[str, Any]]  # By place and week.


def recorded(asset: Callable[..., Events]) -> Callable[..., Events]:
    """Gives an asset the run's `Recorder` as its first argument, and turns a user's mistake into a plain failure."""

    def step(context: dg.AssetExecutionContext, reviews_recorder: dg.ResourceParam[Recorder], **inputs: Any) -> Events:
        with explained(reviews_recorder.begin(context)):
            try:
                yield from asset(reviews_recorder, **inputs)
            except Exception:
                take_range_as(None)
                raise

    # Dagster reads the resources, inputs and configuration to pass from the signature.
    *ours, _ = signature(step).parameters.values()
    _, *theirs = signature(asset).parameters.values()
    vars(step)["__signature__"] = signature(asset).replace(parameters=[*ours, *theirs])
    return update_wrapper(step, asset)


class Recorder:
    """What every asset takes: the home's resources, and methods that record its output and checks."""

    context: dg.AssetExecutionContext  # Of the asset that is running.
    window: Window  # The run's places and weeks. Only a partitioned asset has one.

    def __init__(self, home: Home, mirror: Mirror, reader: TextReader) -> None:
        self.home, self.mirror, self.reader = home, mirror, reader
        self._archive, self.warehouse = mirror.archive, mirror.warehouse
        self._keys: Sequence[str] = ()
        self._health: dict[bool, Mapping[str, Health]] = {}  # One run can hold both weekly assets and others.
        self._subject, self._has_reported_gaps = "", False

    @cached_property
    def directory(self) -> Directory:
        return Directory.read(self.home.settings, self.warehouse)

    @property
    def health(self) -> Mapping[str, Health]:
        """Each place's health: the run's places for a weekly asset, else all. Cached, so ask only after buying."""
        is_weekly = bool(self.context.assets_def.partitions_def)
        if is_weekly not in self._health:
            record_whether_stopped(self.home, self.context.instance)
            place_ids = self.window.place_ids if is_weekly else known_places(self.home.settings, self._archive)
            self._health[is_weekly] = read_health(self.home, self._archive, place_ids, keep=True)
        return self._health[is_weekly]

    @cached_property
    def untracked(self) -> set[str]:
        """The places that were removed, merged away or only imported. No further pull is expected of them."""
        return set(archived_places(self._archive)) - self.home.settings.tracked.keys()

    @property
    def scorer_note(self) -> dict[str, Any]:
        """Metadata that says why a table that needs the scorer is empty."""
        return {} if self.reader.is_scoring else {"note": 'The setting scorer is "off", so no text is scored.'}

    def begin(self, context: dg.AssetExecutionContext) -> str:
        """Starts an asset's step. Returns the names of the run's places."""
        self.context = context
        self.warehouse.tag(context.run.run_id, context.asset_key.path[-1])
        if not context.assets_def.partitions_def:
            return ""
        if not self._keys:
            self._keys = context.partition_keys
            self.window = window_of(self._keys, self.home)
            self.rename(self.directory)
        return self._subject

    def histories(self) -> Iterator[Replayed]:
        """The replayed history of each of the run's places. Ask only once `raw_pulls` is loaded."""
        return self.mirror.histories(self._loaded_ids)

    def restore_user_actions(self) -> None:
        """Brings back any user action that the archive has lost. Without it, an asset would undo what was done."""
        self.mirror.reconcile_folders([USER_ACTIONS_FOLDER])

    def rename(self, directory: Directory) -> None:
        """Names the run's places from a newer directory, since Google's name is known only after a first pull."""
        self.directory, self._subject = directory, name_places(directory, self.window.place_ids)
        if self.context.run.tags.get(BUSINESS_TAG) != self._subject:
            self.context.instance.add_run_tags(self.context.run.run_id, {BUSINESS_TAG: self._subject})

    def store(self, derived: Derived, **headline: Any) -> Events:
        """Outputs the rows, and for a weekly asset then runs its checks."""
        yield from self.output(derived, derived.table, derived.rows, **headline)
        if self.context.assets_def.partitions_def:
            yield from self.check(errors=derived.errors)

    def done(self, message: str, **figures: Any) -> dg.MaterializeResult[None]:
        """Logs the message, and returns the result of an asset that is no table."""
        self.context.log.info(message)
        return dg.MaterializeResult(metadata=figures)

    def output(
        self, value: object, table: Table, rows: pd.DataFrame, figures: Figures | None = None, **headline: Any
    ) -> Events:
        """Yields the output with each partition's figures. `headline` goes on the last, which the UI shows."""
        context, partitions = self.context, self.context.assets_def.partitions_def
        sample = sample_of(table, rows if len(rows) else table.frame(self.warehouse.select(sample_query(table))))
        headline |= {"dagster/row_count": self._size_after(value, table), "rows_in_run": len(rows), "sample": sample}
        context.log.info(f"{table.name}: {len(rows):,} rows{self._span if partitions else ''}.")
        if not partitions:
            yield dg.Output(value, metadata=headline)
            return
        figures, keys = figures or self._row_counts(table, rows), self._done_keys
        if not keys and self._is_asked_for:
            return
        # Only these weeks turn green. With none, the rows are stored under no partition.
        take_range_as(keys)
        add_figures(context, {key: self._about(key) | figures.get(split_key(key), {}) for key in keys})
        recorded_in_order = [None, *partitions.subset_with_partition_keys(keys).get_partition_keys()]
        context.add_asset_metadata(headline, partition_key=recorded_in_order[-1])
        yield dg.Output(value)

    def check(self, found: Mapping[Check, Sequence[Offender]] | None = None, errors: Sequence[str] = ()) -> Events:
        """Yields the asset's check results, then fails the step on `errors` or on weeks that no pull covers."""
        for check in checks_of(self.context.asset_key.path[-1]):
            offenders = [*(found or {}).get(check, ()), *check.find_offenders(self.warehouse, self._places_to(check))]
            yield check.result(offenders, self.directory, self.window.place_ids)
        if errors := [*errors, *self._gaps(errors)]:
            raise UserError(joined("\n", errors))

    @cached_property
    def _loaded_ids(self) -> Mapping[str, set[str]]:
        return self.mirror.family_ids(self.window.place_ids)

    @property
    def _is_asked_for(self) -> bool:
        return CATCH_UP_TAG not in self.context.run.tags

    @cached_property
    def _covered(self) -> set[tuple[str, date]]:
        return {
            (place_id, week)
            for place_id, _, history in self.histories()
            for week in self.window.covered_weeks(history.covered_spans)
        }

    @cached_property
    def _done_keys(self) -> list[str]:
        """The keys to turn green: covered weeks, and an untracked place's, on which a backfill would else fail."""
        excused = self.untracked if self._is_asked_for else ()
        return [key for key in self._keys if split_key(key) in self._covered or split_key(key)[0] in excused]

    def _about(self, key: str) -> dict[str, Any]:
        place_id, week = split_key(key)
        note = {} if (place_id, week) in self._covered else {"note": "Not pulled, since the place is not tracked."}
        return {"business": self.directory.name(place_id), **note}

    def _size_after(self, value: object, table: Table) -> int:
        """How many rows the whole table holds once the IO manager has stored this value."""
        if isinstance(value, pd.DataFrame) and table is not REVIEWS_LOCAL:
            return len(value)
        size = int(self.warehouse.select(f"SELECT COUNT(*) AS total FROM {table.name}")[0]["total"])
        if isinstance(value, Derived) and value.window.place_ids:
            size += len(value.rows) - len(self.warehouse.read_tuples(table, value.window.slice(table), ["place_id"]))
        return size

    def _places_to(self, check: Check) -> Sequence[str]:
        """The places to check, or none for all. A catch-up run checks only its own if the check last passed."""
        if self._is_asked_for or not check.query:
            return ()
        key = dg.AssetCheckKey(self.context.asset_key, check.name)
        summary = self.context.instance.event_log_storage.get_asset_check_summary_records([key])[key]
        last = summary.last_completed_check_execution_record
        return self.window.place_ids if last and last.status.value == "SUCCEEDED" else ()

    def _gaps(self, errors: Sequence[str]) -> list[str]:
        """An error for each place with weeks that were asked for and are not covered, at the run's first step."""
        if not self._is_asked_for or (self._has_reported_gaps and self._done_keys):
            return []
        self._has_reported_gaps = True
        lacking = Counter(split_key(key)[0] for key in set(self._keys) - set(self._done_keys))
        explained_ids = {found.values["place_id"] for line in errors if (found := find_problem(line, Problem.AT_PLACE))}
        return [
            f"{self.directory.label(place_id)}: no valid pull or import covers {count:,} of these weeks. "
            + (self.health[place_id].text or self._how_to_cover(place_id))
            for place_id, count in sorted(lacking.items())
            if place_id not in explained_ids
        ]

    def _how_to_cover(self, place_id: str) -> str:
        now, calendar = self.home.clock(), self.window.calendar
        due = next_purchase(self.home, self._archive, place_id)
        if due and due.kind == "Friday" and now < due.at < calendar.next_close(now):
            return (
                f"It was checked under six hours ago, so this week's pull waits until "
                f"{due.at.astimezone(calendar.zone):%H:%M}. `review-pipeline run --now` makes it at once."
            )
        return "Materialize raw_pulls for them."

    @property
    def _span(self) -> str:
        return f" for {self._subject}, weeks of {self.window.first_week} to {self.window.last_week}"

    def _row_counts(self, table: Table, rows: pd.DataFrame) -> Figures:
        if not table.time_column:
            return {}
        weeks = map(self.window.partition_of, values_of(rows, "week"))
        counts = Counter(zip(values_of(rows, "place_id"), weeks, strict=True))
        return {each: {"dagster/partition_row_count": counts[each]} for each in map(split_key, self._keys)}
