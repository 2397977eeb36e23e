"""`add` and `remove`: the tracked places."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from review_pipeline.cli.options import home_option
from review_pipeline.cli.terminal import say, warn

if TYPE_CHECKING:
    from review_pipeline.config.home import Home


@click.command()
@click.argument("places", metavar="[PLACE]...", nargs=-1)
@click.option("--name", help="What to call the place. Default: Google's name for it.")
@click.option("--competitor/--own", default=None, help="Whose place it is. Default: your own.")
@click.option("--competitor-of", metavar="PLACE", multiple=True, help="Show it only beside this place. Repeatable.")
@click.option(
    "--not-competitor-of",
    metavar="PLACE",
    multiple=True,
    help="Undo --competitor-of. With none left, it is shown beside all your places.",
)
@click.option("--listing-of", metavar="PLACE", help="With a Yelp, Tripadvisor or Trustpilot link: whose page it is.")
@click.option("--group", "groups", metavar="NAME", multiple=True, help="Put it in a group. Repeatable.")
@click.option("--leave-group", "left_groups", metavar="NAME", multiple=True, help="Take it out of a group.")
@click.option("--preset", help="Its kind of business, such as dental or hotel. Default: its groups', or the home's.")
@click.option("--timezone", help="The zone of its local times, such as America/New_York. Default: the home's.")
@click.option("--phone", help="The number that its reply drafts give. An empty one deletes it.")
@click.option("--email", help="The address that they give, above all to someone who could not get through.")
@click.option("--signature", help="How they are signed.")
@click.option("--always-full/--planned", default=None, help="Pull every review each week, or only what is needed.")
@click.option(
    "--from",
    "file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A CSV or XLSX with the columns place_id, name, group, competitor_of, competitor, timezone, preset, phone, "
    "email and signature, and its group's logo and color.",
)
@click.option("--bring-back", is_flag=True, help="With --from, track the removed places that the file lists again.")
@click.option("--change-roles", is_flag=True, help="With --from, let it make own places competitors, and the reverse.")
@home_option
def add(home: "Home", places: Sequence[str], file: Path | None, listing_of: str | None, **chosen: Any) -> None:
    """Track a place, change how one is tracked, or bring a removed one back. Buys no pull until the next run.

    PLACE is Google's place id (it starts with ChIJ) or any of Google's links to the place. On a terminal it can be a
    name and a town, and you pick from what a search finds.
    """
    from review_pipeline.actions.places import Change
    from review_pipeline.archive.opening import open_archive
    from review_pipeline.cli.adding import add_from_file, add_given, add_listings
    from review_pipeline.cli.plan import budget_advice
    from review_pipeline.cli.report import update_group_files
    from review_pipeline.config.contact import Contact
    from review_pipeline.outputs.messages.audiences import paused_address_notes
    from review_pipeline.queries.preset_notes import preset_notes

    consents = {name: chosen.pop(name) for name in ("bring_back", "change_roles")}
    contact = {name: given for name in Contact.model_fields if (given := chosen.pop(name)) is not None}
    change = Change(**chosen, contact=contact)
    if bool(places) == bool(file):
        raise click.UsageError("Give either PLACE or --from FILE.")
    if file and change != Change(groups=change.groups):
        raise click.UsageError("With --from, what differs by place goes in the file's columns.")
    if change.name and len(set(places)) > 1:
        raise click.UsageError("--name fits one place at a time.")
    if listing_of and (file or change != Change(always_full=change.always_full)):
        raise click.UsageError("--listing-of takes links. A listing has its business's name, groups and time zone.")
    before = home.settings
    if listing_of:
        updated = add_listings(home, places, listing_of, always_full=change.always_full)
    else:
        updated = add_from_file(home, file, change.groups, **consents) if file else add_given(home, places, change)
    say(budget_advice(updated, open_archive(updated)))
    warn(paused_address_notes(before, updated.settings, updated.environment))
    warn(preset_notes(before, updated))
    if before.groups:
        update_group_files(updated)


@click.command()
@click.argument("places", metavar="PLACE...", nargs=-1, required=True)
@home_option
@click.pass_context
def remove(context: click.Context, home: "Home", places: Sequence[str]) -> None:
    """Stop pulling and showing a place. Its archive stays, and `add` brings it back."""
    from review_pipeline.actions.places import remove_places, stranded_competitors
    from review_pipeline.archive.opening import open_warehouse
    from review_pipeline.cli.report import report, update_group_files
    from review_pipeline.outputs.messages.audiences import paused_address_notes
    from review_pipeline.queries.directory import Directory

    directory = Directory.read(home.existing().settings, open_warehouse(home))
    place_ids = list(dict.fromkeys(directory.find(text, may_be_removed=True) for text in places))
    updated = remove_places(home, place_ids)
    for place_id in place_ids:
        say(f"{'Already removed' if place_id in directory.removed else 'Removed'} {directory.label(place_id)}.")
    say("Nothing was deleted: `review-pipeline add` brings a place back with its history.")
    if stranded := stranded_competitors(updated.settings, place_ids):
        command = f"review-pipeline remove {' '.join(stranded)}"
        warn([f"Its competitors are still pulled, though they are now beside no place. To stop that: {command}"])
    warn(paused_address_notes(home.settings, updated.settings, updated.environment))
    update_group_files(updated)
    if updated.report_file.exists():
        context.invoke(report, home=updated)
