"""The places that a report can be about."""

import hashlib
import re
import unicodedata
from dataclasses import dataclass
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from review_pipeline.queries.directory import Directory
from review_pipeline.reviews.presence.shortfall import falls_short
from review_pipeline.settings import Settings
from review_pipeline.warehouse.base import Warehouse
from review_pipeline.warehouse.schema import Slice, to_rows
from review_pipeline.warehouse.tables import PLACES, RAW_PULLS


@dataclass(frozen=True)
class ReportPlace:
    place_id: str
    name: str
    zone: ZoneInfo
    is_competitor: bool
    is_tracked: bool
    rating: float | None
    review_count: int | None
    last_pulled_at: datetime | None
    is_covered: bool

    def local(self, moment: datetime) -> datetime:
        """A table's UTC time on the place's clock."""
        return moment.replace(tzinfo=UTC).astimezone(self.zone).replace(tzinfo=None)

    @property
    def slug(self) -> str:
        """A file name. Ids that differ only in letter case must not share one."""
        plain = unicodedata.normalize("NFKD", self.name).encode("ascii", "ignore").decode().lower()
        words = re.findall(r"[a-z0-9]+", plain[:50])
        return "-".join([*words, hashlib.sha256(self.place_id.encode()).hexdigest()[:8]])

    def lacks_reviews(self, held_count: int) -> bool:
        return self.review_count is not None and falls_short(held_count, self.review_count)


def list_places(settings: Settings, warehouse: Warehouse) -> list[ReportPlace]:
    """By name, without the removed ones. The settings win over the table, which lags behind them until the next run."""
    rows = {row["place_id"]: row for row in to_rows(warehouse.read(PLACES))}
    file_ends = _file_ends(warehouse)
    places = []
    for place_id, name in Directory(settings, rows.values()).shown.items():
        row, chosen = rows.get(place_id, {}), settings.tracked.get(place_id)
        pulled_at = row.get("last_pulled_at")
        places.append(
            ReportPlace(
                place_id=place_id,
                name=name,
                zone=ZoneInfo(row.get("timezone") or settings.timezone),
                is_competitor=bool(chosen and chosen.competitor),
                is_tracked=bool(chosen),
                rating=row.get("place_rating"),
                review_count=row.get("place_review_count"),
                last_pulled_at=pulled_at and file_ends.get((place_id, pulled_at), pulled_at),
                is_covered=row.get("covered_until") is not None,
            )
        )
    return sorted(places, key=lambda place: (place.name.casefold(), place.place_id))


def _file_ends(warehouse: Warehouse) -> dict[tuple[str, datetime], datetime]:
    """An undated import dates each place by its own newest review, yet the file is as recent as any place in it."""
    columns = ["place_id", "observed_at", "file_sha256"]
    pulls = to_rows(warehouse.read(RAW_PULLS, Slice({"source": ["import"]}), columns))
    ends = {pull["file_sha256"]: pull["observed_at"] for pull in sorted(pulls, key=lambda pull: pull["observed_at"])}
    return {(pull["place_id"], pull["observed_at"]): ends[pull["file_sha256"]] for pull in pulls}
