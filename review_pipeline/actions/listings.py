"""Tracking a business on another site than Google. Nothing here buys anything."""

from review_pipeline.actions.merging import merge_places
from review_pipeline.actions.places import checked_place, save_places
from review_pipeline.archive.merges import Merges
from review_pipeline.archive.opening import open_archive
from review_pipeline.archive.pulls import pull_paths
from review_pipeline.common.errors import UserError
from review_pipeline.config.home import Home
from review_pipeline.outputs.formats import listed
from review_pipeline.queries.directory import Directory
from review_pipeline.reviews.sites import GOOGLE, business_of, listing_id, site_name, site_named, standalone_id
from review_pipeline.sources.outscraper.sites import SITES, ListingLink, listing_in


def read_link(text: str) -> ListingLink:
    if link := listing_in(text):
        return link
    if (site := site_named(text)) in SITES:
        raise UserError(f"That is not a business's page on {site_name(site)}, such as {SITES[site].example_link}.")
    if site and site != GOOGLE:
        raise UserError(f"Reviews on {site_name(site)} cannot be fetched. Import a file of them instead.")
    raise UserError(f"That is not a link to one of {listed(list(map(site_name, SITES)))}.")


def track_listing(
    home: Home, directory: Directory, place_id: str, link: ListingLink, *, always_full: bool | None = None
) -> tuple[Home, str]:
    """Tracks the link as the business's listing on its site, and says what happened."""
    settings, business_id = home.settings, business_of(place_id)
    name, site, own_id = directory.name(business_id), site_name(link.site), listing_id(link.site, business_id)
    if business_id not in settings.tracked:
        raise UserError(f"{name} is not tracked, and a listing is checked along with its business. Add that first.")
    for other in settings.places:
        if other.place_id != own_id and _is_same(other.link, link):
            owner = directory.name(business_of(other.place_id))
            raise UserError(f"That page is already the listing of {owner}, and would be paid for twice.")
    before = settings.entry_of(own_id)
    home = save_places(home, [checked_place(place_id=own_id, link=link.url, always_full=always_full)])
    message = f"Tracking {name} on {site}."
    if before and before.link and not _is_same(before.link, link):
        message += f" At the next check, its reviews take the place of those fetched from {before.link}."
    archive, imported_id = open_archive(home), standalone_id(link.site, link.key)
    if pull_paths(archive, imported_id) and Merges(archive).successor(imported_id) == imported_id:
        home = merge_places(home, archive, imported_id, own_id)
        message += " The reviews that you imported of that page are now part of it."
    return home, message


def _is_same(url: str | None, link: ListingLink) -> bool:
    other = listing_in(url or "")
    return other is not None and (other.site, other.key) == (link.site, link.key)
