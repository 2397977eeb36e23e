"""What is still open, in an owner's words: each item's title, its age, and one next step."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple
from urllib.parse import urlencode

from review_pipeline.common.problems import Problem
from review_pipeline.outputs.alarms import Headline
from review_pipeline.outputs.app_links import case_path, path_of_item
from review_pipeline.outputs.formats import counted, day, duration, listed
from review_pipeline.outputs.report.notices import health_title
from review_pipeline.queries.google import google
from review_pipeline.queries.todo import OpenItem, first_of_each_kind
from review_pipeline.queries.view import View
from review_pipeline.reviews.alarms.models import LOW_STARS, Alarm, Burst, Grave
from review_pipeline.reviews.cases.models import Case
from review_pipeline.reviews.health import SCHEDULE_FAULTS, Health, State
from review_pipeline.reviews.sites import business_of, is_google, site_name, site_of

_NOUNS = {
    "grave": ("grave review", "grave reviews"),
    "burst": ("unreported burst", "unreported bursts"),
    "health": ("problem with the checks", "problems with the checks"),
    "disclosure": ("reply that says too much", "replies that say too much"),
    "case": ("case to act on", "cases to act on"),
    "complaint": ("complaint to answer", "complaints to answer"),
    "backlog": ("older complaint", "older complaints"),
    "waiting": ("case with Google", "cases with Google"),
}
_OF_REVIEWS = ("grave", "disclosure", "complaint", "backlog")
_IN_DAYS_UP_TO = 90


@dataclass(frozen=True)
class Task:
    """An open item as a reader sees it. Only `name` holds a user's text."""

    item: OpenItem
    name: str  # Of its listing. Empty for a trouble of the whole home.
    business_id: str
    age: str
    headline: Headline
    title: str
    step: str
    button: str = ""  # The step as a button of the app,
    path: str = ""  # and where that leads.
    link: str = ""  # Where the step is taken on the review's site.
    detail: str = ""


class Total(NamedTuple):
    """How many of one kind are open, with the reviews behind that number if it counts reviews."""

    text: str
    title: str
    review_ids: Sequence[str]
    by_business: Mapping[str, int]


@dataclass(frozen=True)
class ShortList:
    """The first few open items of each kind, and the others."""

    shown: Sequence[Task] = ()
    others: Sequence[OpenItem] = ()

    def __len__(self) -> int:
        return len(self.shown) + len(self.others)

    @property
    def items(self) -> list[OpenItem]:
        return sorted([*(task.item for task in self.shown), *self.others], key=lambda item: item.urgency)

    @property
    def totals(self) -> list[Total]:
        found = []
        for kind, nouns in _NOUNS.items():
            if items := [item for item in self.items if item.kind == kind]:
                of_reviews = items if kind in _OF_REVIEWS else ()
                counts = Counter(business_of(item.place_id) for item in of_reviews for _ in item.review_ids)
                ids = [review_id for item in of_reviews for review_id in item.review_ids]
                found.append(Total(by_kind(items)[0], f"Still open: {nouns[1]}", ids, counts))
        return found

    @property
    def others_counted(self) -> str:
        return listed(by_kind(self.others)) if self.others else ""


def short_list(view: View, items: Sequence[OpenItem], most: int = 3, most_complaints: int = 0) -> ShortList:
    shown = first_of_each_kind(items, most, most_complaints or most, view.home.clock())
    ids = {item.id for item in shown}
    return ShortList([task_of(view, item) for item in shown], [item for item in items if item.id not in ids])


def by_kind(items: Iterable[OpenItem]) -> list[str]:
    """Such as "1 grave review" and "4 complaints to answer"."""
    counts = Counter[str]()
    for item in items:
        counts[item.kind] += item.count
    return [counted(counts[kind], *nouns) for kind, nouns in _NOUNS.items() if counts[kind]]


def task_of(view: View, item: OpenItem) -> Task:
    """Words an item. A group's reader may not have the app, so their steps never name it."""
    place_id, now, is_group = item.place_id, view.home.clock(), not view.scope.is_for_operator
    business_id, zone = view.directory.business_of(place_id), view.home.settings.zone_of(place_id)
    name = "" if item.health and item.health.state in SCHEDULE_FAULTS else view.directory.name(place_id)
    headline = Headline(place_id, name, zone, [item.alarm] if item.alarm else [], business_id)
    if item.health:
        words = _of_health(item.health, is_group)
    elif item.case:
        words = _of_case(item.case, now.astimezone(zone), has_app=view.scope.is_limited or not is_group)
    elif isinstance(item.alarm, Burst):
        words = _of_burst(item, item.alarm, headline)
    else:
        words = _of_review(item) if item.review else _of_backlog(item, is_group)
    return Task(item, name, business_id, _age(item.since, now.astimezone(zone)), headline, **words)


