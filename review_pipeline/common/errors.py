"""Failures that the user can act on."""

from collections.abc import Mapping

from review_pipeline.common.problems import joined


class UserError(Exception):
    """A failure shown without a traceback. Its message names the cause and the fix, and holds no secret."""


class WarehouseError(UserError):
    """The warehouse could not be reached, or refused the work."""


class ScorerUnavailable(UserError):
    """No text can be scored until the user fixes something."""


class ModelFailure(UserError):
    """The user's language model gave nothing that may be shown."""


class FieldErrors(UserError):
    """What is wrong with each of the values that were given, by name, so that a form can show it beside the field."""

    def __init__(self, problems: Mapping[str, str]) -> None:
        super().__init__(joined(" ", problems.values()))
        self.problems = problems
