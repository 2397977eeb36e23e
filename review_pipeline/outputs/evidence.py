"""A packet for Google's support: a printable page, a CSV, a covering text and the raw pulls that they cite."""

import hashlib
import shutil
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pandas as pd

from review_pipeline.archive.pulls import read_pull
from review_pipeline.archive.replays import family_stamps
from review_pipeline.common.files import write_atomically
from review_pipeline.config.home import Home
from review_pipeline.outputs.covers import Listing, cover_text
from review_pipeline.outputs.export import as_csv
from review_pipeline.outputs.pages import environment
from review_pipeline.queries.brand import brand_of
from review_pipeline.queries.google import google
from review_pipeline.queries.view import View
from review_pipeline.reviews.cases.case_list import CaseList
from review_pipeline.reviews.cases.models import Case, Item, Kind
from review_pipeline.reviews.history import PlaceHistory
from review_pipeline.reviews.models import Pull
from review_pipeline.warehouse.rows import as_stored
from review_pipeline.warehouse.schema import Row
from review_pipeline.warehouse.tables import REVIEW_STATUS

_CITED = ("last_seen_pull_id", "first_missing_pull_id", "removed_pull_id")
_TOTALS = ("google_total_before", "google_total_after", "new_reviews_between")


@dataclass(frozen=True)
class Packet:
    name: str
    files: Mapping[str, bytes]  # The page comes last, so that it never links to a file that is not there yet.

    def write(self, home: Home) -> Path:
        """Writes the packet's folder, and returns its page."""
        folder = home.reports / "evidence" / self.name
        for attachments in ("pulls", "screenshots"):
            shutil.rmtree(folder / attachments, ignore_errors=True)
        for name, content in self.files.items():
            write_atomically(folder / name, content)
        return folder / "index.html"

    def zipped(self) -> bytes:
        with ZipFile(buffer := BytesIO(), "w", ZIP_DEFLATED) as packed:
            for name, content in self.files.items():
                packed.writestr(name, content)
        return buffer.getvalue()


def make_packet(view: View, case_list: CaseList, items: Sequence[Item], case: Case | None = None) -> Packet:
    """The evidence about these reviews. Without a case, it asks for them to be restored."""
    archive, listing, now = view.archive, Listing.of(view, case_list), view.home.clock()
    rows = list(_rows(items, case_list.history))
    cited = {row[name] for row in rows for name in _CITED}
    held = (read_pull(archive, path) for path in family_stamps(archive, case_list.place_id))  # Any damage raises.
    pulls = sorted((pull for pull in held if pull.pull_id in cited), key=lambda pull: pull.order)
    files = {_path(pull): pull.body for pull in pulls}
    files |= {_screenshot(item): archive.read(item.entry.path).body for item in items if item.entry}
    sums = "".join(f"{hashlib.sha256(content).hexdigest()}  {name}\n" for name, content in files.items())
    cover, hashes = cover_text(listing, items, case), {pull.pull_id: pull.sha256 for pull in pulls}
    page = (
        environment()
        .get_template("evidence.html")
        .render(
            place=listing,
            brand=brand_of(view, case_list.place_id),
            is_report=bool(case and case.kind is Kind.REPORT),
            reason=google().reasons.get(case.reason or "") if case else None,
            number=case and case.google_case_number,
            reviews=rows,
            pulls=pulls,
            cover=cover,
            local=lambda moment: f"{moment.astimezone(listing.zone):%d %b %Y, %H:%M %Z}",
            path=_path,
            now=now,
        )
    )
    files |= {"SHA256SUMS": sums.encode(), "cover.txt": cover.encode(), "reviews.csv": _csv(rows, hashes)}
    label = f"case-{case.case_id}" if case else f"{now.astimezone(listing.zone):%Y-%m-%d}"
    return Packet(f"{listing.place_id}-{label}", files | {"index.html": page.encode()})


def _rows(items: Sequence[Item], history: PlaceHistory) -> Iterator[Row]:
    totals = {each.pull_id: each.facts.review_count for each in history.snapshots if each.facts}
    arrivals = sorted(event.observed_at for event in history.events if event.kind == "new")
    for item in items:
        review = item.review
        row: Row = {
            "review_id": review.review_id,
            "author_title": review.author,
            "author_id": review.author_id,
            "review_rating": review.stars,
            "review_text": review.text,
            "review_link": review.link,
            "reviewed_at": review.reviewed_at,
        }
        row |= {name: None for name in (*REVIEW_STATUS.names, *_TOTALS) if name not in row}
        row["place_id"] = history.place_id
        row |= asdict(item.held.status) if item.held else {"status": "entered" if item.entry else "unknown"}
        if gone_at := row["first_missing_at"]:
            row["google_total_before"] = totals.get(row["last_seen_pull_id"])
            row["google_total_after"] = totals.get(row["first_missing_pull_id"])
            # Without this, a total that rose would seem to contradict the loss.
            row["new_reviews_between"] = bisect_right(arrivals, gone_at) - bisect_right(arrivals, row["last_seen_at"])
        row.pop("owner_saw_at", None)
        yield row | {"screenshot": _screenshot(item) if item.entry else None}


def _path(pull: Pull) -> str:
    return f"pulls/{pull.observed_at:%Y%m%dT%H%M%SZ}_{pull.pull_id}.json"


def _screenshot(item: Item) -> str:
    return f"screenshots/{item.entry.review.review_id}.{item.entry.image_type}" if item.entry else ""


def _csv(rows: Sequence[Row], hashes: Mapping[str, str]) -> bytes:
    def for_csv(row: Row) -> Row:
        named = {f"{name}_utc" if name.endswith("_at") else name: _naive(value) for name, value in row.items()}
        return named | {name.replace("_id", "_sha256"): hashes.get(row[name]) for name in _CITED}

    return as_csv(pd.DataFrame(map(for_csv, rows)).convert_dtypes())


def _naive(value: object) -> object:
    return as_stored(value) if isinstance(value, datetime) else value
