"""The manual's fenced examples, as a reader copies them."""

import re
import shlex
import textwrap
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def fenced(page="*.md"):
    """Each example's language and text, those inside a list included."""
    text = "\n".join(path.read_text("utf-8") for path in sorted(DOCS.glob(page)))
    blocks = re.findall(r"(?ms)^ *```(\w*)\n(.*?)^ *```", text)
    return [(language, textwrap.dedent(block)) for language, block in blocks]


def examples(language, holding="", page="*.md"):
    """Those of the language that hold the text. Finding none is an error, so that a test cannot pass on nothing."""
    found = [block for its_language, block in fenced(page) if its_language == language and holding in block]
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
