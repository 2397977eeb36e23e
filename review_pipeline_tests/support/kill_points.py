"""Kills `run` with SIGKILL at its Nth risky moment, runs again, and compares with an undisturbed run.

As a program, this is the command line with a counter around each purchase, archive write and warehouse write.
"""

import functools
import itertools
import os
import shutil
import signal
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

from review_pipeline.cli.main import main
from review_pipeline.sources.outscraper.client import OutscraperClient
from review_pipeline.warehouse import duckdb_warehouse, tables
from review_pipeline.warehouse.schema import Table
from review_pipeline_tests.support.fake_outscraper import review
from review_pipeline_tests.support.homes import (
    Clock,
    cli,
    contents,
    open_home,
    pull,
    query,
    refresh_tables,
    start_cli,
    write_home,
)

_COMPARED = (tables.PARSED_REVIEWS, tables.REVIEWS_LOCAL, tables.KEYWORD_MENTIONS, tables.KEY_PHRASES)


def outcome(home):
    """All but pull ids and times, which differ between any two runs."""
    events = query(home, "select place_id, review_id, kind from review_events order by all")
    return contents(home, _COMPARED) | {"events": events}


def pull_files(home):
    return {path: path.read_bytes() for path in (home / "data" / "archive").rglob("*.pull")}


class Scenario:
    """A was pulled last week and has since gained, lost and changed reviews; B has never been pulled."""

    def __init__(self, folder, outscraper):
        self.folder, self.outscraper = folder, outscraper
        now = datetime.now(UTC).replace(microsecond=0)
        reviews = outscraper.add_place("A", 40, now - timedelta(days=8))
        outscraper.add_place("B", 25)
        self.start = write_home(folder / "start", "AB", outscraper, weeks=2, concurrent_pulls=1)
        last_week = open_home(self.start, Clock(now - timedelta(days=7)))
        pull(last_week, "A")
        refresh_tables(last_week)
        del reviews[20]
        reviews[3] |= {"review_rating": 1, "review_timestamp": int(now.timestamp()) - 9000}
        reviews += [review("A", 100 + n, now - timedelta(hours=4 + n), text="Kind staff.") for n in range(12)]

        undisturbed = self.new_home("undisturbed")
        output = self._run(undisturbed, 0)
        self.moments = [line.split(maxsplit=1)[1] for line in output.splitlines() if line.startswith("moment ")]
        self.purchase_count = len(outscraper.purchases)
        self.expected = outcome(undisturbed)

    def new_home(self, name):
        self.outscraper.purchases.clear()
        self.outscraper.billed.clear()
        return Path(shutil.copytree(self.start, self.folder / name))

    def kill_and_recover(self, point):
        """Returns how many requests were bought again because their id had not reached the disk."""
        home = self.new_home(f"killed-{point}")
        self._run(home, point)
        archived = pull_files(home)
        orders = list((home / "data" / "archive").rglob("*.accepted"))
        unrecorded = len(self.outscraper.purchases) - (len(orders) - 1)  # Less last week's.
        cli(home, "run")
        assert outcome(home) == self.expected
        assert archived.items() <= pull_files(home).items()
        # A lost answer is followed by a small page, and then by the rest.
        assert unrecorded <= len(self.outscraper.purchases) - self.purchase_count <= 2 * unrecorded
        billed = self.outscraper.billed.total() * 0.003
        assert billed - 1e-9 <= open_home(home).budget.spent_usd() < billed + 0.5
        shutil.rmtree(home)
        return unrecorded

    def _run(self, home, point):
        process = start_cli(home, "run", module=__name__, env={"KILL_AT": str(point)})
        output, _ = process.communicate(timeout=300)
        assert process.returncode == (-signal.SIGKILL if point else 0), output
        return output


def _arm(kill_at):
    counter = itertools.count(1)

    def moment(name):
        print(f"moment {name}", file=sys.stderr, flush=True)
        if next(counter) == kill_at:
            os.kill(os.getpid(), signal.SIGKILL)

    def surround(owner, attribute, name):
        original = getattr(owner, attribute)

        @functools.wraps(original)
        def surrounded(*arguments, **options):
            moment(f"before {name}")
            result = original(*arguments, **options)
            moment(f"after {name}")
            return result

        setattr(owner, attribute, surrounded)

    surround(OutscraperClient, "order", "a purchase")
    surround(OutscraperClient, "collect", "collecting")
    surround(Path, "replace", "a file takes its name")
    surround(duckdb_warehouse.DuckDBWarehouse, "replace", "a transaction")
    surround(Table, "arrow", "the rows of an open write")  # Called between the delete and the insert.


if __name__ == "__main__":
    _arm(int(os.environ["KILL_AT"]))
    main()
