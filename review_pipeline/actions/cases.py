"""Opening a case, and recording what happens in it. Doing the same thing twice records it once."""

from collections.abc import Collection, Sequence
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from review_pipeline.actions.recording import recording, refuse_competitor, typed_text
from review_pipeline.actions.shared_work import MOST_NOTE_CHARACTERS, REPEAT_TIME, Edit, Saved, save_text
from review_pipeline.common.errors import FieldErrors, UserError
from review_pipeline.derive.user_action_tables import show_at_once
from review_pipeline.queries.cases import find_case, read_case_list
from review_pipeline.queries.google import google
from review_pipeline.queries.shared_work import SharedWork
from review_pipeline.queries.team import Team
from review_pipeline.queries.view import View
from review_pipeline.reviews.cases.case_list import CaseList, taken_reviews
from review_pipeline.reviews.cases.models import WAITING, Case, Item, Kind, Stage
from review_pipeline.reviews.user_actions import ActionKind
from review_pipeline.warehouse.tables import CASES

MOST_NUMBER_CHARACTERS = 60
_MOVES_FROM = {
    Stage.SENT: (Stage.OPEN,),
    Stage.APPEALED: (Stage.SENT, Stage.LOST),
    Stage.LOST: WAITING,
    Stage.WON: (*WAITING, Stage.LOST),
    Stage.DROPPED: (*WAITING, Stage.LOST),
}


def open_case(view: View, place_id: str, kind: Kind, review_ids: Sequence[str], reason: str | None = None) -> Case:
    """Opens a case, or returns the waiting one that already holds exactly these reviews."""
    refuse_competitor(view, place_id)
    wanted, reason = list(dict.fromkeys(each.strip() for each in review_ids)), _checked_reason(kind, reason)
    if not wanted:
        raise FieldErrors({"review": "Choose at least one review."})
    with recording(view) as actions:
        case_list = read_case_list(view, place_id, actions)
        same = case_list.case_of(wanted[0], kind)
        is_same = same and same.is_waiting and same.kind is kind and reason in (None, same.reason)
        if same and is_same and {item.review.review_id for item in same.items} == set(wanted):
            case_id = same.case_id  # The table may still lack it, if the command was cut off.
        else:
            reviews = [_fit_for(case_list, kind, review_id).review.to_json() for review_id in wanted]
            facts = {"kind": kind, "reason": reason, "reviews": reviews}
            case_id = actions.add(place_id, ActionKind.CASE, view.home.clock(), facts)
    show_at_once(view, place_id, CASES)
    return find_case(view, case_id)[1]


def update_case(
    view: View,
    name: str,
    *,
    status: Stage | None = None,
    review_ids: Collection[str] = (),
    day: date | None = None,
    google_case_number: str | None = None,
    reason: str | None = None,
    note: str | None = None,
    is_chase: bool = False,
    seen_status: Stage | None = None,
) -> Case:
    """Records a step. `status` moves `review_ids`, or all that can move. `seen_status` is what the page showed."""
    number = " ".join(typed_text("number", google_case_number, MOST_NUMBER_CHARACTERS).split())
    note, now = typed_text("note", note, MOST_NOTE_CHARACTERS), view.home.clock()
    with recording(view) as actions:
        _, case = find_case(view, name, actions)
        recent = [step for step in case.steps if now - step.at < REPEAT_TIME]
        facts: dict[str, Any] = {}
        if number and number != case.google_case_number:
            facts["google_case_number"] = number
            status = status or (Stage.SENT if case.status is Stage.OPEN else None)
        if (reason := _checked_reason(case.kind, reason)) and reason != case.reason:
            facts["reason"] = reason
        if note and not any(step.note == note for step in recent):
            facts["note"] = note
        if is_chase and case.due_at is None:
            raise UserError(f"No answer is awaited in this case. {case.status_text(now)}")
        if is_chase and not any(step.is_chase for step in recent):
            facts["is_chase"] = True
        if status and (positions := _moved(view, case, status, review_ids, seen_status)):
            facts |= {"stage": status, "positions": positions}
        if facts and day:
            facts["happened_at"] = _moment_of(view, case, day).isoformat()
        if facts:
            actions.add(case.place_id, ActionKind.STEP, now, {"case_id": case.case_id, **facts})
    show_at_once(view, case.place_id, CASES)
    return find_case(view, case.case_id)[1]


def save_argument(view: View, name: str, text: str, *, based_on: str | None = None, settles: bool = False) -> Saved:
    """Keeps the owner's own argument, which goes into the text for Google and the packet. See `Edit`."""
    edit = Edit(typed_text("argument", text, MOST_NOTE_CHARACTERS), based_on, settles)
    with recording(view) as actions:
        _, case = find_case(view, name, actions)
        facts = {"case_id": case.case_id, "argument": edit.text}
        return save_text(view, actions, SharedWork(view, actions).argument(case), edit, ActionKind.STEP, facts)


