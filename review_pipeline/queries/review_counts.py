"""Counts of many places' reviews. The warehouse works them out, so a page about a chain fetches no review for them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from operator import itemgetter

from review_pipeline.queries.months import Month
from review_pipeline.text.theme_mentions import ThemeName
from review_pipeline.warehouse.base import Warehouse
from review_pipeline.warehouse.rows import grouped
from review_pipeline.warehouse.schema import Row

# Each current review, and whether it is within the dates. Until review_triage has it, no reply means it waits.
_CURRENT = """
WITH reviews AS (
    SELECT r.place_id, r.version_id, r.reviewed_at_local, r.review_rating, r.status, {dates} AS is_counted,
        r.review_text IS NOT NULL AS has_text, s.label IS NOT NULL AS is_scored,
        r.owner_answer IS NOT NULL AS has_reply, COALESCE(t.needs_reply, r.owner_answer IS NULL) AS needs_reply,
        COALESCE(t.is_in_burst, FALSE) AS is_in_burst
    FROM reviews_local AS r
    LEFT JOIN review_sentiment AS s ON s.place_id = r.place_id AND s.version_id = r.version_id
    LEFT JOIN review_triage AS t ON t.place_id = r.place_id AND t.version_id = r.version_id
    WHERE r.status <> 'removed' AND r.place_id IN ({places})
)"""
_TOTALS = {
    "held": "TRUE",
    "missing": "status = 'missing'",
    "reviews": "is_counted",
    "answered": "is_counted AND has_reply",
    "waiting": "is_counted AND needs_reply",
    "critical": "is_counted AND needs_reply AND review_rating <= 3",
    "scored": "is_counted AND is_scored",
    "unscored": "is_counted AND has_text AND NOT is_scored",
    **{f"stars_{n}": f"is_counted AND review_rating = {n}" for n in range(1, 6)},
}
_BY_MONTH = f"""
SELECT place_id, CASE WHEN is_counted THEN CAST(DATE_TRUNC('month', reviewed_at_local) AS DATE) END AS first_day,
    {", ".join(f"COUNT(CASE WHEN {test} THEN 1 END) AS {name}" for name, test in _TOTALS.items())}
FROM reviews GROUP BY 1, 2"""
_BY_ASPECT = """
SELECT r.place_id, a.aspect, a.label, COUNT(*) AS total
FROM reviews AS r JOIN review_aspects AS a ON a.place_id = r.place_id AND a.version_id = r.version_id
WHERE r.is_counted AND r.is_scored GROUP BY 1, 2, 3"""
_BY_THEME = """
SELECT r.place_id, m.kind, m.origin, m.label, m.remedy, COUNT(*) AS total
FROM reviews AS r JOIN theme_mentions AS m ON m.place_id = r.place_id AND m.version_id = r.version_id
WHERE r.is_counted AND r.is_scored AND NOT r.is_in_burst AND m.origin <> 'discovered' GROUP BY 1, 2, 3, 4, 5"""


@dataclass(frozen=True)
class ReviewCounts:
    """Of these places' current reviews within the bounds that are given. A place with none has empty counts."""

    warehouse: Warehouse
    place_ids: Collection[str]
    first_day: date | None = None  # Days are on each place's own clock, and both are inside.
    last_day: date | None = None
    after: datetime | None = None  # Times are in UTC.
    up_to: datetime | None = None

    def totals(self) -> dict[str, Counter[str]]:
        """By place, and by the keys of `_TOTALS`. `held` and `missing` count reviews of any date."""
        by_place = grouped(self._months, "place_id").items()
        sums = {key: Counter({name: sum(map(itemgetter(name), rows)) for name in _TOTALS}) for key, rows in by_place}
        return defaultdict(Counter, sums)

    def by_month(self) -> Iterator[tuple[str, Month, int, int]]:
        """Each place, month and number of stars, with its count."""
        for row in filter(itemgetter("first_day"), self._months):
            month = Month.of(row["first_day"])
            yield from ((row["place_id"], month, n, count) for n in range(1, 6) if (count := row[f"stars_{n}"]))

    def by_aspect(self) -> dict[str, dict[str, Counter[str]]]:
        """By place, aspect and label."""
        found: dict[str, dict[str, Counter[str]]] = defaultdict(dict)
        for row in self._select(_BY_ASPECT):
            found[row["place_id"]].setdefault(row["aspect"], Counter())[row["label"]] = row["total"]
        return found

    def by_theme(self) -> dict[str, Counter[ThemeName]]:
        """By place and theme. A discovered theme has no name to compare it by, and is left out."""
        found: dict[str, Counter[ThemeName]] = defaultdict(Counter)
        for row in self._select(_BY_THEME):
            found[row["place_id"]][ThemeName._make(map(row.get, ThemeName._fields))] += row["total"]
        return found

    @cached_property
    def _months(self) -> list[Row]:
        """One pass over the reviews gives both the totals and the months. Those outside the bounds have no month."""
        return self._select(_BY_MONTH)

    def _select(self, sql: str) -> list[Row]:
        bounds = {
            "CAST(r.reviewed_at_local AS DATE) >= CAST(? AS DATE)": self.first_day,
            "CAST(r.reviewed_at_local AS DATE) <= CAST(? AS DATE)": self.last_day,
            "r.reviewed_at > CAST(? AS TIMESTAMP)": self.after,
            "r.reviewed_at <= CAST(? AS TIMESTAMP)": self.up_to,
        }
        given = {test: str(value) for test, value in bounds.items() if value}
        current = _CURRENT.format(
            dates=f"({' AND '.join(given) or 'TRUE'})", places=", ".join("?" * len(self.place_ids))
        )
        return self.warehouse.select(current + sql, [*given.values(), *self.place_ids]) if self.place_ids else []
