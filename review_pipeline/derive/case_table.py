"""The table `cases`."""

import json
from collections.abc import Iterable

import pandas as pd

from review_pipeline.reviews.cases.models import AT_GOOGLE, Case
from review_pipeline.warehouse.tables import CASES


def case_rows(cases: Iterable[Case]) -> pd.DataFrame:
    rows = CASES.frame(
        {
            "place_id": case.place_id,
            "case_id": case.case_id,
            "review_id": item.review.review_id,
            "kind": case.kind.value,
            "status": item.status.value,
            "reason": case.reason,
            "google_case_number": case.google_case_number,
            "is_entered": item.entry is not None,
            "opened_at": case.opened_at,
            "sent_at": case.sent_at,
            "appealed_at": item.appealed_at,
            "answer_due_at": case.due_at if item.status in AT_GOOGLE else None,
            "closed_at": item.closed_at,
            "won_pull_id": item.won_pull_id,
            "notes": _notes(case),
        }
        for case in cases
        for item in case.items
    )
    # Two reviews of a case can later prove to be one.
    return rows.drop_duplicates(list(CASES.key), ignore_index=True)


def _notes(case: Case) -> str:
    notes = [{"at": step.at.isoformat(), "text": step.note} for step in case.steps if step.note]
    return json.dumps(notes, ensure_ascii=False)
