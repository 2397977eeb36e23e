"""A place's cases and entered reviews, from the user's actions and the place's history."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property

from review_pipeline.common.errors import UserError
from review_pipeline.common.problems import Problem
from review_pipeline.reviews.alarms.models import LOW_STARS
from review_pipeline.reviews.cases.entries import Entry, find_pulled, replay_entries
from review_pipeline.reviews.cases.models import WAITING, Case, Item, Kind, Stage, Step
from review_pipeline.reviews.cited import Cited
from review_pipeline.reviews.history import Held, PlaceHistory
from review_pipeline.reviews.user_actions import ActionKind, UserAction

# An owner is seldom sorry to lose a review of fewer stars, and it may well have been a fake.
FEWEST_STARS_TO_RESTORE = 3


class CaseList:
    def __init__(self, actions: Sequence[UserAction], history: PlaceHistory) -> None:
        self.place_id, self.history, self._actions = history.place_id, history, actions
        self.entries = replay_entries(actions)

    @cached_property
    def cases(self) -> list[Case]:
        """The place's cases, newest first."""
        return [self._case(action) for action in reversed(self._actions) if action.kind is ActionKind.CASE]

    @cached_property
    def reviews(self) -> dict[str, Item]:
        """Every review that a case could name, by id. An entry gives way to the pulled review that it is of."""
        pulled = {held.review.review_id: Item(held.review, Stage.OPEN, held) for held in self.history.held()}
        return pulled | {entry.review.review_id: Item(entry.review, Stage.OPEN, entry=entry) for entry in self._unseen}

    def review(self, review_id: str) -> Item:
        if not (item := self.reviews.get(review_id.strip())):
            raise UserError(f"This place has no review with the id {review_id[:80]!r}. " + Problem.FIND_REVIEW())
        return item

    def vanished(self) -> list[Item]:
        """The removed reviews, then the missing, each newest first; then those entered from screenshots."""
        absent = [(item, item.held.status) for item in self.reviews.values() if item.held]
        absent = [pair for pair in absent if pair[1].status != "live"]
        absent.sort(key=lambda p: (p[1].status == "removed", p[1].first_missing_at, p[1].review_id), reverse=True)
        return [*(item for item, _ in absent), *(self.reviews[entry.review.review_id] for entry in self._unseen)]

    def overridden(self) -> list[Item]:
        return [item for item in self.reviews.values() if item.held and item.held.status.owner_saw_at]

    def reportable(self, words: str = "") -> list[Item]:
        """The reviews in no report whose author or text has all the words. Low stars come first, then the newest."""
        terms = words.casefold().split()
        found = [
            item
            for review_id, item in self.reviews.items()
            if item.is_listed and not self.case_of(review_id, Kind.REPORT)
            if all(term in f"{item.review.author or ''} {item.review.text or ''}".casefold() for term in terms)
        ]
        return sorted(found, key=lambda item: (item.review.stars <= LOW_STARS, item.review.reviewed_at), reverse=True)

    def case_of(self, review_id: str, kind: Kind) -> Case | None:
        """The review's case that rules out a new one of this kind."""
        return self._taken[kind].get(review_id)

    def worth_restoring(self) -> list[Item]:
        free = (item for item in self.vanished() if not self.case_of(item.review.review_id, Kind.RESTORE))
        return [item for item in free if item.review.stars >= FEWEST_STARS_TO_RESTORE]

    @cached_property
    def _taken(self) -> dict[Kind, dict[str, Case]]:
        return {kind: taken_reviews(self.cases, kind) for kind in Kind}

    @cached_property
    def _unseen(self) -> list[Entry]:
        entries = (entry for entry in reversed(self.entries.values()) if not entry.is_discarded)
        return [entry for entry in entries if not find_pulled(entry.review, self.history)]

    def _case(self, opening: UserAction) -> Case:
        case_id, kind = opening.action_id, Kind(opening.facts["kind"])
        own = [each for each in self._actions if each.kind is ActionKind.STEP and each.facts["case_id"] == case_id]
        steps = _steps([each for each in own if "argument" not in each.facts])
        argument = next((each.facts["argument"] for each in reversed(own) if "argument" in each.facts), "")
        items = [
            _as_pulls_show(_as_recorded(self._item(cited), position, steps), kind, opening.at)
            for position, cited in enumerate(map(Cited.from_json, opening.facts["reviews"]))
        ]
        reason = next((step.reason for step in reversed(steps) if step.reason), opening.facts["reason"])
        number = next((step.google_case_number for step in reversed(steps) if step.google_case_number), None)
        case = Case(case_id, self.place_id, kind, opening.at, items, steps, reason, number, argument=argument)
        return replace(case, opened_by=opening.actor).with_due_time()

    def _item(self, cited: Cited) -> Item:
        entry = self.entries.get(cited.review_id)
        held = find_pulled(cited, self.history) if entry else self.history.find(cited)
        return Item(held.review if held else cited, Stage.OPEN, held, entry)


