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


def paged(visit: Visit, items: Sequence[Item], text_of: Callable[[Item], str]) -> Page[Item]:
    words, asked = visit.query.get("q", "").strip(), visit.query.get("page", "")[:9]
    found = [item for item in items if all(word in text_of(item).casefold() for word in words.casefold().split())]
    last = max(ceil(len(found) / _SIZE), 1)
    number = min(max(int(asked) if asked.isdecimal() else 1, 1), last)
    return Page(found[(number - 1) * _SIZE : number * _SIZE], words, number, last, len(items))
