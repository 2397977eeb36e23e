"""Cortex's paid answers. The archive keeps them, and the `cortex_answers` table finds them by text.

Files fill numbered folders in turn and are indexed in that order, so catching up looks at the last folder only.
"""

import hashlib
import json
import uuid
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from review_pipeline.archive.store import Archive, DamagedRecord, Record
from review_pipeline.common.errors import ScorerUnavailable
from review_pipeline.text.scoring.cortex.answers import RowResult
from review_pipeline.text.scoring.cortex.questions import Ask, Question
from review_pipeline.warehouse.base import Warehouse
from review_pipeline.warehouse.rows import marks
from review_pipeline.warehouse.schema import Row, Slice
from review_pipeline.warehouse.tables import CORTEX_ANSWERS

FILES_PER_FOLDER = 200
_LAST_INDEXED = (
    "SELECT DISTINCT folder, path FROM cortex_answers WHERE folder = (SELECT MAX(folder) FROM cortex_answers)"
)


@dataclass
class Past:
    """What came of asking one question about one text."""

    answer_json: str | None = None
    failure_months: list[str] = field(default_factory=list)


class AnswerStore:
    def __init__(self, warehouse: Warehouse, archive: Archive) -> None:
        self._warehouse = warehouse
        self._archive = archive
        self._folder = _folder(0)

    def catch_up(self) -> None:
        """Index the files that the table lacks: after a crash, or in a new warehouse."""
        indexed = self._warehouse.select(_LAST_INDEXED)
        self._folder = indexed[0]["folder"] if indexed else _folder(0)
        known = {row["path"] for row in indexed}
        folders = [f"cortex/{name}" for name in self._archive.names("cortex") if name.isdecimal()]
        for folder in [folder for folder in folders if folder >= self._folder]:
            self._folder = folder
            paths = [path for name in self._archive.names(folder) if (path := f"{folder}/{name}") not in known]
            self._index([row for path in paths for row in _rows(path, self._read(path))])

    def look_up(self, asks: Collection[Ask]) -> dict[Ask, Past]:
        pasts = {ask: Past() for ask in asks}
        by_key = {(ask.question.key, _hash(ask.text)): past for ask, past in pasts.items()}
        where = Slice({"question": [key for key, _ in by_key], "text_sha256": [digest for _, digest in by_key]})
        for row in sorted(self._warehouse.read_rows(CORTEX_ANSWERS, where), key=lambda row: row["path"]):
            if past := by_key.get((row["question"], row["text_sha256"])):
                past.answer_json = past.answer_json or row["answer_json"]
                past.failure_months += [row["budget_month"]] if row["error"] else []
        return pasts

    def keep(self, question: Question, outcomes: Mapping[str, RowResult], month: str) -> None:
        """Archives and indexes the outcomes. Call `catch_up` first, under the same lock."""
        if len(self._archive.names(self._folder)) >= FILES_PER_FOLDER:
            self._folder = _folder(int(self._folder.partition("/")[2]) + 1)
        header = {
            "question": question.key,
            "call": question.call,
            "parameters": question.parameters,
            "instructions": question.instructions,
            "budget_month": month,
        }
        lines = (json.dumps({"text_sha256": _hash(text), **vars(outcome)}) for text, outcome in outcomes.items())
        path, record = f"{self._folder}/{uuid.uuid4().hex}.answers", Record(header, "\n".join(lines).encode())
        self._archive.write(path, record)
        self._index(_rows(path, record))

    def failures(self, questions: Sequence[Question]) -> list[Row]:
        """The texts that failed and have had no answer since, with an error of each."""
        unanswered = (
            "SELECT text_sha256, MAX(error) AS error FROM cortex_answers "
            f"WHERE question IN ({marks(questions)}) "
            "GROUP BY question, text_sha256 HAVING COUNT(answer_json) = 0"
        )
        return self._warehouse.select(unanswered, [question.key for question in questions])

    def _read(self, path: str) -> Record:
        try:
            return self._archive.read(path)
        except DamagedRecord as damage:
            raise ScorerUnavailable(str(damage) + " Without it, its texts are paid for again.") from None

    def _index(self, rows: Sequence[Row]) -> None:
        self._warehouse.insert_missing(CORTEX_ANSWERS, CORTEX_ANSWERS.frame(rows))


def _folder(number: int) -> str:
    return f"cortex/{number:06}"


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _rows(path: str, record: Record) -> list[Row]:
    shared = {"folder": path.rpartition("/")[0], "path": path}
    shared |= {name: record.header[name] for name in ("question", "budget_month")}
    return [shared | json.loads(line) for line in record.body.splitlines()]
