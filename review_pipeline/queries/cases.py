"""The owner's cases. Lists and messages read the table; acting on a case, and what is due, replay the archive."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime

from review_pipeline.archive.replays import family_stamps, read_history
from review_pipeline.archive.store import Archive
from review_pipeline.archive.user_actions import UserActions
from review_pipeline.common.errors import UserError
from review_pipeline.queries.scope import NotFound
from review_pipeline.queries.view import View
from review_pipeline.reviews.cases.case_list import CaseList
from review_pipeline.reviews.cases.models import Case, Item, Kind, Stage
from review_pipeline.reviews.cited import Cited
from review_pipeline.reviews.sites import is_google, site_name, site_of
from review_pipeline.reviews.user_actions import ActionKind
from review_pipeline.warehouse.rows import grouped, marks
from review_pipeline.warehouse.schema import Row

_OF_CASES = (ActionKind.CASE, ActionKind.STEP, ActionKind.ENTRY, ActionKind.DISCARD)
_ROWS = """
SELECT c.*, r.author_title, COALESCE(r.review_rating, 0) AS stars, COALESCE(r.reviewed_at, c.opened_at) AS reviewed_at
FROM cases AS c LEFT JOIN reviews_local AS r ON r.place_id = c.place_id AND r.review_id = c.review_id
WHERE c.place_id IN ({places}) ORDER BY c.opened_at DESC, c.case_id, c.review_id"""


def list_cases(view: View, place_ids: Collection[str]) -> list[Case]:
    """These places' cases from the table, newest first. They lack their steps and evidence."""
    rows = (
        view.warehouse.select(_ROWS.format(places=marks(place_ids)), [*map(view.require, place_ids)])
        if place_ids
        else []
    )
    zoned = ({k: v.replace(tzinfo=UTC) if isinstance(v, datetime) else v for k, v in row.items()} for row in rows)
    return [_case(of_case) for of_case in grouped(zoned, "case_id").values()]


def _case(rows: Sequence[Row]) -> Case:
    items = [
        Item(
            Cited(row["review_id"], row["reviewed_at"], int(row["stars"]), row["author_title"]),
            Stage(row["status"]),
            **{name: row[name] for name in ("appealed_at", "closed_at", "won_pull_id")},
        )
        for row in rows
    ]
    due_at = next(filter(None, (row["answer_due_at"] for row in rows)), None)
    shared = {name: rows[0][name] for name in ("case_id", "place_id", "opened_at", "reason", "google_case_number")}
    return Case(**shared, kind=Kind(rows[0]["kind"]), items=items, steps=(), due_at=due_at)


def read_case_list(view: View, place_id: str, actions: UserActions | None = None) -> CaseList:
    """One place's cases and the reviews that a case could hold, replayed from the archive."""
    if not is_google(view.require(place_id)):
        raise UserError(
            f"Cases and evidence are for Google's reviews, and that listing is on {site_name(site_of(place_id))}."
        )
    return _replay(view.archive, place_id, actions or UserActions(view.archive))


def _replay(archive: Archive, place_id: str, actions: UserActions) -> CaseList:
    return CaseList(actions.of(place_id, *_OF_CASES), read_history(archive, place_id))


def read_screenshot(view: View, place_id: str, review_id: str) -> tuple[bytes, str]:
    """The picture that a review was entered from, and its media type."""
    if not (entry := read_case_list(view, place_id).entries.get(review_id)):
        raise NotFound("No review was entered under that id.")
    return view.archive.read(entry.path).body, f"image/{entry.image_type}"


def read_cases(
    archive: Archive, place_ids: Collection[str] | None = None, actions: UserActions | None = None
) -> list[Case]:
    """The cases in the archive, newest first. A place is replayed only if its pulls or cases have changed."""
    actions = actions or UserActions(archive)
    wanted = [key for key in actions.places_with(ActionKind.CASE) if place_ids is None or key in place_ids]
    cases = [case for place_id in wanted for case in _cases_of(archive, place_id, actions)]
    return sorted(cases, key=lambda case: case.opened_at, reverse=True)


def _cases_of(archive: Archive, place_id: str, actions: UserActions) -> Sequence[Case]:
    inputs = family_stamps(archive, place_id), [action.action_id for action in actions.of(place_id, *_OF_CASES)]
    return archive.cache.remember(f"cases of {place_id}", inputs, lambda: _replay(archive, place_id, actions).cases)


def waiting_cases(archive: Archive) -> list[Case]:
    """The cases that are not sent yet or await Google's answer. The longest wait comes first."""
    return [case for case in most_pressing_first(read_cases(archive)) if case.is_waiting]


def most_pressing_first(cases: Sequence[Case], now: datetime | None = None) -> list[Case]:
    """Sorts the waiting cases by date, the overdue ones first if `now` is given. Closed ones follow in their order."""
    waiting = sorted((case for case in cases if case.is_waiting), key=lambda case: case.due_at or case.opened_at)
    waiting.sort(key=lambda case: not (now and case.is_overdue(now)))
    return [*waiting, *(case for case in cases if not case.is_waiting)]


def find_case(view: View, name: str, actions: UserActions | None = None) -> tuple[CaseList, Case]:
    """Finds a case within the view by its id or by Google's case number."""
    actions, wanted = actions or UserActions(view.archive), name.strip()
    found = {
        (place_id, action.facts.get("case_id", action.action_id))
        for place_id in filter(view.scope.holds, actions.places_with(ActionKind.CASE))
        for action in actions.of(place_id, ActionKind.CASE, ActionKind.STEP)
        if wanted == (action.action_id if action.kind is ActionKind.CASE else action.facts.get("google_case_number"))
    }
    if len(found) != 1:
        problem = "Several cases have the number" if found else "No case has the id or number"
        hint = " `review-pipeline case list` gives their ids." if view.scope.is_for_operator else ""
        raise NotFound(f"{problem} {wanted[:80]!r}.{hint}")
    ((place_id, case_id),) = found
    case_list = read_case_list(view, place_id, actions)
    if not (case := next((case for case in case_list.cases if case.case_id == case_id), None)):
        raise UserError(f"That number was recorded while two places were merged. Give the case's id, {case_id}.")
    return case_list, case
