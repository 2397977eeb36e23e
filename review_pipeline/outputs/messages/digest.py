"""The digest's words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

GONE, BACK, LOW = "No longer shown on Google", "Shown again", "One or two stars"
FAILED, BUDGET = "Pulls that failed", "Budget reached"
EMPTIED, MERGED, UNWELL = "A listing shows no reviews", "Merged listings", "Not up to date"
_SECTIONS = (EMPTIED, GONE, BACK, LOW, MERGED, FAILED, BUDGET, UNWELL)
_LINES_A_SECTION = 10
_MENTION = re.compile(r"(@(?=everyone|here|channel)|<(?=[@!#])|\](?=\())")


@dataclass(frozen=True)
class Item:
    key: str  # The same in every rebuild.
    section: str
    line: str
    incident: str = ""  # A heading shared by the losses of one incident.
    lasting_key: str = ""  # Of a review's news: the same under any place id, so that it survives a merge.

    @property
    def keys(self) -> list[str]:
        return [key for key in (self.key, self.lasting_key) if key]


def compose(items: Sequence[Item], group: str | None = None) -> tuple[str, str]:
    """The title, which holds no user's text, and the body, as plain text."""
    headlines, blocks = [], [f"Group: {_defused(group)}"] if group else []
    for section in _SECTIONS:
        chosen = sorted((item for item in items if item.section == section), key=lambda item: item.incident)
        if chosen:
            headlines.append(f"{section.lower().replace('google', 'Google')} ({len(chosen)})")
        for incident, of_incident in groupby(chosen, key=lambda item: item.incident):
            lines = [f"- {_defused(item.line)}" for item in of_incident]
            more = len(lines) - _LINES_A_SECTION
            rest = [f"- and {more:,} more; see the report"] if more > 0 else []
            blocks.append("\n".join([f"{section}{incident}", *lines[:_LINES_A_SECTION], *rest]))
    if any(item.section == GONE for item in items):
        blocks.append("`review-pipeline evidence PLACE` writes a packet for Google's support.")
    return "Your reviews: " + ", ".join(headlines), "\n\n".join(blocks)


def _defused(text: str) -> str:
    """On one line, and with a zero-width space wherever a chat service would see a mention or a link."""
    return _MENTION.sub("\\1\N{ZERO WIDTH SPACE}", " ".join(text.split()))
