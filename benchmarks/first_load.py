"""A first load with the default scorer, as ratios within one run: the whole `import` command, on real texts.

python -m benchmarks.first_load [english] [other_languages] [growth]

Needs the labelled files that scripts/training_data/README.md lists, in the folder that LABELLED_FOLDER names.
About 10 seconds of each load are start-up, so a small one gains less from faster reading.
"""

import io
import os
import random
import subprocess
import sys
import tarfile
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.pipeline_speed import measured_cli, ratio
from review_pipeline_tests.support.fake_outscraper import review
from review_pipeline_tests.support.homes import query, write_answer
from scripts.labelled import FOLDER, read_categories, read_csv

BEFORE = "8123853"
PER_PLACE = 500


def starred(name):
    return [(row["text"], int(row["stars"])) for row in read_csv(FOLDER / name)]


def load(folder, reviews, code=None):
    """Imports them into a new home, a place for each 500. `code` is the folder of another release."""
    home, now, files = Path(tempfile.mkdtemp(dir=folder)), datetime.now(UTC), []
    for start in range(0, len(reviews), PER_PLACE):
        place_id, own = f"P{start}", enumerate(reviews[start : start + PER_PLACE], 1)
        rows = [review(place_id, age, now - timedelta(days=age), stars, text) for age, (text, stars) in own]
        files.append(write_answer(home / f"{place_id}.json", place_id, rows))
    options = {"cwd": code, "env": os.environ | {"PYTHONPATH": str(code)}} if code else {}
    usage = measured_cli(home, "import", *files, **options)
    assert code or query(home, "SELECT count(*) FROM review_sentiment") == [(len(reviews),)]
    return usage


def side_by_side(folder, title, reviews):
    code = folder / BEFORE
    if not code.exists():
        packed = subprocess.run(["git", "archive", BEFORE, "review_pipeline"], check=True, capture_output=True).stdout
        with tarfile.open(fileobj=io.BytesIO(packed)) as files:
            files.extractall(code, filter="data")
        for release in (code, None):  # Each converts its models and compiles its code once.
            load(folder, [("The doctor was very good, but the wait was far too long. It was rough.", 3)], release)
    before, ours = load(folder, reviews, code), load(folder, reviews)
    speed = ratio(before.cpu_seconds, ours.cpu_seconds, f"as fast as {BEFORE}")
    print(f"{len(reviews):,} {title}: {speed}; {before.megabytes:,.0f} MB then, {ours.megabytes:,.0f} now", flush=True)


def english(folder):
    side_by_side(folder, "English reviews", starred("google_us_medical.csv"))


def other_languages(folder):
    side_by_side(folder, "reviews in other languages", starred("google_multilingual.csv"))


def growth(folder):
    """Too few whole reviews are at hand, so most texts are sentences of restaurant reviews."""
    stars = dict(starred("google_us_medical.csv") + starred("google_multilingual.csv"))
    for name in ("mams_train.xml", "semeval2014_restaurants_train.xml"):
        stars |= {text: 2 if "negative" in said.values() else 5 for text, said in read_categories(FOLDER / name)}
    reviews = random.Random(1).sample(list(stars.items()), 5000)
    few, many = load(folder, reviews[:500]), load(folder, reviews)
    length = sum(len(text) for text, _ in reviews) / len(reviews)
    print(f"5,000 texts of {length:.0f} characters against 500: {ratio(many.cpu_seconds, few.cpu_seconds)}", end="; ")
    print(f"{many.megabytes:,.0f} MB and {few.megabytes:,.0f} MB", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (english, other_languages, growth)}
    with tempfile.TemporaryDirectory() as temporary:
        for chosen in sys.argv[1:] or parts:
            parts[chosen](Path(temporary))
