"""The report as files: one page for one place, or an overview with a page for each location."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from filelock import FileLock

from review_pipeline.derive.insights import insight_rows, phrase_rows
from review_pipeline.errors import UserError
from review_pipeline.files import write_atomically
from review_pipeline.home import Home
from review_pipeline.outputs.formats import FILTERS
from review_pipeline.outputs.pages import environment
from review_pipeline.outputs.report import bundle
from review_pipeline.outputs.report.incident_notices import incident_notices, read_incidents, recent
from review_pipeline.outputs.report.notices import place_notices
from review_pipeline.outputs.report.overview import Overview
from review_pipeline.outputs.report.records import PlaceRecords, read_records
from review_pipeline.outputs.report.sections.comparison import RANKED_FROM_REVIEWS, common_aspects, compare
from review_pipeline.outputs.report.sections.keywords import summarise_keywords
from review_pipeline.outputs.report.sections.listing import list_reviews
from review_pipeline.outputs.report.sections.opinions import summarise_opinions
from review_pipeline.outputs.report.sections.replies import is_edited_since_reply, summarise_replies
from review_pipeline.outputs.report.sections.vanished import find_vanished
from review_pipeline.outputs.report.sections.volume import summarise_volume
from review_pipeline.outputs.report.sections.week import this_week
from review_pipeline.queries.places import ReportPlace, list_places
from review_pipeline.reviews.health import Health, State
from review_pipeline.reviews.incidents import Incident
from review_pipeline.text.reader import TextReader
from review_pipeline.warehouse.base import Warehouse

_COMPETITORS_ON_A_LOCATION_PAGE = 8


def build_report(
    home: Home,
    warehouse: Warehouse,
    reader: TextReader,
    health: Mapping[str, Health],
    *,
    place_ids: Sequence[str] = (),
    since: date | None = None,
) -> Path:
    """Returns the first page. A filtered report gets a folder of its own, and leaves the full one alone."""
    folder = home.reports
    home.data.mkdir(parents=True, exist_ok=True)
    with FileLock(home.data / "report.lock"):
        report = _Report(home, warehouse, reader, health, place_ids, since)
        if place_ids or since:
            folder = folder / "filtered" / report.filter_name
        written = set()
        for name, content in report.files():
            _write(folder / name, content)
            written.add(folder / name)
        for pattern in ("locations/*.html", "locations/report.css", "locations/report.js"):
            for stale in set(folder.glob(pattern)) - written:
                stale.unlink()
    return folder / "index.html"


def _write(path: Path, content: str) -> None:
    try:
        write_atomically(path, content.encode())
    except OSError as error:
        raise UserError(
            f"Could not write {path}: {error.strerror}. Fix that and run `review-pipeline report`."
        ) from error


class _Report:
    def __init__(
        self,
        home: Home,
        warehouse: Warehouse,
        reader: TextReader,
        health: Mapping[str, Health],
        place_ids: Sequence[str],
        since: date | None,
    ) -> None:
        self.warehouse, self.reader, self.since = warehouse, reader, since
        now = home.clock()
        # The tables may hold a place that the archive has lost.
        self.health = defaultdict(lambda: Health(State.NEVER_PULLED), health)
        places = list_places(home.settings, warehouse)
        self.chosen = [place for place in places if place.place_id in place_ids]
        own = [place for place in self.chosen or places if not place.is_competitor]
        self.subjects = own or (self.chosen if len(self.chosen) == 1 else [])
        self.competitors = [place for place in self.chosen if place.is_competitor] or [
            place for place in places if place.is_competitor
        ]
        compared = [*own, *self.competitors]
        self.comparison = None if compared == self.subjects[:1] else compare(warehouse, compared, since)
        self.incidents = read_incidents(home.settings, warehouse)
        self.incidents_of: dict[str, list[Incident]] = defaultdict(list)
        for incident in self.incidents:
            for place_id in incident.counts:
                self.incidents_of[place_id].append(incident)

        self.pages = environment()
        self.pages.filters.update(FILTERS)
        self.pages.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
        self.pages.globals.update(
            built_at=now.astimezone(home.settings.calendar.zone),
            since=since,
            chosen_count=len(self.chosen) if len(self.chosen) < len(places) else 0,
            place_count=len(places),
            is_scorer_on=reader.is_scoring,
            ranked_from=RANKED_FROM_REVIEWS,
            style_sheet=bundle.style_sheet(),
            script=bundle.script(),
            common_aspects=common_aspects,
            is_edited_since_reply=is_edited_since_reply,
        )

    @property
    def filter_name(self) -> str:
        parts = [place.slug for place in self.chosen]
        if len(parts) > 1:
            parts = [f"{len(parts)}-places-{hashlib.sha256(' '.join(parts).encode()).hexdigest()[:8]}"]
        return "-".join([*parts, f"since-{self.since}"] if self.since else parts)

    def files(self) -> Iterator[tuple[str, str]]:
        """The first page comes last, so that it never links to a page that is not there yet."""
        all_records = read_records(self.warehouse, self.subjects, self.since)
        place_page = self.pages.get_template("place.html")
        if len(self.subjects) == 1:
            sections = self._sections(next(all_records))
            yield "index.html", place_page.render(sections, comparison=self.comparison, location=None)
            return
        overview = Overview()
        if self.subjects:
            yield "locations/report.css", bundle.style_sheet()
            yield "locations/report.js", bundle.script()
        own = self.comparison.own if self.comparison else ()
        standings = {standing.place: (rank, standing) for rank, standing in enumerate(own, start=1)}
        ranked_count = sum(standing.is_ranked for standing in own)
        busiest = sorted(self.comparison.competitors if self.comparison else (), key=lambda s: -s.review_count)
        for records in all_records:
            sections, comparison, rank = self._sections(records), None, None
            overview.add(records, sections["health"], sections["week"], sections["replies"], sections["notices"])
            if self.comparison:
                position, standing = standings[records.place]
                rank = position if standing.is_ranked else None
                rivals = busiest[:_COMPETITORS_ON_A_LOCATION_PAGE]
                comparison = replace(self.comparison, own=[standing], competitors=rivals)
            location = {"rank": rank, "ranked_count": ranked_count, "competitor_count": len(busiest)}
            page = place_page.render(sections, comparison=comparison, location=location)
            yield f"locations/{records.place.slug}.html", page
        yield "index.html", self._overview_page(overview)

    def _sections(self, records: PlaceRecords) -> dict[str, Any]:
        place: ReportPlace = records.place
        health, insights, phrases = self.health[place.place_id], records.insights, records.phrases
        if self.since:
            insights = insight_rows(records.current)
            phrases = phrase_rows(records.current, place.name, self.reader)
        incidents = self.incidents_of[place.place_id]
        news = recent(incidents, place.last_pulled_at)
        return {
            "place": place,
            "records": records,
            "health": health,
            "notices": place_notices(records, health, is_scorer_on=self.reader.is_scoring),
            "incidents": incident_notices(news, place.place_id),
            "past_incidents": incident_notices([one for one in incidents if one not in news], place.place_id),
            "week": this_week(records, health),
            "replies": summarise_replies(records.current),
            "vanished": find_vanished(records),
            "opinions": summarise_opinions(records, insights),
            "keywords": summarise_keywords(records, phrases),
            "volume": summarise_volume(records.current, place.last_pulled_at and place.local(place.last_pulled_at)),
            "listing": list_reviews(records),
        }

    def _overview_page(self, overview: Overview) -> str:
        ours = [one for one in self.incidents if not overview.counts.keys().isdisjoint(one.counts)]
        return self.pages.get_template("overview.html").render(
            overview=overview,
            comparison=self.comparison,
            competitors=self.competitors,
            incidents=incident_notices(recent(ours, overview.last_pulled_at)),
            location=None,
        )
