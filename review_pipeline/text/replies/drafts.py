"""The drafts for a review: the owner's templates that fit it, then the built-in wording, filled in."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

from review_pipeline.common.errors import UserError
from review_pipeline.config.contact import Contact
from review_pipeline.config.home import Home
from review_pipeline.config.presets import Preset
from review_pipeline.text.reader import TextReader
from review_pipeline.text.replies.checking import check_reply
from review_pipeline.text.replies.privacy import is_private
from review_pipeline.text.replies.subject import Subject
from review_pipeline.text.replies.templates import KIND_WORDS, PLACEHOLDER, Template, is_retired, own_templates
from review_pipeline.text.replies.wording import built_in, wordings

_FIRST_NAME = re.compile(r"[^\W\d_]{2,20}(?:[-'’][^\W\d_]+)?")
_NO_NAMES = {"the", "mr", "mrs", "ms", "miss", "dr", "google", "anonymous", "local", "reviewer", "user", "un", "una"}
_NAME_SLOT = re.compile(r"(?:^|(?<=[.!?] ))\{name\}[,!:]?\s*(\w)|,? *\{name\}", re.MULTILINE)
# Greetings that cannot stand without a name, by the one that can.
_GREETINGS = {
    "Hello": "dear(?:est)?",
    "Hola": r"(?:estimad|querid)[oa](?:/a|\(a\))?",
    "Bonjour": r"ch[eè]re?(?:\(e\))?",
    "Guten Tag": r"(?:liebe|sehr geehrte)(?:/?r|\(r\))?",
}
_EXAMPLE = Contact(phone="555 0100", email="office@example.com")
_TURNS_TRIED = 12


@dataclass(frozen=True)
class Business:
    """Who replies."""

    name: str
    contact: Contact
    language: str = "en"  # That of most of its reviews. It serves where a review's own is unknown or has no wording.


@dataclass(frozen=True)
class Draft:
    name: str  # The template's.
    text: str
    language: str


class Drafter:
    """Drafts for the places of one preset, by default the home's. `of` gives a place's drafter."""

    def __init__(self, home: Home, reader: TextReader, preset: Preset | None = None) -> None:
        self._home, self._reader, self._preset = home, reader, preset or home.settings.preset
        self._is_private, self._others = is_private(self._preset), dict[Preset, Drafter]()
        self.problem: str | None = None  # A broken file stops only the owner's own templates.
        try:
            self._templates = [each for each in own_templates(home) if not is_retired(each)]
        except UserError as error:
            self._templates, self.problem = [], str(error)

    def of(self, place_id: str) -> "Drafter":
        if (preset := self._home.settings.preset_of(place_id)) != self._preset and preset not in self._others:
            self._others[preset] = Drafter(self._home, self._reader, preset)
        return self._others.get(preset, self)

    @cached_property
    def _own(self) -> list[Template]:
        meant = (each for each in self._templates if each.preset in (None, self._preset))
        return [each for each in meant if not (self._is_private and privacy_fault(self._reader, each.reply))]

    def drafts(self, subject: Subject, business: Business, turn: int = 0, recent: Collection[str] = ()) -> list[Draft]:
        """The drafts to choose from, the best first. Equals take turns by `turn`, and those in `recent` are avoided."""
        name, contact = _first_name(subject.author), business.contact
        known = {*wordings(), *(each.language for each in self._own)}
        wanted = next(each for each in (subject.language, business.language, "en") if each in known)
        language = next(each for each in (wanted, business.language, "en") if each in wordings())

        def worded(label: str, about: Subject, first_turn: int) -> Draft:
            templates = (built_in(about, language, contact, first_turn + n) for n in range(_TURNS_TRIED))
            texts = [fill(each, "" if self._is_private else name, business) for each in templates]
            return Draft(label, next((each for each in texts if each not in recent), texts[0]), language)

        def rank(position: int) -> tuple[object, ...]:
            template = own[position]
            aim = min((n for n, topic in enumerate(subject.topics) if topic in template.topics), default=1000)
            return template.language != wanted, aim, filled[position].text in recent, (position + turn) % len(own)

        own = [each for each in self._own if _fits(each, subject) and not _lacking(each.reply, contact)]
        filled = [Draft(each.name, fill(each.reply, name, business), each.language) for each in own]
        order = sorted(range(len(own)), key=rank)
        leading = [n for n in order if own[n].language in (wanted, language) and _may_lead(own[n], subject)]
        found = [
            *(filled[n] for n in leading),
            worded("Suggested", subject, turn),
            worded("Another wording", subject, turn + 1),
            worded("Naming the subject", replace(subject, may_name=True), turn),
            worded("Naming no subject", replace(subject, may_name=False), turn),
            *(filled[n] for n in order if n not in leading),
        ]
        return [each for n, each in enumerate(found) if each.text not in (earlier.text for earlier in found[:n])]

    def missing(self, subject: Subject, contact: Contact) -> list[str]:
        """The fields of `contact` that the review's draft would use, were they given."""
        ways = [] if subject.is_happy else ["email"] if subject.is_about_phone else ["phone"] * (not contact.email)
        asked = [name for each in self._own if _fits(each, subject) for name in _lacking(each.reply, contact)]
        return [name for name in dict.fromkeys([*ways, *asked, "signature"]) if not getattr(contact, name)]


