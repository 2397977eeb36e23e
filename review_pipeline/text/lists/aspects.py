"""The user's aspect list."""

from functools import cache
from pathlib import Path

from review_pipeline.text.lists.files import ListFile
from review_pipeline.text.lists.presets import PRESETS
from review_pipeline.text.scoring.models import Aspect

COLUMNS = ("aspect", "description", "words")
MAX_ASPECTS = 50
MAX_NAME_CHARS = 30  # Cortex's limit; held everywhere so that a list works with either scorer.
MAX_DESCRIPTION_CHARS = 500


@cache
def shipped_aspects() -> tuple[tuple[Aspect, ...], ...]:
    """Each preset's list."""
    return tuple(map(load_aspects, sorted(PRESETS.glob("*/aspects.csv"))))


def load_aspects(path: Path) -> tuple[Aspect, ...]:
    file = ListFile(path, COLUMNS)
    aspects: list[Aspect] = []
    lines: dict[str, int] = {}
    for line, row in file.rows:
        name = row["aspect"]
        if len(name) > MAX_NAME_CHARS:
            raise file.error(line, f"an aspect's name has at most {MAX_NAME_CHARS} characters. Shorten it.")
        if len(row["description"]) > MAX_DESCRIPTION_CHARS:
            raise file.error(line, f"a description has at most {MAX_DESCRIPTION_CHARS} characters. Shorten it.")
        if (first_line := lines.setdefault(name.casefold(), line)) != line:
            raise file.error(line, f"`{name}` is also on line {first_line}. Join the two rows.")
        if len(aspects) == MAX_ASPECTS:
            raise file.error(line, f"the list has more than {MAX_ASPECTS} aspects. Shorten it.")
        words = file.terms(line, row["words"])
        aspects.append(Aspect(name, " ".join(row["description"].split()), words))
    return tuple(aspects)
