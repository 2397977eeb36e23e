"""`replies`: the reviews that wait for a reply, their drafts, and the privacy check."""

import sys
from typing import TYPE_CHECKING

import click

from review_pipeline.cli.options import home_option, open_view
from review_pipeline.cli.terminal import exit_on, print_table, printable, say, warn
from review_pipeline.common.errors import UserError
from review_pipeline.reviews.sites import site_of

if TYPE_CHECKING:
    from review_pipeline.config.home import Home
    from review_pipeline.queries.inbox import Inbox
    from review_pipeline.queries.view import View

_QUOTED_CHARACTERS = 70


@click.group()
def replies() -> None:
    """See which reviews wait for a reply, and draft one. Nothing is ever posted."""


@replies.command("list")
@click.argument("place", required=False)
@click.option("--dismissed", is_flag=True, help="Those that you set aside.")
@click.option("--limit", type=click.IntRange(1), default=20, show_default=True, help="How many to print.")
@home_option
def list_(home: "Home", place: str | None, dismissed: bool, limit: int) -> None:
    """List the reviews that wait, most pressing first."""
    from textwrap import shorten

    from review_pipeline.outputs.formats import counted

    inbox = _inbox_of(open_view(home), place)
    reviews = inbox.dismissed if dismissed else inbox.waiting
    if reviews:
        print_table(
            ["Place", "Review", "Author", "Stars", "Kind", "Written", "Text"],
            (
                [
                    inbox.name_of(r.place_id),
                    r.review_id,
                    r.author_title,
                    r.review_rating,
                    r.kind,
                    r.reviewed_at_local.date(),
                    shorten(r.review_text or "", _QUOTED_CHARACTERS, placeholder="…"),
                ]
                for r in reviews[:limit]
            ),
        )
    say(f"{counted(len(reviews), 'review')} {'dismissed' if dismissed else 'waiting'}, of those pulled so far.")


@replies.command()
@click.argument("place")
@click.argument("review_id", metavar="ID")
@home_option
def draft(home: "Home", place: str, review_id: str) -> None:
    """Print a draft for one review, or what was typed for it. Advice and its link go to standard error."""
    from review_pipeline.actions.recording import refuse_competitor
    from review_pipeline.queries.drafts import read_replies
    from review_pipeline.queries.inbox import read_review
    from review_pipeline.text.replies.drafts import Drafter

    view = open_view(home)
    refuse_competitor(view, place_id := view.directory.find(place))
    review, drafter = read_review(view, place_id, review_id), Drafter(home, view.reader)
    (reply,) = read_replies(view, [review], drafter)
    warn(filter(None, [drafter.problem, reply.advice]))
    if not reply.is_urged and not reply.typed:
        return
    say(reply.text)
    if reply.missing and not reply.typed:
        options = " ".join(f"--{name} …" for name in reply.missing)
        warn([f"For drafts to carry your details: `review-pipeline add {reply.business_id} {options}`."])
    if review.review_link:
        click.echo(printable(f"Post it at {review.review_link}"), err=True)


@replies.command("dismiss")
@click.argument("place")
@click.argument("review_ids", metavar="ID...", nargs=-1, required=True)
@click.option("--undo", is_flag=True, help="Put them back.")
@home_option
def dismiss_(home: "Home", place: str, review_ids: tuple[str, ...], undo: bool) -> None:
    """Take reviews off the list. One that is edited comes back."""
    from review_pipeline.actions.replies import Seen, dismiss_all

    view = open_view(home)
    place_id = view.directory.find(place)
    dismiss_all(view, [Seen(place_id, review_id) for review_id in review_ids], is_dismissed=not undo)
    for review_id in review_ids:
        say(f"{review_id} is {'no longer ' * undo}dismissed.")


@replies.command()
@click.argument("text")
@home_option
def check(home: "Home", text: str) -> None:
    """Check a reply for words about a patient. TEXT may be - for standard input. Exits 1 if it warns of any."""
    from review_pipeline.archive.opening import open_archive, open_warehouse
    from review_pipeline.text.reader import TextReader
    from review_pipeline.text.replies.checking import check_reply
    from review_pipeline.text.replies.privacy import CAVEAT

    reader = TextReader(home, open_archive(home), open_warehouse(home))
    checked = check_reply(reader, sys.stdin.read() if text == "-" else text)
    say("\n".join([*(checked.warnings or ["The check found nothing."] * (not checked.shortfall)), CAVEAT]))
    exit_on([checked.shortfall] if checked.shortfall else [])
    sys.exit(1 if checked.warnings else 0)


@replies.command()
@click.argument("place", required=False)
@click.option("--clear", "cleared", metavar="ID", help="You have dealt with this review's reply. Needs PLACE.")
@click.option("--undo", is_flag=True, help="With --clear: list it again.")
@home_option
def public(home: "Home", place: str | None, cleared: str | None, undo: bool) -> None:
    """List the posted replies that suggest that someone is a patient, or speak of their care."""
    from review_pipeline.actions.replies import clear_reply
    from review_pipeline.outputs.formats import counted
    from review_pipeline.text.replies.privacy import CAVEAT, is_private

    directory = (view := open_view(home)).directory
    if not any(map(is_private, [home.settings.preset_of(directory.find(place))] if place else directory.own_presets)):
        raise UserError(
            "The privacy check is for patients. A place has it with `add PLACE --preset dental` or medical."
        )
    if cleared and not place:
        raise click.UsageError("--clear needs PLACE.")
    if cleared and place:
        clear_reply(view, directory.find(place), cleared, is_cleared=not undo)
    inbox = _inbox_of(view, place)
    listed = inbox.exposed[:]
    if listed:
        print_table(
            ["Place", "Review", "Status", "Reply", "Words"],
            (
                [
                    inbox.name_of(e.review.place_id),
                    e.review.review_id,
                    e.review.status,
                    e.review.owner_answer,
                    "; ".join(d.words for d in e.disclosures),
                ]
                for e in listed
            ),
        )
    say(f"The check warns of {counted(len(listed), 'reply', 'replies')}. {CAVEAT}")
    if inbox.unread_count:
        mend = 'Remove scorer = "off"' if home.settings.scorer == "off" else "Run `review-pipeline run --offline`"
        unread = counted(inbox.unread_count, "reply", "replies")
        warn([f"In {unread}, only telltale words were looked for. {mend} to have the built-in model read them too."])


def _inbox_of(view: "View", place: str | None) -> "Inbox":
    from review_pipeline.actions.recording import refuse_competitor
    from review_pipeline.queries.inbox import Inbox

    site = ""
    if place:
        refuse_competitor(view, place_id := view.directory.find(place))
        business_id = view.directory.business_of(place_id)
        view, site = view.of_places([business_id]), "" if place_id == business_id else site_of(place_id)
    inbox = Inbox(view, site)
    if inbox.unsorted:
        warn(["Some reviews are not sorted yet, so this list may lack them. Run `review-pipeline run --offline`."])
    return inbox
