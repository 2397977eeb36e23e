"""The privacy check with the built-in model: of a reply that is being written, and of those already at Google."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from pydantic import TypeAdapter

from review_pipeline.common.errors import ScorerUnavailable
from review_pipeline.text.reader import CachedTask, TextReader
from review_pipeline.text.replies.privacy import Disclosure, find_disclosures
from review_pipeline.text.replies.second_opinion import are_personal, check_closely, method, sentences_of, with_verdicts

MOST_CHARACTERS = 20_000  # Several times what Google takes.
_VERDICTS: CachedTask[str, bool] = CachedTask(
    "replies",
    "Checking replies for privacy",
    TypeAdapter(bool),
    lambda scorer, sentences: are_personal(sentences, scorer.meanings),
    method(),
)


class PublicReply(NamedTuple):
    text: str
    business: str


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
        shortfall = "Only telltale words were looked for, since the built-in model cannot be loaded."
        return Checked(find_disclosures(reply, business), shortfall)


def store_verdicts(reader: TextReader, replies: Collection[PublicReply]) -> str | None:
    """Has the model judge each sentence that has no stored verdict. Returns why it could not, if so."""
    return reader.complete(_VERDICTS, _sentences(replies)).error


def verdicts_key(reader: TextReader) -> str | None:
    """The key of the stored verdicts, which changes whenever a sentence could get another."""
    return reader.cache_key(_VERDICTS)


def check_public(reader: TextReader, replies: Collection[PublicReply]) -> dict[PublicReply, Checked]:
    """Checks published replies with the stored verdicts, so it loads no model and writes nothing."""
    verdicts = reader.recall(_VERDICTS, _sentences(replies))

    def shortfall(reply: PublicReply) -> str | None:
        is_read = all(sentence in verdicts for sentence in sentences_of(*reply).values())
        return None if is_read else "The built-in model has not read it."

    return {reply: Checked(with_verdicts(*reply, verdicts), shortfall(reply)) for reply in replies}


def _sentences(replies: Collection[PublicReply]) -> list[str]:
    return list(dict.fromkeys(sentence for reply in replies for sentence in sentences_of(*reply).values()))
