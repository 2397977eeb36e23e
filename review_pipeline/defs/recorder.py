"""What each asset tells Dagster besides its rows: whom the run is about, figures for each week, and its checks."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date
from functools import cached_property, wraps
from typing import Any, ParamSpec

import dagster as dg
import pandas as pd

from review_pipeline.archive.mirror import Mirror
from review_pipeline.defs.checks import Check, Offender, checks_of
from review_pipeline.defs.failures import explained
from review_pipeline.defs.partitions import split_key, take_range_as, window_of
from review_pipeline.defs.runs import BUSINESS_TAG, name_places
from review_pipeline.defs.samples import sample_of, sample_query
from review_pipeline.derive.windows import Derived, Window
from review_pipeline.errors import UserError
from review_pipeline.home import Home
from review_pipeline.queries.directory import Directory
from review_pipeline.warehouse.schema import Table

Events = Iterator[dg.Output[Any] | dg.MaterializeResult[None] | dg.AssetCheckResult]
Figures = Mapping[tuple[str, date], Mapping[str, Any]]  # By place and week.
Arguments = ParamSpec("Arguments")


def recorded(asset: Callable[Arguments, Events]) -> Callable[Arguments, Events]:
    """For an asset that takes `context` first and `reviews_recorder`. A user's mistake fails it with a message."""

    @wraps(asset)
    def step(*arguments: Arguments.args, **inputs: Arguments.kwargs) -> Events:
        context, recorder = arguments[0], inputs["reviews_recorder"]
        assert isinstance(context, dg.AssetExecutionContext) and isinstance(recorder, Recorder)
        with explained(recorder.begin(context)):
            try:
                yield from asset(*arguments, **inputs)
            except Exception:
                take_range_as(None)
                raise

    return step


class Recorder:
    window: Window  # Of a partitioned asset, once it has begun.

    def __init__(self, home: Home, mirror: Mirror) -> None:
        self._home, self._warehouse = home, mirror.warehouse
        self._keys: Sequence[str] = ()
        self._subject = ""

    @cached_property
    def directory(self) -> Directory:
        return Directory.read(self._home.settings, self._warehouse)

    def begin(self, context: dg.AssetExecutionContext) -> str:
        """Returns the names of the run's places."""
        self._context = context
        self._warehouse.tag(context.run.run_id, context.asset_key.path[-1])
        if not context.assets_def.partitions_def:
            return ""
        if not self._keys:
            self._keys = context.partition_keys
            self.window = window_of(self._keys, self._home)
            self.rename(self.directory)
        return self._subject

    def rename(self, directory: Directory) -> None:
        """Google's name for a place is known only after its first pull."""
        self.directory, self._subject = directory, name_places(directory, self.window.place_ids)
        if self._context.run.tags.get(BUSINESS_TAG) != self._subject:
            self._context.instance.add_run_tags(self._context.run.run_id, {BUSINESS_TAG: self._subject})

    def store(self, derived: Derived, **headline: Any) -> Events:
        """A slice, then the checks of its table."""
        yield from self.output(derived, derived.table, derived.rows, **headline)
        yield from self.check(error=derived.error)

    def done(self, message: str, **figures: Any) -> dg.MaterializeResult[None]:
        """For an asset that is no table."""
        self._context.log.info(message)
        return dg.MaterializeResult(metadata=figures)

    def output(
        self, value: object, table: Table, rows: pd.DataFrame, figures: Figures | None = None, **headline: Any
    ) -> Events:
        """Each partition gets its own figures, and the last to be recorded, which the UI shows, gets the headline."""
        context, partitions = self._context, self._context.assets_def.partitions_def
        sample = sample_of(table, rows if len(rows) else table.frame(self._warehouse.select(sample_query(table))))
        headline = {"rows_in_run": len(rows), "sample": sample, **headline}
        context.log.info(f"{table.name}: {len(rows):,} rows{self._span if partitions else ''}.")
        if not partitions:
            yield dg.Output(value, metadata=headline)
            return
        figures = figures or self._row_counts(table, rows)
        take_range_as(self._keys)
        for key in self._keys:
            if of_week := figures.get(split_key(key)):
                context.add_asset_metadata(of_week, partition_key=key)
        *_, last = partitions.subset_with_partition_keys(self._keys).get_partition_keys()
        context.add_asset_metadata(headline, partition_key=last)
        yield dg.Output(value)

    def check(self, found: Mapping[Check, Sequence[Offender]] | None = None, error: str | None = None) -> Events:
        """Then fails with `error`: why some rows are lacking, though the others were worth storing."""
        for check in checks_of(self._context.asset_key.path[-1]):
            offenders = [*(found or {}).get(check, ()), *check.find_offenders(self._warehouse)]
            yield check.result(offenders, self.directory, self.window.place_ids)
        if error:
            raise UserError(error)

    @property
    def _span(self) -> str:
        return f" for {self._subject}, weeks of {self.window.first_week} to {self.window.last_week}"

    def _row_counts(self, table: Table, rows: pd.DataFrame) -> Figures:
        if not table.time_column:
            return {}
        counts = Counter(
            zip(rows["place_id"].tolist(), map(self.window.partition_of, rows["week"].tolist()), strict=True)
        )
        return {each: {"dagster/partition_row_count": counts[each]} for each in map(split_key, self._keys)}
