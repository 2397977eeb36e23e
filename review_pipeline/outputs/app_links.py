"""The lasting addresses of a review, a case, an alarm and an open item in the app. None holds a secret."""

from dataclasses import dataclass
from typing import Self
from urllib.parse import urlencode

from review_pipeline.config.app_address import public_url, served_url
from review_pipeline.queries.team import Team
from review_pipeline.queries.todo import OpenItem, item_id
from review_pipeline.queries.view import View
from review_pipeline.reviews.alarms.models import Alarm, Grave, alarm_id


def review_path(place_id: str, review_id: str) -> str:
    return f"/inbox?{urlencode({'place': place_id, 'review': review_id})}"


def case_path(case_id: str) -> str:
    return f"/cases/{case_id}"


def item_path(place_id: str, key: str) -> str:
    return f"/todo/item?{urlencode({'place': place_id, 'item': key})}"


def path_of_item(item: OpenItem) -> str:
    if item.review:
        return review_path(item.place_id, item.review.review_id)
    return case_path(item.case.case_id) if item.case else item_path(item.place_id, item.id)


def path_of_alarm(place_id: str, alarm: Alarm) -> str:
    if isinstance(alarm, Grave):
        return review_path(place_id, alarm.review.review_id)
    return item_path(place_id, item_id(alarm_id(alarm), place_id))


@dataclass(frozen=True)
class AppLinks:
    """Makes a path a link for one audience, or an empty text if they could not open it."""

    url: str = ""

    @classmethod
    def of(cls, view: View) -> Self:
        """The operator gets links once the app has run. A group does once it is public, and someone can sign in."""
        if not view.scope.group:
            return cls(served_url(view.home) or "")
        return cls(public_url(view.home) or "") if Team(view).has_own_people else cls()

    def to(self, path: str) -> str:
        return self.url + path if self.url and path else ""
