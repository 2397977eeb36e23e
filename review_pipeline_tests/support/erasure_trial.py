"""Kills `forget`, lets the next command finish it, and compares the home with one that was left undisturbed."""

import shutil
import signal
from datetime import timedelta
from functools import cached_property, partial

from review_pipeline.queries.erasures import erasure_note
from review_pipeline.warehouse import tables
from review_pipeline_tests.support.byte_search import files_holding
from review_pipeline_tests.support.erased_person import NOW, REVIEW_ID, SECRETS, START, hers
from review_pipeline_tests.support.forks import Forked
from review_pipeline_tests.support.homes import Clock, contents, open_home, query, rounds_of, write_home
from review_pipeline_tests.support.kill_points import Repeats, give
from review_pipeline_tests.support.moments import die_at, moments_in

COMMAND = ("forget", "E", REVIEW_ID, "--yes")
_EVENTS = "select version_id, pull_id, kind from review_events order by all"


def _prepare(moment, short_round):
    if short_round:
        rounds_of(*short_round).start()
    die_at(moment)


class ErasureTrial:
    """Each try starts from the same home and drive, at the same paths, since a moved home starts a new backup."""

    def __init__(self, folder, outscraper, short_round=()):
        self._short_round = short_round
        self._outscraper, self._saved, self._both = outscraper, folder / "saved", folder / "both"
        self._home, drive = self._both / "home", self._both / "drive"
        outscraper.add_place("E", 12, NOW - timedelta(days=8)).append(hers("E"))
        write_home(self._home, "E", outscraper, start_date=START, backup_folder=str(drive))
        drive.mkdir()
        give(self._home, ["run"], minutes=-7 * 24 * 60)
        for command in (["case", "open", "E", "--report", REVIEW_ID, "--reason", "spam"], ["run"]):
            give(self._home, command)
        give(self._home, ["export", "reviews_local", "--format", "csv"])
        shutil.copytree(self._both, self._saved)
        self._expected, self._purchase_count = self._outcome(), len(outscraper.purchases)

    @cached_property
    def moments(self):
        code, output = self._fork(None)
        assert code == 0, output
        return moments_in(output)

    def kill_and_recover(self, moment):
        code, output = self._fork(moment)
        assert code == -signal.SIGKILL, output
        opened = open_home(self._home, Clock(NOW))
        has_begun = bool(opened.archive.names("erasures"))
        assert not has_begun or erasure_note(opened.home, opened.archive) or not files_holding(SECRETS, self._both)
        give(self._home, ["run", "--offline", "--no-verify"] if has_begun and moment[1] % 2 else COMMAND, minutes=1)
        assert not (found := files_holding(SECRETS, self._both)), (moment, found)
        assert not erasure_note(opened.home, opened.archive)
        assert len(opened.archive.names("erasures")) == 1
        assert self._outcome() == self._expected
        assert len(self._outscraper.purchases) == self._purchase_count
        assert opened.mirror.reconcile(verify=True) == []
        return Repeats()

    def _fork(self, moment):
        shutil.rmtree(self._both)
        shutil.copytree(self._saved, self._both)
        return Forked(
            self._home, *COMMAND, clock=Clock(NOW), prepare=partial(_prepare, moment, self._short_round)
        ).wait()

    def _outcome(self):
        (rows,) = contents(self._home, [tables.PARSED_REVIEWS]).values()
        others = [row for row in rows if row["review_id"].startswith("ChZEr")]
        return others, len(rows), query(self._home, _EVENTS), query(self._home, "select case_id, status from cases")
