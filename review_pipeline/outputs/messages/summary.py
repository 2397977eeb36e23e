"""The Friday message: what is still open, and then the week."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from statistics import fmean

from review_pipeline.outputs.formats import counted, day, listed
from review_pipeline.outputs.messages import items as headings
from review_pipeline.outputs.messages.digest import OF_HEALTH, Wording, alarms_title, without_alarmed
from review_pipeline.outputs.messages.items import BACK, DOWN, EMPTIED, GONE, LOW, NEW, Item
from review_pipeline.outputs.messages.message import Entry, Figure, Message, Section
from review_pipeline.outputs.messages.open_items import open_section, open_title, without_open
from review_pipeline.outputs.rating import RatingWords, distance_moved
from review_pipeline.outputs.todo import ShortList, by_kind
from review_pipeline.queries.directory import Directory
from review_pipeline.reviews.alarms.models import LOW_STARS, Sweep
from review_pipeline.reviews.sites import GOOGLE, site_name

_AFTER_THE_REVIEWS = (
    GONE,
    DOWN,
    BACK,
    headings.MERGED,
    headings.CASES,
    headings.FIXES,
    headings.THEMES,
    headings.NOTES,
)
_MOST_REVIEWS, _MOST_LOCATIONS, _MOST_RATINGS = 25, 250, 5
_OF_A_CHAIN = "The overview is attached. Each location’s own page is in the app, and in the reports folder."
_FEW_ENOUGH_TO_QUOTE = 12  # New reviews of a chain, besides the low ones.


@dataclass(frozen=True)
class RatingSnapshot:
    """One of the owner's listings, as its site showed it at the last check."""

    site: str = GOOGLE
    is_tracked: bool = True
    rating: float | None = None
    rating_before: float | None = None
    review_count: int | None = None
    missing_count: int = 0
    is_checked: bool = False  # Since Friday's close.
    is_first_check: bool = False
    elsewhere: Sequence["RatingSnapshot"] = ()  # Of a business's main listing: those on other sites.

    @property
    def has_any_check(self) -> bool:
        """Whether any site of the business was checked."""
        return self.is_checked or any(each.is_checked and each.is_tracked for each in self.elsewhere)

    @property
    def unchecked_sites(self) -> list[str]:
        """The business's sites that should have been checked too. Nobody checks a listing that is only imported."""
        expected = (self, *(each for each in self.elsewhere if each.is_tracked))
        return [site_name(each.site) for each in expected if not each.is_checked] if self.has_any_check else []

    @property
    def change(self) -> str:
        if self.has_moved:
            return f"{'up' if self.has_risen else 'down'} from {self.rating_before:.1f}"
        return "no change" if self.rating_before else ""

    @property
    def has_moved(self) -> bool:
        return bool(self.rating and self.rating_before and f"{self.rating:.1f}" != f"{self.rating_before:.1f}")

    @property
    def has_risen(self) -> bool:
        return (self.rating or 0) > (self.rating_before or 0)


@dataclass(frozen=True)
class Week:
    closed_on: date
    places: Mapping[str, RatingSnapshot]
    spend: str  # Empty for a group.
    report: Path | None
    ratings: Mapping[str, RatingWords] = field(default_factory=dict)  # By place, since the last Friday message.

    @property
    def is_first(self) -> bool:
        return all(place.is_first_check for place in self.places.values())


