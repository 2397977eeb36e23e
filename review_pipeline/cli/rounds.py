"""What the commands that run a round have in common: exclusive use of the home, and the closing summary."""

import gc
from collections.abc import Collection, Iterator
from contextlib import contextmanager

import click

from review_pipeline.archive.mirror import Mirror
from review_pipeline.cli.terminal import exit_on, progress_bars, say, warn
from review_pipeline.defs.runs import COMMAND_LOCK
from review_pipeline.home import Home
from review_pipeline.local.rest import Beginning, begin_rest, end_rest
from review_pipeline.local.rounds import Troubles
from review_pipeline.outputs.formats import counted, health_line
from review_pipeline.queries.directory import label
from review_pipeline.queries.health import DAMAGE
from review_pipeline.queries.next_due import next_due_at
from review_pipeline.queries.status import read_status
from review_pipeline.services import open_mirror


@contextmanager
def working_in(home: Home) -> Iterator[Mirror]:
    gc.set_threshold(50_000)  # A round makes millions of small objects, and hardly any cycles.
    mirror = open_mirror(home)
    if mirror.archive.locks.is_held(COMMAND_LOCK):
        click.echo("Waiting for another review-pipeline command in this home to finish.", err=True)
    with mirror.archive.locks.hold(COMMAND_LOCK), progress_bars():
        end_rest(home)
        yield mirror


def finish(
    home: Home,
    mirror: Mirror,
    troubles: Troubles,
    place_ids: Collection[str] | None = None,
    beginning: Beginning | None = None,
) -> None:
    """With the `beginning` of a round of every place, the home rests until something is due."""
    status = read_status(home, mirror)
    places = [place for place in status.places if place_ids is None or place.place_id in place_ids]
    troubles.errors += (place.health.problem for place in places if place.health.cause == DAMAGE)
    told, zone = "\n".join([*troubles.errors, *troubles.warnings]), home.settings.calendar.zone
    unwell = {
        f"{label(place.name, place.place_id)}: {health_line(place.health, zone)}": place.health.problem
        for place in places
        if place.role != "imported" and not place.health.is_fine
    }
    warn([*troubles.warnings, *(line for line, problem in unwell.items() if problem not in told)])
    if beginning and not troubles.errors:
        begin_rest(home, beginning, next_due_at(home, mirror.archive, status, beginning.at), list(unwell))
    review_count = sum(place.live_count + place.missing_count + place.removed_count for place in places)
    say(
        f"{counted(len(places), 'place')}, {counted(review_count, 'review')}: "
        f"{sum(place.scored_count for place in places):,} scored, "
        f"{sum(place.missing_count for place in places):,} missing, "
        f"{sum(place.removed_count for place in places):,} no longer shown."
    )
    if (report := home.reports / "index.html").exists():
        say(f"Report: {report}")
    exit_on(troubles.errors)
