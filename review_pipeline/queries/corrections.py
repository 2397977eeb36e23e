"""What the owner has said of a place's themes: the problems that they added, and the reviews that are not about one."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from review_pipeline.archive.user_actions import UserActions
from review_pipeline.queries.answering import marking_actions
from review_pipeline.reviews.user_actions import ActionKind, UserAction
from review_pipeline.text.insights import Quote
from review_pipeline.text.latest_review import LatestReview

CORRECTIONS = (ActionKind.PROBLEM, ActionKind.EXCLUSION)


@dataclass(frozen=True)
class AddedProblem:
    """A problem that the owner added. It holds its examples' words and no vectors, so it outlasts a new model."""

    theme_id: str
    name: str
    remedy: str | None
    examples: tuple[Quote, ...]
    is_removed: bool = False

    @classmethod
    def from_json(cls, facts: Mapping[str, Any]) -> Self:
        return cls(**{**facts, "examples": tuple(Quote(**each) for each in facts["examples"])})

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"examples": [each._asdict() for each in self.examples]}


class Corrections:
    """One place's corrections as they stand now."""

    def __init__(self, actions: UserActions, place_id: str) -> None:
        added = (AddedProblem.from_json(each.facts) for each in actions.of(place_id, ActionKind.PROBLEM))
        self.ever_added = {problem.theme_id: problem for problem in added}  # Removed ones too, which can come back.
        self._marks: dict[str, list[UserAction]] = defaultdict(list)  # By theme.
        for action in actions.of(place_id, ActionKind.EXCLUSION):
            self._marks[action.facts["theme_id"]].append(action)

    @property
    def problems(self) -> list[AddedProblem]:
        return [problem for problem in self.ever_added.values() if not problem.is_removed]

    def excluded(self, reviews: Sequence[LatestReview]) -> set[tuple[str, str]]:
        """The pairs of `review_id` and `theme_id` that are marked "not about this". An edit of the review ends one."""
        marked = ((key, marking_actions(marks, "is_excluded", reviews)) for key, marks in self._marks.items())
        return {(review_id, theme_id) for theme_id, review_ids in marked for review_id in review_ids}

    @property
    def marked_labels(self) -> dict[str, str]:
        """What each theme was called when a review was last marked, for a theme that has no review left."""
        return {theme_id: marks[-1].facts["label"] for theme_id, marks in self._marks.items()}
