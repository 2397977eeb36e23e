"""What an archived pull says: its outcome, and its reviews or the reason why it has none."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from review_pipeline.common.problems import Problem
from review_pipeline.reviews.erasure.tombstones import is_erased
from review_pipeline.reviews.models import Answer, Delivery, Outcome, Pull, Source
from review_pipeline.reviews.sites import site_name
from review_pipeline.sources.decoding.documents import BadDocument, Element, find_elements, load_document
from review_pipeline.sources.decoding.records import RecordReader
from review_pipeline.sources.outscraper.sites import SITES, listing_in

_MARKS = {
    Source.RETRACTION: (Outcome.RETRACTION, "The import {} was retracted. Import the file again to undo this."),
    Source.REINSTATEMENT: (Outcome.REINSTATEMENT, "The import {} counts again."),
    Source.OUTAGE: (Outcome.OUTAGE, "The empty answer {} looks like an outage of the source, and confirms no removal."),
    Source.SIGHTING: (Outcome.SIGHTING, "The owner looked for the review {} on Google."),
}
_UNDELIVERED = {
    Delivery.NO_ANSWER: (
        Outcome.NO_ANSWER,
        "Outscraper gave no answer in time, and may have billed the request. Run again later; if it keeps happening, "
        "raise outscraper_timeout_seconds or poll_deadline_seconds.",
    ),
    Delivery.INTERRUPTED: (
        Outcome.INTERRUPTED,
        "The run was interrupted before Outscraper confirmed the request, which may have been billed. Run again.",
    ),
}
_REFUSALS = {
    401: "Outscraper rejected the API key (HTTP 401). " + Problem.CHECK_KEY(where=" in the environment or in .env"),
    402: "Outscraper wants payment (HTTP 402). Pay the open invoice or add a payment method in your account there.",
    422: "Outscraper rejected the request's parameters (HTTP 422). Check the place id and outscraper_language.",
    429: "Outscraper's rate limit was reached (HTTP 429). Run again later, or lower concurrent_pulls.",
}
_CHECK_ADDRESS = "Check OUTSCRAPER_API_URL and outscraper_path."


def parse_pull(pull: Pull) -> Answer:
    """Decodes a pull. It never raises: any fault of the body is in the answer's outcome, message and problems."""
    if pull.source in _MARKS:
        outcome, message = _MARKS[pull.source]
        return Answer(pull, outcome, message=message.format(pull.subject_id))
    if pull.delivery in _UNDELIVERED:
        outcome, message = _UNDELIVERED[pull.delivery]
        if (pull.http_status or 0) >= 500:
            message = f"Outscraper's gateway failed (HTTP {pull.http_status}), and the request may have been billed."
        return Answer(pull, outcome, message=message)
    if pull.delivery is Delivery.REFUSED or (pull.http_status or 200) >= 300:
        return Answer(pull, Outcome.REFUSED, message=_explain_refusal(pull))
    if pull.http_status == 204:
        return Answer(pull, Outcome.FAILED, message="Outscraper reported a failure (HTTP 204). Run again later.")
    try:
        document = document_of(pull)
        if failure := find_failure(document):
            return Answer(pull, failure[0], message=f"{failure[1]} Run again later.")
        elements = find_elements(document)
    except BadDocument as error:
        message = f"Outscraper's answer cannot be read: {error}. {_CHECK_ADDRESS} Then run again."
        return Answer(pull, Outcome.UNREADABLE, message=message)
    return _read_listing(pull, elements) if is_of_a_listing(pull) else read_elements(pull, elements)


def is_of_a_listing(pull: Pull) -> bool:
    """Whether it was bought from another site than Google, whose rows have names of their own."""
    return pull.source is Source.API and pull.site in SITES


def converted(pull: Pull, record: dict[str, Any]) -> dict[str, Any]:
    """A listing's row, with the names that Google's have. An erased one has those already."""
    return record if is_erased(record.get("author_title")) else record | SITES[pull.site].convert(record)


