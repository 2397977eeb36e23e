"""A case, its reviews and its steps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import StrEnum
from functools import cached_property

from review_pipeline.reviews.cases.entries import Entry
from review_pipeline.reviews.cited import Cited
from review_pipeline.reviews.history import Held
from review_pipeline.reviews.user_actions import OWNER


class Kind(StrEnum):
    RESTORE = "restore"
    REPORT = "report"


class Stage(StrEnum):
    """How far a review in a case has got. A case has the first of these that any of its reviews has."""

    APPEALED = "appealed"
    SENT = "sent"
    OPEN = "open"
    WON = "won"
    LOST = "lost"
    DROPPED = "dropped"


AT_GOOGLE = (Stage.SENT, Stage.APPEALED)
WAITING = (Stage.OPEN, *AT_GOOGLE)
# Our own patience: Google promises no date.
_FOR_A_REPORT, _FOR_OTHER_CASES = timedelta(days=7), timedelta(days=14)


@dataclass(frozen=True)
class Step:
    step_id: str
    at: datetime  # When it happened, which the owner may record days later.
    stage: Stage | None = None
    positions: frozenset[int] = frozenset()  # Of the reviews that it moves to that stage.
    google_case_number: str | None = None
    reason: str | None = None
    note: str | None = None
    is_chase: bool = False
    by: str = OWNER
    undone_by: str = ""

    @property
    def is_undone(self) -> bool:
        return bool(self.undone_by)


@dataclass(frozen=True)
class Item:
    """One review in a case."""

    review: Cited  # As the pulls last showed it, else as it was when the case was opened.
    status: Stage
    held: Held | None = None
    entry: Entry | None = None
    appealed_at: datetime | None = None
    closed_at: datetime | None = None
    won_pull_id: str | None = None

    @property
    def won_at(self) -> datetime | None:
        return self.closed_at if self.status is Stage.WON else None

    @property
    def is_shown(self) -> bool:
        return self.held is not None and self.held.status.status == "live"

    @property
    def is_listed(self) -> bool:
        """Whether the review is shown, or not yet confirmed as gone."""
        return self.held is not None and self.held.status.status != "removed"

    @property
    def ids(self) -> set[str]:
        """The review's ids: two for an entered review that has since been pulled."""
        return {self.review.review_id, *([self.entry.review.review_id] if self.entry else ())}


@dataclass(frozen=True)
class Case:
    case_id: str
    place_id: str
    kind: Kind
    opened_at: datetime
    items: Sequence[Item]
    steps: Sequence[Step]  # As recorded, oldest first. The table `cases` holds none.
    reason: str | None = None
    google_case_number: str | None = None
    due_at: datetime | None = None  # When Google's answer counts as overdue.
    argument: str = ""  # In the owner's own words, for Google to read.
    opened_by: str = OWNER  # The table `cases` does not hold it.

    @cached_property
    def status(self) -> Stage:
        return next(stage for stage in Stage if self.count(stage))

    @property
    def is_waiting(self) -> bool:
        return self.status in WAITING

    @property
    def is_closed(self) -> bool:
        """Whether nothing is left to do: no answer is awaited, and no refusal can be appealed."""
        return not (self.is_waiting or self.may_appeal)

    @property
    def title(self) -> str:
        count, author = len(self.items), self.items[0].review.author
        what = f"the review by {author}" if count == 1 and author else f"{count:,} review{'s' * (count != 1)}"
        return f"{self.kind.capitalize()} {what}"

    @property
    def moves(self) -> list[Step]:
        """The changes of stage that were not undone."""
        return [step for step in self.steps if step.stage and not step.is_undone]

    @property
    def sent_at(self) -> datetime | None:
        return next((step.at for step in self.moves if step.stage is Stage.SENT), None)

    @property
    def appealed_at(self) -> datetime | None:
        return min((item.appealed_at for item in self.items if item.appealed_at), default=None)

    @property
    def may_appeal(self) -> bool:
        return not self.appealed_at and bool(self.count(Stage.SENT, Stage.LOST))

    @property
    def is_refused(self) -> bool:
        """Whether Google said no to some of its reviews, and no answer is awaited."""
        return not self.is_waiting and bool(self.count(Stage.LOST))

    def with_due_time(self) -> "Case":
        """The case with `due_at` worked out from its steps. Chasing Google starts the wait again."""
        if self.status not in AT_GOOGLE:
            return self
        asked = (step.at for step in self.steps if step.is_chase or (step.stage in AT_GOOGLE and not step.is_undone))
        wait = _FOR_A_REPORT if (self.kind, self.status) == (Kind.REPORT, Stage.SENT) else _FOR_OTHER_CASES
        return replace(self, due_at=max(asked) + wait)

    @property
    def to_show_google(self) -> list[Item]:
        """The reviews that can still be asked for. In an appeal, just its own."""
        stages = [Stage.APPEALED] if self.status is Stage.APPEALED else [*WAITING, *[Stage.LOST] * self.may_appeal]
        return [
            item for item in self.items if item.status in stages and (self.kind is Kind.REPORT or not item.is_shown)
        ]

    @property
    def in_packet(self) -> list[Item]:
        """The reviews that its packet holds. With none left to ask for, it is a record of all but discarded entries."""
        return self.to_show_google or [item for item in self.items if not (item.entry and item.entry.is_discarded)]

    def count(self, *stages: Stage) -> int:
        return sum(item.status in stages for item in self.items)

    def is_overdue(self, now: datetime) -> bool:
        return self.due_at is not None and now > self.due_at

    def status_text(self, now: datetime) -> str:
        """The case's status, in a sentence or two."""
        won, total = self.count(Stage.WON), len(self.items)
        result = "came back" if self.kind is Kind.RESTORE else "came down"
        score = f"{won:,} of {total:,} {result}."
        if self.is_refused and won:
            return f"{score} Google said no to {self.count(Stage.LOST):,}.{' You have one appeal.' * self.may_appeal}"
        if self.status is Stage.WON:
            if not any(item.won_pull_id for item in self.items):
                return "You recorded it as won. No check has shown that."
            return f"Won: {score}" if total > 1 else f"Won: the review {result}."
        if self.status is Stage.LOST:
            return "Google said no. You have one appeal." if self.may_appeal else "Google said no to the appeal."
        if self.status is Stage.DROPPED:
            return "You dropped it."
        text = "Not sent to Google yet."
        if self.due_at and self.is_overdue(now):
            days = (now - self.due_at).days
            text = f"Google’s answer is {f'{days:,} days ' if days > 1 else ''}overdue."
        elif self.due_at:
            text = f"Waiting for Google’s answer{' to the appeal' if self.status is Stage.APPEALED else ''}."
        return f"{text} {score}" if won else text
