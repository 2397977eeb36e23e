"""A message as plain text, in parts that a chat or push service takes whole."""

import re
from collections.abc import Callable, Iterator

from review_pipeline.outputs.formats import counted
from review_pipeline.outputs.messages.items import Quoted
from review_pipeline.outputs.messages.message import Detail, Entry, Message
from review_pipeline.outputs.pages import safe_url

MOST_PARTS = 4
_EVER_SHORTER = (
    Detail(240),
    Detail(160, plain_share=0.4),
    Detail(120, plain_share=0.1),
    Detail(100, share=0.5, plain_share=0),
    Detail(80, share=0.2, plain_share=0),
    Detail(60, share=0.1, plain_share=0, has_links=False),
    Detail(0, share=0, plain_share=0, has_links=False),
)
_MENTION = re.compile(r"(@|<(?=[@!#])|\](?=\())")
# A draft is copied, so its email address must stay whole.
_MENTION_IN_A_DRAFT = re.compile(r"((?<![a-zA-Z0-9])@|@(?![\w-]+\.\w)|<(?=[@!#])|\](?=\())")
_BAR_OF_A_LINK = re.compile(r"\|(?=[^<|]*>)")  # Mattermost makes <address|words> a link, whatever else it holds.
_MENTION_IN_A_LINK = re.compile(r"@(?![-\d])|[<>\]]")


def text_parts(message: Message, fits: Callable[[str, str], bool]) -> list[tuple[str, str]]:
    """Titles and bodies: the fullest wording that takes few parts, cut between entries."""
    for detail in _EVER_SHORTER:
        bodies = [""]
        for block in _blocks(message, detail):
            if bodies[-1] and not fits(f"{message.title} (9/9)", f"{bodies[-1]}\n{block}"):
                bodies.append("")
            bodies[-1] = f"{bodies[-1]}\n{block}".lstrip("\n")
        count = len(bodies)
        parts = [(message.title + f" ({n}/{count})" * (count > 1), body) for n, body in enumerate(bodies, start=1)]
        if count <= MOST_PARTS and all(fits(*part) for part in parts):
            return parts
    # A text message has room for no more than the title, which counts all that there is.
    where = _defused(f"Group: {message.group}. " if message.group else "")
    return [(message.title, f"{where} See the report.".strip())]


def _blocks(message: Message, detail: Detail) -> Iterator[str]:
    if message.group:
        yield f"Group: {_defused(message.group)}"
    if message.lead:
        yield _defused(f"{', '.join(filter(None, [message.heading, message.period]))}. {message.lead}".lstrip(". "))
    if message.figures:
        figures = (f"{each.label}: {each.value}{f' ({each.note})' if each.note else ''}" for each in message.figures)
        yield ". ".join(figures) + "."
    for section in message.sections:
        lines = [_entry(entry, detail) for entry in detail.shown(section)]
        lines += [f"- {rest}"] if (rest := detail.rest(section)) else []
        yield f"\n{section.title}\n{lines[0]}"
        yield from lines[1:]
        if section.advice and detail.has_links:
            yield section.advice
    if message.closing:
        yield "\n" + _defused(" ".join(message.closing))


def _entry(entry: Entry, detail: Detail) -> str:
    quote = f' "{words}"' if (words := detail.cut(entry.quote)) else ""
    lines = [_defused(entry.line + quote), *map(_defused, entry.details if detail.share else ())]
    for review in entry.reviews if detail.share or not entry.line else ():
        lines += _review(review, detail)
    lines += [_defused(entry.step) if detail.share else "", entry.link if detail.has_links else ""]
    lines += (f"{label}: {link}" for label, link in entry.app_links if detail.has_links)
    return "- " + (f"{_defused(entry.name)}: " if entry.name else "") + "\n  ".join(filter(None, lines))


def _review(review: Quoted, detail: Detail) -> Iterator[str]:
    author = review.author if detail.quote_length and review.author else "A reviewer"
    quote = f': "{words}"' if (words := detail.cut(review.text)) else ""
    yield _defused(f"{author[:80]}, {'edited to ' * review.is_edited}{counted(review.stars, 'star')}{quote}")
    if review.advice and detail.share:
        yield review.advice
    if review.draft and detail.share == 1:
        yield f"Draft: {_defused(review.draft, _MENTION_IN_A_DRAFT)}"
    if detail.has_links:
        yield _MENTION_IN_A_LINK.sub(lambda found: f"%{ord(found[0]):X}", safe_url(review.link))
        yield review.app_link and f"Open in the app: {review.app_link}"


def _defused(text: str, mention: re.Pattern[str] = _MENTION) -> str:
    """The text on one line, with a zero-width space wherever a chat service would see a mention or a link."""
    text = _BAR_OF_A_LINK.sub("\N{BROKEN BAR}", " ".join(text.split()))
    return mention.sub("\\1\N{ZERO WIDTH SPACE}", text)
