"""One thing to tell, under the heading where it belongs."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from review_pipeline.outputs.todo import Task
from review_pipeline.reviews.alarms.models import Alarm
from review_pipeline.reviews.sites import GOOGLE, site_name

OPEN, ALARMS, LOW, NEW = "Still open", "Alarms", "One or two stars", "New reviews"
GONE, BACK, MERGED = "No longer shown on Google", "Shown again", "Merged listings"
DOWN = "Low-star reviews that came down"
EMPTIED, FAILED, BUDGET, UNWELL = "A listing shows no reviews", "Pulls that failed", "Budget reached", "Not up to date"
CASES, THEMES, NOTES = "Cases", "New themes", "Worth knowing"
FIXES = "What to fix, and whether it worked"
ROUND = "The week's round"  # No heading: a message that holds this item is the Friday message.
# The headings that a group gets. Under any other heading, an item goes to the operator alone.
FOR_GROUPS = frozenset({ALARMS, LOW, NEW, GONE, DOWN, BACK, EMPTIED, UNWELL, CASES, FIXES, THEMES})


@dataclass(frozen=True)
class Quoted:
    """A review as a message shows it."""

    review_id: str
    stars: int
    author: str | None
    text: str | None
    link: str | None
    is_edited: bool = False
    is_answered: bool = False
    needs_reply: bool = False
    site: str = GOOGLE
    draft: str = ""
    advice: str = ""  # To be read before the draft.
    app_link: str = ""

    @property
    def site_name(self) -> str:
        return site_name(self.site)


@dataclass(frozen=True)
class Item:
    keys: Sequence[str]  # The same in every rebuild. A review's news has one that survives a merge too.
    section: str
    place_id: str = ""  # Of a listing.
    line: str = ""
    quote: str = ""  # A reviewer's words within the line, which a bare message leaves out.
    review: Quoted | None = None
    alarm: Alarm | None = None
    task: Task | None = None
    path: str = ""  # Of its page in the app, unless it has a review, an alarm or a task to tell that.
    at: datetime | None = None  # When it was seen. None for what stands now, which each Friday message states.
    incident: str = ""  # A heading shared by the losses of one incident.
    is_quiet: bool = False  # It waits for the Friday message.
    is_once: bool = False  # It stands for long, but only one Friday message states it.
    is_urgent: bool = False  # It never waits, even under the daily watch.
    is_bare: bool = False

    def bare(self) -> "Item":
        """The item without links, and without anything that a reviewer wrote."""
        if not (self.review or self.alarm or self.quote):
            return self
        review = self.review and replace(self.review, author=None, text=None, link=None)
        return replace(self, quote="", review=review, is_bare=True)

    def is_among(self, keys: Container[str]) -> bool:
        """Whether these keys cover the item. An alarm has one for each review, and is new again once it has doubled."""
        known = sum(key in keys for key in self.keys)
        return 2 * known > len(self.keys) if self.alarm else known > 0
