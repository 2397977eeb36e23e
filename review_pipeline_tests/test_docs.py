import re
import shlex
import tomllib
from functools import cache
from pathlib import Path

import click
import pytest

from review_pipeline.cli.main import main
from review_pipeline.config.settings import ENV_PREFIX, Settings
from scripts import data_dictionary

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.glob("*.md"))]
FENCED = re.compile(r"^ *```.*?^ *```", re.DOTALL | re.MULTILINE)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())


@cache
def read(path):
    return path.read_text(encoding="utf-8")


def sources(*folders):
    kinds = {".py", ".html", ".js", ".toml", ".yaml", ".yml", ".service", ""}
    paths = (path for folder in folders for path in (ROOT / folder).rglob("[!.]*"))
    return [path for path in paths if path.is_file() and path.suffix in kinds]


def links(page):
    """To files of the project, as (path, anchor)."""
    found = re.findall(r'(?:\]\(|src=")(?!https?:)([^)"#]*)#?([^)"]*)', FENCED.sub("", read(page)))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.+)", FENCED.sub("", read(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def broken(targets):
    return [(path, anchor) for path, anchor in targets if not path.exists() or (anchor and anchor not in anchors(path))]


def test_the_data_dictionary_is_current():
    assert read(DOCS / "tables.md") == data_dictionary.render()


def test_the_packages_version_is_the_changelogs_newest_release():
    newest = re.findall(r"^## (.+)", read(ROOT / "CHANGELOG.md"), re.MULTILINE)[0]
    assert tomllib.loads(read(ROOT / "pyproject.toml"))["project"]["version"] == newest


def test_the_manual_stays_short_enough_to_read():
    """If this fails, make room: say each fact once, and move reasoning beside its code."""
    words = {page: len(read(page).split()) for page in PAGES if page.name not in ("CHANGELOG.md", "tables.md")}
    assert sum(words.values()) <= 22_000, words


def test_every_command_setting_and_variable_is_documented():
    page = read(DOCS / "commands.md")
    names = [*main.commands, *(field.alias or name for name, field in Settings.model_fields.items())]
    assert [name for name in names if not re.search(rf"(`|^\[\[){name}\b", page, re.MULTILINE)] == []
    code = "".join(map(read, sources("review_pipeline")))
    variables = set(re.findall(r"(?:\{ENV_PREFIX\}|REVIEW_PIPELINE_)([A-Z_]*[A-Z])", code))
    variables -= {name.upper() for name in Settings.model_fields}
    assert variables and [name for name in variables if ENV_PREFIX + name not in page] == []


@each_page
def test_links_anchors_and_images_lead_somewhere(page):
    assert broken(links(page)) == []


def test_the_index_lists_every_page_and_every_image_is_shown():
    assert DOCS / "README.md" in dict(links(ROOT / "README.md"))
    assert set(DOCS.glob("*.md")) - set(dict(links(DOCS / "README.md"))) == {DOCS / "README.md"}
    assert set((DOCS / "images").iterdir()) - {path for page in PAGES for path, _ in links(page)} == set()


def test_the_pages_that_messages_and_deployment_files_name_exist():
    code = "\n".join(map(read, sources("review_pipeline", "deploy", "scripts", "benchmarks", ".github", ".ci")))
    named = re.findall(r"(?<![\w/])(docs/[\w-]+\.md)#?([\w-]*)", code)
    assert named and broken((ROOT / path, anchor) for path, anchor in named) == []


@each_page
def test_examples_use_commands_and_options_that_exist(page):
    for block in FENCED.findall(read(page)):
        for line in re.findall(r"""(?:^|\$ |bin/|')review-pipeline ((?:"[^"]*"|[^\n'|>"])+)""", block, re.MULTILINE):
            command, words = main, shlex.split(line, comments=True)
            while isinstance(command, click.Group):
                command = command.commands[words.pop(0)]
            options = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
            assert {word for word in words if word.startswith("--")} <= options, line


def test_what_the_owners_guide_says_to_press_or_look_for_is_in_the_app():
    guide = " ".join(read(DOCS / "owners-guide.md").split())
    labels = set(re.findall(r"(?:[Pp]ress|[Uu]nder|\bor|\|) \*\*(\w[^*.]*)\*\*", guide))
    app = "".join(map(read, sources("review_pipeline/app", "review_pipeline/outputs"))).replace("{{ site }}", "Google")
    assert len(labels) > 20
    assert [label for label in labels if not re.search(rf'[">]{re.escape(label)}["<,]', app)] == []
