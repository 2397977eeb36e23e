"""A packet for Google's support: a printable page, a CSV, a covering text and the raw pulls that they cite."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd

from review_pipeline.archive.raw_rows import PULL_COLUMNS, pull_from_row
from review_pipeline.files import write_atomically
from review_pipeline.home import Home
from review_pipeline.outputs.export import write_csv
from review_pipeline.outputs.pages import environment
from review_pipeline.queries.places import ReportPlace, list_places
from review_pipeline.reviews.models import Pull
from review_pipeline.warehouse import tables
from review_pipeline.warehouse.base import Warehouse
from review_pipeline.warehouse.schema import Row, Slice, to_rows

_CITED = ("last_seen_pull_id", "first_missing_pull_id", "removed_pull_id")
_OF_REVIEW = ("review_id", "author_title", "author_id", "review_rating", "review_text", "review_link", "reviewed_at")


@dataclass(frozen=True)
class Packet:
    folder: Path
    removed_count: int
    missing_count: int


def write_evidence(home: Home, warehouse: Warehouse, place_id: str) -> Packet | None:
    """None where no review has vanished."""
    listing = next(place for place in list_places(home.settings, warehouse) if place.place_id == place_id)
    where = Slice.of_places([listing.place_id])
    reviews = _vanished(warehouse, where)
    if not reviews:
        return None
    cited = Slice({"pull_id": list({row[name] for row in reviews for name in _CITED if row[name]})})
    pulls = sorted(
        map(pull_from_row, to_rows(warehouse.read(tables.RAW_PULLS, cited, PULL_COLUMNS))), key=lambda pull: pull.order
    )
    zone = listing.zone
    folder = home.reports / "evidence" / f"{listing.place_id}-{home.clock().astimezone(zone):%Y-%m-%d}"
    shutil.rmtree(folder / "pulls", ignore_errors=True)

    def local(moment: datetime) -> str:
        return f"{moment.replace(tzinfo=UTC).astimezone(zone):%d %b %Y, %H:%M %Z}"

    removed = [row for row in reviews if row["status"] == "removed"]
    cover = _cover(listing, removed, len(reviews) - len(removed))
    hashes = {pull.pull_id: pull.sha256 for pull in pulls}
    page = environment().get_template("evidence.html")
    made_at = home.clock()
    html = page.render(place=listing, reviews=reviews, pulls=pulls, cover=cover, local=local, path=_path, now=made_at)
    for pull in pulls:
        write_atomically(folder / _path(pull), pull.body)
    write_atomically(folder / "SHA256SUMS", "".join(f"{pull.sha256}  {_path(pull)}\n" for pull in pulls).encode())
    write_atomically(folder / "cover.txt", cover.encode())
    write_csv(pd.DataFrame([_for_csv(row, hashes) for row in reviews]).convert_dtypes(), folder / "reviews.csv")
    write_atomically(folder / "index.html", html.encode())
    return Packet(folder, len(removed), len(reviews) - len(removed))


def _vanished(warehouse: Warehouse, where: Slice) -> list[Row]:
    statuses = to_rows(warehouse.read(tables.REVIEW_STATUS, Slice({**where.values, "status": ["missing", "removed"]})))
    reviews = {row["review_id"]: row for row in to_rows(warehouse.read(tables.REVIEWS_LOCAL, where, _OF_REVIEW))}
    snapshots = to_rows(warehouse.read(tables.PLACE_SNAPSHOTS, where, ["pull_id", "place_review_count"]))
    totals = {row["pull_id"]: row["place_review_count"] for row in snapshots}
    new = warehouse.read(tables.REVIEW_EVENTS, Slice({**where.values, "kind": ["new"]}), ["observed_at"])["observed_at"]
    rows = [
        reviews[status["review_id"]]
        | status
        | {
            "google_total_before": totals.get(status["last_seen_pull_id"]),
            "google_total_after": totals.get(status["first_missing_pull_id"]),
            # Without this, a total that rose would seem to contradict the loss.
            "new_reviews_between": int(((new > status["last_seen_at"]) & (new <= status["first_missing_at"])).sum()),
        }
        for status in statuses
        if status["review_id"] in reviews
    ]
    return sorted(rows, key=lambda row: (row["status"] == "removed", row["first_missing_at"], row["review_id"]))[::-1]


def _path(pull: Pull) -> str:
    return f"pulls/{pull.observed_at:%Y%m%dT%H%M%SZ}_{pull.pull_id}.json"


def _for_csv(row: Row, hashes: Mapping[str, str]) -> Row:
    named = {f"{name}_utc" if name.endswith("_at") else name: value for name, value in row.items()}
    return named | {name.replace("_id", "_sha256"): hashes.get(row[name]) for name in _CITED}


def _cover(place: ReportPlace, removed: Sequence[Row], missing_count: int) -> str:
    lines = [f"Business: {place.name}", f"Place ID: {place.place_id}", "", "Hello,", ""]
    if removed:
        first, last = min(row["last_seen_at"] for row in removed), max(row["first_missing_at"] for row in removed)
        lines.append(
            f"{len(removed)} {'review is' if len(removed) == 1 else 'reviews are'} no longer shown on this listing. "
            f"Our records place the change between {first:%d %B %Y} and {last:%d %B %Y} (UTC). Each absence was seen "
            "in two checks at least a day apart, and agrees with the listing's own review count."
        )
    if missing_count:
        lines.append(f"Absent from our latest check, but not yet confirmed as gone: {missing_count}.")
    lines += [
        "",
        "The attached page gives each reviewer's name, the rating, the full text, the link and the dates. Please check "
        "whether these reviews were hidden in error, and restore any that follow your policies.",
        "",
        "Thank you.",
    ]
    return "\n".join(lines) + "\n"
