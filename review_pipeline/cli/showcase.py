"""`showcase`: the reviews that a business shows on its website."""

from typing import TYPE_CHECKING

import click

from review_pipeline.cli.options import home_option, open_view
from review_pipeline.cli.terminal import say, tell
from review_pipeline.common.errors import FieldErrors, UserError

if TYPE_CHECKING:
    from review_pipeline.config.home import Home
    from review_pipeline.text.latest_review import LatestReview


@click.command()
@click.argument("place")
@click.option("--list", "wants_list", is_flag=True, help="List the reviews that can be picked, each with its code.")
@click.option("--pick", "picks", metavar="CODE", multiple=True, help="Show this review. May be repeated.")
@click.option("--consent", is_flag=True, help="Confirm that each author of a --pick has agreed to it in writing.")
@click.option("--full-name", is_flag=True, help="Do not shorten the name of each --pick.")
@click.option("--unpick", "unpicks", metavar="CODE", multiple=True, help="Stop showing this review. May be repeated.")
@click.option("--publish/--unpublish", default=None, help="On a server: give the feed a public address, or revoke it.")
@home_option
def showcase(
    home: "Home",
    place: str,
    wants_list: bool,
    picks: tuple[str, ...],
    consent: bool,
    full_name: bool,
    unpicks: tuple[str, ...],
    publish: bool | None,
) -> None:
    """Write the reviews that you pick for your website as JSON and HTML, and print the folder."""
    from review_pipeline.actions import showcase as actions
    from review_pipeline.outputs.showcase.content import FEED, PAGE, PASTED_COPY, state
    from review_pipeline.outputs.showcase.files import folder_of, public_address, write_showcase
    from review_pipeline.queries.showcase import read_candidates
    from review_pipeline.queries.team import Team

    if (consent or full_name) and not picks:
        raise click.UsageError("--consent and --full-name go with --pick.")
    if wants_list and (picks or unpicks or publish is not None):
        raise click.UsageError("--list changes nothing, so give it by itself.")
    view = open_view(home)
    place_id = view.directory.find(place)
    if wants_list:
        for candidate in (candidates := read_candidates(view, place_id)):
            say(f"{candidate.code}  {_as_text(candidate.review)}\n")
        if not candidates:
            tell("No current Google review with words is on record for this place.")
        return
    if unpicks:
        actions.unpick(view, place_id, *unpicks)
    if picks:
        try:
            actions.pick(view, place_id, *picks, has_consent=consent, has_full_name=full_name)
        except FieldErrors as error:
            raise UserError(f"{error} To do so, add --consent.") from None
    if publish is not None:
        actions.publish(view, place_id, is_public=publish)
    written, team = write_showcase(view, place_id), Team(view)
    for pick in written.picks:
        tell(f"{pick.code}  {state(pick, team)}" + (f"\n  {_as_text(pick.review)}\n" if pick.review else "\n"))
    tell(PASTED_COPY if written.picks else "Nothing is picked, so the files show no review. See --list and --pick.")
    for label, name in (("Public feed", FEED), ("Public page, for a frame", PAGE)):
        if address := public_address(home, written, name):
            tell(f"{label}: {address}")
    say(str(folder_of(home, written.place_id)))


def _as_text(review: "LatestReview") -> str:
    words = " ".join((review.review_text or "").replace("<br>", " ").split())
    return f"{review.review_rating}/5  {review.reviewed_at_local.date()}  {review.author_title or ''}\n  {words}"
