"""A long list, narrowed by ?q= and cut by ?page=."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Generic, TypeVar
from urllib.parse import urlencode

from review_pipeline.app.visit import Visit

Item = TypeVar("Item")
_SIZE = 100


@dataclass(frozen=True)
class Page(Generic[Item]):
    rows: Sequence[Item]
    words: str
    number: int
    last: int
    total: int  # Before the search.

    def address(self, number: int) -> str:
        return "?" + urlencode({"q": self.words, "page": number})


def asked_page(visit: Visit, count: int, size: int) -> tuple[int, int]:
    """The nearest page that there is, and the last one."""
    asked, last = visit.query.get("page", "")[:9], max(ceil(count / size), 1)
    return min(max(int(asked) if asked.isdecimal() else 1, 1), last), last


def paged(visit: Visit, items: Sequence[Item], text_of: Callable[[Item], str]) -> Page[Item]:
    words = visit.query.get("q", "").strip()
    found = [item for item in items if all(word in text_of(item).casefold() for word in words.casefold().split())]
    number, last = asked_page(visit, len(found), _SIZE)
    return Page(found[(number - 1) * _SIZE : number * _SIZE], words, number, last, len(items))
