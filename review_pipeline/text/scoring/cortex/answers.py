"""The shapes that Cortex's answers must have."""

import json
from dataclasses import dataclass
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from review_pipeline.text.scoring.models import Label

OVERALL = "overall"
# The same line between neutral and the other labels as in the prompt's scale.
_NEUTRAL_WITHIN = 0.25
_MAX_ERROR_CHARS = 500


class Shape(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _ignore_the_case_of_keys(cls, value: Any) -> Any:
        return {key.lower(): item for key, item in value.items()} if isinstance(value, dict) else value


class Category(Shape):
    name: str
    sentiment: Label | Literal["unknown"]


class Labels(Shape):
    """AI_SENTIMENT's answer. It has no categories if the text was too long."""

    categories: list[Category]

    @model_validator(mode="after")
    def _has_overall(self) -> Self:
        if self.categories and not any(category.name == OVERALL for category in self.categories):
            raise ValueError("the overall sentiment is missing")
        return self

    def of(self, name: str) -> Label | None:
        for category in self.categories:
            if category.name.casefold() == name.casefold() and category.sentiment != "unknown":
                return category.sentiment
        return None


class Opinion(Shape):
    aspect: str
    label: str = ""
    quote: str | None = None


class ReviewAnswer(Shape):
    score: float = Field(ge=-1, le=1)
    aspects: list[Opinion] = []

    @property
    def label(self) -> Label:
        if {"positive", "negative"} <= {opinion.label for opinion in self.aspects}:
            return "mixed"
        if abs(self.score) < _NEUTRAL_WITHIN:
            return "neutral"
        return "positive" if self.score > 0 else "negative"


class Summary(Shape):
    summary: str = Field(pattern=r"\S")
    remedy: str | None = None


class Phrases(Shape):
    phrases: list[str]


class Written(Shape):
    text: str


@dataclass(frozen=True)
class RowResult:
    """What Cortex gave for one text: an answer or an error, never both."""

    answer_json: str | None
    error: str | None

    @classmethod
    def of_row(cls, cell: object, shape: type[Shape]) -> "RowResult":
        """Parses and validates the `{value, error}` object that a Cortex function gives for one row."""
        try:
            row = json.loads(str(cell))
            value, error = row.get("value"), row.get("error")
        except (ValueError, AttributeError):
            value = error = None
        if error or value is None:
            return cls(None, " ".join(str(error or "Cortex gave no answer").split())[:_MAX_ERROR_CHARS])
        answer_json = value if isinstance(value, str) else json.dumps(value)
        try:
            shape.model_validate_json(answer_json)
        except ValidationError as invalid:
            problem = invalid.errors()[0]
            return cls(None, f"Cortex's answer is unusable at {problem['loc'] or 'its top'}: {problem['msg']}")
        return cls(answer_json, None)
