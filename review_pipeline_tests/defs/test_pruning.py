"""Old runs go, and nothing that Dagster shows of a partition or a check changes."""

import random
from datetime import timedelta

import dagster as dg
import pytest
from dagster._core.storage.partition_status_cache import get_and_update_asset_status_cache_value

from review_pipeline.local import pruning
from review_pipeline.local.instance import instance_folder, open_instance
from review_pipeline_tests.support.homes import QUIET, open_home, write_home

pytestmark = pytest.mark.filterwarnings("ignore::dagster.BetaWarning")
DAYS = dg.StaticPartitionsDefinition(["1", "2", "3", "4"])
CHECK = dg.AssetCheckKey(dg.AssetKey("visits"), "sound")


class Outcome(dg.Config):
    ends: str
    number: int


@dg.asset(
    partitions_def=DAYS,
    backfill_policy=dg.BackfillPolicy.single_run(),
    check_specs=[dg.AssetCheckSpec("sound", asset="visits")],
    output_required=False,
)
def visits(config: Outcome):
    if config.ends == "failing":
        raise dg.Failure()
    if config.ends == "well":
        yield dg.MaterializeResult(metadata={"number": config.number})
    yield dg.AssetCheckResult(passed=config.number % 2 == 0)


@dg.asset
def other():
    pass


JOB = dg.Definitions([visits, other]).resolve_implicit_global_asset_job_def()


def run(instance, first, last, ends="well", number=0):
    tags = {"dagster/asset_partition_range_start": first, "dagster/asset_partition_range_end": last}
    config = QUIET | {"ops": {"visits": {"config": {"ends": ends, "number": number}}}}
    return JOB.execute_in_process(
        config, instance, tags=tags, asset_selection=[visits.key], raise_on_error=False
    ).run_id


def shown(instance):
    instance.wipe_asset_cached_status([visits.key])
    status = get_and_update_asset_status_cache_value(instance, visits.key, DAYS)
    latest = (dg.AssetRecordsFilter(visits.key, asset_partitions=[day]) for day in DAYS.get_partition_keys())
    return (
        status.deserialize_materialized_partition_subsets(DAYS),
        status.deserialize_failed_partition_subsets(DAYS),
        [instance.fetch_materializations(each, limit=1).records for each in latest],
        instance.event_log_storage.get_latest_asset_check_execution_by_key([CHECK]),
    )


def logs(home):
    return {file.stem for file in (instance_folder(home) / "history" / "runs").glob("*-*.db")}


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setattr(pruning, "RUNS_KEPT_FOR", timedelta(seconds=-5))
    return open_home(write_home(tmp_path)).home


@pytest.mark.parametrize("seed", range(2))
def test_pruning_changes_no_colour_figure_or_check(home, seed, caplog):
    seeded = random.Random(seed)
    with open_instance(home) as instance:
        for number in range(12):
            run(instance, *sorted(seeded.choices("1234", k=2)), seeded.choice(["well", "failing", "empty"]), number)
            if seeded.random() < 0.6:
                before = shown(instance)
                pruning.prune_history(home)
                assert shown(instance) == before
        for _ in range(2):
            last = run(instance, "1", "4")
        pruning.prune_history(home)
        assert {each.run_id for each in instance.get_runs()} == logs(home) == {last}
        assert len(instance.fetch_materializations(visits.key, limit=100).records) == 2 * 4
        kept = instance.get_run_by_id(last)
        parent = instance.get_job_snapshot(kept.job_snapshot_id).lineage_snapshot.parent_snapshot_id
        assert instance.has_snapshot(parent) and instance.has_snapshot(kept.execution_plan_snapshot_id)
    assert "Old runs stay" not in caplog.text


def test_a_run_stays_while_it_is_recent_or_a_partition_is_red_from_it(home, monkeypatch):
    with open_instance(home) as instance:
        of_other = JOB.execute_in_process(QUIET, instance, asset_selection=[other.key]).run_id
        old, failed, last = run(instance, "1", "2"), run(instance, "2", "3", "failing"), run(instance, "3", "4")
        with monkeypatch.context() as recent:
            recent.setattr(pruning, "RUNS_KEPT_FOR", timedelta(hours=1))
            pruning.prune_history(home)
        assert logs(home) == {of_other, old, failed, last}
        pruning.prune_history(home)
        assert logs(home) == {of_other, failed, last}
        # Once it is no longer its asset's latest run, it goes, with the snapshot that only it used.
        snapshot = instance.get_run_by_id(of_other).job_snapshot_id
        JOB.execute_in_process(QUIET, instance, asset_selection=[other.key])
        instance.delete_run(instance.get_runs(limit=1)[0].run_id)
        run(instance, "1", "1")
        pruning.prune_history(home)
        assert of_other not in logs(home) and not instance.has_snapshot(snapshot)


def test_an_instance_that_the_user_configured_is_never_pruned(home):
    with open_instance(home) as instance:
        made = {run(instance, "1", "4") for _ in range(2)}
    pruning.prune_history(open_home(write_home(home.root, dagster_home="data/dagster")).home)
    assert logs(home) == made
