"""The arguments that tools share. The SDK checks them, and shows their descriptions to the assistant."""

from datetime import date
from typing import Annotated

from pydantic import Field

from review_pipeline.common.errors import UserError
from review_pipeline.outputs.report.month.paths import FIRST_MONTH

Text = Annotated[str, Field(max_length=300)]
Place = Annotated[
    Text | None,
    Field(description="A place's name, a part of it, or its id; a competitor's too. Leave out for all the user's own."),
]
Since = Annotated[date | None, Field(description="The first day, as YYYY-MM-DD.")]
Until = Annotated[date | None, Field(description="The last day, as YYYY-MM-DD.")]
Offset = Annotated[int, Field(ge=0, le=1_000_000, description="The next_offset of the previous answer.")]
Limit = Annotated[int, Field(ge=1, le=100, description="The most rows to give.")]


def check_days(since: date | None, until: date | None) -> None:
    if any(day and not FIRST_MONTH.first_day <= day < date(3000, 1, 1) for day in (since, until)):
        raise UserError(f"Give days between {FIRST_MONTH.first_day} and the year 3000.")
    if since and until and until < since:
        raise UserError(f"until ({until}) is before since ({since}).")
