"""Deriving a table that holds each place whole, for only those places whose inputs have changed."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from review_pipeline.config.home import Home
from review_pipeline.derive.fingerprints import WHOLE_PLACE, code_version, fingerprint
from review_pipeline.derive.windows import Derived, Window
from review_pipeline.queries.latest_reviews import newest_first, read_latest_reviews, sized_batches
from review_pipeline.reviews.sites import business_of
from review_pipeline.text.latest_review import LatestReview
from review_pipeline.warehouse import tables
from review_pipeline.warehouse.base import Warehouse
from review_pipeline.warehouse.contents import Part, read_contents
from review_pipeline.warehouse.schema import Row, Slice, Table

# What `read_latest_reviews` reads, except the aspects and whether a review is only missing.
REVIEWS = (
    Part(tables.PLACES, ["place_name", "timezone"]),
    Part(tables.PARSED_REVIEWS),
    Part(tables.REVIEW_STATUS, ["review_id", "first_missing_at"], "status = 'removed'"),
    Part(tables.REVIEW_SENTIMENT),
)


class ChangedPlaces:
    """Finds the places whose rows in `table` are stale, as `ids`.

    Besides a place's reviews and `parts`, its rows depend on `method` and on its entry in `of_place`. A method that
    differs by preset is given as a function of the place's id.
    With `by_business`, they depend on those of all its business's listings, so these are stale together.
    """

    def __init__(
        self,
        warehouse: Warehouse,
        table: Table,
        method: object,
        parts: Sequence[Part] = (),
        of_place: Mapping[str, object] | None = None,
        *,
        by_business: bool = False,
    ) -> None:
        self._table = table
        held, places, *contents = read_contents(warehouse, [Part(table, ["place_id"]), *REVIEWS, *parts])
        version, method_of = code_version(table), method if callable(method) else lambda _: method
        self._wanted = {
            key: fingerprint(
                fingerprint(version, method_of(key)),
                place,
                [each.get(key) for each in contents],
                (of_place or {}).get(key),
            )
            for key, place in places.items()
        }
        rows = warehouse.read_rows(tables.PLACES, columns=["place_id", "is_removed"]) if by_business else []
        pools = [ids for ids in _listings(row for row in rows if row["place_id"] in places).values() if ids[1:]]
        for ids in pools:
            self._wanted |= dict.fromkeys(ids, fingerprint([(key, self._wanted[key]) for key in ids]))
        inputs = warehouse.read_rows(tables.SLICE_INPUTS, Slice({"table_name": [table.name]}))
        stored = {row["place_id"]: row["fingerprint"] for row in inputs}
        gone = {*held, *stored} - places.keys()  # Their rows must go, with a fingerprint or without.
        stale = {key for key in places if self._wanted[key] != stored.get(key)}
        self.ids = sorted(gone.union(stale, *(ids for ids in pools if stale.intersection(ids))))

    def derived(self, home: Home, rows: Iterable[Row], unfinished: Collection[str] = ()) -> Derived:
        """The changed places' rows with their fingerprints. Those in `unfinished` stay stale."""
        done = {
            (key, WHOLE_PLACE): "unfinished" if key in unfinished else self._wanted[key]
            for key in self.ids
            if key in self._wanted
        }
        window = Window.whole(self.ids, home.settings.calendar, home.clock())
        return Derived(self._table, window, self._table.frame(rows), done)


def places_with_reviews(
    warehouse: Warehouse, place_ids: Collection[str], *, by_business: bool = False
) -> Iterator[tuple[Row, list[LatestReview]]]:
    """Yields each place's row of `places` with its reviews, reading a few at a time. One with no row is skipped.

    With `by_business`, it yields each business's row, with the reviews of all its listings that are among the ids.
    """
    rows = warehouse.read_rows(tables.PLACES, Slice.of_places(place_ids)) if place_ids else []
    places = {row["place_id"]: row for row in rows}
    listings = _listings(rows) if by_business else {place_id: [place_id] for place_id in places}
    counts = {key: sum(places[each]["place_review_count"] or 0 for each in listings[key]) for key in sorted(listings)}
    for batch in sized_batches(counts):
        reviews = read_latest_reviews(warehouse, [each for key in batch for each in listings[key]])
        for key in batch:
            yield places[key], newest_first(review for each in listings[key] for review in reviews[each])


def _listings(places: Iterable[Row]) -> dict[str, list[str]]:
    """The ids of each business's listings, from rows of `places`. One that is removed or lacks it stands alone."""
    is_removed = {row["place_id"]: row["is_removed"] for row in places}
    found: dict[str, list[str]] = {}
    for place_id in sorted(is_removed):
        is_pooled = business_of(place_id) in is_removed and not is_removed[place_id]
        found.setdefault(business_of(place_id) if is_pooled else place_id, []).append(place_id)
    return found
