"""`search`: reviews by meaning."""

import json
from typing import TYPE_CHECKING

import click

from review_pipeline.cli.options import group_option, home_option, place_option
from review_pipeline.cli.terminal import say, tell
from review_pipeline.reviews.sites import is_google, site_name

if TYPE_CHECKING:
    from review_pipeline.actions.search import Found
    from review_pipeline.config.home import Home
    from review_pipeline.text.latest_review import LatestReview


@click.command()
@click.argument("words", nargs=-1, required=True)
@group_option
@place_option
@click.option("--limit", type=click.IntRange(1, 10_000), default=20, show_default=True, help="The most to show.")
@click.option("--json", "as_json", is_flag=True, help="Print them as a JSON list, with their ids.")
@home_option
def search(
    home: "Home", words: tuple[str, ...], group: str | None, wanted: tuple[str, ...], limit: int, as_json: bool
) -> None:
    """Find reviews by meaning, in any language, best first."""
    from review_pipeline.actions.search import search_reviews
    from review_pipeline.cli.picking import chosen_view
    from review_pipeline.queries.inbox import read_reviews

    view, place_ids = chosen_view(home.existing(), group, wanted)
    view = view.of_places(place_ids) if place_ids else view
    found = search_reviews(view, " ".join(words), limit + 1)
    directory, names_sites = view.directory, not all(map(is_google, view.directory.shown))
    by_key = {(each.place_id, each.review_id): each for each in found[:limit]}
    shown = [(by_key[review.place_id, review.review_id], review) for review in read_reviews(view, [*by_key])]
    if as_json:
        click.echo(json.dumps([_as_json(each, review) for each, review in shown], indent=2))
    elif not found:
        tell("No review speaks of that.")
    for each, review in () if as_json else shown:
        facts = (
            f"{review.review_rating}/5",
            f"{review.reviewed_at_local:%Y-%m-%d}",
            review.author_title,
            directory.name(directory.business_of(each.place_id)) if len(directory.listings) > 1 else None,
            site_name(review.site) if names_sites else None,
            None if review.status == "live" else review.status,
            review.review_link or each.review_id,
        )
        say(f"{each.quote}\n    {' · '.join(filter(None, facts))}")
    if len(found) > limit:
        tell(f"These are the best {limit:,}. --limit shows more.")


def _as_json(found: "Found", review: "LatestReview") -> dict[str, object]:
    facts = {name: getattr(review, name) for name in ("review_rating", "author_title", "status", "review_link")}
    return found._asdict() | facts | {"reviewed_at_local": review.reviewed_at_local.isoformat()}
