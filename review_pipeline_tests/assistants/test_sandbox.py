"""The limits of a query."""

import subprocess

import duckdb
import pyarrow as pa
import pytest

from review_pipeline.common.errors import UserError
from review_pipeline.warehouse import duckdb_sandbox
from review_pipeline.warehouse.duckdb_sandbox import QueryFailed, Request, run_in_sandbox, run_sealed

NUMBERS = {"numbers": pa.table({"n": [3, 1, 2]})}


def request(sql):
    return Request(sql, NUMBERS, 0, 10, 200)


@pytest.mark.parametrize(
    ("sql", "words"),
    [
        ("FROM read_text('{folder}/secret.csv')", "disabled"),
        ("FROM '{folder}/secret.csv'", "disabled|does not exist"),
        ("FROM glob('{folder}/*')", "disabled"),
        ("EXPLAIN ANALYZE COPY numbers TO '{folder}/copy.csv'", "disabled"),
        ("EXPLAIN ANALYZE SET enable_external_access = true", "locked|syntax"),
        ("ATTACH '{folder}/other.duckdb'", "read-only statement"),
        ("SELECT 1; SELECT 2", "read-only statement"),
        ("DELETE FROM numbers", "read-only statement"),
        ("FROM rows", "does not exist"),  # A variable of the code that runs it.
        ("SELECT " + "n, " * 60 + "n FROM numbers", "at most 60 columns"),
    ],
)
def test_what_is_refused(tmp_path, sql, words):
    (tmp_path / "secret.csv").write_text("a\n1")
    with pytest.raises(QueryFailed, match=words):
        run_sealed(request(sql.format(folder=tmp_path)))
    assert [path.name for path in tmp_path.iterdir()] == ["secret.csv"]


def test_a_page_holds_plain_values_of_bounded_length():
    sql = """SELECT n, n / 2, 'nan'::DOUBLE, 'infinity'::DATE, [n], repeat('x', 999), n FROM numbers
        WHERE 'é;' > '' ORDER BY n; -- The end."""
    assert run_sealed(Request(sql, NUMBERS, 1, 1, 8)).rows == [[2, 1.0, None, "infinity", "[2]", "x" * 8, 2]]


def test_a_query_that_outgrows_duckdbs_own_limit_is_stopped(monkeypatch):
    monkeypatch.setattr(duckdb_sandbox, "MAX_MEGABYTES", 300)
    with pytest.raises(UserError, match="needed over 300 MB"):
        run_in_sandbox(request("SELECT md5(repeat('x', 600000000 + n)) FROM numbers"))


def test_a_slow_query_blocks_no_writer_and_is_stopped(assistant, demo, monkeypatch):
    run, written = subprocess.run, []

    def run_after_a_write(*arguments, **options):
        """Another program takes none of our locks, and gets no file that is still attached."""
        with duckdb.connect(demo / "data/reviews.duckdb") as other_program:
            written.append(other_program.execute("DELETE FROM places WHERE FALSE"))
        assert not any("KEY" in name for name in options["env"])
        return run(*arguments, **options)

    monkeypatch.setenv("OUTSCRAPER_API_KEY", "secret")
    monkeypatch.setattr(duckdb_sandbox, "MAX_SECONDS", 0.3)
    monkeypatch.setattr(subprocess, "run", run_after_a_write)
    slow = "SELECT sum(hash(range)) FROM places, range(1000000000000)"
    assert "took over 0.3 seconds" in assistant.refusal("run_sql", query=slow)
    assert written
