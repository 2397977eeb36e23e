"""Export files and saved answers, as pulls that are ready to archive."""

import hashlib
import json
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from review_pipeline.errors import UserError
from review_pipeline.reviews.decoding.documents import BadDocument, Element, find_elements, load_document
from review_pipeline.reviews.decoding.parsing import find_failure, parse_pull
from review_pipeline.reviews.decoding.values import AMBIGUOUS_DATE, is_blank
from review_pipeline.reviews.models import Answer, Outcome, Pull, Source
from review_pipeline.reviews.place_ids import to_place_id
from review_pipeline.sources.files.sheets import read_csv, read_xlsx
from review_pipeline.tabular import decode_text

MAX_FILE_BYTES = 200_000_000
_SHOWN_PROBLEMS = 5
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old XLS or a password-protected workbook",
    b"PAR1": "a Parquet file",
    b"%PDF": "a PDF",
    b"\x1f\x8b": "compressed with gzip",
}


@dataclass(frozen=True)
class Export:
    pulls: tuple[Pull, ...]  # One for each place.
    warnings: tuple[str, ...]


def read_export(
    content: bytes,
    file_name: str,
    *,
    place_id: str | None,
    observed_at: datetime | None,
    is_complete: bool,
    now: datetime,
) -> Export:
    """Raises UserError, naming the file, unless it yields at least one pull."""
    try:
        observed_at = _check_observed_at(observed_at, is_complete, now)
        file_sha256 = hashlib.sha256(content).hexdigest()
        bodies, warnings = _bodies_by_place(content, place_id)
        pulls, gaps = [], []
        for place, body in bodies.items():
            identity = json.dumps([file_sha256, place, observed_at and observed_at.isoformat(), is_complete])
            pull_id = hashlib.sha256(identity.encode()).hexdigest()[:32]
            pull = Pull(pull_id, place, Source.IMPORT, now, body)
            pull = replace(pull, file_name=file_name, file_sha256=file_sha256, is_complete=is_complete)
            answer = _date(parse_pull(pull), observed_at)
            # A place without reviews has no timestamp to be dated by.
            if answer.outcome is Outcome.OK or (answer.outcome is Outcome.EMPTY and observed_at and answer.facts):
                pulls.append(answer.pull)
                warnings += [f"{place}: {line}" for line in _summarise(answer)]
            else:
                gaps.append(" ".join([f"It holds no usable reviews of {place}.", *_summarise(answer)]))
        if not pulls:
            raise UserError(gaps[0])
    except UserError as error:
        raise UserError(f"{file_name} was not imported. {error}") from None
    return Export(tuple(pulls), tuple(f"{file_name}: {warning}" for warning in warnings + gaps))


def _check_observed_at(observed_at: datetime | None, is_complete: bool, now: datetime) -> datetime | None:
    if observed_at is None:
        if is_complete:
            raise UserError("--complete needs --observed-at, the time at which the export was made.")
        return None
    if observed_at > now:
        raise UserError("--observed-at lies in the future. Give the time at which the export was made.")
    if observed_at.year < 1990:
        raise UserError("--observed-at lies before any review. Give the time at which the export was made.")
    return observed_at.astimezone(UTC).replace(microsecond=0)


def _bodies_by_place(content: bytes, place_id: str | None) -> tuple[dict[str, bytes], list[str]]:
    elements, is_utf8_json = _read_elements(content)
    unknown = [str(element.fields.get("query"))[:80] for element in elements if element.is_unknown_place]
    warnings = [
        f"Outscraper did not find the place {query!r}. Check the id or the search words, and export again."
        for query in list(dict.fromkeys(unknown))[:_SHOWN_PROBLEMS]
    ]
    groups = _group([element for element in elements if not element.is_unknown_place])
    if not groups:
        raise UserError(warnings[0] if warnings else "It holds no reviews.")
    chosen = _choose(groups, place_id, warnings)
    if is_utf8_json and len(groups) == 1:
        return dict.fromkeys(chosen, content), warnings
    return {place: _to_body(group) for place, group in chosen.items()}, warnings


def _to_body(elements: list[Element]) -> bytes:
    rows = (json.dumps(element.source, ensure_ascii=False).encode(errors="backslashreplace") for element in elements)
    return b"[" + b",\n".join(rows) + b"]"


def _read_elements(content: bytes) -> tuple[list[Element], bool]:
    """Also says whether the file is UTF-8 JSON. The content tells the format, since names are often wrong."""
    if len(content) > MAX_FILE_BYTES:
        raise UserError(f"It is larger than {MAX_FILE_BYTES // 10**6} MB. Split it into several files.")
    for signature, description in _OTHER_FORMATS.items():
        if content.startswith(signature):
            raise UserError(f"It is {description}. Import a plain XLSX, CSV or JSON file.")
    try:
        if content.startswith(b"PK\x03\x04"):
            return find_elements(read_xlsx(content)), False
        text = decode_text(content)
        if not text or text.isspace():
            raise UserError("It is empty. Download it again.")
        if not re.match(r'\s*(\{|\[\s*[\[\]{"\d]|\[\s*\Z)', text):
            if re.search(r'^\s*[\[{]\s*[{"]', text[:1000].partition("review_")[0], re.MULTILINE):
                raise UserError("It has other text before its JSON. Delete everything around the JSON.")
            return find_elements(read_csv(text)), False
        document = load_document(text)
        if failure := find_failure(document):
            raise UserError(f"{failure[1]} Import a finished result.")
        return find_elements(document), text.encode(errors="replace") == content
    except BadDocument as error:
        raise UserError(f"It cannot be read: {error}. Import the export as it was downloaded.") from None


