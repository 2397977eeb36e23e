"""`find`: businesses on Google, by name or near a place."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from review_pipeline.cli.options import home_option
from review_pipeline.cli.terminal import say, tell

if TYPE_CHECKING:
    from review_pipeline.config.home import Home


@click.command()
@click.argument("words", nargs=-1)
@click.option("--near", metavar="PLACE", help="Suggest competitors of this place: of its type, nearest first.")
@click.option("--limit", type=click.IntRange(1, 50), help="How many to buy. Default: 5, or 12 with --near.")
@home_option
def find(home: "Home", words: Sequence[str], near: str | None, limit: int | None) -> None:
    """List businesses with their ids, such as: find "Main Street Dental, Springfield".

    It buys a small search from Outscraper, inside the budget. On a terminal, --near lets you pick competitors to track.
    """
    from review_pipeline.actions.finding import BY_NAME_LIMIT, NEARBY_LIMIT
    from review_pipeline.archive.opening import open_archive
    from review_pipeline.cli import picking
    from review_pipeline.cli.plan import budget_advice
    from review_pipeline.sources.links import is_link

    query = " ".join(words).strip()
    if not query and not near:
        raise click.UsageError('Give a name and a town, such as "Main Street Dental, Springfield", or --near PLACE.')
    with picking.finding_in(home) as finder:
        if near:
            place_id = picking.identify(home, finder, near)
            updated = picking.offer_competitors(home, finder, place_id, query, limit or NEARBY_LIMIT)
            if updated is not home:
                say(budget_advice(updated, open_archive(updated)))
            return
        if is_link(query):
            listings = finder.by_id(finder.identify(query))
        else:
            listings = finder.by_words(query, limit or BY_NAME_LIMIT)
        picking.show_listings(home, listings, query)
        tell("Track one with `review-pipeline add ID`.")
