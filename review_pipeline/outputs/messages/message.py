"""A message before it is set as an email or as text."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from review_pipeline.outputs.messages.items import Quoted

Tone = Literal["alarm", "warning", "plain"]


@dataclass(frozen=True)
class Entry:
    name: str = ""  # Of its place, where the message needs to say.
    line: str = ""
    quote: str = ""
    details: Sequence[str] = ()
    reviews: Sequence[Quoted] = ()
    step: str = ""  # What to do next,
    link: str = ""  # and where.
    tone: Tone | None = None  # Where it differs from its section's.
    app_links: Sequence[tuple[str, str]] = ()  # Labels and addresses. Each of `reviews` has its own.


@dataclass(frozen=True)
class Section:
    title: str
    entries: Sequence[Entry]  # The most pressing first, since the rest may be left to a count.
    tone: Tone = "plain"
    most: int = 10
    advice: str = ""
    is_compact: bool = False


@dataclass(frozen=True)
class Figure:
    label: str
    value: str
    note: str = ""


@dataclass(frozen=True)
class Message:
    title: str  # It holds no user's text.
    sections: Sequence[Section] = ()
    group: str | None = None
    heading: str = ""
    period: str = ""
    lead: str = ""
    figures: Sequence[Figure] = ()
    closing: Sequence[str] = ()
    report: Path | None = None
    report_note: str = ""  # Shown only where the report is attached.


@dataclass(frozen=True)
class Detail:
    """How much of a message is shown. What is left out is always counted."""

    quote_length: int = 400
    share: float = 1  # Of the `most` of a section that needs action,
    plain_share: float = 1  # and of any other's.
    has_links: bool = True

    def shown(self, section: Section) -> Sequence[Entry]:
        if section.tone == "plain":
            return section.entries[: round(section.most * self.plain_share)]
        return section.entries[: max(round(section.most * self.share), 1)]

    def rest(self, section: Section) -> str:
        shown = len(self.shown(section))
        more = len(section.entries) - shown
        return "" if not more else f"and {more:,} more; see the report" if shown else f"{more:,}; see the report"

    def cut(self, text: str | None) -> str:
        words = " ".join((text or "").replace("<br>", " ").split())
        if len(words) <= self.quote_length or not self.quote_length:
            return words if self.quote_length else ""
        start = words[: self.quote_length]
        return (start.rpartition(" ")[0] if " " in start[-20:] else start) + "…"
