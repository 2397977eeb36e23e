"""Finding reviews by what they mean."""

from collections.abc import Collection
from typing import NamedTuple

from review_pipeline.common.errors import UserError
from review_pipeline.derive.search_index import open_index, read_index
from review_pipeline.queries.view import View
from review_pipeline.text.search import SURE, Query

MAX_SEARCH_CHARS = 300


class Found(NamedTuple):
    place_id: str
    review_id: str
    version_id: str
    closeness: float
    quote: str


def search_reviews(view: View, words: str, limit: int = 20, only: Collection[str] | None = None) -> list[Found]:
    """The view's reviews that mean these words, best first, removed ones too. Empty if none is relevant.

    `only` narrows it to these very listings.
    """
    words = " ".join(words.split())
    if not any(map(str.isalnum, words)):
        raise UserError("Give a word or a few to search for, such as: parking")
    if len(words) > MAX_SEARCH_CHARS:
        raise UserError(f"A search has at most {MAX_SEARCH_CHARS} characters. Shorten it.")
    home, reader = view.home, view.reader
    if not reader.is_scoring:
        raise UserError(f'Search by meaning needs text analysis. Remove scorer = "off" from {home.settings_file.name}.')
    place_ids = [key for key in view.directory.shown if only is None or key in only]
    if view.warehouse.is_read_only:
        index = read_index(home, view.warehouse, reader, place_ids)
    else:
        index = open_index(home, view.warehouse, reader, place_ids, is_awaited=True)
    query = Query(words, reader.meanings)
    found = [Found(place_id, *match) for place_id, clauses in index.items() for match in query.best_in(clauses, limit)]
    if all(each.closeness < SURE for each in found):
        return []
    return sorted(found, key=lambda each: (-each.closeness, each.place_id, each.review_id))[:limit]