def find_failure(document: Any) -> tuple[Outcome, str] | None:
    """The outcome and message, if the document reports a failure in place of a result."""
    if document is None:
        return Outcome.UNREADABLE, "Outscraper's answer is a bare null."
    if not isinstance(document, dict):
        return None
    status = str(document.get("status")).lower()
    if document.get("error"):
        return Outcome.FAILED, f"Outscraper answered with an error.{_own_words(document)}"
    if status == "failure":
        return Outcome.FAILED, f"Outscraper reported a failure (status Failure).{_own_words(document)}"
    if status == "pending":
        return Outcome.NO_ANSWER, "The request was still pending at Outscraper, so there is no result."
    return None


def read_elements(pull: Pull, elements: list[Element]) -> Answer:
    count = sum(len(element.records) for element in elements)
    found = [element for element in elements if not element.is_unknown_place]
    if elements and not found:
        message = f"Outscraper did not find the place {pull.place_id}. " + Problem.CHECK_ID()
        return Answer(pull, Outcome.UNKNOWN_PLACE, returned_count=count, message=message)
    # An import was sorted by place before it was archived, under an id that the user may have given.
    ours = found if pull.source is Source.IMPORT else _about(pull.place_id, found)
    if found and not ours:
        other = next(filter(None, (element.place_id or element.derived_place_id for element in found)))
        message = (
            f"Outscraper answered for another place ({other}) than {pull.place_id}, so the answer was not used. "
            "If Google merged or moved the listing, " + Problem.MERGE(old_id=pull.place_id, new_id=other) + "."
        )
        return Answer(pull, Outcome.WRONG_PLACE, returned_count=count, message=message)
    reader = RecordReader(pull, ours)
    reviews, facts = reader.read_reviews(), reader.read_facts()
    outcome, note = Outcome.OK, None
    if not reviews and reader.skipped_count:
        outcome, note = Outcome.UNREADABLE, f"No review in the answer could be read. {reader.problems[0]}"
    elif not reviews:
        outcome, note = Outcome.EMPTY, "The answer holds no reviews. If the place has some, run again later."
    return Answer(pull, outcome, reviews, facts, count, note, tuple(reader.problems), reader.skipped_count)


def _read_listing(pull: Pull, elements: list[Element]) -> Answer:
    """Reads another site's rows, under the names that Google's have."""
    rows = [converted(pull, record) for each in elements for record in each.records if isinstance(record, dict)]
    facts = ("query", "name", "rating", "reviews", "reviews_per_score")
    answer = read_elements(pull, [Element(row, {name: row.get(name) for name in facts}, [row], True) for row in rows])
    if answer.outcome is Outcome.EMPTY:
        message = f"Outscraper returned no review from {site_name(pull.site)}. If that goes on, check the link."
        return replace(answer, message=message)
    link = listing_in(str(rows[0].get("query"))) if answer.reviews else None
    return replace(answer, listing_key=link.key if link else None)


def _about(place_id: str, elements: list[Element]) -> list[Element]:
    """The elements about this place. Those that name no place count too, unless another place is named beside them."""
    named, unnamed = [], []
    for element in elements:
        if element.place_id == place_id or element.derived_place_id == place_id:
            named.append(element)
        elif not (element.place_id or element.derived_place_id):
            unnamed.append(element)
    return elements if len(named) + len(unnamed) == len(elements) else named


def document_of(pull: Pull) -> Any:
    return load_document(pull.body.decode("utf-8-sig", errors="replace"))


def _explain_refusal(pull: Pull) -> str:
    status = pull.http_status
    if status is None:
        message = f"Outscraper could not be reached. Check the connection. {_CHECK_ADDRESS}"
    elif status >= 500:
        message = f"Outscraper had a server error (HTTP {status}). Run again later."
    else:
        message = _REFUSALS.get(status, f"Outscraper refused the request (HTTP {status}). {_CHECK_ADDRESS}")
    with suppress(BadDocument):
        message += _own_words(document_of(pull))
    return message


def _own_words(document: Any) -> str:
    words = document.get("errorMessage") or document.get("error") if isinstance(document, dict) else None
    return f" It said: {words[:200]!r}." if isinstance(words, str) else ""
