"""The manual's fenced examples, as a reader copies them."""

import re
import shlex
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def examples(language, holding="", page="*.md"):
    """Those of the language that hold the text. Finding none is an error, so that a test cannot pass on nothing."""
    text = "\n".join(path.read_text("utf-8") for path in sorted(DOCS.glob(page)))
    found = [block for block in re.findall(rf"(?ms)^```{language}\n(.*?)^```", text) if holding in block]
    assert found, f"docs/{page} has no {language} example with {holding!r}"
    return found


def example(language, holding="", page="*.md"):
    (block,) = examples(language, holding, page)
    return block


def commands(block):
    """The arguments of each `review-pipeline` command in a shell example that has no other."""
    before, *parts = re.split(r"(?m)^review-pipeline ", block)
    assert not before
    return [shlex.split(part, comments=True) for part in parts]
