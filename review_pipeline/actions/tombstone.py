"""Working out a reviewer's tombstone from all that the archive holds of them. It changes nothing."""

import json
import secrets
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

from review_pipeline.archive.erasures import read_tombstones
from review_pipeline.archive.merges import Merges
from review_pipeline.archive.pulls import from_record
from review_pipeline.archive.scrubbing import FILE_NAMES
from review_pipeline.archive.store import Archive, DamagedRecord, Record, may_name_reviewers
from review_pipeline.common.errors import UserError
from review_pipeline.common.progress import show_progress
from review_pipeline.config.home import Home
from review_pipeline.queries.drafts import review_key
from review_pipeline.queries.reviewers import stored_reviews
from review_pipeline.queries.todo import item_id
from review_pipeline.reviews.cases.entries import ID_PREFIX
from review_pipeline.reviews.cited import Cited
from review_pipeline.reviews.erasure import traces
from review_pipeline.reviews.erasure.citations import OF_THE_REVIEW, as_review, is_citation
from review_pipeline.reviews.erasure.person import Mentions, StoredReview, author_of
from review_pipeline.reviews.erasure.tombstones import Tombstone, is_erased, salted_hash
from review_pipeline.reviews.identity import derived_id
from review_pipeline.reviews.models import Review
from review_pipeline.sources.decoding.erasing import reviews_in
from review_pipeline.sources.decoding.parsing import parse_pull

if TYPE_CHECKING:
    from review_pipeline.text.latest_review import LatestReview

_TYPED = ("note", "argument", "text", "google_case_number", "description", "name", "remedy", "label")
_RETELLING = ("summary", "phrases")

Summaries = Mapping[str, Sequence[str]]  # Each one that the tables show, with the quotes that it was written from.


