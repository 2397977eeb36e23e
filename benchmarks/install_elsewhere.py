"""Installs the committed project outside the checkout, from a wheel and from a git URL, and uses it as an owner would.

python -m benchmarks.install_elsewhere [--source wheel|git] PYTHON...      (such as python3.11 python3.14)

No pins are given, so each library is the newest that a user would get.
"""

import argparse
import csv
import html
import json
import os
import subprocess
import sys
import tempfile
import tomllib
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import urljoin, urlsplit

import requests
from mcp import StdioServerParameters

from benchmarks import USERS_VARIABLES
from review_pipeline.config.home import Home
from review_pipeline.demo.practice import demo_pulls
from review_pipeline_tests.app.filling import form_in, soup
from review_pipeline_tests.assistants.asking import EVERY_TOOL, connected
from review_pipeline_tests.support import daemon
from review_pipeline_tests.support.fake_outscraper import make_reviews
from review_pipeline_tests.support.homes import write_answer

ROOT = Path(__file__).parents[1]
WITHOUT_CHECKOUT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
MOST_PAGES = 80


class App:
    """A browser's session with the running app."""

    def __init__(self, link):
        self.url = urljoin(link, "/").rstrip("/")
        self.session = requests.Session()
        self.session.headers["Origin"] = self.url
        self.session.get(link, timeout=120).raise_for_status()

    def get(self, path):
        response = self.session.get(self.url + path, timeout=120)
        response.raise_for_status()
        return response

    def follow_links(self):
        """The kind of each page, style sheet and script of the app, by path, nearest first, and all the pages' text."""
        kinds, shown, waiting = {}, "", ["/"]
        while waiting and len(kinds) < MOST_PAGES:
            if (path := urlsplit(link := waiting.pop(0)).path) in kinds:
                continue
            response = self.get(link)
            assert response.content, f"{link} is empty"
            kinds[path] = response.headers["Content-Type"].partition(";")[0]
            if kinds[path] != "text/html":
                continue
            shown += (page := soup(response)).text
            for each in page.select("[href], [src]"):
                address = urljoin(response.url, each.get("href") or each.get("src") or "")
                if address.startswith(f"{self.url}/"):
                    waiting.append(address.removeprefix(self.url))
        return kinds, shown


def uv(*arguments, folder):
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *arguments], cwd=folder, env=USERS_VARIABLES, check=True)


def committed(*arguments):
    return subprocess.run(["git", *arguments], cwd=ROOT, check=True, capture_output=True, text=True).stdout.splitlines()


def install(python, source, folder):
    """The megabytes that it takes."""
    requirement = f"git+{ROOT.as_uri()}@{committed('rev-parse', 'HEAD')[0]}"
    if source == "wheel":
        committed("clone", "--quiet", ROOT, folder / "clone")
        uv("build", "--out-dir=dist", "clone", folder=folder)
        (requirement,) = (folder / "dist").glob("*.whl")
    uv("venv", f"--python={python}", "--no-python-downloads", "env", folder=folder)
    uv("pip", "install", "--python=env", requirement, folder=folder)
    (packages,) = folder.glob("env/lib/*/site-packages")
    files = committed("ls-tree", "-r", "--name-only", "HEAD", "review_pipeline")
    assert not (lacking := [name for name in files if not (packages / name).exists()]), lacking
    return sum(file.stat().st_size for file in packages.rglob("*") if file.is_file()) / 1e6


def run(program, home, *arguments):
    return subprocess.check_output([program, *arguments], cwd=home, env=WITHOUT_CHECKOUT, text=True)


def rows(program, home, query):
    return list(csv.reader(run(program, home, "sql", query).splitlines()))[1:]


def check_version(program, home):
    version = tomllib.loads("\n".join(committed("show", "HEAD:pyproject.toml")))["project"]["version"]
    assert run(program, home, "--version").split()[-1] == version
    return version


