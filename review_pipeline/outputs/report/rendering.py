"""One report's pages: a single one for one place, or an overview with a page for each location."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import jinja2

from review_pipeline.derive.insights import insight_rows, phrase_rows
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
from review_pipeline.outputs.report.month.chain import ChainLinks, hold_for_chain
from review_pipeline.outputs.report.month.paths import LAST_MONTH_PATH, read_month_path
from review_pipeline.outputs.report.month.reading import summarise_month
from review_pipeline.outputs.report.neighbours import Neighbours
from review_pipeline.outputs.report.news import News
from review_pipeline.outputs.report.notices import gap_notices
from review_pipeline.outputs.report.overview import Overview
from review_pipeline.outputs.report.period import ALL_TIME, Period
from review_pipeline.outputs.report.records import PlaceRecords, read_latest_week, read_records
from review_pipeline.outputs.report.sections.comparison import Comparison, compare, with_reviews
from review_pipeline.outputs.report.sections.groups import compare_groups
from review_pipeline.outputs.report.sections.keywords import summarise_keywords
from review_pipeline.outputs.report.sections.opinions import summarise_opinions
from review_pipeline.outputs.report.sections.people import summarise_people
from review_pipeline.outputs.report.sections.people_totals import total_people
from review_pipeline.outputs.report.sections.themes import summarise_themes
from review_pipeline.outputs.report.sections.vanished import find_vanished
from review_pipeline.outputs.report.sections.volume import summarise_volume
from review_pipeline.outputs.report.sections.week import NEWS_SPAN
from review_pipeline.outputs.report.selection import Selection
from review_pipeline.outputs.report.templating import render, report_templates
from review_pipeline.outputs.todo import by_kind, short_list
from review_pipeline.queries.advice import Advice, read_advice
from review_pipeline.queries.brand import brand_of
from review_pipeline.queries.cases import list_cases
from review_pipeline.queries.months import Month
from review_pipeline.queries.places import ReportPlace, every_listing, list_places
from review_pipeline.queries.rating import read_rating_histories
from review_pipeline.queries.review_counts import ReviewCounts
from review_pipeline.queries.scope import Scope
from review_pipeline.queries.todo import OpenItem, read_open
from review_pipeline.queries.view import View
from review_pipeline.reviews.health import Health, State
from review_pipeline.reviews.incidents import Incident
from review_pipeline.reviews.rating.history import RatingHistory
from review_pipeline.warehouse.base import Warehouse
from review_pipeline.warehouse.schema import Slice
from review_pipeline.warehouse.tables import ALARMS, KEY_PHRASES, PLACE_INSIGHTS, SLICE_INPUTS

ReadRecords = Callable[[Warehouse, Sequence[ReportPlace], Period, Scope], Iterator[PlaceRecords]]


class Pressing(NamedTuple):
    """What some places' pages open on."""

    items: Sequence[OpenItem] = ()
    headlines: Sequence[Headline] = ()  # Recent alarms that are not among the items.