def summarise(wording: Wording, items: Sequence[Item], week: Week, todo: ShortList) -> Message:
    is_chain = len(week.places) != 1
    wording = replace(wording, names_places=is_chain)
    # A first load raises no alert for a low star, but the week's reviews are still sorted by them.
    items = [
        replace(i, section=LOW) if i.section == NEW and i.review and i.review.stars <= LOW_STARS else i for i in items
    ]
    headlines, rest = wording.headlines(items), without_open(without_alarmed(items), todo)
    counts = Counter(item.section for item in rest)
    unwell = sum(item.at is None for item in items if item.section in (EMPTIED, *OF_HEALTH))
    # The list lacks a review whose triage is still to come.
    known = {(item.place_id, review_id) for item in todo.items for review_id in item.review_ids}
    lows = ((item.place_id, item.review) for item in rest if item.review and item.section == LOW)
    waiting = sum(review.needs_reply and (place_id, review.review_id) not in known for place_id, review in lows)
    is_listed = not is_chain or counts[NEW] <= _FEW_ENOUGH_TO_QUOTE
    others = "Other new reviews" if sum(item.section in (LOW, NEW) for item in items) > counts[NEW] else NEW
    if any(item.section == NEW and item.review and item.review.is_edited for item in rest):
        others = others.removesuffix("reviews") + "and edited reviews"
    sections = [
        *open_section(items, todo, wording),
        *wording.alarms(rest),
        *wording.sections(EMPTIED, rest, "alarm"),
        *(each for title in OF_HEALTH for each in wording.sections(title, rest, "warning" if unwell else "plain")),
        *wording.sections(LOW, rest, "warning", 10 if is_chain else _MOST_REVIEWS),
        *_why_ratings_moved(wording, week),
        *(replace(each, title=others) for each in wording.sections(NEW, rest, most=_MOST_REVIEWS) if is_listed),
        *(each for title in _AFTER_THE_REVIEWS for each in wording.sections(title, rest)),
        *(_locations(wording.directory, items, week) if is_chain else _sites(items, *week.places.values())),
    ]
    is_swept = any(isinstance(item.alarm, Sweep) for item in items)
    pressing = [
        *alarms_title(headlines),
        *([f"{counted(waiting, 'low-star review')} to answer"] if waiting else []),
        *([f"{counted(unwell, 'listing needs', 'listings need')} attention"] if unwell else []),
        *([f"{counted(counts[GONE], 'review')} no longer shown"] if counts[GONE] and not is_swept else []),
    ]
    still_open, new_count = open_title(todo, has_new_alarm=bool(headlines)), len(_new_stars(items))
    is_checked = any(place.has_any_check for place in week.places.values())
    arrivals = [counted(new_count, "new review") if new_count else "no new reviews"] if is_checked or new_count else []
    return Message(
        title="Your reviews this week: "
        + ", ".join([*pressing, *still_open, *_came_down(items), *arrivals] or ["not checked"]),
        sections=sections,
        group=wording.group,
        heading=wording.group or ("All locations" if is_chain else wording.directory.name(next(iter(week.places)))),
        period="the last seven days" if week.is_first else f"the week to Friday, {day(week.closed_on)}",
        lead=_lead(pressing, items, week, todo),
        figures=[*_figures(items, week)] if is_checked else (),
        closing=[
            *filter(None, [week.spend]),
            "This comes after each Friday’s check. If it stops, something is wrong.",
        ],
        report=week.report,
        report_note=_OF_A_CHAIN if is_chain and not wording.group else "The report is attached: open it in a browser.",
    )


def _why_ratings_moved(wording: Wording, week: Week) -> Iterator[Section]:
    """The places whose rating moved, the furthest first."""
    moved = [(place_id, words) for place_id, words in week.ratings.items() if words.has_moved]
    moved.sort(key=lambda pair: -distance_moved(pair[1].change))
    if entries := [Entry(wording.directory.name(key) * wording.names_places, words.text) for key, words in moved]:
        yield Section("Why the rating moved", entries, most=_MOST_RATINGS)


def _new_stars(items: Sequence[Item]) -> list[int]:
    return [i.review.stars for i in items if i.section in (LOW, NEW) and i.review and not i.review.is_edited]


def _came_down(items: Sequence[Item]) -> list[str]:
    """The good news, unless better reviews went too: then the low ones were only swept along."""
    counts = Counter(item.section for item in items)
    is_loss = counts[GONE] or any(isinstance(item.alarm, Sweep) or item.section == EMPTIED for item in items)
    return [f"{counted(counts[DOWN], 'low-star review')} came down"] if counts[DOWN] and not is_loss else []


def _lead(pressing: Sequence[str], items: Sequence[Item], week: Week, todo: ShortList) -> str:
    places = week.places.values()
    unchecked = sum(not place.has_any_check for place in places)
    sites = Counter(site for place in places for site in place.unchecked_sites)
    if unchecked == len(places):
        return "Your reviews could not be checked this week." if places else "Only competitors are tracked here."
    sentences = ["The first check is done."] if week.is_first else []
    if pressing:
        sentences.append(f"{listed(pressing)[0].upper()}{listed(pressing)[1:]}.")
    if todo:
        sentences.append(f"Still open: {listed(by_kind(todo.items))}.")
    elif not (pressing or unchecked or sites):
        missing = any(place.missing_count for place in places if place.site == GOOGLE)
        is_quiet = not sentences and all(item.at is None for item in items) and not missing
        lost = "" if any(place.elsewhere or place.site != GOOGLE for place in places) else ", and none lost"
        sentences.append(f"A quiet week: no new reviews{lost}." if is_quiet else "Nothing urgent this week.")
    sentences += (f"Good news: {phrase}." for phrase in _came_down(items))
    if unchecked:
        sentences.append(f"{counted(unchecked, 'location was', 'locations were')} not checked.")
    for site, count in sites.items():
        where = f" at {counted(count, 'location')}" if len(places) > 1 else ""
        sentences.append(f"{site} was not checked{where}.")
    return " ".join(sentences)