def _group(elements: list[Element]) -> dict[str, list[Element]]:
    """By place id. Elements without one join the place that shares their next best mark, or are grouped by that."""
    named = [(element, element.place_id) for element in elements]
    owners: dict[str, set[str]] = defaultdict(set)
    if not all(place for _, place in named):
        for element, place in named:
            if place:
                for mark in _marks(element):
                    owners[mark].add(place)
    keyed = []
    for element, place in named:
        if not place and (marks := _marks(element)):
            place = next(iter(owners[marks[0]])) if len(owners[marks[0]]) == 1 else marks[0]
        keyed.append((element, place or ""))
    # Rows and page totals that say nothing of their place belong to the only one there is.
    places = {place for element, place in keyed if place and (element.records or element.place_id)}
    fallback = next(iter(places)) if len(places) == 1 else ""
    groups = defaultdict(list)
    for element, place in keyed:
        key = place if place in places else fallback
        if key or element.records or not places:
            groups[key].append(element)
    return groups


def _marks(element: Element) -> list[str]:
    labels = (element.fields.get(name) for name in ("location", "name", "query"))
    return [str(mark).strip()[:200] for mark in (element.derived_place_id, *labels) if not is_blank(mark)]


def _choose(groups: dict[str, list[Element]], place_id: str | None, warnings: list[str]) -> dict[str, list[Element]]:
    named = {key: group for key, group in groups.items() if any(element.place_id for element in group)}
    listing = ", ".join(key or "one without a name" for key in list(groups)[:_SHOWN_PROBLEMS])
    if place_id is None:
        if not named:
            derived = next(iter(groups.values()))[0].derived_place_id
            hint = f" Its google_id stands for {derived}." if derived else ""
            raise UserError(f"It has no place_id. Name the place with --place PLACE_ID.{hint}")
        if left_out := sum(len(element.records) for key in groups.keys() - named for element in groups[key]):
            raise UserError(f"{left_out:,} of its reviews have no place_id. Fill it in, or pick a place with --place.")
        return named
    try:
        place_id = to_place_id(place_id)
    except ValueError as error:
        raise UserError(f"--place: {error}.") from None
    for key, group in groups.items():
        if place_id in (key, group[0].derived_place_id):
            return {key: group}
    if named or len(groups) > 1:
        count = "another place" if len(groups) == 1 else f"{len(groups):,} other places"
        fix = "Correct --place or leave it out." if named else "Split the file by place."
        raise UserError(f"--place names {place_id}, but the file is about {count} ({listing}). {fix}")
    (group,) = groups.values()
    if derived := group[0].derived_place_id:
        warnings.append(f"Its google_id stands for {derived}, not {place_id}. If --place was wrong, use --retract.")
    return {place_id: group}


def _date(answer: Answer, observed_at: datetime | None) -> Answer:
    """Takes a pull that was parsed as if observed now, and parses it at its own time."""
    if ambiguous := next((problem for problem in answer.problems if AMBIGUOUS_DATE in problem), None):
        raise UserError(f"{ambiguous} Keep the review_timestamp column, or write dates as YYYY-MM-DD HH:MM:SS.")
    now = answer.pull.observed_at
    posted = [review.reviewed_at for review in answer.reviews]
    if observed_at and posted and min(max(posted), now.replace(microsecond=0)) > observed_at:
        raise UserError(
            f"--observed-at is before its newest review ({max(posted).isoformat()}). "
            "Give the time at which the export was made."
        )
    times = posted + [review.owner_answered_at for review in answer.reviews if review.owner_answered_at]
    observed_at = observed_at or max((time for time in times if time <= now), default=now.replace(microsecond=0))
    pull = replace(answer.pull, observed_at=observed_at)
    return parse_pull(pull) if times and max(times) > observed_at else replace(answer, pull=pull)


def _summarise(answer: Answer) -> list[str]:
    """One line for each kind of problem, since a spreadsheet does the same damage to every row."""
    kinds = defaultdict(list)
    for problem in answer.problems:
        kinds[re.sub(r"'.*'|\d+", "", problem.partition(": ")[2])].append(problem)
    lines = [first + (f" Likewise {len(rest):,} more." if rest else "") for first, *rest in kinds.values()]
    count = [f"{answer.skipped_count:,} of {answer.returned_count:,} reviews were skipped."] * bool(
        answer.skipped_count
    )
    return count + lines[: 2 * _SHOWN_PROBLEMS]
