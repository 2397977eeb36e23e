import os

import pytest

from review_pipeline.local.instance import open_instance
from review_pipeline_tests.support import daemon
from review_pipeline_tests.support.homes import cli, open_home, query, start_cli, write_home


@pytest.mark.skipif(os.name == "nt", reason="Needs process groups.")
def test_a_missed_tick_a_backfill_and_the_cli_race_and_each_place_is_bought_once(tmp_path, outscraper):
    place_ids = [f"P{number}" for number in range(10)]
    for place_id in place_ids:
        outscraper.add_place(place_id, 30)
    workspace = open_home(write_home(tmp_path, place_ids, outscraper, weeks=4))
    weeks = workspace.calendar.weeks(workspace.calendar.first_week, workspace.calendar.week_of(workspace.clock()))
    port = daemon.free_port()
    with open_instance(workspace.home) as instance, (tmp_path / "ui.log").open("w") as log:
        daemon.sleep_through_friday(instance, "review_pipeline.definitions")
        with daemon.stopped_afterwards(start_cli(tmp_path, "ui", "--port", port, stdout=log, start_new_session=True)):
            daemon.wait_for_graph(port)
            backfill_id = daemon.launch_backfill(port, place_ids, weeks[-4:])
            cli(tmp_path, "run", *place_ids[-3:])
            assert "already running" in cli(tmp_path, "ui", fails=True).stderr
            daemon.wait_until_settled(instance, backfill_id, len(place_ids))
    assert sorted(request["query"] for request in outscraper.purchases) == place_ids
    assert query(tmp_path, "select count(*), count(distinct version_id) from parsed_reviews") == [(300, 300)]
    assert (tmp_path / "reports" / "index.html").exists()
