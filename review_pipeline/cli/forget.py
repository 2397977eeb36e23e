"""`forget`: erase a reviewer at their request."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import click

from review_pipeline.cli.options import home_option
from review_pipeline.cli.terminal import exit_on, print_table, say, warn
from review_pipeline.common.errors import UserError, WarehouseError
from review_pipeline.common.progress import watcher

if TYPE_CHECKING:
    from review_pipeline.config.home import Home
    from review_pipeline.queries.erasures import Receipt
    from review_pipeline.queries.reviewers import Key
    from review_pipeline.queries.view import View
    from review_pipeline.reviews.erasure.person import StoredReview

_MOST_FOUND, _SHOWN_CHARACTERS = 50, 60


@click.command()
@click.argument("place", required=False)
@click.argument("review_id", required=False)
@click.option("--name", help="Only list the reviews of people with this name, with their ids.")
@click.option("--also", nargs=2, multiple=True, metavar="PLACE REVIEW_ID", help="A namesake's review is theirs too.")
@click.option("--yes", is_flag=True, help="Do not ask first. Namesakes are then left alone.")
@click.option("--actor", hidden=True, help="Who asked for it in the app.")
@home_option
def forget(
    home: "Home",
    place: str | None,
    review_id: str | None,
    name: str | None,
    also: Sequence[tuple[str, str]],
    yes: bool,
    actor: str | None,
) -> None:
    """Erase the author of a review everywhere in the home and its backup, for good. Buys nothing.

    Each of their reviews, at every place, keeps only its stars and date.
    """
    from review_pipeline.archive.erasures import read_tombstones
    from review_pipeline.archive.opening import open_mirror
    from review_pipeline.archive.scrubbing import scrub_archive
    from review_pipeline.queries.reviewers import find_by_name, stored_reviews
    from review_pipeline.queries.view import View

    if bool(name) == bool(place) or (place and not review_id):
        raise click.UsageError("Give PLACE and REVIEW_ID, or find those with --name.")
    view = View.whole(home := replace(home.existing(), actor=actor or home.actor), open_mirror(home))
    scrub_archive(view.archive)
    if name:
        if not (found := find_by_name(view.archive, name)):
            raise UserError("No reviewer has that name. Try only a part of it.")
        _print_reviews(view, found[:_MOST_FOUND])
        return
    chosen, *others = (_key(view, *each) for each in [(str(place), str(review_id)), *also])
    tombstones = read_tombstones(view.archive)
    stored = {
        (each.place_id, each.review_id) for each in stored_reviews(view.archive, {key[0] for key in (chosen, *others)})
    }
    left = [key for key in (chosen, *others) if key in stored or not tombstones.new_id(*key)]
    earlier = tombstones.new_id(*chosen)  # The command is given again, as after a kill.
    _erase(view.home, _confirmed(view, left, yes=yes) if left else [], earlier[0].erasure_id if earlier else "")


def _key(view: "View", place: str, review_id: str) -> "Key":
    from review_pipeline.archive.merges import Merges
    from review_pipeline.archive.pulls import archived_places

    is_id = place.strip() in archived_places(view.archive)  # It needs no warehouse.
    place_id = place.strip() if is_id else view.directory.find(place, may_be_removed=True)
    return Merges(view.archive).successor(place_id), review_id.strip()


def _confirmed(view: "View", keys: Sequence["Key"], *, yes: bool) -> list["Key"]:
    """Shows what will go, and asks. It holds no lock, or a question left open would hold up Friday's pull."""
    from review_pipeline.actions.erasing import affected_places
    from review_pipeline.cli.picking import is_interactive
    from review_pipeline.outputs.erasing import exports_of
    from review_pipeline.queries.erasures import WHAT_GOES, WHAT_IS_DELETED
    from review_pipeline.queries.reviewers import find_reviewer

    if watcher.get(None):  # The app has asked, and would keep these lines.
        return list(keys)
    reviewer, keys = find_reviewer(view.archive, keys), list(keys)
    if reviewer.namesakes:
        say("These are under a like name, but nothing shows that they are the same person's:")
        _print_reviews(view, reviewer.namesakes)
        if is_interactive() and not yes:
            asked = (each for each in reviewer.namesakes if click.confirm(f"Erase {each.review_id} too?", err=True))
            reviewer = find_reviewer(view.archive, keys := keys + [(each.place_id, each.review_id) for each in asked])
        else:
            say("They stay, unless you name them with --also PLACE REVIEW_ID.")
    say("To be erased:")
    _print_reviews(view, reviewer.reviews)
    say(f"{WHAT_GOES}\n{WHAT_IS_DELETED}")
    for export in exports_of(view.home, affected_places(view.archive, {each.place_id for each in reviewer.reviews})):
        say(f"  {export}")
    if not yes and not is_interactive():
        raise UserError("Nothing was erased. To erase these for good, give the command again with --yes.")
    if not yes:
        click.confirm("Erase them? It cannot be undone.", abort=True, err=True)
    return keys


