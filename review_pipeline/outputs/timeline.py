"""A case's history, in the owner's words."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from review_pipeline.outputs.formats import counted
from review_pipeline.queries.google import google
from review_pipeline.queries.team import Team
from review_pipeline.reviews.cases.models import Case, Kind, Stage, Step

_MOVES = {
    Stage.SENT: "Sent to Google",
    Stage.APPEALED: "Appealed",
    Stage.LOST: "Google said no",
    Stage.WON: "Recorded as won",
    Stage.DROPPED: "Dropped",
}


@dataclass(frozen=True)
class Moment:
    at: datetime
    text: str
    note: str | None = None
    by: str = ""  # As the reader calls them. Empty for what a check found, and in a home of one person.


def timeline(case: Case, team: Team) -> list[Moment]:
    """What happened in a case, oldest first. The remark that a step can have is for readers of the whole home."""

    def name(actor: str) -> str:
        return team.name(actor) if actor and team.is_shared else ""

    result = "on Google" if case.kind is Kind.RESTORE else "gone"
    wins = Counter(item.won_at for item in case.items if item.won_pull_id)
    moments = [Moment(case.opened_at, "Case opened.", by=name(case.opened_by))]
    for step in case.steps:
        text, note = (
            " ".join(_sentences(case, step, name(step.undone_by))),
            step.note if team.is_of_whole_home else None,
        )
        moments += [Moment(step.at, text, note, name(step.by))] if text or note else []
    moments += (Moment(at, f"A check found {counted(count, 'review')} {result}.") for at, count in wins.items() if at)
    return sorted(moments, key=lambda moment: moment.at)


def _sentences(case: Case, step: Step, undone_by: str) -> Iterator[str]:
    if step.stage:
        part = f", for {len(step.positions):,} of {len(case.items):,}" if len(step.positions) < len(case.items) else ""
        undone = f" (taken back by {undone_by})" if undone_by else " (taken back)" * step.is_undone
        yield f"{_MOVES[step.stage]}{part}{undone}."
    if step.is_chase:
        yield "Asked Google again."
    if step.google_case_number:
        yield f"Google’s case number is {step.google_case_number}."
    if reason := google().reasons.get(step.reason or ""):
        yield f"The reason is now: {reason.label}."
