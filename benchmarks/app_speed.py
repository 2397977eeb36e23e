"""What each of the app's pages and actions takes in a home of 200 places, against one of 3.

    python -m benchmarks.app_speed [FOLDER]

Both are dental homes with 200 reviews a place, half of them answered, and a case at every tenth place. They are pulled
from the stand-in with the scorer off, and kept in FOLDER if one is given.

Times are CPU time in the process that serves and asks, once the templates are compiled: the first request after a
round, which ran in another process, and the median of the next three. An action includes the page that it leads to,
but not the run that it may leave to the background.
"""

import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median

from requests import Response

from review_pipeline.config.home import utc_now
from review_pipeline.queries.months import Month
from review_pipeline_tests.app.filling import form_in
from review_pipeline_tests.support.browser import App, served
from review_pipeline_tests.support.fake_outscraper import FakeOutscraper
from review_pipeline_tests.support.homes import cli, query, start_cli, write_home

FEW, MANY, REVIEWS, REPEATS, TARGET = 3, 200, 200, 3, 3
ANSWERS = ("Thank you, {}.", "We are glad to hear it, {}.", "Thank you, {}. We hope that your crown feels better.")
LAST_MONTH = Month.of(utc_now()) - 1
PAGES = {
    "the overview": "/report/index.html",
    "a location": "/report/of/p1",
    "a group of 3": "/report/groups/north/index.html",
    "the month, all locations": f"/report/months/{LAST_MONTH}.html",
    "an earlier month, all locations": f"/report/months/{LAST_MONTH - 1}.html",
    "the month, a group of 3": f"/report/groups/north/months/{LAST_MONTH}.html",
    "the inbox": "/inbox",
    "the inbox, one place": "/inbox?place=p1",
    "the inbox, searched": "/inbox?q=staff",
    "dismissed": "/inbox/dismissed",
    "privacy": "/inbox/privacy",
    "reply templates": "/inbox/templates",
    "a reply template": "/inbox/templates/edit",
    "cases": "/cases",
    "a new case, which place": "/cases/new",
    "reviews to restore": "/cases/new?kind=restore&place=p1",
    "reviews to report": "/cases/new?kind=report&place=p1",
    "entering a review": "/cases/enter?place=p1",
    "activity": "/activity",
    "progress": "/activity/progress",
    "places": "/settings/places",
    "a place": "/settings/places/p1",
    "a listing that moved": "/settings/places/p1/moved",
    "groups": "/settings/groups",
    "a group": "/settings/groups/north",
    **{name: f"/settings/{name}" for name in ("general", "messages", "keywords", "aspects", "people", "import")},
    "adding a place": "/setup/business",
}
Request = Callable[[], Response]


def build(folder: Path, place_count: int) -> Path:
    """Ends with a round, which leaves the caches as a Friday does."""
    with FakeOutscraper() as outscraper:
        outscraper.answers_at_once = True
        if not folder.exists():
            places = [{"place_id": f"p{n}", "groups": ["north"] * (n < FEW)} for n in range(place_count)]
            for place in places:
                add_half_answered(outscraper, place["place_id"])
            run(write_home(folder, places, outscraper, monthly_budget_usd=10_000, preset="dental"))
    firsts = dict(query(folder, "SELECT place_id, MIN(review_id) FROM parsed_reviews GROUP BY 1"))
    for place_id in (f"p{n}" for n in range(0, place_count, 10)):
        cli(folder, "case", "open", place_id, "--report", firsts[place_id], "--reason", "spam")
    shutil.rmtree(folder / "data" / "cache")  # So that all that is kept was left by the round.
    run(folder, "--offline")
    return folder


def add_half_answered(outscraper: FakeOutscraper, place_id: str, newest: datetime | None = None) -> None:
    for number, review in enumerate(outscraper.add_place(place_id, REVIEWS, newest)[::2]):
        review["owner_answer"] = ANSWERS[number % len(ANSWERS)].format(review["author_title"])
        review["owner_answer_timestamp"] = review["review_timestamp"] + 600


