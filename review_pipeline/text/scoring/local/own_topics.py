"""Finds the aspects that a user adds, by the meaning of their descriptions."""

from collections.abc import Callable, Sequence

from review_pipeline.text.meanings import Vectors
from review_pipeline.text.scoring.models import Aspect, Passage

_CLOSE_ENOUGH = 0.25


class OwnTopics:
    def __init__(self, aspects: Sequence[Aspect], meanings_of: Callable[[Sequence[str]], Vectors]) -> None:
        self._names = [aspect.name for aspect in aspects]
        self._meanings = meanings_of([aspect.description or aspect.name for aspect in aspects])

    def found_in(self, passage: Passage) -> dict[str, float]:
        closeness = (self._meanings @ passage.vector).tolist()
        return {name: near for name, near in zip(self._names, closeness, strict=True) if near > _CLOSE_ENOUGH}
