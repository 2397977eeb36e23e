"""What colleagues share about a review, a case or an open item: notes, an assignee, and who did what."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from review_pipeline.archive.user_actions import UserActions
from review_pipeline.config.users import User
from review_pipeline.queries.answering import marking_actions, reply_key
from review_pipeline.queries.drafts import last_draft, review_key, typed_draft
from review_pipeline.queries.inbox import Inbox, Queue
from review_pipeline.queries.team import Team
from review_pipeline.queries.todo import MARKS, OpenItem
from review_pipeline.queries.view import View
from review_pipeline.reviews.alarms.models import SeenReview
from review_pipeline.reviews.cases.models import Case
from review_pipeline.reviews.groups import group_key
from review_pipeline.reviews.user_actions import ActionKind, UserAction
from review_pipeline.text.latest_review import LatestReview


@dataclass(frozen=True)
class Target:
    """What a note or an assignment is about. A review or a case is the same one on every page that shows it."""

    place_id: str
    ids: Mapping[str, str]  # They go into each record about it, and any one of them finds that record again.

    @classmethod
    def of_review(cls, place_id: str, review: LatestReview | SeenReview) -> Self:
        is_distinct = review.author_title or review.review_text  # Otherwise two reviews could have one key.
        return cls(place_id, {"review_id": review.review_id, "key": review_key(review) if is_distinct else ""})

    @classmethod
    def of_case(cls, case: Case) -> Self:
        return cls(case.place_id, {"case_id": case.case_id})

    @classmethod
    def of_item(cls, item: OpenItem) -> Self:
        if item.review:
            return cls.of_review(item.place_id, item.review)
        return cls.of_case(item.case) if item.case else cls(item.place_id, {"item": item.id})

    def is_in(self, action: UserAction) -> bool:
        return any(value and action.facts.get(name) == value for name, value in self.ids.items())


@dataclass(frozen=True)
class Thread:
    """A target's notes and assignee, as one reader sees them."""

    target: Target
    notes: Sequence[UserAction]
    assignee: User | None  # None also once the person can no longer act on the place.
    assignment: UserAction | None  # The last change of the assignee.

    @property
    def version(self) -> str:
        return self.assignment.action_id if self.assignment else ""


@dataclass(frozen=True)
class SharedText:
    """A text that several people can type in: a review's draft, or a case's argument."""

    target: Target
    text: str
    saved: UserAction | None  # The last save, even if it emptied the text.
    unsaved: str  # What the reader typed while that was saved, until they choose between the two.

    @property
    def version(self) -> str:
        return self.saved.action_id if self.saved else ""

    @property
    def has_clash(self) -> bool:
        return self.unsaved not in ("", self.text)


class SharedWork:
    """Reads a place's actions once for a whole page. An action that holds the lock passes its own `actions`."""

    def __init__(self, view: View, actions: UserActions | None = None) -> None:
        self._view, self._given, self.team = view, actions, Team(view)
        self._read: dict[tuple[str, ActionKind], list[UserAction]] = {}

    def thread(self, target: Target) -> Thread:
        last = self._last(target.place_id, ActionKind.ASSIGNMENT, target.is_in)
        assignees = (
            [user for user in self.team.managers_of(target.place_id) if user.id == last.facts["user_id"]]
            if last
            else []
        )
        notes = filter(target.is_in, self._of(target.place_id, ActionKind.NOTE))
        readable = [note for note in notes if self.team.may_read(self._readers(target.place_id, note))]
        return Thread(target, readable, next(iter(assignees), None), last)

    def readers(self, thread: Thread, note: UserAction) -> list[str]:
        """The groups that read a note, of those that the reader may know."""
        return [group for group in self._readers(thread.target.place_id, note) if self.team.may_read([group])]

    def of_review(self, review: LatestReview) -> Thread:
        return self.thread(Target.of_review(review.place_id, review))

    def of_case(self, case: Case) -> Thread:
        return self.thread(Target.of_case(case))

    def of_item(self, item: OpenItem) -> Thread:
        return self.thread(Target.of_item(item))

    def my_reviews(self, inbox: Inbox) -> Queue[LatestReview]:
        """The inbox's waiting reviews that are assigned to the reader."""
        me = self.team.me
        place_ids = [key for key in inbox.places if me and self.last(key, ActionKind.ASSIGNMENT, user_id=me.id)]
        return inbox.waiting_among(place_ids, lambda *review: self.thread(Target.of_review(*review)).assignee == me)

    def draft(self, review: LatestReview) -> SharedText:
        saves = self._of(review.place_id, ActionKind.DRAFT)
        typed, target = typed_draft(saves, review), Target.of_review(review.place_id, review)
        return self._text(target, typed.text if typed else "", last_draft(saves, review))

    def argument(self, case: Case) -> SharedText:
        target = Target.of_case(case)
        last = self._last(case.place_id, ActionKind.STEP, lambda step: target.is_in(step) and "argument" in step.facts)
        return self._text(target, last.facts["argument"] if last else "", last)

    def dismissal(self, review: LatestReview) -> UserAction | None:
        """The action that took the review out of the inbox, if it is still out."""
        actions = self._of(review.place_id, ActionKind.DISMISSAL)
        return marking_actions(actions, "is_dismissed", [review]).get(review.review_id)

    def clearance(self, review: LatestReview) -> UserAction | None:
        return self.last(review.place_id, ActionKind.CLEARANCE, key=reply_key(review))

    def handling(self, place_id: str, item_id: str) -> UserAction | None:
        """The action that marked an open item as handled, unless that was taken back."""
        found = filter(None, (self.last(place_id, kind, item=item_id) for kind in MARKS))
        last = max(found, key=lambda action: action.path, default=None)
        return last if last and last.facts[MARKS[last.kind]] else None

    def exclusion(self, place_id: str, theme_id: str, review: LatestReview) -> UserAction | None:
        actions = (each for each in self._of(place_id, ActionKind.EXCLUSION) if each.facts["theme_id"] == theme_id)
        return marking_actions(actions, "is_excluded", [review]).get(review.review_id)

    def last(self, place_id: str, kind: str, **facts: str) -> UserAction | None:
        """The place's last action of that kind with these facts."""
        return self._last(place_id, ActionKind(kind), lambda action: facts.items() <= action.facts.items())

    @cached_property
    def _actions(self) -> UserActions:
        return self._given or UserActions(self._view.archive)

    def _of(self, place_id: str, kind: ActionKind) -> list[UserAction]:
        if (place_id, kind) not in self._read:
            self._read[place_id, kind] = self._actions.of(self._view.require(place_id), kind)
        return self._read[place_id, kind]

    def _last(self, place_id: str, kind: ActionKind, fits: Callable[[UserAction], bool]) -> UserAction | None:
        return next(filter(fits, reversed(self._of(place_id, kind))), None)

    def _readers(self, place_id: str, note: UserAction) -> list[str]:
        """The groups that a note was written for, under the names that they have now."""
        groups: list[str] = note.facts["groups"]
        for rename in self._of(place_id, ActionKind.NOTE):
            if "renamed" in rename.facts and rename.path > note.path:
                old, new = group_key(rename.facts["renamed"]), rename.facts["to"]
                groups = [*filter(None, (new if group_key(group) == old else group for group in groups))]
        return groups

    def _text(self, target: Target, text: str, saved: UserAction | None) -> SharedText:
        me = self.team.actor
        clash = self._last(target.place_id, ActionKind.CLASH, lambda each: each.actor == me and target.is_in(each))
        return SharedText(target, text, saved, clash.facts["text"] if clash else "")
