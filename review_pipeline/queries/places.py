"""The places that a report can be about."""

import hashlib
import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from review_pipeline.config.presets import Preset
from review_pipeline.config.settings import Settings
from review_pipeline.queries.directory import Directory
from review_pipeline.reviews.presence.shortfall import falls_short
from review_pipeline.reviews.sites import business_of, is_google, listing_ids, site_name, site_of
from review_pipeline.warehouse.base import Warehouse
from review_pipeline.warehouse.schema import EVERYTHING, Row, Slice, to_rows
from review_pipeline.warehouse.tables import PLACES, RAW_PULLS


@dataclass(frozen=True)
class ReportPlace:
    """A business, with the figures of its main listing; or one of its listings on other sites."""

    place_id: str
    name: str
    zone: ZoneInfo
    is_competitor: bool
    is_tracked: bool
    rating: float | None
    review_count: int | None
    last_pulled_at: datetime | None
    covered_until: datetime | None
    elsewhere: Sequence["ReportPlace"] = field(default=(), compare=False)  # Its listings on other sites.
    preset: Preset = "general"

    @property
    def listings(self) -> list["ReportPlace"]:
        return [self, *self.elsewhere]

    @property
    def site(self) -> str:
        return site_of(self.place_id)

    @property
    def site_name(self) -> str:
        return site_name(self.site)

    @property
    def is_google(self) -> bool:
        return is_google(self.place_id)

    @property
    def has_other_sites(self) -> bool:
        """Whether any of its reviews may not be Google's, so that a page must say whose each is."""
        return bool(self.elsewhere) or not self.is_google

    def local(self, moment: datetime) -> datetime:
        """A table's UTC time on the place's clock."""
        return moment.replace(tzinfo=UTC).astimezone(self.zone).replace(tzinfo=None)

    @property
    def slug(self) -> str:
        """A file name for the place. It ends in a hash, so that ids which differ only in case do not share one."""
        plain = unicodedata.normalize("NFKD", self.name).encode("ascii", "ignore").decode().lower()
        words = re.findall(r"[a-z0-9]+", plain[:50])
        return "-".join([*words, hashlib.sha256(self.place_id.encode()).hexdigest()[:8]])

    def lacks_reviews(self, held_count: int) -> bool:
        return self.review_count is not None and falls_short(held_count, self.review_count)


def every_listing(places: Iterable[ReportPlace]) -> list[ReportPlace]:
    return [listing for place in places for listing in place.listings]


def folder_name(places: Sequence[ReportPlace]) -> str:
    """The name of the folder for files about these places alone."""
    slugs = [place.slug for place in places]
    if len(slugs) == 1:
        return slugs[0]
    return f"{len(slugs)}-places-{hashlib.sha256(' '.join(slugs).encode()).hexdigest()[:8]}"


def list_places(settings: Settings, warehouse: Warehouse, only: Collection[str] | None = None) -> list[ReportPlace]:
    """The businesses in `only`, else all but the removed, sorted by name, each with its listings on other sites.

    A listing is a place by itself only where its business is left out. The settings win over the table, which lags.
    """
    where = EVERYTHING if only is None else Slice.of_places(with_listings(only))
    rows = {row["place_id"]: row for row in warehouse.read_rows(PLACES, where)}
    file_ends, directory = _file_ends(warehouse, rows), Directory(settings, rows.values())

    def listing(place_id: str) -> ReportPlace:
        row, chosen = rows.get(place_id, {}), settings.tracked.get(place_id)
        pulled_at = row.get("last_pulled_at")
        return ReportPlace(
            place_id=place_id,
            name=directory.name(place_id),
            zone=ZoneInfo(row.get("timezone") or settings.timezone),
            is_competitor=settings.is_competitor(place_id),
            is_tracked=bool(chosen),
            rating=row.get("place_rating"),
            review_count=row.get("place_review_count"),
            last_pulled_at=pulled_at and file_ends.get((place_id, pulled_at), pulled_at),
            covered_until=row.get("covered_until"),
            preset=settings.preset_of(place_id),
        )

    others = {key: ids[1:] for key, ids in directory.listings.items() if only is None or key in only}
    nested = {place_id for ids in others.values() for place_id in ids}
    wanted = (place_id for place_id in (directory.shown if only is None else only) if place_id not in nested)
    places = (replace(listing(key), elsewhere=[*map(listing, others.get(key, ()))]) for key in wanted)
    return sorted(places, key=lambda place: (place.name.casefold(), place.place_id))


def with_listings(place_ids: Iterable[str]) -> list[str]:
    """The ids, and after each business's all that its listings on other sites can have."""
    return [each for key in place_ids for each in (key, *(listing_ids(key) if business_of(key) == key else ()))]


def _file_ends(warehouse: Warehouse, rows: Mapping[str, Row]) -> dict[tuple[str, datetime], datetime]:
    """The newest date in each place's last imported file. A quiet place is as recent as any other in that file."""
    imports = Slice({"place_id": list(rows), "source": ["import"]})
    pulls = warehouse.read_rows(RAW_PULLS, imports, ["place_id", "observed_at", "file_sha256"])
    pulls = [pull for pull in pulls if pull["observed_at"] == rows[pull["place_id"]]["last_pulled_at"]]
    if not pulls:
        return {}
    of_files = Slice({"file_sha256": list({pull["file_sha256"] for pull in pulls})})
    dates = to_rows(warehouse.read(RAW_PULLS, of_files, ["file_sha256", "observed_at"]).sort_values("observed_at"))
    ends = {row["file_sha256"]: row["observed_at"] for row in dates}
    return {(pull["place_id"], pull["observed_at"]): ends[pull["file_sha256"]] for pull in pulls}
