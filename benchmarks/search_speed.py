"""`search` over 100,000 reviews against 10,000, as a command, once they are embedded.

python -m benchmarks.search_speed

The reviews are invented, each of three of the demo's sentences. Those are read by the real models, and the tables are
written directly, so that no hour goes on reading every review.
"""

import random
import resource
import statistics
import subprocess
import tempfile
import tomllib
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from unittest import mock

import review_pipeline
from review_pipeline.derive.search_index import open_index
from review_pipeline.text.scoring.local import passages
from review_pipeline.warehouse import tables
from review_pipeline.warehouse.schema import EVERYTHING, Write
from review_pipeline_tests.support.homes import open_home, start_cli, write_home

REPEATS = 5
PHRASES = tomllib.loads((Path(review_pipeline.__file__).parent / "demo/phrases.toml").read_text(encoding="utf-8"))
SENTENCES = [
    each for kind in ("praise", "complaints") for listed in PHRASES[kind].values() for each in listed if "{" not in each
]


def fill(folder, place_count, review_count):
    opened = open_home(write_home(folder, scorer="local"))
    chance, now, read = random.Random(1), datetime(2026, 1, 1), passages.read_passages(SENTENCES, None)
    place_ids = [f"P{number}" for number in range(place_count)]
    reviews = [
        {
            "place_id": place_ids[number % place_count],
            "review_id": str(number),
            "version_id": str(number),
            "version_number": 1,
            "reviewed_at": now - timedelta(minutes=number),
            "review_rating": 4,
            "review_text": "\n".join(chance.sample(SENTENCES, 3)),
        }
        for number in range(review_count)
    ]
    places = [{"place_id": each, "place_name": each, "timezone": "UTC"} for each in place_ids]
    opened.warehouse.replace(
        Write(tables.PARSED_REVIEWS, EVERYTHING, tables.PARSED_REVIEWS.frame(reviews)),
        Write(tables.PLACES, EVERYTHING, tables.PLACES.frame(places)),
    )

    def assembled(text):
        for sentence in text.split("\n"):
            at = text.index(sentence)
            yield from (replace(each, start=at + each.start, end=at + each.end) for each in read[sentence])

    with mock.patch.object(opened.reader, "passages", lambda texts: {text: [*assembled(text)] for text in texts}):
        open_index(opened.home, opened.warehouse, opened.reader, place_ids)
    opened.warehouse.close()


def cpu_seconds(folder):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output, _ = start_cli(folder, "search", "nobody answers the phone", stderr=subprocess.DEVNULL).communicate()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert "on the phone" in output
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


if __name__ == "__main__":
    for title, place_counts in (("One place", (1, 1)), ("Places of 500", (20, 200))):
        with tempfile.TemporaryDirectory() as temporary:
            folders = [Path(temporary, name) for name in ("small", "large")]
            for sizes in zip(folders, place_counts, (10_000, 100_000), strict=True):
                fill(*sizes)
            small, large = map(
                statistics.median, zip(*[map(cpu_seconds, folders) for _ in range(REPEATS)], strict=True)
            )
        print(f"{title}: {small:.2f} CPU s for 10,000 and {large:.2f} for 100,000: {large / small:.2f}x (target <= 2x)")
