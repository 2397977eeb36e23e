"""Items under their headings. Between Friday messages, or without them, that is the whole message."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from review_pipeline.config.settings import Settings
from review_pipeline.outputs.alarms import Headline
from review_pipeline.outputs.app_links import AppLinks, path_of_alarm, review_path
from review_pipeline.outputs.formats import counted, listed
from review_pipeline.outputs.messages import items as headings
from review_pipeline.outputs.messages.items import ALARMS, DOWN, GONE, LOW, Item, Quoted
from review_pipeline.outputs.messages.message import Entry, Message, Section, Tone
from review_pipeline.queries.directory import Directory
from review_pipeline.reviews.alarms.models import Alarm, Burst, Fall, Grave, SeenReview, Sweep
from review_pipeline.reviews.cases.case_list import FEWEST_STARS_TO_RESTORE
from review_pipeline.reviews.sites import is_google, site_name, site_of

OF_HEALTH = (headings.FAILED, headings.BUDGET, headings.UNWELL)
_IN_A_DIGEST = (headings.EMPTIED, GONE, headings.BACK, LOW, DOWN, headings.MERGED, headings.CASES, *OF_HEALTH)
_NO_HURRY = (DOWN, headings.BACK, headings.MERGED, headings.CASES)
_MOST_ALARMS, _GRAVE_QUOTED = 40, 3
_ALARM_NOUNS = {Grave: "a grave review", Burst: "the burst", Fall: "the fall", Sweep: "the losses"}


@dataclass(frozen=True)
class Wording:
    """Turns one audience's items into a message's sections."""

    settings: Settings
    directory: Directory
    group: str | None
    names_places: bool = True
    app: AppLinks = field(default_factory=AppLinks)

    def digest(self, items: Sequence[Item]) -> Message | None:
        """The message between Fridays. None if every item waits for the Friday message."""
        items = [item for item in items if not item.is_quiet]
        gone = {item.review.review_id for item in items if item.review and item.section in (GONE, DOWN)}
        # Those losses are listed in full, and first.
        items = [
            i for i in items if not (isinstance(i.alarm, Sweep) and gone >= {r.review_id for r in i.alarm.reviews})
        ]
        items = without_alarmed(items)
        counts, headlines = Counter(item.section for item in items), self.headlines(items)
        titles = [
            f"{each.lower().replace('google', 'Google')} ({counts[each]})" for each in _IN_A_DIGEST if counts[each]
        ]
        sections = [
            *self.alarms(items),
            *(
                section
                for title in _IN_A_DIGEST
                for section in self.sections(title, items, "plain" if title in _NO_HURRY else "warning")
            ),
        ]
        title = "Your reviews: " + ", ".join([*alarms_title(headlines), *titles])
        return Message(title, sections, self.group) if sections else None

    def headlines(self, items: Sequence[Item]) -> list[Headline]:
        alarms: dict[str, list[Alarm]] = {}
        for item in items:
            if item.alarm:
                alarms.setdefault(item.place_id, []).append(item.alarm)
        headlines = []
        for place_id, found in alarms.items():
            business_id, zone = self.directory.business_of(place_id), self.settings.zone_of(place_id)
            headlines.append(Headline(place_id, self.directory.name(business_id), zone, found, business_id))
        return sorted(headlines, key=lambda headline: headline.order)

    def alarms(self, items: Sequence[Item]) -> Iterator[Section]:
        headlines, unquoted = self.headlines(items), [item.alarm for item in items if item.alarm and item.is_bare]
        has_burst = any(isinstance(item.alarm, Burst) and is_google(item.place_id) for item in items)
        advice = "To ask Google to look at a burst, open the app: under Still open, one button makes it a case."
        if headlines:
            yield Section(
                ALARMS,
                [self._alarm(each, unquoted) for each in headlines],
                "alarm",
                _MOST_ALARMS,
                self._advice(advice * has_burst),
            )

    def sections(self, title: str, items: Sequence[Item], tone: Tone = "plain", most: int = 10) -> Iterator[Section]:
        chosen = sorted((item for item in items if item.section == title), key=lambda item: item.incident)
        is_worth_asking = title == GONE and any(i.review and i.review.stars >= FEWEST_STARS_TO_RESTORE for i in chosen)
        for incident, of_incident in groupby(chosen, key=lambda item: item.incident):
            entries = [
                Entry(
                    self._name(item.place_id, names_site=item.section not in (headings.FIXES, headings.THEMES)),
                    item.line,
                    item.quote,
                    reviews=[self.linked(item.place_id, item.review)] if item.review else (),
                    app_links=self.links_to(item.path),
                )
                for item in _in_turns([*of_incident])
            ]
            is_last = incident == chosen[-1].incident
            advice = "To ask Google for them back, open a case in the app."
            yield Section(title + incident, entries, tone, most, self._advice(advice * (is_worth_asking and is_last)))

    def linked(self, place_id: str, review: Quoted) -> Quoted:
        return replace(review, app_link=self.app.to(review_path(place_id, review.review_id)))

    def links_to(self, path: str, what: str = "") -> list[tuple[str, str]]:
        return [(f"Open {what} in the app" if what else "Open in the app", link)] if (link := self.app.to(path)) else []

    def _advice(self, text: str) -> str:
        """The advice, or nothing for a group: it names the app, which a group's reader may not have."""
        return "" if self.group else text

    def _name(self, place_id: str, *, names_site: bool) -> str:
        """The business, where the message is about several, and the site, where it has any other than Google."""
        if not place_id:
            return ""
        business_id = self.directory.business_of(place_id)
        is_named = self.names_places or self.settings.is_competitor(place_id)
        has_other_sites = not all(map(is_google, self.directory.listings[business_id]))
        site = site_name(site_of(place_id)) if names_site and has_other_sites else ""
        return " on ".join(filter(None, [self.directory.name(business_id) if is_named else "", site]))

    def _alarm(self, headline: Headline, unquoted: Sequence[Alarm]) -> Entry:
        quoted = [alarm for alarm in headline.alarms if alarm not in unquoted]
        grave = [alarm for alarm in quoted if isinstance(alarm, Grave)][:_GRAVE_QUOTED]
        site = site_of(headline.place_id)
        reviews = [self.linked(headline.place_id, quoted_review(alarm.review, site, alarm.quote)) for alarm in grave]
        reviews += [quoted_review(alarm.reviews[-1], site) for alarm in quoted if isinstance(alarm, Burst)]
        facts = [*filter(None, map(headline.facts, headline.alarms))]
        name = self._name(headline.place_id, names_site=is_google(headline.place_id))  # Another site is in the title.
        links = [
            link
            for alarm in headline.alarms
            if alarm not in grave
            for link in self.links_to(path_of_alarm(headline.place_id, alarm), _ALARM_NOUNS[type(alarm)])
        ]
        return Entry(name, f"{headline.title}.", details=facts, reviews=reviews, app_links=links)


