"""Erasing a reviewer from what users recorded about their reviews."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from review_pipeline.reviews.cases.entries import ID_PREFIX
from review_pipeline.reviews.cited import Cited
from review_pipeline.reviews.erasure.tombstones import ERASED_TEXT, Tombstone, Tombstones, is_erased
from review_pipeline.reviews.erasure.traces import row_traces, value_trace
from review_pipeline.reviews.identity import DERIVED_PREFIX
from review_pipeline.reviews.models import Review

OF_THE_REVIEW = ("text", "key", "digest")  # Beside a review's id: what was typed about it, and hashes of its words.


def as_review(cited: Cited) -> Review:
    """The citation as a row of a pull, which has no id of our making."""
    review_id = None if cited.review_id.startswith((DERIVED_PREFIX, ID_PREFIX)) else cited.review_id
    words = {"review_text": cited.text, "author_title": cited.author, "review_link": cited.link}
    return Review(cited.reviewed_at, cited.stars, review_id, cited.author_id, **words)  # type: ignore[arg-type]


def is_citation(node: Mapping[str, Any]) -> bool:
    return {"review_id", "reviewed_at", "stars"} <= node.keys()


class FactsEraser:
    """Rewrites the facts of one record. It goes by their shape, so that a new kind of action needs nothing here."""

    def __init__(self, tombstones: Tombstones, place_id: str, path: str, *, blank: str = "") -> None:
        """`blank` takes the place of a text that was typed about an erased review."""
        self._tombstones, self._place_id, self._path, self._blank = tombstones, place_id, path, blank
        self.used: set[str] = set()  # The ids of the erasures that applied.

    def erased(self, node: Any) -> Any:
        if isinstance(node, str):
            return ERASED_TEXT if self._note(self._tombstones.find([value_trace(self._path, node)])) else node
        if isinstance(node, list):
            return [self.erased(each) for each in node if not self._is_their_quote(each)]
        if not isinstance(node, dict):
            return node
        if is_citation(node):
            return self._citation(node)
        facts = {name: self.erased(value) for name, value in node.items()}
        if new_id := self._new_id(node):
            facts |= {name: self._blank * (name == "text") for name in OF_THE_REVIEW if node.get(name)}
            facts["review_id"] = new_id
        if "item" in node and (renamed := self._tombstones.new_id(self._place_id, node["item"])):
            self._note(renamed[0])
            facts["item"] = renamed[1]
        return facts

    def _citation(self, node: dict[str, Any]) -> dict[str, Any]:
        cited = Cited.from_json(node)
        if is_erased(cited.author):
            return node
        renamed = self._tombstones.new_id(self._place_id, cited.review_id)
        tombstone = self._tombstones.find(row_traces(self._place_id, as_review(cited)))
        # A derived id can pass to another review when an older file is imported, so it proves nothing.
        if renamed and not cited.review_id.startswith(DERIVED_PREFIX):
            tombstone = renamed[0]
        if not (tombstone := self._note(tombstone)):
            return node
        review_id = renamed[1] if renamed else tombstone.review_alias(self._place_id, cited.review_id)
        author_id = cited.author_id and tombstone.alias(cited.author_id)
        anonymous = replace(cited, review_id=review_id, author=tombstone.name, author_id=author_id)
        return replace(anonymous, text=None, link=None).to_json()

    def _is_their_quote(self, node: object) -> bool:
        if not isinstance(node, dict) or "quote" not in node:
            return False
        return bool(self._new_id(node)) or self.erased(node["quote"]) != node["quote"]

    def _new_id(self, node: Mapping[str, Any]) -> str | None:
        renamed = self._tombstones.new_id(self._place_id, review_id := node.get("review_id") or "")
        if not renamed or renamed[1] == review_id:  # Derived from a day, which may come to mean another's review.
            return None
        self._note(renamed[0])
        return renamed[1]

    def _note(self, tombstone: Tombstone | None) -> Tombstone | None:
        self.used |= {tombstone.erasure_id} if tombstone else set()
        return tombstone
