"""What the commands that run a round have in common: exclusive use of the home, and the closing summary."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

import click

from review_pipeline.actions.idle_marker import Beginning, clear_idle_marker, mark_idle
from review_pipeline.archive.backup_location import awaited_folder
from review_pipeline.archive.locks import COMMAND_LOCK
from review_pipeline.archive.mirror import Mirror
from review_pipeline.archive.opening import open_archive, open_mirror
from review_pipeline.archive.store import Archive
from review_pipeline.cli.terminal import exit_on, progress_bars, say, warn
from review_pipeline.common.problems import Problem, find_problem
from review_pipeline.common.progress import report_event, watcher
from review_pipeline.config.home import Home
from review_pipeline.local.rounds import Troubles
from review_pipeline.outputs.formats import counted, counted_places, health_line
from review_pipeline.queries.backup import backup_note
from review_pipeline.queries.brand import logo_problems
from review_pipeline.queries.directory import problem_at
from review_pipeline.queries.health import DAMAGE
from review_pipeline.queries.next_due import next_due_at
from review_pipeline.queries.status import PlaceStatus, Status


@contextmanager
def working_in(home: Home) -> Iterator[Mirror]:
    mirror = open_mirror(home)
    if mirror.archive.locks.is_held(COMMAND_LOCK):
        click.echo("Waiting for another review-pipeline command in this home to finish.", err=True)
    with mirror.archive.locks.hold(COMMAND_LOCK), progress_bars():
        clear_idle_marker(home.cache)
        yield mirror


def mark_idle_if_nothing_failed(
    home: Home, archive: Archive, status: Status, troubles: Troubles, beginning: Beginning
) -> None:
    """Writes the idle marker. Call it after a round of every place, before another command can begin."""
    if not troubles.errors and not any(place.health.cause == DAMAGE for place in status.places):
        until = next_due_at(home, archive, status, beginning.at)
        warnings = [*_unwell(home, status.places), *filter(None, [backup_note(home, archive)]), *logo_problems(home)]
        mark_idle(home, beginning, until, warnings, awaited_folder(home))


def finish(home: Home, status: Status, troubles: Troubles, place_ids: Collection[str] | None = None) -> None:
    places = [place for place in status.places if place_ids is None or place.place_id in place_ids]
    troubles.errors += (place.health.problem for place in places if place.health.cause == DAMAGE)
    found = (find_problem(each, Problem.AT_PLACE) for each in (*troubles.errors, *troubles.warnings))
    reported = {(each.values["place_id"], each.values["problem"]) for each in found if each}
    unreported = [p for p in places if p.health.cause != DAMAGE and (p.place_id, p.health.problem) not in reported]
    warn([*troubles.warnings, *_unwell(home, unreported), *logo_problems(home)])
    if not watcher.get(None):  # The app shows the note itself, for as long as it is true.
        warn(filter(None, [backup_note(home, open_archive(home))]))
    missing, removed = sum(place.missing_count for place in places), sum(place.removed_count for place in places)
    review_count = sum(place.live_count for place in places) + missing + removed
    report_event(
        "on_record",
        places=len({place.business_id for place in places}),
        reviews=review_count,
        missing=missing,
        removed=removed,
    )
    say(
        f"{counted_places([place.place_id for place in places])}, {counted(review_count, 'review')}: "
        f"{sum(place.scored_count for place in places):,} scored, {missing:,} missing, {removed:,} no longer shown."
    )
    if home.report_file.exists():
        say(f"Report: {home.report_file}")
    exit_on(troubles.errors)


def _unwell(home: Home, places: Sequence[PlaceStatus]) -> list[str]:
    """A line for each tracked place that is not fine."""
    zone = home.settings.calendar.zone
    return [
        problem_at(place.name, place.place_id, health_line(place.health, zone))
        for place in places
        if place.role != "imported" and not place.health.is_fine
    ]