def _figures(items: Sequence[Item], week: Week) -> Iterator[Figure]:
    stars, places = _new_stars(items), [*week.places.values()]
    yield Figure("New reviews", f"{len(stars):,}", f"averaging {fmean(stars):.1f}" if stars else "")
    on_google = [place for place in places if place.site == GOOGLE]
    on = " on Google" * (on_google != places or any(place.elsewhere for place in places))
    moves = [place.has_risen for place in on_google if place.has_moved]
    if len(places) > 1 and not week.is_first:
        yield Figure(
            f"Ratings moved{on}", f"{len(moves):,}", f"{sum(moves):,} up, {moves.count(False):,} down" * bool(moves)
        )
    elif len(places) == 1 and (place := places[0]).rating and not on:  # Otherwise `_sites` gives each site's.
        yield Figure("Rating", f"{place.rating:.1f}", place.change or counted(place.review_count or 0, "review"))
    if not week.is_first and any(place.is_checked for place in on_google):
        missing = sum(place.missing_count for place in on_google)
        note = f"{missing:,} missing, not confirmed" if missing else ""
        counts = Counter(item.section for item in items)
        label = "Low stars that came down" if _came_down(items) else f"Vanished{on}"
        yield Figure(label, f"{counts[GONE] or counts[DOWN]:,}", note)


def _sites(items: Sequence[Item], place: RatingSnapshot) -> Iterator[Section]:
    """A line for each of a business's sites, unless Google is its only one."""
    if place.elsewhere or place.site != GOOGLE:
        lines = (Entry(site_name(each.site), " · ".join(_of_site(each, items))) for each in (place, *place.elsewhere))
        yield Section("By site", [*lines])


def _of_site(listing: RatingSnapshot, items: Sequence[Item]) -> Iterator[str]:
    new_count = len(_new_stars([item for item in items if item.review and item.review.site == listing.site]))
    if not listing.is_tracked:
        yield "from a file"
    elif not listing.is_checked:
        yield "not checked this week"
    if new_count or (listing.is_tracked and listing.is_checked):
        yield f"{new_count:,} new"
    if listing.rating:
        yield ", ".join(filter(None, [f"rated {listing.rating:.1f}", listing.change * listing.is_checked]))
    if listing.review_count is not None:
        yield f"{counted(listing.review_count, 'review')} in all"
    if listing.missing_count:
        yield f"{listing.missing_count:,} missing"


def _locations(directory: Directory, items: Sequence[Item], week: Week) -> Iterator[Section]:
    """A line for each location that has news, the worst first."""
    by_place: defaultdict[str, list[Item]] = defaultdict(list)
    for item in items:
        by_place[directory.business_of(item.place_id)].append(item)
    ranked = []
    for place_id, place in week.places.items():
        stars, counts = _new_stars(by_place[place_id]), Counter(item.section for item in by_place[place_id])
        if line := " · ".join(_news_of(place, stars, counts)):
            worry = (counts[headings.ALARMS], counts[LOW], counts[GONE], place.has_moved and not place.has_risen)
            ranked.append(((worry, -fmean(stars or [5]), len(stars)), Entry(directory.name(place_id), line)))
    ranked.sort(key=lambda pair: pair[0], reverse=True)
    worrying = [entry for (worry, _, _), entry in ranked if any(worry)]
    quiet = sum(place.has_any_check for place in week.places.values()) - len(ranked)
    advice = f"{counted(quiet, 'other location')} had no news." if quiet > 0 else ""
    if worrying:
        yield Section(
            "Locations to look at", worrying, most=_MOST_LOCATIONS, advice=advice * (len(worrying) == len(ranked))
        )
    if others := [entry for _, entry in ranked[len(worrying) :]]:
        title = "Other locations with news" if worrying else "By location"
        yield Section(title, others, most=_MOST_LOCATIONS, advice=advice, is_compact=True)


def _news_of(place: RatingSnapshot, stars: Sequence[int], counts: Counter[str]) -> Iterator[str]:
    if counts[headings.ALARMS]:
        yield "alarm"
    if stars:
        yield f"{len(stars):,} new, {fmean(stars):.1f}★"
    for each in (place, *place.elsewhere):
        if each.has_moved:
            whose = f"{site_name(each.site)} " * (each.site != GOOGLE or bool(place.elsewhere))
            yield f"{whose}rating {each.rating_before:.1f} to {each.rating:.1f}"
    yield from (f"{site} not checked" for site in place.unchecked_sites)
    for count, what in (
        (counts[LOW], "low"),
        (counts[LOW] + counts[NEW] - len(stars), "edited"),
        (counts[GONE], "no longer shown"),
        (counts[DOWN], "low came down"),
        (place.missing_count * bool(counts[headings.ALARMS]), "missing"),
        (counts[BACK], "shown again"),
    ):
        if count:
            yield f"{count:,} {what}"
