"""The labelled text that the shipped weights are trained and measured on. docs/analysis.md says where to get it."""

import csv
import os
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

OUR_LABELS = Path(__file__).parent / "training_data"
FOLDER = Path(os.environ.get("LABELLED_FOLDER") or Path(__file__).parents[2] / "shared" / "labelled")


class Example(NamedTuple):
    text: str
    label: str
    topics: frozenset[str]
    source: str  # medical or mams; or, for written sentences, general, restaurant or patients
    is_held_out: bool

    @property
    def is_restaurant(self) -> bool:
        return self.source in ("mams", "restaurant")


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
    """The clause model sees no part of these source texts."""
    return row % 8 == 0


def clause_examples() -> list[Example]:
    """Model-labelled clauses: parts of the public texts, given by row and offsets, and sentences written for this."""
    examples = []
    for source, texts in source_texts().items():
        for row in read_csv(OUR_LABELS / f"{source}_clause_labels.csv"):
            text = texts[int(row["row"])][int(row["start"]) : int(row["end"])]
            examples.append(Example(text, row["label"], _topics(row), source, is_held_out(int(row["row"]))))
    return examples + written("general") + written("restaurant")


def written(kind: str) -> list[Example]:
    rows = read_csv(OUR_LABELS / f"written_{kind}.csv")
    return [Example(row["text"], row["label"], _topics(row), kind, is_held_out=False) for row in rows]


def _topics(row: dict[str, str]) -> frozenset[str]:
    return frozenset(filter(None, row["topics"].split("|")))