def _lacking(reply: str, contact: Contact) -> list[str]:
    """The ways to get in touch that a template names and the business has not given."""
    return [name for name in ("phone", "email") if name in _slots(reply) and not getattr(contact, name)]


def privacy_fault(reader: TextReader, template_reply: str) -> str | None:
    """Why a template is unsafe where reviewers are patients, or None if it is safe."""
    example = fill(template_reply, "Alex", Business("our office", _EXAMPLE))
    return next(iter(check_reply(reader, example).warnings), None)


def fill(reply: str, name: str, business: Business) -> str:
    """Fills in a template. One of a single line is signed; a longer one is signed only where it says {signature}."""
    text, contact = PLACEHOLDER.sub(lambda slot: f"{{{slot[1].lower()}}}", reply), business.contact
    if contact.signature and "\n" not in text and "{signature}" not in text and not text.endswith(contact.signature):
        text += "\n\n{signature}"
    if not name:
        for greeting, pattern in _GREETINGS.items():
            text = re.sub(rf"(?im)^{pattern} +\{{name\}}", greeting, text)
        text = _NAME_SLOT.sub(lambda slot: (slot[1] or "").upper(), text)
    if business.name.endswith((".", "!")):
        text = text.replace("{business}.", "{business}")
    values = contact.model_dump() | {"name": name, "business": business.name}
    return PLACEHOLDER.sub(lambda slot: values[slot[1]] or business.name, text)


def _fits(template: Template, subject: Subject) -> bool:
    """A review with a complaint counts as having few stars, whatever it has, so that thanks do not fit it.

    A template that is aimed at the review's kind, or at one of its problems, fits by the true stars too.
    """
    if template.topics and {*template.topics}.isdisjoint(subject.topics):
        return False
    most = {"grave": 1, "burst": 1, "complaint": 2, "mixed": 3}.get(subject.kind, 5)
    as_stars = subject.stars if subject.stars == 3 and subject.kind == "complaint" else min(subject.stars, most)
    return as_stars in template.stars or (_is_aimed(template, subject) and subject.stars in template.stars)


def _is_aimed(template: Template, subject: Subject) -> bool:
    """An aspect such as "staff" does not count, since it is praised as well as criticised."""
    return not {*template.topics}.isdisjoint([subject.kind, *subject.problems])


def _may_lead(template: Template, subject: Subject) -> bool:
    """Whether a template that fits may be the first draft. Where a stock phrase could do harm, it must be aimed."""
    if _is_aimed(template, subject):
        return True
    if subject.kind in ("grave", "burst") or (subject.tone == "serious" and template.topics):
        return False
    if subject.kind == "praise" and subject.tone == "unsure":  # Unread, or in doubt, so it may be a complaint.
        return False
    slots = _slots(template.reply)
    if subject.is_about_phone and "phone" in slots and "email" not in slots:
        return False
    return KIND_WORDS not in template.topics  # It may be sarcasm.


def _slots(reply: str) -> set[str]:
    return {name.lower() for name in PLACEHOLDER.findall(reply)}


def _first_name(author: str | None) -> str:
    first = next(iter((author or "").split()), "")
    if not _FIRST_NAME.fullmatch(first) or first.lower() in _NO_NAMES:
        return ""
    return first.capitalize() if first.islower() or (first.isupper() and len(first) > 2) else first
