"""How well the complaint themes agree with labelled reviews, and how their cost grows.

python -m benchmarks.theme_accuracy [REVIEWS.csv PROBLEMS.csv [PRESET]]

REVIEWS has `text` and `stars`. PROBLEMS has the 0-based `row` of each labelled review, and its `problems` with "|"
between them, under any names. The default is the model-labelled medical set, in the folder that LABELLED_FOLDER names.

F1 is that of the best matching theme, for each problem that four or more reviews name, weighted by their number.
Precision is the share of the themes' reviews that hold their theme's commonest problem.
"""

import sys
import time
from collections import defaultdict
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

from review_pipeline.text.language import detect_language
from review_pipeline.text.scoring.local.passages import read_passages
from review_pipeline.text.statements import statements_of
from review_pipeline_tests.support.statements import find_themes
from scripts.labelled import FOLDER, read_csv

COMMON = 4


def read(reviews, passages_of=lambda texts: read_passages(texts, None)):
    """The clauses of reviews that are given by row."""
    return statements_of(
        [
            SimpleNamespace(
                review_id=str(row),
                reviewed_at=datetime(2020, 1, 1) + timedelta(days=row),
                review_text=review["text"],
                review_rating=int(review["stars"]),
                language=detect_language(review["text"]),
                is_current=True,
            )
            for row, review in reviews.items()
        ],
        passages_of,
    )


def f1(found, wanted):
    return 2 * len(found & wanted) / (len(found) + len(wanted))


def accuracy(statements, labels, preset):
    problems = defaultdict(set)
    for label in labels:
        for problem in filter(None, label["problems"].split("|")):
            problems[problem].add(label["row"])
    themes = [
        {quote.review_id for quote in theme.reviews}
        for theme in find_themes(statements, preset)
        if theme.kind == "complaint"
    ]
    common = {name: rows for name, rows in problems.items() if len(rows) >= COMMON}
    best = {name: max((f1(theme, rows) for theme in themes), default=0) for name, rows in common.items()}
    weighted = sum(best[name] * len(rows) for name, rows in common.items()) / sum(map(len, common.values()))
    right = sum(max(len(theme & rows) for rows in problems.values()) for theme in themes)
    print(
        f"Preset {preset}, {len(themes)} themes, {len(common)} problems: F1 {weighted:.2f} (target >= 0.60), "
        f"precision {right / max(sum(map(len, themes)), 1):.2f} (target >= 0.80)"
    )
    for name in (name for name in common if "phone" in name):
        print(f"  {name}, in {len(common[name])} reviews: F1 {best[name]:.2f} (target >= 0.85)")


def growth(statements, preset):
    """CPU time for the clauses, which are already read, as they are and repeated under other ids."""
    for copies in (3, 30):
        repeated = [
            replace(each, review=SimpleNamespace(**vars(each.review) | {"review_id": f"{n} {each.review.review_id}"}))
            for n in range(copies)
            for each in statements
        ]
        started = time.process_time()
        list(find_themes(repeated, preset))
        count = len({each.review.review_id for each in repeated})
        print(f"{count:,} reviews: {time.process_time() - started:.2f} CPU seconds")


def main(reviews=FOLDER / "google_us_medical.csv", problems=FOLDER / "us_medical_problems.csv", preset="medical"):
    texts, labels = read_csv(Path(reviews)), read_csv(Path(problems))
    statements = read({int(label["row"]): texts[int(label["row"])] for label in labels})
    for each in dict.fromkeys([preset, "general"]):
        accuracy(statements, labels, each)
    growth(statements, preset)


if __name__ == "__main__":
    main(*sys.argv[1:])
