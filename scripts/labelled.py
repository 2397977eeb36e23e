"""The labelled text that the shipped weights are trained and measured on. training_data/README.md lists it."""

import csv
import os
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

OUR_LABELS = Path(__file__).parent / "training_data"
FOLDER = Path(os.environ.get("LABELLED_FOLDER") or Path(__file__).parents[2] / "shared" / "labelled")
MARKED_NAME = re.compile(r"\[([^\]]+)\]")
_SIGNS = {"+": "positive", "-": "negative", "0": "neutral"}


class Example(NamedTuple):
    text: str
    label: str
    topics: frozenset[str]
    source: str  # medical or mams; or, for written sentences, general, restaurant, patients or trades
    is_held_out: bool

    @property
    def is_restaurant(self) -> bool:
        return self.source in ("mams", "restaurant")


@dataclass
class Point:
    """One thing that reviews say, in several wordings and languages. training_data/README.md has the format."""

    gist: Example
    searches: list[str]
    business: str
    descriptions: list[str]  # Of the owner's own topics that it falls under.
    wordings: list[tuple[str, str]] = field(default_factory=list)  # Language, and text with [names] marked.


def read_csv(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def read_categories(path: Path) -> list[tuple[str, dict[str, str]]]:
    """Each sentence of a SemEval or MAMS file, with its categories' polarities."""
    return [
        (
            sentence.findtext("text", ""),
            {tag.attrib["category"]: tag.attrib["polarity"] for tag in sentence.iter("aspectCategory")},
        )
        for sentence in ElementTree.parse(path).getroot()
    ]


def source_texts() -> dict[str, list[str]]:
    return {
        "medical": [row["text"] for row in read_csv(FOLDER / "google_us_medical.csv")],
        "mams": [text for text, _ in read_categories(FOLDER / "mams_train.xml")],
    }


def is_held_out(row: int) -> bool:
    """The clause models see no part of these source texts."""
    return row % 8 == 0


def clause_examples() -> list[Example]:
    """Model-labelled clauses: parts of the public texts, given by row and offsets, and sentences written for this."""
    examples = []
    for source, texts in source_texts().items():
        for row in read_csv(OUR_LABELS / f"{source}_clause_labels.csv"):
            text = texts[int(row["row"])][int(row["start"]) : int(row["end"])]
            examples.append(Example(text, row["label"], _topics(row), source, is_held_out(int(row["row"]))))
    for kind in ("general", "restaurant", "patients"):
        rows = read_csv(OUR_LABELS / f"written_{kind}.csv")
        examples += [Example(row["text"], row["label"], _topics(row), kind, is_held_out=False) for row in rows]
    return examples


def points() -> list[Point]:
    return [point for path in sorted(OUR_LABELS.glob("points_*.txt")) for point in _points_in(path)]


def written_reviews() -> list[tuple[str, int, str]]:
    """Language, stars and text."""
    lines = (OUR_LABELS / "written_reviews.txt").read_text(encoding="utf-8").splitlines()
    return [(language, int(stars), text) for language, stars, text in (line.split(" ", 2) for line in lines)]


def unmarked(text: str) -> str:
    return MARKED_NAME.sub(r"\1", text)


def _points_in(path: Path) -> Iterator[Point]:
    source, business, described = path.stem.split("_")[1], "", {}
    for block in re.split(r"^(?=#)", path.read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]:
        header, *lines = block.splitlines()
        if header.startswith("##"):
            business, described = header.split(": ")[1], dict(line[2:].split(": ", 1) for line in lines)
            continue
        sign, topics, gist, searches, *own = (cell.strip() for cell in header[1:].split("|"))
        is_left_out = zlib.crc32(gist.encode()) % 14 == 0
        yield Point(
            Example(gist, _SIGNS[sign], frozenset(_listed(topics, ",")), source, is_left_out),
            _listed(searches, ";"),
            business,
            [described[name] for name in _listed("".join(own), ",")],
            [(line[:2], line[3:]) for line in lines],
        )


def _listed(cell: str, separator: str) -> list[str]:
    return [part.strip() for part in cell.split(separator) if part.strip()]


def _topics(row: dict[str, str]) -> frozenset[str]:
    return frozenset(filter(None, row["topics"].split("|")))
