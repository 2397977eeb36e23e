"""A run keeps the DuckDB file between statements, and takes turns with whoever waits for it."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier
from unittest import mock

import duckdb

from review_pipeline.warehouse import duckdb_lock
from review_pipeline.warehouse.duckdb_warehouse import DuckDBWarehouse
from review_pipeline.warehouse.tables import PLACE_GROUPS


def of_another_process(path):
    with mock.patch.object(duckdb_lock, "_shared", {}):
        return DuckDBWarehouse(path)


def add(warehouse, place_id):
    warehouse.insert_missing(PLACE_GROUPS, PLACE_GROUPS.frame([{"place_id": place_id, "group_name": "all"}]))


def test_a_run_that_is_busy_elsewhere_gives_way_and_then_sees_what_was_written(tmp_path, monkeypatch):
    monkeypatch.setattr(duckdb_lock, "_IDLE_SECONDS", 1e9)
    run, other = DuckDBWarehouse(tmp_path / "r.duckdb"), of_another_process(tmp_path / "r.duckdb")
    with ThreadPoolExecutor(1) as pool, run.at_work():
        add(run, "A")
        pool.submit(add, other, "B").result(timeout=60)
        assert run.select("SELECT COUNT(*) AS n FROM place_groups") == [{"n": 2}]
        assert len(run.query("FROM place_groups")) == 2
        add(run, "C")
    with duckdb.connect(tmp_path / "r.duckdb", read_only=True) as outsider:
        assert outsider.sql("SELECT COUNT(*) FROM place_groups").fetchall() == [(3,)]


def test_a_run_that_never_pauses_gives_way_when_its_turn_is_over(tmp_path, monkeypatch):
    monkeypatch.setattr(duckdb_lock, "_PAUSE_SECONDS", 1e6)
    monkeypatch.setattr(duckdb_lock, "_TURN_SECONDS", 0.05)
    run, other = DuckDBWarehouse(tmp_path / "r.duckdb"), of_another_process(tmp_path / "r.duckdb")
    with ThreadPoolExecutor(1) as pool, run.at_work():
        add(run, "A")
        pool.submit(add, other, "B")
        assert any(len(run.read_rows(PLACE_GROUPS)) == 2 for _ in range(50_000))


def test_requests_at_once_share_one_turn(tmp_path, monkeypatch):
    monkeypatch.setattr(duckdb_lock, "_IDLE_SECONDS", 1e9)
    monkeypatch.setattr(duckdb_lock, "make_log_folders", attached := mock.Mock())
    together = Barrier(5)

    def request(name):
        warehouse = DuckDBWarehouse(tmp_path / "r.duckdb")
        with warehouse.at_work():
            add(warehouse, name)
            together.wait(60)
            return len(warehouse.read_rows(PLACE_GROUPS))

    with ThreadPoolExecutor(5) as pool:
        assert list(pool.map(request, "ABCDE")) == [5] * 5
    assert attached.call_count == 1
    duckdb.connect(tmp_path / "r.duckdb").close()  # The last to leave let go of it.


def test_runs_side_by_side_lose_no_write(tmp_path):
    warehouses = [of_another_process(tmp_path / "r.duckdb") for _ in "ABC"]

    def work(name, warehouse):
        with warehouse.at_work():
            for number in range(5):
                add(warehouse, f"{name}{number}")

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(work, "ABC", warehouses))
    assert len(DuckDBWarehouse(tmp_path / "r.duckdb").read(PLACE_GROUPS)) == 15
