"""Marking open items as handled, setting a backlog aside, and taking either back."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from review_pipeline.actions.recording import recording
from review_pipeline.archive.user_actions import UserActions
from review_pipeline.common.errors import UserError
from review_pipeline.derive.user_action_tables import show_at_once
from review_pipeline.queries.answering import cite, dismissed_at, reply_key
from review_pipeline.queries.inbox import read_reviews
from review_pipeline.queries.shared_work import SharedWork
from review_pipeline.queries.todo import MARKS, OpenItem, item_id, read_backlog, read_open
from review_pipeline.queries.view import View
from review_pipeline.reviews.alarms.models import Burst
from review_pipeline.reviews.user_actions import ActionKind
from review_pipeline.text.latest_review import LatestReview
from review_pipeline.warehouse.tables import REPLY_CHECKS, REVIEW_TRIAGE


def mark_handled(view: View, wanted: str, state: str | None = None) -> OpenItem:
    """Takes an item off the list until it changes. `state` is the one that its reader saw.

    A mark counts for every reader, so a trouble with the checks is for the operator alone to mark.
    """
    with recording(view) as actions:
        if not (item := next((each for each in read_open(view) if each.id == wanted.strip()), None)):
            raise UserError(_why_not_open(view, actions, wanted.strip()))
        if item.health and not view.scope.is_for_operator:
            raise UserError("Only whoever runs the checks can mark that as handled. It goes once it is put right.")
        if state not in (None, item.state):
            raise UserError("That has changed since you looked, so it stays. Read it again.")
        if item.case or item.health:
            kind, facts = ActionKind.HANDLING, dict[str, Any](state=item.state)
        elif item.kind == "disclosure":
            (review,) = _read(view, item.place_id, item.review_ids)
            kind, facts = (
                ActionKind.CLEARANCE,
                {"key": reply_key(review), "was_shown": True, "review_id": review.review_id},
            )
        else:
            kind, facts = ActionKind.DISMISSAL, _cited(_to_dismiss(view, actions, item))
        facts = _add(view, actions, item.place_id, kind, facts | {"item": item.id})
    _show(view, item.place_id, kind, facts)
    return item


def start_from_today(view: View) -> dict[str, int]:
    """Dismisses every review that waits, but for the open items and bursts. Returns how many, by id for `reopen`."""
    written = {}
    with recording(view) as actions:
        for place_id, review_ids in read_backlog(view, view.directory.own_listings).items():
            facts = _cited(_read(view, place_id, review_ids)) | {"item": item_id("backlog", place_id)}
            written[place_id] = _add(view, actions, place_id, ActionKind.DISMISSAL, facts)
    for place_id, facts in written.items():
        _show(view, place_id, ActionKind.DISMISSAL, facts)
    return {facts["item"]: len(facts["reviews"]) for facts in written.values()}


def reopen(view: View, wanted: Collection[str]) -> int:
    """Takes back the last marking of each of these items. Returns how many there were."""
    written = []
    with recording(view) as actions:
        for place_id in view.directory.own_listings:
            allowed = set(wanted) - (set() if view.scope.is_for_operator else {item_id("health", place_id)})
            marks = (action for action in actions.of(place_id, *MARKS) if action.facts.get("item") in allowed)
            for last in {action.facts["item"]: action for action in marks}.values():
                if last.facts[MARKS[last.kind]]:
                    written.append((place_id, last.kind, _add(view, actions, place_id, last.kind, last.facts, False)))
    for each in written:
        _show(view, *each)
    return len(written)


def _why_not_open(view: View, actions: UserActions, wanted: str) -> str:
    work = SharedWork(view, actions)
    for place_id in view.directory.own_listings if work.team.is_shared else ():
        if action := work.handling(place_id, wanted):
            return f"That was marked as handled already, by {work.team.name(action.actor)}."
    return f"Nothing that is open has the id {wanted[:80]!r}. It may be settled already."


def _to_dismiss(view: View, actions: UserActions, item: OpenItem) -> list[LatestReview]:
    """A burst is handled whole, even where it is in a case. An undo must not take back an earlier dismissal."""
    if item.kind == "backlog":
        return _read(view, item.place_id, read_backlog(view, [item.place_id])[item.place_id])
    if not isinstance(item.alarm, Burst):
        return _read(view, item.place_id, item.review_ids)
    reviews = _read(view, item.place_id, [review.review_id for review in item.alarm.reviews])
    already = dismissed_at(actions, item.place_id, reviews)
    return [review for review in reviews if review.kind == "burst" and review.review_id not in already]


def _read(view: View, place_id: str, review_ids: Sequence[str]) -> list[LatestReview]:
    return read_reviews(view, [(place_id, review_id) for review_id in review_ids])


def _cited(reviews: Sequence[LatestReview]) -> dict[str, Any]:
    return {"reviews": [cite(review).to_json() for review in reviews]}


def _add(
    view: View, actions: UserActions, place_id: str, kind: ActionKind, facts: Mapping[str, Any], is_on: bool = True
) -> dict[str, Any]:
    actions.add(place_id, kind, view.home.clock(), marked := {**facts, MARKS[kind]: is_on})
    return marked


def _show(view: View, place_id: str, kind: ActionKind, facts: Mapping[str, Any]) -> None:
    if kind is ActionKind.DISMISSAL:
        show_at_once(view, place_id, REVIEW_TRIAGE, review_ids=[each["review_id"] for each in facts["reviews"]])
    elif kind is ActionKind.CLEARANCE:
        show_at_once(view, place_id, REPLY_CHECKS, review_ids=[facts["review_id"]])
