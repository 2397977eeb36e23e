"""Themes over several places: pooled for one's own locations, and side by side with competitors."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from review_pipeline.outputs.report.estimates import share_estimate
from review_pipeline.outputs.report.sections.comparison import Rank, theme_title
from review_pipeline.text.catalogue.entries import load_catalogue
from review_pipeline.text.theme_mentions import ThemeName
from review_pipeline.text.theme_ranking import MIN_REVIEWS, SHOWN

_COMPARED = 6
_SHARE_FROM_REVIEWS = 20  # Below this, one review moves a share by more than five points.
_LOCATIONS_NAMED = 3


class PooledTheme(NamedTuple):
    name: ThemeName
    title: str  # Of its reviews, in `Rank.counts`.
    where: Sequence[Rank]  # The locations that it is said of most.
    other_count: int  # The other locations that it is said of.


def pool_themes(together: Rank, kind: str) -> list[PooledTheme]:
    """The commonest themes of several locations together. Own problems of the same name are one."""
    names = {theme_title(name): name for name in sorted(together.themes, key=str) if name.kind == kind}
    recurring = (
        title for title, name in names.items() if name.origin == "own" or together.counts[title] >= MIN_REVIEWS
    )
    pooled = []
    for title in sorted(recurring, key=lambda title: (-together.counts[title], title))[:SHOWN]:
        where = sorted((rank for rank in together.members if rank.counts[title]), key=lambda rank: -rank.counts[title])
        pooled.append(PooledTheme(names[title], title, where[:_LOCATIONS_NAMED], len(where[_LOCATIONS_NAMED:])))
    return pooled


class ProblemCell(NamedTuple):
    title: str  # Of its reviews, in `Rank.counts`.
    share: float | None  # None where too few reviews were read.
    verdict: str | None  # "more" or "less" than the other rows together, where that is unlikely to be chance.


class ProblemTable(NamedTuple):
    problems: Sequence[ThemeName]
    rows: Sequence[tuple[Rank, Sequence[ProblemCell | None]]]  # None where it was not looked for.


def compare_problems(ranks: Sequence[Rank]) -> ProblemTable | None:
    """The catalogue's problems at these places: one's own commonest, then the competitors'.

    A problem that an owner added is looked for at one place only, so it is not compared. One that only some
    trades can have is compared among those.
    """
    read = [rank for rank in ranks if rank.read_count]
    totals = sum((rank.themes for rank in read), Counter[ThemeName]())
    ours = sum((rank.themes for rank in read if not (rank.place and rank.place.is_competitor)), Counter[ThemeName]())
    problems = sorted(
        (
            each
            for each in totals
            if (each.kind, each.origin) == ("complaint", "catalogue") and totals[each] >= MIN_REVIEWS
        ),
        key=lambda each: (-ours[each] * (ours[each] >= MIN_REVIEWS), -totals[each], each.label),
    )[:_COMPARED]
    if len(read) < 2 or not problems:
        return None
    columns = [_column(read, problem, totals[problem]) for problem in problems]
    return ProblemTable(problems, list(zip(read, zip(*columns, strict=True), strict=True)))


def _column(ranks: Sequence[Rank], problem: ThemeName, total: int) -> list[ProblemCell | None]:
    entries = [each for each in load_catalogue().values() if (each.kind, each.name) == (problem.kind, problem.label)]

    def read_for_it(rank: Rank) -> int:
        if not rank.place:
            return sum(map(read_for_it, rank.members)) if rank.members else rank.read_count
        # The tables can be a round behind a change of preset, and what they hold was looked for.
        is_looked_for = rank.themes[problem] or any(each.applies_to(rank.place.preset) for each in entries)
        return rank.read_count if is_looked_for else 0

    counts = list(map(read_for_it, ranks))
    all_read = sum(counts)
    return [
        _cell(rank, problem, total, read, all_read - read) if read else None
        for rank, read in zip(ranks, counts, strict=True)
    ]


def _cell(rank: Rank, problem: ThemeName, total: int, read_here: int, read_elsewhere: int) -> ProblemCell:
    count, title = rank.themes[problem], theme_title(problem)
    if read_here < _SHARE_FROM_REVIEWS:
        return ProblemCell(title, None, None)
    here, others = share_estimate(count, read_here), share_estimate(total - count, read_elsewhere)
    assert here
    if rank.caveat or not others or read_elsewhere < _SHARE_FROM_REVIEWS:
        return ProblemCell(title, here.value, None)
    is_more, is_less = here.low > others.high and count >= MIN_REVIEWS, here.high < others.low
    return ProblemCell(title, here.value, "more" if is_more else "less" if is_less else None)
