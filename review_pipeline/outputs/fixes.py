"""The one thing to fix, and what came of a fix, in an owner's words."""

from collections.abc import Collection, Mapping
from datetime import date

from review_pipeline.outputs.formats import counted, day
from review_pipeline.queries.advice import Advice, Recommendation, Tally
from review_pipeline.queries.fixes import Fix
from review_pipeline.queries.places import ReportPlace
from review_pipeline.reviews.fixes import MIN_WEEKS, Pace, Verdict, chance_of_so_few

_VERDICTS: Mapping[Verdict, str] = {
    "better": "Clearly fewer complaints",
    "back": "Still coming up",
    "too_early": "Too early to tell",
    "unclear": "Not clear",
    "too_few": "Too little to compare",
}
_REASONS: Mapping[Verdict, str] = {
    "better": "That is too large a fall to put down to chance.",
    "back": "Recent reviews make this complaint about as often as before, or more.",
    "too_few": "Too few earlier reviews made this complaint for a fall to show.",
}
_REASONS_OF_ASKING: Mapping[Verdict, str] = {
    "better": "That is too large a rise to put down to chance, though a busy season can bring one too.",
    "too_early": f"It takes {MIN_WEEKS} weeks of checks to tell.",
    "unclear": "There is no rise beyond what chance could bring.",
    "too_few": f"A comparison needs every review of at least {MIN_WEEKS} weeks before you began.",
}
_PROMISING, _CLEAR = 0.1, 0.025  # How unlikely a difference must be by chance.
_FEW_REVIEWS = 20
COMPETITORS_NAMED = 3


def in_order(advice: Collection[Advice], today: date) -> list[tuple[ReportPlace, Fix | Recommendation]]:
    """Several places' recent fixes, the newest first, and then their recommendations, the costliest first."""
    fixes = [(each.place, fix) for each in advice for fix in each.fixes if fix.is_news_on(today)]
    recommended = [(each.place, each.recommendation) for each in advice if each.recommendation]
    return [
        *sorted(fixes, key=lambda pair: today - pair[1].fixed_on),
        *sorted(recommended, key=lambda pair: -pair[1].stars_lost),
    ]


def verdict(fix: Fix) -> str:
    return "Clearly more reviews" if fix.is_asking and fix.verdict == "better" else _VERDICTS[fix.verdict]


def reason(fix: Fix) -> str:
    """What the verdict means, beyond the counts."""
    if fix.is_asking:
        return _REASONS_OF_ASKING[fix.verdict]
    before, since = fix.before, fix.since
    if fix.verdict in _REASONS:
        return _REASONS[fix.verdict]
    if not since.written:
        return "No written review has come since."
    chance = chance_of_so_few(len(before.complaints), len(before.written), len(since.complaints), len(since.written))
    if chance <= _PROMISING:
        return "It looks better so far, but that could still be chance."
    return "It takes more reviews." if fix.verdict == "too_early" else "Any difference could be chance."


def pace(of: Pace) -> str:
    """What follows a count of reviews, such as "in 26 weeks (4.1 a month)"."""
    if of.per_month is None:
        return f"in {counted(of.days, 'day')}"
    return f"in {round(of.days / 7):,} weeks ({of.per_month:.1f} a month)"


def before_and_since(fix: Fix) -> str:
    if fix.is_asking:
        sides = zip(("Before", "Since"), fix.paces, strict=True)
        return " ".join(
            f"{when}: {counted(of.reviews, 'review')} {pace(of)}." if of.days else f"{when}: no data."
            for when, of in sides
        )
    before, since = fix.before, fix.since
    text = f"Complaints: {len(before.complaints):,} of {counted(len(before.written), 'written review')} before"
    text += f", {len(since.complaints):,} of {len(since.written):,} since." if since.written else "."
    if since.praise:
        text += f" Praise (“{fix.praise_label}”): {len(before.praise):,} before, {len(since.praise):,} since."
    return text


def result(fix: Fix) -> str:
    """A fix in a few sentences, to follow its complaint's name."""
    changed = f"Changed on {day(fix.fixed_on)}: “{fix.description}”"
    return f"{verdict(fix)}. {before_and_since(fix)} {reason(fix)} {changed}"


def lately(of: Advice | Recommendation) -> str:
    return f"the six months to {day(of.until)}" if of.until else "the last six months"


def cost(found: Recommendation) -> str:
    reviews = counted(len(found.quotes), "unhappy review")
    return f"{reviews} in {lately(found)}, {counted(found.stars_lost, 'star')} lost."


def at_competitors(found: Recommendation) -> str:
    sentences = []
    for each in found.competitors[:COMPETITORS_NAMED]:
        praise = f", and praise for the opposite in {each.praise_count:,}" if each.praise_count else ""
        count = f"{each.complaint_count:,}" if each.complaint_count else "none"
        written = counted(each.written_count, "written review")
        sentences.append(f"Your competitor {each.name} has this complaint in {count} of {written}{praise}.")
    return " ".join(sentences)


def beside(here: Tally, rival: Tally) -> str:
    """How a competitor does on the problem. It gives no figures, since each one on a page must lead to its reviews."""
    ours, theirs = ((each.complaint_count, max(each.written_count, each.complaint_count)) for each in (here, rival))
    praise = ", and is praised for the opposite" * (rival.praise_count > rival.complaint_count)
    if not rival.complaint_count:
        return f"has no such complaint in its {'few ' * (rival.written_count < _FEW_REVIEWS)}recent reviews{praise}"
    if chance_of_so_few(*ours, *theirs) <= _CLEAR:
        return f"hears it less often{praise}"
    return "hears it more often" if chance_of_so_few(*theirs, *ours) <= _CLEAR else f"hears it too{praise}"


def nothing_to_fix(advice: Advice) -> str:
    which = "other problem" if any(not fix.is_asking for fix in advice.fixes) else "problem"
    return f"No {which} was found in three or more unhappy reviews of {lately(advice)}."
