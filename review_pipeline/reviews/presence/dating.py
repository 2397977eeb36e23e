"""Pulls that were bought while the clock was wrong. Their sequence numbers still show the true order.

Such a pull is replayed at the time of the next correctly dated one, and covers only the time up to the previous one.
The archive keeps the date as it was stated.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from review_pipeline.reviews.models import Answer, Source

# Clocks that differ by less are not worth reporting.
CLOCK_SLACK = timedelta(hours=6)


@dataclass(frozen=True, slots=True)
class Dating:
    """When a pull was made: what its clock said, and the bounds that the pulls around it set."""

    stated: datetime
    earliest: datetime | None  # None if no valid date precedes it.
    latest: datetime


def redate(answers: Iterable[Answer]) -> dict[str, Dating]:
    """By pull id, the bought pulls whose dates contradict the order in which they were bought."""
    by_place: defaultdict[str, list[Answer]] = defaultdict(list)
    for answer in answers:
        if answer.pull.source is Source.API:
            by_place[answer.pull.place_id].append(answer)
    datings: dict[str, Dating] = {}
    for bought in by_place.values():
        # A number that was given twice comes from an archive that lost files, or from two archives, and shows nothing.
        uses = Counter(answer.pull.sequence for answer in bought)
        numbered = [answer for answer in bought if uses[answer.pull.sequence] == 1]
        datings |= _bound(sorted(numbered, key=lambda answer: answer.pull.sequence))
    return datings


def _bound(answers: Sequence[Answer]) -> dict[str, Dating]:
    valid = _correctly_dated(answers)
    datings, passed = {}, 0
    for pull in (answer.pull for answer in answers):
        if passed < len(valid) and valid[passed].pull is pull:
            passed += 1
        else:
            earliest = valid[passed - 1].pull.observed_at if passed else None
            latest = valid[min(passed, len(valid) - 1)].pull.observed_at
            datings[pull.pull_id] = Dating(pull.observed_at, earliest, latest)
    return datings


def _correctly_dated(answers: Sequence[Answer]) -> list[Answer]:
    valid: list[Answer] = []
    for answer in answers:
        moment, first = answer.pull.observed_at, len(valid)
        while first and valid[first - 1].pull.observed_at > moment:
            first -= 1
        if first == len(valid) or _were_ahead(valid[first:], valid[first - 1] if first else None, moment):
            valid[first:] = [answer]
    return valid


def _were_ahead(run: Sequence[Answer], before: Answer | None, moment: datetime) -> bool:
    """Whether a clock that went back from `run` to `moment` was ahead until then, rather than behind since."""
    if any(review.reviewed_at > moment + CLOCK_SLACK for answer in run for review in answer.reviews):
        return False
    # A clock that was ahead first jumped forward, by at least as much as it then went back.
    step_back = run[-1].pull.observed_at - moment
    return before is None or run[0].pull.observed_at - before.pull.observed_at >= step_back