def undo_move(view: View, name: str, step_id: str | None = None) -> Case:
    """Takes back the latest change of status. With `step_id`, only if that is still the latest."""
    with recording(view) as actions:
        case_list, case = find_case(view, name, actions)
        if any(step.step_id == step_id and step.is_undone for step in case.steps):
            return case
        if not case.moves:
            raise UserError("No change of status is left to take back.")
        last = case.moves[-1]
        if step_id not in (None, last.step_id):
            raise UserError(f"{_changed(view, case)}, so nothing was taken back.")
        if last.stage not in WAITING:
            others = taken_reviews(
                [each for each in case_list.cases if each.is_waiting and each is not case], case.kind
            )
            for position in last.positions:
                if other := others.get(case.items[position].review.review_id):
                    raise UserError(f"One of its reviews is in case {other.case_id} now. Drop that case first.")
        actions.add(
            case.place_id, ActionKind.STEP, view.home.clock(), {"case_id": case.case_id, "undoes": last.step_id}
        )
    show_at_once(view, case.place_id, CASES)
    return find_case(view, case.case_id)[1]


def _checked_reason(kind: Kind, reason: str | None) -> str | None:
    if not reason:
        return None
    if kind is Kind.RESTORE:
        raise FieldErrors({"reason": "Only a report has a reason."})
    if (key := "-".join(reason.lower().replace("_", " ").split())) not in google().reasons:
        raise FieldErrors({"reason": f"The reason is one of: {', '.join(google().reasons)}."})
    return key


def _fit_for(case_list: CaseList, kind: Kind, review_id: str) -> Item:
    item = case_list.review(review_id)
    whose = f"The review by {item.review.author or review_id}"
    if case := case_list.case_of(review_id, kind):
        raise FieldErrors(
            {"review": f"{whose} is in case {case.case_id} already. Go on there, or drop that case first."}
        )
    if kind is Kind.RESTORE and item.is_shown:
        raise FieldErrors({"review": f"{whose} is still shown, as far as we know, so there is nothing to restore."})
    if kind is Kind.REPORT and not item.is_listed:
        raise FieldErrors({"review": f"{whose} is not shown on Google, so there is nothing to report."})
    return item


def _moved(view: View, case: Case, status: Stage, review_ids: Collection[str], seen_status: Stage | None) -> list[int]:
    """The positions of the reviews that move to this status. Empty if that is recorded already."""
    if status not in _MOVES_FROM:
        raise UserError("To open a case again, take back its latest change of status.")
    wanted = set(review_ids)
    if strangers := wanted.difference(*(item.ids for item in case.items)):
        raise FieldErrors({"review": f"The review {min(strangers)[:80]!r} is not in this case."})
    named = [n for n, item in enumerate(case.items) if not wanted or wanted & item.ids]
    positions = [n for n in named if case.items[n].status in _MOVES_FROM[status]]
    is_second_appeal = status is Stage.APPEALED and case.appealed_at is not None
    if is_second_appeal and case.status is Stage.APPEALED and not (review_ids and positions):
        return []
    if not positions and any(case.items[n].status is status for n in named):
        return []
    if seen_status not in (None, case.status):
        raise UserError(f"{_changed(view, case)}: it is {case.status} now. Nothing was recorded.")
    if is_second_appeal:
        raise UserError("Google allows one appeal, and this case has had it.")
    if not positions:
        now = case.items[named[0]].status if review_ids else case.status
        raise UserError(f"What is {now} cannot become {status}.{' Record that you sent it first.' * (now == 'open')}")
    most = google().most_in_an_appeal
    if status is Stage.APPEALED and case.kind is Kind.REPORT and len(positions) > most:
        raise FieldErrors({"review": f"Google takes up to {most} reviews in its one appeal. Choose which."})
    return positions


def _changed(view: View, case: Case) -> str:
    """Says that a case's status has changed, and who last changed it, unless a check did."""
    team, moves = Team(view), [step for step in case.steps if step.stage]
    is_named = team.is_shared and moves and not any(item.won_pull_id for item in case.items)
    by = f" (by {team.name(moves[-1].undone_by or moves[-1].by)})" if is_named else ""
    return f"The case has changed since you looked{by}"


def _moment_of(view: View, case: Case, day: date) -> datetime:
    now, zone = view.home.clock(), view.home.settings.calendar.zone
    today = now.astimezone(zone).date()
    if not today - timedelta(days=365) <= day <= today:
        raise FieldErrors({"day": "Give today, or a day within the last year."})
    if case.moves and day < case.moves[-1].at.astimezone(zone).date():
        raise FieldErrors({"day": f"That is before the case was {case.moves[-1].stage}. Give a later day."})
    # An edit moves a review's date, so the first check that saw it can be the earlier of the two.
    written = max(
        min(item.review.reviewed_at, item.held.status.first_seen_at if item.held else now) for item in case.items
    )
    if day < written.astimezone(zone).date():
        raise FieldErrors({"day": "That is before a review in this case was written. Give a later day."})
    return now if day == today else datetime.combine(day, time(12), zone).astimezone(UTC)
