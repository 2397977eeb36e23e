"""One thing that the owner did, as the archive holds it."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any


class ActionKind(StrEnum):
    CASE = "case"  # A case is opened.
    STEP = "step"  # Something happens in one.
    ENTRY = "entry"  # A review is entered from a screenshot.
    DISCARD = "discard"  # Such an entry is taken back.
    DISMISSAL = "dismissal"  # Reviews leave the inbox, or return to it.
    CLEARANCE = "clearance"  # A public reply leaves the privacy list, or returns to it.
    HANDLING = "handling"  # A case or a trouble leaves the list of what is open, or returns to it.
    DRAFT = "draft"  # A reply is typed, or what was typed is given up.
    PROBLEM = "problem"  # A problem of the owner's own is added, changed or removed.
    EXCLUSION = "exclusion"  # A review is marked as not about a theme, or that mark is taken back.
    FIX = "fix"  # A change that the owner made about a complaint is recorded, or taken back.
    REVIEW_LINK = "review_link"  # A place's review link is pasted from Google, or given up.
    PICK = "pick"  # A review is picked for the business's website, or unpicked.
    FEED = "feed"  # The picked reviews get a public address, or lose it.
    NOTE = "note"  # A remark for colleagues on a review, a case or an open item.
    ASSIGNMENT = "assignment"  # One of those is given to a person, or to nobody.
    CLASH = "clash"  # A text that was typed while another was saved is kept, until its author chooses between them.


# An action names who took it: a person who signed in, or one of these.
OWNER = "owner"  # Whoever used the home's own link.
COMMAND_LINE = "command line"


@dataclass(frozen=True)
class UserAction:
    action_id: str
    kind: ActionKind
    at: datetime
    facts: Mapping[str, Any]
    path: str = ""
    actor: str = OWNER
