"""The fewest runs that bring the tables up to date, and each partition's colour in line with them."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from itertools import groupby

import dagster as dg

from review_pipeline.actions.outages import mark_outages
from review_pipeline.archive.mirror import Mirror
from review_pipeline.archive.pulls import known_places
from review_pipeline.archive.user_actions import USER_ACTIONS_FOLDER
from review_pipeline.defs.assets import build_assets
from review_pipeline.defs.automation.status import record_whether_stopped
from review_pipeline.defs.layout import Layout
from review_pipeline.defs.partitions import partition_key, range_tags
from review_pipeline.defs.runs import BUSINESS_TAG, CATCH_UP_TAG, PIPELINE_JOB, REPORT_JOB, name_places
from review_pipeline.defs.short_round import ACTIONS_TAG, EARLIER_ACTIONS_TAG, actions_tag
from review_pipeline.derive.fingerprints import fingerprint
from review_pipeline.derive.staleness import PlaceState, examine_places
from review_pipeline.queries.brand import group_brand
from review_pipeline.queries.directory import Directory
from review_pipeline.queries.health import read_health
from review_pipeline.text.lists.presets import with_preset_lists
from review_pipeline.text.reader import TextReader

PLACES_PER_RUN = 10
# Starting a run costs about as much as recording this many partitions that did not change.
_PARTITIONS_WORTH_A_RUN = 30
_OF_HISTORY = ("parsed_reviews", "review_status", "review_events", "place_snapshots", "places", "reviews_local")
WEEKLY_ASSETS = ("raw_pulls", *_OF_HISTORY, "keyword_mentions", "review_sentiment", "review_aspects", "mention_labels")
_OTHER_INPUTS_TAG = "review_pipeline/other_inputs"  # On a round: all that it started from, besides users' actions.
# What must run along with an asset whose table is out of date.
_FOLLOWERS = {"raw_pulls": WEEKLY_ASSETS, "parsed_reviews": WEEKLY_ASSETS, "keyword_mentions": ("mention_labels",)}


@dataclass(frozen=True)
class Work:
    place_ids: tuple[str, ...]
    first_week: date
    last_week: date
    assets: frozenset[str]

    @property
    def partition_count(self) -> int:
        return len(self.place_ids) * ((self.last_week - self.first_week).days // 7 + 1)


def batches(place_ids: Sequence[str], only: Container[str]) -> Iterator[Sequence[str]]:
    """Splits the wanted places into small groups of neighbours, which bound a run's memory."""
    for is_wanted, group in groupby(place_ids, key=only.__contains__):
        neighbours = list(group) if is_wanted else []
        yield from (neighbours[start : start + PLACES_PER_RUN] for start in range(0, len(neighbours), PLACES_PER_RUN))


