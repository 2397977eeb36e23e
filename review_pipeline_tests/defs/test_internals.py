"""A patch release of Dagster may change its private API. That must neither break our import nor go unsaid."""

import re
import socket
from dataclasses import replace
from pathlib import Path

import dagster as dg
import pytest

import review_pipeline
from review_pipeline.access.accounts import Accounts
from review_pipeline.common.errors import UserError
from review_pipeline.config.home import Home
from review_pipeline.defs.internals import features
from review_pipeline.local.instance import open_instance
from review_pipeline.local.webserver import serve_dagster
from review_pipeline_tests.support.homes import cli, query, write_home


def test_only_the_internals_name_dagsters_private_modules_and_nothing_loads_them_unchecked():
    package = Path(review_pipeline.__file__).parent
    sources = {file.relative_to(package).as_posix(): file.read_text("utf-8") for file in package.rglob("*.py")}

    def files_with(pattern):
        return {name for name, text in sources.items() if re.search(pattern, text, re.MULTILINE)}

    naming = files_with(r"\b(dagster\w*|dg)(\.\w+)*\._[a-z]|dagster_(webserver|shared|graphql)\b")
    assert {name.rpartition("/")[0] for name in naming} == {"defs/internals"}
    assert files_with(r"^from dagster\w*\.") == {"defs/internals/event_log.py", "defs/internals/databases.py"}
    assert files_with(r"import .*(event_log|databases)|internals\.(event_log|databases)") == {
        "defs/internals/event_log.py"
    }


def test_the_pinned_dagster_has_all_that_we_rely_on():
    """After raising the pin, read what changed in Dagster, run all tests, and update `features.py`."""
    assert features.warnings_for(features.ALL) == [], features.storage_digest()


@pytest.mark.parametrize(
    ("feature", "name", "value"),
    [
        (features.IN_PROCESS, "dagster._core.execution.execute_in_process.core_execute_in_process", lambda job: None),
        (features.BULK_METADATA, "dagster._core.execution.context.system.StepExecutionContext", object),
        (features.TICKS, "dagster._core.scheduler.instigation.TickStatus", object),
        (features.STORAGES, "review_pipeline.defs.internals.features._TESTED_STORAGE_DIGEST", "of other code"),
    ],
)
def test_a_change_is_found(monkeypatch, feature, name, value):
    monkeypatch.setattr(name, value)
    assert not replace(feature).is_usable


@pytest.mark.round_of("report")
def test_without_any_of_it_a_run_goes_on_in_the_same_history_and_says_so(tmp_path, outscraper, monkeypatch):
    outscraper.add_place("A", 5)
    home = Home(write_home(tmp_path, "A", outscraper, weeks=1))
    with open_instance(home) as instance:
        instance.report_runless_asset_event(dg.AssetMaterialization("earlier"))
    for feature in features.ALL:
        monkeypatch.setattr(feature, "is_usable", False)

    said = cli(tmp_path, "run").stderr
    assert all(feature.without in said for feature in features.OF_RUNS)
    assert query(tmp_path, "select count(*) from reviews_local") == [(5,)]
    with open_instance(home) as instance:
        assert type(instance.event_log_storage).__name__ == "SqliteEventLogStorage"
        assert instance.get_latest_materialization_event(dg.AssetKey("earlier"))
        records = instance.fetch_materializations(dg.AssetKey("raw_pulls"), limit=10).records
        assert sum(each.asset_materialization.metadata["reviews_billed"].value for each in records) == 5
        assert features.STORAGES.warning in [each.user_message for each in instance.all_logs(records[0].run_id)]
    assert features.WEB_SERVER.without in cli(tmp_path, "doctor").stdout
    with socket.create_server(("127.0.0.1", 0)) as listener, pytest.raises(UserError, match="are not served"):
        serve_dagster(home, Accounts(home), tmp_path / "workspace.yaml", listener)
