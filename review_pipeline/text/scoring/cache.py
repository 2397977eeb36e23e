"""A scorer behind the `text_results` table, so that each text is scored once."""

import hashlib
import json
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from pydantic import TypeAdapter

from review_pipeline.errors import ScorerUnavailable
from review_pipeline.pipeline.workspace import Workspace
from review_pipeline.text.scoring.models import AspectOpinion, Clause, Label, Scorer, Sentiment, Task
from review_pipeline.warehouse.schema import Slice, to_rows
from review_pipeline.warehouse.tables import TEXT_RESULTS

Item = TypeVar("Item", bound=Hashable)
Result = TypeVar("Result")

# Results are stored after each batch, so a crash loses little. Cortex works best on large sets.
_LOCAL_BATCH, _CORTEX_BATCH = 200, 2000


@dataclass
class Results(Generic[Item, Result]):
    known: dict[Item, Result] = field(default_factory=dict)
    error: str | None = None


@dataclass(frozen=True)
class CachedTask(Generic[Item, Result]):
    name: Task
    title: str
    codec: TypeAdapter[Result]
    perform: Callable[[Scorer, Sequence[Item]], Mapping[Item, Result]]

    def recall(self, workspace: Workspace, scorer: Scorer, items: Sequence[Item]) -> dict[Item, Result]:
        if not items:
            return {}
        by_hash = {_hash(item): item for item in items}
        where = Slice({"cache_key": [scorer.cache_key(self.name)], "text_sha256": list(by_hash)})
        rows = to_rows(workspace.warehouse.read(TEXT_RESULTS, where, ["text_sha256", "result_json"]))
        return {by_hash[row["text_sha256"]]: self.codec.validate_json(row["result_json"]) for row in rows}

    def complete(self, workspace: Workspace, scorer: Scorer, items: Sequence[Item]) -> Results[Item, Result]:
        """Scores what is not yet known, in the order given."""
        results = Results(self.recall(workspace, scorer, items))
        todo = [item for item in dict.fromkeys(items) if item not in results.known]
        size = _CORTEX_BATCH if workspace.settings.uses_cortex else _LOCAL_BATCH
        for start in range(0, len(todo), size):
            workspace.show_progress(self.title, start, len(todo))
            try:
                fresh = self.perform(scorer, todo[start : start + size])
            except ScorerUnavailable as error:
                results.error = str(error)
                break
            self._remember(workspace, scorer.cache_key(self.name), fresh)
            results.known |= fresh
        if todo:
            workspace.show_progress(self.title, len(todo), len(todo))
        return results

    def _remember(self, workspace: Workspace, cache_key: str, results: Mapping[Item, Result]) -> None:
        rows = (
            {"cache_key": cache_key, "text_sha256": _hash(item), "result_json": self.codec.dump_json(result).decode()}
            for item, result in results.items()
        )
        workspace.warehouse.insert_missing(TEXT_RESULTS, TEXT_RESULTS.frame(rows))


def _hash(item: Hashable) -> str:
    return hashlib.sha256((item if isinstance(item, str) else json.dumps(item)).encode()).hexdigest()


SENTIMENT: CachedTask[str, Sentiment] = CachedTask(
    "sentiment", "Scoring texts", TypeAdapter(Sentiment), lambda scorer, texts: scorer.score(texts)
)
ASPECTS: CachedTask[str, tuple[AspectOpinion, ...]] = CachedTask(
    "aspects",
    "Reading aspects",
    TypeAdapter(tuple[AspectOpinion, ...]),
    lambda scorer, texts: scorer.read_aspects(texts),
)
CLAUSES: CachedTask[Clause, Label] = CachedTask(
    "clauses", "Labelling mentions", TypeAdapter(Label), lambda scorer, clauses: scorer.label_clauses(clauses)
)