def taken_reviews(cases: Sequence[Case], kind: Kind) -> dict[str, Case]:
    """By review id, the newest case that rules out a new one of this kind. `cases` are newest first."""
    return {
        item.review.review_id: case for case in reversed(cases) for item in case.items if _rules_out(case, item, kind)
    }


def _rules_out(case: Case, item: Item, kind: Kind) -> bool:
    if item.status is Stage.DROPPED:
        return False
    if case.kind is Kind.RESTORE and item.status is Stage.WON:
        # One that was won back can vanish again. A win that the owner recorded holds until a pull bears it out.
        return kind is Kind.RESTORE and item.won_pull_id is None
    return case.kind is kind or kind is Kind.RESTORE or item.status in WAITING


def _steps(actions: Sequence[UserAction]) -> list[Step]:
    undone = {action.facts["undoes"]: action.actor for action in actions if "undoes" in action.facts}
    return [
        Step(
            action.action_id,
            datetime.fromisoformat(action.facts["happened_at"]) if "happened_at" in action.facts else action.at,
            Stage(action.facts["stage"]) if "stage" in action.facts else None,
            frozenset(action.facts.get("positions", ())),
            action.facts.get("google_case_number"),
            action.facts.get("reason"),
            action.facts.get("note"),
            is_chase=action.facts.get("is_chase", False),
            by=action.actor,
            undone_by=undone.get(action.action_id, ""),
        )
        for action in actions
        if "undoes" not in action.facts
    ]


def _as_recorded(item: Item, position: int, steps: Sequence[Step]) -> Item:
    for step in steps:
        if step.stage and not step.is_undone and position in step.positions:
            appealed_at = step.at if step.stage is Stage.APPEALED else item.appealed_at
            closed_at = None if step.stage in WAITING else step.at
            item = replace(item, status=step.stage, appealed_at=appealed_at, closed_at=closed_at)
    return item


def _as_pulls_show(item: Item, kind: Kind, opened_at: datetime) -> Item:
    """Marks the item as won if the pulls show it. That is never stored, so a returning review reopens its report."""
    if item.held and item.status is not Stage.DROPPED and (win := next(_wins(item.held, kind, opened_at), None)):
        won_at, pull_id = win
        return replace(item, status=Stage.WON, closed_at=max(won_at, opened_at), won_pull_id=pull_id)
    return item


def _wins(held: Held, kind: Kind, opened_at: datetime) -> Iterator[tuple[datetime, str]]:
    status = held.status
    if kind is Kind.REPORT:
        if status.removed_at and status.removed_pull_id:
            yield status.removed_at, status.removed_pull_id
        return
    yield from ((pull.observed_at, pull.pull_id) for pull in held.appearances if pull.observed_at >= opened_at)
    if status.status == "live" and status.last_seen_at > opened_at:
        yield status.last_seen_at, status.last_seen_pull_id
