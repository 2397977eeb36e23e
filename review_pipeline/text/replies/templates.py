"""The owner's reply templates: replies.csv in the home."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from review_pipeline.common.errors import FieldErrors
from review_pipeline.config.home import Home
from review_pipeline.config.presets import Preset, preset_named
from review_pipeline.text.lists.files import ListFile

COLUMNS = ("name", "stars", "topic", "language", "reply", "preset")
NO_TEXT, KIND_WORDS = "no text", "kind words"  # Topics beside the kinds, themes and aspects. The second has low stars.
MOST_CHARACTERS = 4000
RETIRED_FILE = Path(__file__).parent / "data" / "retired.csv"
_PLACEHOLDERS = ("name", "business", "phone", "email", "signature")
PLACEHOLDER = re.compile(r"\{\s*([^{}]*?)\s*\}")
_RANGE = re.compile(r"([1-5]) ?(?:to|-|–) ?([1-5])")
_LIST = re.compile(r"[1-5](?:\.0)?(?:(?:[ ,;|]|or|and)+[1-5])*")
_LANGUAGE_CODES = {"english": "en", "spanish": "es", "french": "fr", "german": "de", "portuguese": "pt", "": "en"}


@dataclass(frozen=True)
class Template:
    name: str
    stars: frozenset[int]
    topics: tuple[str, ...]  # Empty for any.
    language: str
    reply: str
    preset: Preset | None = None  # None for every kind of business.


def templates_file(home: Home) -> Path:
    return home.root / "replies.csv"


def own_templates(home: Home) -> list[Template]:
    return load_templates(path) if (path := templates_file(home)).exists() else []


def is_retired(template: Template) -> bool:
    """Whether it is an unedited built-in of an earlier release, which copied them all to the home at the first edit."""
    return template in _retired()


@cache
def _retired() -> frozenset[Template]:
    return frozenset(load_templates(RETIRED_FILE))


def load_templates(path: Path) -> list[Template]:
    file, templates = ListFile(path, COLUMNS), []
    for line, row in file.rows:
        try:
            templates.append(parse_template(row))
        except FieldErrors as error:
            raise file.error(line, str(error)) from None
    return templates


def parse_template(cells: Mapping[str, str]) -> Template:
    stars, reply = parse_stars(cells["stars"]), cells["reply"].replace("\r\n", "\n").strip()
    language, problems = cells["language"].strip().lower(), {}
    language = _LANGUAGE_CODES.get(language, language)
    if not cells["stars"].strip():
        problems["stars"] = "Choose the stars that it is for."
    elif not stars:
        problems["stars"] = f"Give the stars as `5`, `1 to 3` or `any`, not `{cells['stars'][:20]}`."
    if not re.fullmatch("[a-z]{2}", language):
        problems["language"] = "Give the language as two letters, such as `es`."
    if not 0 < len(reply) <= MOST_CHARACTERS:
        problems["reply"] = f"Write a reply of up to {MOST_CHARACTERS:,} characters."
    elif unknown := [name for name in PLACEHOLDER.findall(reply) if name.lower() not in _PLACEHOLDERS]:
        known = ", ".join(f"`{{{name}}}`" for name in _PLACEHOLDERS)
        problems["reply"] = f"Only {known} can be filled in, not `{{{unknown[0][:20]}}}`."
    try:
        preset = None if (kind := cells.get("preset", "")).lower() in ("", "any", "all") else preset_named(kind)
    except ValueError as error:
        problems["preset"] = f"{error}."
    if problems:
        raise FieldErrors(problems)
    return Template(cells["name"], stars, parse_topics(cells["topic"]), language, reply, preset)


def parse_topics(cell: str) -> tuple[str, ...]:
    topics = (" ".join(topic.lower().split()) for topic in re.split("[|,;]", cell))
    return tuple(topic for topic in topics if topic not in ("", "any"))


def stars_cell(stars: Collection[int]) -> str:
    """The stars as "1 to 3" or "1 or 5". Never "1-2", which a spreadsheet reads as a date."""
    is_run = len(stars) > 1 and len(stars) == max(stars) - min(stars) + 1
    return f"{min(stars)} to {max(stars)}" if is_run else " or ".join(map(str, sorted(stars)))


def parse_stars(cell: str) -> frozenset[int]:
    text = " ".join(re.sub("stars?|★", "", cell.lower()).split())
    if text in ("any", "all"):
        return frozenset(range(1, 6))
    if ends := _RANGE.fullmatch(text):
        return frozenset(range(int(min(ends.groups())), int(max(ends.groups())) + 1))
    return frozenset(map(int, re.findall("[1-5]", text))) if _LIST.fullmatch(text) else frozenset()