def check_demo(program, home):
    """Every invented review is in the tables, and the report and the dbt sources are of those."""
    run(program, home, "demo")
    calendar = Home(demo := home / "demo").settings.calendar
    told_until = datetime.fromtimestamp(int(next(demo.glob("data/archive/demo/*")).name), UTC)
    answers = (json.loads(pull.body)["data"][0] for pull in demo_pulls(told_until, calendar))
    invented = {review["review_id"] for answer in answers for review in answer["reviews_data"]}
    stored = rows(program, demo, "select review_id, place_name from reviews_local")
    assert sorted(review_id for review_id, _ in stored) == sorted(invented)
    report = html.unescape((demo / "reports/index.html").read_text(encoding="utf-8"))
    assert all(name in report for _, name in stored)
    assert (demo / "data/parquet").resolve().as_posix() in run(program, demo, "dbt-sources")
    return len(stored)


def check_import(program, home):
    """Returns the file's reviews, once the tables hold each as it was written."""
    reviews = make_reviews("A", 12, datetime.now(UTC) - timedelta(days=1))
    assert "12 reviews: 8 scored" in run(program, home, "import", write_answer(home / "export.json", "A", reviews))
    stored = rows(program, home, "select review_id, review_rating, review_text from reviews_local")
    assert sorted(stored) == sorted([r["review_id"], str(r["review_rating"]), r["review_text"] or ""] for r in reviews)
    return reviews


def check_mcp(program, home, review_count):
    """Asks the demo through the SDK's own client."""
    with connected(StdioServerParameters(command=str(program), args=["mcp"], cwd=home, env=WITHOUT_CHECKOUT)) as client:
        answers = client.ask_every_tool()
        assert {tool.name for tool in client.tools} == set(EVERY_TOOL)
        assert client.rows("SELECT count(*) FROM reviews_local") == [[review_count]]
    assert "wait" in json.dumps(answers["search_reviews"]["reviews"][0]).lower()


def check_ui(program, home, reviews):
    """Returns how many of the app's pages were opened."""
    options = {"cwd": home, "env": WITHOUT_CHECKOUT, "stdout": subprocess.PIPE, "text": True}
    port = daemon.free_port()
    command = [program, "ui", f"--port={port}", f"--app-port={daemon.free_port()}"]
    with daemon.stopped_afterwards(subprocess.Popen(command, start_new_session=True, **options)) as ui:
        line = ui.stdout.readline()
        assert line.startswith("Open the app at "), "ui did not start"
        app = App(line.split()[-1])
        kinds, shown = app.follow_links()
        assert {"text/css", "text/javascript"} <= set(kinds.values()) and "/settings/general" in kinds, kinds
        assert all(review["review_text"] in shown for review in reviews if review["review_text"])
        form_in(app, "/settings/keywords/row").send(keyword="valet parking").raise_for_status()
        assert "valet parking" in (home / "keywords.csv").read_text(encoding="utf-8")
        daemon.WebServer(port, home).wait_for_graph()
    return list(kinds.values()).count("text/html")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--source", choices=("wheel", "git"))
    parser.add_argument("pythons", nargs="*", default=[sys.executable])
    arguments = parser.parse_args()
    for python in arguments.pythons:
        for source in [arguments.source] if arguments.source else ("wheel", "git"):
            with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as home:
                megabytes = install(python, source, Path(folder))
                program, home = Path(folder, "env/bin/review-pipeline"), Path(home)
                pages = check_ui(program, home, check_import(program, home))
                version, review_count = check_version(program, home), check_demo(program, home)
                check_mcp(program, home / "demo", review_count)
            print(
                f"{python}, {version} from {source}: {megabytes:.0f} MB; the demo's {review_count} reviews, "
                f"mcp's {len(EVERY_TOOL)} tools, an import, and ui's {pages} pages and a form work"
            )


if __name__ == "__main__":
    main()
