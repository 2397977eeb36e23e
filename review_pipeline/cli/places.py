"""`add`: the tracked places."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from review_pipeline.cli.options import home_option
from review_pipeline.errors import UserError

if TYPE_CHECKING:
    from review_pipeline.home import Home


def find_places(home: "Home", given: Sequence[str]) -> list[str]:
    """Known or new ones, each once."""
    from review_pipeline.queries.directory import Directory
    from review_pipeline.services import open_warehouse

    directory = Directory.read(home.settings, open_warehouse(home)) if given else Directory(home.settings)
    return list(dict.fromkeys(directory.find(text, may_be_new=True) for text in given))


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
    from review_pipeline.services import open_archive, prepare_home
    from review_pipeline.settings import Place

    place_ids = find_places(home, places)
    if chosen["name"] and len(place_ids) > 1:
        raise click.UsageError("--name fits one place at a time.")
    fields = {name: value for name, value in chosen.items() if value is not None}
    try:
        entries = [Place.model_validate({"place_id": place_id, **fields}) for place_id in place_ids]
    except ValidationError as error:
        raise UserError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None
    updated = prepare_home(home).track(entries)
    for place_id in place_ids:
        say(f"{'Still tracking' if place_id in home.settings.tracked else 'Tracking'} {place_id}.")
    say(budget_advice(updated, open_archive(updated)))
