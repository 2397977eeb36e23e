"""The owner's cases, from the archive alone: no table is needed, so none can be behind."""

from collections.abc import Collection, Sequence
from datetime import datetime

from review_pipeline.archive.acts import Acts
from review_pipeline.archive.replays import family_stamps, read_history
from review_pipeline.archive.store import Archive
from review_pipeline.errors import UserError
from review_pipeline.reviews.acts import ActKind
from review_pipeline.reviews.cases.docket import Docket
from review_pipeline.reviews.cases.models import Case

_OF_CASES = (ActKind.CASE, ActKind.STEP, ActKind.ENTRY, ActKind.DISCARD)


class UnknownCase(UserError):
    """The name fits no case, or several."""


def read_docket(archive: Archive, place_id: str, acts: Acts | None = None) -> Docket:
    history = read_history(archive, place_id)
    return Docket((acts or Acts(archive)).of(place_id, *_OF_CASES), history)


def read_cases(archive: Archive, place_ids: Collection[str] | None = None, acts: Acts | None = None) -> list[Case]:
    """Newest first. Only a place whose pulls or cases have changed is replayed."""
    acts = acts or Acts(archive)
    wanted = acts.places_with(ActKind.CASE) if place_ids is None else [p for p in place_ids if acts.of(p, ActKind.CASE)]
    cases = [case for place_id in wanted for case in _cases_of(archive, place_id, acts)]
    return sorted(cases, key=lambda case: case.opened_at, reverse=True)


def _cases_of(archive: Archive, place_id: str, acts: Acts) -> Sequence[Case]:
    inputs = family_stamps(archive, place_id), [act.act_id for act in acts.of(place_id, *_OF_CASES)]
    return archive.cache.remember(f"cases of {place_id}", inputs, lambda: read_docket(archive, place_id, acts).cases)


def waiting_cases(archive: Archive, place_ids: Collection[str] | None = None) -> list[Case]:
    """Those not yet sent, and those that Google has yet to answer. The longest wait comes first."""
    return [case for case in most_pressing_first(read_cases(archive, place_ids)) if case.is_waiting]


def most_pressing_first(cases: Sequence[Case], now: datetime | None = None) -> list[Case]:
    """With `now`, the overdue ones lead. The closed ones follow, in the order given."""
    waiting = sorted((case for case in cases if case.is_waiting), key=lambda case: case.due_at or case.opened_at)
    waiting.sort(key=lambda case: not (now and case.is_overdue(now)))
    return [*waiting, *(case for case in cases if not case.is_waiting)]


def find_case(archive: Archive, name: str, acts: Acts | None = None) -> tuple[Docket, Case]:
    """By its id, or by Google's case number."""
    acts, wanted = acts or Acts(archive), name.strip()
    found = {
        (place_id, act.facts.get("case_id", act.act_id))
        for place_id in acts.places_with(ActKind.CASE)
        for act in acts.of(place_id, ActKind.CASE, ActKind.STEP)
        if wanted == (act.act_id if act.kind is ActKind.CASE else act.facts.get("google_case_number"))
    }
    if len(found) != 1:
        problem = "Several cases have the number" if found else "No case has the id or number"
        raise UnknownCase(f"{problem} {wanted[:80]!r}. `review-pipeline case list` gives their ids.")
    ((place_id, case_id),) = found
    docket = read_docket(archive, place_id, acts)
    if not (case := next((case for case in docket.cases if case.case_id == case_id), None)):
        raise UserError(f"That number was recorded while two places were merged. Give the case's id, {case_id}.")
    return docket, case
