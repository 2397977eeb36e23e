"""`case`: disputes with Google, from opening one to its end."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from review_pipeline.cli.options import home_option, open_view
from review_pipeline.cli.terminal import print_table, say

if TYPE_CHECKING:
    from review_pipeline.config.home import Home
    from review_pipeline.queries.view import View

_DAY = click.DateTime(["%Y-%m-%d"])
_STATUSES = click.Choice(["sent", "appealed", "won", "lost", "dropped"], case_sensitive=False)
_REASONS = "For a report, the policy that it breaks, such as spam, off-topic or harassment."


@click.group()
def case() -> None:
    """Ask Google to restore reviews or to take them down, and follow that to its end. Nothing is sent for you."""


@case.command("open")
@click.argument("place")
@click.argument("more_ids", metavar="[ID]...", nargs=-1)
@click.option("--restore", metavar="ID...", multiple=True, help="Reviews that vanished, or never appeared.")
@click.option("--report", metavar="ID...", multiple=True, help="Reviews that break Google's policy.")
@click.option("--reason", help=_REASONS)
@home_option
def open_(
    home: "Home",
    place: str,
    more_ids: tuple[str, ...],
    restore: tuple[str, ...],
    report: tuple[str, ...],
    reason: str | None,
) -> None:
    """Open a case about some of a place's reviews, and write its packet."""
    from review_pipeline.actions.cases import open_case
    from review_pipeline.reviews.cases.models import Kind

    if bool(restore) == bool(report):
        raise click.UsageError("Give either --restore or --report, followed by the reviews' ids.")
    view = open_view(home)
    kind = Kind.RESTORE if restore else Kind.REPORT
    opened = open_case(view, view.directory.find(place), kind, [*restore, *report, *more_ids], reason)
    _show(view, opened.case_id)


@case.command("list")
@click.argument("place", required=False)
@home_option
def list_(home: "Home", place: str | None) -> None:
    """List the cases, those that wait first."""
    from review_pipeline.queries.cases import list_cases, most_pressing_first

    view = open_view(home)
    place_ids = [view.directory.find(place)] if place else view.directory.shown
    cases = most_pressing_first(list_cases(view, place_ids), home.clock())
    if not cases:
        say("There is no case yet. `review-pipeline case open --help` says how to open one.")
        return
    print_table(
        ["Case", "Place", "About", "Status", "Google's number", "Where it stands"],
        (
            [
                c.case_id,
                view.directory.name(c.place_id),
                c.title,
                c.status,
                c.google_case_number,
                c.status_text(home.clock()),
            ]
            for c in cases
        ),
    )


@case.command()
@click.argument("name", metavar="CASE")
@home_option
def show(home: "Home", name: str) -> None:
    """Print a case with its history and next step, and write its packet afresh. CASE is its id or Google's number."""
    _show(open_view(home), name)


@case.command()
@click.argument("name", metavar="CASE")
@click.option("--status", type=_STATUSES, help="What happened. The pulls record a win by themselves.")
@click.option("--review", "review_ids", metavar="ID", multiple=True, help="Change the status of this review only.")
@click.option("--number", help="Google's case number. It marks an open case as sent.")
@click.option("--note", help="For your own record. It is never in a packet.")
@click.option("--reason", help=_REASONS)
@click.option("--chased", is_flag=True, help="You asked Google again, which starts the wait afresh.")
@click.option("--on", "day", type=_DAY, metavar="DAY", help="When it happened, as YYYY-MM-DD. Default: today.")
@click.option("--undo", is_flag=True, help="Take back the latest change of status.")
@home_option
def update(
    home: "Home",
    name: str,
    status: str | None,
    review_ids: tuple[str, ...],
    number: str | None,
    note: str | None,
    reason: str | None,
    chased: bool,
    day: datetime | None,
    undo: bool,
) -> None:
    """Record what happened in a case. CASE is its id or Google's number."""
    from review_pipeline.actions.cases import undo_move, update_case
    from review_pipeline.reviews.cases.models import Stage

    if undo == any((status, number, note, reason, chased)):
        raise click.UsageError("Give --status, --number, --note, --reason or --chased; or --undo alone.")
    if review_ids and not status:
        raise click.UsageError("--review needs --status.")
    view = open_view(home)
    if undo:
        updated = undo_move(view, name)
    else:
        updated = update_case(
            view,
            name,
            status=Stage(status) if status else None,
            review_ids=review_ids,
            day=day.date() if day else None,
            google_case_number=number,
            reason=reason,
            note=note,
            is_chase=chased,
        )
    _show(view, updated.case_id)


