"""What each of the app's pages and actions takes in a home of 3 places, and in one of 200.

    python -m benchmarks.app_speed [FOLDER]

Both homes are pulled from the stand-in, with the scorer off, and kept in FOLDER if one is given. Times are CPU time:
the first request after the templates are compiled, and the median of the next three.
"""

import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from review_pipeline_tests.app.filling import form_in
from review_pipeline_tests.support.browser import App, served
from review_pipeline_tests.support.fake_outscraper import FakeOutscraper
from review_pipeline_tests.support.homes import cli, write_home

SIZES, REVIEWS = (3, 200), 200
PAGES = ("/report/of/p1", "/report/index.html", "/activity", "/settings/places", "/settings/places/p1", "/inbox")


def build(folder: Path, place_count: int) -> Path:
    if not (folder / "reports").exists():
        with FakeOutscraper() as outscraper:
            outscraper.answers_at_once = True
            place_ids = [f"p{number}" for number in range(place_count)]
            for place_id in place_ids:
                outscraper.add_place(place_id, REVIEWS)
            cli(write_home(folder, place_ids, outscraper, monthly_budget_usd=10_000), "run")
    return folder


def seconds(app: App, path: str) -> float:
    form = form_in(app, "/settings/places/p1") if path == "rename a place" else None
    start = time.process_time()
    (form.send(name=f"Clinic {start}") if form else app.get(path)).raise_for_status()
    return time.process_time() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(sys.argv[1] if sys.argv[1:] else temporary)
        for warm_up, size in ((True, SIZES[0]), *((False, size) for size in SIZES)):
            with served(build(root / str(size), size)) as app:
                app.site.jobs.stop()  # What an edit leaves to the background is a run, which has its own benchmark.
                for path in (*PAGES, "rename a place"):
                    first, *later = (seconds(app, path) for _ in range(1 if warm_up else 4))
                    if later:
                        print(f"{size:>3} places, {path}: {first:.2f} s, then {median(later):.2f} s", flush=True)


if __name__ == "__main__":
    main()
