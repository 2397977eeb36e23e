"""Erases a reviewer on the Snowflake stand-in, with Cortex, and searches every table. It is too slow for the suite.

python -m benchmarks.erasure_on_snowflake
"""

import tempfile
from datetime import timedelta
from pathlib import Path

from review_pipeline.sources.outscraper import client
from review_pipeline.warehouse import tables
from review_pipeline.warehouse.snowflake import session
from review_pipeline_tests.support.byte_search import files_holding, words_in
from review_pipeline_tests.support.erased_person import NOW, REVIEW_ID, SECRETS, START, hers
from review_pipeline_tests.support.fake_outscraper import FakeOutscraper
from review_pipeline_tests.support.fake_snowflake import FakeSnowflake
from review_pipeline_tests.support.homes import Clock, open_home, rounds_of, write_home
from review_pipeline_tests.support.kill_points import give

TEXT = "The staff were rude about my marmalade, and the wait was awful. A terrible xylophone played."


def holders(home):
    warehouse = open_home(home, Clock()).warehouse
    held = [table.name for table in tables.STORED if words_in(repr(warehouse.read_rows(table)).encode(), SECRETS)]
    return held + sorted({path.relative_to(home).as_posix()[:19] for path in files_holding(SECRETS, home)})


def main(home, outscraper, snowflake):
    outscraper.add_place("A", 8, NOW - timedelta(hours=5)).append(hers(text=TEXT))
    write_home(home, "A", outscraper, start_date=START)
    give(home, ["run"])  # This leaves a DuckDB file behind.
    write_home(home, "A", start_date=START, scorer="cortex", warehouse="snowflake")
    with (home / ".env").open("a") as variables:
        variables.writelines(f"{name}='{value}'\n" for name, value in snowflake.environment().items())
    give(home, ["run", "--offline"])
    print("Before:", *(before := holders(home)))
    assert {"cortex_answers", "text_results", "raw_pulls", "data/archive/cortex", "data/reviews.duckdb"} <= set(before)
    snowflake.is_down, asked = True, len(snowflake.cortex.calls)
    print(output := give(home, ["forget", "A", REVIEW_ID, "--yes"], fails=True).output)
    assert ": unfinished." in output
    snowflake.is_down = False
    print(output := give(home, ["forget", "A", REVIEW_ID, "--yes"]).output)
    assert ": erased." in output
    assert (holders(home), len(snowflake.cortex.calls)) == ([], asked)
    give(home, ["run", "--full"], minutes=5)
    assert holders(home) == []
    assert not snowflake.cortex.inputs("AI_SENTIMENT")[len(set(snowflake.cortex.inputs("AI_SENTIMENT"))) :]
    print(f"Nothing is left. The next round asked Cortex {len(snowflake.cortex.calls) - asked} questions.")


if __name__ == "__main__":
    client.FIRST_PAUSE_SECONDS, session.RETRY_WAITS_SECONDS = 0.01, (0.01, 0.01)
    with (
        tempfile.TemporaryDirectory() as folder,
        FakeOutscraper() as fake_outscraper,
        FakeSnowflake() as fake_snowflake,
        rounds_of("place_insights", "key_phrases", "archive_records", "parquet_copy"),
    ):
        main(Path(folder), fake_outscraper, fake_snowflake)
