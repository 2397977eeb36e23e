"""What `run`, `import` and `demo` have in common: exclusive use of the home, and the closing summary."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

import click

from review_pipeline.cli.terminal import exit_on, progress_bars, say, warn
from review_pipeline.defs.runs import COMMAND_LOCK
from review_pipeline.home import Home
from review_pipeline.local.rounds import Troubles
from review_pipeline.outputs.formats import counted
from review_pipeline.pipeline.workspace import Workspace


@contextmanager
def working_in(home: Home) -> Iterator[Workspace]:
    workspace = Workspace.create(home)
    if workspace.locks.is_held(COMMAND_LOCK):
        click.echo("Waiting for another review-pipeline command in this home to finish.", err=True)
    with workspace.locks.hold(COMMAND_LOCK), progress_bars() as show:
        workspace.show_progress = show
        yield workspace


def finish(workspace: Workspace, troubles: Troubles, place_ids: Collection[str] | None = None) -> None:
    from review_pipeline.queries.overview import place_overviews

    warn(troubles.warnings)
    places = [place for place in place_overviews(workspace) if place_ids is None or place.place_id in place_ids]
    say(
        f"{counted(len(places), 'place')}, {counted(sum(place.review_count for place in places), 'review')}: "
        f"{sum(place.scored_count for place in places):,} scored, "
        f"{sum(place.missing_count for place in places):,} missing, "
        f"{sum(place.removed_count for place in places):,} no longer shown."
    )
    if (report := workspace.home.reports / "index.html").exists():
        say(f"Report: {report}")
    exit_on(troubles.errors)
