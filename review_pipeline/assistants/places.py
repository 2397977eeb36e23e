"""The places that a call is about, and how far their data can be trusted."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Self

from review_pipeline.assistants.answers import present
from review_pipeline.common.errors import UserError
from review_pipeline.common.problems import for_owner
from review_pipeline.outputs.formats import counted
from review_pipeline.queries.doubts import reasons_for_doubt
from review_pipeline.queries.places import ReportPlace, every_listing, list_places
from review_pipeline.queries.review_counts import ReviewCounts
from review_pipeline.queries.view import View
from review_pipeline.sources.links import is_link
from review_pipeline.warehouse.schema import Row

_MOST_WARNINGS = 10


class Places:
    def __init__(self, view: View, businesses: Sequence[ReportPlace]) -> None:
        self._view, self.businesses = view, businesses
        self.listings = every_listing(businesses)
        self.ids = [each.place_id for each in self.listings]

    @classmethod
    def named(cls, view: View, text: str | None) -> Self:
        """The place with this name, part of a name or id. Without one, all the reader's own."""
        if not (text := (text or "").strip()):
            if not view.directory.own:
                raise UserError("There is no place of your own here. list_places shows any competitors.")
            return cls(view, list_places(view.home.settings, view.warehouse, view.directory.own))
        if is_link(text) and text not in view.directory.names:  # A short link would be followed over the network.
            raise UserError("Give the place's name or id, not a link. list_places has them.")
        return cls(view, list_places(view.home.settings, view.warehouse, [view.directory.find(text)]))

    @classmethod
    def all(cls, view: View) -> Self:
        """The reader's own places, and then the competitors."""
        found = list_places(view.home.settings, view.warehouse, view.directory.listings)
        return cls(view, sorted(found, key=lambda place: place.is_competitor))

    @cached_property
    def counts(self) -> dict[str, Counter[str]]:
        return ReviewCounts(self._view.warehouse, self.ids).totals()

    def facts(self, also: Iterable[str] = (), **more: object) -> Row:
        """What opens an answer: whom it is about, the date of the data, and every reason to doubt it.

        `also` are the reasons that hold for this answer alone.
        """
        warnings = [*also, *self._warnings()]
        if len(warnings) > _MOST_WARNINGS:
            warnings[_MOST_WARNINGS:] = [f"And {len(warnings) - _MOST_WARNINGS:,} more. Name a place to see its own."]
        days = [each.local(each.last_pulled_at).date() for each in self.listings if each.last_pulled_at]
        return present(
            about=self.businesses[0].name if len(self.businesses) == 1 else counted(len(self.businesses), "place"),
            today=self._view.today_at(self.ids[0]) if self.ids else None,
            data_until=min(days, default=None),
            data_warnings=warnings,
            data_advice=warnings and "Tell the user of these. What is absent below may be absent only for this reason.",
        ) | present(**more)

    def _warnings(self) -> Iterator[str]:
        view = self._view
        if not self.listings:
            yield "No place has been added yet."
        if not view.reader.is_scoring:
            yield "Text analysis is off, so there are no themes, and complaints are told by their stars."
        yield from (f"{name}: {for_owner(why)}" for name, why in reasons_for_doubt(view, self.listings))
        for listing in self.listings:
            counts = self.counts[listing.place_id]
            if counts["unscored"] and view.reader.is_scoring:
                yield f"{listing.name}: the text of {counted(counts['unscored'], 'review')} is not read yet."
            if listing.lacks_reviews(counts["held"]):
                yield f"{listing.name}: only {counts['held']:,} of its {listing.review_count:,} reviews are on record."