def alarms_title(headlines: Sequence[Headline]) -> list[str]:
    if len(headlines) == 1:
        return [headlines[0].title[0].lower() + headlines[0].title[1:]]
    if len(businesses := {headline.business_id for headline in headlines}) == 1:
        return [f"alarms on {listed([headline.site_name for headline in headlines])}"]
    return [f"alarms at {counted(len(businesses), 'location')}"] if headlines else []


def without_alarmed(items: Sequence[Item]) -> list[Item]:
    """The items less the reviews that an alarm among them covers, so that one burst does not fill the message."""
    alarmed, graves = set(), Counter[str]()
    for item in items:
        graves[item.place_id] += isinstance(item.alarm, Grave)
        # A grave review that its headline has no room to quote keeps its place in the lists.
        if isinstance(item.alarm, Burst) or (isinstance(item.alarm, Grave) and graves[item.place_id] <= _GRAVE_QUOTED):
            alarmed |= {(item.place_id, review.review_id) for review in item.alarm.reviews}
    new = (LOW, headings.NEW)
    return [i for i in items if not (i.section in new and i.review and (i.place_id, i.review.review_id) in alarmed)]


def quoted_review(review: SeenReview, site: str, sentence: str = "") -> Quoted:
    """The review as a message quotes it. A long text begins at `sentence`, which raised an alarm."""
    quoted = Quoted(
        review.review_id, review.review_rating, review.author_title, review.review_text, review.review_link, site=site
    )
    text = review.review_text or ""
    if not sentence or (sentence in text and text.index(sentence) < 40):
        return quoted
    return replace(quoted, text=f"…{text[text.index(sentence) :]}" if sentence in text else sentence)


def _in_turns(items: Sequence[Item]) -> list[Item]:
    """Orders items by fewest stars, each place's first before any second, so that no place crowds out another."""
    turns, ranked = Counter[str](), []
    for item in sorted(items, key=lambda i: (i.review.stars, not i.review.text) if i.review else (0, False)):
        turns[item.place_id] += 1
        ranked.append((turns[item.place_id], item))
    return [item for _, item in sorted(ranked, key=lambda pair: pair[0])]