class TombstoneMaker:
    """Gathers the traces of the reviews' author. Any that another person's review has too is left out."""

    def __init__(self, home: Home, archive: Archive, reviews: Sequence[StoredReview]) -> None:
        self._archive, self._reviews, self._merges = archive, reviews, Merges(archive)
        place_ids = {each.place_id for each in reviews}
        salt = next((each.salt for each in read_tombstones(archive).all), secrets.token_hex(16))
        self._blank = Tombstone(secrets.token_hex(3), salt, home.clock(), home.actor, sorted(place_ids), len(reviews))
        keys = {(each.place_id, each.review_id) for each in reviews}
        self._others: defaultdict[str, list[StoredReview]] = defaultdict(list)
        for each in stored_reviews(archive, place_ids):
            self._others[each.place_id] += [each] * ((each.place_id, each.review_id) not in keys)
        self._accounts = set().union(*(each.accounts for each in reviews))
        self._rows = {(each.place_id, version): each for each in reviews for version in each.versions}  # Theirs.
        self._traces: set[str] = set()
        self._new_ids: dict[str, str] = {}

    def read_pulls(self) -> None:
        """Finds their rows in every pull, and then leaves out the traces that fit someone else's row too."""
        paths = [path for path in self._archive.paths("places") if may_name_reviewers(path)]
        at_their_places = [path for path in paths if self._place_of(path) in self._blank.place_ids]
        strangers: set[tuple[str, Review]] = set()
        for path, record in self._records(at_their_places):
            for key in ((self._place_of(path), row) for row in reviews_in(from_record(record))):
                if key not in self._rows and key not in strangers:
                    if review := self._review_of(*key):
                        self._rows[key] = review
                    else:
                        strangers.add(key)
        others = [version for each in self._others.values() for review in each for version in review.versions]
        self._mentions = Mentions((row for _, row in self._rows), others)
        self._traces = {trace for key, review in self._rows.items() for trace in self._traces_of(*key, review)}
        for done, (path, record) in enumerate(self._records(paths)):
            show_progress("Finding the reviewer", done, len(paths))
            self._sort_out(self._place_of(path), record)
        show_progress("Finding the reviewer", len(paths), len(paths))
        for other in (review for each in self._others.values() for review in each):
            self._traces -= _shared_traces(other.place_id, other.latest)
        self._refuse_twins()

    def tombstone(self, summaries: Summaries) -> Tombstone:
        """Adds what users typed and what Cortex answered. Call it after `read_pulls`, while no action is recorded."""
        self._traces |= {*self._typed_traces(), *self._answer_traces(summaries)}
        for (place_id, row), review in self._rows.items():
            for each in self._merges.family(place_id):
                olds, news = (_ids_made_from(each, key) for key in (review.review_id, self._new_id(review)))
                self._new_ids |= {traces.id_trace(each, old): new for old, new in zip(olds, news, strict=True)}
                if row.review_id:
                    self._new_ids[traces.id_trace(each, row.review_id)] = self._blank.review_alias(each, row.review_id)
        salt = self._blank.salt
        new_ids = {salted_hash(salt, trace): new_id for trace, new_id in self._new_ids.items()}
        return replace(self._blank, hashes=sorted(salted_hash(salt, each) for each in self._traces), new_ids=new_ids)

    def _place_of(self, path: str) -> str:
        return self._merges.successor(path.split("/")[1])

    def _records(self, paths: Sequence[str]) -> Iterator[tuple[str, Record]]:
        for path in paths:
            with suppress(DamagedRecord):  # The erasure stays unfinished until it is repaired or moved away.
                yield path, self._archive.read(path)

    def _review_of(self, place_id: str, row: Review) -> StoredReview | None:
        if is_erased(row.author_title):
            return None
        accounts = traces.account_traces(place_id, row)
        theirs = [each for each in self._reviews if each.place_id == place_id]
        # A screenshot of a pulled review fits its rows too, but is not what they show.
        pulled = [each for each in theirs if each.status != "entered"]
        others = (each for each in self._others[place_id] if each.status != "entered")
        return author_of(row, pulled, others) or next((each for each in theirs if each.accounts & accounts), None)

    def _traces_of(self, place_id: str, row: Review, review: StoredReview) -> Iterator[str]:
        for each in self._merges.family(place_id):
            yield from traces.traces_to_record(each, row, is_known_by_id=traces.has_ids(review.latest))
        yield from traces.result_traces(row)
        yield from map(traces.cell_trace, cells := list(traces.telling_cells(row)))
        if traces.name_of(row) and (name := row.author_title):
            if " " in name or not (cells or row.review_text):
                yield traces.cell_trace(name)
            yield traces.name_cell_trace(name)
            if row.review_text:
                # What they liked and disliked may be two cells, which the text joins under those words.
                halves = filter(None, (part.partition("iked: ")[2] for part in row.review_text.split("\n\n")))
                yield from (traces.pair_trace(name, text) for text in (row.review_text, *halves))

    def _sort_out(self, place_id: str, record: Record) -> None:
        pull = from_record(record)
        for row in reviews_in(pull):
            if (place_id, row) not in self._rows and not traces.account_traces(place_id, row) & self._accounts:
                self._traces -= _shared_traces(pull.place_id, row)
            elif pull.file_sha256:
                self._traces.add(traces.value_trace(f"imports/{pull.file_sha256}", self._blank.erasure_id))
        if pull.file_name and self._mentions.names(pull.file_name):
            self._traces.add(traces.value_trace(FILE_NAMES, pull.file_name))
        if pull.file_name and (facts := parse_pull(pull).facts):  # A practice can bear its reviewer's name.
            self._traces.discard(traces.cell_trace(facts.name or ""))

    def _refuse_twins(self) -> None:
        for (place_id, row), review in self._rows.items():
            if review.status != "entered" and self._traces.isdisjoint(traces.row_traces(place_id, row)):
                raise UserError(
                    f"Nothing was erased. The review {review.review_id} cannot be told from another of the same day, "
                    "stars, name and words. If that one is theirs too, choose both."
                )

    def _new_id(self, review: StoredReview) -> str:
        """The id that the replay will give the review."""
        latest, blank = review.latest, self._blank
        if review.status == "entered":
            return ID_PREFIX + blank.alias(review.review_id)
        if latest.review_id:
            return blank.review_alias(review.place_id, latest.review_id)
        if latest.author_id and review.review_id == derived_id(review.place_id, latest.author_id):
            return derived_id(review.place_id, blank.alias(latest.author_id))
        return review.review_id  # It is derived from the time and stars, which stay.

    def _typed_traces(self) -> Iterator[str]:
        """The typed texts that are about them, name them or quote them."""
        records = list(self._records(self._archive.paths("acts")))
        keys, mentions = {review_key(cast("LatestReview", row)) for _, row in self._rows}, self._mentions
        shares = {path.split("_")[1]: self._share_of(record.header) for path, record in records}
        for path, record in records:
            facts = record.header["facts"]
            share = 1 if facts.get("key") in keys else shares.get(facts.get("case_id", ""), 0)
            for node in (facts, *facts.get("examples", ())):
                if node.get("review_id") in self._ids_at(record.header["place_id"]):
                    texts = filter(None, map(node.get, (*OF_THE_REVIEW, "quote")))
                    yield from (traces.value_trace(path, text) for text in texts)
            for name, text in _texts_in(facts):
                is_named = share == 1 or mentions.names(text) or (share and mentions.may_name(text))
                if (name in _TYPED and is_named) or (name in (*_TYPED, "quote") and mentions.quotes(text)):
                    yield traces.value_trace(path, text)

    def _ids_at(self, place_id: str) -> set[str]:
        return {each.review_id for each in self._reviews if each.place_id == self._merges.successor(place_id)}

    def _share_of(self, header: Mapping[str, Any]) -> float:
        """The part of a case's reviews that is theirs."""
        cited = [Cited.from_json(each) for each in header["facts"]["reviews"]] if header["kind"] == "case" else []
        ids = self._ids_at(header["place_id"])
        rows = ((each.review_id, traces.row_traces(header["place_id"], as_review(each))) for each in cited)
        return sum(key in ids or not self._traces.isdisjoint(found) for key, found in rows) / (len(cited) or 1)

    def _answer_traces(self, summaries: Summaries) -> Iterator[str]:
        """Cortex's answers about their texts or a part of one, and its summaries and phrases that may retell them."""
        texts = {row.review_text for _, row in self._rows if row.review_text}
        others = (v for each in self._others.values() for review in each for v in review.versions)
        shared = {text for each in others if (text := each.review_text)}

        def retells(answer: Mapping[str, Any]) -> bool:
            if "summary" in answer:  # One that no table shows is not asked for again, and its quotes are unknown.
                quotes = summaries.get(str(answer["summary"]).strip())
                return not quotes or any(_is_in(quote, texts) for quote in quotes)
            theirs, anyones = ({text.casefold() for text in each} for each in (texts, shared))
            phrases = (phrase.casefold() for phrase in answer.get("phrases", ()))
            return any(self._mentions.names(p) or (_is_in(p, theirs) and not _is_in(p, anyones)) for p in phrases)

        for path, record in self._records(self._archive.paths("cortex")):
            for line in map(json.loads, record.body.splitlines()):
                answer = json.loads(line["answer_json"] or "{}")
                quotes = [text for name, text in _texts_in(answer) if name == "quote"]
                is_quoted = any(_is_in(quote, texts) and not _is_in(quote, shared) for quote in quotes)
                is_of_them = traces.result_trace(line["text_sha256"]) in self._traces
                is_retold = isinstance(answer, dict) and not answer.keys().isdisjoint(_RETELLING) and retells(answer)
                if is_of_them or (is_quoted and all(_is_in(quote, texts) for quote in quotes)) or is_retold:
                    yield traces.value_trace(path, line["text_sha256"])


def _ids_made_from(place_id: str, review_id: str) -> list[str]:
    """The review's id, and those of the open items that notes and marks name: it, its reply, and a burst it began."""
    of_items = (item_id(kind, place_id, review_id) for kind in ("review", "reply"))
    return [review_id, *of_items, item_id(f"burst-{review_id}", place_id)]


def _shared_traces(place_id: str, row: Review) -> set[str]:
    """All that would take another person's row for theirs."""
    name, text = row.author_title or "", row.review_text or ""
    cells = map(traces.cell_trace, (name, *traces.telling_cells(row)))
    return {*traces.row_traces(place_id, row), *traces.result_traces(row), *cells, traces.pair_trace(name, text)}


def _texts_in(node: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """Each text in some JSON with the name of its field, but for those of a cited review."""
    if isinstance(node, str) and node:
        yield name, node
    elif isinstance(node, dict) and not is_citation(node):
        yield from (found for key, value in node.items() for found in _texts_in(value, key))
    elif isinstance(node, list):
        yield from (found for value in node for found in _texts_in(value, name))


def _is_in(quote: str, texts: set[str]) -> bool:
    return any(quote in text for text in texts)
