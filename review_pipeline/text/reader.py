"""A home's lists and scorer. The scorer stands behind the `text_results` table, so that each text is scored once."""

import hashlib
import json
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from pydantic import TypeAdapter

from review_pipeline.archive.budget import Budget
from review_pipeline.archive.store import Archive
from review_pipeline.common.errors import ScorerUnavailable, UserError
from review_pipeline.common.progress import show_progress
from review_pipeline.config.home import Home
from review_pipeline.config.presets import Preset
from review_pipeline.text.keywords.matcher import KeywordMatcher, load_keywords
from review_pipeline.text.lists.aspects import load_aspects
from review_pipeline.text.lists.presets import list_in_use
from review_pipeline.text.scoring.local.scorer import LocalScorer
from review_pipeline.text.scoring.models import Aspect, AspectOpinion, Clause, Label, Passage, Scorer, Sentiment, Task
from review_pipeline.warehouse.base import Warehouse
from review_pipeline.warehouse.schema import Slice
from review_pipeline.warehouse.tables import TEXT_RESULTS

if TYPE_CHECKING:
    from review_pipeline.text.meanings import Vectors
    from review_pipeline.text.scoring.cortex.scorer import CortexScorer

Item = TypeVar("Item", bound=Hashable)
Result = TypeVar("Result")

# Results are stored after each batch, so a crash loses little. Cortex works best on large sets.
LOCAL_BATCH, _CORTEX_BATCH = 200, 2000
postponed: ContextVar[frozenset[str]] = ContextVar("postponed", default=frozenset())


@contextmanager
def postponing(texts: Iterable[str]) -> Iterator[None]:
    """Meanwhile no reader in this thread scores these reviews. They wait, as they do when a budget is spent."""
    before = postponed.set(frozenset(texts))
    try:
        yield
    finally:
        postponed.reset(before)


@dataclass
class Results(Generic[Item, Result]):
    known: dict[Item, Result] = field(default_factory=dict)
    error: str | None = None


@dataclass(frozen=True)
class CachedTask(Generic[Item, Result]):
    name: Task
    title: str
    codec: TypeAdapter[Result]
    perform: Callable[[Any, Sequence[Item]], Mapping[Item, Result]]  # Takes what `TextReader.scorer` gives for it.
    method: str = ""  # Whatever decides the result besides the scorer.
    suits_cortex: bool = False  # If not, it is done on this machine: Cortex gives no meanings or names.


SENTIMENT: CachedTask[str, Sentiment] = CachedTask(
    "sentiment", "Scoring texts", TypeAdapter(Sentiment), lambda scorer, texts: scorer.score(texts), suits_cortex=True
)
ASPECTS: CachedTask[str, tuple[AspectOpinion, ...]] = CachedTask(
    "aspects",
    "Reading aspects",
    TypeAdapter(tuple[AspectOpinion, ...]),
    lambda scorer, texts: scorer.read_aspects(texts),
    suits_cortex=True,
)
CLAUSES: CachedTask[Clause, Label] = CachedTask(
    "clauses",
    "Labelling mentions",
    TypeAdapter(Label),
    lambda scorer, clauses: scorer.label_clauses(clauses),
    suits_cortex=True,
)
PASSAGES: CachedTask[str, tuple[Passage, ...]] = CachedTask(
    "passages", "Reading for meaning", TypeAdapter(tuple[Passage, ...]), LocalScorer.read_passages
)


