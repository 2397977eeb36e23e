import re
from pathlib import Path

import pytest

from review_pipeline.cli.main import main
from review_pipeline.settings import Settings
from scripts import data_dictionary

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def read(name):
    return (ROOT / name).read_text(encoding="utf-8")


def test_the_data_dictionary_is_current():
    assert read("docs/tables.md") == data_dictionary.render()


def test_every_command_and_setting_is_documented():
    page = read("docs/commands.md")
    assert [name for name in (*main.commands, *Settings.model_fields) if f"`{name}" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", read(page))
    assert [target for target in targets if not (page.parent / target).exists()] == []
    assert page.name == "README.md" or f"docs/{page.name}" in read("README.md")