@dataclass(frozen=True)
class CatchUp:
    """Plans the runs of one pass over the places. It reads Dagster's partitions once, so make one for each pass."""

    layout: Layout
    instance: dg.DagsterInstance
    mirror: Mirror
    reader: TextReader

    def find_work(self, place_ids: Sequence[str]) -> list[Work]:
        """The runs that these places need. A run covers a range, so only neighbours in `place_ids` share one."""
        mark_outages(self.layout.home, self.mirror.archive, place_ids)
        runs: list[Work] = []
        follows_a_run = False
        for state in examine_places(self.layout.home, self.mirror, self.reader, place_ids):
            work = self._work_for(state)
            if work and follows_a_run and (merged := _merge(runs[-1], work)):
                runs[-1] = merged
            elif work:
                runs.append(work)
            follows_a_run = work is not None
        return runs

    def request(self, work: Work, *, collect: bool = False) -> dg.RunRequest:
        """The request for one run of the weekly assets, with buying off."""
        step = self.layout.key("raw_pulls").to_python_identifier()
        config = {"ops": {step: {"config": {"buy": False, "collect": collect}}}}
        return dg.RunRequest(
            job_name=PIPELINE_JOB,
            asset_selection=self.layout.keys(*sorted(work.assets)),
            tags=range_tags(work.place_ids, work.first_week, work.last_week)
            | {BUSINESS_TAG: name_places(self.directory, work.place_ids), CATCH_UP_TAG: "true"},
            run_config=config if "raw_pulls" in work.assets else None,
        )

    def report_request(self, *, is_healthy: bool) -> dg.RunRequest:
        """The round: all of it, or only what depends on users' actions if nothing else has changed since the last.

        A round in which work failed sends no heartbeat.
        """
        assets, home, archive = build_assets(self.layout), self.layout.home, self.mirror.archive
        selection: dg.AssetSelection = dg.AssetSelection.assets(*(each for each in assets if not each.partitions_def))
        lists = (*with_preset_lists(home.keywords_file, home.aspects_file), home.people_file)
        record_whether_stopped(home, self.instance)
        tags = {
            ACTIONS_TAG: actions_tag(archive.names(USER_ACTIONS_FOLDER)),
            _OTHER_INPUTS_TAG: fingerprint(
                home.settings.model_dump(),
                # An edit that was undone may have had the report written in between.
                home.settings_file.exists() and home.settings_file.stat().st_mtime,
                [file.exists() and file.read_bytes() for file in lists],
                [group_brand(home, name).digest for name in (None, *home.settings.groups)],
                home.clock().astimezone(home.settings.calendar.zone).date(),
                self.mirror.warehouse.identity,
                [asset.code_versions_by_key for asset in assets],
                # Every page shows its place's health, which changes with the time and the schedule too.
                read_health(home, archive, known_places(home.settings, archive), keep=True),
            ),
        }
        if earlier := self._round_before_actions(tags):
            tags[EARLIER_ACTIONS_TAG] = earlier.tags[ACTIONS_TAG]
            # Health is worked out from the time too, so no round goes without it.
            selection &= dg.AssetSelection.assets(*self.layout.keys("user_actions", "place_health")).downstream()
        if not is_healthy:
            selection -= dg.AssetSelection.assets(self.layout.key("heartbeat"))
        keys = sorted(selection.resolve(assets))
        return dg.RunRequest(job_name=REPORT_JOB, asset_selection=keys, tags=tags)

    def _round_before_actions(self, tags: Mapping[str, str]) -> dg.DagsterRun | None:
        """The latest run, if it is a round that succeeded and only users' actions have changed since.

        Any other run may have changed a table, and one that repeats another may have done only a part.
        """
        for run in self.instance.get_runs(limit=1):
            if run.is_success and not run.parent_run_id and run.tags.get(_OTHER_INPUTS_TAG) == tags[_OTHER_INPUTS_TAG]:
                return run if run.tags[ACTIONS_TAG] != tags[ACTIONS_TAG] else None
        return None

    @cached_property
    def directory(self) -> Directory:
        return Directory.read(self.layout.home.settings, self.mirror.warehouse)

    @cached_property
    def _green(self) -> dict[str, set[str]]:
        """Each asset's partitions that were materialized, less those where a later run failed."""
        green = {name: set(self.instance.get_materialized_partitions(self.layout.key(name))) for name in WEEKLY_ASSETS}
        if self.instance.get_run_ids(dg.RunsFilter(statuses=[dg.DagsterRunStatus.FAILURE]), limit=1):
            for name, keys in green.items():
                statuses = self.instance.get_status_by_partition(self.layout.key(name), [*keys], self.layout.partitions)
                keys -= {key for key, status in (statuses or {}).items() if status is dg.AssetPartitionStatus.FAILED}
        return green

    def _work_for(self, state: PlaceState) -> Work | None:
        due = {name: set(weeks) for name, weeks in state.stale.items()}
        keys = {week: partition_key(state.place_id, week) for week in state.covered}
        for name, done in self._green.items():
            if blank := {week for week, key in keys.items() if key not in done}:
                due[name] = due.get(name, set()) | blank
        if not due:
            return None
        weeks = set().union(*due.values())
        assets = frozenset(due).union(*(_FOLLOWERS.get(name, ()) for name in due))
        return Work((state.place_id,), min(weeks), max(weeks), assets)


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
