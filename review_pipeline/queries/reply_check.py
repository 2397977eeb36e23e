"""The privacy check of a reply that is being written."""

from collections.abc import Sequence
from typing import NamedTuple

from review_pipeline.errors import ScorerUnavailable
from review_pipeline.replies.privacy import Disclosure, find_disclosures
from review_pipeline.replies.second_opinion import check_closely
from review_pipeline.text.reader import TextReader

MOST_CHARACTERS = 20_000  # Several times what Google takes.


class Checked(NamedTuple):
    disclosures: Sequence[Disclosure]
    shortfall: str | None = None  # Why the check was less than it should be.

    @property
    def warnings(self) -> list[str]:
        return list(dict.fromkeys(f"“{each.words}” {each.why}." for each in self.disclosures))


def check_reply(reader: TextReader, reply: str, business: str = "") -> Checked:
    if len(reply) > MOST_CHARACTERS:
        return Checked((), f"It was not checked: it has more than {MOST_CHARACTERS:,} characters.")
    if not reader.is_scoring:
        return Checked(find_disclosures(reply, business))
    try:
        return Checked(check_closely(reply, business, reader.meanings))
    except ScorerUnavailable:
        shortfall = "Only telltale words were looked for, since the language model cannot be loaded."
        return Checked(find_disclosures(reply, business), shortfall)