class Report:
    """Draws a view's pages. It reads only the rows of the view's places, so nothing of others can reach a page."""

    def __init__(
        self,
        view: View,
        health: Mapping[str, Health] | None = None,
        chosen_ids: Sequence[str] = (),
        period: Period = ALL_TIME,
        templates: jinja2.Environment | None = None,
    ) -> None:
        """A report of the chosen places, or of all. Without `health`, each page reads that of its own places."""
        self._view, self._known_health, home, scope = view, health, view.home, view.scope
        self._read_health: dict[str, Health] = {}
        self._warehouse, self._reader = view.warehouse, view.reader
        self._scope, self._period, self._templates = scope, period, templates or report_templates()
        self._places = places = list_places(home.settings, view.warehouse, scope.place_ids)
        self.selection = selection = Selection(home.settings, scope, places, chosen_ids)
        self._groups = {} if chosen_ids or not scope.is_whole else home.settings.groups
        self._compared = [*selection.own, *selection.competitors]
        self._is_one_file = len(selection.subjects) == 1
        self._has_other_sites = any(place.has_other_sites for place in selection.subjects)
        self._built_at = home.clock().astimezone(home.settings.calendar.zone)
        ends = [Month.of(p.local(p.last_pulled_at)) for p in every_listing(selection.subjects) if p.last_pulled_at]
        self._has_last_month = bool(ends) and not period
        # The month that last ended, unless the data stops before it, as an old export's does.
        self._last_month = min(Month.of(self._built_at) - 1, max(ends, default=Month.of(self._built_at)))
        self.brand = brand_of(view)
        self._on_every_page = {
            "brand": self.brand,
            "last_month_path": LAST_MONTH_PATH if self._has_last_month else None,
            "built_at": self._built_at,
            "last_month": self._last_month,
            "group": scope.group,
            "is_for_operator": scope.is_for_operator,
            "period": period,
            "chosen_count": len(selection.chosen) if len(selection.chosen) < len(places) else 0,
            "place_count": len(places),
            "has_other_sites": self._has_other_sites,
            "is_scorer_on": view.reader.is_scoring,
        }

    def files(self, only: Collection[str] | None = None) -> Iterator[tuple[str, str]]:
        """Each file's path and content: all, or the first page and the pages of the places in `only`.

        The first page comes last, so that it never links to a page that is not there yet.
        """
        own, rivals = (
            [place for place in places if only is None or any(each.place_id in only for each in place.listings)]
            for places in (self.selection.subjects, self.selection.competitors)
        )
        if not self._is_one_file:
            if self.selection.subjects or self._comparison:
                yield "locations/report.css", bundle.style_sheet()
                yield "locations/report.js", bundle.script()
            yield from self._location_pages(own)
            yield from self._competitor_pages(rivals)
        if self._has_last_month:
            yield LAST_MONTH_PATH, self.month_page(self._last_month, leads_back=True)
        yield "index.html", self._first_page()

    def page(self, path: str) -> str | None:
        """One of the pages of `files`, or a month's, alone. None if there is no such page."""
        with self._warehouse.at_work():
            return self._page(path)

    def _page(self, path: str) -> str | None:
        if path == "index.html":
            return self._first_page()
        if asked := read_month_path(path, self.selection.subjects, Month.of(self._built_at)):
            return self.month_page(*asked, stands_alone=False)
        if self._is_one_file:
            return None
        own, rivals = (
            [place for place in places if path == page_of(place)]
            for places in (self.selection.subjects, self.selection.competitors)
        )
        return dict(self._location_pages(own) if own else self._competitor_pages(rivals)).get(path)

    def path_of(self, place_id: str) -> str | None:
        """The page that lists a place's reviews."""
        pages = {each.place_id: page_of(place) for place in self.selection.subjects for each in place.listings}
        path = pages.get(place_id)
        return path and ("index.html" if self._is_one_file else path)

    def month_page(
        self, month: Month, location: ReportPlace | None = None, *, stands_alone: bool = True, leads_back: bool = False
    ) -> str:
        """A month's page, for all the report's places together or for one location of several."""
        own = [location] if location else self.selection.subjects
        rivals = self.selection.competitors_of(own[0]) if len(own) == 1 else self.selection.on_overview
        rivals = [place for place in rivals if place not in own]
        is_of_chain = self.selection.is_chain and not stands_alone
        if is_of_chain and not location:
            links: Links = ChainLinks(month, own, rivals)
        else:
            links = Links(places=[*own, *rivals], own=own[0] if len(own) == 1 else None)
        summary = summarise_month(self._view, month, own, rivals, self._health(own))
        if is_of_chain and location:
            hold_for_chain(links, summary, has_other_sites=self._has_other_sites)
        values = {
            "summary": summary,
            "location": location,
            "leads_back": leads_back,
            "chosen_count": 0,
            "is_latest": month == Month.of(self._built_at),
        }
        return self._render("month.html", values, links)

    @cached_property
    def _comparison(self) -> Comparison | None:
        if self._compared == self.selection.subjects[:1]:
            return None
        return compare(self._warehouse, self._compared, self._period)

    @cached_property
    def _incidents(self) -> list[Incident]:
        found = read_incidents(self._warehouse, self._places, self._view.home.settings.calendar)
        return [incident for incident in found if incident.kind == "losses" or self._scope.is_for_operator]

    def _pressing(self, places: Sequence[ReportPlace]) -> Pressing:
        """These places' open items and recent alarms. They are about now, so a report of a period has none."""
        if self._period or not places:
            return Pressing()
        place_ids = {place.place_id for place in places}
        items = read_open(self._view, place_ids, self._health_by_id(places))
        return Pressing(items, read_headlines(self._view.home, self._warehouse, place_ids, items))

    @cached_property
    def _awaits_alarms(self) -> bool:
        """Whether no run has looked for some place's alarms yet, as after an upgrade. Having none then says nothing."""
        pulled = [place.place_id for place in every_listing(self.selection.own) if place.last_pulled_at]
        derived = self._warehouse.read(SLICE_INPUTS, Slice({"table_name": [ALARMS.name], "place_id": pulled}))
        return not self._period and len(derived) < len(pulled)

    def _health(self, places: Sequence[ReportPlace]) -> dict[ReportPlace, Health]:
        """The health of these places' listings. One that the archive has lost counts as never pulled."""
        found, lost = self._health_by_id(places), Health(State.NEVER_PULLED)
        return {each: self._scope.screened_health(found.get(each.place_id, lost)) for each in every_listing(places)}

    def _health_by_id(self, places: Sequence[ReportPlace]) -> Mapping[str, Health]:
        """Reads each listing's health once for the report, unless it was given."""
        if self._known_health is not None:
            return self._known_health
        unread = [each.place_id for each in every_listing(places) if each.place_id not in self._read_health]
        self._read_health |= self._view.health(unread) if unread else {}
        return self._read_health

    def _news(self, places: Sequence[ReportPlace], read: ReadRecords = read_records) -> Iterator[News]:
        health = self._health(places)
        for records in read(self._warehouse, places, self._period, self._scope):
            yield News(records, health, is_for_group=not self._scope.is_for_operator)

    def _rating_histories(self, places: Sequence[ReportPlace]) -> dict[str, RatingHistory]:
        """What explains the rating in each place's latest week."""
        ends = {place.place_id: place.last_pulled_at for place in places if place.last_pulled_at}
        return read_rating_histories(self._view, ends, min(ends.values()) - NEWS_SPAN) if ends else {}

    def _advice(self, places: Sequence[ReportPlace]) -> dict[str, Advice]:
        """What these places should fix. It is about now, so a report of a period has none."""
        competitors = self.selection.competitors_by_place([] if self._period else places)
        return read_advice(self._warehouse, competitors, self._built_at)

    def _first_page(self) -> str:
        subjects, pressing = self.selection.subjects, self._pressing(self.selection.subjects)
        if not self._is_one_file:
            return self._overview_page(pressing)
        (news,) = self._news(subjects)
        links, comparison = Links(news.records, self._compared), self._comparison
        comparison = comparison and with_reviews(self._warehouse, comparison)
        rating = news.rating_words(self._rating_histories(subjects).get(news.place.place_id))
        more = {"rating_words": rating, "advice": self._advice(subjects).get(news.place.place_id)}
        return self._place_page(news, pressing, links, comparison=comparison, location=None, **more)

    def _location_pages(self, places: Sequence[ReportPlace]) -> Iterator[tuple[str, str]]:
        pressing, neighbours = self._pressing(places), Neighbours(self.selection, self._comparison)
        histories, advice = self._rating_histories(places), self._advice(places)
        for news in self._news(places):
            records = news.records
            (comparison, location), links = neighbours.beside(records.place), Links(records, root="../")
            hold_for_overview(links, news)
            if comparison:
                rank = replace(comparison.own[0], reviews=hold_compared(links, records, comparison))
                comparison = replace(comparison, own=[rank])
            rating = news.rating_words(histories.get(records.place.place_id))
            more = {"assets": ".", "rating_words": rating, "advice": advice.get(records.place.place_id)}
            page = self._place_page(news, pressing, links, comparison=comparison, location=location, **more)
            yield page_of(records.place), page

    def _place_page(self, news: News, pressing: Pressing, links: Links, **more: Any) -> str:
        records, place, health = news.records, news.place, news.health
        if self._period:
            insights = insight_rows(records.current)
            phrases = phrase_rows(records.current, place.name, self._reader.of(place.place_id))
        else:
            insights, phrases = records.rows(PLACE_INSIGHTS), records.rows(KEY_PHRASES)
        incidents = [incident for incident in self._incidents if place.place_id in incident.counts]
        latest = recent(incidents, place.last_pulled_at)
        last_day = self._period.ending(place.local(place.last_pulled_at)) if place.last_pulled_at else None
        listing_ids = {each.place_id for each in place.listings}
        todo = short_list(self._view, [each for each in pressing.items if each.place_id in listing_ids])
        ill = {task.item.place_id for task in todo.shown if task.item.health}
        notices = [notice for notice in news.notices if notice.ill_place_id not in ill]
        sections = {
            "place": place,
            "records": records,
            "health": health,
            "todo": todo,
            "open_kinds": by_kind(todo.items),
            "headlines": [each for each in pressing.headlines if each.business_id == place.place_id],
            "awaits_alarms": self._awaits_alarms,
            "listings": news.listings,
            "is_fine": news.is_fine,
            "notices": [*notices, *gap_notices(records, is_scorer_on=self._reader.is_scoring)],
            "week": news.week,
            "replies": news.replies,
            "incidents": incident_notices(latest, records),
            "past_incidents": incident_notices([one for one in incidents if one not in latest], records),
            "themes": summarise_themes(records),
            "vanished": find_vanished(records, list_cases(self._view, [place.place_id])),
            "opinions": summarise_opinions(records, insights),
            "people": summarise_people(records),
            "keywords": summarise_keywords(records, phrases),
            "volume": summarise_volume(records.current, last_day),
            "listing": records.listed,
        }
        return self._render("place.html", sections | more, links)

    def _competitor_pages(self, places: Sequence[ReportPlace]) -> Iterator[tuple[str, str]]:
        """The competitors' pages, which only list the reviews that the comparisons' figures lead to."""
        if places and (comparison := self._comparison):
            for records in read_records(self._warehouse, places, ALL_TIME, self._scope):
                links = Links(records, listed=comparison.span.inside(records.on_google), root="../")
                hold_compared(links, records, comparison)
                values = {"place": records.place, "comparison": comparison, "assets": "../locations"}
                yield page_of(records.place), self._render("competitor.html", values, links)

    def _overview_page(self, pressing: Pressing) -> str:
        subjects, period = self.selection.subjects, self._period
        place_ids = [each.place_id for each in every_listing(subjects)]
        counts = ReviewCounts(self._warehouse, place_ids, period.since, period.until)
        overview, totals = Overview(period, counts, self._reader.is_scoring), counts.totals()
        for news in self._news(subjects, read_latest_week):
            overview.add(news, totals)
        ours = [one for one in self._incidents if not overview.counts.keys().isdisjoint(one.counts)]
        comparison, shown, links = self._comparison, set(self.selection.on_overview), Links(places=overview.places)
        if comparison:
            hold_all_locations(links, comparison)
            comparison = replace(comparison, competitors=[one for one in comparison.competitors if one.place in shown])
        values = {
            "overview": overview,
            "is_chain": self.selection.is_chain,
            "awaits_alarms": self._awaits_alarms,
            "todo": short_list(self._view, pressing.items),
            "open_kinds": by_kind(pressing.items),
            "headlines": pressing.headlines,
            "comparison": comparison,
            "competitors": self.selection.on_overview,
            "groups": compare_groups(self._groups, comparison, overview.counts),
            "advice": [*self._advice(subjects).values()],
            "people": total_people(self._view, subjects, period),
            "incidents": overview_incident_notices(recent(ours, overview.last_pulled_at), overview.places),
        }
        return self._render("overview.html", values, links)

    def _render(self, template: str, values: Mapping[str, Any], links: Links) -> str:
        return render(self._templates.get_template(template), {**self._on_every_page, **values}, links)
