"""Finding businesses on Google: by words, by a link, or near a place."""

import math
from dataclasses import replace

from review_pipeline.archive.merges import Merges
from review_pipeline.archive.replays import read_history
from review_pipeline.common.errors import UserError
from review_pipeline.common.problems import Problem
from review_pipeline.config.home import Home
from review_pipeline.ingest.place_search import Listing, PlaceSearch
from review_pipeline.queries.directory import Directory, UnknownLink
from review_pipeline.queries.scope import WHOLE_HOME
from review_pipeline.queries.view import View
from review_pipeline.sources.links import Clue

BY_NAME_LIMIT = 5
NEARBY_LIMIT = 12
FARTHEST_KM = 50  # The search has no radius, and fills its list from other towns.


class Finder:
    """Finds businesses. It buys a search only for what the home does not know; `purchases` has the cost."""

    def __init__(self, home: Home) -> None:
        self._view = View(home, WHOLE_HOME)
        self._home, self._archive = home, self._view.archive
        self.purchases = PlaceSearch(home, self._archive)
        self.seen: dict[str, Listing] = {}  # Whatever its searches found, by id.

    @property
    def directory(self) -> Directory:
        return self._view.directory

    def identify(self, text: str, *, may_buy: bool = True, near: Listing | None = None) -> str:
        """The id of a known or new place. It never guesses: for a name that no place has, it raises UnknownName.

        A link that gives only a name is looked for `near` a place; by default, the last one added.
        """
        return Merges(self._archive).successor(self._identify(text, may_buy, near))

    def _identify(self, text: str, may_buy: bool, near: Listing | None) -> str:
        try:
            return self.directory.find(text, may_be_new=True)
        except UnknownLink as unknown:
            if not may_buy:
                raise
            try:
                listing = self._look_up(unknown.clue, near)
            except UserError as error:
                raise UserError(str(unknown) + "\nIt could not be looked up either: " + str(error)) from None
            if not listing and not unknown.clue.cid and (name := unknown.clue.name):
                raise UserError(
                    f"The link says that the business is called {name[:80]!r}, but not where it is, and that name "
                    "alone did not find it. Search for its name and town, or give the full address of its Google "
                    "Maps page."
                ) from None
            if not listing:
                raise
            return listing.place_id

    def by_words(self, words: str, limit: int = BY_NAME_LIMIT, near: Listing | None = None) -> list[Listing]:
        listings = self.purchases.search(words, limit, near.point if near else None)
        self.seen |= {listing.place_id: listing for listing in listings}
        return listings

    def by_id(self, place_id: str) -> list[Listing]:
        """What a search for the id finds. Nothing is bought if an earlier search has found that place."""
        return [self.seen[place_id]] if place_id in self.seen else self.by_words(place_id, 1)

    def locate(self, place_id: str) -> Listing:
        """The place with its coordinates and type, from its pulls or else from a search for its id."""
        listing = self.seen.get(place_id) or self._from_pulls(place_id)
        if place_id not in self.seen and not (listing.point and listing.types):
            self.by_words(place_id, 1)
            listing = self.seen.get(place_id, listing)
        if not listing.point:
            raise UserError(
                f"Outscraper gives no coordinates for {self.directory.label(place_id)}. Search by trade and town "
                "instead: " + Problem.FIND(words='"dentist, Boston"') + "."
            )
        return listing if place_id not in self.directory.rows else replace(listing, name=self.directory.name(place_id))

    def nearby(self, centre: Listing, words: str = "", limit: int = NEARBY_LIMIT) -> list[Listing]:
        """Open businesses that are not the user's own, nearest first. Without `words`, of the centre's type."""
        if not words and not centre.types:
            raise UserError(
                f"Google gives {centre.name} no type. Name one: " + Problem.FIND(words="dentist --near …") + "."
            )
        own = {place.place_id for place in self._home.settings.places if not place.competitor} | {centre.place_id}
        found = [
            listing
            for listing in self.by_words(words or centre.types[0], limit, centre)
            if listing.place_id not in own and not listing.is_closed and (centre.km_to(listing) or 0) <= FARTHEST_KM
        ]
        if not words:
            types = set(map(str.casefold, centre.types))
            found = [each for each in found if not each.types or types.intersection(map(str.casefold, each.types))]
        return sorted(found, key=lambda listing: math.inf if (km := centre.km_to(listing)) is None else km)

    def _from_pulls(self, place_id: str) -> Listing:
        fields: dict[str, object] = {}
        for snapshot in read_history(self._archive, place_id).snapshots:
            if snapshot.facts:
                fields |= {**snapshot.facts.details, "name": snapshot.facts.name}
        return Listing.read(place_id, fields)

    def _look_up(self, clue: Clue, near: Listing | None) -> Listing | None:
        """Searches for a link's listing. Outscraper always guesses, so only one with the link's own id counts."""
        if clue.cid:
            return next((each for each in self.by_words(str(clue.cid), 1) if each.cid == clue.cid), None)
        if not clue.name:
            return None
        # Outscraper takes no Knowledge Graph id, and without coordinates it searches around its own server.
        found = self.by_words(clue.name, near=near or self._last_located())
        return next((each for each in found if each.kgmid == clue.kgmid), None)

    def _last_located(self) -> Listing | None:
        listings = map(self._from_pulls, reversed([*self._home.settings.tracked]))
        return next((each for each in listings if each.point), None)
