"""How the privacy check does on replies that it was not tuned on. Never change the check to suit one of them.

python -m benchmarks.privacy_check [--mistakes]
"""

import argparse
import csv
from pathlib import Path

from review_pipeline.replies.privacy import find_disclosures

REPLIES = Path(__file__).parent / "data" / "held_out_replies.csv"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mistakes", action="store_true", help="Print the replies that it gets wrong.")
    wants_mistakes = parser.parse_args().mistakes
    with REPLIES.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    print("| Written | Language | Disclosing replies warned of | Safe replies warned of |\n|---|---|---|---|")
    for written, language in dict.fromkeys((row["written"], row["language"]) for row in rows):
        cells, part = [], [row for row in rows if (row["written"], row["language"]) == (written, language)]
        for label in "10":
            warned = [bool(find_disclosures(row["reply"])) for row in part if row["discloses"] == label]
            cells.append(f"{sum(warned)} of {len(warned)} ({sum(warned) / len(warned):.0%})")
        print(f"| {written.capitalize()} the check | {language} | {' | '.join(cells)} |")
    for row in rows if wants_mistakes else ():
        if bool(find_disclosures(row["reply"])) != (row["discloses"] == "1"):
            print("Missed:" if row["discloses"] == "1" else "False alarm:", row["reply"])


if __name__ == "__main__":
    main()
