"""`request`: a place's review link, its QR cards and the wording for a request."""

from datetime import datetime
from typing import TYPE_CHECKING

import click

from review_pipeline.cli.options import home_option, open_view
from review_pipeline.cli.terminal import say, tell
from review_pipeline.common.errors import UserError

if TYPE_CHECKING:
    from review_pipeline.config.home import Home


@click.command()
@click.argument("place")
@click.option("--link", metavar="URL", help='Use the review link from your Business Profile from now on. "" undoes it.')
@click.option("--start", is_flag=True, help="Record that you began to ask, to compare reviews before and since.")
@click.option("--on", type=click.DateTime(["%Y-%m-%d"]), metavar="DAY", help="The day for --start. Default: today.")
@home_option
def request(home: "Home", place: str, link: str | None, start: bool, on: datetime | None) -> None:
    """Write QR cards and wording that ask for a review, and print the page's path. Nothing is sent."""
    from review_pipeline.actions.asking import WHERE_TO_FIND, save_link, start_asking
    from review_pipeline.outputs.fixes import result
    from review_pipeline.outputs.request import awaiting_check, next_tenth, write_request
    from review_pipeline.queries.asking import read_asking

    if on and not start:
        raise click.UsageError("--on goes with --start.")
    view = open_view(home)
    place_id = view.directory.find(place)
    if link is not None:
        save_link(view, place_id, link)
    if start:
        change = start_asking(view, place_id, on.date() if on else None)
        tell(f"Recorded. `review-pipeline fixes remove {change.fix_id}` takes it back.")
    asking = read_asking(view, place_id)
    if not asking.link:
        raise UserError(f"No review link can be made from this place’s id. {WHERE_TO_FIND} Give it with --link.")
    page = write_request(view, asking)
    outcome = "Once you begin to ask, add --start to see whether it works."
    if asking.start:
        outcome = result(asking.result) if asking.result else awaiting_check(asking.start)
    tell("\n".join(filter(None, [f"Review link: {asking.link}", next_tenth(asking.rating), outcome])))
    say(str(page))
