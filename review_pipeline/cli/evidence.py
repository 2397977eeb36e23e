"""`evidence`: what to show Google about reviews that vanished."""

from typing import TYPE_CHECKING

import click

from review_pipeline.cli.options import home_option, open_view
from review_pipeline.cli.terminal import say
from review_pipeline.common.errors import UserError

if TYPE_CHECKING:
    from review_pipeline.config.home import Home


@click.command()
@click.argument("place")
@click.option("--review", "review_ids", metavar="ID", multiple=True, help="Only this review. Repeat it for more.")
@click.option("--all", "wants_all", is_flag=True, help="Every vanished review, whatever its stars or case.")
@home_option
def evidence(home: "Home", place: str, review_ids: tuple[str, ...], wants_all: bool) -> None:
    """Write a packet for Google's support about a place's vanished reviews. PLACE is its id or name.

    It leaves out reviews of one or two stars, and those that are in a case already.
    """
    from review_pipeline.cli.review_table import print_reviews
    from review_pipeline.outputs.evidence import make_packet
    from review_pipeline.outputs.formats import counted
    from review_pipeline.queries.cases import read_case_list
    from review_pipeline.reviews.cases.models import Kind

    if review_ids and wants_all:
        raise click.UsageError("Give --review or --all, not both.")
    view = open_view(home)
    case_list = read_case_list(view, view.directory.find(place))
    vanished = case_list.vanished()
    items = [case_list.review(each) for each in dict.fromkeys(review_ids)]
    if shown := next((item for item in items if item.is_shown), None):
        raise UserError(f"The review {shown.review.review_id} is still shown, as far as we know. Leave it out.")
    items = items or (vanished if wants_all else case_list.worth_restoring())
    if not vanished:
        say("No review of this place is missing or removed, so there is nothing to show.")
        return
    if not review_ids and (left_count := len(vanished) - len(items)):
        in_case_count = sum(bool(case_list.case_of(item.review.review_id, Kind.RESTORE)) for item in vanished)
        say(
            f"Left out {counted(left_count, 'review')}: {left_count - in_case_count:,} of one or two stars, and "
            f"{in_case_count:,} already in a case. --all puts them in, and --review ID picks any."
        )
    if not items:
        say("No other review is missing or removed, so there is nothing to show.")
        return
    page = make_packet(view, case_list, items).write(home)
    states = [item.held.status.status if item.held else "entered" for item in items]
    print_reviews(items, home.settings.zone_of(case_list.place_id))
    entered = f" {states.count('entered'):,} entered from a screenshot." if "entered" in states else ""
    say(
        f"{counted(states.count('removed'), 'review')} no longer shown, and {states.count('missing')} not yet "
        f"confirmed.{entered}"
    )
    say("Open each review's link before you send this: the source can leave out one that Google still shows.")
    say(f"To follow it up, and not send them twice: review-pipeline case open {case_list.place_id} --restore ID...")
    say(f"Evidence: {page}")