def run(folder: Path, *options: str) -> None:
    output, _ = (process := start_cli(folder, "run", *options)).communicate()
    assert process.returncode == 0, output


def requests_to(app: App, folder: Path) -> Iterator[tuple[str, Callable[[], Request]]]:
    """Each with what makes it ready, which is not timed."""
    for name, path in PAGES.items():
        yield name, partial(partial, app.get, path)
    sql = "SELECT review_id FROM reviews_local WHERE place_id = 'p1' AND owner_answer IS NULL ORDER BY 1"
    review_ids, numbers, case_paths = (row[0] for row in query(folder, sql)), count(), []

    def post(path: str, **fields: str) -> Request:
        return partial(app.post, path, {"place": "p1", **fields})

    def edit(path: str, field: str) -> Request:
        return partial(form_in(app, path).send, **{field: str(10_000 + next(numbers))})

    def open_case() -> Response:
        page = post("/cases/new", kind="report", review=next(review_ids), reason="spam")()
        case_paths.append(page.url.removeprefix(app.url))
        return page

    def after(action: Callable[[], Request], path: str) -> Request:
        action()()
        return partial(app.get, path)

    def dismissal() -> Request:
        return post("/inbox/dismiss", review=next(review_ids))

    yield "dismissing a review", dismissal
    yield "the overview after that", partial(after, dismissal, PAGES["the overview"])
    yield "clearing a reply", lambda: form_in(app, "/inbox/privacy", "/inbox/clear").send
    yield "checking a reply", partial(post, "/inbox/check", reply="Thank you for your visit.")
    yield "opening a case", lambda: open_case
    yield "a case", lambda: partial(app.get, case_paths[0])
    yield "a note on a case", lambda: post(case_paths[0], note=f"Called, {next(numbers)}")
    yield "a case's evidence", lambda: partial(app.get, f"{case_paths[0]}/packet.zip")
    yield "renaming a place", partial(edit, "/settings/places/p1", "name")
    yield "removing a place", partial(after_post, app, "/settings/places/p2/restore", "/settings/places/p2/remove")
    yield "saving a group", lambda: form_in(app, "/settings/groups/north").send
    yield "saving the cap", partial(edit, "/settings/general", "monthly_budget_usd")
    yield "adding a keyword", partial(edit, "/settings/keywords/row", "keyword")


def after_post(app: App, first: str, then: str) -> Request:
    app.post(first).raise_for_status()
    return partial(app.post, then)


def seconds(request: Request) -> float:
    start = time.process_time()
    request().raise_for_status()
    return time.process_time() - start


def measure(built: Path, folder: Path, repeats: int) -> dict[str, list[float]]:
    shutil.copytree(built, folder)  # The actions change it.
    with served(folder) as app:
        app.site.jobs.stop()
        return {name: [seconds(ready()) for _ in range(1 + repeats)] for name, ready in requests_to(app, folder)}


def compare(few_home: Path, many_home: Path, scratch: Path) -> None:
    measure(few_home, scratch / "warm-up", 0)
    few, many = measure(few_home, scratch / "few", REPEATS), measure(many_home, scratch / "many", REPEATS)
    print(f"{f'Milliseconds at {FEW} and {MANY} places':<34}{'first':>12}{'':>7}{'again':>12}")
    for name in few:
        pairs = (few[name][0], many[name][0]), (median(few[name][1:]), median(many[name][1:]))
        cells = "".join(f"{1000 * small:>6.0f}{1000 * large:>6.0f}{large / small:>6.1f}×" for small, large in pairs)
        print(f"{name:<34}{cells}{'  missed' * any(large > TARGET * small for small, large in pairs)}")


def main() -> None:
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(sys.argv[1] if sys.argv[1:] else temporary)
        compare(build(root / str(FEW), FEW), build(root / str(MANY), MANY), Path(temporary))


if __name__ == "__main__":
    main()
