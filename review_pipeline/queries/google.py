"""Google's procedures, from the one file that holds their links and wording."""

import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

from pydantic import BaseModel

from review_pipeline.reviews.cases.models import Case


class Route(BaseModel):
    page: str
    link: str
    help: str
    how: str
    caution: str
    appeal: str


class Reason(BaseModel):
    label: str
    hint: str
    claim: str


class Procedures(BaseModel):
    most_in_an_appeal: int
    most_reply_bytes: int
    policy: str
    reviews: str
    write_review: str
    listing: str
    routes: Mapping[str, Route]
    reasons: Mapping[str, Reason]

    @property
    def labels(self) -> list[tuple[str, str]]:
        return [(key, reason.label) for key, reason in self.reasons.items()]

    def route_of(self, case: Case) -> Route:
        return self.routes.get(case.reason or "") or self.routes[case.kind]


@cache
def google() -> Procedures:
    return Procedures(**tomllib.loads((files(__package__) / "google.toml").read_text("utf-8")))
