"""A review as the owner saw it when acting on it. Its id alone would not do: a better source or a merge changes it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any, Self

from review_pipeline.reviews.versions import KnownReview


@dataclass(frozen=True, slots=True)
class Cited:
    review_id: str
    reviewed_at: datetime
    stars: int
    author: str | None = None
    text: str | None = None
    author_id: str | None = None
    link: str | None = None

    @classmethod
    def of(cls, known: KnownReview) -> Self:
        now, details = known.current, known.details
        author, author_id, link = details.author_title, details.author_id, details.review_link
        return cls(known.review_id, now.reviewed_at, now.stars, author, now.text, author_id, link)

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> Self:
        return cls(**{**values, "reviewed_at": datetime.fromisoformat(values["reviewed_at"])})

    def to_json(self) -> dict[str, Any]:
        return {**asdict(self), "reviewed_at": self.reviewed_at.isoformat()}
