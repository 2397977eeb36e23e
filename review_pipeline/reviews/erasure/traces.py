"""A trace is a short text by which a reviewer's data is recognised. A tombstone holds the hashes of theirs.

A name alone is never the trace of a review, nor is a short text: other people share those.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator

from review_pipeline.reviews.glitches import is_placeholder
from review_pipeline.reviews.models import Review
from review_pipeline.reviews.sites import site_of
from review_pipeline.reviews.versions import plain_words

_GOOGLE_PROFILE = re.compile(r"/contrib/(\d{1,30})\b", re.ASCII)
_UNIQUE_ID_CHARACTERS = 20  # A shorter id may be a sheet's own numbering, so it counts only at its place.
_DISTINCTIVE_LETTERS = 40
_TELLING_CELL_LETTERS = 20


def id_trace(place_id: str, review_id: str) -> str:
    return _id_trace("review", place_id, review_id)


def account_traces(place_id: str, review: Review) -> set[str]:
    """What shows that two reviews are by one person. Off Google the name must agree too, as a link may be a dummy."""
    linked = _GOOGLE_PROFILE.search(review.author_link or "")
    if author_id := review.author_id or (linked and linked[1]):
        return {_id_trace("author", place_id, author_id)}
    name = name_of(review)
    profiles = (review.author_link, _other_author_id(review)) if name else ()
    return {f"profile {site_of(place_id)} {each} {name}" for each in profiles if each}


def key_traces(place_id: str, review: Review) -> list[str]:
    """The traces that rest on ids."""
    traces = sorted(account_traces(place_id, review))
    if review.review_id:
        traces.insert(0, id_trace(place_id, review.review_id))
        traces += [f"review {review.review_id} by {name}" for name in filter(None, [name_of(review)])]
    return traces


def row_traces(place_id: str, review: Review) -> list[str]:
    """What to look up for a row of a pull, surest first."""
    likeness = _likeness(place_id, review, days=(0,))
    return [*key_traces(place_id, review), *_anywhere(review), *_for_rows(likeness, with_ids=has_ids(review))]


def traces_to_record(place_id: str, review: Review, *, is_known_by_id: bool) -> set[str]:
    """What recognises this review in any source. Once its id is known, a row with another id is someone else's."""
    likeness = _likeness(place_id, review, days=(-1, 0, 1))  # Each source has its own time zone.
    day, stars = review.reviewed_at.toordinal(), review.review_rating
    nameless = (text for text in _texts(review) if len(text) >= _DISTINCTIVE_LETTERS)
    likeness += [f"{place_id} {day + shift} {stars}  said {text}" for text in nameless for shift in (-1, 0, 1)]
    traces = {*key_traces(place_id, review), *_anywhere(review), *_for_rows(likeness, with_ids=False)}
    return traces if is_known_by_id else traces | {*_for_rows(likeness, with_ids=True)}


def has_ids(review: Review) -> bool:
    """Whether it has an id of the kind that a pull gives."""
    return bool(review.author_id or (review.review_id and not review.is_takeout))


def name_of(review: Review) -> str:
    return "" if is_placeholder(review.author_title or "") else plain_words(review.author_title)


def cell_trace(cell: str) -> str:
    """The trace of one value in a file whose columns are unknown."""
    return f"cell {plain_words(cell)}"


def name_cell_trace(cell: str) -> str:
    """A name that counts only beside the review's text, as in `pair_trace`."""
    return f"name {plain_words(cell)}"


def pair_trace(name: str, text: str) -> str:
    return f"cells {plain_words(name)} {plain_words(text)}"


def telling_cells(review: Review) -> Iterator[str]:
    """The review's values that no other column or row would hold by chance."""
    ids = review.review_id, review.author_id, review.author_link, review.review_link
    for value in filter(None, (*ids, review.review_text, review.review_text_translated)):
        if len(plain_words(value)) >= _TELLING_CELL_LETTERS:
            yield value


def result_trace(text_sha256: str) -> str:
    """The trace of what a model has made of a text."""
    return f"result {text_sha256}"


def result_traces(review: Review) -> set[str]:
    texts = filter(None, (review.review_text, review.review_text_translated, review.owner_answer))
    return {result_trace(hashlib.sha256(text.encode(errors="replace")).hexdigest()) for text in texts}


def value_trace(where: str, value: str) -> str:
    """The trace of one value in one record, such as a note that names the reviewer."""
    return f"value {where} {value}"


def _id_trace(kind: str, place_id: str, value: str) -> str:
    return f"{kind} {value}" if len(value) >= _UNIQUE_ID_CHARACTERS else f"{kind} {place_id} {value}"


def _other_author_id(review: Review) -> str | None:
    found = re.search(r'"author_id": "?([^",}]+)', review.other_fields or "")
    return found[1] if found else None


def _texts(review: Review) -> list[str]:
    return sorted({plain_words(review.review_text), plain_words(review.review_text_translated)} - {""})


def _anywhere(review: Review) -> list[str]:
    name = name_of(review)
    return [f"{name} wrote {text}" for text in _texts(review) if name and len(text) >= _DISTINCTIVE_LETTERS]


def _likeness(place_id: str, review: Review, days: Iterable[int]) -> list[str]:
    name, words, texts = name_of(review), (review.author_title or "").split(), _texts(review)
    first_name, at, stars = plain_words(words[0]) if name else "", review.reviewed_at, review.review_rating
    traces = [f"{place_id} {at.timestamp():.0f} {stars} {name} {review.review_text or ''}"]
    if at.second:  # A time that is not a padded day.
        traces.append(f"{place_id} {at.timestamp():.0f} {stars}")
    if name and len(words) > 1:
        traces += (f"{place_id} {name} said {text}" for text in texts)
    for day in (at.toordinal() + shift for shift in days):
        traces += [f"{place_id} {day} {stars} by {name}"] if name else []
        traces += (f"{place_id} {day} {stars} {first_name} said {text}" for text in texts)
    return traces


def _for_rows(traces: Iterable[str], *, with_ids: bool) -> Iterator[str]:
    return (f"{'with' if with_ids else 'without'} ids {trace}" for trace in traces)
