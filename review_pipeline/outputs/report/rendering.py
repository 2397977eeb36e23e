"""One report's pages: a single one for one place, or an overview with a page for each location."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import cache
from typing import Any

import jinja2

from review_pipeline.derive.insights import insight_rows, phrase_rows
from review_pipeline.home import Home
from review_pipeline.outputs.formats import FILTERS
from review_pipeline.outputs.pages import environment
from review_pipeline.outputs.report import bundle
from review_pipeline.outputs.report.incident_notices import incident_notices, read_incidents, recent
from review_pipeline.outputs.report.notices import place_notices
from review_pipeline.outputs.report.overview import Overview
from review_pipeline.outputs.report.records import PlaceRecords, read_records
from review_pipeline.outputs.report.sections.comparison import RANKED_FROM_REVIEWS, common_aspects, compare
from review_pipeline.outputs.report.sections.groups import compare_groups
from review_pipeline.outputs.report.sections.keywords import summarise_keywords
from review_pipeline.outputs.report.sections.listing import list_reviews
from review_pipeline.outputs.report.sections.opinions import summarise_opinions
from review_pipeline.outputs.report.sections.replies import is_edited_since_reply, summarise_replies
from review_pipeline.outputs.report.sections.vanished import find_vanished
from review_pipeline.outputs.report.sections.volume import summarise_volume
from review_pipeline.outputs.report.sections.week import this_week
from review_pipeline.outputs.report.selection import Selection
from review_pipeline.outputs.scope import Scope
from review_pipeline.queries.places import list_places
from review_pipeline.reviews.health import Health, State
from review_pipeline.reviews.incidents import Incident
from review_pipeline.text.reader import TextReader
from review_pipeline.warehouse.base import Warehouse

_COMPETITORS_ON_A_LOCATION_PAGE = 8


@cache
def _templates() -> jinja2.Environment:
    """Compiled once for all groups, so it must hold nothing of any one report."""
    pages = environment()
    pages.filters.update(FILTERS)
    pages.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    pages.globals.update(
        ranked_from=RANKED_FROM_REVIEWS,
        style_sheet=bundle.style_sheet(),
        script=bundle.script(),
        common_aspects=common_aspects,
        is_edited_since_reply=is_edited_since_reply,
    )
    return pages


class Report:
    """It reads the rows of the scope's places only, so nothing of the others can reach a page."""

    def __init__(
        self,
        home: Home,
        warehouse: Warehouse,
        reader: TextReader,
        health: Mapping[str, Health],
        scope: Scope,
        chosen_ids: Sequence[str] = (),
        since: date | None = None,
    ) -> None:
        self._warehouse, self._reader, self._health, self._scope, self._since = warehouse, reader, health, scope, since
        places = list_places(home.settings, warehouse, scope.place_ids)
        self.selection = selection = Selection(home.settings, scope, places, chosen_ids)
        self._groups = {} if scope.group or chosen_ids else home.settings.groups
        compared = [*selection.own, *selection.competitors]
        self._comparison = None if compared == selection.subjects[:1] else compare(warehouse, compared, since)
        self._incidents = read_incidents(warehouse, places, home.settings.calendar)
        self._incidents_of: dict[str, list[Incident]] = defaultdict(list)
        for incident in self._incidents:
            for place_id in incident.counts:
                self._incidents_of[place_id].append(incident)
        self._on_every_page = {
            "built_at": home.clock().astimezone(home.settings.calendar.zone),
            "group": scope.group,
            "since": since,
            "chosen_count": len(selection.chosen) if len(selection.chosen) < len(places) else 0,
            "place_count": len(places),
            "is_scorer_on": reader.is_scoring,
        }

    def files(self) -> Iterator[tuple[str, str]]:
        """The first page comes last, so that it never links to a page that is not there yet."""
        subjects = self.selection.subjects
        all_records = read_records(self._warehouse, subjects, self._since, self._scope)
        if len(subjects) == 1:
            sections = self._sections(next(all_records))
            yield "index.html", self._render("place.html", **sections, comparison=self._comparison, location=None)
            return
        overview = Overview()
        if subjects:
            yield "locations/report.css", bundle.style_sheet()
            yield "locations/report.js", bundle.script()
        yield from self._location_pages(all_records, overview)
        yield "index.html", self._overview_page(overview)

    def _render(self, template: str, **values: Any) -> str:
        return _templates().get_template(template).render(self._on_every_page | values)

    def _location_pages(self, all_records: Iterator[PlaceRecords], overview: Overview) -> Iterator[tuple[str, str]]:
        own, rivals = (self._comparison.own, self._comparison.competitors) if self._comparison else ((), ())
        standings = {standing.place: (rank, standing) for rank, standing in enumerate(own, start=1)}
        ranked_count = sum(standing.is_ranked for standing in own)
        rival_standings = {standing.place.place_id: standing for standing in rivals if standing.place}
        by_volume = sorted(rival_standings, key=lambda place_id: -rival_standings[place_id].review_count)
        position_of = {place_id: position for position, place_id in enumerate(by_volume)}
        general = [place_id for place_id in by_volume if place_id in self.selection.beside_all]
        for records in all_records:
            sections, comparison, location = self._sections(records), None, dict[str, int | None]()
            overview.add(records, sections["health"], sections["week"], sections["replies"], sections["notices"])
            if self._comparison:
                rank, standing = standings[records.place]
                its_own = sorted(self.selection.belonging_to[records.place.place_id], key=position_of.__getitem__)
                # Its own competitors are on no other page, so none of them gives way.
                shown = its_own + general[: max(_COMPETITORS_ON_A_LOCATION_PAGE - len(its_own), 0)]
                comparison = replace(self._comparison, own=[standing], competitors=[rival_standings[p] for p in shown])
                location = {
                    "rank": rank if standing.is_ranked else None,
                    "competitor_count": len(its_own) + len(general),
                    "belonging_count": len(its_own),
                }
            location["ranked_count"] = ranked_count
            page = self._render("place.html", **sections, comparison=comparison, location=location)
            yield f"locations/{records.place.slug}.html", page

    def _sections(self, records: PlaceRecords) -> dict[str, Any]:
        place, insights, phrases = records.place, records.insights, records.phrases
        # The tables may hold a place that the archive has lost.
        health = self._scope.screened_health(self._health.get(place.place_id, Health(State.NEVER_PULLED)))
        if self._since:
            insights = insight_rows(records.current)
            phrases = phrase_rows(records.current, place.name, self._reader)
        incidents = self._incidents_of[place.place_id]
        news = recent(incidents, place.last_pulled_at)
        return {
            "place": place,
            "records": records,
            "health": health,
            "notices": place_notices(records, health, is_scorer_on=self._reader.is_scoring),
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
        ours = [one for one in self._incidents if not overview.counts.keys().isdisjoint(one.counts)]
        comparison, shown = self._comparison, set(self.selection.on_overview)
        if comparison:
            comparison = replace(comparison, competitors=[one for one in comparison.competitors if one.place in shown])
        return self._render(
            "overview.html",
            overview=overview,
            comparison=comparison,
            competitors=self.selection.on_overview,
            groups=compare_groups(self._groups, comparison, overview.counts),
            incidents=incident_notices(recent(ours, overview.last_pulled_at)),
            location=None,
        )
