"""What `run`, `import` and `demo` have in common: exclusive use of the home, and the closing summary."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

import click

from review_pipeline.archive.budget import Budget
from review_pipeline.archive.mirror import Mirror
from review_pipeline.cli.terminal import exit_on, progress_bars, say, warn
from review_pipeline.defs.runs import COMMAND_LOCK
from review_pipeline.home import Home
from review_pipeline.local.rounds import Troubles
from review_pipeline.outputs.formats import counted
from review_pipeline.queries.overview import place_overviews
from review_pipeline.services import open_mirror


@contextmanager
def working_in(home: Home) -> Iterator[Mirror]:
    mirror = open_mirror(home)
    if mirror.archive.locks.is_held(COMMAND_LOCK):
        click.echo("Waiting for another review-pipeline command in this home to finish.", err=True)
    with mirror.archive.locks.hold(COMMAND_LOCK), progress_bars():
        yield mirror


def finish(home: Home, mirror: Mirror, troubles: Troubles, place_ids: Collection[str] | None = None) -> None:
    warn(troubles.warnings)
    everyone = place_overviews(home.settings, mirror.warehouse, Budget(home, mirror.archive))
    places = [place for place in everyone if place_ids is None or place.place_id in place_ids]
    say(
        f"{counted(len(places), 'place')}, {counted(sum(place.review_count for place in places), 'review')}: "
        f"{sum(place.scored_count for place in places):,} scored, "
        f"{sum(place.missing_count for place in places):,} missing, "
        f"{sum(place.removed_count for place in places):,} no longer shown."
    )
    if (report := home.reports / "index.html").exists():
        say(f"Report: {report}")
    exit_on(troubles.errors)
