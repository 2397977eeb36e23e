"""The places that a report can be about."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from review_pipeline.errors import UserError
from review_pipeline.pipeline.workspace import Workspace
from review_pipeline.reviews.place_ids import to_place_id
from review_pipeline.reviews.presence.shortfall import falls_short
from review_pipeline.warehouse.schema import Slice, to_rows
from review_pipeline.warehouse.tables import PLACES, RAW_PULLS

_NAMES_LISTED = 10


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


def list_places(workspace: Workspace) -> list[ReportPlace]:
    """By name. The settings win over the table, which lags behind them until the next run."""
    settings = workspace.settings
    rows = {row["place_id"]: row for row in to_rows(workspace.warehouse.read(PLACES))}
    file_ends = _file_ends(workspace)
    places = []
    for place_id in rows.keys() | settings.tracked.keys():
        row, chosen = rows.get(place_id, {}), settings.tracked.get(place_id)
        pulled_at = row.get("last_pulled_at")
        places.append(
            ReportPlace(
                place_id=place_id,
                name=(chosen and chosen.name) or row.get("place_name") or place_id,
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


def _file_ends(workspace: Workspace) -> dict[tuple[str, datetime], datetime]:
    """An undated import dates each place by its own newest review, yet the file is as recent as any place in it."""
    columns = ["place_id", "observed_at", "file_sha256"]
    pulls = to_rows(workspace.warehouse.read(RAW_PULLS, Slice({"source": ["import"]}), columns))
    ends = {pull["file_sha256"]: pull["observed_at"] for pull in sorted(pulls, key=lambda pull: pull["observed_at"])}
    return {(pull["place_id"], pull["observed_at"]): ends[pull["file_sha256"]] for pull in pulls}


def find_place(places: Sequence[ReportPlace], wanted: str) -> ReportPlace:
    """By id, else by name, else by a part of a name that only one place has."""
    place_id, name = None, wanted.strip().casefold()
    with suppress(ValueError):
        place_id = to_place_id(wanted)
    matches = (
        [place for place in places if place.place_id == place_id]
        or [place for place in places if place.name.casefold() == name]
        or [place for place in places if name in place.name.casefold()]
    )
    if len(matches) == 1:
        return matches[0]
    listed = "".join(f"\n  {place.place_id}  {place.name}" for place in (matches or places)[:_NAMES_LISTED])
    if matches:
        raise UserError(f"{len(matches)} places match {wanted!r}. Give one's id, such as:{listed}")
    raise UserError(f"No place has the id or name {wanted!r}. " + (f"Try one of:{listed}" if places else "Add one."))
