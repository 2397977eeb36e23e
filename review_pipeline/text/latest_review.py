"""A review in its latest version, with what was read in it. The text analysis and every page work on these."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from review_pipeline.reviews.sites import site_of
from review_pipeline.text.scoring.models import AspectOpinion, Label
from review_pipeline.text.theme_mentions import ThemeMention

TriageKind = Literal["grave", "burst", "complaint", "mixed", "praise", "rating_only"]


@dataclass(slots=True)
class LatestReview:
    """A row of reviews_local. `label` is None until the text is scored, and `kind` until review_triage holds it."""

    place_id: str
    review_id: str
    version_id: str
    reviewed_at: datetime
    reviewed_at_local: datetime
    review_rating: int
    review_text: str | None
    review_text_translated: str | None
    review_link: str | None
    author_title: str | None
    owner_answer: str | None
    owner_answered_at: datetime | None
    owner_answered_at_local: datetime | None
    is_edited: bool
    status: str
    original_rating: str | None = None  # Such as 9/10, where the site has no five stars.
    label: Label | None = None
    score: float | None = None
    language: str | None = None
    opinions: list[AspectOpinion] = field(default_factory=list)
    kind: TriageKind | None = None
    is_dismissed: bool = False
    is_in_burst: bool = False  # Also true of a grave review in one, whose kind is "grave".
    is_reply_outdated: bool = False  # As review_triage has it, which also knows of an edit that kept its date.
    themes: list[ThemeMention] = field(default_factory=list)

    @property
    def site(self) -> str:
        return site_of(self.place_id)

    @property
    def is_current(self) -> bool:
        return self.status != "removed"
