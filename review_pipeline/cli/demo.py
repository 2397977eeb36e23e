"""`demo`: the whole product on an invented practice, with no account."""

from datetime import UTC, datetime
from pathlib import Path

import click

from review_pipeline.cli.options import FOLDER
from review_pipeline.cli.terminal import say


@click.command()
@click.option("--home", "folder", type=FOLDER, help="Where to build it. Default: ./demo")
@click.pass_context
def demo(context: click.Context, folder: Path | None) -> None:
    """Build an invented dental practice with two competitors and a year of weekly pulls."""
    from review_pipeline.archive.pulls import pull_paths, store_pull
    from review_pipeline.cli.rounds import finish, working_in
    from review_pipeline.config.home import Home
    from review_pipeline.demo.disputes import record_disputes
    from review_pipeline.demo.fix import record_fix
    from review_pipeline.demo.home import create_demo_home
    from review_pipeline.demo.practice import demo_pulls
    from review_pipeline.local.rounds import run_round
    from review_pipeline.queries.status import read_status
    from review_pipeline.queries.view import View

    home = create_demo_home(Home.locate(folder or context.find_root().params.get("home") or "demo"))
    if home.settings.uses_cortex:
        click.echo("On Snowflake, Cortex scores the demo, for about a dollar within the budget.", err=True)
    with working_in(home) as mirror:
        # The story ends in the week in which it was first built, so building it again adds nothing.
        story_end = home.clock()
        if built := mirror.archive.names("demo"):
            story_end = datetime.fromtimestamp(int(built[0]), UTC)
        mirror.archive.write_bytes(f"demo/{int(story_end.timestamp())}", b"")
        held = {place_id: len(pull_paths(mirror.archive, place_id)) for place_id in home.settings.tracked}
        calendar = home.settings.calendar
        for pull in demo_pulls(story_end, calendar):
            if pull.sequence >= held[pull.place_id]:  # Another release may have worded the same pulls otherwise.
                store_pull(mirror.archive, pull)
        record_disputes(mirror.archive)
        record_fix(mirror.archive, calendar.week_of(story_end), calendar.zone)
        troubles = run_round(home, mirror)
    say(f'The demo is invented. Explore it with `review-pipeline status --home "{home.root}"`, or with ui or sql.')
    finish(home, read_status(View.whole(home, mirror)), troubles)
