"""One report's pages: a single one for one place, or an overview with a page for each location."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import jinja2

from review_pipeline.archive.acts import Acts
from review_pipeline.derive.insights import insight_rows, phrase_rows
from review_pipeline.home import Home
from review_pipeline.outputs.alarms import Headline, read_headlines
from review_pipeline.outputs.report import bundle
from review_pipeline.outputs.report.incident_notices import incident_notices, read_incidents, recent
from review_pipeline.outputs.report.links import Links
from review_pipeline.outputs.report.neighbours import Neighbours
from review_pipeline.outputs.report.notices import place_notices
from review_pipeline.outputs.report.overview import Overview
from review_pipeline.outputs.report.period import ALL_TIME, Period
from review_pipeline.outputs.report.records import PlaceRecords, place_batches, read_records
from review_pipeline.outputs.report.sections.comparison import Comparison, compare
from review_pipeline.outputs.report.sections.groups import compare_groups
from review_pipeline.outputs.report.sections.keywords import summarise_keywords
from review_pipeline.outputs.report.sections.opinions import summarise_opinions
from review_pipeline.outputs.report.sections.people import summarise_people
from review_pipeline.outputs.report.sections.replies import summarise_replies
from review_pipeline.outputs.report.sections.themes import summarise_themes
from review_pipeline.outputs.report.sections.vanished import find_vanished
from review_pipeline.outputs.report.sections.volume import summarise_volume
from review_pipeline.outputs.report.sections.week import this_week
from review_pipeline.outputs.report.selection import Selection
from review_pipeline.outputs.report.templating import render, report_templates
from review_pipeline.outputs.scope import Scope
from review_pipeline.queries.inbox import mark_dismissed
from review_pipeline.queries.places import ReportPlace, list_places
from review_pipeline.reviews.health import Health, State
from review_pipeline.reviews.incidents import Incident
from review_pipeline.services import open_archive
from review_pipeline.text.reader import TextReader
from review_pipeline.warehouse.base import Warehouse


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
        period: Period = ALL_TIME,
        templates: jinja2.Environment | None = None,
    ) -> None:
        self._warehouse, self._reader, self._health, self._scope, self._period = (
            warehouse,
            reader,
            health,
            scope,
            period,
        )
        self._home, self._templates, since = home, templates or report_templates(), period.since
        self._archive = open_archive(home)
        self._acts = Acts(self._archive)
        places = list_places(home.settings, warehouse, scope.place_ids)
        self.selection = selection = Selection(home.settings, scope, places, chosen_ids)
        self._groups = {} if scope.group or chosen_ids else home.settings.groups
        self._compared = [*selection.own, *selection.competitors]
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

    @cached_property
    def _comparison(self) -> Comparison | None:
        if self._compared == self.selection.subjects[:1]:
            return None
        return compare(self._warehouse, self._compared, self._period.since)

    def files(self) -> Iterator[tuple[str, str]]:
        """The first page comes last, so that it never links to a page that is not there yet."""
        subjects = self.selection.subjects
        if len(subjects) == 1:
            yield "index.html", self.first_page()
            return
        overview, neighbours = Overview(), Neighbours(self.selection, self._comparison)
        alarms = self._alarms(subjects)
        if subjects:
            yield "locations/report.css", bundle.style_sheet()
            yield "locations/report.js", bundle.script()
        for records in self._records(subjects):
            news = self._news(records, alarms)
            overview.add(records, **news)
            yield f"locations/{records.place.slug}.html", self._location_page(records, news, neighbours)
        yield "index.html", self._overview_page(overview, alarms)

    def page(self, path: str) -> str | None:
        """One of the pages of `files`, alone. None if there is no such page."""
        if path == "index.html":
            return self.first_page()
        subjects = self.selection.subjects if len(self.selection.subjects) > 1 else []
        for records in self._records([place for place in subjects if path == f"locations/{place.slug}.html"]):
            # Its rank takes every location's reviews, which in a large chain is too slow for one page.
            is_large = len(list(place_batches(self._compared))) > 1
            only = [records.place, *self.selection.competitors_of(records.place)] if is_large else []
            comparison = compare(self._warehouse, self._compared, self._period.since, only)
            alarms = self._alarms([records.place])
            return self._location_page(records, self._news(records, alarms), Neighbours(self.selection, comparison))
        return None

    def path_of(self, place_id: str) -> str | None:
        """The page that lists a place's reviews."""
        subjects = self.selection.subjects
        paths = (f"locations/{place.slug}.html" for place in subjects if place.place_id == place_id)
        path = next(paths, None)
        return path and ("index.html" if len(subjects) == 1 else path)

    def first_page(self) -> str:
        overview, alarms = Overview(), self._alarms(self.selection.subjects)
        for records in self._records(self.selection.subjects):
            if len(self.selection.subjects) == 1:
                return self._place_page(
                    records, self._news(records, alarms), comparison=self._comparison, location=None
                )
            overview.add(records, **self._news(records, alarms))
        return self._overview_page(overview, alarms)

    def _alarms(self, places: Sequence[ReportPlace]) -> dict[str, Headline]:
        """Gravest first. They are about now, so a report of a period has none."""
        if self._period or not places:
            return {}
        found = read_headlines(self._home, self._warehouse, self._reader, [place.place_id for place in places])
        return {headline.place_id: headline for headline in found}

    def _records(self, places: Sequence[ReportPlace]) -> Iterator[PlaceRecords]:
        for records in read_records(self._warehouse, places, self._period, self._scope):
            mark_dismissed(self._archive, records.place.place_id, records.reviews, self._acts)
            yield records

    def _location_page(self, records: PlaceRecords, news: Mapping[str, Any], neighbours: Neighbours) -> str:
        comparison, location = neighbours.beside(records.place)
        return self._place_page(records, news, comparison=comparison, location=location, assets=".")

    def _news(self, records: PlaceRecords, alarms: Mapping[str, Headline]) -> dict[str, Any]:
        """The sections that the overview draws on too."""
        # The tables may hold a place that the archive has lost.
        health = self._scope.screened_health(self._health.get(records.place.place_id, Health(State.NEVER_PULLED)))
        return {
            "health": health,
            "headlines": [alarms[records.place.place_id]] if records.place.place_id in alarms else [],
            "notices": place_notices(records, health, is_scorer_on=self._reader.is_scoring),
            "week": this_week(records, health),
            "replies": summarise_replies(records.current),
        }

    def _place_page(self, records: PlaceRecords, news: Mapping[str, Any], **more: Any) -> str:
        place, insights, phrases = records.place, records.insights, records.phrases
        if self._period:
            insights = insight_rows(records.current)
            phrases = phrase_rows(records.current, place.name, self._reader)
        incidents = self._incidents_of[place.place_id]
        latest = recent(incidents, place.last_pulled_at)
        sections = {
            "place": place,
            "records": records,
            "incidents": incident_notices(latest, place.place_id),
            "past_incidents": incident_notices([one for one in incidents if one not in latest], place.place_id),
            "themes": summarise_themes(records),
            "vanished": find_vanished(records),
            "opinions": summarise_opinions(records, insights),
            "people": summarise_people(records),
            "keywords": summarise_keywords(records, phrases),
            "volume": summarise_volume(records.current, place.last_pulled_at and place.local(place.last_pulled_at)),
            "listing": records.listed,
        }
        return self._render("place.html", {**news, **sections, **more}, Links(records))

    def _render(self, template: str, values: Mapping[str, Any], links: Links) -> str:
        return render(self._templates.get_template(template), {**self._on_every_page, **values}, links)

    def _overview_page(self, overview: Overview, alarms: Mapping[str, Headline]) -> str:
        ours = [one for one in self._incidents if not overview.counts.keys().isdisjoint(one.counts)]
        comparison, shown = self._comparison, set(self.selection.on_overview)
        if comparison:
            comparison = replace(comparison, competitors=[one for one in comparison.competitors if one.place in shown])
        values = {
            "overview": overview,
            "headlines": list(alarms.values()),
            "comparison": comparison,
            "competitors": self.selection.on_overview,
            "groups": compare_groups(self._groups, comparison, overview.counts),
            "incidents": incident_notices(recent(ours, overview.last_pulled_at)),
        }
        return self._render("overview.html", values, Links(places=overview.places))
