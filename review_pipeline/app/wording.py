"""The app's words for what the settings and the command line call otherwise."""

import re
from math import ceil

from markupsafe import Markup, escape

KINDS = {  # By preset, in the order offered.
    "dental": ("Dental practice", "With a privacy check on replies"),
    "medical": ("Medical practice", "With a privacy check on replies"),
    "restaurant": ("Restaurant or café", "Food, service, price and atmosphere"),
    "hotel": ("Hotel", "Rooms, location and staff"),
    "home_services": ("Home services", "Plumbers, electricians, movers"),
    "auto_services": ("Auto services", "Repair shops and dealers"),
    "general": ("Something else", "Staff, quality, price and waiting"),
}
_TYPE_WORDS = {
    "dental": r"dent|odont",
    "medical": r"doctor|clinic|medic|physi|surge|hospital\b|therap|chiro|pediatr|ologist|urgent care|optom",
    "hotel": r"hotel|motel|\binn\b|lodg|hostel|resort|bed & breakfast",
    "restaurant": r"restaurant|caf[eé]|\bbar\b|\bpub\b|coffee|bakery|pizz|diner|bistro|grill",
    "auto_services": r"\bauto|\bcar\b|\btire|mechanic\b",
    "home_services": r"plumb|electrician|hvac|roof|contractor|mover|moving|landscap|pest|handyman|locksmith",
}
_TASKS = {
    "Pulling places": "Fetching each place’s reviews",
    "Updating tables": "Sorting the reviews",
    "Scoring texts": "Reading how each review sounds",
    "Reading aspects": "Finding praise and complaints",
    "Labelling mentions": "Weighing keywords",
}
# Messages are written for the terminal.
_IN_THE_APP = {
    r"No Outscraper key is set\..*": "No Outscraper key is saved yet. Add it under Settings.",
    r"Check OUTSCRAPER_API_KEY\.": "Copy it again from your profile at outscraper.com.",
    r"OUTSCRAPER_API_KEY holds": "The key holds",
    r"Check the network and OUTSCRAPER_API_URL, then run again\.": "Check the network, then try again.",
    r"([Rr])aise monthly_budget_usd(?: in \S+\.toml)?": r"\1aise the monthly cap under Settings",
    r"[`“]review-pipeline evidence [\w-]+[`”] writes a packet for": "open a case, under Cases, to ask",
    r"run [`“]review-pipeline merge [\w-]+ [\w-]+[`”]\.": "press Merge on its page under Settings.",
    r"Check the id, which Google may have replaced\.": "If its listing moved, press Merge on its page under Settings.",
    r"First run [`“]review-pipeline add [\w-]+ --own[`”]": "First make that one your own too, under Edit",
    r"Undo that first, with `merge --undo`": "Undo that first",
    r"track the place with [`“]review-pipeline add[`”]": "add the place under Settings",
    r"[`“]review-pipeline run --offline[`”]": "Rebuild, under Activity,",
    r"Run [`“]review-pipeline run[`”]\.(?: To have it [^.]*\.)?": "Press Check now, under Activity.",
    r" Spent this month: .*": "",
    r"^(\S+ places?), (\S+ reviews?): \S+ scored, ": r"On record: \2 of \1, with ",
    r", and put a pattern that holds a comma in double quotes": "",
    r" \(ChIJ[\w-]+\):": ":",
    r"while [`“]review-pipeline ui[`”] or the hourly timer is running": "while the app is running",
    r", with 0 missing, 0 no longer shown": "",
    r"^(?:Error|Warning): ": "",
}


def in_the_app(message: str) -> str:
    for pattern, words in _IN_THE_APP.items():
        message = re.sub(pattern, words, message)
    return message


def prose(message: str) -> Markup:
    """With its `commands` set as code."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(in_the_app(message)))))


def task_name(task: str) -> str:
    return _TASKS.get(task, task)


def dollars(usd: float) -> str:
    return f"${max(usd, 0.01) if usd else 0:,.2f}"


def dollars_at_most(usd: float) -> str:
    return dollars(ceil(usd * 100 - 1e-6) / 100)


def likely_kind(googles_type: str) -> str:
    return next((kind for kind, words in _TYPE_WORDS.items() if re.search(words, googles_type.lower())), "general")


FILTERS = {each.__name__: each for each in (prose, task_name, dollars, dollars_at_most)}