def alarm_headline(view: View, place_id: str, alarm: Alarm) -> Headline:
    zone, business_id = view.home.settings.zone_of(place_id), view.directory.business_of(place_id)
    return Headline(place_id, view.directory.name(place_id), zone, [alarm], business_id)


def _age(since: datetime | None, now: datetime) -> str:
    if not since:
        return ""
    days = (now.date() - since.astimezone(now.tzinfo).date()).days
    return "today" if days < 1 else f"{counted(days, 'day') if days <= _IN_DAYS_UP_TO else duration(now - since)} old"


def _of_review(item: OpenItem) -> dict[str, str]:
    assert item.review
    site = site_name(site_of(item.place_id))
    link = item.review.review_link or (google().reviews if is_google(item.place_id) else "")
    words = {"path": path_of_item(item), "link": link}
    if item.kind == "disclosure":
        title, step = "Your public reply speaks of a patient’s care", f"Edit or delete the reply on {site}."
        return words | {"title": title, "step": step, "button": "Draft a safer one"}
    if item.kind == "complaint":
        return words | {"title": "A complaint waits for a reply", "step": f"Reply on {site}.", "button": "Reply"}
    topics = item.alarm.topics if isinstance(item.alarm, Grave) else ()
    title = f"A review speaks of {listed(topics)}" if topics else "A grave review waits for a reply"
    step = "Get advice before you reply, from your insurer or a lawyer."
    return words | {"title": title, "step": step, "button": "See the draft"}


def _of_burst(item: OpenItem, burst: Burst, headline: Headline) -> dict[str, str]:
    left = len(item.review_ids)
    which = (
        "them" if left == len(burst.reviews) else f"the {left:,} that remain" if left > 1 else "the one that remains"
    )
    words = {
        "title": f"{headline.title}, not reported",
        "step": f"Report {which} to {headline.site_name} if they are fake, and pay nobody to remove them.",
    }
    if not is_google(item.place_id):
        return words
    query = urlencode({"kind": "report", "place": item.place_id, "review": item.review_ids}, doseq=True)
    link = google().routes["report"].link
    return words | {"button": "Open a case with these reviews", "path": f"/cases/new?{query}", "link": link}


def _of_backlog(item: OpenItem, is_group: bool) -> dict[str, str]:
    return {
        "title": f"{counted(item.count, 'older complaint waits', 'older complaints wait')} for a reply",
        "detail": ("Some are grave." if item.grave_count > 1 else "One is grave.") if item.grave_count else "",
        "step": "Answer any that still matter" + ("." if is_group else ", then choose “Start from today” in the app."),
        "button": "See them",
        "path": f"/inbox?{urlencode({'place': item.place_id})}",
    }


def _of_case(case: Case, now: datetime, *, has_app: bool) -> dict[str, str]:
    if case.is_refused:
        step = "Appeal, or mark it as handled." if has_app else "Ask who runs the checks to appeal."
    elif case.is_overdue(now):
        step = "Ask Google again."
    else:
        step = f"Wait until {day(case.due_at.astimezone(now.tzinfo))}." if case.due_at else "Send it to Google."
    noun = "low-star review" if all(item.review.stars <= LOW_STARS for item in case.items) else "review"
    return {
        "title": f"A case to {case.kind} {counted(len(case.items), noun)}",
        "link": "" if case.due_at and not case.is_overdue(now) else google().route_of(case).link,
        "detail": case.status_text(now),
        "step": step,
        "button": "See the case",
        "path": case_path(case.case_id),
    }


def _of_health(health: Health, is_group: bool) -> dict[str, str]:
    words = {"title": health_title(health), "detail": health.problem}
    if is_group:
        is_emptied = health.state is State.EMPTIED
        return words | {
            "step": "Look at the listing on Google." if is_emptied else "If it lasts, ask who runs the checks."
        }
    step = health.advice or "Put that right. " + Problem.CHECK_NOW()
    return words | {"step": step, "button": "See Activity", "path": "/activity"}
