"""`add` and `status`: the tracked places, and what they cost."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from review_pipeline.cli.options import home_option
from review_pipeline.errors import UserError

if TYPE_CHECKING:
    from review_pipeline.home import Home


def resolve_places(home: "Home", given: Sequence[str]) -> list[str]:
    """Place ids from ids, Maps addresses, or the names in the settings."""
    from review_pipeline.reviews.place_ids import to_place_id

    place_ids = []
    for text in given:
        named = [place.place_id for place in home.settings.places if (place.name or "").casefold() == text.casefold()]
        if len(named) > 1:
            raise UserError(f"Several places are named {text}. Give one of their ids: {', '.join(named)}.")
        try:
            place_ids.append(named[0] if named else to_place_id(text))
        except ValueError as error:
            raise UserError(f"{error}.") from None
    return list(dict.fromkeys(place_ids))


def refuse_search_words(home: "Home", place_ids: Sequence[str]) -> None:
    """Outscraper would search for a word, and bill for the reviews of whatever business it found."""
    for place_id in place_ids:
        if re.fullmatch(r"(?!ChIJ)[A-Za-z]{3,26}", place_id) and place_id not in home.settings.tracked:
            raise UserError(
                f"{place_id!r} is not a place id, nor a name that you gave a place. Give the id that starts with ChIJ, "
                "or the place's full Google Maps address in quotes."
            )


@click.command()
@click.argument("places", metavar="PLACE...", nargs=-1, required=True)
@click.option("--name", help="What to call the place. Default: Google's name for it.")
@click.option("--competitor/--own", default=None, help="Whose place it is. Default: your own.")
@click.option("--timezone", help="The zone of its local times, such as America/New_York. Default: the home's.")
@click.option("--always-full/--planned", default=None, help="Pull every review each week, or only what is needed.")
@home_option
def add(home: "Home", places: Sequence[str], **chosen: object) -> None:
    """Track a place, or change how one is tracked. Buys nothing until the next run.

    PLACE is Google's place id (it starts with ChIJ), or the place's full Google Maps address.
    """
    from pydantic import ValidationError

    from review_pipeline.cli.plan import budget_advice
    from review_pipeline.cli.terminal import say
    from review_pipeline.pipeline.workspace import Workspace
    from review_pipeline.settings import Place

    place_ids = resolve_places(home, places)
    refuse_search_words(home, place_ids)
    if chosen["name"] and len(place_ids) > 1:
        raise click.UsageError("--name fits one place at a time.")
    fields = {name: value for name, value in chosen.items() if value is not None}
    try:
        entries = [Place.model_validate({"place_id": place_id, **fields}) for place_id in place_ids]
    except ValidationError as error:
        raise UserError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None
    workspace = Workspace.create(Workspace.create(home).home.track(entries))
    for place_id in place_ids:
        say(f"{'Still tracking' if place_id in home.settings.tracked else 'Tracking'} {place_id}.")
    say(budget_advice(workspace))


@click.command()
@home_option
def status(home: "Home") -> None:
    """Show each place's last pull and counts, and the month's spend."""
    from review_pipeline.cli.status import show_status

    show_status(home)
