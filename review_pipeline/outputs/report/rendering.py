"""One report's pages: a single one for one place, or an overview with a page for each location."""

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
from review_pipeline.outputs.report.cross_links import hold_all_locations, hold_compared, hold_for_overview
from review_pipeline.outputs.report.incident_notices import (
    incident_notices,
    overview_incident_notices,
    read_incidents,
    recent,
)
from review_pipeline.outputs.report.links import Links, page_of
from review_pipeline.outputs.report.month.paths import read_month_path
from review_pipeline.outputs.report.month.summary import MonthSummary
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
from review_pipeline.queries.cases import read_cases
from review_pipeline.queries.inbox import mark_dismissed
from review_pipeline.queries.months import Month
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
        self._home, self._warehouse, self._reader, self._health = home, warehouse, reader, health
        self._scope, self._period, self._templates = scope, period, templates or report_templates()
        self._archive = open_archive(home)
        self._acts = Acts(self._archive)
        self._places = places = list_places(home.settings, warehouse, scope.place_ids)
        self.selection = selection = Selection(home.settings, scope, places, chosen_ids)
        self._groups = {} if scope.group or chosen_ids else home.settings.groups
        self._compared = [*selection.own, *selection.competitors]
        self._is_one_file = len(selection.subjects) == 1
        self._built_at = home.clock().astimezone(home.settings.calendar.zone)
        self._on_every_page = {
            "built_at": self._built_at,
            "last_month": Month.of(self._built_at) - 1,
            "group": scope.group,
            "period": period,
            "chosen_count": len(selection.chosen) if len(selection.chosen) < len(places) else 0,
            "place_count": len(places),
            "is_scorer_on": reader.is_scoring,
        }

    def files(self) -> Iterator[tuple[str, str]]:
        """The first page comes last, so that it never links to a page that is not there yet."""
        if self._is_one_file:
            yield "index.html", self._first_page()
            return
        subjects = self.selection.subjects
        overview, neighbours = Overview(self._period), Neighbours(self.selection, self._comparison)
        alarms = self._alarms(subjects)
        if subjects or self._comparison:
            yield "locations/report.css", bundle.style_sheet()
            yield "locations/report.js", bundle.script()
        for records in self._records(subjects):
            news = self._news(records, alarms)
            overview.add(records, **news)
            yield page_of(records.place), self._location_page(records, news, neighbours)
        yield from self._competitor_pages(self.selection.competitors)
        yield "index.html", self._overview_page(overview, alarms)

    def page(self, path: str) -> str | None:
        """One of the pages of `files`, or a month's, alone. None if there is no such page."""
        if path == "index.html":
            return self._first_page()
        if asked := read_month_path(path, self.selection.subjects, Month.of(self._built_at)):
            return self.month_page(*asked)
        if self._is_one_file:
            return None
        for records in self._records([place for place in self.selection.subjects if path == page_of(place)]):
            # Its rank takes every location's reviews, which in a large chain is too slow for one page.
            is_large = len(list(place_batches(self._compared))) > 1
            only = [records.place, *self.selection.competitors_of(records.place)] if is_large else []
            neighbours = Neighbours(self.selection, compare(self._warehouse, self._compared, self._period, only))
            return self._location_page(records, self._news(records, self._alarms([records.place])), neighbours)
        rivals = [place for place in self.selection.competitors if path == page_of(place)]
        return next((page for _, page in self._competitor_pages(rivals)), None)

    def path_of(self, place_id: str) -> str | None:
        """The page that lists a place's reviews."""
        path = next((page_of(place) for place in self.selection.subjects if place.place_id == place_id), None)
        return path and ("index.html" if self._is_one_file else path)

    def month_page(self, month: Month, location: ReportPlace | None = None) -> str:
        """For all the report's places together, or for one location of several."""
        own = [location] if location else self.selection.subjects
        rivals = self.selection.competitors_of(own[0]) if len(own) == 1 else self.selection.on_overview
        rivals = [place for place in rivals if place not in own]
        summary = MonthSummary(month)
        for records in self._records(own):
            summary.add_own(records, self._health_of(records.place))
        for records in read_records(self._warehouse, rivals, ALL_TIME, self._scope):
            summary.add_competitor(records)
        values = {
            "summary": summary,
            "location": location,
            "chosen_count": 0,
            "is_latest": month == Month.of(self._built_at),
        }
        return self._render("month.html", values, Links(places=[*own, *rivals], own=own[0] if len(own) == 1 else None))

    @cached_property
    def _comparison(self) -> Comparison | None:
        if self._compared == self.selection.subjects[:1]:
            return None
        return compare(self._warehouse, self._compared, self._period, keeps_reviews=self._is_one_file)

    @cached_property
    def _incidents(self) -> list[Incident]:
        return read_incidents(self._warehouse, self._places, self._home.settings.calendar)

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

    def _health_of(self, place: ReportPlace) -> Health:
        """The tables may hold a place that the archive has lost."""
        return self._scope.screened_health(self._health.get(place.place_id, Health(State.NEVER_PULLED)))

    def _news(self, records: PlaceRecords, alarms: Mapping[str, Headline]) -> dict[str, Any]:
        """The sections that the overview draws on too."""
        health = self._health_of(records.place)
        return {
            "health": health,
            "headlines": [alarms[records.place.place_id]] if records.place.place_id in alarms else [],
            "notices": place_notices(records, health, is_scorer_on=self._reader.is_scoring),
            "week": this_week(records, health),
            "replies": summarise_replies(records.current),
        }

    def _first_page(self) -> str:
        overview, alarms = Overview(self._period), self._alarms(self.selection.subjects)
        for records in self._records(self.selection.subjects):
            news = self._news(records, alarms)
            if self._is_one_file:
                links = Links(records, self._compared)
                return self._place_page(records, news, links, comparison=self._comparison, location=None)
            overview.add(records, **news)
        return self._overview_page(overview, alarms)

    def _location_page(self, records: PlaceRecords, news: Mapping[str, Any], neighbours: Neighbours) -> str:
        (comparison, location), links = neighbours.beside(records.place), Links(records, root="../")
        hold_for_overview(links, records, news["week"], news["replies"])
        if comparison:
            standing = replace(comparison.own[0], reviews=hold_compared(links, records, comparison))
            comparison = replace(comparison, own=[standing])
        return self._place_page(records, news, links, comparison=comparison, location=location, assets=".")

    def _place_page(self, records: PlaceRecords, news: Mapping[str, Any], links: Links, **more: Any) -> str:
        place, insights, phrases = records.place, records.insights, records.phrases
        if self._period:
            insights = insight_rows(records.current)
            phrases = phrase_rows(records.current, place.name, self._reader)
        incidents = [incident for incident in self._incidents if place.place_id in incident.counts]
        latest = recent(incidents, place.last_pulled_at)
        last_day = self._period.ending(place.local(place.last_pulled_at)) if place.last_pulled_at else None
        sections = {
            "place": place,
            "records": records,
            "incidents": incident_notices(latest, records),
            "past_incidents": incident_notices([one for one in incidents if one not in latest], records),
            "themes": summarise_themes(records),
            "vanished": find_vanished(records, read_cases(self._archive, [place.place_id], self._acts)),
            "opinions": summarise_opinions(records, insights),
            "people": summarise_people(records),
            "keywords": summarise_keywords(records, phrases),
            "volume": summarise_volume(records.current, last_day),
            "listing": records.listed,
        }
        return self._render("place.html", {**news, **sections, **more}, links)

    def _competitor_pages(self, places: Sequence[ReportPlace]) -> Iterator[tuple[str, str]]:
        """Only lists, for the comparisons' figures to lead to."""
        if places and (comparison := self._comparison):
            for records in read_records(self._warehouse, places, ALL_TIME, self._scope):
                links = Links(records, listed=comparison.span.inside(records.reviews), root="../")
                hold_compared(links, records, comparison)
                values = {"place": records.place, "comparison": comparison, "assets": "../locations"}
                yield page_of(records.place), self._render("competitor.html", values, links)

    def _overview_page(self, overview: Overview, alarms: Mapping[str, Headline]) -> str:
        ours = [one for one in self._incidents if not overview.counts.keys().isdisjoint(one.counts)]
        comparison, shown, links = self._comparison, set(self.selection.on_overview), Links(places=overview.places)
        if comparison:
            hold_all_locations(links, comparison)
            comparison = replace(comparison, competitors=[one for one in comparison.competitors if one.place in shown])
        values = {
            "overview": overview,
            "headlines": list(alarms.values()),
            "comparison": comparison,
            "competitors": self.selection.on_overview,
            "groups": compare_groups(self._groups, comparison, overview.counts),
            "incidents": overview_incident_notices(recent(ours, overview.last_pulled_at), overview.places),
        }
        return self._render("overview.html", values, links)

    def _render(self, template: str, values: Mapping[str, Any], links: Links) -> str:
        return render(self._templates.get_template(template), {**self._on_every_page, **values}, links)
