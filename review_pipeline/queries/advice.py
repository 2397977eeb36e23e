"""The one problem that each business should fix, and what came of its earlier fixes."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from review_pipeline.queries.fixes import Fix, latest_of_each, read_fixes
from review_pipeline.queries.places import ReportPlace
from review_pipeline.reviews.fixes import LATELY, MIN_COMPLAINTS
from review_pipeline.text.catalogue.entries import load_catalogue
from review_pipeline.text.catalogue.opposites import opposites
from review_pipeline.warehouse.base import Warehouse
from review_pipeline.warehouse.rows import grouped, marks
from review_pipeline.warehouse.schema import Row

_ENDED_AFTER = timedelta(days=30)
_UNHAPPY = """
SELECT m.place_id, m.review_id, m.theme_id, m.origin, m.label, m.remedy, m.quote, t.review_rating
FROM theme_mentions AS m JOIN review_triage AS t ON t.place_id = m.place_id AND t.version_id = m.version_id
WHERE m.reviewed_at >= CAST(? AS TIMESTAMP) AND m.place_id IN ({places})
    AND m.kind = 'complaint' AND m.origin != 'discovered' AND t.review_rating <= 3 AND NOT t.is_in_burst
ORDER BY m.certainty DESC, m.review_id"""
_MENTIONS = """
SELECT m.place_id, m.theme_id,
    SUM(CASE WHEN m.reviewed_at >= CAST(? AS TIMESTAMP) AND NOT t.is_in_burst THEN 1 ELSE 0 END) AS review_count
FROM theme_mentions AS m JOIN review_triage AS t ON t.place_id = m.place_id AND t.version_id = m.version_id
WHERE m.place_id IN ({places}) GROUP BY m.place_id, m.theme_id"""
_WRITTEN = """
SELECT s.place_id, COUNT(*) AS review_count
FROM review_sentiment AS s JOIN review_triage AS t ON t.place_id = s.place_id AND t.version_id = s.version_id
WHERE s.reviewed_at >= CAST(? AS TIMESTAMP) AND s.place_id IN ({places}) AND s.label IS NOT NULL AND NOT t.is_in_burst
GROUP BY s.place_id"""


class Tally(NamedTuple):
    """What a business's written reviews of the last half year say of a problem, whatever their stars."""

    name: str
    written_count: int
    complaint_count: int
    praise_count: int


@dataclass(frozen=True)
class Recommendation:
    theme_id: str
    label: str
    remedy: str | None
    stars_lost: int  # What its unhappy reviews fall short of five stars each.
    quotes: Mapping[str, str]  # By review, the clearest first.
    here: Tally
    competitors: Sequence[Tally]  # Those with the most reviews first.
    until: date | None = None  # As in Advice.


@dataclass(frozen=True)
class Advice:
    place: ReportPlace
    recommendation: Recommendation | None
    fixes: Sequence[Fix]  # The latest for each complaint, the newest first.
    has_themes: bool  # False if no review names any, since they may then not have been looked for.
    until: date | None = None  # Where the data ended long ago, the day that its last half year is counted back from.

    def covers(self, theme_id: str) -> bool:
        return any(each and each.theme_id == theme_id for each in (self.recommendation, *self.fixes))


def read_advice(
    warehouse: Warehouse, competitors: Mapping[ReportPlace, Sequence[ReportPlace]], now: datetime
) -> dict[str, Advice]:
    """The advice for each business in `competitors`, by its id. Only the competitors given for it are compared."""
    by_end: dict[date | None, dict[ReportPlace, Sequence[ReportPlace]]] = {}
    for place in (each for each in competitors if not each.is_competitor):
        end = max((each.local(at).date() for each in place.listings if (at := each.last_pulled_at)), default=now.date())
        by_end.setdefault(end if now.date() - end > _ENDED_AFTER else None, {})[place] = competitors[place]
    return {key: each for end, of in by_end.items() for key, each in _advise(warehouse, of, end, now.date()).items()}


def _advise(
    warehouse: Warehouse, competitors: Mapping[ReportPlace, Sequence[ReportPlace]], until: date | None, today: date
) -> dict[str, Advice]:
    own, start = [*competitors], datetime.combine((until or today) - LATELY, time.min).isoformat(" ")

    def select(sql: str, places: Collection[ReportPlace]) -> dict[str, list[Row]]:
        """Rows by business, from all its listings."""
        business = {each.place_id: place.place_id for place in places for each in place.listings}
        rows = warehouse.select(sql.format(places=marks(business)), [start, *business]) if business else []
        return grouped((row | {"place_id": business[row["place_id"]]} for row in rows), "place_id")

    everyone = {each for place in own for each in (place, *competitors[place])}
    unhappy, mentions, written = select(_UNHAPPY, own), select(_MENTIONS, everyone), select(_WRITTEN, everyone)
    fixes = latest_of_each(read_fixes(warehouse, [place.place_id for place in own]))

    def tally(place: ReportPlace, theme_id: str) -> Tally:
        said = Counter[str | None]()
        for row in mentions[place.place_id]:
            said[row["theme_id"]] += int(row["review_count"])
        count = sum(int(row["review_count"]) for row in written[place.place_id]) if said else 0
        return Tally(place.name, count, said[theme_id], said[opposites().get(theme_id)])

    def advise(place: ReportPlace) -> Advice:
        its_fixes, recommendation = [fix for fix in fixes if fix.place_id == place.place_id], None
        if rows := costliest(unhappy[place.place_id], its_fixes):
            # A competitor at which the problem was not looked for would seem to be free of it.
            entry = load_catalogue().get(theme_id := rows[0]["theme_id"])
            others = (
                tally(rival, theme_id) for rival in competitors[place] if entry and entry.applies_to(rival.preset)
            )
            compared = sorted((each for each in others if each.written_count), key=lambda each: -each.written_count)
            quotes = {row["review_id"]: row["quote"] for row in rows}
            named = theme_id, rows[0]["label"], rows[0]["remedy"]
            recommendation = Recommendation(*named, _stars_lost(rows), quotes, tally(place, theme_id), compared, until)
        return Advice(place, recommendation, its_fixes, has_themes=bool(mentions[place.place_id]), until=until)

    return {place.place_id: advise(place) for place in own}


def costliest(unhappy: Sequence[Row], fixes: Sequence[Fix]) -> list[Row]:
    """The mentions of the problem that cost the most stars, or none if no problem has enough.

    A problem that was fixed counts only if it is back, and then only with its reviews since the fix.
    """
    counted = {fix.theme_id: fix.since.complaints if fix.verdict == "back" else {} for fix in fixes}
    rows = (row for row in unhappy if row["theme_id"] not in counted or row["review_id"] in counted[row["theme_id"]])
    problems = (each for _, each in sorted(grouped(rows, "theme_id").items()) if len(each) >= MIN_COMPLAINTS)
    return max(problems, key=lambda each: (_stars_lost(each), len(each)), default=[])


def _stars_lost(mentions: Sequence[Row]) -> int:
    return sum(5 - int(row["review_rating"]) for row in mentions)