def _erase(home: "Home", keys: Sequence["Key"], erasure_id: str) -> None:
    from review_pipeline.actions.backup import back_up
    from review_pipeline.actions.erasing import begin_erasure
    from review_pipeline.actions.new_home import prepare_home
    from review_pipeline.archive.budget import spending_nothing
    from review_pipeline.archive.verification import check_archive
    from review_pipeline.cli.rounds import working_in
    from review_pipeline.local.rounds import run_round
    from review_pipeline.queries.erasures import read_receipts, unfinished
    from review_pipeline.queries.reviewers import find_reviewer

    home = prepare_home(home)
    with working_in(home) as mirror, spending_nothing():
        archive = mirror.archive
        if keys:
            with suppress(WarehouseError):  # What the archive has lost must be searched too.
                check_archive(home, mirror, every_byte=True)
            erasure_id = begin_erasure(home, mirror, find_reviewer(archive, keys).reviews).erasure_id
        try:
            troubles = run_round(home, mirror)
            errors, warnings = troubles.errors, troubles.warnings
        except UserError as error:
            errors, warnings = [str(error)], []
        try:
            back_up(home, archive)  # The round may not have come so far.
        except UserError as error:
            warnings.append(str(error))
    receipt = next(each for each in read_receipts(home, archive) if each.tombstone.erasure_id == erasure_id)
    _print_receipt(receipt)
    if receipt.lacking:
        note = unfinished(receipt.lacking)
        errors, warnings = [*errors, note], [each.removeprefix(note).strip() for each in warnings]
    warn(filter(None, warnings))
    exit_on(errors)


def _print_receipt(receipt: "Receipt") -> None:
    from review_pipeline.outputs.formats import counted, listed

    tombstone = receipt.tombstone
    reviews = f"{counted(tombstone.review_count, 'review')} at {counted(len(tombstone.place_ids), 'place')}"
    say(f"Erasure {tombstone.erasure_id} of {tombstone.at:%Y-%m-%d}, {reviews}: {receipt.state}.")
    if receipt.done:
        say(f"Gone from {listed(list(receipt.done))}.")
    say("\n  ".join(["Beyond our reach:", *receipt.beyond_reach]))


def _print_reviews(view: "View", reviews: Sequence["StoredReview"]) -> None:
    def row(review: "StoredReview") -> list[object]:
        latest, zone = review.latest, view.home.settings.zone_of(review.place_id)
        text = " ".join((latest.review_text or "").split())[:_SHOWN_CHARACTERS]
        about = [latest.author_title, latest.review_rating, latest.reviewed_at.astimezone(zone).date(), review.status]
        return [view.directory.label(review.place_id), review.review_id, *about, text]

    print_table(["Place", "Review", "Author", "Stars", "Written", "Status", "Text"], map(row, reviews))
