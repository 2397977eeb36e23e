"""How close each clause is to a search."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from review_pipeline.text.meanings import DIMENSIONS, SCALE, Vectors
from review_pipeline.text.words import fold, splits_word

RELEVANT = 0.38
_ROWS_AT_ONCE = 2048  # These fit the processor's cache.


class Query:
    def __init__(self, words: str, meanings_of: Callable[[Sequence[str]], Vectors]) -> None:
        self._words = words.strip("\"'“”«».,!? ")
        self._meaning = meanings_of([self._words])[0] / SCALE

    def best_in(self, clauses: pa.Table, limit: int) -> Iterator[tuple[str, str, float, str]]:
        """The best clause of up to `limit` reviews: review_id, version_id, closeness and quote."""
        if not len(clauses):
            return
        packed = clauses["meaning"].chunk(0).flatten().to_numpy().reshape(-1, DIMENSIONS)
        parts = (packed[start : start + _ROWS_AT_ONCE] for start in range(0, len(packed), _ROWS_AT_ONCE))
        closeness = np.concatenate([part.astype(np.float32) @ self._meaning for part in parts])
        # A name or a brand means little to the model, so the very words always count.
        holds_words = np.asarray(pc.match_substring(clauses["quote"], self._words, ignore_case=True))
        ranks = np.where(holds_words, np.maximum(closeness, RELEVANT) + 0.1, closeness)
        candidates, seen = np.flatnonzero(ranks >= RELEVANT), set()
        for row in candidates[np.argsort(-ranks[candidates], kind="stable")].tolist():
            review_id, version_id, quote = (clauses[name][row].as_py() for name in ("review_id", "version_id", "quote"))
            is_word = holds_words[row] and self._is_whole_in(quote)
            if review_id not in seen and (is_word or closeness[row] >= RELEVANT):
                seen.add(review_id)
                yield review_id, version_id, round(float(ranks[row] if is_word else closeness[row]), 3), quote
            if len(seen) == limit:
                return

    def _is_whole_in(self, quote: str) -> bool:
        text, words = fold(quote)[0], fold(self._words)[0]
        starts = (start for start in range(len(text)) if text.startswith(words, start))
        return any(not splits_word(text, start) and not splits_word(text, start + len(words)) for start in starts)


def relevant(closeness: Sequence[float]) -> int:
    return len(closeness)