@case.command()
@click.argument("place")
@click.option(
    "--screenshot",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    required=True,
    help="The customer's picture of it: PNG, JPEG or WebP, up to 10 MB.",
)
@click.option("--author", required=True, help="The reviewer's name, as the picture shows it.")
@click.option("--stars", type=click.IntRange(1, 5), required=True, help="Its rating.")
@click.option("--on", "day", type=_DAY, metavar="DAY", required=True, help="About when it was written, as YYYY-MM-DD.")
@click.option("--text", default="", help="Its words, if it has any.")
@home_option
def enter(home: "Home", place: str, screenshot: Path, author: str, stars: int, day: datetime, text: str) -> None:
    """Enter a review that never appeared, so that a case can ask for it. No figure counts it."""
    from review_pipeline.actions.entries import MOST_SCREENSHOT_BYTES, enter_review

    view = open_view(home)
    with screenshot.open("rb") as file:
        picture, place_id = file.read(MOST_SCREENSHOT_BYTES + 1), view.directory.find(place)
    review = enter_review(view, place_id, author=author, stars=stars, day=day.date(), text=text, screenshot=picture)
    say(f"Entered. To ask Google for it: review-pipeline case open {place_id} --restore {review.review_id}")


@case.command()
@click.argument("place")
@click.argument("review_id", metavar="ID")
@home_option
def discard(home: "Home", place: str, review_id: str) -> None:
    """Take back a review that was entered by mistake."""
    from review_pipeline.actions.entries import discard_entry

    view = open_view(home)
    discard_entry(view, view.directory.find(place), review_id)
    say("Discarded. The archive keeps the entry, and no packet will hold it.")


@case.command()
@click.argument("place")
@click.argument("review_id", metavar="ID")
@click.option("--undo", is_flag=True, help="Take that back: the pulls decide again.")
@home_option
def seen(home: "Home", place: str, review_id: str, undo: bool) -> None:
    """Say that you can still see, on Google, a review that counts as missing or removed."""
    from review_pipeline.actions.manual_overrides import record_override

    view = open_view(home)
    record_override(view, view.directory.find(place), review_id, is_shown=not undo)
    say(
        "The pulls decide its status again."
        if undo
        else "It counts as shown. `review-pipeline report` redraws the pages."
    )


def _show(view: "View", name: str) -> None:
    from review_pipeline.cli.review_table import print_reviews
    from review_pipeline.outputs.covers import Listing
    from review_pipeline.outputs.evidence import make_packet
    from review_pipeline.outputs.timeline import Moment, timeline
    from review_pipeline.queries.cases import find_case
    from review_pipeline.queries.google import google
    from review_pipeline.queries.shared_work import SharedWork

    (case_list, found), now = find_case(view, name), view.home.clock()
    listing, route = Listing.of(view, case_list), google().route_of(found)
    update = f"review-pipeline case update {found.case_id}"
    say(f"Case {found.case_id}: {found.title}\nStatus: {found.status}. {found.status_text(now)}")
    print_reviews(found.items, listing.zone, with_stage=True)
    work = SharedWork(view)
    notes = [
        Moment(note.at, "", note.facts["text"], work.team.name(note.actor) * work.team.is_shared)
        for note in work.of_case(found).notes
    ]
    for moment in sorted([*timeline(found, work.team), *notes], key=lambda moment: moment.at):
        words = filter(None, (moment.text, moment.note, moment.by and f"({moment.by})"))
        say(f"{moment.at.astimezone(listing.zone):%Y-%m-%d}  {' '.join(words)}")
    page = make_packet(view, case_list, found.in_packet, found).write(view.home) if found.in_packet else None
    if found.is_closed:
        if page:
            say(f"Evidence: {page}")
        return
    if found.kind == "report" and not found.reason:
        say(f"Google wants one reason: {update} --reason REASON ({', '.join(google().reasons)})")
    if found.status == "open":
        say(f"{route.how} {route.caution}\nThen record it: {update} --status sent --number NUMBER")
    elif found.may_appeal:
        say(f"If Google refuses: {route.appeal}\nThen record it: {update} --status appealed")
    say(f"{route.page}: {route.link}")
    if page:
        say(f"Text to paste: {page.with_name('cover.txt')}\nEvidence: {page}")
