"""The top of the Friday message: what is still open, with the draft for each reply."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from review_pipeline.common.problems import for_owner
from review_pipeline.outputs.app_links import path_of_item
from review_pipeline.outputs.formats import counted
from review_pipeline.outputs.messages.digest import OF_HEALTH, Wording, quoted_review
from review_pipeline.outputs.messages.items import CASES, EMPTIED, LOW, NEW, OPEN, Item
from review_pipeline.outputs.messages.message import Entry, Section, Tone
from review_pipeline.outputs.todo import ShortList, Task, by_kind
from review_pipeline.queries.drafts import read_replies
from review_pipeline.queries.inbox import read_reviews
from review_pipeline.queries.view import View
from review_pipeline.reviews.alarms.models import Burst, Grave
from review_pipeline.reviews.sites import is_google, site_of

MOST_COMPLAINTS, _MOST_SHOWN = 10, 40
_TO_ANSWER = ("grave", "complaint")
_TONES: dict[str, Tone] = {
    "grave": "alarm",
    "burst": "alarm",
    "health": "alarm",
    "backlog": "plain",
    "waiting": "plain",
}


def open_items(todo: ShortList) -> Iterator[Item]:
    for task in todo.shown:
        item, keys, quoted = task.item, [f"open {task.item.id}"], None
        if isinstance(item.alarm, Burst):
            example = next(each for each in reversed(item.alarm.reviews) if each.review_id in item.review_ids)
            quoted = replace(quoted_review(example, site_of(item.place_id)), link=None)  # No reply is urged.
        elif item.review:
            quoted = quoted_review(item.review, site_of(item.place_id), item.alarm.quote if item.alarm else "")
            quoted = replace(quoted, link=task.link, is_answered=item.kind == "disclosure")
        if item.kind in _TO_ANSWER:
            keys.append(f"low {item.state}")  # That of its news, so words that were refused then count as refused now.
        yield Item(keys, OPEN, item.place_id, review=quoted, task=task, is_quiet=True)


def with_drafts(view: View, items: Sequence[Item], todo: ShortList) -> list[Item]:
    """The items, with a draft for each review that is open and waits for a reply, wherever it is quoted."""
    waiting = {(item.place_id, *item.review_ids) for item in todo.items if item.kind in _TO_ANSWER}

    def key_of(item: Item) -> tuple[str, str]:
        is_drafted = item.review and not item.is_bare and not (item.task and item.task.item.kind not in _TO_ANSWER)
        return item.place_id, item.review.review_id if item.review and is_drafted else ""

    reviews = read_reviews(view, [key for key in dict.fromkeys(map(key_of, items)) if key in waiting])
    drafts = {
        (review.place_id, review.review_id): reply
        for review, reply in zip(reviews, read_replies(view, reviews), strict=True)
    }
    return [
        replace(item, review=replace(item.review, draft=reply.text, advice=reply.advice or ""))
        if item.review and item.section in (OPEN, LOW, NEW) and (reply := drafts.get(key_of(item)))
        else item
        for item in items
    ]


def open_section(items: Sequence[Item], todo: ShortList, wording: Wording) -> Iterator[Section]:
    if entries := [_entry(item, item.task, wording) for item in items if item.task]:
        advice = [f"Also open: {todo.others_counted}."] if todo.others else []
        advice.append(_how_items_close(todo, wording))
        yield Section(OPEN, entries, "alarm", _MOST_SHOWN, " ".join(advice))


def _how_items_close(todo: ShortList, wording: Wording) -> str:
    """Says what takes an item off the list. A group's reader may mark anything but a problem with the checks."""
    until = "Each stays until a check shows that it is settled"
    if wording.group and not wording.app.url:
        return f"{until}, or you ask whoever sends you this to take it off."
    if not wording.group or not any(item.health for item in todo.items):
        return f"{until}, or you mark it as handled in the app."
    if all(item.health for item in todo.items):
        return f"{until}."
    return f"{until}. In the app you can mark any as handled, except a problem with the checks."


def without_open(items: Sequence[Item], todo: ShortList) -> list[Item]:
    """The items less those that the list at the top tells of already."""
    shown = [task.item for task in todo.shown]
    reviews = {(item.place_id, *item.review_ids) for item in shown if item.kind in _TO_ANSWER}
    alarms = {(item.place_id, item.kind, item.alarm.reviews[0].review_id) for item in shown if item.alarm}
    troubles = [(item.place_id, for_owner(item.health.problem)) for item in shown if item.health]
    cases = [(task.item.place_id, task.detail) for task in todo.shown if task.item.case]

    def is_listed(item: Item) -> bool:
        if isinstance(item.alarm, Grave | Burst):
            return (item.place_id, type(item.alarm).__name__.lower(), item.alarm.reviews[0].review_id) in alarms
        if item.review and item.section in (LOW, NEW):
            return (item.place_id, item.review.review_id) in reviews
        if item.at is None and item.section in (EMPTIED, *OF_HEALTH):
            return any(item.place_id in ("", place_id) and problem in item.line for place_id, problem in troubles)
        if item.section == CASES:  # An overdue one that the list lacks is counted there, or was marked as handled.
            return item.at is None or any(item.place_id == place_id and text in item.line for place_id, text in cases)
        return item.section == OPEN

    return [item for item in items if not is_listed(item)]


def open_title(todo: ShortList, *, has_new_alarm: bool) -> list[str]:
    """The title's part. It names the worst, unless the title names a new alarm. Ill health has a part of its own."""
    items = [item for item in todo.items if not item.health]
    worst = [item for item in items if item.kind == items[0].kind and item.kind in ("grave", "burst")]
    if worst and not has_new_alarm:
        more = f" and {len(todo) - len(worst):,} more" if len(todo) > len(worst) else ""
        return [f"{by_kind(worst)[0]}{more} still open"]
    return [f"{counted(len(todo), 'thing')} still open"] if items else []


def _entry(item: Item, task: Task, wording: Wording) -> Entry:
    of = task.item
    details = [for_owner(task.detail), task.headline.facts(of.alarm) if of.alarm else ""]
    return Entry(
        task.name if wording.names_places or not is_google(of.place_id) else "",
        f"{task.title} ({task.age})." if task.age else f"{task.title}.",
        details=[*filter(None, details)],
        reviews=[item.review] if item.review else (),
        # A complaint's step is its link, and a draft's advice is the fuller form of the step.
        step="" if of.kind == "complaint" or (item.review and item.review.advice) else for_owner(task.step),
        link="" if of.review else task.link,
        tone=_TONES.get(of.kind, "warning"),
        app_links=wording.links_to(path_of_item(of)),
    )
