"""Showing a user's mistake in Dagster as a message, and telling it from a bug afterwards."""

from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg

from review_pipeline.errors import UserError


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except (UserError, OSError) as error:
        raise dg.Failure(str(error), allow_retries=False) from None


def failure_messages(result: dg.ExecuteInProcessResult) -> list[str]:
    messages = []
    for event in result.get_step_failure_events():
        failure = event.step_failure_data
        if failure.user_failure_data and failure.user_failure_data.description:
            messages.append(failure.user_failure_data.description)
        else:
            messages.append(f"{event.step_key} met a fault in review-pipeline itself:\n{failure.error}")
    return messages or ([] if result.success else ["A run stopped early. `review-pipeline ui` shows its log."])