class TextReader:
    """The lists of one preset, by default the home's, and the scorer. `of` gives a place's.

    Each list is read on first use, so a broken one stops only what needs it.
    """

    def __init__(self, home: Home, archive: Archive, warehouse: Warehouse, preset: Preset | None = None) -> None:
        self._home, self._archive, self._warehouse = home, archive, warehouse
        self._preset = preset or home.settings.preset
        self._others: dict[Preset, TextReader] = {}
        self._local: dict[bool, LocalScorer] = {}
        self.is_scoring = home.settings.scorer != "off"

    def of(self, place_id: str) -> "TextReader":
        return self._of_preset(self._home.settings.preset_of(place_id))

    def by_preset(self, place_ids: Iterable[str]) -> dict["TextReader", list[str]]:
        found: dict[TextReader, list[str]] = {}
        for place_id in place_ids:
            found.setdefault(self.of(place_id), []).append(place_id)
        return found

    def _of_preset(self, preset: Preset) -> "TextReader":
        if preset != self._preset and preset not in self._others:
            self._others[preset] = TextReader(self._home, self._archive, self._warehouse, preset)
        return self._others.get(preset, self)

    @cached_property
    def keywords_file(self) -> Path:
        return list_in_use(self._home, self._home.keywords_file, self._preset)

    @cached_property
    def keywords(self) -> KeywordMatcher:
        return KeywordMatcher(load_keywords(self.keywords_file))

    @cached_property
    def aspects(self) -> tuple[Aspect, ...]:
        return load_aspects(list_in_use(self._home, self._home.aspects_file, self._preset))

    @cached_property
    def cortex(self) -> "CortexScorer | None":
        home, archive, others = self._home, self._archive, []
        if not home.settings.uses_cortex:
            return None
        from review_pipeline.text.scoring.cortex.scorer import CortexScorer

        for preset in sorted(home.settings.presets):
            with suppress(UserError):
                others.append(self._of_preset(preset).aspects)
        return CortexScorer(self._warehouse, archive, Budget(home, archive), home.settings, self.aspects, others)

    def scorer(self, task: CachedTask[Any, Any]) -> Scorer | None:
        if not self.is_scoring:
            return None
        if task.suits_cortex and self.cortex:
            return self.cortex
        needs_list = task is ASPECTS
        if needs_list not in self._local:
            aspects = self.aspects if needs_list else ()
            self._local[needs_list] = LocalScorer(aspects, self._model_folder, self.passages)
        return self._local[needs_list]

    def passages(self, texts: Sequence[str]) -> Mapping[str, tuple[Passage, ...]]:
        """Each text's clauses; none while the scorer is off."""
        results = self.complete(PASSAGES, texts, is_shown=len(texts) > LOCAL_BATCH)
        if results.error:
            raise ScorerUnavailable(results.error)
        return results.known

    def meanings(self, phrases: Sequence[str]) -> "Vectors":
        """The phrases' unit vectors, to compare with those of passages. They are not stored."""
        return LocalScorer((), self._model_folder).meanings(phrases)

    def try_models(self) -> None:
        """Raises if the local models, which Cortex homes need too, do not work. Nothing is stored."""
        LocalScorer((), self._model_folder).try_models()

    @property
    def _model_folder(self) -> Path | None:
        folder = self._home.settings.model_folder
        return folder and self._home.root / folder.expanduser()

    def cache_key(self, task: CachedTask[Any, Any]) -> str | None:
        scorer = self.scorer(task)
        return scorer.cache_key(task.name) + task.method if scorer else None

    def recall(self, task: CachedTask[Item, Result], items: Sequence[Item]) -> dict[Item, Result]:
        if not items or not (cache_key := self.cache_key(task)):
            return {}
        by_hash = {_hash(item): item for item in items}
        where = Slice({"cache_key": [cache_key], "text_sha256": list(by_hash)})
        rows = self._warehouse.read_rows(TEXT_RESULTS, where, ["text_sha256", "result_json"])
        return {by_hash[row["text_sha256"]]: task.codec.validate_json(row["result_json"]) for row in rows}

    def complete(
        self, task: CachedTask[Item, Result], items: Sequence[Item], *, is_shown: bool = True
    ) -> Results[Item, Result]:
        """The stored results, plus those of scoring the other items in the order given."""
        results = Results(self.recall(task, items))
        todo = [item for item in dict.fromkeys(items) if item not in results.known and not _is_postponed(item)]
        if not todo or not (scorer := self.scorer(task)):
            return results
        is_shown = is_shown and not postponed.get()  # A full bar would say that no review waits.
        size = LOCAL_BATCH if isinstance(scorer, LocalScorer) else _CORTEX_BATCH
        for start in range(0, len(todo), size):
            if is_shown:
                show_progress(task.title, start, len(todo))
            try:
                fresh = task.perform(scorer, todo[start : start + size])
            except ScorerUnavailable as error:
                results.error = str(error)
                break
            key, dump = self.cache_key(task), task.codec.dump_json
            rows = (
                {"cache_key": key, "text_sha256": _hash(item), "result_json": dump(result).decode()}
                for item, result in fresh.items()
            )
            self._warehouse.insert_missing(TEXT_RESULTS, TEXT_RESULTS.frame(rows))
            results.known |= fresh
        if is_shown:
            show_progress(task.title, len(todo), len(todo))
        return results


def _is_postponed(item: Hashable) -> bool:
    return (item.review_text if isinstance(item, Clause) else item) in postponed.get()


def _hash(item: Hashable) -> str:
    return hashlib.sha256((item if isinstance(item, str) else json.dumps(item)).encode()).hexdigest()
