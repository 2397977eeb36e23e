"""How the privacy check does on replies that it was not tuned on. Never change the check to suit one of them.

python -m benchmarks.privacy_check [--mistakes]

None is a real practice's reply. The plain set shares the patterns' phrasing, so it flatters them. The indirect set was
not trained on, but its score is why the model was added.
"""

import argparse
import csv
from functools import partial
from pathlib import Path

from review_pipeline.text.replies.privacy import find_disclosures
from review_pipeline.text.replies.second_opinion import check_closely
from review_pipeline.text.scoring.local.passages import meanings_of

REPLIES = Path(__file__).parent / "data" / "held_out_replies.csv"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mistakes", action="store_true", help="Print the replies that it gets wrong.")
    wants_mistakes = parser.parse_args().mistakes
    with REPLIES.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    checks = {
        "Patterns alone": find_disclosures,
        "With the model": partial(check_closely, business="", meanings=partial(meanings_of, model_folder=None)),
    }
    print("| Check | Set | Language | Disclosing replies warned of | Safe replies warned of |\n|---|---|---|---|---|")
    for name, check in checks.items():
        warned = {row["reply"] for row in rows if check(row["reply"])}
        for which, language in dict.fromkeys((row["set"], row["language"]) for row in rows):
            cells, part = [], [row for row in rows if (row["set"], row["language"]) == (which, language)]
            for label in "10":
                results = [row["reply"] in warned for row in part if row["discloses"] == label]
                cells.append(f"{sum(results)} of {len(results)} ({sum(results) / len(results):.0%})")
            print(f"| {name} | {which.capitalize()} | {language} | {' | '.join(cells)} |")
    for row in rows if wants_mistakes else ():
        if (row["reply"] in warned) != (row["discloses"] == "1"):
            print("Missed:" if row["discloses"] == "1" else "False alarm:", row["reply"])


if __name__ == "__main__":
    main()
