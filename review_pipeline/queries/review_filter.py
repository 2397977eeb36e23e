"""The reviews that fit a filter. The warehouse counts, orders and pages them."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from typing import Literal

from review_pipeline.queries.inbox import read_reviews
from review_pipeline.queries.view import View
from review_pipeline.text.latest_review import LatestReview, TriageKind
from review_pipeline.warehouse.rows import marks

Order = Literal["newest", "oldest", "lowest", "highest"]
Shown = Literal["current", "missing", "removed", "any"]

_ORDERS: dict[Order, str] = {
    "newest": "r.reviewed_at DESC",
    "oldest": "r.reviewed_at",
    "lowest": "r.review_rating, r.reviewed_at DESC",
    "highest": "r.review_rating DESC, r.reviewed_at DESC",
}
_STATUSES: dict[Shown, list[str]] = {
    "current": ["live", "missing"],
    "missing": ["missing"],
    "removed": ["removed"],
    "any": ["live", "missing", "removed"],
}
_SOURCE = """FROM reviews_local AS r
LEFT JOIN review_triage AS t ON t.place_id = r.place_id AND t.version_id = r.version_id
LEFT JOIN theme_mentions AS m ON m.place_id = r.place_id AND m.version_id = r.version_id AND m.theme_id = ?"""


@dataclass(frozen=True)
class ReviewFilter:
    """Every part that is given must hold. Days are on each place's own clock, and both are inside."""

    place_ids: Collection[str]
    since: date | None = None
    until: date | None = None
    stars: Collection[int] = ()
    status: Shown = "current"
    kind: TriageKind | None = None
    needs_reply: bool | None = None
    theme_id: str | None = None
    containing: str | None = None  # In the text or the author's name, whatever the case.
    review_ids: Collection[str] = ()

    def totals(self, view: View) -> tuple[int, float | None]:
        """How many reviews fit, and their average stars."""
        source, values = self._source(view)
        (row,) = view.warehouse.select(f"SELECT COUNT(*) AS total, SUM(r.review_rating) AS stars {source}", values)
        return int(row["total"]), int(row["stars"]) / int(row["total"]) if row["total"] else None

    def page(self, view: View, order: Order, offset: int, limit: int) -> list[LatestReview]:
        source, values = self._source(view)
        ending = f"ORDER BY {_ORDERS[order]}, r.place_id, r.review_id LIMIT {limit:d} OFFSET {offset:d}"
        rows = view.warehouse.select(f"SELECT r.place_id, r.review_id {source} {ending}", values)
        return read_reviews(view, [(row["place_id"], row["review_id"]) for row in rows])

    def _source(self, view: View) -> tuple[str, list[object]]:
        among: dict[str, Collection[object]] = {
            "r.place_id": [*map(view.require, self.place_ids)],
            "r.status": _STATUSES[self.status],
            **({"r.review_rating": self.stars} if self.stars else {}),
            **({"r.review_id": self.review_ids} if self.review_ids else {}),
        }
        words = "LOWER(COALESCE(r.author_title, '') || ' ' || COALESCE(r.review_text, ''))"
        compared = {
            "CAST(r.reviewed_at_local AS DATE) >= CAST(? AS DATE)": self.since and str(self.since),
            "CAST(r.reviewed_at_local AS DATE) <= CAST(? AS DATE)": self.until and str(self.until),
            "t.kind = ?": self.kind,
            # Until review_triage has a current review, no reply means that it waits.
            "COALESCE(t.needs_reply, r.owner_answer IS NULL AND r.status <> 'removed') = ?": self.needs_reply,
            "m.theme_id = ? AND NOT COALESCE(t.is_in_burst, FALSE)": self.theme_id,
            f"CONTAINS({words}, LOWER(?))": self.containing,
        }
        given = {test: value for test, value in compared.items() if value not in (None, "")}
        tests = [*(f"{column} IN ({marks(values)})" for column, values in among.items()), *given]
        values = [self.theme_id or "", *(value for each in among.values() for value in each), *given.values()]
        return f"{_SOURCE} WHERE {' AND '.join(tests)}", values
